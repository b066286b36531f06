"""Fold a schema's `$ref` and `allOf` into one schema, one level deep."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from wirebench_core.schemas.keywords import (
    ANNOTATIONS,
    LOWER_BOUNDS,
    SUBTYPES,
    UNIONS,
    UPPER_BOUNDS,
    Definitions,
    Schema,
    Subschema,
    allowed_values,
    declared_types,
    identity,
    name_of,
    well_formed,
)
from wirebench_core.toolbox.jsontext import Json

__all__ = ["both", "flatten", "is_impossible"]

# These keywords mean something only beside each other, so they never mix with another part's.
_GROUPS = (
    (*UNIONS, SUBTYPES),
    ("if", "then", "else"),
    ("contains", "minContains", "maxContains"),
    ("pattern",),
    ("prefixItems",),
)
_GROUPED = frozenset(keyword for group in _GROUPS for keyword in group)


def flatten(schema: Subschema, definitions: Definitions) -> tuple[Schema, tuple[str, ...]]:
    """Return an equivalent schema with no `$ref` at its top, and the definitions that went into it.

    Only what cannot be folded, such as a second union or pattern, stays under `allOf`. Of two
    annotations, the outer one wins. The result is a new dict, with well-formed keywords only.
    """
    flat = well_formed(schema)
    names: dict[str, None] = {}
    leftovers: list[Schema] = []
    pending = _take_parts(flat, definitions, names)
    while pending:
        part = well_formed(pending.pop())
        pending += _take_parts(part, definitions, names)
        leftovers += _fold(flat, part)
    if leftovers:
        flat["allOf"] = leftovers
    return flat, tuple(names)


def both(first: Subschema, second: Subschema) -> Subschema:
    """The schema of the values that satisfy two schemas."""
    if first is False or second is False:
        return False
    if first is True or first == second:
        return second
    return first if second is True else {"allOf": [first, second]}


def is_impossible(flat: Schema) -> bool:
    """Whether a flattened schema plainly allows no value."""
    return flat.get("not") in ({}, True) or flat.get("enum") == []


def _take_parts(schema: Schema, definitions: Definitions, names: dict[str, None]) -> list[Json]:
    """Remove a schema's `$ref` and `allOf`, and return their schemas, last first."""
    parts = list(reversed(schema.pop("allOf", ())))
    if "$ref" in schema:
        name = name_of(schema.pop("$ref"))
        if name not in names:
            names[name] = None
            parts.append(definitions.get(name, True))
    return parts


def _fold(flat: Schema, part: Schema) -> list[Schema]:
    """Add a part's keywords to `flat`, and return those that have no room there."""
    leftovers = []
    if not _GROUPED.isdisjoint(part):
        for group in _GROUPS:
            added = {keyword: part.pop(keyword) for keyword in group if keyword in part}
            present = {keyword: flat[keyword] for keyword in group if keyword in flat}
            if not present:
                flat.update(added)
            elif added and added != present:
                leftovers.append(added)
    _fold_properties(flat, part)
    _fold_values(flat, part)
    _fold_types(flat, part)
    for keyword, value in part.items():
        if keyword not in flat:
            flat[keyword] = value
        elif keyword not in ANNOTATIONS:
            flat[keyword] = _COMBINE.get(keyword, both)(flat[keyword], value)
    return leftovers


def _fold_properties(flat: Schema, part: Schema) -> None:
    """A part's `additionalProperties` also binds the properties that only the other declares."""
    if "properties" not in flat and "properties" not in part:
        return
    ours = flat.get("properties", {})
    theirs = part.pop("properties", {})
    our_rest = True if "patternProperties" in flat else flat.get("additionalProperties", True)
    their_rest = True if "patternProperties" in part else part.get("additionalProperties", True)
    flat["properties"] = {
        name: both(ours.get(name, our_rest), theirs.get(name, their_rest)) for name in ours | theirs
    }


def _fold_values(flat: Schema, part: Schema) -> None:
    ours = allowed_values(flat)
    theirs = allowed_values(part)
    if ours is not None and theirs is not None:
        for schema in (flat, part):
            schema.pop("const", None)
            schema.pop("enum", None)
        shared = set(map(identity, theirs))
        flat["enum"] = [value for value in ours if identity(value) in shared]


def _fold_types(flat: Schema, part: Schema) -> None:
    ours = declared_types(flat)
    theirs = declared_types(part)
    if ours is None or theirs is None:
        return
    del part["type"]
    shared = [name for name in ours if name in theirs]
    has_integers = all({"integer", "number"} & set(types) for types in (ours, theirs))
    if has_integers and "number" not in shared:
        shared = list(dict.fromkeys(["integer", *shared]))
    if shared:
        flat["type"] = shared if len(shared) > 1 else shared[0]
    else:
        flat["not"] = {}


def _either(first: Subschema, second: Subschema) -> Subschema:
    if first in ({}, True) or second in ({}, True):
        return {}
    return {"anyOf": [first, second]}


def _all_names(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys(first + second))


def _by_key(combine: Callable[[Json, Json], Json]) -> Callable[[Json, Json], Json]:
    def combined(first: dict[str, Json], second: dict[str, Json]) -> dict[str, Json]:
        shared = {key: combine(first[key], second[key]) for key in first if key in second}
        return first | second | shared

    return combined


def common_multiple(first: int | Decimal, second: int | Decimal) -> int | Decimal:
    """The least number that is a whole multiple of both."""
    one, other = Fraction(first), Fraction(second)
    numerator = math.lcm(one.numerator, other.numerator)
    denominator = math.gcd(one.denominator, other.denominator)
    return numerator if denominator == 1 else Decimal(numerator) / denominator


_COMBINE: dict[str, Callable[[Json, Json], Json]] = {
    **dict.fromkeys(LOWER_BOUNDS, max),
    **dict.fromkeys(UPPER_BOUNDS, min),
    "dependentRequired": _by_key(_all_names),
    "dependentSchemas": _by_key(both),
    "format": lambda outer, _: outer,
    "multipleOf": common_multiple,
    "not": _either,
    "patternProperties": _by_key(both),
    "required": _all_names,
    "uniqueItems": max,
}
