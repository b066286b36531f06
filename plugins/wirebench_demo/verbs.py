"""The `demo` command."""

import sys
from pathlib import Path

from wirebench_core.model.base import Record
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench


class Step(Record, frozen=True, kw_only=True):
    command: str
    exit_code: int
    output: str


class Toured(Result, frozen=True, kw_only=True):
    steps: list[Step]
    mcp_configuration: JsonObject

    def render(self) -> str:
        return (
            "\n# Your turn: run 'wirebench import SOURCE' in a folder, and give its path to your"
            f" agent's MCP client\n\n{jsontext.pretty(self.mcp_configuration)}"
        )


@verb("demo", example="wirebench demo")
def demo(bench: Workbench, arguments: Input) -> Toured:
    """Take a tour, against a SOAP and a REST service that run on this machine.

    It needs no network, and leaves nothing behind.
    """
    import shutil
    import sysconfig

    from wirebench_demo.tour import take_tour

    project = str(bench.root or Path.cwd())
    # An MCP client does not share the shell's PATH, so it needs the command's whole path.
    command = shutil.which("wirebench", path=sysconfig.get_path("scripts")) or sys.argv[0]
    server = {"command": command, "args": ["mcp", "--project", project, "--allow-send"]}
    steps = take_tour(bench.console)
    return Toured(steps=steps, mcp_configuration={"mcpServers": {"wirebench": server}})
