"""The tools of one project, kept in step with its files. Nothing here knows the SDK."""

from typing import NamedTuple

from wirebench_core import limits
from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.verb import Gate, Result, Tool
from wirebench_core.project.watch import Reloader
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_mcp import selection
from wirebench_mcp.operation_tools import operation_tools
from wirebench_mcp.verb_tools import verb_tools


class Refusal(Result, frozen=True, kw_only=True):
    code: str
    message: str


class ToolOutput(NamedTuple):
    text: str
    is_error: bool = False


class Toolset:
    """Safe to share between threads. Making one raises whatever should stop the server's start."""

    def __init__(self, bench: Workbench, *, on_demand: bool) -> None:
        self.bench = bench
        self.on_demand = on_demand
        self.revision = 0
        """Counts the changes to `listing`."""
        self.reloader = Reloader(bench, self._reread)
        self._gone: set[str] = set()
        self._fixed = verb_tools(bench)
        self.lists_all = not on_demand
        """Each operation has a tool of its own."""
        # With --allow-write, the agent's first import makes the project.
        if bench.root or not bench.gates.write:
            selection.check_flags(bench)
        self._tools = self._read()
        self.listing = self._listing()
        """The tools as `tools/list` gives them."""

    def call(self, name: str, arguments: JsonObject) -> ToolOutput:
        """Every result and every error leaves through here, so the cap covers them all."""
        limit = self.bench.gates.max_result
        try:
            return ToolOutput(self._call(name, arguments).to_text(limit))
        except (Exception, SystemExit) as error:
            # A plugin that exits must fail its own call, and not end the server.
            failure = error if isinstance(error, Exception) else RuntimeError(repr(error))
            shown = self.bench.shown_error(failure)
            return ToolOutput(Refusal(code=shown.code, message=shown.message).to_text(limit), True)

    def _reread(self) -> None:
        """List the tools again. While a file is broken, they stay as they were."""
        try:
            tools = self._read()
        except Exception as error:
            self.bench.console.warn(str(self.bench.shown_error(error)))
            return
        self._gone |= self._tools.keys() - tools.keys()
        self._tools = tools
        before, self.listing = self.listing, self._listing()
        self.revision += before != self.listing

    def _call(self, name: str, arguments: JsonObject) -> Result:
        verb = self.bench.plugins.verb(self._tools[name].verb) if name in self._tools else None
        if verb:
            self.reloader.prepare(verb, arguments)
        else:
            self.reloader.refresh()
        tool = self._tools.get(name)
        if tool is None:
            raise self._unknown(name)
        gate = self._gate(tool)
        self.bench.gates.require(gate)
        try:
            return self.bench.run(tool.verb, tool.arguments(arguments))
        finally:
            if gate == "write":
                # A scan during the write may have seen the new files, but listed the old tools.
                self.reloader.reload()

    def _unknown(self, name: str) -> UsageError:
        if name in self._gone:
            return UsageError(
                "operation-gone", f"'{name}' is no longer a tool. List the tools again."
            )
        advice = " `call` runs any operation that `operations` lists." * ("call" in self._tools)
        return UsageError(
            "tool-not-found", f"There is no tool '{name}'.{near_names(name, self._tools)}{advice}"
        )

    def _warn_once(self, text: str) -> None:
        """The tools are read again after each edit, and one warning is enough."""
        if text not in self.bench.console.warnings:
            self.bench.console.warn(text)

    def _read(self) -> dict[str, Tool]:
        """Where two tools have one name, the first keeps it."""
        bench = self.bench
        tools = list(self._fixed)
        if bench.root:
            operations = [] if self.on_demand else selection.selected(bench)
            others = list(bench.plugins.tools(bench))
            room = max(limits.TOOLS - len(tools), 0)
            if len(others) > room:
                self._warn_once(f"{len(others) - room} tools of plugins do not fit in the list.")
            fitting = selection.that_fit(operations, room - len(others))
            self.lists_all = not self.on_demand and len(fitting) == len(operations)
            if len(fitting) < len(operations):
                self._warn_once(
                    f"{len(operations) - len(fitting):,} operations do not fit in {limits.TOOLS} "
                    "tools, so they are served on demand, by `call`. --tools chooses some."
                )
            tools += operation_tools(bench, fitting) + others[:room]
        by_name: dict[str, Tool] = {}
        for tool in tools:
            if by_name.setdefault(tool.name, tool) is not tool:
                bench.console.warn(f"A second tool named '{tool.name}' is left out.")
        return by_name

    def _listing(self) -> list[JsonObject]:
        return [self._entry(tool) for tool in self._tools.values()]

    def _entry(self, tool: Tool) -> JsonObject:
        """Only prose is masked: a secret such as "password" must not rename an argument."""
        return {
            "name": tool.name,
            "description": self.bench.redactor.text(tool.description),
            "inputSchema": tool.input_schema,
            "annotations": {
                "readOnlyHint": tool.read_only,
                "destructiveHint": not tool.read_only,
                "idempotentHint": tool.read_only or tool.idempotent,
                "openWorldHint": self._gate(tool) is not None,
            },
        }

    def _gate(self, tool: Tool) -> Gate | None:
        verb = self.bench.plugins.verb(tool.verb)
        return verb.gate if verb else None
