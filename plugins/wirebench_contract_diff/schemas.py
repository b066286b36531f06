"""Compare two schemas one level deep, by pairing the alternatives that each allows."""

from collections.abc import Iterator

from wirebench_contract_diff.alternatives import Alternative, alternatives, pair_up
from wirebench_contract_diff.differences import (
    BOTH,
    NARROWED,
    WIDENED,
    Difference,
    Found,
    Inner,
    effect,
)
from wirebench_contract_diff.fields import Fields
from wirebench_contract_diff.keywords import (
    compare_defaults,
    compare_items,
    compare_values,
    missing,
)
from wirebench_contract_diff.layouts import compare_layouts
from wirebench_contract_diff.overlaps import find_overlaps
from wirebench_contract_diff.rules import compare_rules
from wirebench_contract_diff.texts import compare_as_text
from wirebench_contract_diff.wire import CONTENT, KNOWN_VALUES
from wirebench_core.schemas.keywords import SUBTYPES, TYPES
from wirebench_core.schemas.wording import listing


def compare_schemas(old: Alternative, new: Alternative, *, is_text: bool) -> Iterator[Found]:
    """A union and its branches may yield one difference twice."""
    yield from _compare_extensions(old, new)
    before, after = (alternatives(side.schema, side.definitions) for side in (old, new))
    repeats = new.layout.is_repeatable
    if is_text and (found := compare_as_text(before, after, is_repeatable=repeats)) is not None:
        yield from found
        return
    yield from _compare_types(_types(before), _types(after))
    for kind in before:
        if kind in after:
            for pair in pair_up(before[kind], after[kind]):
                yield from _compare_alternatives(*pair, kind)
    yield from find_overlaps(old, new, NARROWED)
    yield from find_overlaps(new, old, WIDENED)


def _compare_extensions(old: Alternative, new: Alternative) -> Iterator[Found]:
    yield from compare_layouts(old.layout, new.layout)
    if SUBTYPES in old.flat and SUBTYPES in new.flat:
        before, after = (side.flat[SUBTYPES]["property"] for side in (old, new))
        if before != after:
            message = f"The field that names the subtype changed from {before} to {after}."
            yield Difference("discriminator-changed", BOTH, message)
    contents = [side.extension(CONTENT) for side in (old, new)]
    if any(contents):
        inner = [{"$ref": reference} if reference else {} for reference in contents]
        yield Inner("", inner[0], inner[1])
    before, after = (side.extension(KNOWN_VALUES) for side in (old, new))
    if before and after and (removed := missing(before, after)):
        yield Difference("enum-value-removed", NARROWED, f"No longer allows {listing(removed)}.")


def _compare_alternatives(
    old: Alternative | None, new: Alternative | None, kind: str
) -> Iterator[Found]:
    if old and new and (subtype := old.subtype or new.subtype):
        yield Inner(f"({subtype})", old.schema, new.schema)
    elif old and new:
        yield from _compare_extensions(old, new)
        yield from compare_values(old.flat, new.flat, kind)
        yield from compare_defaults(old.flat, new.flat)
        names = {}
        if kind == "object":
            fields = Fields(old, new)
            names = fields.old_names
            yield from fields.compare()
        if kind == "array":
            yield from compare_items(old.flat, new.flat)
        if kind != "null":
            yield from compare_rules(old, new, names)
    elif old and kind != "null":
        yield Difference("alternative-removed", NARROWED, f"{old.label} was removed.")
    elif new and kind != "null":
        yield Difference("alternative-added", WIDENED, f"{new.label} was added.")


def _types(by_kind: dict[str, list[Alternative]]) -> set[str]:
    """The allowed types; `number` includes `integer`."""
    types = {name for group in by_kind.values() for alt in group for name in alt.types}
    return types | {"integer"} if "number" in types else types


def _compare_types(old: set[str], new: set[str]) -> Iterator[Difference]:
    if old != new:
        breaks = effect(narrowed=bool(old - new), widened=bool(new - old))
        yield Difference(
            "type-changed", breaks, f"The type changed from {_named(old)} to {_named(new)}."
        )


def _named(types: set[str]) -> str:
    if len(types) == len(TYPES):
        return "any"
    shown = types - {"integer"} if "number" in types else types
    return " or ".join(name for name in TYPES if name in shown) or "none"
