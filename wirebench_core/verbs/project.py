"""`init`, `plugins` and `schemas`."""

import os
from pathlib import Path
from typing import Annotated

from wirebench_core.errors import UsageError
from wirebench_core.hookspecs import API_VERSION
from wirebench_core.model.base import Record
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.plugins import Status
from wirebench_core.toolbox import files, jsontext
from wirebench_core.toolbox.tables import table
from wirebench_core.workbench import Workbench


class InitInput(Input, frozen=True, kw_only=True):
    folder: Annotated[
        str | None, about("Default: this folder.", positional=True, metavar="DIR")
    ] = None
    name: Annotated[str | None, about("The project's name. Default: the folder's.")] = None


class Created(Result, frozen=True, kw_only=True):
    project: str
    name: str

    def render(self) -> str:
        return f"Created the project '{self.name}' in {self.project}\nNext: wirebench import SOURCE"


@verb("init", gate="write", example="wirebench init shop-tests --name Shop")
def init(bench: Workbench, arguments: InitInput) -> Created:
    """Create an empty project."""
    from wirebench_core.project import layout, writing

    root = Path(os.path.expanduser(arguments.folder or bench.folder or ".")).resolve()
    if (root / layout.PROJECT_FILE).exists():
        raise UsageError("project-exists", f"{root} is already a project. Name another folder.")
    writing.create_project(root, arguments.name)
    return Created(project=str(root), name=arguments.name or root.name)


class PluginRow(Record, frozen=True, kw_only=True):
    name: str
    status: Status
    kind: str | None = None
    distribution: str | None = None
    version: str | None = None
    hooks: list[str]
    problem: str | None = None


class PluginList(Result, frozen=True, kw_only=True):
    api_version: int
    plugins: list[PluginRow]

    def render(self) -> str:
        rows = [
            (each.name, each.status, each.kind, f"{each.distribution} {each.version}", each.problem)
            for each in self.plugins
        ]
        return table(rows, ("PLUGIN", "STATUS", "PROTOCOL", "FROM", ""))


@verb("plugins", example="wirebench --no-plugin ui plugins")
def plugins(bench: Workbench, arguments: Input) -> PluginList:
    """List the installed plugins, and say why any is not in use."""
    list(bench.plugins.verbs())  # A plugin whose verbs are broken or clash shows that only now.
    rows = [
        PluginRow(
            name=plugin.name,
            status=plugin.status,
            kind=getattr(plugin.protocol, "kind", None),
            distribution=plugin.entry.dist.name if plugin.entry.dist else None,
            version=plugin.entry.dist.version if plugin.entry.dist else None,
            hooks=bench.plugins.hooks_of(plugin),
            problem=plugin.problem,
        )
        for plugin in bench.plugins.found
    ]
    return PluginList(api_version=API_VERSION, plugins=rows)


class SchemasInput(Input, frozen=True, kw_only=True):
    folder: Annotated[str, about("Where to write them.", positional=True, metavar="DIR")]


class SchemaFiles(Result, frozen=True, kw_only=True):
    files: list[str]

    def render(self) -> str:
        return "\n".join(self.files)


@verb("schemas", gate="write", example="wirebench schemas .vscode/wirebench")
def schemas(bench: Workbench, arguments: SchemasInput) -> SchemaFiles:
    """Write JSON Schemas of the project files, so that an editor completes and checks them."""
    from wirebench_core.checking.golden_file import Golden
    from wirebench_core.project.json_schemas import file_types, json_schema

    types = file_types(bench.plugins.protocols.values())
    for name, file_type in [("golden", Golden), *bench.plugins.gather("wirebench_file_types")]:
        types[name] = {"": file_type}
    written = []
    for name, by_kind in sorted(types.items()):
        path = Path(arguments.folder, f"{name}.schema.json")
        text = jsontext.pretty(json_schema(by_kind, bench.variants))
        files.write_atomically(path, f"{text}\n".encode())
        written.append(str(path))
    return SchemaFiles(files=written)
