"""The stdio transport: one JSON-RPC message a line.

The SDK's own reads fractions as floats, and hands each call between threads three times.
"""

import asyncio
import json
import sys
import time
from typing import Self

import mcp_types as types
from mcp.server.runner import serve_loop
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from wirebench_core.errors import UsageError
from wirebench_core.mcp.errands import Errands
from wirebench_core.mcp.server import ToolServer
from wirebench_core.mcp.toolset import Toolset
from wirebench_core.mcp.wire import Pipes
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

_LAST_ANSWERS_SECONDS = 2
"""How long the calls under way may go on once the input has closed."""


def serve(toolset: Toolset, pipes: Pipes) -> None:
    runner = asyncio.Runner(loop_factory=new_event_loop)
    errands = Errands(runner.get_loop())
    errands.run(_converse(ToolServer(toolset, errands), pipes))
    runner.close()  # Not after an interrupt.


async def _converse(server: ToolServer, pipes: Pipes) -> None:
    lines = Lines(pipes)
    if await lines.opens_with_handshake():
        # `run` would choose this too, and then pass each message through a queue of its own.
        async with server.lifespan(server) as state:
            await serve_loop(server, lines, lines, lifespan_state=state)
    else:
        await server.run(lines, lines, server.create_initialization_options())


class Lines:
    """Both of the SDK's streams."""

    def __init__(self, pipes: Pipes) -> None:
        self._input = pipes.reader()
        self._pipes = pipes
        self._unanswered: set[str] = set()
        self._first: SessionMessage | None = None

    async def opens_with_handshake(self) -> bool:
        """Wait for the first message, which is still to be received."""
        self._first = await anext(self, None)
        return getattr(self._first and self._first.message, "method", None) == "initialize"

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        self._unanswered.discard(str(getattr(message, "id", None)))
        if type(message) is types.JSONRPCResponse:
            line = jsontext.encode(vars(message))  # The SDK has made plain JSON of its result.
        else:
            line = message.model_dump_json(by_alias=True, exclude_unset=True).encode()
        self._pipes.write(line + b"\n")

    async def receive(self) -> SessionMessage:
        if first := self._first:
            self._first = None
            return first
        while not self._input.at_eof():
            line = b""
            try:
                if (line := await self._input.readline()).strip():
                    return SessionMessage(self._message(jsontext.parse(line)))
            except UsageError as error:
                await self._refuse(line, types.PARSE_ERROR, error.message)
            except ValidationError:
                await self._refuse(line, types.INVALID_REQUEST, "Not one JSON-RPC message.")
            except ValueError:
                await self._refuse(line, types.INVALID_REQUEST, "The message is too large.")
        last_moment = time.monotonic() + _LAST_ANSWERS_SECONDS
        while self._unanswered and time.monotonic() < last_moment:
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

    def _message(self, value: Json) -> types.JSONRPCMessage:
        match value:
            case {"method": method, "id": request_id} if request_id is not None:
                request = types.JSONRPCRequest.model_validate(value)
                if method != "subscriptions/listen":
                    self._unanswered.add(str(request_id))
                return request
            case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
                self._unanswered.discard(str(request_id))
        return types.jsonrpc_message_adapter.validate_python(value)

    async def _refuse(self, line: bytes, code: int, message: str) -> None:
        error = types.ErrorData(code=code, message=message)
        refusal = types.JSONRPCError(jsonrpc="2.0", id=_id_in(line), error=error)
        await self.send(SessionMessage(refusal))


def _id_in(line: bytes) -> types.RequestId | None:
    """Read leniently, so that a client that sent NaN or half a character is not left waiting."""
    try:
        given = json.loads(line)["id"]
    except (ValueError, RecursionError, TypeError, KeyError):
        return None
    return given if type(given) is int or (type(given) is str and given.isprintable()) else None
