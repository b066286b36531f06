"""`mcp`: turns its flags into gates, and serves the project behind them."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.gates import Gates
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox.files import typed_path
from wirebench_core.workbench import Workbench

USUAL_CAP = 40_000
"""Clients move a larger result to a file, out of the model's sight."""

SMALLEST_CAP = 500
"""A lower --max-result would leave no room for a status, a History id and the note on the cut."""


class McpInput(Input, frozen=True, kw_only=True):
    allow_send: Annotated[bool, about("Let the agent send requests.")] = False
    allow_write: Annotated[bool, about("Let the agent change the project.")] = False
    read_only: Annotated[bool, about("Send only safe HTTP methods, such as GET.")] = False
    ask: Annotated[
        bool, about("Have the person approve each write, and each use of a protected environment.")
    ] = False
    environments: Annotated[
        tuple[str, ...],
        about(
            "Allow only these environments.", flags=("-e", "--env", "--environment"), metavar="A,B"
        ),
    ] = ()
    tools: Annotated[
        tuple[str, ...],
        about(
            "Allow only these operations: containers, CONTAINER/TAG, or globs over tool names.",
            metavar="LIST|none",
        ),
    ] = ()
    files: Annotated[
        tuple[str, ...], about("Let the agent read and save files in this folder.", metavar="DIR")
    ] = ()
    on_demand: Annotated[
        bool, about("List no tool per operation: the agent searches, describes and calls.")
    ] = False
    max_result: Annotated[
        int, Meta(ge=1), about("Cut each result at this many characters.", metavar="CHARS")
    ] = USUAL_CAP
    http: Annotated[
        int | None, about("Serve Streamable HTTP on 127.0.0.1, not stdio.", metavar="PORT")
    ] = None


class Served(Result, frozen=True, kw_only=True):
    def render(self) -> str:
        return ""


@verb("mcp", example="wirebench mcp --project /path/to/project --allow-send -e local")
def mcp(bench: Workbench, arguments: McpInput) -> Served:
    """Serve the project to a coding agent, over MCP.

    Without --allow-send and --allow-write, the agent can only read. Over HTTP, clients send the
    token in WIREBENCH_MCP_TOKEN, or else the one that is printed at the start.
    """
    from wirebench_mcp.launch import launch

    tools = _names(arguments.tools, "--tools")
    gates = Gates(
        agent=True,
        send=arguments.allow_send,
        write=arguments.allow_write,
        read_only=arguments.read_only,
        ask=arguments.ask,
        environments=_names(arguments.environments, "-e"),
        tools=() if tools == ("none",) else tools,
        files=tuple(map(_folder, arguments.files)),
        allow_env=bench.gates.allow_env,
        secret_sources=bench.gates.secret_sources,
        max_result=min(max(arguments.max_result, SMALLEST_CAP), limits.RESULT_CHARACTERS),
    )
    with Workbench(
        bench.root or bench.folder,
        history_dir=bench.history_folder,
        gates=gates,
        origin="mcp",
        plugins=bench.plugins,
    ) as gated:
        launch(gated, on_demand=arguments.on_demand, port=arguments.http)
    return Served()


def _folder(name: str) -> Path:
    if not (name and typed_path(name).is_dir()):
        raise UsageError("invalid-input", f"--files takes a folder, and '{name}' is not one.")
    return typed_path(name).resolve()


def _names(lists: tuple[str, ...], flag: str) -> tuple[str, ...] | None:
    """An empty list is refused: from an unset shell variable, it would lift the restriction."""
    names = tuple(filter(None, map(str.strip, ",".join(lists).split(","))))
    if lists and not names:
        raise UsageError("invalid-input", f"{flag} is empty. Give it names, or leave it out.")
    return names or None
