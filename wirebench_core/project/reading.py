"""Reads one project file as its type. A fault is named with the file and the line."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypeVar

from msgspec import structs

from wirebench_core.errors import ProjectError, RefusedError, UsageError
from wirebench_core.model.auth import Auth
from wirebench_core.model.base import Variant
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.files import Head
from wirebench_core.project.conversion import Context, MismatchError, Steps, convert
from wirebench_core.toolbox import files, jsontext, yamltext
from wirebench_core.toolbox.jsontext import Json

if TYPE_CHECKING:
    from wirebench_core.model.send import Send

_File = TypeVar("_File")

_OUTLINE = ("id", "name", "order", "tags", "operations")

Variants = Callable[[type[Variant]], Mapping[str, type[Variant]]]


def read_file(path: Path, file_type: type[_File]) -> _File:
    """Read a file that holds no auth and no assertion, passing over unknown keys."""
    return YamlFile(path).as_type(file_type)


class YamlFile:
    """A parsed file whose type may depend on one of its keys."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._text = files.read_text(path)
        except UsageError as error:
            raise ProjectError("project-file-invalid", error.message) from None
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

    def as_type(
        self,
        file_type: type[_File],
        variants: Variants = lambda family: {},
        unknown_key: Callable[["YamlFile", Steps, str], None] = lambda file, steps, hint: None,
        *,
        plugins_missing: bool = False,
    ) -> _File:
        """With `plugins_missing`, an unknown auth or assertion fails only when it is used."""
        context = Context(
            variants,
            lambda steps, hint: unknown_key(self, steps, hint),
            lambda family, tag: _STAND_INS[family](wanted=tag) if plugins_missing else None,
        )
        try:
            converted: _File = convert(self._document, file_type, context)
        except MismatchError as error:
            ending = "" if error.problem.endswith((".", "?")) else "."
            raise ProjectError(
                "project-file-invalid", f"{self.place(error.steps)}: {error.problem}{ending}"
            ) from None
        return converted

    def outline(self, file_type: type[_File]) -> _File:
        """Only what names and orders the file: the rest is an absent plugin's to judge."""
        if isinstance(self._document, dict):
            self._document = {key: self._document[key] for key in _OUTLINE if key in self._document}
        return self.as_type(file_type)

    def place(self, steps: Steps) -> str:
        """Such as `a.request.yaml, line 4: headers[0].name`."""
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        line = yamltext.line_of(self._text, steps)
        return f"{self.path}, line {line}" + (f": {key.lstrip('.')}" if key else "")


class Reader:
    """Reads the files of one project, and never one that a link puts outside it."""

    def __init__(
        self, root: Path, variants: Variants, warn: Callable[[str], None], plugins_missing: bool
    ) -> None:
        self._root = root
        self._variants = variants
        self._warn = warn
        self._plugins_missing = plugins_missing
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
        return opened.as_type(
            file_type, self._variants, self._unknown_key, plugins_missing=self._plugins_missing
        )

    def convert(self, fields: Json, file_type: type[_File]) -> _File:
        """Read as its type what a plugin made in the shape of a file."""
        context = Context(self._variants, lambda steps, hint: None, lambda family, tag: None)
        try:
            converted: _File = convert(fields, file_type, context)
        except MismatchError as error:
            place = jsontext.pointer(error.steps)
            raise UsageError("invalid-input", f"The request is wrong at {place}: {error}") from None
        return converted

    def read_folder(self, folder: Path, file_type: type[_File]) -> dict[str, _File]:
        """Each YAML file of a folder, by its name without `.yaml`."""
        for misnamed in folder.glob("[!.]*.yml"):
            self.passes_over(misnamed)
        paths = sorted(folder.glob("[!.]*.yaml"))
        return {path.stem: _named(self.read(path, file_type), path.stem) for path in paths}

    def passes_over(self, misnamed: Path) -> None:
        self._warn(f"{misnamed} is not loaded. Rename it to {misnamed.stem}.yaml.")

    def _unknown_key(self, file: YamlFile, steps: Steps, hint: str) -> None:
        names = tuple(step for step in steps if isinstance(step, str))
        if names not in self._reported_keys:
            self._reported_keys.add(names)
            self._warn(f"{file.place(steps)}: This key is unknown, and has no effect.{hint}")


def _named(spec: _File, stem: str) -> _File:
    """A file that leaves out its id or its name goes by the file's own."""
    if not isinstance(spec, Head):
        return spec
    stem = stem.removesuffix(f".{getattr(spec, 'kind', '')}")
    return structs.replace(spec, id=spec.id or stem, name=spec.name or stem)


def _refuse(what: str) -> NoReturn:
    raise RefusedError(
        "unsupported-feature", f"No active plugin supplies {what}. See 'wirebench plugins'."
    )


class _AbsentAuth(Auth, frozen=True, kw_only=True, tag="unsupported"):
    wanted: str

    def credentials(self, send: "Send") -> NoReturn:
        _refuse(f"the auth type '{self.wanted}'")


class _AbsentAssertion(Assertion, frozen=True, kw_only=True, tag="unsupported"):
    wanted: str

    def check(self, subject: Subject) -> NoReturn:
        _refuse(f"the assertion type '{self.wanted}'")


_STAND_INS: dict[type[Variant], type[_AbsentAuth | _AbsentAssertion]] = {
    Auth: _AbsentAuth,
    Assertion: _AbsentAssertion,
}
