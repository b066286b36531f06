"""Reads one project file as its type. A fault is named with the file and the line."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from msgspec import structs

from wirebench_core.errors import ProjectError, RefusedError, UsageError
from wirebench_core.model.auth import Auth
from wirebench_core.model.base import Variant
from wirebench_core.model.files import Head
from wirebench_core.project.conversion import Context, MismatchError, Steps, convert
from wirebench_core.toolbox import files, jsontext, yamltext
from wirebench_core.toolbox.jsontext import Json

if TYPE_CHECKING:
    from wirebench_core.model.send import Send

__all__ = ["Reader", "Variants", "YamlFile", "misnamed"]

_File = TypeVar("_File")

_OUTLINE = ("id", "name", "order", "tags")

Variants = Callable[[type[Variant]], Mapping[str, type[Variant]]]

Parsed = dict[tuple[Path, str], tuple[str, Any]]
"""By a file's path and kind: its text when it was last read, and what that was read as."""


def read_file(path: Path, file_type: type[_File]) -> _File:
    """Read a file that holds no auth and no assertion, passing over unknown keys."""
    return YamlFile(path).as_type(file_type)


def _text_of(path: Path) -> str:
    try:
        return files.read_text(path)
    except UsageError as error:
        raise ProjectError("project-file-invalid", error.message) from None


class YamlFile:
    """A parsed file whose type may depend on one of its keys."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        """`text` stands in for what the file holds."""
        self.path = path
        self._text = _text_of(path) if text is None else text
        try:
            document = yamltext.load(self._text, by_hand=True)
        except UsageError as error:
            raise ProjectError(
                "project-file-invalid", f"{path}, {error.message}. Correct the YAML there."
            ) from None
        self._document = {} if document is None else document

    def peek(self, key: str) -> Json:
        value = self._document.get(key) if isinstance(self._document, dict) else None
        return value.value if isinstance(value, yamltext.Unquoted) else value

    def require_version(self, key: str, newest: int) -> None:
        """Refuse a file of a later format, before its keys are misread."""
        if isinstance(version := self.peek(key), int) and version > newest:
            raise ProjectError(
                "project-format-too-new",
                f"{self.path} has {key} {version}, and this Wirebench reads up to {newest}. "
                "Upgrade Wirebench.",
            )

    def as_type(
        self,
        file_type: type[_File],
        variants: Variants = lambda family: {},
        unknown_key: Callable[["YamlFile", Steps, str], None] = lambda file, steps, hint: None,
    ) -> _File:
        """Read the file as a type. `unknown_key` gets each such key's place, and a hint."""
        return self.convert(
            file_type,
            Context(variants, lambda steps, hint, _: unknown_key(self, steps, hint), _no_stand_in),
        )

    def convert(self, file_type: type[_File], context: Context) -> _File:
        try:
            converted: _File = convert(self._document, file_type, context)
        except MismatchError as error:
            raise self.invalid(error.steps, error.problem) from None
        return converted

    def outline(self, file_type: type[_File], *keys: str) -> _File:
        """Read only some keys: by default, those that name and order the file."""
        if isinstance(self._document, dict):
            kept = self._document.keys() & (keys or _OUTLINE)
            self._document = {key: self._document[key] for key in kept}
        return self.as_type(file_type)

    def invalid(self, steps: Steps, problem: str) -> ProjectError:
        ending = "" if problem.endswith((".", "?")) else "."
        return ProjectError("project-file-invalid", f"{self.place(steps)}: {problem}{ending}")

    def locator(self, root: Path) -> Callable[[Steps], tuple[str, int]]:
        """Finds a value's file and line later. It keeps the text alive, and not the document."""
        return partial(_locate, root, self.path, self._text)

    def place(self, steps: Steps) -> str:
        """Such as `a.request.yaml, line 4: headers[0].name`."""
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        line = yamltext.line_of(self._text, steps)
        return f"{self.path}, line {line}" + (f": {key.lstrip('.')}" if key else "")


class Reader:
    """Reads the files of one project, and never one that a link puts outside it."""

    def __init__(
        self,
        root: Path,
        variants: Variants,
        warn: Callable[[str], None],
        inactive: Sequence[str],
        parsed: Parsed | None = None,
    ) -> None:
        """`inactive` names the plugins that are off or broken. `parsed` outlives a reload."""
        self._parsed = parsed
        self._root = root
        self._variants = variants
        self.warn = warn
        self._inactive = inactive
        self._checked_folders: set[str] = set()
        self._reported_keys: set[Steps] = set()

    def inside(self, path: Path) -> Path:
        """Like `files.inside`, but it resolves each folder only once."""
        folder, name = os.path.split(path)
        if name == ".." or os.path.islink(path):
            return files.inside(self._root, path)
        if folder not in self._checked_folders:
            files.inside(self._root, path)
            self._checked_folders.add(folder)
        return path

    def open(self, path: Path) -> YamlFile:
        return YamlFile(self.inside(path))

    def read(self, file: Path | YamlFile, file_type: type[_File]) -> _File:
        opened = file if isinstance(file, YamlFile) else self.open(file)
        context = Context(
            self._variants,
            partial(self._unknown_key, opened),
            partial(self._stand_in, opened),
            locate=opened.locator(self._root),
        )
        return opened.convert(file_type, context)

    def read_once(self, path: Path, kind: str, read: Callable[[YamlFile], _File]) -> _File:
        """What `read` makes of a file. After a reload, it runs only if the text has changed."""
        if self._parsed is None:
            return read(self.open(path))
        text = _text_of(self.inside(path))
        known = self._parsed.get((path, kind))
        if known is None or known[0] != text:
            known = self._parsed[path, kind] = text, read(YamlFile(path, text))
        made: _File = known[1]
        return made

    def convert(self, fields: Json, file_type: type[_File]) -> _File:
        """Read as its type what a plugin made in the shape of a file."""
        context = Context(self._variants, lambda steps, hint, is_mistake: None, _no_stand_in)
        try:
            converted: _File = convert(fields, file_type, context)
        except MismatchError as error:
            place = jsontext.pointer(error.steps)
            raise UsageError("invalid-input", f"The request is wrong at {place}: {error}") from None
        return converted

    def read_folder(self, folder: Path, file_type: type[_File]) -> dict[str, _File]:
        """Each YAML file of a folder, by its name without `.yaml`."""
        for path in folder.glob("[!.]*.yml"):
            self.warn(misnamed(path, f"{path.stem}.yaml").message)
        paths = sorted(folder.glob("[!.]*.yaml"))
        return {path.stem: _named(self.read(path, file_type), path.stem) for path in paths}

    def has_any_key(self, path: Path, keys: Iterable[str]) -> bool:
        """Whether a file is YAML with one of these keys at its top, and so is of some type."""
        try:
            file = self.open(path)
        except ProjectError:
            return False
        return any(file.peek(key) is not None for key in keys)

    def _unknown_key(self, file: YamlFile, steps: Steps, hint: str, is_mistake: bool) -> None:
        if is_mistake:
            raise file.invalid(steps, f"This key is unknown.{hint}")
        names = tuple(step for step in steps if isinstance(step, str))
        if names not in self._reported_keys:
            self._reported_keys.add(names)
            self.warn(f"{file.place(steps)}: This key is unknown, and has no effect.{hint}")

    def _stand_in(self, file: YamlFile, family: type[Variant], error: MismatchError) -> Variant:
        """An unknown type is an error. That of an auth waits until a request needs the auth."""
        if not self._inactive:
            raise error
        plugins = ", ".join(self._inactive)
        problem = f"{error.problem} It may need a plugin that is not active: {plugins}."
        if family is not Auth:
            raise file.invalid(error.steps, problem)
        return AbsentAuth(problem=f"{file.place(error.steps)}: {problem}")


class AbsentAuth(Auth, frozen=True, kw_only=True, tag="unsupported"):
    """An auth whose plugin may be off. It lets the project open, and nothing be sent with it."""

    problem: str

    @property
    def error(self) -> RefusedError:
        return RefusedError("unsupported-feature", self.problem)

    def credentials(self, send: "Send") -> NoReturn:
        raise self.error


def misnamed(path: Path, proper_name: str) -> ProjectError:
    """The error for a file that its name keeps from being loaded."""
    return ProjectError(
        "project-file-invalid", f"{path} is not loaded. Rename it to {proper_name}."
    )


def _locate(root: Path, path: Path, text: str, steps: Steps) -> tuple[str, int]:
    name = path.relative_to(root) if path.is_relative_to(root) else path
    return name.as_posix(), yamltext.line_of(text, steps)


def _no_stand_in(family: type[Variant], error: MismatchError) -> NoReturn:
    raise error


def _named(spec: _File, stem: str) -> _File:
    """A file that leaves out its id or its name goes by the file's own."""
    if not isinstance(spec, Head):
        return spec
    stem = stem.removesuffix(f".{getattr(spec, 'kind', '')}")
    return structs.replace(spec, id=spec.id or stem, name=spec.name or stem)
