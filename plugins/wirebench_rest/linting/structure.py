"""Checks a document against its specification, with prance.

prance stops at the first error, and follows references to wherever they point. So it is given
one piece at a time, with the references already followed and the schemas left out.
"""

from collections.abc import Iterator
from typing import Any

import prance
from jsonschema.exceptions import ValidationError
from jsonschema.validators import validator_for
from openapi_spec_validator import schemas as specifications

from wirebench_core import limits
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.linting.wording import descend, nearest, sentence
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.paths import METHODS

_PIECE_DEPTH = 3
_SWAGGER_SECTIONS = ("parameters", "responses")
_SCHEMA_SECTIONS = ("definitions", "schemas")
_DATA = frozenset({"dataValue", "default", "enum", "example", "value"})
_NAMED = frozenset(
    {"content", "encoding", "examples", "headers", "links", "responses", "variables"}
)
"""Objects whose keys are the author's names, and so are never keywords."""


class _Parser(prance.BaseParser):  # type: ignore[misc]
    """Takes the document as values; prance's own readers would fetch and reparse it."""

    def __init__(self, piece: JsonObject) -> None:
        super().__init__("file:///piece.json", lazy=True, backend="openapi-spec-validator")
        self.url = None
        self.specification = piece


class Structure:
    def __init__(self, documents: Documents) -> None:
        self.schemas: list[Node] = []
        """The schemas that were left out."""
        self._documents = documents
        self._outlines: dict[int, Json] = {}
        minor = documents.version.replace(".", "").ljust(2, "0")[:2]
        name = "schema_v2" if documents.is_swagger else f"schema_v{minor}"
        specification: Any = dict(getattr(specifications, name, specifications.schema_v3))
        self._explainer = validator_for(specification)(specification)

    def check(self) -> None:
        root = self._documents.root
        key = "swagger" if self._documents.is_swagger else "openapi"
        version = "2.0" if self._documents.is_swagger else f"{self._documents.version}.0.0"[:5]
        head = {key: version, "info": {"title": "", "version": ""}, "paths": {}}
        if not any(key in root for key in ("paths", "components", "webhooks")):
            self._documents.report("invalid-document", "'paths' is a required property.", root)
        for piece in self._pieces(root):
            try:
                _Parser(head | piece).parse()
            except prance.ValidationError as error:
                self._report(head, piece, error.__cause__ or error)

    def _pieces(self, root: Node) -> Iterator[JsonObject]:
        if "info" not in root:
            self._documents.report("invalid-document", "'info' is a required property.", root)
        for member in root.members():
            inner = self._documents.resolved(member).members()
            if member.key in ("openapi", "swagger"):
                if member.value != "2.0" and self._documents.version.count(".") != 2:
                    message = "The version must be a string, such as '2.0' or '3.1.0'."
                    self._documents.report("invalid-document", message, member)
            elif member.key in ("paths", "webhooks") and inner:
                for path_item in (item for item in inner if not item.key.startswith("x-")):
                    for part in self._split(path_item):
                        yield {member.key: {path_item.key: part}}
            elif member.key == "components" and inner:
                for section in inner:
                    yield from ({"components": entry} for entry in self._entries(section))
            elif self._documents.is_swagger and member.key in (*_SWAGGER_SECTIONS, "definitions"):
                yield from self._entries(member)
            elif not member.key.startswith("x-"):
                yield {member.key: self._outline(member)}

    def _entries(self, section: Node) -> Iterator[JsonObject]:
        is_extension = section.key.startswith("x-")
        entries = [] if is_extension else self._documents.resolved(section).members()
        if section.key in _SCHEMA_SECTIONS:
            self.schemas += entries
            yield {section.key: {entry.key: {} for entry in entries}}
        else:
            for entry in entries:
                if (outline := self._outline(entry)) is not None:
                    yield {section.key: {entry.key: outline}}

    def _split(self, path_item: Node) -> list[Json]:
        """A path item for each operation."""
        whole = self._outline(path_item)
        if not isinstance(whole, dict):
            return [] if path_item.reference else [whole]
        shared = {key: value for key, value in whole.items() if key not in METHODS}
        return [shared | {key: whole[key]} for key in whole if key in METHODS] or [shared]

    def _outline(self, given: Node, depth: int = 0) -> Json:
        """A copy with no reference in it. What a broken one stood for is left out."""
        node = self._documents.resolved(given)
        if not isinstance(node.value, dict | list):
            return node.value
        if id(node.value) not in self._outlines:
            self._outlines[id(node.value)] = {}  # A callback may lead back to its own path.
            if depth < limits.NESTING // 2:
                self._outlines[id(node.value)] = self._copy(node, given.key in _NAMED, depth + 1)
        return self._outlines[id(node.value)]

    def _copy(self, node: Node, has_names: bool, depth: int) -> Json:
        if isinstance(node.value, list):
            return [self._outline(item, depth) for item in node.items() if self._is_there(item)]
        copy: JsonObject = {}
        for member in node.members():
            if has_names and node.key == "examples" and self._documents.is_swagger:
                continue
            if not has_names and member.key in ("schema", "itemSchema"):
                self.schemas.append(member)
                copy[member.key] = {}
            elif not has_names and (member.key in _DATA or member.key.startswith("x-")):
                copy[member.key] = member.value
            elif self._is_there(member):
                copy[member.key] = self._outline(member, depth)
        return copy

    def _is_there(self, node: Node) -> bool:
        return node.reference is None or self._documents.resolved(node).value is not None

    def _report(self, head: JsonObject, piece: JsonObject, cause: BaseException) -> None:
        """Report a piece's errors from the specification's schema, which says more than prance."""
        errors = [nearest(error) for error in self._explainer.iter_errors(head | piece)]
        for error in errors:
            node = descend(self._documents, self._documents.root, error.absolute_path)
            self._documents.report("invalid-document", sentence(error), node)
        if not errors:
            message = sentence(cause) if isinstance(cause, ValidationError) else str(cause)
            node = descend(self._documents, self._documents.root, _place_of(piece))
            self._documents.report("invalid-document", message, node)


def _place_of(piece: Json) -> list[str]:
    """The path that leads to all that a piece holds."""
    steps: list[str] = []
    while isinstance(piece, dict) and len(piece) == 1 and len(steps) < _PIECE_DEPTH:
        ((step, piece),) = piece.items()
        steps.append(step)
    return steps
