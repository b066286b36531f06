"""Walks a container's folders into its saved requests, in project order."""

import os
import re
from pathlib import Path

from msgspec import Struct

from wirebench_core.errors import ProjectError
from wirebench_core.model.auth import Auth, Inherit
from wirebench_core.model.files import FolderFile, InterfaceFile, Protocol, RequestFile
from wirebench_core.model.request import Container, Request
from wirebench_core.project import layout
from wirebench_core.project.reading import Reader, YamlFile
from wirebench_core.toolbox.slugs import Slugs, slug

_UNDECODED_BYTE = re.compile(r"[\ud800-\udfff]")


class Ancestry(Struct, frozen=True):
    """What a container and its folders hand down to a request."""

    path: str
    auth: Auth | None = None
    scripted: bool = False
    operation_key: str | None = None

    @classmethod
    def of(cls, container: Container) -> "Ancestry":
        return cls("").down(container.name, container.spec)

    def down(self, name: str, spec: FolderFile, operation_key: str | None = None) -> "Ancestry":
        inherits = spec.auth is None or isinstance(spec.auth, Inherit)
        return Ancestry(
            f"{self.path}/{name}" if self.path else name,
            self.auth if inherits else spec.auth,
            self.scripted or _has_scripts(spec),
            operation_key or self.operation_key,
        )


def _has_scripts(spec: FolderFile) -> bool:
    if not isinstance(spec.scripts, dict):
        return bool(spec.scripts)
    given = (value for key, value in spec.scripts.items() if key != "enabled")
    return spec.scripts.get("enabled") is not False and any(given)


def read_requests(reader: Reader, container: Container, protocol: Protocol | None) -> list[Request]:
    walk = _Walk(reader, container, protocol)
    top = Ancestry.of(container)
    if not isinstance(container.spec, InterfaceFile):
        return walk.folder(container.folder / "requests", top, layout.FOLDER_DEPTH)
    requests = []
    for key, (name, folder) in operation_folders(container.folder, container.spec).items():
        requests += walk.folder(folder, top.down(name, FolderFile(), key), 0)
    return requests


def unlisted_folders(container: Container) -> list[Path]:
    """The operation folders that hold requests which an interface's file leaves out."""
    if not isinstance(container.spec, InterfaceFile):
        return []
    listed = operation_folders(container.folder, container.spec).values()
    names = {folder.name.casefold() for _, folder in listed}
    return [
        folder
        for folder in sorted(container.folder.glob("operations/[!.]*/"))
        if folder.name.casefold() not in names and any(folder.glob(f"*{layout.REQUEST_SUFFIX}"))
    ]


def operation_folders(interface: Path, spec: InterfaceFile) -> dict[str, tuple[str, Path]]:
    """The name and the folder of each listed operation, by its key in the contract, in order.

    A folder is called by that key, such as `Quote-2`, unless someone gave it another name.
    """
    rows = sorted(spec.operations, key=lambda row: layout.sibling_order(row.order, row.name))
    by_slug = {row.slug or slug(row.name): row.name for row in rows}
    keys = {own: own for own, name in by_slug.items() if _is_slug_of(name, own)}
    spare = Slugs(keys)
    return {
        keys.get(own) or spare.claim(name): (name, interface / "operations" / own)
        for own, name in by_slug.items()
    }


def _is_slug_of(name: str, candidate: str) -> bool:
    stem, _, number = candidate.rpartition("-")
    return slug(name) in (candidate, number.isdecimal() and stem)


class _Walk(Struct, frozen=True):
    reader: Reader
    container: Container
    protocol: Protocol | None

    def folder(self, folder: Path, ancestry: Ancestry, levels_left: int) -> list[Request]:
        if not folder.is_dir():
            return []
        groups = []
        for entry in list(os.scandir(self.reader.inside(folder))):
            if entry.name.startswith("."):
                continue
            if _UNDECODED_BYTE.search(entry.name):
                raise ProjectError(
                    "project-file-invalid", f"The name of {entry.path!a} is not UTF-8. Rename it."
                )
            if entry.name.endswith(layout.REQUEST_SUFFIX):
                request = self._request(folder / entry.name, ancestry)
                groups.append((layout.sibling_order(request.spec.order, request.name), [request]))
            elif entry.name.endswith(".request.yml"):
                self.reader.passes_over(folder / entry.name)
            elif entry.is_dir() and not _holds_examples(entry.path):
                inner = folder / entry.name
                if not levels_left:
                    _refuse_deeper_requests(inner)
                    continue
                file = inner / layout.FOLDER_FILE
                spec = self.reader.read(file, FolderFile) if file.exists() else FolderFile()
                name = spec.name or entry.name
                held = self.folder(inner, ancestry.down(name, spec), levels_left - 1)
                groups.append((layout.sibling_order(spec.order, name), held))
        groups.sort(key=lambda group: group[0])
        return [request for _, requests in groups for request in requests]

    def _request(self, file: Path, ancestry: Ancestry) -> Request:
        if self.protocol:
            spec = self.reader.read(self._of_its_kind(file), self.protocol.request_file)
        else:
            spec = self.reader.open(file).outline(RequestFile)
        stem = file.name.removesuffix(layout.REQUEST_SUFFIX)
        own = ancestry.down(spec.name or stem, spec)
        return Request(
            id=spec.id or own.path,
            name=spec.name or stem,
            slug=stem,
            path=own.path,
            container=self.container,
            spec=spec,
            auth=own.auth,
            operation_key=own.operation_key or spec.operation_key,
            file=file,
            scripted=own.scripted,
        )

    def _of_its_kind(self, path: Path) -> YamlFile:
        file = self.reader.open(path)
        if file.peek("kind") not in (None, "", self.container.kind):
            raise ProjectError(
                "project-file-invalid",
                f"{file.place(('kind',))}: Expected {self.container.kind}, as in "
                f"{self.container.file.name}. Move the request to a container of its own kind.",
            )
        return file


def _holds_examples(folder: str) -> bool:
    stem = folder.removesuffix(".examples")
    return stem != folder and os.path.exists(stem + layout.REQUEST_SUFFIX)


def _refuse_deeper_requests(folder: Path) -> None:
    if next(folder.rglob(f"*{layout.REQUEST_SUFFIX}"), None):
        raise ProjectError(
            "project-file-invalid",
            f"{folder} is too deep to hold requests: an API's folders nest {layout.FOLDER_DEPTH} "
            "deep, and an operation has none. Move its requests up.",
        )
