"""A saved request with a person's edit laid over it. What is sent is what would be saved."""

import hmac
import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct, structs

from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.auth import Inherit
from wirebench_core.model.base import Record
from wirebench_core.model.request import Request
from wirebench_core.project.reading import YamlFile
from wirebench_core.project.selection import find_item
from wirebench_core.toolbox import files, jsontext, yamltext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_ui.forms import fields_of, file_names, form_of
from wirebench_ui.masks import Masks
from wirebench_ui.patches import patched
from wirebench_ui.syntax import syntax_problem

_NOT_SETTINGS = ("id", "name", "order", "kind", "sampleDigest", "assertions")
_STAMP_KEY = os.urandom(32)
"""A plain hash would let the page guess a masked password."""


class Edit(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Only the parts that were changed, as the page shows them."""

    fields: JsonObject = {}
    settings: str | None = None
    """The keys with no control of their own, as YAML."""
    files: dict[str, str] = {}
    arguments: str | None = None
    """JSON from which the body is written."""


class Revision(Struct, frozen=True):
    request: Request
    text: str
    """Of the request's own file."""
    files: dict[str, str]
    """The changed texts beside it."""


class SavedRequest:
    """A request's files, as they are on disk."""

    def __init__(self, bench: Workbench, item: str) -> None:
        self._bench = bench
        self.request = find_item(bench.project, item)
        assert self.request.file is not None
        self.file: Path = self.request.file
        self.text = files.read_text(files.inside(bench.project.root, self.file))
        self.form = form_of(bench, self.request.container.kind)
        self.fields = fields_of(self.form, self.request.spec)
        self.masks = Masks(bench, self.request)
        self.body_file = self.request.spec.body_file(self.request.slug)

    @cached_property
    def document(self) -> JsonObject:
        return yamltext.load(self.text) or {}

    @cached_property
    def settings(self) -> JsonObject:
        hidden = {*_NOT_SETTINGS, *self.fields}
        return {key: value for key, value in self.document.items() if key not in hidden}

    @cached_property
    def files(self) -> dict[str, str]:
        return {name: self.sibling(name) for name in file_names(self.request)}

    @cached_property
    def target(self) -> Target | None:
        return self._bench.pipeline.target_of(self.request) if self.request.operation_key else None

    def sibling(self, name: str) -> str:
        return self._bench.project.sibling(self.request, name) or ""

    def stamps(self) -> dict[str, str]:
        """For each part that can be edited, a text that changes when the part does."""
        parts = {f"fields/{key}": value for key, value in self.fields.items()}
        parts |= {f"files/{name}": text for name, text in self.files.items()}
        parts["arguments"] = self.files.get(self.body_file or "")
        parts |= {"settings": self.settings, "assertions": self.document.get("assertions")}
        return {name: stamp_of(value) for name, value in parts.items()}

    def revised(self, edit: Edit) -> Revision:
        if stray := edit.fields.keys() - self.fields.keys():
            raise UsageError("invalid-input", f"The request has no field '{min(stray)}' to edit.")
        old, new = {key: self.fields[key] for key in edit.fields}, dict(edit.fields)
        if edit.settings is not None:
            old, new = old | self.settings, new | self._typed_settings(edit.settings)
        text = patched(self.text, old, self.masks.restored(new, old))
        request = self._request_in(text) if text != self.text else self.request
        named = (name for name in file_names(request) if name not in self.files)
        typed = {name: "" for name in named if not self.sibling(name)} | edit.files
        if edit.arguments is not None and self.body_file:
            typed[self.body_file] = self.body_of(edit.arguments)
        changed = {}
        for name in filter(typed.__contains__, file_names(request)):
            original = self.sibling(name)
            # A text area knows only one line ending.
            body = typed[name].replace("\n", "\r\n") if "\r\n" in original else typed[name]
            changed[name] = self.masks.restored_text(body.replace("\r\r\n", "\r\n"), original)
        return Revision(request, text, changed)

    def body_of(self, arguments: str) -> str:
        """Arguments that break the contract are written too, where the protocol can."""
        target = self.target
        if target is None:
            raise UsageError("invalid-input", "The request has no operation. Edit its body.")
        if typo := syntax_problem(arguments, like="{}"):
            raise UsageError(typo.code, f"The arguments, line {typo.line}: {typo.message}")
        if not isinstance(given := jsontext.parse(arguments), dict):
            raise UsageError("invalid-input", "Write the arguments as one JSON object.")
        try:
            draft = self._bench.plugins.generate(target.contract, target.operation, given, "call")
        except (LookupError, TypeError, AttributeError, ValueError):
            target.checker.accept(given)  # It names what the protocol had no way to write.
            raise
        return next(iter(draft.files.values()))

    def _typed_settings(self, text: str) -> JsonObject:
        try:
            typed = yamltext.load(text) or {}
        except UsageError as error:
            raise UsageError(error.code, f"Settings, {error.message}.") from None
        if not isinstance(typed, dict):
            raise UsageError("invalid-input", "Write the settings as lines of 'key: value'.")
        if taken := typed.keys() & {*_NOT_SETTINGS, *self.fields}:
            raise UsageError("invalid-input", f"'{min(taken)}' is not set under Settings.")
        return typed

    def _request_in(self, text: str) -> Request:
        saved = self.request
        spec = self._bench.project.reader.read(YamlFile(self.file, text), type(saved.spec))
        has_auth = spec.auth is not None and not isinstance(spec.auth, Inherit)
        return structs.replace(
            saved,
            spec=spec,
            auth=spec.auth if has_auth else saved.auth,
            operation_key=spec.operation_key or saved.operation_key,
        )

    def require_sendable(self, revision: Revision) -> None:
        """What a request inherits from its folders is worked out only when the project is read."""
        old, new = self.request, revision.request
        kept_its_own = new.auth is old.spec.auth and new.auth is not new.spec.auth
        if new.spec.scripts != old.spec.scripts or (old.spec.auth and kept_its_own):
            raise RefusedError("save-first", "Save this change to auth or scripts, and then send.")


def stamp_of(value: Json) -> str:
    return hmac.new(_STAMP_KEY, jsontext.encode(value), "sha256").hexdigest()[:24]
