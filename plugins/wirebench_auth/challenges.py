"""The base of the handlers that answer a 401, and the one for Basic."""

import re
from typing import Any

from requests import PreparedRequest, Response
from requests.auth import AuthBase

_ITEM = re.compile(r'(?:"(?:\\.|[^"\\])*"?|[^,"])+')
"""What stands between two commas that are not in quotes."""

_CHALLENGE_START = re.compile(r"([\w-]+)(?:\s+(?![\s=])|$)")


class ChallengeHandler(AuthBase):
    def __call__(self, request: PreparedRequest) -> PreparedRequest:
        request.register_hook("response", self.answer)
        return request

    def answer(self, response: Response, **_: Any) -> Response:
        """The response to the signed-in request, or this one if it holds no challenge."""
        raise NotImplementedError


def challenges(response: Response, scheme: str) -> list[str]:
    """What follows the scheme's name in each of a 401's challenges. One header may hold several."""
    return offered(response, scheme) if response.status_code == 401 else []


def offered(response: Response, scheme: str) -> list[str]:
    """The same for any status. A service proves itself in the response that lets a client in."""
    found: list[tuple[str, list[str]]] = []
    for item in map(str.strip, _ITEM.findall(response.headers.get("www-authenticate", ""))):
        if start := _CHALLENGE_START.match(item):
            found.append((start[1].lower(), [item[start.end() :]]))
        elif found:
            found[-1][1].append(item)
    return [", ".join(items) for name, items in found if name == scheme.lower()]


def resend(response: Response, authorization: str) -> Response:
    request = response.request.copy()
    request.headers["Authorization"] = authorization
    return response.connection.send(request)


class BasicOnChallenge(ChallengeHandler):
    """Holds the password back until the service asks for it."""

    def __init__(self, header: str) -> None:
        self._header = header

    def answer(self, response: Response, **_: Any) -> Response:
        return resend(response, self._header) if challenges(response, "Basic") else response
