"""`init`, `schemas` and `lint`: what comes before the work on a project."""

from pathlib import Path
from typing import Annotated

from wirebench_core.errors import UsageError
from wirebench_core.model.findings import Defect
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox import files, jsontext
from wirebench_core.toolbox.files import typed_path
from wirebench_core.toolbox.tables import counted
from wirebench_core.verbs.inputs import ContractSource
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


@verb("init", gate="write", locks=False, example="wirebench init shop-tests --name Shop")
def init(bench: Workbench, arguments: InitInput) -> Created:
    """Create an empty project."""
    from wirebench_core.project import layout, writing

    root = typed_path(arguments.folder or bench.folder or ".").resolve()
    with bench.writing(root):
        if (root / layout.PROJECT_FILE).exists():
            raise UsageError("project-exists", f"{root} is already a project. Name another folder.")
        writing.create_project(root, arguments.name)
    return Created(project=str(root), name=arguments.name or root.name)


class SchemasInput(Input, frozen=True, kw_only=True):
    folder: Annotated[str, about("Where to write them.", positional=True, metavar="DIR")]


class SchemaFiles(Result, frozen=True, kw_only=True):
    files: list[str]

    def render(self) -> str:
        return "\n".join(self.files)


@verb("schemas", gate="write", locks=False, example="wirebench schemas .vscode/wirebench")
def schemas(bench: Workbench, arguments: SchemasInput) -> SchemaFiles:
    """Write JSON Schemas of the project files, so that an editor completes and checks them."""
    from wirebench_commands.json_schemas import file_types, json_schema
    from wirebench_core.checking.golden_file import Golden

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


class LintInput(Input, frozen=True, kw_only=True):
    source: ContractSource


class Linted(Result, frozen=True, kw_only=True):
    format: str
    problems: list[Defect]

    def render(self) -> str:
        lines = [problem.render() for problem in self.problems]
        return "\n".join([*lines, counted(len(self.problems), "problem")])

    def exit_code(self) -> int:
        return 1 if self.problems else 0


@verb("lint", example="wirebench lint openapi.yaml")
def lint(bench: Workbench, arguments: LintInput) -> Linted:
    """Check a contract against its specification, and list each problem with its place."""
    if bench.root and any(bench.root.glob("lint/*.yaml")):
        bench.console.warn("The rules in the project's lint folder are not supported, or applied.")
    source, contract = bench.read_contract(arguments.source)
    with bench.console.working("Checking the contract"):
        problems = dict.fromkeys([*contract.problems, *bench.plugins.lint(contract.kind, source)])
    return Linted(format=contract.format, problems=list(problems))
