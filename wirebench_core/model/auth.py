"""The base of auth schemes, which `wirebench_auth_schemes` supplies."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from wirebench_core.model.base import Variant
from wirebench_core.model.exchange import Exchange, Headers

if TYPE_CHECKING:
    from requests.auth import AuthBase

    from wirebench_core.model.send import Send
    from wirebench_core.sending.secrets import SecretUse
    from wirebench_core.toolbox.http import CookieJar, HttpRequest

__all__ = ["Auth", "Credentials", "Inherit", "NoAuth", "SecretField", "Session", "secret_fields"]


class Session(Struct, frozen=True, kw_only=True):
    """What a scheme took from a service by logging in."""

    values: Mapping[str, str]
    """For `${#Login#name}`."""
    cookies: "CookieJar"
    origins: frozenset[str]
    """Where it came from. The pipeline sends it only there, and to the container's own address."""
    has_ended: Callable[[Exchange], bool]
    """Gets the reply to a first attempt. If it returns true, the request is sent once more."""


class Credentials(Struct, frozen=True, kw_only=True):
    """What a scheme adds to a request. The pipeline masks each header and query value."""

    headers: Headers = ()
    query: Headers = ()
    handshake: "AuthBase | None" = None
    """For schemes that answer an HTTP challenge."""
    unasked: Callable[[], Headers] | None = None
    """Stands in for `handshake` where no challenge can be answered, as in gRPC."""
    sign: "Callable[[HttpRequest], Headers] | None" = None
    """Gets the final HTTP request, and returns the headers that sign it."""
    rejected: Callable[[], None] | None = None
    """Called when the service turns the credentials down."""
    session: Session | None = None


class SecretField(Struct, frozen=True):
    """A secret `x` of a file, which is its pair of keys `xRef` and `xEnv`."""

    name: str
    ref: str | None
    env: str | None

    @property
    def fields(self) -> tuple[str, str]:
        return f"{self.name}_ref", f"{self.name}_env"


def secret_fields(record: Struct) -> list[SecretField]:
    """The secrets that a record names. A password may have a ref alone."""
    names = dict.fromkeys(
        field[:-4] for field in record.__struct_fields__ if field.endswith(("_env", "password_ref"))
    )
    found = (
        SecretField(
            name, getattr(record, f"{name}_ref", None), getattr(record, f"{name}_env", None)
        )
        for name in names
    )
    return [secret for secret in found if secret.ref or secret.env]


class Auth(Variant, frozen=True, kw_only=True):
    """The `auth` key of a request, folder or container. A subclass sets `tag` to its `type`.

    A secret `x` is the pair of fields `x_ref` and `x_env`, read with `Send.secret`.
    """

    def credentials(self, send: "Send") -> Credentials:
        raise NotImplementedError

    def opens_session(self, send: "Send") -> bool:
        """Whether its credentials for this send have a `session`. It sends nothing."""
        return False

    def further_secrets(self, send: "Send") -> "Iterable[SecretUse]":
        """For `secrets list`: those that its own keys do not name. It sends nothing."""
        return ()


class Inherit(Auth, frozen=True, kw_only=True, tag="inherit"):
    """Use the auth of the enclosing folder or container."""


class NoAuth(Auth, frozen=True, kw_only=True, tag="none"):
    """Send no credentials. A file may keep the keys of the scheme that it used before."""

    username: str | None = None
    password_ref: str | None = None
    password_env: str | None = None
    domain: str | None = None
    workstation: str | None = None
    preemptive: bool | None = None

    def credentials(self, send: "Send") -> Credentials:
        return Credentials()
