"""The stdio transport: one JSON-RPC message a line.

The SDK's own transport reads fractions as floats, which would alter exact arguments.
"""

import json
import sys
import time
from typing import Self

import anyio
import mcp_types as types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_mcp.pipes import Pipes
from wirebench_mcp.server import ToolServer
from wirebench_mcp.toolset import Toolset

_LAST_ANSWERS_SECONDS = 2
"""How long the calls under way may go on once the input has closed."""


def serve(toolset: Toolset, pipes: Pipes) -> None:
    server = ToolServer(toolset)

    async def run() -> None:
        lines = Lines(pipes)
        await server.run(lines, lines, server.create_initialization_options())

    anyio.run(run, backend_options={"use_uvloop": sys.platform != "win32"})


class Lines:
    """Both of the SDK's streams."""

    def __init__(self, pipes: Pipes) -> None:
        self._input = pipes.reader()
        self._pipes = pipes
        self._unanswered: set[str] = set()

    async def send(self, item: SessionMessage, /) -> None:
        line = item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
        await self._pipes.write(line)
        self._unanswered.discard(str(getattr(item.message, "id", None)))

    async def receive(self) -> SessionMessage:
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
            await anyio.sleep(0.01)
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
