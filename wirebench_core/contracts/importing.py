"""Writes a compiled contract into the project, with a saved request for each operation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, structs

from wirebench_core.contracts import cache, samples
from wirebench_core.contracts.definition import content_digest, definition_files
from wirebench_core.contracts.fetching import FetchedSource
from wirebench_core.errors import WirebenchError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.files import Protocol
from wirebench_core.model.findings import Defect
from wirebench_core.model.request import Draft
from wirebench_core.plugins import Plugins
from wirebench_core.project import layout, writing
from wirebench_core.project.project import Project
from wirebench_core.project.staging import staged, write_new
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import Slugs, shortened, slug


class Written(Struct, frozen=True):
    name: str
    slug: str
    requests: int
    problems: list[Defect]
    notes: list[str]
    orphaned: tuple[str, ...] = ()


class Importer:
    def __init__(
        self, project: Project, plugins: Plugins, source: FetchedSource, contract: Contract
    ) -> None:
        self._project = project
        self._plugins = plugins
        self._source = source
        self._contract = contract
        self._protocol = plugins.protocol(contract.kind)
        self._layout = project.layout_of(self._protocol)
        self._problems = list(contract.problems)

    def add(self, name: str) -> Written:
        settings = writing.literal(self._contract.settings)
        with new_container(self._project, self._protocol, name, settings) as (stage, name, stem):
            write_definition(stage, self._source, self._contract, self._protocol)
            count = self._write_requests(stage, list(self._contract.operations.values()), 0)
        return Written(name, stem, count, self._problems, list(self._contract.notes))

    def _write_definition(self, stage: Path, manifest: JsonObject) -> None:
        write_new(stage, stage / layout.DEFINITION, definition_files(self._source, manifest))

    def _cache_contract(self, stage: Path) -> None:
        _cache_contract(stage, self._contract, self._protocol)

    def _write_requests(self, stage: Path, operations: list[Operation], first_order: int) -> int:
        spec = self._project.reader.read(stage / self._layout.file, self._protocol.container_file)
        placement = writing.Placement(self._layout, stage, spec)
        groups: dict[Path, list[tuple[Operation, Draft]]] = {}
        for operation in operations:
            try:
                folder, names = placement.folders(operation)
                draft = self._sample(operation)
            except WirebenchError as error:
                message = f"No request was saved: {error.message}"
                self._problems.append(Defect(code=error.code, message=message, where=operation.key))
                continue
            if folder not in groups:
                make_folders(stage, names, first_order + len(groups))
            groups.setdefault(folder, []).append((operation, draft))
            writing.store_attachments(self._project.root, draft)
        for folder, members in groups.items():
            stems = writing.slugs_in(folder)
            contents = {}
            for order, (operation, draft) in enumerate(members, first_order):
                name = operation.request_name or self._layout.request_name(operation)
                stem = stems.claim(short := shortened(name))
                head = {"name": name + stem.removeprefix(slug(short)), "order": order}
                contents.update(writing.request_files(self._contract.kind, draft, stem, head))
            write_new(stage, folder, contents)
        return sum(map(len, groups.values()))

    def _sample(self, operation: Operation) -> Draft:
        draft = samples.sample_of(self._plugins, self._contract, operation)
        if operation.safe:
            return draft
        digest = samples.digest_of(draft, self._protocol.request_file, self._project)
        return structs.replace(draft, fields={**draft.fields, "sampleDigest": digest})


@contextmanager
def new_container(
    project: Project,
    protocol: Protocol,
    name: str,
    settings: JsonObject,
    own_id: str = "",
    beside: Sequence[str] = (),
) -> Iterator[tuple[Path, str, str]]:
    """Yield the folder to fill, the name and the slug. A name that is taken gets a number.

    `beside` are the slugs of the containers that are being added with it.
    """
    root, containers, place = project.root, project.containers, project.layout_of(protocol)
    taken = [path.name for other in project.layouts for path in (root / other.folder).glob("*")]
    stem = Slugs([*taken, *beside, *(slug(container.name) for container in containers)]).claim(name)
    name += stem.removeprefix(slug(name))
    order = max((container.spec.order or 0 for container in containers), default=-1) + 1
    head: JsonObject = {"kind": protocol.kind, "id": own_id or new_id(), "name": name}
    head["order"] = order + len(beside)
    with staged(root, root / place.folder / stem, replace=False) as stage:
        write_new(stage, stage, {place.file: writing.yaml_bytes({**settings, **head})})
        yield stage, name, stem
    writing.keep_line_ends(project)


def write_definition(
    stage: Path, source: FetchedSource, contract: Contract, protocol: Protocol
) -> None:
    """Store a new container's contract, and cache its compiled form."""
    write_new(stage, stage / layout.DEFINITION, definition_files(source, contract.manifest))
    _cache_contract(stage, contract, protocol)


def _cache_contract(stage: Path, contract: Contract, protocol: Protocol) -> None:
    digest = content_digest(stage, stage / layout.DEFINITION)
    cache.store(cache.cache_file(digest, protocol), contract)


def make_folders(stage: Path, names: dict[Path, str], order: int) -> None:
    for folder, name in names.items():
        if not folder.exists():
            document = {"id": new_id(), "name": name, "order": order}
            write_new(stage, folder, {layout.FOLDER_FILE: writing.yaml_bytes(document)})
