"""The mocks of one port, as an ASGI application."""

import time
from collections.abc import Callable
from typing import TypeAlias

from starlette.types import Receive, Scope, Send

from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Incoming, Reply
from wirebench_core.toolbox.loopback import refuse
from wirebench_mock.mock import Answer, Mock
from wirebench_mock.templates import header_text

Watcher: TypeAlias = Callable[[Mock, Incoming, Answer, float], None]
"""Is told of each request, and of the milliseconds that its answer took."""

_WITHOUT_BODY = (204, 205, 304)
_OF_THE_TRANSPORT = ("content-length", "transfer-encoding", "content-encoding", "connection")
"""From a contract or a real response, these would misdescribe the body that the mock sends."""


class Site:
    def __init__(self, mocks: dict[str, Mock]) -> None:
        """The mocks are by their paths, which end without a `/`."""
        self.mocks = mocks
        self.watchers: list[Watcher] = []
        self._prefixes = sorted((path + "/" for path in mocks), reverse=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["raw_path"].decode(errors="replace")
        mount = self._mount(path + "/")
        if mount is None:
            known = ", ".join(self._prefixes)
            await refuse(send, 404, "mock-not-found", f"The mocks of this port are under {known}")
            return
        body = await _body(receive)
        if body is None:
            return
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

    def _mount(self, path: str) -> str | None:
        for prefix in self._prefixes:
            if path.startswith(prefix):
                return prefix[:-1]
        return None


async def _body(receive: Receive) -> bytes | None:
    """None if the client left first."""
    chunks = []
    while (event := await receive())["type"] == "http.request":
        chunks.append(event["body"])
        if not event.get("more_body"):
            return b"".join(chunks)
    return None


async def _send(send: Send, reply: Reply) -> None:
    headers = [
        (name.encode(), header_text(value).encode())
        for name, value in reply.headers
        if name.lower() not in _OF_THE_TRANSPORT
    ]
    body = b"" if reply.status in _WITHOUT_BODY else reply.body
    if reply.status not in (204, 304):
        headers.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
