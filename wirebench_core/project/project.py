"""An open project. Each part is read when it is first asked for, and then kept."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from msgspec import structs

from wirebench_core.errors import ProjectError, RefusedError, UsageError, near_names
from wirebench_core.model.containers import Layout
from wirebench_core.model.files import CachedBytes, ContainerFile, FileBytes, Protocol
from wirebench_core.model.request import BrokenRequest, Container, Request
from wirebench_core.plugins import Plugins
from wirebench_core.project import layout
from wirebench_core.project.index import RequestIndex
from wirebench_core.project.layout import Environment, EnvironmentFile, ProjectFile, sibling_order
from wirebench_core.project.reading import Parsed, Reader, Variants
from wirebench_core.project.requests import RequestWalk
from wirebench_core.project.staging import displaced_in
from wirebench_core.project.workspace import Workspace, find_workspace
from wirebench_core.toolbox import files

__all__ = ["Project", "find_root"]

_File = TypeVar("_File")
_Named = TypeVar("_Named", Container, Environment)


def find_root(folder: Path | None) -> Path | None:
    """The project at `folder`; with no folder, the nearest at or above the working folder."""
    here = (folder or Path()).resolve()
    if here.name == layout.PROJECT_FILE:
        here = here.parent
    candidates = [here] if folder else [here, *here.parents]
    return next((path for path in candidates if (path / layout.PROJECT_FILE).exists()), None)


class Project:
    def __init__(
        self,
        root: Path,
        plugins: Plugins,
        variants: Variants,
        warn: Callable[[str], None],
        blank: str | None = None,
        parsed: Parsed | None = None,
    ) -> None:
        """`blank` is the name of a project that has no files."""
        self.root = root
        inactive = [plugin.name for plugin in plugins.found if plugin.status != "active"]
        self.reader = Reader(root, variants, warn, inactive, parsed)
        self._plugins = plugins
        self._warn = warn
        self._requests: dict[Path, list[Request]] = {}
        self._indexes: dict[Path, RequestIndex] = {}
        self._headless: list[str] = []
        """A message for each folder that has requests, but lacks a container's file."""
        self._loaded: dict[tuple[str, type], list[Any]] = {}
        if blank is not None:
            self.spec, self.name = ProjectFile(), blank
            self.environments, self.containers, self.workspace = [], [], Workspace()
            return
        file = self.reader.open(root / layout.PROJECT_FILE)
        file.require_version("formatVersion", layout.FORMAT_VERSION)
        self.spec = self.reader.read(file, ProjectFile)
        self.name = self.spec.name or root.name

    @cached_property
    def workspace(self) -> Workspace:
        return find_workspace(self.root, self.spec.id, self._warn)

    @property
    def properties(self) -> dict[str, str]:
        """Its own, over those of its workspace."""
        return self.workspace.spec.enabled_properties | self.spec.enabled_properties

    @cached_property
    def environments(self) -> list[Environment]:
        """Its own, and those of its workspace."""
        own = self.reader.read_folder(self.root / layout.ENVIRONMENTS, EnvironmentFile)
        found = {slug: self._by_slug(spec) for slug, spec in own.items()}
        for slug in self.workspace.environments:
            found[slug] = self._by_slug(self.workspace.environment(slug, found.get(slug)))
        environments = [Environment(spec.name, slug, spec) for slug, spec in found.items()]
        return sorted(environments, key=lambda each: sibling_order(each.spec.order, each.name))

    def environment(self, name: str) -> Environment:
        if found := _named(name, self.environments):
            return found
        known = ", ".join(each.name for each in self.environments)
        advice = f"It has: {known}." if known else f"Add it with 'wirebench env set {name}'."
        raise UsageError(
            "environment-not-found", f"The project has no environment '{name}'. {advice}"
        )

    @cached_property
    def layouts(self) -> list[Layout]:
        """Each sort of container: those of the protocols, then any others that the project has."""
        known = {place.folder: place for place in self._declared_layouts.values()}
        unknown = (
            _absent_layout(folder)
            for folder in sorted(self.root.glob("[!.]*s/"))
            if folder.name not in known
        )
        return [*known.values(), *filter(None, unknown)]

    def layout_of(self, protocol: Protocol) -> Layout:
        if protocol.layout not in self._declared_layouts:
            raise RefusedError(
                "unsupported-kind",
                f"No plugin supplies the layout '{protocol.layout}', which the kind "
                f"'{protocol.kind}' needs. See 'wirebench plugins'.",
            )
        return protocol.own_layout or self._declared_layouts[protocol.layout]

    @cached_property
    def containers(self) -> list[Container]:
        containers = [
            self._read_container(place, file)
            for place in self.layouts
            for file in self._container_files(place)
        ]
        containers += self._single_containers()
        return sorted(containers, key=lambda each: sibling_order(each.spec.order, each.name))

    def find_container(self, name: str) -> Container | None:
        return _named(name, self.containers)

    def container(self, name: str) -> Container:
        if found := self.find_container(name):
            return found
        hint = near_names(name, (each.name for each in self.containers))
        raise UsageError(
            "container-not-found",
            f"The project has no interface or API '{name}'.{hint or ' See `operations`.'}",
        )

    def requests(self, containers: Iterable[Container] | None = None) -> list[Request]:
        """The saved requests of some containers or of all, in project order.

        It raises the error of the first file that is broken, so that no test is left out unseen.
        """
        requests = self.listed_requests(containers)
        for request in requests:
            if isinstance(request, BrokenRequest):
                raise request.error
        if containers is None and self._headless:
            raise ProjectError("project-file-invalid", self._headless[0])
        return requests

    def listed_requests(self, containers: Iterable[Container] | None = None) -> list[Request]:
        """Like `requests`, but with a `BrokenRequest` for each file that cannot be used."""
        found: list[Request] = []
        for container in self.containers if containers is None else containers:
            if container.file not in self._requests:
                protocol = self._plugins.protocols.get(container.kind)
                walk = RequestWalk(self.reader, container, protocol)
                self._requests[container.file] = walk.requests()
            found += self._requests[container.file]
        return found

    def index(self, container: Container) -> RequestIndex:
        if container.file not in self._indexes:
            self._indexes[container.file] = RequestIndex(
                self.root, self.listed_requests([container])
            )
        return self._indexes[container.file]

    def readable_requests(self, containers: Iterable[Container] | None = None) -> list[Request]:
        """Like `requests`, but without those whose files cannot be used."""
        listed = self.listed_requests(containers)
        return [request for request in listed if not isinstance(request, BrokenRequest)]

    @property
    def folders(self) -> list[str]:
        """The top folders whose files may have been read, and so are worth watching."""
        fixed = [layout.ENVIRONMENTS, *(place.folder for place in self.layouts)]
        fixed += [
            it.slug for protocol in self._plugins.protocols.values() for it in protocol.singles
        ]
        return sorted({*fixed, *(folder.partition("/")[0] for folder, _ in list(self._loaded))})

    def load(self, folder: str, file_type: type[_File]) -> list[_File]:
        """Each YAML file in a folder that a plugin owns, such as `sequences`."""
        if (folder, file_type) not in self._loaded:
            found = self.reader.read_folder(self.root / folder, file_type)
            self._loaded[folder, file_type] = list(found.values())
        return self._loaded[folder, file_type]

    def sibling(self, request: Request, name: str) -> str | None:
        """The text of a file beside a request; None if there is none."""
        if request.draft:
            return request.draft.files.get(name)
        if request.file is None or not (path := request.file.parent / name).exists():
            return None
        return files.read_text(self.reader.inside(path))

    def content(self, source: CachedBytes | FileBytes) -> bytes:
        if isinstance(source, CachedBytes):
            path = self.root / layout.ATTACHMENTS / source.sha256
            content = files.read_bytes(self.reader.inside(path))
            if hashlib.sha256(content).hexdigest() != source.sha256.lower():
                raise ProjectError(
                    "attachment-changed",
                    f"{path} no longer has the hash in its name. If git converted its line ends, "
                    "put '/attachments/** -text' in .gitattributes, and check it out again.",
                )
            return content
        # A project that was saved on Windows has backslashes here.
        parts = (self.spec.settings.resource_root or "", source.path)
        path = self.root.joinpath(*(part.replace("\\", "/") for part in parts))
        return files.read_bytes(self.reader.inside(path))

    def _by_slug(self, environment: EnvironmentFile) -> EnvironmentFile:
        """Key its endpoints by slug. One that missed would send requests to the real service.

        A key that is like no container's name is left alone: a plugin may have a use for it.
        """
        endpoints = dict(environment.endpoints)
        for key, url in environment.endpoints.items():
            if any(each.slug == key for each in self.containers):
                continue
            unset = (each.slug for each in self.containers if each.slug not in endpoints)
            if container := self.find_container(key):
                endpoints.setdefault(container.slug, url)
            elif "/" not in key and (hint := near_names(key, unset)):
                self._warn(
                    f"The environment '{environment.name}' has an endpoint for '{key}', which is "
                    f"no interface or API.{hint}"
                )
        return structs.replace(environment, endpoints=endpoints)

    @cached_property
    def _declared_layouts(self) -> dict[str, Layout]:
        protocols = (plugin.protocol for plugin in self._plugins.found)
        own = [getattr(protocol, "own_layout", None) for protocol in protocols]
        return {place.name: place for place in (*filter(None, own), Layout())}

    def _single_containers(self) -> Iterator[Container]:
        for kind, protocol in self._plugins.protocols.items():
            for single in protocol.singles:
                path = self.root / single.slug / f"{single.slug}.yaml"
                if path.exists():
                    spec = self.reader.read(path, single.container_file)
                    yield _container(kind, path, spec, single.layout)
                else:
                    self._note_if_headless(path)

    def _note_if_headless(self, absent: Path) -> None:
        folder = absent.parent
        if any(folder.rglob(f"*{layout.REQUEST_SUFFIX}")):
            problem = f"{folder} has no {absent.name}, so its requests are not loaded. Add one."
            self._headless.append(problem)
            self._warn(problem)

    def _container_files(self, place: Layout) -> Iterator[Path]:
        parent = self.root / place.folder
        for folder in parent.glob("[!.]*/"):
            if (folder / place.file).exists():
                yield folder / place.file
            else:
                self._note_if_headless(folder / place.file)
        for folder in displaced_in(parent):
            if not (parent / folder.name / place.file).exists():
                self._warn(
                    f"An update of {parent / folder.name} did not finish, so it is read from "
                    f"{folder}. The next command that writes to the project moves it back."
                )
                yield folder / place.file
        for folder in parent.glob(f"{layout.SET_ASIDE_PREFIX}*"):
            slug = folder.name.removeprefix(layout.SET_ASIDE_PREFIX)
            self._warn(
                f"{folder} is left from an update that did not finish, and is not loaded. "
                f"Delete it, or rename it to {slug}."
            )

    def _read_container(self, place: Layout, path: Path) -> Container:
        file = self.reader.open(path)
        protocols = {
            kind: protocol
            for kind, protocol in self._plugins.protocols.items()
            if protocol.layout == place.name
        }
        assumed = next((kind for kind in protocols if protocols[kind].assumed), "unknown")
        kind = str(file.peek("kind") or assumed)
        if protocol := protocols.get(kind):
            spec = self.reader.read(file, protocol.container_file)
            place = protocol.own_layout or place
        else:
            spec = file.outline(ContainerFile)
            place = Layout(name=place.name, requests=place.requests)
        return _container(kind, path, spec, place)


def _container(kind: str, path: Path, spec: ContainerFile, place: Layout) -> Container:
    slug = path.parent.name
    names = {"id": spec.id or slug, "name": spec.name or slug, "slug": slug}
    return Container(kind=kind, file=path, spec=spec, layout=place, **names)


def _absent_layout(top: Path) -> Layout | None:
    """The layout of a folder that holds containers of a plugin which is off, if it does."""
    place = Layout(name=top.name.removesuffix("s"))
    signs = (f"*/*{layout.REQUEST_SUFFIX}", f"*/*/*{layout.REQUEST_SUFFIX}")
    has_contract = False
    for file in top.glob(f"[!.]*/{place.file}"):
        if request := next((path for sign in signs for path in file.parent.glob(sign)), None):
            return Layout(name=place.name, requests=request.relative_to(file.parent).parts[0])
        has_contract |= (file.parent / layout.DEFINITION).is_dir()
    return place if has_contract else None


def _named(name: str, candidates: Sequence[_Named]) -> _Named | None:
    """An exact name wins, then a slug or an id, then a name in another case."""
    tests: tuple[Callable[[_Named], bool], ...] = (
        lambda each: each.name == name,
        lambda each: name in (each.slug, each.spec.id or each.slug),
        lambda each: each.name.casefold() == name.casefold(),
    )
    return next((each for test in tests for each in candidates if test(each)), None)
