"""The `aws-sigv4` scheme."""

from typing import Annotated, Literal

from msgspec import Meta

from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.files import SecretVariable
from wirebench_core.model.send import Send


class AwsSigV4(Auth, frozen=True, kw_only=True, tag="aws-sigv4"):
    gives_way = True

    region: str = ""
    service: str = ""
    access_key_id_ref: str | None = None
    access_key_id_env: SecretVariable | None = None
    secret_access_key_ref: str | None = None
    secret_access_key_env: SecretVariable | None = None
    session_token_ref: str | None = None
    session_token_env: SecretVariable | None = None
    """For temporary keys.

    The `AWS_*` variables, `~/.aws` and an instance's metadata are never read.
    """
    placement: Literal["header", "query"] | None = None
    expires_seconds: Annotated[int, Meta(ge=1, le=604_800)] | None = None
    """How long a signed URL holds. By default, 900."""

    def credentials(self, send: Send) -> Credentials:
        from wirebench_auth.sigv4 import Signer, UrlWriter

        region, service = send.setting(self.region).strip(), send.setting(self.service).strip()
        if not (region and service):
            raise RefusedError(
                "auth-invalid",
                "aws-sigv4 needs `region` and `service`, such as eu-west-1 and execute-api.",
            )
        key_id = send.secret(self.access_key_id_ref, self.access_key_id_env, "the access key's id")
        key = send.secret(self.secret_access_key_ref, self.secret_access_key_env, "the secret key")
        token = ""
        if self.session_token_ref or self.session_token_env:
            token = send.secret(self.session_token_ref, self.session_token_env, "the session token")
        signer = Signer(region, service, key_id.strip(), key.strip(), token.strip(), send.conceal)
        if self.placement == "query":
            return Credentials(handshake=UrlWriter(signer, self.expires_seconds or 900))
        return Credentials(
            sign=signer.headers, handshake=UrlWriter(signer) if signer.is_for_s3 else None
        )
