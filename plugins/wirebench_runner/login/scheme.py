"""The keys of `auth: {type: login}`. Every project with an auth loads this, so it stays light."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec import field

from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.checks import Assertion
from wirebench_core.model.send import Send
from wirebench_runner.sequences.files import Transfer

if TYPE_CHECKING:
    from wirebench_core.sending.secrets import SecretUse


class Login(Auth, frozen=True, kw_only=True, tag="login"):
    """A saved request or a sequence gets a token or cookies, which all sends then share."""

    request: str | None = None
    sequence: str | None = None
    token: str | None = None
    """JSONPath or XPath over the last reply, or the name of a transfer or an output."""
    transfers: tuple[Transfer, ...] = ()
    """Further values to take from the last reply."""
    scheme: str | None = None
    """What goes before the token. Default: `Bearer`, or nothing if `name` is given."""
    name: str | None = None
    """The header, parameter or cookie for the token. By default, `Authorization`."""
    place: Literal["header", "query", "cookie", "none"] = field(name="in", default="header")
    cookies: bool | None = None
    """Whether its cookies are sent too. Default: yes, unless it has a `request` and a `token`."""
    expired_when: Assertion | None = None
    """A reply that means that the session has ended, besides a 401."""

    def __post_init__(self) -> None:
        if bool(self.request) == bool(self.sequence):
            raise ValueError("A login takes either 'request' or 'sequence'")
        if self.place in ("query", "cookie") and not self.name:
            raise ValueError(f"'in: {self.place}' needs 'name'")

    @property
    def title(self) -> str:
        return f"The login '{self.request or self.sequence}'"

    def credentials(self, send: Send) -> Credentials:
        from wirebench_runner.login import placement, sessions

        if not self.opens_session(send):
            return Credentials()
        return placement.credentials(self, sessions.keeper_of(self, send), send)

    def opens_session(self, send: Send) -> bool:
        from wirebench_runner.login import sessions

        return not sessions.is_part_of(self, send)

    def further_secrets(self, send: Send) -> "Iterable[SecretUse]":
        from wirebench_runner.login import sessions

        return sessions.secrets_of(self, send)
