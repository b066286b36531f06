"""Pair the fields of two objects as the wire does, and compare them."""

from collections.abc import Iterator

from wirebench_contract_diff import orders
from wirebench_contract_diff.alternatives import Alternative, fields_of
from wirebench_contract_diff.differences import (
    BOTH,
    NARROWED,
    NEITHER,
    WIDENED,
    Difference,
    Found,
    Inner,
)
from wirebench_contract_diff.layouts import compare_counts, compare_facts, compare_orders
from wirebench_contract_diff.wire import Field
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.argument_names import own_spellings
from wirebench_core.schemas.keywords import ANY_CASE, Subschema, constraints
from wirebench_core.toolbox.jsontext import Json

_NAMES_SHOWN = 8
_PLAIN = Field()


class _Object:
    def __init__(self, alternative: Alternative) -> None:
        self.flat, self.layout = alternative.flat, alternative.layout
        self.schemas = fields_of(self.flat)
        self.counts = orders.counts(self.layout.order) if self.layout.order else {}
        self.required = {name for name, (least, _) in self.counts.items() if least}
        self.required.update(self.flat.get("required", ()))

    def field(self, name: str) -> Field:
        return self.layout.fields.get(name, _PLAIN)

    def path(self, name: str) -> str:
        path = self.field(name).path
        return f".{name}" if path is None else path

    def step(self, name: str) -> str:
        return self.path(name).removesuffix("[]")


class Fields:
    def __init__(self, old: Alternative, new: Alternative) -> None:
        self._old, self._new = _Object(old), _Object(new)
        self.old_names = self._pair()
        """For each new field that was there before, its name then."""

    def _pair(self) -> dict[str, str]:
        old, new = self._old, self._new
        names = {name: name for name in new.schemas if name in old.schemas}
        if old.flat.get(ANY_CASE):
            spellings = own_spellings(new.schemas, old.schemas)
            names |= {name: own for name, own in spellings.items() if own in old.schemas}
        by_tag = {old.field(name).tag: name for name in old.schemas if name not in names}
        for name in new.schemas:
            if name not in names and (tag := new.field(name).tag) and tag in by_tag:
                names[name] = by_tag.pop(tag)
        return names

    def compare(self) -> Iterator[Found]:
        old, new = self._old, self._new
        partners = {before: after for after, before in self.old_names.items()}
        presence: list[Difference] = []
        for name in old.schemas:
            presence += self._compare_presence(name, partners.get(name))
        added = [name for name in new.schemas if name not in self.old_names]
        for name in added:
            sort = "A required" if name in new.required else "An optional"
            message = f"{sort} field was added{_holding(new.schemas[name])}."
            breaks = NARROWED if name in new.required else NEITHER
            presence.append(Difference("field-added", breaks, message, new.step(name)))
        yield from presence
        if old.layout.order and new.layout.order:
            told = NEITHER.union(*(found.breaks for found in presence))
            yield from compare_orders(old.layout.order, new.layout.order, self.old_names, told)
        for name in old.schemas:
            if name in partners and not self._is_undeclared(name, partners[name]):
                yield from self._compare_values(name, partners[name])
        old_rest, new_rest = _rest(old.flat), _rest(new.flat)
        if old_rest is not False and constraints(old_rest):
            # The old version had a rule for these too, as values of a map.
            yield from (Inner(new.path(name), old_rest, new.schemas[name]) for name in added)
        yield from _other_fields(old_rest, new_rest)

    def _is_undeclared(self, name: str, partner: str) -> bool:
        before, after = (side.flat.get("properties", ()) for side in (self._old, self._new))
        return name in before and partner not in after

    def _compare_presence(self, name: str, partner: str | None) -> Iterator[Difference]:
        old, new, step = self._old, self._new, self._old.step(name)
        if partner is None and name not in old.flat.get("properties", ()):
            yield Difference("field-optional", WIDENED, "The field is now optional.", step)
            return
        if partner is None or self._is_undeclared(name, partner):
            # A client that sends it is refused or ignored, and one that reads it finds nothing.
            message = f"The field was removed{_holding(old.schemas[name])}."
            yield Difference("field-removed", BOTH, message, step)
            return
        before, after = old.field(name).tag, new.field(partner).tag
        if before != after and before and after:
            yield Difference("field-moved", BOTH, f"It was {before}, and is now {after}.", step)
        if partner in new.required and name not in old.required:
            yield Difference("field-required", NARROWED, "The field is now required.", step)
        if name in old.required and partner not in new.required:
            yield Difference("field-optional", WIDENED, "The field is now optional.", step)
        if name in old.counts and partner in new.counts:
            yield from compare_counts(old.counts[name], new.counts[partner], step)

    def _compare_values(self, name: str, partner: str) -> Iterator[Found]:
        old, new = self._old, self._new
        facts = (old.field(name).facts, new.field(partner).facts)
        yield from compare_facts(*facts, old.step(name))
        if len({fact.value for side in facts for fact in side if fact.name == "type"}) < 2:
            yield Inner(old.path(name), old.schemas[name], new.schemas[partner])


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
