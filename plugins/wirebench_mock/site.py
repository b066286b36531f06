"""The mocks of one port, as an ASGI application."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Generic, Protocol, TypeVar

from starlette.types import Receive, Scope, Send

from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Incoming, Reply
from wirebench_core.toolbox.loopback import refuse
from wirebench_mock.mock import MockResult
from wirebench_mock.responses import header_text

_WITHOUT_BODY = (204, 205, 304)
_OF_THE_TRANSPORT = ("content-length", "transfer-encoding", "content-encoding", "connection")
"""Headers that are dropped: copied from elsewhere, they would not fit the body that is sent."""


class Answerer(Protocol):
    """A mock, or a recorder."""

    name: str

    async def answer(self, request: Incoming) -> MockResult: ...


_Answerer = TypeVar("_Answerer", bound=Answerer)


class Site(Generic[_Answerer]):
    def __init__(self, mocks: dict[str, _Answerer]) -> None:
        """The mocks are by their paths, which end without a `/`."""
        self.mocks = mocks
        self.watchers: list[Callable[[_Answerer, Incoming, MockResult, float], None]] = []
        """Each is called for each request, with the milliseconds that its answer took."""
        self._prefixes = sorted((path + "/" for path in mocks), reverse=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["raw_path"].decode(errors="replace")
        for under in self._prefixes:
            if f"{path}/".startswith(under):
                mount = under[:-1]
                break
        else:
            known = ", ".join(self._prefixes)
            await refuse(send, 404, "mock-not-found", f"The mocks of this port are under {known}")
            return
        event = await receive()
        chunks = [event.get("body", b"")]
        while event.get("more_body"):
            event = await receive()
            chunks.append(event.get("body", b""))
        if event["type"] == "http.disconnect":
            return
        body = b"".join(chunks)
        started = time.perf_counter()
        headers = [
            (name.decode(), value.decode(errors="replace")) for name, value in scope["headers"]
        ]
        message = Message(body, headers)
        request = Incoming(
            scope["method"],
            path[len(mount) :] or "/",
            scope["query_string"].decode(errors="replace"),
            message,
            f"http://{message.header('host')}{mount}",
        )
        mock = self.mocks[mount]
        answer = await mock.answer(request)
        for watch in self.watchers:
            watch(mock, request, answer, (time.perf_counter() - started) * 1000)
        await _send(send, answer.reply)


@lru_cache(maxsize=256)
def _encoded(headers: tuple[tuple[str, str], ...]) -> list[tuple[bytes, bytes]]:
    return [
        (name.encode(), header_text(value).encode())
        for name, value in headers
        if name.lower() not in _OF_THE_TRANSPORT
    ]


async def _send(send: Send, reply: Reply) -> None:
    headers = list(_encoded(tuple(map(tuple, reply.headers))))
    body = b"" if reply.status in _WITHOUT_BODY else reply.body
    if reply.status not in (204, 304):
        headers.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
