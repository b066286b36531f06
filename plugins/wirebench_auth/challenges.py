"""Answers to a 401, where requests has none or needs help."""

from typing import Any

from requests import PreparedRequest, Response
from requests.auth import AuthBase, HTTPDigestAuth


def _challenges(response: Response, scheme: str) -> list[str]:
    offered: list[str] = response.raw.headers.getlist("www-authenticate")
    return [each for each in offered if scheme in each.lower()]


class BasicOnChallenge(AuthBase):
    """Holds the password back until the service asks for it."""

    def __init__(self, header: str) -> None:
        self._header = header

    def __call__(self, request: PreparedRequest) -> PreparedRequest:
        request.register_hook("response", self._answer)
        return request

    def _answer(self, response: Response, **options: Any) -> Response:
        if response.status_code != 401 or not _challenges(response, "basic"):
            return response
        _ = response.content
        request = response.request.copy()
        request.headers["Authorization"] = self._header
        return response.connection.send(request, **options)


class DigestOnChallenge(HTTPDigestAuth):
    """requests reads all of a response's challenges as one, and so mixes up their parameters."""

    def handle_401(self, r: Response, **kwargs: Any) -> Response:
        if challenges := _challenges(r, "digest "):
            known = [each for each in challenges if "sha-512-256" not in each.lower()]
            chosen = (known or challenges)[0]
            r.headers["www-authenticate"] = chosen.replace("auth-int, auth", "auth")
        return super().handle_401(r, **kwargs)
