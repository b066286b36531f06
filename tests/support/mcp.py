"""Drives `wirebench mcp` through the SDK's client, with plain blocking calls.

    with connect(project, "--allow-send") as agent:
        assert agent.call("calculator_add", a=2, b=3)["result"] == {"result": 5}
        assert agent.refusal("import", source="x")["code"] == "write-not-allowed"

`connect` starts a process, which takes half a second. `embed` serves in this one, at once.
"""

import json
import os
import queue
import tempfile
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from unittest import mock

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp_types import ElicitResult

from tests.support.cli import COMMAND, Cli
from wirebench_mcp.server import ToolServer
from wirebench_mcp.toolset import Toolset

INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}
EXACT_CALL = (
    '{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "shop_create_order", '
    '"arguments": {"body": {"item": "tea", "price": 0.10000000000000000001, '
    '"counts": [123456789012345678901234567890]}}}}'
)
"""As text, since the SDK's client would round it."""


class Agent:
    """A connected client. Give a tool's arguments as keywords, or as one dict."""

    def __init__(self, portal, client, notices, log):
        self.portal = portal
        self.client = client
        self._notices = notices
        self._log = log

    def tools(self):
        """The listed tools by name, as JSON."""
        listed = self.portal.call(self.client.list_tools).tools
        return {
            tool.name: tool.model_dump(mode="json", by_alias=True, exclude_none=True)
            for tool in listed
        }

    def start(self, tool, arguments=None, /, **keywords):
        """Begin a call. The future gives the SDK's result, and cancelling it cancels the call."""
        arguments = {**(arguments or {}), **keywords}
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def call(self, tool, arguments=None, /, **keywords):
        """The JSON of a call that must succeed."""
        return answer(self.start(tool, arguments, **keywords).result(), is_error=False)

    def refusal(self, tool, arguments=None, /, **keywords):
        """The `{code, message}` of a call that must fail."""
        return answer(self.start(tool, arguments, **keywords).result(), is_error=True)

    def cancel_send(self, item, listener):
        """Send a request that hangs at `listener`, cancel it, and see its connection close."""
        hung = self.start("send", item=item)
        with listener.accept()[0] as connection:
            hung.cancel()
            connection.settimeout(20)
            while connection.recv(4096):
                pass

    def wait_for_notice(self):
        """Wait until the server says that its tools have changed."""
        self._notices.get(timeout=30)

    @property
    def log(self):
        """What the server has written to stderr."""
        return self._log.read_text("utf-8")


def answer(result, *, is_error):
    (block,) = result.content
    assert bool(result.is_error) == is_error, block.text
    return json.loads(block.text)


@contextmanager
def connect(project, *flags, env=None, mode="legacy", cwd=None, person=None):
    """Start a server over stdio. `mode` is "legacy" for the handshake, or "auto" for stateless."""
    server = StdioServerParameters(
        command=COMMAND[0],
        args=[*COMMAND[1:], "mcp", "--project", str(project), *map(str, flags)],
        env={**os.environ, **(env or {})},
        cwd=cwd,
    )
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "stderr")
        with (
            log.open("w") as errors,
            attach(stdio_client(server, errors), mode, log, person) as agent,
        ):
            yield agent


@contextmanager
def embed(project, *flags, mode="legacy", without=None, plugin_file=None, person=None):
    """The server that these flags would start, with the SDK's in-memory transport for stdio."""
    with mock.patch("wirebench_mcp.launch.launch") as launch:
        before = ["--no-plugin", without] if without else []
        before += ["--plugin-file", plugin_file] if plugin_file else []
        ran = Cli(project)(*before, "mcp", "--project", project, *flags)
    assert ran.code == 0, ran.err
    (bench,), options = launch.call_args
    with tempfile.TemporaryDirectory() as folder, bench:
        log = Path(folder, "stderr")
        with log.open("w", encoding="utf-8") as bench.console.err:
            server = ToolServer(Toolset(bench, on_demand=options["on_demand"]))
            with attach(server, mode, log, person) as agent:
                yield agent


@contextmanager
def attach(transport, mode="legacy", log=None, person=None):
    """Connect over any of the SDK's transports. `person` answers each question."""
    notices = queue.SimpleQueue()
    failure = None
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(_client(transport, mode, notices, person)) as client,
    ):
        try:
            yield Agent(portal, client, notices, log)
        except Exception as error:
            # Raised through the client's task groups, it would be buried in exception groups.
            failure = error
    if failure:
        raise failure


@asynccontextmanager
async def _client(transport, mode, notices, person):
    async def ask(context, params):
        return ElicitResult(action=person(params.message))

    async def on_message(message):
        if getattr(message, "method", None) == "notifications/tools/list_changed":
            notices.put(message)

    async def listen(task_status):
        async with client.listen(tools_list_changed=True) as events:
            task_status.started()
            async for event in events:
                notices.put(event)

    handler = on_message if mode == "legacy" else None
    async with (
        Client(
            transport,
            mode=mode,
            cache=None,
            message_handler=handler,
            elicitation_callback=person and ask,
        ) as client,
        anyio.create_task_group() as tasks,
    ):
        if mode != "legacy":
            await tasks.start(listen)
        yield client
        tasks.cancel_scope.cancel()
