"""One request to an OAuth 2.0 token endpoint (RFC 6749 and 7523)."""

import math
import os
import time
from typing import Literal, TypeAlias
from urllib.parse import parse_qsl, quote, urlencode

from msgspec import Struct
from msgspec.structs import replace

from wirebench_auth import signing
from wirebench_auth.oauth2.tokens import Token
from wirebench_core.errors import SendError, UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import HttpRequest, basic, origin
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.media import FORM

ClientAuth = Literal["basic", "body", "client-secret-jwt", "private-key-jwt", "tls-client-auth"]
Fields: TypeAlias = tuple[tuple[str, str], ...]

_ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
_ASSERTION_SECONDS = 300


class TokenRefusedError(SendError):
    """The endpoint answered, and gave no token."""

    reason = ""
    """The OAuth2 `error`, such as `invalid_grant`."""
    is_final = False
    """The grant itself was turned down. A server that is busy or broken says nothing of it."""


class TokenEndpoint(Struct, frozen=True, kw_only=True):
    """Where tokens come from, and how the client proves who it is there."""

    url: str
    client_id: str
    client_secret: str
    client_auth: ClientAuth
    keystore_ref: str | None
    algorithm: str | None

    def ask(self, send: Send, grant: Fields) -> Token:
        answer = self.post(send, grant, "access_token")
        refresh = answer.get("refresh_token") or dict(grant).get("refresh_token")
        kept = refresh if isinstance(refresh, str) else None
        return Token(answer["access_token"], _lifetime(answer), kept)

    def refresh(self, send: Send, token: str, more: Fields = ()) -> Token | None:
        """None if the refresh token no longer holds."""
        try:
            return self.ask(
                send, (("grant_type", "refresh_token"), ("refresh_token", token), *more)
            )
        except TokenRefusedError as error:
            if error.is_final:
                return None
            raise

    def post(self, send: Send, fields: Fields, wanted: str) -> JsonObject:
        """The answer, which has a text under `wanted`."""
        transport = None
        if self.client_auth == "tls-client-auth" and self.keystore_ref:
            transport = replace(send.request.spec.transport, ssl_keystore_ref=self.keystore_ref)
        try:
            response = send.side_request(self._request(send, fields), transport)
        except SendError as error:
            message = f"The request for an OAuth2 token failed. {error.message}"
            raise SendError(error.code, message, delivered=False) from None
        answer = fields_of(Message(response.body, response.headers))
        for key in ("access_token", "refresh_token", "id_token", "device_code"):
            if isinstance(answer.get(key), str):
                send.conceal(answer[key])
        if response.status < 300 and answer.get(wanted) and isinstance(answer[wanted], str):
            return answer
        said = [str(answer[key]) for key in ("error", "error_description") if key in answer]
        refusal = TokenRefusedError(
            "auth-token-failed",
            f"{origin(self.url)} answered {response.status} and gave no OAuth2 token "
            f"({': '.join(said) or 'no reason given'}). Check tokenUrl, the client's id and "
            "secret, the scopes, and whether it wants `clientAuth: basic` or `body`.",
            delivered=False,
        )
        refusal.reason = str(answer.get("error", ""))
        refusal.is_final = response.status in (200, 400, 401, 403)
        raise refusal

    def _request(self, send: Send, grant: Fields) -> HttpRequest:
        fields = dict(grant)
        headers = {"Content-Type": FORM, "Accept": "application/json"}
        if self.client_auth == "basic" and self.client_secret:
            login = f"{quote(self.client_id, safe='')}:{quote(self.client_secret, safe='')}"
            headers["Authorization"] = basic(login)
            send.conceal(basic(login).removeprefix("Basic "))
        elif self.client_id:
            fields["client_id"] = self.client_id
        if self.client_auth == "body" and self.client_secret:
            fields["client_secret"] = self.client_secret
        if self.client_auth.endswith("-jwt"):
            fields["client_assertion_type"] = _ASSERTION_TYPE
            fields["client_assertion"] = self._assertion(send)
        return HttpRequest("POST", self.url, tuple(headers.items()), urlencode(fields).encode())

    def _assertion(self, send: Send) -> str:
        now = int(time.time())
        claims = {
            "iss": self.client_id,
            "sub": self.client_id,
            "aud": self.url,
            "jti": os.urandom(16).hex(),
            "iat": now,
            "exp": now + _ASSERTION_SECONDS,
        }
        if self.client_auth == "client-secret-jwt":
            return signing.signed(send, claims, self.client_secret, self.algorithm or "HS256", {})
        key = signing.private_key(send, self.keystore_ref or "")
        header = signing.thumbprints(send, self.keystore_ref or "")
        return signing.signed(send, claims, key, self.algorithm or "RS256", header)


def fields_of(answer: Message) -> JsonObject:
    """JSON, as the RFC has it, or the form that some older servers answer with."""
    if "x-www-form-urlencoded" in answer.content_type:
        return dict(parse_qsl(answer.text or ""))
    try:
        return answer.json if isinstance(answer.json, dict) else {}
    except UsageError:
        return {}


def _lifetime(answer: JsonObject) -> float:
    try:
        return float(answer["expires_in"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return math.inf
