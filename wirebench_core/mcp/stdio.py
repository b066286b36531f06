"""The stdio transport: one JSON-RPC message a line.

The SDK's own reads fractions as floats, and hands each line between threads three times.
"""

import asyncio
import threading
from contextlib import suppress
from typing import Self

import mcp_types as types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.mcp.server import ToolServer
from wirebench_core.mcp.toolset import Toolset
from wirebench_core.mcp.wire import Pipes
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

_LINE_BYTES = limits.FILE_BYTES
_LAST_ANSWERS_SECONDS = 1.5
"""After the input closes. Clients wait about two seconds before they end the process."""


def serve(toolset: Toolset, pipes: Pipes) -> None:
    async def run() -> None:
        server = ToolServer(toolset)
        lines = Lines(pipes)
        await server.run(lines, lines, server.create_initialization_options())

    asyncio.run(run())


class Lines:
    """Both of the SDK's streams. A thread reads, since not every system can poll a pipe."""

    def __init__(self, pipes: Pipes) -> None:
        self._output = open(pipes.outgoing, "wb", closefd=False)  # noqa: SIM115
        self._received: asyncio.Queue[bytes] = asyncio.Queue()
        self._unanswered: set[types.RequestId | None] = set()
        reading = (pipes.incoming, asyncio.get_running_loop())
        threading.Thread(target=self._read, args=reading, daemon=True).start()

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        self._unanswered.discard(getattr(message, "id", None))
        line = message.model_dump_json(by_alias=True, exclude_unset=True)
        # A client that has gone away also closes the input, which ends the server.
        with suppress(OSError):
            self._output.write(line.encode() + b"\n")
            self._output.flush()

    async def receive(self) -> SessionMessage:
        while line := await self._received.get():
            if line.isspace():
                continue
            message = _decoded(line)
            if isinstance(message, _Malformed):
                await self.send(SessionMessage(message))
                continue
            if isinstance(message, types.JSONRPCRequest) and message.method != _LISTEN:
                self._unanswered.add(message.id)
            return SessionMessage(message)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_ANSWERS_SECONDS):
                while self._unanswered:
                    await asyncio.sleep(0.01)
        raise StopAsyncIteration

    __anext__ = receive

    def __aiter__(self) -> Self:
        return self

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """The pipes are the process's own, and close with it."""

    def _read(self, descriptor: int, loop: asyncio.AbstractEventLoop) -> None:
        """An empty line marks the end. Of a line that is too long, only the start is kept."""
        with suppress(RuntimeError), open(descriptor, "rb", closefd=False) as source:
            with suppress(OSError):
                while line := (part := source.readline(_LINE_BYTES)):
                    while part and not part.endswith(b"\n"):
                        part = source.readline(_LINE_BYTES)
                    loop.call_soon_threadsafe(self._received.put_nowait, line)
            loop.call_soon_threadsafe(self._received.put_nowait, b"")


_LISTEN = "subscriptions/listen"


class _Malformed(types.JSONRPCError):
    """The answer to a line that is no message."""


def _decoded(line: bytes) -> types.JSONRPCMessage:
    try:
        value = jsontext.parse(line)
    except UsageError as error:
        return _malformed(None, types.PARSE_ERROR, error.message)
    try:
        if isinstance(value, dict) and "method" in value and value.get("id") is not None:
            return types.JSONRPCRequest.model_validate(value)
        return types.jsonrpc_message_adapter.validate_python(value)
    except ValidationError:
        return _malformed(value, types.INVALID_REQUEST, "This is not one JSON-RPC message.")


def _malformed(value: Json, code: int, message: str) -> _Malformed:
    given = value.get("id") if isinstance(value, dict) else None
    return _Malformed(
        jsonrpc="2.0",
        id=given if type(given) in (int, str) else None,
        error=types.ErrorData(code=code, message=message),
    )
