"""`schemas`: JSON Schemas of the project files, for an editor."""

from pathlib import Path
from typing import Annotated

from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox import files, jsontext
from wirebench_core.workbench import Workbench


class SchemasInput(Input, frozen=True, kw_only=True):
    folder: Annotated[str, about("Where to write them.", positional=True, metavar="DIR")]


class SchemaFiles(Result, frozen=True, kw_only=True):
    files: list[str]

    def render(self) -> str:
        return "\n".join(self.files)


@verb("schemas", gate="write", locks=False, example="wirebench schemas .vscode/wirebench")
def schemas(bench: Workbench, arguments: SchemasInput) -> SchemaFiles:
    """Write JSON Schemas of the project files, so that an editor completes and checks them."""
    from wirebench_core.checking.golden_file import Golden
    from wirebench_core.project.json_schemas import file_types, json_schema

    types = file_types(bench.plugins.protocols.values())
    for name, file_type in [("golden", Golden), *bench.plugins.file_types().items()]:
        types[name] = {"": file_type}
    written = []
    for name, by_kind in sorted(types.items()):
        path = Path(arguments.folder, f"{name}.schema.json")
        text = jsontext.pretty(json_schema(by_kind, bench.plugins.variants))
        files.write_atomically(path, f"{text}\n".encode())
        written.append(str(path))
    return SchemaFiles(files=written)
