"""Writes a compiled contract into the project, with a saved request for each operation."""

from pathlib import Path

from msgspec import Struct, structs

from wirebench_core.contracts import cache, samples
from wirebench_core.contracts.definition import content_digest, definition_files
from wirebench_core.contracts.fetching import FetchedSource
from wirebench_core.errors import WirebenchError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.findings import Defect
from wirebench_core.model.request import Draft
from wirebench_core.plugins import Plugins
from wirebench_core.project import layout, writing
from wirebench_core.project.project import Project
from wirebench_core.project.staging import staged, write_new
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.slugs import Slugs, slug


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
        self._layout = layout.LAYOUTS[self._protocol.layout]
        self._problems = list(contract.problems)

    def add(self, name: str) -> Written:
        """Add a container. Where the name is taken, it gets a number."""
        root, containers = self._project.root, self._project.containers
        places = [root / each.folder for each in layout.LAYOUTS.values()]
        taken = [path.name for place in places for path in place.glob("*")]
        stem = Slugs([*taken, *(slug(each.name) for each in containers)]).claim(name)
        name += stem.removeprefix(slug(name))
        order = max((each.spec.order or 0 for each in containers), default=-1) + 1
        head = {"kind": self._contract.kind, "id": new_id(), "name": name, "order": order}
        document = {**writing.literal(self._contract.settings), **head}
        folder = root / self._layout.folder / stem
        with staged(root, folder, replace=False) as stage:
            write_new(stage, stage, {self._layout.file: writing.yaml_bytes(document)})
            self._write_definition(stage)
            count = self._write_requests(stage, list(self._contract.operations.values()), 0)
        return Written(name, stem, count, self._problems, list(self._contract.notes))

    def _write_definition(self, stage: Path) -> None:
        folder = stage / layout.DEFINITION
        write_new(stage, folder, definition_files(self._source, self._contract))
        cache.store(cache.cache_file(content_digest(stage, folder), self._protocol), self._contract)

    def _write_requests(self, stage: Path, operations: list[Operation], first_order: int) -> int:
        groups: dict[tuple[str, ...], list[tuple[Operation, Draft]]] = {}
        for operation in operations:
            if draft := self._draft(operation):
                is_interface = self._protocol.layout == "interface"
                place = (
                    (operation.key,) if is_interface else operation.folder[: layout.FOLDER_DEPTH]
                )
                groups.setdefault(place, []).append((operation, draft))
                writing.store_attachments(self._project.root, draft)
        for number, (place, members) in enumerate(groups.items(), first_order):
            folder = self._make_folder(stage, place, number)
            stems = writing.slugs_in(folder)
            contents = {}
            for order, (operation, draft) in enumerate(members, first_order):
                usual = "Request 1" if self._protocol.layout == "interface" else operation.name
                name = operation.request_name or usual
                stem = stems.claim(name)
                head = {"name": name + stem.removeprefix(slug(name)), "order": order}
                contents.update(writing.request_files(self._contract.kind, draft, stem, head))
            write_new(stage, folder, contents)
        return sum(map(len, groups.values()))

    def _make_folder(self, stage: Path, names: tuple[str, ...], order: int) -> Path:
        folder = stage / self._layout.requests
        for name in names:
            # A folder named `x.examples` would be passed over as a request's examples.
            folder /= slug(name).replace(".examples", "_examples")
            if self._protocol.layout == "api" and not folder.exists():
                document = {"id": new_id(), "name": name, "order": order}
                write_new(stage, folder, {layout.FOLDER_FILE: writing.yaml_bytes(document)})
        return folder

    def _draft(self, operation: Operation) -> Draft | None:
        try:
            draft = samples.sample_of(self._plugins, self._contract, operation)
            if operation.safe:
                return draft
            digest = samples.digest_of(draft, self._protocol.request_file, self._project)
            return structs.replace(draft, fields={**draft.fields, "sampleDigest": digest})
        except WirebenchError as error:
            message = f"No request was saved: {error.message}"
            self._problems.append(Defect(code=error.code, message=message, where=operation.key))
            return None
