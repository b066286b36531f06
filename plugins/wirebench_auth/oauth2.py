"""OAuth 2.0, with the grants that need no person."""

from typing import Literal

from msgspec.structs import force_setattr

from wirebench_auth import signing, tokens
from wirebench_auth.token_endpoint import ClientAuth, Fields, TokenEndpoint
from wirebench_core.errors import RefusedError, SendError
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.files import SecretVariable
from wirebench_core.model.send import Send

Grant = Literal[
    "client-credentials", "password", "refresh-token", "authorization-code", "device-code"
]


class OAuth2(Auth, frozen=True, kw_only=True, tag="oauth2"):
    grant: Grant = "client-credentials"
    token_url: str = ""
    client_id: str = ""
    client_secret_ref: str | None = None
    client_secret_env: SecretVariable | None = None
    scopes: tuple[str, ...] = ()
    audience: str | None = None
    client_auth: ClientAuth = "basic"
    client_keystore_id: str | None = None
    assertion_alg: signing.Algorithm | None = None
    username: str | None = None
    password_ref: str | None = None
    password_env: SecretVariable | None = None
    refresh_token_ref: str | None = None
    refresh_token_env: SecretVariable | None = None
    pkce: bool = True
    authorization_url: str | None = None
    device_authorization_url: str | None = None

    def __post_init__(self) -> None:
        """A file keeps the secrets of its earlier settings, which nobody should be asked for."""
        is_read = {
            "password": self.grant == "password",
            "refresh_token": self.grant not in ("client-credentials", "password"),
            "client_secret": self.client_auth not in ("private-key-jwt", "tls-client-auth"),
        }
        for secret in (secret for secret, read in is_read.items() if not read):
            force_setattr(self, f"{secret}_ref", None)
            force_setattr(self, f"{secret}_env", None)

    def credentials(self, send: Send) -> Credentials:
        grant, endpoint = self._grant(send), self._endpoint(send)
        holder = tokens.holder_of((endpoint, grant))
        token = holder.get(send.deadline, lambda old: _fetch(send, endpoint, grant, old))
        send.conceal(token.access)
        return Credentials(
            headers=(("Authorization", f"Bearer {token.access}"),),
            rejected=lambda: holder.drop(token),
        )

    def _grant(self, send: Send) -> Fields:
        if self.grant == "client-credentials":
            fields = {"grant_type": "client_credentials"}
        elif self.grant == "password":
            fields = {
                "grant_type": "password",
                "username": send.setting(self.username or ""),
                "password": send.secret(self.password_ref, self.password_env, "the password"),
            }
        else:
            fields = {"grant_type": "refresh_token", "refresh_token": self._refresh_token(send)}
        if self.scopes:
            fields["scope"] = send.setting(" ".join(self.scopes))
        if self.audience:
            fields["audience"] = send.setting(self.audience)
        return tuple(fields.items())

    def _refresh_token(self, send: Send) -> str:
        try:
            given = send.secret(self.refresh_token_ref, self.refresh_token_env, "the refresh token")
        except RefusedError as missing:
            if self.grant == "refresh-token":
                raise
            raise RefusedError(
                "auth-grant-unsupported",
                f"The {self.grant} grant needs a person at a browser. Use `grant: "
                "client-credentials`, or sign in elsewhere and pass on the refresh token "
                f"(`refreshTokenEnv`). {missing.message}",
            ) from None
        return given.strip()

    def _endpoint(self, send: Send) -> TokenEndpoint:
        if not self.token_url:
            raise RefusedError("auth-invalid", "OAuth2 needs a `tokenUrl`. Add it to the auth.")
        secret = ""
        if self.client_secret_ref or self.client_secret_env:
            secret = send.secret(
                self.client_secret_ref, self.client_secret_env, "the OAuth2 client secret"
            )
        return TokenEndpoint(
            url=send.setting(self.token_url, "url"),
            client_id=send.setting(self.client_id),
            client_secret=secret,
            client_auth=self.client_auth,
            keystore_ref=self.client_keystore_id,
            algorithm=self.assertion_alg,
        )


def _fetch(
    send: Send, endpoint: TokenEndpoint, grant: Fields, old: tokens.Token | None
) -> tokens.Token:
    """Renew with the last refresh token; if that is turned down, start from the grant again."""
    if old and old.refresh:
        try:
            return endpoint.ask(
                send, (("grant_type", "refresh_token"), ("refresh_token", old.refresh))
            )
        except SendError as error:
            if error.code != "auth-token-failed":
                raise
    return endpoint.ask(send, grant)
