"""Finds where a send would go, by stopping the protocol as soon as it names an address."""

import threading
from contextvars import copy_context
from typing import NoReturn

from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.auth import Auth, NoAuth
from wirebench_core.model.exchange import Message
from wirebench_core.model.files import Transport
from wirebench_core.model.request import Request
from wirebench_core.project.layout import Environment
from wirebench_core.redaction import MASK, Masker
from wirebench_core.sending.active_send import ActiveSend, SendContext
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.http import HttpRequest


class _Aimed(BaseException):
    """No `Exception`, so that a protocol's own handlers let it pass."""


class _Rehearsal(ActiveSend):
    def aim(self, url: str, auth: Auth | None = None) -> NoReturn:
        self._stop(self.request.container.kind, url)

    def http(
        self, request: HttpRequest, auth: Auth | None = None, transport: Transport | None = None
    ) -> NoReturn:
        self._stop(request.method, request.url)

    def login_value(self, name: str) -> str:
        return MASK

    def _stop(self, method: str, url: str) -> NoReturn:
        super().aim(url, NoAuth())
        raise _Aimed(f"{method} {self.masker.request(url, Message())[0]}")


def destination(
    context: SendContext,
    request: Request,
    sending: Sending,
    environment: Environment | None,
    masker: Masker,
) -> str:
    def rehearse() -> None:
        # Whatever is sent before the address is known, such as a login, finds its time over.
        cancellation.set(over := threading.Event())
        over.set()
        context.plugins.send(_Rehearsal(context, request, sending, environment, masker))

    try:
        copy_context().run(rehearse)
    except _Aimed as aimed:
        return str(aimed)
    except WirebenchError as error:
        error.message = masker.finding(error.message)
        raise
    raise RefusedError("unsupported-feature", "Its protocol names no address before it sends.")
