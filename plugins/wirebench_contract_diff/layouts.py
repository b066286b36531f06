"""Compare what two schemas say of the wire: facts, numbers and the order of fields."""

import math
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from wirebench_contract_diff import orders
from wirebench_contract_diff.differences import (
    BOTH,
    NARROWED,
    NEITHER,
    WIDENED,
    Breaks,
    Difference,
    UndecidedError,
    effect,
    undecided,
)
from wirebench_contract_diff.wire import LAYOUT, Fact, Layout, Particle
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import UNCHECKED, Definitions, Subschema, name_of

PLAIN = Layout()
_decode = lru_cache(maxsize=1024)(msgspec.json.Decoder(Layout).decode)


def parts_of(schema: Subschema, definitions: Definitions) -> Iterator[Schema]:
    """A schema and all that it includes by `$ref` and `allOf`, with the keywords of extensions."""
    pending, seen = [schema], set()
    for part in pending:
        if isinstance(part, dict):
            yield part
            pending += part.get("allOf", ())
            if "$ref" in part and part["$ref"] not in seen:
                seen.add(part["$ref"])
                pending.append(definitions.get(name_of(part["$ref"]), True))


def layout_of(schema: Subschema, definitions: Definitions) -> Layout:
    """The layouts of a schema's parts as one. The rules that the import had to drop are a fact."""
    layout, dropped = PLAIN, set[str]()
    for part in parts_of(schema, definitions):
        dropped.update(part.get(UNCHECKED, ()))
        if LAYOUT in part:
            inner = _decode(part[LAYOUT])
            facts, fields = inner.facts + layout.facts, inner.fields | layout.fields
            layout = replace(
                inner,
                facts=facts,
                fields=fields,
                is_text=inner.is_text or layout.is_text,
                is_repeatable=inner.is_repeatable or layout.is_repeatable,
            )
    rules = " ".join(sorted(dropped))
    fact = Fact("unchecked rule", rules or "none", None if rules else "all", "undecided")
    return replace(layout, facts=(*layout.facts, fact))


def compare_facts(old: Iterable[Fact], new: Iterable[Fact], step: str = "") -> list[Difference]:
    """One change is told once: not again for some clients, nor again under the same kind."""
    after = {fact.name: fact for fact in new}
    found: list[Difference] = []
    for fact in {fact.name: fact for fact in old}.values():
        other = after.get(fact.name, fact)
        if fact.value == other.value:
            continue
        breaks = effect(narrowed=not _covers(other, fact), widened=not _covers(fact, other))
        if not any(told.kind == fact.kind and breaks <= told.breaks for told in found):
            message = f"The {fact.name} changed from {fact.value} to {other.value}."
            found.append(Difference(fact.kind, breaks, message, step, fact.only))
    return found


def _covers(wide: Fact, narrow: Fact) -> bool:
    if wide.rank is not None and narrow.rank is not None:
        return wide.rank >= narrow.rank
    if "all" in (wide.allows, narrow.allows):
        return wide.allows == "all"
    held, needed = ([fact.value] if fact.allows is None else fact.allows for fact in (wide, narrow))
    starts = tuple(sort[:-1] for sort in wide.allows or () if sort.endswith("*"))
    return all(sort.startswith(starts) for sort in set(needed) - set(held))


def compare_layouts(old: Layout, new: Layout) -> Iterator[Difference]:
    yield from compare_facts(old.facts, new.facts)
    yield from _compare_numbers(old, new)
    yield from _compare_reserved(old, new)
    for number in _lost(old.extension_numbers, new.extension_numbers):
        message = f"The number {number} is no longer for extensions, though one may use it."
        yield Difference("extension-range-removed", BOTH, message)


def _lost(old: Iterable[tuple[int, int]], new: Iterable[tuple[int, int]]) -> Iterator[int]:
    """Of each old range, the first number that no new one holds."""
    for first, last in old:
        for low, high in sorted(new):
            first = high + 1 if low <= first <= high else first
        if first <= last:
            yield first


def _compare_numbers(old: Layout, new: Layout) -> Iterator[Difference]:
    before, after = ({n: name for name, n in reversed(x.numbers.items())} for x in (old, new))
    for name, number in old.numbers.items():
        if new.numbers.get(name, number) != number:
            message = f"The number of {name} changed from {number} to {new.numbers[name]}."
            yield Difference("enum-value-moved", BOTH, message)
        elif number not in after:
            yield Difference("enum-value-removed", NARROWED, f"No longer allows {name}.")
        elif name not in new.numbers or after[number] not in old.numbers:
            # Of the names that share a number, the first is the one that is written.
            breaks = effect(
                narrowed=name not in new.numbers, widened=after[number] not in old.numbers
            )
            message = f"The value {name} is now called {after[number]}."
            yield Difference("enum-value-renamed", breaks, message, only=old.names_only)
    for name in new.numbers:
        if name not in old.numbers and new.numbers[name] not in before:
            # An old client keeps a number that it has no name for.
            yield Difference("enum-value-added", NEITHER, f"Now also allows {name}.")


def _compare_reserved(old: Layout, new: Layout) -> Iterator[Difference]:
    """A reservation is the only record of what still older clients send, so it must stay."""
    for number in _lost(old.reserved_numbers, new.reserved_numbers):
        message = f"The number {number} is no longer reserved, though older clients may use it."
        yield Difference("reserved-removed", BOTH, message)
    for name in sorted(set(old.reserved_names) - set(new.reserved_names)):
        message = f"The name {name} is no longer reserved, though older clients may use it."
        yield Difference("reserved-removed", BOTH, message, only=old.names_only)


def compare_counts(
    old: tuple[int, float], new: tuple[int, float], step: str
) -> Iterator[Difference]:
    """Between none and one, a field is optional or required, which is told as that."""
    for end, before, after in (("least", max(old[0], 1), max(new[0], 1)), ("most", old[1], new[1])):
        if before != after:
            breaks = NARROWED if (after > before) == (end == "least") else WIDENED
            was, now = ("unbounded" if count == math.inf else count for count in (before, after))
            message = f"The {end} times that it may come changed from {was} to {now}."
            yield Difference("bounds-changed", breaks, message, step)


def compare_orders(
    old: Particle, new: Particle, names: Mapping[str, str], told: Breaks
) -> Iterator[Difference]:
    """`names` gives new fields their old names. What the fields' own changes break is `told`."""
    new = orders.renamed(new, names)
    before, after = orders.counts(old), orders.counts(new)
    added: Set[str] = after.keys() - before.keys()
    is_reordered = list(before) != [name for name in after if name not in added]
    kind = "order-changed" if is_reordered or "all" in (old.kind, new.kind) else "choice-changed"
    sides = ((NARROWED, old, new, "may no longer"), (WIDENED, new, old, "may now"))
    for breaks, writer, reader, may in sides:
        try:
            if not breaks <= told and (found := orders.refused(writer, reader, added)):
                yield Difference(kind, breaks, _following(*found, may))
        except UndecidedError:
            yield undecided("The orders of the fields are too many to compare.", breaks)


def _following(last: str, name: str, may: str) -> str:
    if name == orders.END:
        return f"It {may} end after '{last}'." if last else f"It {may} lack all of these fields."
    return f"'{name}' {may} " + (f"follow '{last}'." if last else "come first.")
