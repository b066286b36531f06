"""Checks a document more strictly than its import does, with no network.

prance stops at the first error, and follows references to wherever they point. So it is given
one piece at a time, with the references already followed and the schemas left out.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import prance
from jsonschema.exceptions import SchemaError, ValidationError, best_match
from jsonschema.validators import extend, validator_for
from openapi_schema_validator import OAS30Validator, OAS31Validator, OAS32Validator
from openapi_spec_validator import schemas as specifications

from wirebench_core import limits
from wirebench_core.model.contract import Schema
from wirebench_core.model.findings import Defect
from wirebench_core.schemas import patterns
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.openapi.compiler import Compiler
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.paths import METHODS
from wirebench_rest.openapi.schemas import Example

_PIECE_DEPTH = 3
_SWAGGER_SECTIONS = ("parameters", "responses")
_SCHEMA_SECTIONS = ("definitions", "schemas")
_DATA = frozenset({"dataValue", "default", "enum", "example", "value"})
_NAMED = frozenset(
    {"content", "encoding", "examples", "headers", "links", "responses", "variables"}
)
"""Objects whose keys are the author's names, and so are never keywords."""
_QUOTED_CHARACTERS = 60
_DECIMAL = re.compile(r"Decimal\('([^']*)'\)")


def lint(documents: Documents) -> list[Defect]:
    """What the libraries find, at places where the import has not found something already."""
    compiler = Compiler(documents)
    contract = compiler.compile()
    structure = Structure(documents)
    structure.check()
    check_schemas(documents, [*structure.schemas, *compiler.definitions.origins.values()])
    examples = [example for converter in compiler.converters for example in converter.examples]
    check_examples(documents, examples, contract.definitions)
    known = {problem.where for problem in contract.problems}
    return [defect for defect in documents.defects if defect.where not in known]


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


def check_schemas(documents: Documents, nodes: Iterable[Node]) -> None:
    dialect = OAS31Validator if documents.version < "3.2" else OAS32Validator
    dialect = dialect if documents.is_json_schema else OAS30Validator
    for node in {id(node.value): node for node in nodes}.values():
        is_file = documents.is_swagger and node.get("type") == "file"
        try:
            # With no format checker, Python's `re` does not check patterns meant for ECMA-262.
            dialect.check_schema({} if is_file else node.value, format_checker=None)
        except SchemaError as found:
            error = nearest(found)  # type: ignore[arg-type]
            place = descend(documents, node, error.absolute_path)
            documents.report("invalid-schema", sentence(error), place)
        except RecursionError:
            documents.report("invalid-schema", "This schema is nested too deeply to check.", node)


def check_examples(
    documents: Documents, examples: Iterable[Example], definitions: Mapping[str, Schema]
) -> None:
    """Check examples against the converted schemas, as messages are."""
    dialect = extend(OAS32Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]
    validator = dialect({"$defs": definitions})
    for example in examples:
        try:
            found = next(validator.descend(example.value, example.schema), None)
        except RecursionError:
            continue
        if found is not None:
            error = nearest(found)
            is_as_written = isinstance(example.given.value, dict | list)
            place = example.given
            for step in error.absolute_path if is_as_written else ():
                place = place.items()[step] if isinstance(step, int) else place[step]
            documents.report("invalid-example", sentence(error), place)


def _pattern(
    _validator: Any, pattern: str, value: Json, _schema: Schema
) -> Iterator[ValidationError]:
    """Check `pattern` with the regex engine that `validate` uses, which has a time limit."""
    if isinstance(value, str) and not patterns.matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def descend(documents: Documents, node: Node, path: Iterable[str | int]) -> Node:
    """The place that a path leads to, through references and so perhaps in another file."""
    for step in path:
        if str(step) not in node and not isinstance(node.value, list):
            node = documents.resolved(node)
        items = node.items()
        node = items[step] if isinstance(step, int) and step < len(items) else node[str(step)]
    return node


def nearest(error: ValidationError) -> ValidationError:
    """Of the branches of a choice that all failed, the error of the one that was meant."""
    # That a value is not a reference, or is not null, says nothing.
    others = (inner for inner in error.context or () if "'$ref'" not in inner.message)
    meant = [inner for inner in others if inner.validator_value != "null"]
    return nearest(best_match(meant) or meant[0]) if meant else error


def sentence(error: ValidationError) -> str:
    """A library's error as a sentence, without the quoted value, which may be a whole document."""
    quoted = repr(error.instance)
    message = error.message
    if len(quoted) > _QUOTED_CHARACTERS:
        message = message.replace(quoted, "The value")
    message = _DECIMAL.sub(r"\1", message)
    return f"{message[:300]}."
