"""Run with pytest, once the plugin is installed."""

import asyncio
import json
import os
import sys
import threading
from pathlib import Path

import bank_server
import pytest
from mcp import Client, StdioServerParameters, stdio_client

from wirebench_core.testing import ContractConformance, Specimen


@pytest.fixture
def specimen():
    with bank_server.server(0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Specimen(
            plugin="jsonrpc",
            endpoint=f"http://127.0.0.1:{server.server_port}",
            source=str(Path(__file__).with_name("bank.json")),
            operation="add",
            arguments={"a": 2, "b": 3},
            heavy=("requests",),
        )
        server.shutdown()


class TestJsonRpc(ContractConformance):
    def test_an_agent_gets_gated_tools_with_masked_results(self, trial):
        async def open_account(*flags):
            places = ["--project", str(trial.root), "--history-dir", str(trial.history)]
            command = ["-m", "wirebench_core", "mcp", *places, *flags]
            server = StdioServerParameters(command=sys.executable, args=command, env={**os.environ})
            async with Client(stdio_client(server, sys.__stderr__)) as client:
                arguments = {"owner": "Ada", "environment": "conformance"}
                answer = await client.call_tool("bank_open_account", arguments)
                return json.loads(answer.content[0].text)

        assert asyncio.run(open_account())["code"] == "send-not-allowed"
        opened = asyncio.run(open_account("--allow-send"))
        assert opened["result"] == {"owner": "Ada", "password": "<redacted>"}
