"""Converts the schemas of every OpenAPI version to JSON Schema 2020-12, for one direction."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from wirebench_contract_diff.wire import CONTENT, KNOWN_VALUES
from wirebench_core import limits
from wirebench_core.model.contract import Schema
from wirebench_core.model.findings import Direction
from wirebench_core.schemas.keywords import (
    COMPOSITIONS,
    HOLDS_LIST,
    HOLDS_MAP,
    HOLDS_ONE,
    OF_SAME_VALUE,
    OVERLAPPING,
    PREFIX,
    SUBTYPES,
    Subschema,
    declared_types,
    name_of,
)
from wirebench_core.schemas.merge import both
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.codecs.shapes import is_bytes
from wirebench_rest.openapi.composition import (
    Discriminators,
    Family,
    Visibility,
    schema_name,
    union_of,
)
from wirebench_rest.openapi.contradictions import forbidden_yet_required, has_overlap
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.keywords import NOTES, mark_unchecked, plain_keywords, usable_pattern

_UNSAFE = re.compile(r"[^A-Za-z0-9_.-]+")
_APPLICATORS = HOLDS_ONE | HOLDS_LIST | HOLDS_MAP
_BARS_NULL = OF_SAME_VALUE | {*COMPOSITIONS, "$ref", "const"}
_TOO_MANY_BRANCHES = (
    "This oneOf has too many branches to tell whether they overlap, so a call must fit exactly one."
)
_UNFOLLOWED = "The reference '{}' cannot be followed, so its rules are not checked."


class Definitions:
    def __init__(self, documents: Documents) -> None:
        self.schemas: dict[str, Schema] = {}
        self._documents = documents
        self.origins: dict[str, Node] = {}
        self._clashes: dict[str, int] = {}

    def reserve(self, wanted: str, origin: Node) -> str:
        """Take a free name, and return the reference to it."""
        name = stem = _UNSAFE.sub("_", wanted)
        while name in self.schemas:
            self._clashes[stem] = self._clashes.get(stem, 1) + 1
            name = f"{stem}-{self._clashes[stem]}"
        self.origins[name] = origin
        self.schemas[name] = {}
        return PREFIX + name

    def fill(self, reference: str, schema: Schema) -> None:
        self.schemas[name_of(reference)] = schema

    def break_loops(self) -> None:
        """Cut each reference by which a schema would apply itself to the same value for ever."""
        finished: set[str] = set()
        for start in self.schemas:
            trail = {start: _links(self.schemas[start])}
            while trail:
                name = next(reversed(trail))
                link = next(trail[name], None)
                if link is None:
                    finished.add(trail.popitem()[0])
                    continue
                holder, key = link
                target = name_of(holder[key])
                if target in trail:
                    del holder[key]
                    message = "This schema includes itself, so that reference is ignored."
                    self._documents.report("reference-loop", message, self.origins[name])
                    if key == "$ref":
                        mark_unchecked(holder, f"A reference in {name} loops, and is not checked.")
                elif target not in finished:
                    trail[target] = _links(self.schemas[target])


def _links(schema: Schema) -> Iterator[tuple[Schema, str]]:
    """The references that apply to the value itself, each as its holder and its key there."""
    if "$ref" in schema:
        yield schema, "$ref"
    if SUBTYPES in schema:
        mapping = schema[SUBTYPES]["mapping"]
        yield from [(mapping, value) for value in mapping]
    inner = [branch for key in COMPOSITIONS for branch in schema.get(key, ())]
    inner += [schema[key] for key in ("not", "if", "then", "else") if key in schema]
    for branch in (*inner, *schema.get("dependentSchemas", {}).values()):
        if isinstance(branch, dict):
            yield from _links(branch)


class Context(NamedTuple):
    """What the schemas around one say about the same value."""

    hidden: frozenset[str] = frozenset()
    """Properties that another part of the composition hides."""
    is_open: bool = False
    """The composition holds only if `additionalProperties: false` is ignored in all its parts."""
    is_part: bool = False
    """It is included by `allOf`, so it stands for itself and not for its subtypes."""
    within: int = 0
    """The identity of the definition that includes it."""


class Example(NamedTuple):
    given: Node
    value: Json
    origin: Node
    """The schema that it is an example of."""
    schema: Schema
    """That schema, converted."""
    hidden: frozenset[str] = frozenset()
    """What the composition around that schema hides."""


_ALONE = Context()


class Converter:
    def __init__(
        self, documents: Documents, definitions: Definitions, direction: Direction
    ) -> None:
        self.examples: list[Example] = []
        self.visibility = Visibility(documents, direction)
        self._documents = documents
        self._definitions = definitions
        self._discriminators = Discriminators(documents, self.visibility)
        self._is_request = direction == "request"
        self._suffix = "" if self._is_request else ".response"
        self._references: dict[tuple[int, Context, str], str] = {}
        self._pending: deque[tuple[str, Node, Context]] = deque()
        self._depth = 0

    def convert(self, node: Node, context: Context = _ALONE) -> Schema:
        """Convert one schema. The definitions that it refers to are filled by `finish`."""
        if not isinstance(node.value, dict) or self._depth >= limits.NESTING // 2:
            return self._unusable(node)
        self._depth += 1
        schema = plain_keywords(self._documents, node)
        reference = node.reference or node.text("$dynamicRef")
        if reference and not self._documents.is_json_schema:
            schema = {key: value for key, value in schema.items() if key in NOTES}
        elif not _APPLICATORS.isdisjoint(node.value) or "required" in schema:
            context = self._apply(node, schema, context)
        if reference and (target := self._documents.target(node, reference)):
            schema["$ref"] = self._refer(target, context)
        elif reference:
            mark_unchecked(schema, _UNFOLLOWED.format(reference))
        if isinstance(node.get("contentSchema"), dict):
            schema[CONTENT] = self._refer(node["contentSchema"], _ALONE)
        if isinstance(node.get(KNOWN_VALUES), list):
            schema[KNOWN_VALUES] = node.get(KNOWN_VALUES)
        self._depth -= 1
        if _is_nullable(node):
            schema = _with_null(schema)
        if not is_bytes(schema) and ("example" in node.value or "examples" in node.value):
            for given in [node["example"]] * ("example" in node) + node["examples"].items():
                self.examples.append(Example(given, given.value, node, schema, context.hidden))
        return schema

    def illustrated(self, node: Node, examples: list[tuple[Node, Json]]) -> Schema:
        """Convert the schema of a parameter or a body, whose own examples come first."""
        start = len(self.examples)
        schema = self.convert(node)
        if not is_bytes(schema):
            self.examples[start:start] = [Example(*example, node, schema) for example in examples]
        return schema

    def define(self, node: Node, unless_in: "Converter") -> None:
        """Convert a named schema that nothing refers to, unless the other direction has it."""
        if (id(node.value), _ALONE, "") not in unless_in._references:
            self._refer(node, _ALONE)

    def finish(self) -> None:
        """Fill the definitions, one after another, as a chain of them can be thousands long."""
        while self._pending:
            reference, node, context = self._pending.popleft()
            self._definitions.fill(reference, self.convert(node, context))

    def attach_examples(self) -> None:
        """Put each example in its schema, now that it is known what this direction hides."""
        for at, example in enumerate(self.examples):
            value = self.visibility.pruned(example.value, example.origin, example.hidden)
            self.examples[at] = example._replace(value=value)
            example.schema.setdefault("examples", []).append(value)

    def _unusable(self, node: Node) -> Schema:
        if node.value is None or isinstance(node.value, bool):
            return {"not": {}} if node.value is False else {}
        message = "A schema must be an object, so this one allows any value."
        if isinstance(node.value, dict):
            message = f"Schemas are nested over {self._depth} deep, so this one allows any value."
        self._documents.report("invalid-schema", message, node)
        return mark_unchecked({}, message)

    def _apply(self, node: Node, schema: Schema, context: Context) -> Context:
        """Add the keywords that hold schemas. Returns the context of those for the same value."""
        context = self._widened(node, context)
        if context.hidden and "required" in schema:
            schema["required"] = [name for name in schema["required"] if name not in context.hidden]
        for keyword in node.value:
            if keyword in _APPLICATORS and (held := self._held(node[keyword], context)) is not None:
                schema[keyword] = both(held, schema[keyword]) if keyword in schema else held
        if (listed := node["properties"]).reference and not self._documents.resolved(listed).value:
            mark_unchecked(schema, _UNFOLLOWED.format(listed.reference), "object")
        if context.is_open and schema.get("additionalProperties") is False:
            del schema["additionalProperties"]
        if (union := union_of(node)) and (family := self._discriminators.family(node)):
            if self._is_parent(node, context):
                schema.pop(union.key, None)
            elif union.key in schema:
                self._name_branches(schema, family, context)
        elif self._is_request and "oneOf" in schema:
            if overlaps := has_overlap(self.visibility, node):
                schema[OVERLAPPING] = True
            elif overlaps is None:
                self._documents.report("invalid-schema", _TOO_MANY_BRANCHES, node)
        return context

    def _widened(self, node: Node, context: Context) -> Context:
        """Add what this schema says of its parts."""
        fields = self.visibility.fields(node)
        hidden, is_open = context.hidden | fields.hidden, context.is_open
        if not is_open and (names := forbidden_yet_required(self.visibility, node) - hidden):
            is_open = union_of(node) is not None or not names.isdisjoint(fields.declared)
            hidden |= frozenset() if is_open else names
            ignored = "additionalProperties" if is_open else "the requirement"
            message = f"'{min(names)}' is required but not allowed, so {ignored} is ignored."
            self._documents.report("invalid-schema", message, node)
        return Context(hidden, is_open, context.is_part, context.within)

    def _is_parent(self, node: Node, context: Context) -> bool:
        """A branch that includes its own union wants the shared fields, not the choice again."""
        family = self._discriminators.family(node) if context.is_part and union_of(node) else None
        members = family.members.values() if family else ()
        return any(id(member.value) == context.within for member in members)

    def _held(self, node: Node, context: Context) -> Json:
        """The converted value of one keyword; None to leave the keyword out."""
        keyword = node.key
        if keyword == "properties":
            members = self._documents.resolved(node).members()
            shown = (member for member in members if member.key not in context.hidden)
            return {member.key: self.convert(member) for member in shown}
        if keyword in COMPOSITIONS:
            inner = context._replace(is_part=keyword == "allOf")
            return [self.convert(item, inner) for item in node.items()] or None
        if keyword == "items" and isinstance(node.value, list):
            # No OpenAPI version has tuples under `items`; authors mean a choice of items.
            return {"anyOf": [self.convert(item) for item in node.items()]} if node.value else None
        if keyword in HOLDS_ONE:
            # A condition that lost a hidden name from its `required` would always hold.
            return self._subschema(node, context if keyword in ("then", "else") else _ALONE)
        if keyword == "prefixItems":
            return [self.convert(item) for item in node.items()] or None
        if keyword == "dependentSchemas":
            return {member.key: self.convert(member, context) for member in node.members()}
        by_pattern = {}
        for member in node.members():
            pattern = usable_pattern(self._documents, member, member.key) or member.key
            by_pattern[pattern] = self._subschema(member, _ALONE)
        return by_pattern

    def _subschema(self, node: Node, context: Context) -> Subschema:
        return node.value if isinstance(node.value, bool) else self.convert(node, context)

    def _name_branches(self, schema: Schema, family: Family, context: Context) -> None:
        context = context._replace(is_part=False)
        mapping = {value: self._plain(member, context) for value, member in family.members.items()}
        schema[SUBTYPES] = {"property": family.property, "mapping": mapping}
        if family.is_closed:
            properties = schema.setdefault("properties", {})
            named = {"type": "string", "enum": list(mapping)}
            properties[family.property] = both(properties.get(family.property, True), named)

    def _refer(self, target: Node, context: Context) -> str:
        """The reference to a schema; if others extend it, to the choice among them all."""
        is_base = "discriminator" in target and not context.is_part and not union_of(target)
        family = self._discriminators.family(target) if is_base else None
        if family is None:
            return self._plain(target, context)
        key = (id(target.value), Context(context.hidden, context.is_open), "family")
        if key not in self._references:
            name = f"{schema_name(target)}.family{self._suffix}"
            self._references[key] = self._definitions.reserve(name, target)
            schema: Schema = {}
            self._name_branches(schema, family, context)
            schema[SUBTYPES]["base"] = self._plain(target, context)
            references = [*schema[SUBTYPES]["mapping"].values(), schema[SUBTYPES]["base"]]
            schema["anyOf"] = [{"$ref": reference} for reference in dict.fromkeys(references)]
            self._definitions.fill(self._references[key], schema)
        return self._references[key]

    def _plain(self, target: Node, context: Context) -> str:
        """A schema gets a second definition only where its context changes what it allows."""
        hidden = context.hidden
        if hidden:
            fields = self.visibility.fields(target)
            hidden = (hidden & (fields.declared | fields.required)) - fields.hidden
        own = Context(hidden, context.is_open, self._is_parent(target, context))
        key = (id(target.value), own, "")
        if key not in self._references:
            name = schema_name(target) + ".part" * (own != _ALONE) + self._suffix
            self._references[key] = self._definitions.reserve(name, target)
            within = context.within if own.is_part else id(target.value)
            self._pending.append((self._references[key], target, own._replace(within=within)))
        return self._references[key]


def _is_nullable(node: Node) -> bool:
    """The flag counts wherever generators put it: beside a `$ref` too, or alone in an `allOf`."""
    value = node.value
    if value.get("nullable") is True or value.get("x-nullable") is True:
        return True
    return "allOf" in value and any(
        part.get("nullable") is True and part.value.keys() - NOTES == {"nullable"}
        for part in node["allOf"].items()
    )


def _with_null(schema: Schema) -> Schema:
    if not _BARS_NULL.isdisjoint(schema):
        notes = {key: schema.pop(key) for key in list(schema) if key in NOTES}
        branches = schema["anyOf"] if schema.keys() == {"anyOf"} else [schema]
        return {**notes, "anyOf": [*branches, {"type": "null"}]}
    if (types := declared_types(schema)) and "null" not in types:
        schema["type"] = [*types, "null"]
    if "enum" in schema and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    return schema
