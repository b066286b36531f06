"""Bounds the number of MCP sessions: a new client takes the place of the idlest."""

import time
from collections import Counter
from dataclasses import dataclass, field

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wirebench_core.toolbox import jsontext

MAX_SESSIONS = 64
_HEADER = b"mcp-session-id"


@dataclass
class _Session:
    last_used: float = field(default_factory=time.monotonic)
    open_requests: Counter[str] = field(default_factory=Counter)

    @property
    def priority(self) -> tuple[bool, bool, float]:
        """The lowest is closed first: no call under way, then no open stream, then idle longest."""
        return self.open_requests["POST"] > 0, self.open_requests["GET"] > 0, self.last_used


class Sessions:
    """An ASGI middleware over the SDK's transport."""

    def __init__(self, transport: ASGIApp) -> None:
        self._transport = transport
        self._live: dict[bytes, _Session] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        session_id = dict(scope["headers"]).get(_HEADER, b"")
        session = self._live.get(session_id)
        if session is None:
            await self._transport(scope, receive, self._admitting(scope, send))
            return

        async def forget_if_deleted(message: Message) -> None:
            if scope["method"] == "DELETE" and message.get("status") == 200:
                self._live.pop(session_id, None)
            await send(message)

        session.open_requests[scope["method"]] += 1
        session.last_used = time.monotonic()
        try:
            await self._transport(scope, receive, forget_if_deleted)
        finally:
            session.open_requests[scope["method"]] -= 1
            session.last_used = time.monotonic()

    def _admitting(self, scope: Scope, send: Send) -> Send:
        """Only the SDK's answer tells a real initialize, so room is made as that goes out."""
        opened: list[bytes] = []

        async def watch(message: Message) -> None:
            if message.get("status") == 200:
                opened.extend(value for name, value in message["headers"] if name == _HEADER)
            elif opened and (start := message["body"].find(b"{")) >= 0:  # As JSON, or an event.
                is_welcome = "result" in jsontext.parse(message["body"][start:])
                await (self._admit if is_welcome else self._close)(scope, opened.pop())
            await send(message)

        return watch

    async def _admit(self, scope: Scope, session_id: bytes) -> None:
        is_full = len(self._live) >= MAX_SESSIONS
        idlest = min(self._live, key=lambda key: self._live[key].priority) if is_full else None
        self._live[session_id] = _Session()
        if idlest:
            del self._live[idlest]
            await self._close(scope, idlest)

    async def _close(self, scope: Scope, session_id: bytes) -> None:
        """End a session as its client would."""

        async def no_body() -> Message:
            return {"type": "http.request"}

        async def discard(message: Message) -> None:
            pass

        request = {**scope, "method": "DELETE", "headers": [(_HEADER, session_id)]}
        await self._transport(request, no_body, discard)
