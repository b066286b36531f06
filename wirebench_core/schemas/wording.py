"""Say what a finding means, from what the schema says of the fields at its place.

A text is quoted only where a fixed set of values was expected: any other may be a credential. It
is never shortened, because redaction would miss a part of a secret.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from wirebench_core.errors import near_names
from wirebench_core.schemas.explain import Finding
from wirebench_core.schemas.keywords import (
    SUBTYPES,
    UNIONS,
    Definitions,
    Schema,
    Subschema,
    constraints,
    type_of,
)
from wirebench_core.schemas.merge import flatten
from wirebench_core.schemas.subtypes import Subtypes
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

__all__ = ["listing"]

_LISTED = 12
_QUOTED_LENGTH = 80

_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "more than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
}
_SIZES = {
    "minLength": ("at least", "character"),
    "maxLength": ("at most", "character"),
    "minItems": ("at least", "item"),
    "maxItems": ("at most", "item"),
    "minProperties": ("at least", "field"),
    "maxProperties": ("at most", "field"),
}
_SENTENCES = {
    "contains": "Expected an item of the kind that the list must contain.",
    "falseSchema": "Not allowed here.",
    "format": "Expected the format {}.",
    "maxContains": "Expected at most {} items of the kind that the list must contain.",
    "minContains": "Expected at least {} items of the kind that the list must contain.",
    "pattern": "Expected a match for the pattern {}.",
    "required": "The required field '{}' is missing.",
    "unevaluatedItems": "Has more items than are allowed.",
    "uniqueItems": "Expected all items to differ.",
}


def describe(finding: Finding, shapes: Callable[[], list[Schema]]) -> str:
    """One or two sentences. `shapes` finds the schemas of the value that the finding is about."""
    keyword, value, expected = finding.keyword, finding.value, finding.expected
    if keyword in _BOUNDS:
        return f"Expected {_BOUNDS[keyword].format(expected)}, got {value}."
    if keyword in _SIZES:
        side, unit = _SIZES[keyword]
        return f"Expected {side} {expected} {unit}{'s' * (expected != 1)}, got {len(value)}."
    match keyword:
        case "type":
            return f"Expected {' or '.join(expected)}, got {type_of(value)}."
        case "enum" | "const":
            return _wrong_value(value, expected)
        case "additionalProperties" | "unevaluatedProperties":
            known = (name for shape in shapes() for name in shape.get("properties", ()))
            unused = [name for name in dict.fromkeys(known) if name not in value]
            others = f" Other fields: {listing(unused)}." if unused else ""
            return f"Unknown field '{expected}'.{near_names(expected, unused) or others}"
        case "ambiguous":
            return _ambiguous(value, expected, shapes())
        case "subtype":
            return f"Needs '{expected.property}', one of {listing(expected.mapping)}."
        case "oneOf" | "anyOf":
            sets = [" and ".join(f"'{name}'" for name in names) for names in expected[:_LISTED]]
            return f"Needs {', or '.join(sets)}."
        case "propertyNames":
            return f"The field name '{expected.instance}' is not allowed."
        case "not":
            return _excluded(value, expected)
    return _SENTENCES.get(keyword, f"Fails the schema's {keyword}.").format(expected)


def listing(values: Iterable[Json]) -> str:
    """The first few values, and how many more there are."""
    everything = list(values)
    more = len(everything) - _LISTED
    shown = ", ".join(map(jsontext.dump, everything[:_LISTED]))
    return f"{shown} and {more} more" if more > 0 else shown


def _wrong_value(value: Json, options: list[Json]) -> str:
    text = jsontext.dump(value)
    is_quotable = len(text) <= _QUOTED_LENGTH and not isinstance(value, dict | list)
    names = [option for option in options if isinstance(option, str)]
    return (
        f"Expected {'one of ' * (len(options) > 1)}{listing(options) or 'no value'}, "
        f"got {text if is_quotable else 'another ' + type_of(value)}."
        + (near_names(value, names) if isinstance(value, str) and len(options) > 1 else "")
    )


def _ambiguous(value: Json, fitting: int, shapes: list[Schema]) -> str:
    for shape in shapes if isinstance(value, dict) else ():
        needs = (constraints(branch).get("required") for branch in shape.get("oneOf", ()))
        chosen = {
            " and ".join(f"'{name}'" for name in names): None
            for names in needs
            if names and value.keys() >= set(names)
        }
        if len(chosen) > 1:
            return f"Give only one of: {', or '.join(chosen)}."
    return f"Fits {fitting} alternatives, and must fit exactly one."


def _excluded(value: Json, schema: Json) -> str:
    present = [name for name in _required_in(schema) if isinstance(value, dict) and name in value]
    if present:
        return f"Cannot have {listing(dict.fromkeys(present))} in this combination of fields."
    return "Not allowed here." if schema in ({}, True) else "Is a value that the schema excludes."


def _required_in(schema: Json) -> list[str]:
    if not isinstance(schema, dict):
        return []
    nested = [name for branch in schema.get("anyOf", ()) for name in _required_in(branch)]
    return [*schema.get("required", ()), *nested]


def shapes_at(
    schema: Schema, definitions: Definitions, value: Json, path: Sequence[str | int]
) -> list[Schema]:
    """The flattened schemas that may apply to the part of a value at `path`."""
    schemas: list[Subschema] = [schema]
    for step in path:
        shapes = _shapes(schemas, definitions, value)
        if isinstance(value, dict):
            step = str(step)
            schemas = [
                shape.get("properties", {}).get(step, shape.get("additionalProperties", True))
                for shape in shapes
            ]
        else:
            schemas = [shape.get("items", True) for shape in shapes]
        value = value[step]
    return list(_shapes(schemas, definitions, value))


def _shapes(schemas: list[Subschema], definitions: Definitions, value: Json) -> Iterator[Schema]:
    """The schemas, and every branch of their unions that may apply to the value."""
    seen = set()
    pending = list(schemas)
    for schema in pending:
        flat, names = flatten(schema, definitions)
        if names and names in seen:
            continue
        seen.add(names)
        yield flat
        pending += flat.get("allOf", ())
        if SUBTYPES in flat and (reference := Subtypes.of(flat).reference_for(value)):
            pending.append({"$ref": reference})
        else:
            pending += [branch for keyword in UNIONS for branch in flat.get(keyword, ())]
