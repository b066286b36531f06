"""Compare the keywords of two flattened schemas: items, enums, bounds and formats."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, filterfalse

from msgspec.structs import replace

from wirebench_contract_diff.alternatives import kind_of
from wirebench_contract_diff.differences import (
    BOTH,
    NARROWED,
    NEITHER,
    WIDENED,
    Difference,
    Found,
    Inner,
    effect,
)
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.keywords import (
    LOWER_BOUNDS,
    UPPER_BOUNDS,
    allowed_values,
    declared_types,
    identity,
    type_of,
)
from wirebench_core.schemas.wording import listing
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

_LIMITS = frozenset({*LOWER_BOUNDS, *UPPER_BOUNDS, "multipleOf", "pattern"})
_MATCHES_ALL = re.compile(r"\^?|\$|\^?(\.|\[\\s\\S\])\*\$?")
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
_WIDENING = (
    ("int8", "int16", "int32", "int64", "bigint"),
    ("uint8", "uint16", "uint32", "uint64", "bigint"),
    ("int8", "int16", "int32", "double"),
    ("float", "double"),
    ("uri", "uri-reference", "iri-reference"),
    ("uri", "iri", "iri-reference"),
)
_WIDER_FORMATS = {pair for formats in _WIDENING for pair in combinations(formats, 2)}


def compare_items(old: Schema, new: Schema) -> Iterator[Found]:
    old_rest: Json = old.get("items", old.get("unevaluatedItems", True))
    new_rest: Json = new.get("items", new.get("unevaluatedItems", True))
    before, after = old.get("prefixItems", []), new.get("prefixItems", [])
    for index in range(max(len(before), len(after))):
        yield Inner(
            f"[{index}]",
            before[index] if index < len(before) else old_rest,
            after[index] if index < len(after) else new_rest,
        )
    yield Inner("[]", old_rest, new_rest)


def compare_values(old: Schema, new: Schema, kind: str) -> Iterator[Difference]:
    """The differences for values of one kind, such as `string`."""
    if kind == "null":
        return
    before, after = _options(old, kind), _options(new, kind)
    for found in _enums(before, after):
        # Listed values are exempt from a format, so a list can also allow more than the format.
        if found.kind in ("enum-added", "enum-removed") and _escapes_format(
            before or after or [], old, new
        ):
            yield replace(found, breaks=BOTH)
        else:
            yield found
    for found in _limits(old, new, kind):
        # A limit takes nothing from a list of values that all keep to it.
        spared = effect(narrowed=_all_fit(before, new), widened=_all_fit(after, old))
        yield (
            found
            if found.kind == "format-changed"
            else replace(found, breaks=found.breaks - spared)
        )


def _escapes_format(options: list[Json], old: Schema, new: Schema) -> bool:
    free = new if allowed_values(old) else old
    return "format" in free and any(map(Checker({"format": free["format"]}, {}).problems, options))


def _all_fit(options: list[Json] | None, flat: Schema) -> bool:
    if options is None or not flat.keys().isdisjoint(("allOf", "uniqueItems")):
        return False
    checker = Checker({keyword: flat[keyword] for keyword in flat.keys() & _LIMITS}, {})
    return all(map(checker.allows, options))


def _limits(old: Schema, new: Schema, kind: str) -> Iterator[Difference]:
    if kind in _SIZES:
        yield from _sizes(old, new, _SIZES[kind])
    if kind == "array" and "contains" in old and "contains" in new:
        yield from _sizes({"minContains": 1} | old, {"minContains": 1} | new, "Contains")
    if kind == "number":
        yield from _range(old, new, "minimum", "exclusiveMinimum", 1)
        yield from _range(old, new, "maximum", "exclusiveMaximum", -1)
        yield from _multiples(old.get("multipleOf"), new.get("multipleOf"))
    if kind == "string":
        yield from _patterns(old, new)
        yield from _formats(old.get("contentMediaType"), new.get("contentMediaType"))
    if kind in ("string", "number"):
        yield from _formats(_format(old), _format(new))
    if kind == "array" and old.get("uniqueItems", False) != new.get("uniqueItems", False):
        if new.get("uniqueItems"):
            yield Difference("bounds-changed", NARROWED, "The items must now differ.")
        else:
            yield Difference("bounds-changed", WIDENED, "The items may now repeat.")


def _options(flat: Schema, kind: str) -> list[Json] | None:
    options = allowed_values(flat)
    if options is None:
        return [False, True] if kind == "boolean" else None
    return [option for option in options if kind_of(type_of(option)) == kind]


def _enums(old: list[Json] | None, new: list[Json] | None) -> Iterator[Difference]:
    if old is None and new is not None:
        yield Difference("enum-added", NARROWED, f"Now limited to {listing(new)}.")
    elif old is not None and new is None:
        yield Difference("enum-removed", WIDENED, f"No longer limited to {listing(old)}.")
    elif old is not None and new is not None:
        if removed := missing(old, new):
            yield Difference(
                "enum-value-removed", NARROWED, f"No longer allows {listing(removed)}."
            )
        if added := missing(new, old):
            yield Difference("enum-value-added", WIDENED, f"Now also allows {listing(added)}.")


def missing(values: list[Json], among: list[Json]) -> list[Json]:
    present = set(map(identity, among))
    return [value for value in values if identity(value) not in present]


def _changed(what: str, old: Json, new: Json) -> str:
    if old is None:
        return f"The {what} is now {new}; there was none."
    if new is None:
        return f"The {what} of {old} is gone."
    return f"The {what} changed from {old} to {new}."


def _sizes(old: Schema, new: Schema, unit: str) -> Iterator[Difference]:
    for keyword, unbounded in ((f"min{unit}", 0), (f"max{unit}", math.inf)):
        before, after = old.get(keyword, unbounded), new.get(keyword, unbounded)
        if before != after:
            is_narrowed = (after > before) == (unbounded == 0)
            message = _changed(keyword, old.get(keyword), new.get(keyword))
            yield Difference("bounds-changed", NARROWED if is_narrowed else WIDENED, message)


def _range(
    old: Schema, new: Schema, inclusive: str, exclusive: str, sign: int
) -> Iterator[Difference]:
    """Compare one end of a range. `sign` turns an upper bound into a lower one."""

    def bound(flat: Schema) -> tuple[Fraction | float, bool, str | None]:
        is_whole = "number" not in (declared_types(flat) or ["number"])
        bounds: list[tuple[Fraction | float, bool, str | None]] = [(-math.inf, False, None)]
        for keyword in flat.keys() & {inclusive, exclusive}:
            limit, is_open = sign * Fraction(flat[keyword]), keyword == exclusive
            text = f"{flat[keyword]}{' (exclusive)' * is_open}"
            if is_whole:
                limit = Fraction(math.floor(limit) + 1 if is_open else math.ceil(limit))
                is_open = False
            bounds.append((limit, is_open, text))
        return max(bounds)

    before, after = bound(old), bound(new)
    if before[:2] != after[:2] and before[2] != after[2]:
        breaks = NARROWED if after[:2] > before[:2] else WIDENED
        yield Difference("bounds-changed", breaks, _changed(inclusive, before[2], after[2]))


def _multiples(old: Json, new: Json) -> Iterator[Difference]:
    def covers(step: Json, other: Json) -> bool:
        return step is None or (other is not None and Fraction(other) % Fraction(step) == 0)

    if old != new:
        breaks = effect(narrowed=not covers(new, old), widened=not covers(old, new))
        yield Difference("bounds-changed", breaks, _changed("multipleOf", old, new))


def _patterns(old: Schema, new: Schema) -> Iterator[Difference]:
    before, after = (
        {part["pattern"] for part in (flat, *flat.get("allOf", ())) if "pattern" in part}
        for flat in (old, new)
    )
    before, after = (set(filterfalse(_MATCHES_ALL.fullmatch, side)) for side in (before, after))
    if before != after:
        texts = (" and ".join(sorted(patterns)) or None for patterns in (before, after))
        breaks = effect(narrowed=bool(after - before), widened=bool(before - after))
        yield Difference("pattern-changed", breaks, _changed("pattern", *texts))


def _format(flat: Schema) -> str | None:
    name: str | None = flat.get("contentEncoding") or flat.get("format")
    # `password` only tells a form to hide what is typed.
    return None if name == "password" else name


def _formats(old: str | None, new: str | None) -> Iterator[Difference]:
    if old != new:
        only_wider = new is None or (old, new) in _WIDER_FORMATS
        only_narrower = old is None or (new, old) in _WIDER_FORMATS
        breaks = effect(narrowed=not only_wider, widened=not only_narrower)
        yield Difference("format-changed", breaks, _changed("format", old, new))


def compare_defaults(old: Schema, new: Schema) -> Iterator[Difference]:
    """Report a changed default: a request that leaves the field out now means something else."""
    before, after = (
        jsontext.dump(flat["default"]) if "default" in flat else None for flat in (old, new)
    )
    if (before is None) != (after is None):
        yield Difference("default-changed", NEITHER, _changed("default", before, after))
    elif identity(old.get("default")) != identity(new.get("default")):
        yield Difference("default-changed", NARROWED, _changed("default", before, after))
