"""The tour. Each step is a real command in a process of its own, shown with what it printed."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path
from textwrap import indent

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from wirebench_core.console import Console
from wirebench_core.errors import WirebenchError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_demo.services import Services, running
from wirebench_demo.verbs import Step

_WIREBENCH = [sys.executable, "-P", "-m", "wirebench_core"]


def take_tour(console: Console) -> list[Step]:
    with tempfile.TemporaryDirectory(prefix="wirebench-demo-") as scratch, running() as services:
        guide = _Guide(console, Path(scratch))
        _tour(guide, services)
        return guide.steps


def _tour(guide: "_Guide", services: Services) -> None:
    guide.heading(f"Import two contracts, from services that now run on {services.address}")
    guide.run("init", "--name", "Tour")
    guide.run("import", f"{services.address}/calculator?wsdl")
    guide.run("import", f"{services.address}/shop/openapi.yaml")
    guide.run("operations")

    guide.heading("Call SOAP with JSON. A fault is data, and wrong arguments are never sent")
    guide.run("call", "calculator_add", "--args", '{"a": 2, "b": 3}')
    guide.run("call", "calculator_divide", "--args", '{"a": 1, "b": 0}')
    guide.run("call", "calculator_add", "--args", '{"a": 2, "b": "three"}', expect=2)

    guide.heading("An agent does the same over MCP. This is the MCP SDK's own client")
    before = guide.call_tool("shop_get_product", {"path": {"id": 7}})["historyId"]

    guide.heading("Keep the agent's call as a test, with its response as the golden")
    guide.run("save", before, "--name", "Teapot", "--snapshot")

    guide.heading("The shop changes its answer. A diff shows how, and the test fails")
    services.product.update(price=Decimal("24.90"), tags=["kitchen"])
    printed = guide.run("call", "shop_get_product", "--args", '{"path": {"id": 7}}')
    guide.run("history", "diff", before, re.findall(r"history: (\w+)", printed)[0])
    guide.run("run", ".", "Shop/products/Teapot", "--baseline", expect=1)


class _Guide:
    def __init__(self, console: Console, scratch: Path) -> None:
        self.steps: list[Step] = []
        self._console = console
        self._project = scratch / "project"
        self._project.mkdir()
        self._variables = {
            **os.environ,
            "WIREBENCH_CACHE_DIR": str(scratch / "cache"),
            "WIREBENCH_HISTORY_DIR": str(scratch / "history"),
            "PYTHONIOENCODING": "utf-8",
            "no_proxy": "127.0.0.1",
        }

    def heading(self, text: str) -> None:
        self._console.say(("\n" if self.steps else "") + f"# {text}")

    def run(self, *arguments: str, expect: int = 0) -> str:
        done = subprocess.run(
            [*_WIREBENCH, *arguments],
            cwd=self._project,
            env=self._variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._show(f"$ wirebench {shlex.join(arguments)}", done.returncode, done.stdout, expect)
        return done.stdout

    def call_tool(self, name: str, arguments: JsonObject) -> JsonObject:
        server = StdioServerParameters(
            command=sys.executable,
            args=[*_WIREBENCH[1:], "mcp", "--allow-send"],
            env=self._variables,
            cwd=self._project,
        )

        async def converse() -> tuple[bool, str]:
            async with Client(server) as client:
                answer = await client.call_tool(name, arguments)
            texts = [block.text for block in answer.content if isinstance(block, TextContent)]
            return answer.is_error, "".join(texts)

        failed, text = anyio.run(converse)
        result: JsonObject = jsontext.parse(text)
        self._show(f"> {name} {jsontext.dump(arguments)}", int(failed), jsontext.pretty(result), 0)
        return result

    def _show(self, command: str, exit_code: int, output: str, expected: int) -> None:
        self.steps.append(Step(command=command[2:], exit_code=exit_code, output=output))
        self._console.say(f"\n{command}\n{indent(output.rstrip(), '  ')}")
        if exit_code != expected:
            raise WirebenchError(
                "demo-failed",
                f"'{command[2:]}' ended with {exit_code}, not {expected}: {output.strip()} "
                "Check the installation with 'wirebench plugins'.",
            )
