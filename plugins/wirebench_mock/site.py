"""The mocks of one port, as an ASGI application."""

import re
import time
from collections.abc import Callable
from typing import TypeAlias

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Incoming, Reply
from wirebench_core.toolbox.loopback import refuse
from wirebench_mock.mock import Mock, MockResult
from wirebench_mock.responses import header_text

Watcher: TypeAlias = Callable[[Mock, Incoming, MockResult, float], None]
"""Is called for each request, with the milliseconds that its answer took."""

_WITHOUT_BODY = (204, 205, 304)
_OF_THE_TRANSPORT = ("content-length", "transfer-encoding", "content-encoding", "connection")
"""Headers that are dropped: copied from elsewhere, they would not fit the body that is sent."""
_LOCAL_ORIGIN = re.compile(r"https?://(([\w-]+\.)*localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")


class Site:
    def __init__(self, mocks: dict[str, Mock]) -> None:
        """The mocks are by their paths, which end without a `/`."""
        self.mocks = mocks
        self.watchers: list[Watcher] = []
        self._prefixes = sorted((path + "/" for path in mocks), reverse=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["raw_path"].decode(errors="replace")
        mount = next((under[:-1] for under in self._prefixes if f"{path}/".startswith(under)), None)
        if mount is None:
            known = ", ".join(self._prefixes)
            await refuse(send, 404, "mock-not-found", f"The mocks of this port are under {known}")
            return
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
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


class LocalPages:
    """Lets a page that is served from this machine call a mock, and refuses any other page."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._for_pages = CORSMiddleware(
            app,
            allow_origin_regex=_LOCAL_ORIGIN.pattern,
            allow_methods=["*"],
            allow_headers=["*"],
            allow_credentials=True,
            expose_headers=["*"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        origin = dict(scope["headers"]).get(b"origin")
        if origin is None:
            await self._app(scope, receive, send)
        elif _LOCAL_ORIGIN.fullmatch(origin.decode("latin-1")):
            await self._for_pages(scope, receive, send)
        else:
            message = "Only a page that is served from this machine may call a mock."
            await refuse(send, 403, "origin-not-allowed", message)
