"""The vocabulary of JSON Schema 2020-12: where subschemas sit, and what a keyword may hold."""

from collections.abc import Callable, Container, Hashable, Iterator, Mapping
from decimal import Decimal
from typing import TypeAlias

from wirebench_core.toolbox.jsontext import Json, JsonObject

__all__ = [
    "ANNOTATIONS",
    "ANY_CASE",
    "COMPOSITIONS",
    "CREDENTIAL",
    "DISTINCT",
    "HOLDS_LIST",
    "HOLDS_MAP",
    "HOLDS_ONE",
    "LOWER_BOUNDS",
    "OF_SAME_VALUE",
    "OVERLAPPING",
    "PREFIX",
    "SUBTYPES",
    "TYPES",
    "UNCHECKED",
    "UNIONS",
    "UNLISTED",
    "UPPER_BOUNDS",
    "Definitions",
    "Subschema",
    "allowed_values",
    "closed_object",
    "constraints",
    "declared_types",
    "identity",
    "is_of_type",
    "map_subschemas",
    "meant_types",
    "name_of",
    "subschemas",
    "type_of",
    "well_formed",
]

Schema: TypeAlias = JsonObject
Definitions: TypeAlias = Mapping[str, Schema]
Subschema: TypeAlias = Schema | bool

PREFIX = "#/$defs/"
SUBTYPES = "x-subtypes"
CREDENTIAL = "x-credential"
"""True on an optional argument that only its caller can know, so that no sample holds it."""
ANY_CASE = "x-any-case"
"""True on an argument that is an object whose members may be named in any case."""
UNLISTED = "x-unlisted"
"""On the arguments: by argument, the names of text members that it takes but does not show."""
WRAPPER = "x-wrapper"
"""On the arguments: an object with these keys may stand for any scalar. The protocol checks it."""
OVERLAPPING = "x-overlapping"
"""True beside a `oneOf` with a branch that no argument could fit alone, so several may fit."""
DISTINCT = "x-distinct"
"""True on an identifier that must differ from all others so marked in the same value."""
UNCHECKED = "x-unchecked"
"""The rules that a schema has lost: for each, why, and the type that it is about or "" for any."""

UNIONS = ("oneOf", "anyOf")
TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")

LOWER_BOUNDS = (
    "minimum",
    "exclusiveMinimum",
    "minLength",
    "minItems",
    "minProperties",
    "minContains",
)
UPPER_BOUNDS = tuple(name.replace("min", "max").replace("Min", "Max") for name in LOWER_BOUNDS)

OF_SAME_VALUE = frozenset({"else", "if", "not", "then"})
_OF_ITEMS = {"contains", "items", "unevaluatedItems"}
_OF_PROPERTIES = {"additionalProperties", "propertyNames", "unevaluatedProperties"}
HOLDS_ONE = OF_SAME_VALUE | _OF_ITEMS | _OF_PROPERTIES
COMPOSITIONS = ("allOf", "anyOf", "oneOf")
HOLDS_LIST = frozenset({*COMPOSITIONS, "prefixItems"})
HOLDS_MAP = frozenset({"dependentSchemas", "patternProperties", "properties"})

_TYPE_OF: dict[type, str] = {
    str: "string",
    bool: "boolean",
    int: "integer",
    dict: "object",
    list: "array",
    type(None): "null",
}
_IMPLIED_BY = {
    "object": ("properties", "required", "additionalProperties", "patternProperties"),
    "array": ("items", "prefixItems", "minItems", "contains"),
    "string": ("pattern", "minLength", "maxLength", "contentEncoding"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}


def closed_object(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def name_of(reference: str) -> str:
    return reference.removeprefix(PREFIX)


def type_of(value: Json) -> str:
    return _TYPE_OF.get(type(value), "number")


def is_of_type(value: Json, types: Container[str]) -> bool:
    """Whether a value is of one of the types. Any number passes for either type of number."""
    kind = type_of(value)
    is_number = kind in ("integer", "number")
    return "integer" in types or "number" in types if is_number else kind in types


def identity(value: Json) -> Hashable:
    """A key that is equal for equal JSON values: 1 is 1.0, but it is not true."""
    if isinstance(value, dict):
        return frozenset((key, identity(member)) for key, member in value.items())
    if isinstance(value, list):
        return ("array", *map(identity, value))
    return ("boolean", value) if isinstance(value, bool) else value


def declared_types(schema: Schema) -> list[str] | None:
    """What `type` allows, or None if it is not there."""
    declared = schema.get("type")
    return [declared] if isinstance(declared, str) else declared


def allowed_values(schema: Schema) -> list[Json] | None:
    """What `const` or `enum` allows, or None if neither is there."""
    return [schema["const"]] if "const" in schema else schema.get("enum")


def meant_types(schema: Schema) -> list[str] | None:
    """The declared types, else those that the other keywords speak of, else None."""
    if "type" in schema:
        return declared_types(schema)
    if values := allowed_values(schema):
        return list(dict.fromkeys(map(type_of, values)))
    implied = [name for name, signs in _IMPLIED_BY.items() if not schema.keys().isdisjoint(signs)]
    return implied or None


def subschemas(schema: Schema) -> Iterator[Subschema]:
    """The schemas directly inside one. Examples and property names are never mistaken for them."""
    for keyword, value in schema.items():
        if keyword in HOLDS_ONE:
            yield value
        elif keyword in HOLDS_LIST:
            yield from value
        elif keyword in HOLDS_MAP:
            yield from value.values()


def map_subschemas(schema: Schema, change: Callable[[Subschema], Subschema]) -> Schema:
    """A copy of a schema, with `change` applied to each schema directly inside it."""
    changed = dict(schema)
    for keyword, value in schema.items():
        if keyword in HOLDS_ONE:
            changed[keyword] = change(value)
        elif keyword in HOLDS_LIST:
            changed[keyword] = [change(member) for member in value]
        elif keyword in HOLDS_MAP:
            changed[keyword] = {name: change(member) for name, member in value.items()}
    return changed


def _is_number(value: Json) -> bool:
    return type(value) in (int, Decimal, float)


def _is_names(value: Json) -> bool:
    is_texts = isinstance(value, list) and all(isinstance(name, str) for name in value)
    return is_texts and len(set(value)) == len(value)


def _is_types(value: Json) -> bool:
    return value in TYPES or (_is_names(value) and bool(value) and set(value) <= set(TYPES))


def _is(*kinds: type) -> Callable[[Json], bool]:
    return lambda value: isinstance(value, kinds)


_COUNTS = LOWER_BOUNDS[2:] + UPPER_BOUNDS[2:]
_CONSTRAINTS: dict[str, Callable[[Json], bool]] = {
    **dict.fromkeys(HOLDS_ONE, _is(dict, bool)),
    **dict.fromkeys(HOLDS_LIST, lambda value: isinstance(value, list) and bool(value)),
    **dict.fromkeys(HOLDS_MAP, _is(dict)),
    **dict.fromkeys(LOWER_BOUNDS[:2] + UPPER_BOUNDS[:2], _is_number),
    **dict.fromkeys(_COUNTS, lambda value: type(value) is int and value >= 0),
    "$ref": _is(str),
    "const": lambda _: True,
    "dependentRequired": lambda value: (
        isinstance(value, dict) and all(map(_is_names, value.values()))
    ),
    "enum": _is(list),
    "format": _is(str),
    "multipleOf": lambda value: _is_number(value) and value > 0,
    "pattern": _is(str),
    "required": _is_names,
    "type": _is_types,
    "uniqueItems": _is(bool),
    SUBTYPES: _is(dict),
}
_ANNOTATIONS: dict[str, Callable[[Json], bool]] = {
    **dict.fromkeys(("contentEncoding", "contentMediaType", "description", "title"), _is(str)),
    **dict.fromkeys(("deprecated", CREDENTIAL, ANY_CASE, OVERLAPPING, DISTINCT), _is(bool)),
    "default": lambda _: True,
    "examples": _is(list),
}
_KNOWN = _CONSTRAINTS | _ANNOTATIONS

ANNOTATIONS = frozenset(_ANNOTATIONS)


def constraints(schema: Subschema) -> Schema:
    """The keywords of a schema that decide what is valid."""
    return {key: value for key, value in well_formed(schema).items() if key not in _ANNOTATIONS}


def well_formed(schema: Subschema) -> Schema:
    """A schema's known keywords, less those whose values are malformed and so mean nothing."""
    if not isinstance(schema, dict):
        return {"not": {}} if schema is False else {}
    return {key: value for key, value in schema.items() if key in _KNOWN and _KNOWN[key](value)}
