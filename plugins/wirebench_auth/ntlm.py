"""NTLM over pyspnego. requests-ntlm binds to the TLS channel only through urllib3's own socket."""

from base64 import b64decode, b64encode
from typing import Any

import spnego
from requests import Response

from wirebench_auth.challenges import ChallengeHandler, challenges, resend
from wirebench_auth.channel_binding import channel_bindings
from wirebench_core.toolbox.http import address_of


class NtlmOnChallenge(ChallengeHandler):
    def __init__(self, username: str, password: str) -> None:
        self._username = username
        self._password = password

    def answer(self, response: Response, **_: Any) -> Response:
        scheme = next((name for name in ("NTLM", "Negotiate") if challenges(response, name)), None)
        if scheme is None or "Authorization" in response.request.headers:
            return response
        # Without a password, Windows signs in as the current user.
        is_explicit = self._username and self._password
        client = spnego.client(
            self._username,
            self._password,
            hostname=address_of(response.url).host,
            service="http",
            channel_bindings=channel_bindings(response.raw.certificate),
            protocol="ntlm",
            options=spnego.NegotiateOptions.use_ntlm
            if is_explicit
            else spnego.NegotiateOptions.none,
        )
        response = resend(response, f"{scheme} {b64encode(client.step() or b'').decode()}")
        token = next(filter(None, challenges(response, scheme)), None)
        if token is None:
            return response
        proof = client.step(b64decode(token)) or b""
        return resend(response, f"{scheme} {b64encode(proof).decode()}")
