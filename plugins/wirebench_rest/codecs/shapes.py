"""What a codec asks of a schema, whichever of its parts and branches holds the answer."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import (
    COMPOSITIONS,
    Definitions,
    Subschema,
    allowed_values,
    is_of_type,
    meant_types,
    name_of,
)
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import format_of

_PLAIN_DIGITS = 400
"""A number with more digits than this keeps its exponent."""


class Shape:
    """Definitions are read only when a question needs them."""

    def __init__(self, schemas: Iterable[Subschema | None], definitions: Definitions) -> None:
        self._schemas = [schema for schema in schemas if isinstance(schema, dict)]
        self._definitions = definitions

    @cached_property
    def _parts(self) -> list[Schema]:
        parts = list(self._schemas)
        seen = set()
        for part in parts:
            if "$ref" in part and part["$ref"] not in seen:
                seen.add(part["$ref"])
                parts.append(self._definitions.get(name_of(part["$ref"]), {}))
            inner = (branch for key in COMPOSITIONS for branch in part.get(key, ()))
            parts += [branch for branch in inner if isinstance(branch, dict)]
        return parts

    @cached_property
    def types(self) -> frozenset[str]:
        """Empty if the schema does not say."""
        return frozenset(name for part in self._parts for name in meant_types(part) or ())

    @cached_property
    def is_bytes(self) -> bool:
        return any(map(is_bytes, self._parts))

    @cached_property
    def xml(self) -> JsonObject:
        return dict(item for part in reversed(self._parts) for item in part.get("xml", {}).items())

    @cached_property
    def properties(self) -> "dict[str, Shape]":
        schemas: dict[str, list[Subschema]] = {}
        for part in self._parts:
            for name, schema in part.get("properties", {}).items():
                schemas.setdefault(name, []).append(schema)
        return {name: Shape(schema, self._definitions) for name, schema in schemas.items()}

    @cached_property
    def items(self) -> "Shape":
        return Shape((part.get("items") for part in self._parts), self._definitions)

    @cached_property
    def _others(self) -> "Shape":
        return Shape((part.get("additionalProperties") for part in self._parts), self._definitions)

    def member(self, name: str) -> "Shape":
        return self.properties.get(name) or self._others

    def item(self, position: int) -> "Shape":
        leading = self.keyword("prefixItems") or ()
        is_leading = position < len(leading)
        return Shape([leading[position]], self._definitions) if is_leading else self.items

    def within(self, name: str) -> "Shape":
        """The shape of an object whose member `name` is this."""
        return Shape([{"properties": {name: {"allOf": self._schemas}}}], self._definitions)

    def keyword(self, name: str) -> Json:
        return next((part[name] for part in self._parts if name in part), None)

    def typed(self, text: Json) -> Json:
        """The value that a text stands for. It stays text unless the schema allows none."""
        if not self.types or not isinstance(text, str):
            return text
        # Beside a number, the only strings may be a few words, as in `7` or `never`.
        if "string" in self.types and (self._words is None or text in self._words):
            return text
        value = jsontext.parse_or_text(text)
        return value if is_of_type(value, self.types) and not isinstance(value, str) else text

    @cached_property
    def _words(self) -> list[Json] | None:
        texts = [part for part in self._parts if "string" in (meant_types(part) or ())]
        listed = [allowed_values(part) for part in texts]
        return None if None in listed else [word for words in listed for word in words or ()]


def is_bytes(schema: Schema) -> bool:
    """Whether a value is raw bytes on the wire, and base64 only as JSON."""
    return schema.get("format") == "binary"


def scalar_text(value: Json) -> str:
    """A value as text: booleans as JSON spells them, and a list or an object as JSON."""
    if isinstance(value, Decimal) and abs(value.adjusted()) < _PLAIN_DIGITS:
        return format(value, "f")
    return jsontext.as_text(value)


def json_or_text(value: Json) -> Json:
    """The object or list that a text holds as JSON; any other value as it is."""
    holds_json = isinstance(value, str) and format_of(value) == "json"
    return jsontext.parse_or_text(value) if holds_json else value


def with_plain_integers(value: Json, shape: Shape, path: tuple[str | None, ...] = ()) -> Json:
    """`1.0` and `1E2` are integers to JSON Schema, but not to most servers."""
    if isinstance(value, dict):
        return {key: with_plain_integers(value[key], shape, (*path, key)) for key in value}
    if isinstance(value, list):
        return [with_plain_integers(item, shape, (*path, None)) for item in value]
    if isinstance(value, Decimal) and abs(value.adjusted()) < _PLAIN_DIGITS and value == int(value):
        for step in path:
            shape = shape.items if step is None else shape.member(step)
        return int(value) if "integer" in shape.types else value
    return value
