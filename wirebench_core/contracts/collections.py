"""Writes what another tool saved into the project: all of it, or none."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from wirebench_core.contracts import samples
from wirebench_core.contracts.importing import new_container, write_definition
from wirebench_core.errors import ProjectError, WirebenchError
from wirebench_core.model.collection import (
    CollectedContainer,
    CollectedEnvironment,
    CollectedFiles,
    CollectedFolder,
    CollectedRequest,
    Collection,
    Item,
)
from wirebench_core.model.contract import Operation
from wirebench_core.model.files import FolderFile, Protocol
from wirebench_core.model.findings import Defect
from wirebench_core.plugins import Plugins
from wirebench_core.project import layout, writing
from wirebench_core.project.project import Project
from wirebench_core.project.staging import write_new
from wirebench_core.toolbox import files
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import Slugs, shortened, slug


class Placed(Struct, frozen=True):
    names: list[tuple[str, str]]
    """The name and the slug that each container got."""
    files: list[str]
    """The paths of the environments and of the plugins' files."""
    problems: list[Defect]


def add_collection(project: Project, plugins: Plugins, collection: Collection, name: str) -> Placed:
    """`name`, unless it is empty, replaces that of the first container."""
    placed = Placed([], [], [])
    with _undoing() as undo, ExitStack() as stages:
        for each in collection.containers:
            protocol = plugins.protocol(each.kind)
            given = each.contract.compiled.settings if each.contract else {}
            settings = {**writing.literal(given), **each.settings}
            parent = project.root / project.layout_of(protocol).folder
            undo.note(parent)
            beside = [stem for _, stem in placed.names]
            wanted = each.name if beside else name or each.name
            stage, own_name, stem = stages.enter_context(
                new_container(project, protocol, wanted, settings, each.id, beside)
            )
            undo.note(parent / stem)
            placed.names.append((own_name, stem))
            _ContainerWriter(project, protocol, stage, undo).write(each, settings)
        _add_properties(project, collection, placed, undo)
        stems: dict[str, Slugs] = {}
        placed.files.extend(_add_files(project, each, stems, undo) for each in collection.files)
    return placed


class _Undo(Struct, frozen=True):
    before: dict[Path, bytes | None]
    """What each path held; None if it is new."""

    def note(self, path: Path) -> None:
        """Call before a path is written."""
        if not os.path.lexists(path):
            self.note(path.parent)
            self.before[path] = None
        elif path.is_file():
            self.before.setdefault(path, files.read_bytes(path))


@contextmanager
def _undoing() -> Iterator[_Undo]:
    undo = _Undo({})
    try:
        yield undo
    except BaseException:
        for path, content in reversed(undo.before.items()):
            with suppress(OSError, WirebenchError):
                if content is not None:
                    files.write_atomically(path, content)
                else:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise


class _ContainerWriter:
    def __init__(self, project: Project, protocol: Protocol, stage: Path, undo: _Undo) -> None:
        self._project = project
        self._protocol = protocol
        self._stage = stage
        self._undo = undo
        self._layout = project.layout_of(protocol)
        self._stems: dict[Path, Slugs] = {}

    def write(self, container: CollectedContainer, settings: JsonObject) -> None:
        spec = self._checked(settings, self._protocol.container_file, container.name)
        write_new(self._stage, self._stage, _encoded(container.files))
        if held := container.contract:
            write_definition(self._stage, held.source, held.compiled, self._protocol)
        placement = writing.Placement(self._layout, self._stage, spec)
        for order, item in enumerate(container.items):
            key = item.operation if isinstance(item, CollectedRequest) else None
            top, _ = placement.folders(Operation(key=key or item.name, name="", input={}))
            self._item(item, top, order, container.name, self._layout.depth)

    def _item(self, item: Item, folder: Path, order: int, above: str, levels: int) -> None:
        if folder not in self._stems:
            # `folder.yaml` and its scripts have this stem.
            self._stems[folder] = Slugs([Path(layout.FOLDER_FILE).stem])
        # A folder named `x.examples` would be passed over as a request's examples.
        wanted = item.name.replace(".examples", "_examples").replace(".goldens", "_goldens")
        wanted = shortened(wanted, is_folder=not isinstance(item, CollectedRequest))
        stem = self._stems[folder].claim(wanted)
        head = {"name": item.name + stem.removeprefix(slug(wanted)), "order": order}
        path = f"{above}/{item.name}"
        if isinstance(item, CollectedRequest):
            self._request(item, folder, stem, head, path)
        else:
            self._folder(item, folder / stem, head, path, levels)

    def _folder(
        self, item: CollectedFolder, folder: Path, head: JsonObject, path: str, levels: int
    ) -> None:
        if not levels:
            raise ProjectError(
                "too-deep",
                f"'{path}' is too deep: folders may nest {self._layout.depth} deep. Move it up.",
            )
        self._checked(item.settings, FolderFile, path)
        document = writing.yaml_bytes({"id": new_id(), **head, **item.settings})
        write_new(self._stage, folder, {**_encoded(item.files), layout.FOLDER_FILE: document})
        for order, child in enumerate(item.items):
            self._item(child, folder, order, path, levels - 1)

    def _request(
        self, item: CollectedRequest, folder: Path, stem: str, head: JsonObject, path: str
    ) -> None:
        draft = item.draft
        spec = self._checked(draft.fields, self._protocol.request_file, path)
        if item.is_sample and not spec.safe:
            digest = samples.digest_as_written(spec, draft)
            draft = structs.replace(draft, fields={**draft.fields, "sampleDigest": digest})
        head = {**head, "id": item.id or new_id()}
        contents = writing.request_files(self._protocol.kind, draft, stem, head, escaped=True)
        write_new(self._stage, folder, contents)
        for digest in draft.attachments:
            self._undo.note(self._project.root / layout.ATTACHMENTS / slug(digest))
        writing.store_attachments(self._project.root, draft)

    def _checked(self, fields: JsonObject, file_type: type[Any], path: str) -> Any:
        try:
            return self._project.reader.convert(fields, file_type)
        except WirebenchError as error:
            raise type(error)(error.code, f"'{path}' cannot be saved. {error.message}") from None


def _encoded(contents: Mapping[str, JsonObject | str | bytes]) -> dict[str, bytes]:
    def encode(content: JsonObject | str | bytes) -> bytes:
        if isinstance(content, dict):
            return writing.yaml_bytes(content)
        return content.encode() if isinstance(content, str) else content

    return {name: encode(content) for name, content in contents.items()}


def _add_properties(project: Project, collection: Collection, placed: Placed, undo: _Undo) -> None:
    def edit(path: str, head: JsonObject, new: CollectedEnvironment) -> None:
        undo.note(project.root / path)
        writing.edit_file(project.root, project.root / path, partial(_merge, head, new, placed))

    if collection.properties:
        own = CollectedEnvironment(
            name=layout.PROJECT_FILE, properties=collection.properties, disabled=collection.disabled
        )
        edit(layout.PROJECT_FILE, {}, own)
    slugs = {
        each.name: stem for each, (_, stem) in zip(collection.containers, placed.names, strict=True)
    }
    known = {each.name.casefold(): each.slug for each in project.environments}
    stems = Slugs(known.values())
    for each in collection.environments:
        head: JsonObject = {}
        if each.name.casefold() not in known:
            head = {"id": new_id(), "name": each.name, "order": len(known)}
            known[each.name.casefold()] = stems.claim(each.name)
        path = f"{layout.ENVIRONMENTS}/{known[each.name.casefold()]}.yaml"
        endpoints = {slugs.get(name, name): url for name, url in each.endpoints.items()}
        edit(path, head, structs.replace(each, endpoints=endpoints))
        placed.files.append(path)


def _merge(head: JsonObject, new: CollectedEnvironment, placed: Placed, document: Any) -> None:
    document.update(head)
    if off := [name for name in new.disabled if name not in (document.get("properties") or ())]:
        document["disabled"] = [*(document.get("disabled") or ()), *off]
    for key, values in (("properties", new.properties), ("endpoints", new.endpoints)):
        if values and not document.get(key):
            document[key] = {}
        for name, value in values.items():
            if str(document[key].setdefault(name, value)) != value:
                message = f"'{name}' is already in '{key}', and keeps the value that it has."
                placed.problems.append(Defect(code="value-kept", message=message, where=new.name))


def _add_files(project: Project, new: CollectedFiles, stems: dict[str, Slugs], undo: _Undo) -> str:
    """Returns the path of the first."""
    folder = files.inside(project.root, project.root / new.folder)
    if new.folder not in stems:
        names = [path.name for path in folder.glob("*")]
        # Where the slug ends in `v1.2.sequence.yaml` is not known here, so each reading is taken.
        stems[new.folder] = Slugs(name.rsplit(".", cut)[0] for name in names for cut in range(3))
    stem = stems[new.folder].claim(new.name)
    renamed = {"name": new.name + stem.removeprefix(slug(new.name))}
    contents = {
        stem + ending: {**each, **renamed}
        if isinstance(each, dict) and each.get("name") == new.name
        else each
        for ending, each in new.files.items()
    }
    for name in contents:
        undo.note(files.inside(folder, folder / name))
    try:
        write_new(folder, folder, _encoded(contents))
    except OSError as error:
        raise files.write_failed(folder, error) from None
    return f"{new.folder}/{next(iter(contents), stem)}"
