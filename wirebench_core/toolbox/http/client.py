"""The front of the transport, which costs nothing until it is used."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from wirebench_core.model.auth import Credentials
from wirebench_core.toolbox.cache import Cache
from wirebench_core.toolbox.http.messages import HttpRequest, HttpResponse, Options

if TYPE_CHECKING:
    from http.cookiejar import CookieJar


class Client:
    """Keeps connections between sends, and nothing else. Threads may share one."""

    def __init__(self) -> None:
        self._kept = Cache()

    def send(
        self, request: HttpRequest, credentials: Credentials, options: Options
    ) -> HttpResponse:
        """Any status is a response. Raises `RefusedError` before sending, or else `SendError`."""
        return self._kept.once("send", self._start)(request, credentials, options)

    def close(self) -> None:
        self._kept.close()

    def _start(self) -> Callable[[HttpRequest, Credentials, Options], HttpResponse]:
        from wirebench_core.toolbox.http import chain, pools

        return partial(chain.send, self._kept.once("pools", pools.Pools))


def new_cookie_jar() -> "CookieJar":
    from http.cookiejar import CookieJar

    return CookieJar()
