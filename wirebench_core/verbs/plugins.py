"""`plugins`: what is installed, and what is in use."""

from wirebench_core.hookspecs import API_VERSION
from wirebench_core.model.auth import Auth
from wirebench_core.model.base import Record
from wirebench_core.model.checks import Assertion
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.registry import Status
from wirebench_core.toolbox.tables import table
from wirebench_core.workbench import Workbench


class PluginRow(Record, frozen=True, kw_only=True):
    name: str
    status: Status
    kind: str | None = None
    distribution: str | None = None
    version: str | None = None
    hooks: list[str]
    problem: str | None = None

    @property
    def origin(self) -> str:
        return f"{self.distribution} {self.version}" if self.distribution else "a file"


class PluginList(Result, frozen=True, kw_only=True):
    api_version: int
    plugins: list[PluginRow]

    def render(self) -> str:
        rows = [
            (each.name, each.status, each.kind, each.origin, each.problem) for each in self.plugins
        ]
        return table(rows, ("PLUGIN", "STATUS", "PROTOCOL", "FROM", ""))


@verb("plugins", example="wirebench --no-plugin ui plugins")
def plugins(bench: Workbench, arguments: Input) -> PluginList:
    """List the installed plugins, and say why any is not in use."""
    # A plugin that is broken in one of these, or that clashes there, shows it only once asked.
    list(bench.plugins.verbs()), bench.plugins.variants(Auth), bench.plugins.variants(Assertion)
    rows = [
        PluginRow(
            name=plugin.name,
            status=plugin.status,
            kind=getattr(plugin.protocol, "kind", None),
            distribution=plugin.entry.dist.name if plugin.entry and plugin.entry.dist else None,
            version=plugin.entry.dist.version if plugin.entry and plugin.entry.dist else None,
            hooks=bench.plugins.hooks_of(plugin),
            problem=plugin.problem,
        )
        for plugin in bench.plugins.found
    ]
    return PluginList(api_version=API_VERSION, plugins=rows)
