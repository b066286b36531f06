"""A JSON Web Token that is signed anew for each send."""

import os
import time

from msgspec import field

from wirebench_auth import signing
from wirebench_auth.keys import Place, placed
from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.files import SecretVariable
from wirebench_core.model.send import Send
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject


class Jwt(Auth, frozen=True, kw_only=True, tag="jwt"):
    algorithm: signing.Algorithm = "HS256"
    secret_ref: str | None = None
    secret_env: SecretVariable | None = None
    keystore_ref: str | None = None
    alias: str | None = None
    header: str = "{}"
    """JSON text, as `claims` is."""
    claims: str = "{}"
    issued_at: bool = True
    expires_in_seconds: int | None = None
    jwt_id: bool = False
    place: Place = field(name="in", default="header")
    name: str | None = None
    prefix: str | None = None

    def credentials(self, send: Send) -> Credentials:
        key: str | bytes
        if self.keystore_ref and not self.algorithm.startswith("HS"):
            key = signing.private_key(send, self.keystore_ref)
        else:
            key = send.secret(self.secret_ref, self.secret_env, "the JWT's signing key")
        claims = self._generated_claims() | _object(send, self.claims, "claims")
        header = _object(send, self.header, "header")
        token = signing.signed(send, claims, key, self.algorithm, header)
        name = self.name or ("Authorization" if self.place == "header" else "access_token")
        usual_prefix = "Bearer" if name.lower() == "authorization" else ""
        prefix = usual_prefix if self.prefix is None else self.prefix.strip()
        return placed(self.place, name, f"{prefix} {token}".lstrip())

    def _generated_claims(self) -> JsonObject:
        now = int(time.time())
        claims: JsonObject = {"iat": now} if self.issued_at else {}
        if self.expires_in_seconds is not None:
            claims["exp"] = now + self.expires_in_seconds
        if self.jwt_id:
            claims["jti"] = os.urandom(16).hex()
        return claims


def _object(send: Send, text: str, key: str) -> JsonObject:
    value = jsontext.parse_or_text(send.setting(text.strip() or "{}", "json"))
    if not isinstance(value, dict):
        raise RefusedError(
            "auth-invalid", f"""The JWT's `{key}` must be a JSON object, as in '{{"sub": "me"}}'."""
        )
    return value
