"""Walks a container's folders into its saved requests, in project order."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, structs

from wirebench_core.errors import ProjectError, WirebenchError
from wirebench_core.model.auth import Auth, Inherit
from wirebench_core.model.files import FolderFile, ItemFile, Protocol, RequestFile, Row
from wirebench_core.model.request import BrokenRequest, Container, Request, ScriptLevel
from wirebench_core.project import layout
from wirebench_core.project.reading import Reader, YamlFile, misnamed
from wirebench_core.toolbox import files, jsontext

_UNDECODED_BYTE = re.compile(r"[\ud800-\udfff]")
_NEARLY_THE_SUFFIX = re.compile(r"(?i)\.requests?\.ya?ml(\.ya?ml|\.txt)?$")
_SCRIPT = re.compile(r"(.+)\.(pre|post)\.[jt]s")
_NAME_KEY = re.compile(r"""\bname["']?\s*:\s*(?:"([^"\n]*)|'([^'\n]*)|(.*?)(?: #.*)?$)""", re.M)


class Ancestry(Struct, frozen=True):
    """What a container and its folders hand down to a request."""

    path: str
    auth: Auth | None = None
    scripts: tuple[ScriptLevel, ...] = ()
    operation_key: str | None = None
    error: ProjectError | None = None
    """What is wrong with a folder, and so with every request in it."""
    headers: tuple[Row, ...] = ()

    @classmethod
    def of(cls, container: Container) -> "Ancestry":
        return cls("").down(container.name, container.spec, container.file)

    @property
    def scripted(self) -> bool:
        return any(level.enabled for level in self.scripts)

    def down(
        self, name: str, spec: ItemFile, file: Path, operation_key: str | None = None
    ) -> "Ancestry":
        scripts = self.scripts
        if _has_scripts(spec):
            stem = file.name.removesuffix(layout.REQUEST_SUFFIX).removesuffix(".yaml")
            scripts += (ScriptLevel(name, file.parent, stem, spec.scripts),)
        inherits = spec.auth is None or isinstance(spec.auth, Inherit)
        return Ancestry(
            "/".join(filter(None, (self.path, name))),
            self.auth if inherits else spec.auth,
            scripts,
            operation_key or self.operation_key,
            self.error,
            _nearest(spec.headers, self.headers) if isinstance(spec, FolderFile) else self.headers,
        )


def _nearest(own: tuple[Row, ...], outer: tuple[Row, ...]) -> tuple[Row, ...]:
    # A protocol's container may have given `headers` a form and a meaning of its own.
    rows = [row for row in own or () if isinstance(row, Row) and row.enabled and row.name]
    taken = {row.name.lower() for row in rows}
    return (*rows, *(row for row in outer if row.name.lower() not in taken))


def _has_scripts(spec: ItemFile) -> bool:
    if not isinstance(spec.scripts, dict):
        return bool(spec.scripts)
    return any(value for key, value in spec.scripts.items() if key != "enabled")


class RequestWalk(Struct, frozen=True):
    """Reads a container's requests. A file that cannot be used becomes a `BrokenRequest`."""

    reader: Reader
    container: Container
    protocol: Protocol | None

    def requests(self) -> list[Request]:
        container, top = self.container, Ancestry.of(self.container)
        folders = container.layout.request_folders(container.folder, container.spec)
        found = []
        for folder in folders:
            ancestry = top.down(folder.name, FolderFile(), folder.path, folder.operation_key)
            found += self._folder(folder.path, ancestry, container.layout.depth)
        found += self._misplaced({str(folder.path).casefold() for folder in folders})
        if not container.file.exists():
            # Otherwise a run that met an update would pass without this container's requests.
            raise ProjectError(
                "project-changed",
                f"{container.folder} was moved while it was read. Run the command again.",
            )
        return found

    def _folder(self, folder: Path, ancestry: Ancestry, levels_left: int) -> list[Request]:
        if not folder.is_dir():
            return []
        requests: list[Request] = []
        groups, others = [], []
        for entry in list(os.scandir(self.reader.inside(folder))):
            if entry.name.startswith("."):
                continue
            path = folder / entry.name
            if _UNDECODED_BYTE.search(entry.name):
                error = _invalid(f"The name of {entry.path!a} is not UTF-8. Rename it.")
                readable = folder / _UNDECODED_BYTE.sub("?", entry.name)
                requests.append(self._broken(readable, ancestry, error))
            elif entry.name.endswith(layout.REQUEST_SUFFIX):
                requests.append(self._request(path, ancestry))
            elif not entry.is_dir():
                others.append(path)
            elif not _holds_examples(entry.path):
                groups.append(self._subfolder(path, ancestry, levels_left))
        requests += list(self._misnamed(others, requests, ancestry))
        in_use = {request.slug + layout.GOLDEN_SUFFIX for request in requests}
        for file in others:
            if (
                file.name.endswith((layout.GOLDEN_SUFFIX, ".golden.yml"))
                and file.name not in in_use
            ):
                self.reader.warn(
                    f"{file} is no request's golden. Rename it to match, or delete it."
                )
        self._warn_of_idle_scripts(others, requests, ancestry)
        groups += [(request.spec.order, request.name, [request]) for request in requests]
        groups.sort(key=lambda group: layout.sibling_order(group[0], group[1]))
        return [request for _, _, held in groups for request in held]

    def _warn_of_idle_scripts(
        self, others: list[Path], requests: list[Request], ancestry: Ancestry
    ) -> None:
        if not (scripts := [found for file in others if (found := _SCRIPT.fullmatch(file.name))]):
            return
        levels = [*ancestry.scripts, *(level for each in requests for level in each.scripts[-1:])]
        own = [
            it for it in levels if it.folder == others[0].parent and isinstance(it.settings, dict)
        ]
        used = {
            (level.stem, key) for level in own for key, value in level.settings.items() if value
        }
        named = {str(value) for level in own for value in level.settings.values()}
        for script in scripts:
            if script.groups() not in used and script[0] not in named:
                self.reader.warn(
                    f"{others[0].with_name(script[0])} is not run. "
                    f"Name it as `scripts.{script[2]}`, or delete it."
                )

    def _subfolder(
        self, folder: Path, ancestry: Ancestry, levels_left: int
    ) -> tuple[int | None, str, list[Request]]:
        """The order, the name and the requests of a folder."""
        if not levels_left:
            problem = (
                f"{folder} is too deep to hold requests: here, folders may nest "
                f"{self.container.layout.depth} deep. Move its requests up."
            )
            deeper = sorted(folder.rglob(f"*{layout.REQUEST_SUFFIX}"))
            return None, "", [self._broken(file, ancestry, _invalid(problem)) for file in deeper]
        file = folder / layout.FOLDER_FILE
        try:
            if file.exists():
                spec = self.reader.read(file, self.container.layout.folder_file or FolderFile)
            elif file.with_suffix(".yml").exists():
                raise misnamed(file.with_suffix(".yml"), file.name)
            else:
                spec = FolderFile()
        except ProjectError as error:
            spec = FolderFile(name=next(iter(self._names_in(file)), ""))
            ancestry = structs.replace(ancestry, error=error)
        name = spec.name or folder.name
        held = self._folder(folder, ancestry.down(name, spec, file), levels_left - 1)
        if ancestry.error and not held:
            held = [self._broken(file, ancestry, ancestry.error)]
        if self.container.layout.folder_file:
            held = [structs.replace(each, spec=spec.hand_down(each.spec)) for each in held]
        return spec.order, name, held

    def _request(self, file: Path, ancestry: Ancestry) -> Request:
        if ancestry.error:
            return self._broken(file, ancestry, ancestry.error)
        try:
            spec = self.reader.read_once(file, self.container.kind, self._spec)
        except ProjectError as error:
            return self._broken(file, ancestry, error)
        stem = file.name.removesuffix(layout.REQUEST_SUFFIX)
        own = ancestry.down(spec.name or stem, spec, file)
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
            scripts=own.scripts,
            headers=own.headers,
        )

    def _spec(self, file: YamlFile) -> RequestFile:
        if self.protocol is None:
            return file.outline(RequestFile)
        if file.peek("kind") not in (None, "", self.container.kind):
            raise _invalid(
                f"{file.place(('kind',))}: Expected {self.container.kind}, as in "
                f"{self.container.file.name}. Move the request to a container of its own kind.",
            )
        return self.reader.read(file, self.protocol.request_file)

    def _broken(self, file: Path, ancestry: Ancestry, error: ProjectError) -> BrokenRequest:
        stem = _stem(file)
        names = (*self._names_in(file), stem)
        path = f"{ancestry.path}/{names[0]}"
        return BrokenRequest(
            id=path,
            name=names[0],
            slug=stem,
            path=path,
            container=self.container,
            spec=RequestFile(),
            auth=None,
            operation_key=ancestry.operation_key,
            file=file,
            error=error,
            possible_names=names,
        )

    def _names_in(self, file: Path) -> list[str]:
        """What a broken file calls itself. If it is not YAML, that may be any `name` in it."""
        with suppress(WirebenchError):
            return list(filter(None, [self.reader.open(file).outline(FolderFile, "name").name]))
        with suppress(WirebenchError):
            text = files.read_bytes(self.reader.inside(file)).decode(errors="replace")
            keys = sorted(_NAME_KEY.finditer(text), key=lambda key: _column(text, key.start()))
            values = ["".join(key.groups("")).strip() for key in keys]
            # Between braces, a comma or a brace ends the value.
            return list(filter(None, [*values, *(re.split("[,}]", each)[0] for each in values)]))
        return []

    def _misnamed(
        self, others: list[Path], requests: list[Request], ancestry: Ancestry
    ) -> Iterator[Request]:
        """The files that were meant as requests, but lack the ending that would load them."""
        suspects = [
            file
            for file in others
            if _NEARLY_THE_SUFFIX.search(file.name) or self._reads_like_a_request(file)
        ]
        # A file that a request names is a body, whatever it looks like.
        named = jsontext.dump([request.spec for request in requests]) if suspects else ""
        for file in suspects:
            if f'{file.name}"' not in named:
                error = misnamed(file, _stem(file) + layout.REQUEST_SUFFIX)
                yield self._broken(file, ancestry, error)

    def _reads_like_a_request(self, file: Path) -> bool:
        name = file.name.lower()
        if not name.endswith((".yaml", ".yml", ".request", ".request.json")):
            return False
        is_known = name == layout.FOLDER_FILE or name.endswith(layout.GOLDEN_SUFFIX)
        if self.protocol is None or is_known:
            return False
        fields = structs.fields(self.protocol.request_file)
        telling = ["assertions", *(field.encode_name for field in fields if field.required)]
        return self.reader.has_any_key(file, telling)

    def _misplaced(self, searched: set[str]) -> Iterator[Request]:
        """The requests of the container that are outside the folders which were searched."""
        container = self.container
        usual = container.folder / container.layout.requests
        for parent, folders, names in os.walk(container.folder):
            folders[:] = [
                name
                for name in sorted(folders)
                if not name.startswith(".")
                and name != layout.DEFINITION
                and os.path.join(parent, name).casefold() not in searched
            ]
            found = sorted(filter(_NEARLY_THE_SUFFIX.search, names))
            if found and Path(parent).parent == usual:
                # The desktop app leaves such folders behind, and its projects must still run.
                self.reader.warn(
                    f"The requests in {parent} are not loaded. "
                    f"List it under `{usual.name}` in {container.file.name}."
                )
                continue
            for name in found:
                if not name.startswith("."):
                    file = Path(parent, name)
                    problem = f"{file} is not loaded where it is. Move it to a folder in {usual}."
                    yield self._broken(file, Ancestry.of(container), _invalid(problem))


def _invalid(message: str) -> ProjectError:
    return ProjectError("project-file-invalid", message)


def _stem(file: Path) -> str:
    stem = _NEARLY_THE_SUFFIX.sub("", file.name)
    return file.stem.removesuffix(".request") if stem == file.name else stem


def _column(text: str, position: int) -> int:
    return position - text.rfind("\n", 0, position)


def _holds_examples(folder: str) -> bool:
    stem = re.sub(r"\.(examples|goldens)$", "", folder)
    return stem != folder and os.path.exists(stem + layout.REQUEST_SUFFIX)
