"""`import`: adds a contract or another tool's collection to the project, or updates a contract."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, structs

from wirebench_core import limits
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.contract import Contract, Document
from wirebench_core.model.findings import Defect
from wirebench_core.model.request import Container
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import counted
from wirebench_core.workbench import Workbench

if TYPE_CHECKING:
    from wirebench_core.contracts.fetching import FetchedSource
    from wirebench_core.contracts.importing import Written
    from wirebench_core.contracts.opening import Opener
    from wirebench_core.model.collection import Collection


_TEXT = "text:input"
_PROBLEMS_SHOWN = 10
_PROBLEMS_RETURNED = 200


def _option(description: str, metavar: str, *flags: str) -> Meta:
    """An agent that could name a secret and a URL could send the one to the other."""
    return about(description, metavar=metavar, flags=flags, only="terminal")


class ImportInput(Input, frozen=True, kw_only=True):
    source: Annotated[
        str | None, about("A file, folder or URL. In a terminal, - reads stdin.", positional=True)
    ] = None
    text: Annotated[str | None, about("The source itself, such as a curl command.")] = None
    name: Annotated[str | None, about("Its name in the project. Default: the contract's.")] = None
    update: Annotated[
        bool, about("Replace the contract of that name, and keep every request and edit.")
    ] = False
    headers: Annotated[
        tuple[str, ...],
        _option(
            "For the URL's own origin. Takes ${secret:name}.", "'NAME: VALUE'", "-H", "--header"
        ),
    ] = ()
    auth: Annotated[JsonObject | None, _option("The same: an `auth`, as in a file.", "JSON")] = None
    ca: Annotated[str | None, _option("A private CA to trust.", "FILE")] = None
    keystore: Annotated[str | None, _option("Your certificate and key.", "FILE")] = None
    key: Annotated[str | None, _option("Your key, if it is not in --keystore.", "FILE")] = None
    keystore_password_env: Annotated[
        str | None, _option("Read its password from WIREBENCH_SECRET_NAME.", "NAME")
    ] = None
    environment: Annotated[
        str | None, _option("Whose address and secrets to use.", "ENV", "-e", "--env")
    ] = None

    @property
    def has_access_options(self) -> bool:
        keys = (self.keystore, self.key, self.keystore_password_env)
        return any((self.headers, self.auth, self.ca, *keys))


class Added(Record, frozen=True, kw_only=True):
    kind: str
    name: str
    slug: str
    operations: int
    requests: int


class SecretToSet(Record, frozen=True, kw_only=True):
    variable: str
    where: str
    """Where the credential that it stands for is."""


class Imported(Result, frozen=True, kw_only=True):
    format: str
    added: list[Added]
    problems: list[Defect]
    notes: list[str] = []
    orphaned: tuple[str, ...] | None = None
    """Set by an update: the requests whose operations are gone."""
    details: JsonObject = {}
    report: str | None = None
    files: list[str] | None = None
    """Set for a collection: the environments, sequences and mocks that it brought."""
    secrets: list[SecretToSet] | None = None

    def render(self) -> str:
        if self.files is not None:
            return "\n".join(self._collection_lines())
        (added,) = self.added
        action, new = ("Imported", "") if self.orphaned is None else ("Updated", "new ")
        lines = [self.report, ""] if self.report else []
        lines.append(
            f"{action} {added.name} ({self.format}): {counted(added.operations, 'operation')}, "
            f"{counted(added.requests, f'{new}saved request')}"
        )
        lines += [f"  orphaned: {path}" for path in self.orphaned or ()]
        lines += [f"  {problem.render()}" for problem in self.problems[:_PROBLEMS_SHOWN]]
        if len(self.problems) > _PROBLEMS_SHOWN:
            lines.append("  ... 'wirebench lint' lists all the problems.")
        return "\n".join([*lines, *self.notes, "Next: wirebench operations"])

    def _collection_lines(self) -> Iterator[str]:
        for added in self.added:
            yield f"Imported {added.name} ({self.format}): {counted(added.requests, 'request')}"
        yield from (f"Wrote {path}" for path in self.files or ())
        if self.secrets:
            yield "\nNo credential was copied. Set these variables:"
            yield from (f"  {each.variable}  ({each.where})" for each in self.secrets)
        if self.problems:
            yield "\nNot carried over:"
            yield from (f"  {problem.render()}" for problem in self.problems)
        if self.notes:
            yield from ("", *self.notes)


@verb(
    "import",
    tool="import",
    gate="write",
    locks=False,  # It locks once it has the contract, so that a slow server holds up no writer.
    example="wirebench import openapi.yaml --name Shop",
)
def import_contract(bench: Workbench, arguments: ImportInput) -> Imported:
    """Add a contract, or another tool's saved requests, to the project.

    Each operation gets a saved request and a tool. The project is created if there is none, and
    it keeps a copy of every file of the contract.
    """
    with bench.console.working("Reading the contract"), _opener(bench, arguments) as opener:
        source = _source(opener, arguments)
        collection = None if arguments.update else _collection_in(bench, source)
        if collection is None:
            source, contract = opener.contract_in(source)
    if collection is not None:
        return _add_collection(bench, collection, arguments.name)
    name = " ".join((arguments.name or contract.name).split()) or "Service"
    task = f"Importing {counted(len(contract.operations), 'operation')}"
    with bench.console.working(task), bench.editing():
        try:
            if arguments.update:
                container = _to_update(bench, arguments, contract, name)
                return _update(bench, source, contract, container)
            return _add(bench, source, contract, name)
        finally:
            bench.reload()


@contextmanager
def _opener(bench: Workbench, arguments: ImportInput) -> Iterator["Opener"]:
    if "://" not in (arguments.source or "") and not arguments.has_access_options:
        yield bench.opener
        return
    from wirebench_core.verbs.import_access import access_for

    with access_for(bench, arguments) as access:
        yield structs.replace(bench.opener, access=access)


def _source(opener: "Opener", arguments: ImportInput) -> "FetchedSource":
    text = arguments.text
    if (arguments.source is None) == (text is None):
        raise UsageError("invalid-input", "Name one source: a file, a folder or a URL, or a text.")
    if text is None:
        return opener.fetch(arguments.source or "")
    return opener.fetch(_TEXT, [Document(_TEXT, text.encode())])


def _collection_in(bench: Workbench, source: "FetchedSource") -> "Collection | None":
    """A reader of collections that fails on a contract does not stop its import."""
    try:
        return bench.plugins.import_collection(bench, source)
    except Exception:
        with suppress(WirebenchError):
            if bench.plugins.compile(source):
                return None
        raise


@contextmanager
def _in_a_project(bench: Workbench) -> Iterator[None]:
    """A project that is made for an import goes again if the import fails."""
    from wirebench_core.project import layout, writing

    new_root = None if bench.root else (bench.folder or Path()).resolve()
    if new_root:
        writing.create_project(new_root)
    try:
        yield
    except BaseException:
        if new_root:
            (new_root / layout.PROJECT_FILE).unlink()
        raise


def _add_collection(bench: Workbench, collection: "Collection", name: str | None) -> Imported:
    from wirebench_core.contracts.collections import add_collection
    from wirebench_core.model.collection import requests_in
    from wirebench_core.sending.secrets import variable_of

    name = " ".join((name or "").split())
    with bench.console.working("Importing the collection"), bench.editing():
        try:
            with _in_a_project(bench):
                placed = add_collection(bench.project, bench.plugins, collection, name)
        finally:
            bench.reload()
    added = [
        Added(
            kind=each.kind,
            name=name,
            slug=stem,
            operations=len(each.contract.compiled.operations) if each.contract else 0,
            requests=sum(1 for _ in requests_in(each.items)),
        )
        for each, (name, stem) in zip(collection.containers, placed.names, strict=True)
    ]
    secrets = collection.secrets.items()
    return Imported(
        format=collection.format,
        added=added,
        problems=[*collection.problems, *placed.problems],
        notes=list(collection.notes),
        files=placed.files,
        secrets=[SecretToSet(variable=variable_of(key), where=where) for key, where in secrets],
    )


def _add(bench: Workbench, source: "FetchedSource", contract: Contract, name: str) -> Imported:
    from wirebench_core.contracts.importing import Importer

    with _in_a_project(bench):
        written = Importer(bench.project, bench.plugins, source, contract).add(name)
    taken = f"'{name}' was already in the project, and is unchanged. To replace it, use --update."
    return _imported(contract, written, [taken] if written.name != name else [])


def _to_update(
    bench: Workbench, arguments: ImportInput, contract: Contract, name: str
) -> Container:
    """The container of that name; or, with no --name, the only one of the contract's kind."""
    project = bench.project
    same_kind = [each for each in project.containers if each.kind == contract.kind]
    if not arguments.name and not project.find_container(name) and len(same_kind) == 1:
        old = _old_contract(bench, same_kind[0])
        if old and any(key in old.operations for key in contract.operations):
            return same_kind[0]
    container = project.find_container(name)
    if container not in same_kind or container is None:
        names = ", ".join(each.name for each in same_kind) or "none"
        raise UsageError(
            "container-not-found",
            f"There is no {contract.kind} contract named '{name}' to update. "
            f"Say which with --name ({names}), or leave out --update.",
        )
    return container


def _old_contract(bench: Workbench, container: Container) -> Contract | None:
    """An update also mends a contract that can no longer be read."""
    with suppress(WirebenchError):
        return bench.catalog.contract(container)
    return None


def _update(
    bench: Workbench, source: "FetchedSource", contract: Contract, container: Container
) -> Imported:
    from wirebench_core.contracts.updating import Updater

    old = _old_contract(bench, container)
    report = bench.plugins.compare_contracts(bench, container, old, contract) if old else None
    updater = Updater(bench.project, bench.plugins, source, contract)
    written = updater.update(container, old, bench.catalog)
    return structs.replace(
        _imported(contract, written, []),
        orphaned=written.orphaned,
        details=report.to_json() if report else {},
        report=report.render() if report else None,
    )


def _imported(contract: Contract, written: "Written", notes: list[str]) -> Imported:
    notes = [*notes, *written.notes]
    if sum(each.has_tool for each in contract.operations.values()) > limits.TOOLS:
        notes.append(
            f"That is over {limits.TOOLS} tools, so an agent finds them with `operations`."
        )
    if len(written.problems) > _PROBLEMS_RETURNED:
        notes.append(f"These are the first of {len(written.problems):,} problems.")
    added = Added(
        kind=contract.kind,
        name=written.name,
        slug=written.slug,
        operations=len(contract.operations),
        requests=written.requests,
    )
    problems = written.problems[:_PROBLEMS_RETURNED]
    return Imported(format=contract.format, added=[added], problems=problems, notes=notes)
