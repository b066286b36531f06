"""The SDK's server over a toolset. Tools run in threads, so that a slow one holds up no other."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

import mcp_types as types
from anyio import CapacityLimiter, to_thread
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_mcp.calls import ToolCall
from wirebench_mcp.instructions import instructions
from wirebench_mcp.progress import progress
from wirebench_mcp.questions import Questions
from wirebench_mcp.toolset import Toolset

CALLS_AT_ONCE = 256

_WATCH_SECONDS = 0.25

_Context = ServerRequestContext[None]


class ToolServer(Server[None]):
    def __init__(self, toolset: Toolset) -> None:
        self._toolset = toolset
        self._announced = toolset.revision
        self._changes = InMemorySubscriptionBus()
        self._calls = CapacityLimiter(CALLS_AT_ONCE)
        self._questions = Questions()
        super().__init__(
            "wirebench",
            version=version("wirebench-toolkit"),
            instructions=instructions(toolset.bench.gates, on_demand=not toolset.lists_all),
            lifespan=lambda _: self._watching(),
            # No argument is mirrored in a header. Without this, each call would list the tools.
            get_tool_input_schema=lambda name: None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._changes),
        )
        self.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._tell_of_changes
        )
        # The one default is tracing, whose spans would leave without passing redaction.
        self.middleware.clear()

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        """The HTTP transport passes no options, so the promise of change notices is made here."""
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    async def _list_tools(self, context: _Context, params: object) -> types.ListToolsResult:
        await self._refresh(if_due=False)
        return types.ListToolsResult.model_validate({"tools": self._toolset.listing})

    async def _call_tool(self, context: _Context, params: types.CallToolRequestParams) -> Json:
        arguments = params.arguments or {}
        if arguments and context.request is not None:
            arguments = _exact_arguments(await context.request.body())
        if params.request_state:
            result = await self._questions.resume(context, params, arguments)
        else:
            call = ToolCall(self._toolset, params.name, arguments)
            if self._toolset.bench.gates.ask:
                task = asyncio.create_task(self._in_thread(call))
                result = await self._questions.relay(context, call, task)
            else:
                with progress(context, call):
                    result = await self._in_thread(call)
        await self._announce()
        return result

    async def _in_thread(self, call: ToolCall) -> JsonObject:
        """If the client cancels the call, its thread is told to end its sends."""
        try:
            return await to_thread.run_sync(call.run, abandon_on_cancel=True, limiter=self._calls)
        except asyncio.CancelledError:
            call.cancelled.set()
            raise

    @asynccontextmanager
    async def _watching(self) -> AsyncIterator[None]:
        watcher = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            watcher.cancel()
            self._questions.close()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            await self._refresh(if_due=True)

    async def _refresh(self, *, if_due: bool) -> None:
        refresh = partial(self._toolset.reloader.refresh, if_due=if_due)
        await to_thread.run_sync(refresh, abandon_on_cancel=True)
        await self._announce()

    async def _announce(self) -> None:
        if self._announced != self._toolset.revision:
            self._announced = self._toolset.revision
            await self._changes.publish(ToolsListChanged())

    async def _tell_of_changes(self, context: _Context, params: object) -> None:
        """For a handshake client, which does not subscribe. It runs until the session ends."""
        changed = asyncio.Event()
        unsubscribe = self._changes.subscribe(lambda event: changed.set())
        try:
            while await changed.wait():
                changed.clear()
                await context.session.send_tool_list_changed()
        finally:
            unsubscribe()


def _exact_arguments(body: bytes) -> Json:
    """Over HTTP the SDK has read fractions as floats, so the request is read again."""
    try:
        return jsontext.parse(body)["params"]["arguments"]
    except UsageError as error:
        raise MCPError(types.PARSE_ERROR, error.message) from None
