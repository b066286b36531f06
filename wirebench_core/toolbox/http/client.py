"""The front of the transport, which costs nothing until it is used."""

import threading
from typing import TYPE_CHECKING

from wirebench_core.model.auth import Credentials
from wirebench_core.toolbox.http.messages import HttpRequest, HttpResponse, Options

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

    from wirebench_core.toolbox.http.pools import Pools


class Client:
    """Keeps connections between sends, and nothing else. Threads may share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pools: Pools | None = None

    def send(
        self, request: HttpRequest, credentials: Credentials, options: Options
    ) -> HttpResponse:
        """Any status is a response. Raises `RefusedError` before sending, or else `SendError`."""
        with self._lock:
            from wirebench_core.toolbox.http import chain, pools

            if self._pools is None:
                self._pools = pools.Pools()
        return chain.send(self._pools, request, credentials, options)

    def close(self) -> None:
        if self._pools is not None:
            self._pools.close()


def new_cookie_jar() -> "CookieJar":
    from http.cookiejar import CookieJar

    return CookieJar()
