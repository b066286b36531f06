"""Postman's auth blocks, whose secrets are values, as auth that the pipeline applies and masks."""

from typing import Any, cast

import msgspec

from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.send import Send
from wirebench_core.plugins import Plugins
from wirebench_core.toolbox.http import basic
from wirebench_scripts.outgoing import Login


class GivenAuth(Auth, frozen=True, kw_only=True, tag="given"):
    secret: str = ""
    given: Credentials = Credentials()
    scheme: Auth | None = None
    """One that answers a challenge, with `secret` for its password."""

    def credentials(self, send: Send) -> Credentials:
        send.conceal(self.secret)
        return (
            self.scheme.credentials(cast(Send, _Values(self.secret))) if self.scheme else self.given
        )


class _Values:
    """As much of a `Send` as a scheme needs to read its user and its password."""

    def __init__(self, password: str) -> None:
        self._password = password

    def setting(self, text: str) -> str:
        return text

    def secret(self, *names: Any) -> str:
        return self._password


def auth_of(login: Login | None, plugins: Plugins) -> GivenAuth | None:
    """None if it adds nothing, as a bearer block without a token does."""
    if login is None or login.type in ("noauth", "inherit"):
        return None
    given = login.parameters
    user, password = given.get("username", ""), given.get("password", "")
    if login.type == "basic":
        return _placed(password or user, "Authorization", basic(f"{user}:{password}"))
    if login.type == "bearer":
        token = given.get("token")
        return _placed(token, "Authorization", f"Bearer {token}") if token else None
    if login.type == "apikey":
        name, key = given.get("key"), given.get("value", "")
        return _placed(key, name, key, in_query=given.get("in") == "query") if name else None
    if login.type == "oauth2":
        return _saved_token(given)
    if login.type in ("digest", "ntlm") and (scheme := plugins.variants(Auth).get(login.type)):
        fields = {"username": user, "passwordEnv": "GIVEN", "domain": given.get("domain")}
        return GivenAuth(secret=password, scheme=cast(Auth, msgspec.convert(fields, scheme)))
    raise RefusedError(
        "unsupported-feature",
        f"Postman's auth type '{login.type}' is not supported. Set the header in a script.",
    )


def _saved_token(given: dict[str, str]) -> GivenAuth | None:
    """As in newman, no grant is run."""
    if not (token := given.get("accessToken")):
        return None
    if given.get("addTokenTo") == "queryParams":
        return _placed(token, "access_token", token, in_query=True)
    prefix = given.get("headerPrefix", "Bearer").strip()
    return _placed(token, "Authorization", f"{prefix} {token}".lstrip())


def _placed(secret: str, name: str, value: str, *, in_query: bool = False) -> GivenAuth:
    pairs = [(name, value)]
    given = Credentials(query=pairs) if in_query else Credentials(headers=pairs)
    return GivenAuth(secret=secret, given=given)
