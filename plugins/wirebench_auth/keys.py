"""Schemes that send one secret as it is."""

from typing import Literal

from msgspec import field

from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.files import SecretVariable
from wirebench_core.model.send import Send

Place = Literal["header", "query", "cookie"]


def placed(place: Place, name: str, value: str) -> Credentials:
    if place == "query":
        return Credentials(query=((name, value),))
    if place == "cookie":
        return Credentials(headers=(("Cookie", f"{name}={value}"),))
    return Credentials(headers=((name, value),))


class Bearer(Auth, frozen=True, kw_only=True, tag="bearer"):
    token_ref: str | None = None
    token_env: SecretVariable | None = None
    scheme: str = "Bearer"

    def credentials(self, send: Send) -> Credentials:
        token = send.secret(self.token_ref, self.token_env, "the bearer token").strip()
        return placed("header", "Authorization", f"{send.setting(self.scheme)} {token}".lstrip())


class ApiKey(Auth, frozen=True, kw_only=True, tag="api-key"):
    name: str
    place: Place = field(name="in", default="header")
    value_ref: str | None = None
    value_env: SecretVariable | None = None

    def credentials(self, send: Send) -> Credentials:
        value = send.secret(self.value_ref, self.value_env, "the API key").strip()
        return placed(self.place, send.setting(self.name), value)
