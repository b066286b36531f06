"""Compare two schemas, one level deep."""

from collections.abc import Iterator

from wirebench_contract_diff.alternatives import Alternative, alternatives, pair_up
from wirebench_contract_diff.differences import NARROWED, WIDENED, Difference, Found, Inner, effect
from wirebench_contract_diff.members import compare_fields, compare_items
from wirebench_contract_diff.rules import compare_rules
from wirebench_contract_diff.values import compare_defaults, compare_values
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import TYPES, Definitions, Subschema


class SchemaComparer:
    def __init__(self, old_definitions: Definitions, new_definitions: Definitions) -> None:
        self._old_definitions = old_definitions
        self._new_definitions = new_definitions

    def compare(self, old: Subschema, new: Subschema) -> Iterator[Found]:
        before = alternatives(old, self._old_definitions)
        after = alternatives(new, self._new_definitions)
        yield from _compare_types(_types(before), _types(after))
        for kind in before:
            if kind in after:
                for pair in pair_up(before[kind], after[kind]):
                    yield from self._compare_alternatives(*pair, kind)

    def _compare_alternatives(
        self, old: Alternative | None, new: Alternative | None, kind: str
    ) -> Iterator[Found]:
        if old and new and (subtype := old.subtype or new.subtype):
            yield Inner(f"({subtype})", old.schema, new.schema)
        elif old and new:
            yield from self._compare_flat(old.flat, new.flat, kind)
        elif old and kind != "null":
            yield Difference("alternative-removed", NARROWED, f"{_subject(old)} was removed.")
        elif new and kind != "null":
            yield Difference("alternative-added", WIDENED, f"{_subject(new)} was added.")

    def _compare_flat(self, old: Schema, new: Schema, kind: str) -> Iterator[Found]:
        yield from compare_values(old, new, kind)
        yield from compare_defaults(old, new)
        if kind == "object":
            yield from compare_fields(old, new)
        if kind == "array":
            yield from compare_items(old, new)
        if kind != "null":
            yield from compare_rules(old, new, self._old_definitions, self._new_definitions)


def _subject(alternative: Alternative) -> str:
    if alternative.subtype:
        return f"The subtype {alternative.subtype}"
    return f"An alternative ({alternative.label})"


def _types(by_kind: dict[str, list[Alternative]]) -> set[str]:
    """The allowed types; `number` includes `integer`."""
    types = {name for group in by_kind.values() for each in group for name in each.types}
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
