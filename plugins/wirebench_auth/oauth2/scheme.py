"""The `oauth2` scheme."""

from functools import partial
from typing import Literal

from msgspec.structs import force_setattr

from wirebench_auth import signing
from wirebench_auth.oauth2 import discovery, renewal, tokens
from wirebench_auth.oauth2.store import Slot
from wirebench_auth.oauth2.token_endpoint import ClientAuth, Fields, TokenEndpoint
from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.files import SecretVariable
from wirebench_core.model.send import Send

Grant = Literal[
    "client-credentials", "password", "refresh-token", "authorization-code", "device-code"
]


class OAuth2(Auth, frozen=True, kw_only=True, tag="oauth2"):
    grant: Grant = "client-credentials"
    issuer: str | None = None
    """Its metadata supplies each URL that is left out."""
    token_url: str = ""
    client_id: str = ""
    client_secret_ref: str | None = None
    client_secret_env: SecretVariable | None = None
    scopes: tuple[str, ...] = ()
    audience: str | None = None
    client_auth: ClientAuth = "basic"
    """`private-key-jwt` sends its certificate's `x5t` and `x5t#S256`.

    `tls-client-auth` shows its certificate to the token endpoint only.
    """
    client_keystore_id: str | None = None
    """The keystore for `private-key-jwt` and `tls-client-auth`."""
    assertion_alg: signing.Algorithm | None = None
    username: str | None = None
    """For the `password` grant."""
    password_ref: str | None = None
    password_env: SecretVariable | None = None
    refresh_token_ref: str | None = None
    refresh_token_env: SecretVariable | None = None
    """For the `refresh-token` grant, or in place of a person's login.

    If the server replaces the token, the new one is kept for the next run on that computer.
    """
    pkce: bool = True
    authorization_url: str | None = None
    device_authorization_url: str | None = None
    redirect_uri: str | None = None
    """For a server that wants the very address that was registered.

    By default, `http://127.0.0.1:PORT/callback` on a free port.
    """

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

    @property
    def needs_person(self) -> bool:
        return self.grant in ("authorization-code", "device-code")

    def credentials(self, send: Send) -> Credentials:
        if (grant := self._grant(send)) is None:
            slot = self.login_slot(send)
            access = renewal.login_token(send, slot, partial(self.endpoint, send))
            rejected = partial(renewal.expire, slot, access)
        else:
            endpoint = self.endpoint(send)
            holder = tokens.holder_of((endpoint, grant))
            token = holder.get(send.deadline, partial(_fetch, send, endpoint, grant))
            access, rejected = token.access, partial(holder.drop, token)
        send.conceal(access)
        return Credentials(headers=(("Authorization", f"Bearer {access}"),), rejected=rejected)

    def login_slot(self, send: Send) -> Slot:
        """A login is bound to its issuer, its client, and what was asked for."""
        texts = (self.issuer or "", self.token_url)
        places = [send.setting(text, "url") for text in texts if text]
        return Slot(send, places, send.setting(self.client_id), self.wanted(send))

    def wanted(self, send: Send) -> Fields:
        fields = {"scope": " ".join(self.scopes), "audience": self.audience}
        return tuple((name, send.setting(text)) for name, text in fields.items() if text)

    def url(self, send: Send, own: str | None, key: str, discovered_as: str) -> str:
        if own:
            return send.setting(own, "url")
        if not self.issuer:
            raise RefusedError("auth-invalid", f"OAuth2 needs `{key}` or `issuer`. Add one.")
        return discovery.endpoint_of(send, send.setting(self.issuer, "url"), discovered_as)

    def endpoint(self, send: Send, url: str | None = None) -> TokenEndpoint:
        """The token endpoint, or another at which the client proves itself in the same way."""
        secret = ""
        if self.client_secret_ref or self.client_secret_env:
            secret = send.secret(
                self.client_secret_ref, self.client_secret_env, "the OAuth2 client secret"
            )
        return TokenEndpoint(
            url=url or self.url(send, self.token_url, "tokenUrl", "token_endpoint"),
            client_id=send.setting(self.client_id),
            client_secret=secret,
            client_auth=self.client_auth,
            keystore_ref=self.client_keystore_id,
            algorithm=self.assertion_alg,
        )

    def _grant(self, send: Send) -> Fields | None:
        """None if the token must come from a person's login."""
        if self.grant == "client-credentials":
            fields = {"grant_type": "client_credentials"}
        elif self.grant == "password":
            fields = {
                "grant_type": "password",
                "username": send.setting(self.username or ""),
                "password": send.secret(self.password_ref, self.password_env, "the password"),
            }
        elif given := self._refresh_token(send):
            fields = {"grant_type": "refresh_token", "refresh_token": given.strip()}
        else:
            return None
        return (*fields.items(), *self.wanted(send))

    def _refresh_token(self, send: Send) -> str | None:
        try:
            return send.secret(self.refresh_token_ref, self.refresh_token_env, "the refresh token")
        except RefusedError:
            if self.needs_person:
                return None
            raise


def _fetch(
    send: Send, endpoint: TokenEndpoint, grant: Fields, old: tokens.Token | None
) -> tokens.Token:
    """Renew with the last refresh token; if that is turned down, start from the grant again."""
    if "refresh_token" in dict(grant):
        return renewal.from_given(send, endpoint, grant, old)
    renewed = endpoint.refresh(send, old.refresh) if old and old.refresh else None
    return renewed or endpoint.ask(send, grant)
