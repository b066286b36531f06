"""Finds what a send would do, by stopping the protocol as soon as it names an address."""

import threading
from contextvars import copy_context
from typing import Any, NoReturn

from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.auth import Auth, NoAuth
from wirebench_core.model.exchange import Message
from wirebench_core.model.files import Transport
from wirebench_core.plugins import Plugins
from wirebench_core.redaction import MASK
from wirebench_core.sending.active_send import ActiveSend
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.http import HttpRequest


class Stopped(BaseException):
    """Holds what a rehearsal found. No `Exception`, so that a protocol's handlers let it pass."""


class Destination(ActiveSend):
    def aim(self, url: str, auth: Auth | None = None) -> NoReturn:
        self._stop(self.request.container.kind, url)

    def http(
        self, request: HttpRequest, auth: Auth | None = None, transport: Transport | None = None
    ) -> NoReturn:
        self._stop(request.method, request.url)

    def login_value(self, name: str) -> str:
        return MASK

    def _stop(self, method: str, url: str) -> NoReturn:
        self._credentials(url, NoAuth())
        raise Stopped(f"{method} {self.masker.request(url, Message())[0]}")


def rehearse(plugins: Plugins, send: ActiveSend) -> Any:
    """What the send is `Stopped` with."""

    def attempt() -> None:
        # Whatever is sent before the address is known, such as a login, finds its time over.
        cancellation.set(over := threading.Event())
        over.set()
        plugins.send(send)

    try:
        copy_context().run(attempt)
    except Stopped as stopped:
        return stopped.args[0]
    except WirebenchError as error:
        error.message = send.masker.finding(error.message)
        raise
    raise RefusedError("unsupported-feature", "Its protocol names no address before it sends.")
