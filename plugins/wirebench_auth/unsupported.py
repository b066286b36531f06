"""Schemes that load, so that their project opens, but that refuse to send."""

from wirebench_auth.passwords import Login
from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.files import SecretVariable
from wirebench_core.model.send import Send


class Kerberos(Login, frozen=True, kw_only=True, tag="kerberos"):
    is_stub = True

    spn: str | None = None
    principal: str | None = None

    def credentials(self, send: Send) -> Credentials:
        raise RefusedError(
            "unsupported-feature",
            "Kerberos auth is not supported. A Windows service often accepts `type: ntlm` too.",
        )


class AwsSigV4(Auth, frozen=True, kw_only=True, tag="aws-sigv4"):
    is_stub = True

    region: str = ""
    service: str = ""
    access_key_id_ref: str | None = None
    access_key_id_env: SecretVariable | None = None
    secret_access_key_ref: str | None = None
    secret_access_key_env: SecretVariable | None = None
    session_token_ref: str | None = None
    session_token_env: SecretVariable | None = None
    placement: str | None = None
    expires_seconds: int | None = None

    def credentials(self, send: Send) -> Credentials:
        raise RefusedError(
            "unsupported-feature",
            "aws-sigv4 auth is not supported. Send through a proxy that signs requests.",
        )
