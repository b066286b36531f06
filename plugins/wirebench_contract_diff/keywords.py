"""Compare the keywords of two flattened schemas: fields, items, enums, bounds and formats."""

import math
from collections.abc import Iterator
from fractions import Fraction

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
from wirebench_core.schemas.argument_names import own_spellings
from wirebench_core.schemas.keywords import (
    ANY_CASE,
    CREDENTIAL,
    Subschema,
    allowed_values,
    declared_types,
    identity,
    type_of,
)
from wirebench_core.schemas.wording import listing
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

_NAMES_SHOWN = 8
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
_WIDER_FORMATS = {("int32", "int64"), ("uint32", "uint64"), ("float", "double")}


def fields_of(flat: Schema) -> dict[str, Subschema]:
    """The declared fields that may be present, and those that are only required.

    An argument for a credential follows from the operation's security, which is compared itself.
    """
    declared = {
        name: field
        for name, field in flat.get("properties", {}).items()
        if field is True or (field is not False and CREDENTIAL not in field)
    }
    return declared | {name: True for name in flat.get("required", ()) if name not in declared}


def with_names(schema: Schema, names: dict[str, str]) -> Schema:
    """An object's schema, with other names for some of its fields."""
    properties = schema.get("properties", {})
    return schema | {
        "properties": {names.get(name, name): field for name, field in properties.items()},
        "required": [names.get(name, name) for name in schema.get("required", ())],
    }


def compare_fields(old: Schema, new: Schema) -> Iterator[Found]:
    if old.get(ANY_CASE):
        new = with_names(new, own_spellings(fields_of(new), fields_of(old)))
    before, after = fields_of(old), fields_of(new)
    was_required, is_required = set(old.get("required", ())), set(new.get("required", ()))
    for name in before | after:
        step = f".{name}"
        is_undeclared = name in old.get("properties", ()) and name not in new.get("properties", ())
        if name not in after or is_undeclared:
            # A client that sends it is refused or ignored, and one that reads it finds nothing.
            message = f"The field was removed{_holding(before[name])}."
            yield Difference("field-removed", BOTH, message, step)
        elif name not in before and name in is_required:
            message = f"A required field was added{_holding(after[name])}."
            yield Difference("field-added", NARROWED, message, step)
        elif name not in before:
            message = f"An optional field was added{_holding(after[name])}."
            yield Difference("field-added", NEITHER, message, step)
        else:
            if name in is_required and name not in was_required:
                yield Difference("field-required", NARROWED, "The field is now required.", step)
            if name in was_required and name not in is_required:
                yield Difference("field-optional", WIDENED, "The field is now optional.", step)
            yield Inner(step, before[name], after[name])
    yield from _other_fields(_rest(old), _rest(new))


def _holding(field: Subschema) -> str:
    """Name an object's fields in a message, as a name such as `headers` says too little."""
    names = [] if isinstance(field, bool) else list(fields_of(field))
    shown = names[:_NAMES_SHOWN] + ["more"] * (len(names) > _NAMES_SHOWN)
    return f", with {', '.join(shown)}" if shown else ""


def _rest(flat: Schema) -> Json:
    return flat.get("additionalProperties", flat.get("unevaluatedProperties", True))


def _other_fields(old: Subschema, new: Subschema) -> Iterator[Found]:
    if old is not False and new is not False:
        yield Inner(".*", old, new)
    elif old is not False:
        yield Difference("constraint-changed", NARROWED, "Undeclared fields are now refused.")
    elif new is not False:
        yield Difference("constraint-changed", NEITHER, "Undeclared fields are now allowed.")


def compare_items(old: Schema, new: Schema) -> Iterator[Found]:
    old_rest, new_rest = old.get("items", True), new.get("items", True)
    before, after = old.get("prefixItems", []), new.get("prefixItems", [])
    for index in range(max(len(before), len(after))):
        yield Inner(
            f"[{index}]",
            before[index] if index < len(before) else old_rest,
            after[index] if index < len(after) else new_rest,
        )
    yield Inner("[]", old_rest, new_rest)


def kind_of(type_name: str) -> str:
    """Integers and other numbers are compared with each other."""
    return "number" if type_name == "integer" else type_name


def compare_values(old: Schema, new: Schema, kind: str) -> Iterator[Difference]:
    """The differences for values of one kind, such as `string`."""
    if kind == "null":
        return
    yield from _enums(_options(old, kind), _options(new, kind))
    if kind in _SIZES:
        yield from _sizes(old, new, _SIZES[kind])
    if kind == "number":
        yield from _range(old, new, "minimum", "exclusiveMinimum", 1)
        yield from _range(old, new, "maximum", "exclusiveMaximum", -1)
        yield from _multiples(old.get("multipleOf"), new.get("multipleOf"))
    if kind == "string":
        yield from _patterns(old, new)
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
        if removed := _missing(old, new):
            yield Difference(
                "enum-value-removed", NARROWED, f"No longer allows {listing(removed)}."
            )
        if added := _missing(new, old):
            yield Difference("enum-value-added", WIDENED, f"Now also allows {listing(added)}.")


def _missing(values: list[Json], among: list[Json]) -> list[Json]:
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
    has_both = "default" in old and "default" in new
    if has_both and identity(old["default"]) != identity(new["default"]):
        texts = (jsontext.dump(flat["default"]) for flat in (old, new))
        yield Difference("default-changed", NARROWED, _changed("default", *texts))
