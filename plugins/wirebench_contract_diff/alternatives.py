"""Lay a schema out as its alternatives, and pair the old ones with the new."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from wirebench_contract_diff.members import fields_of
from wirebench_contract_diff.values import kind_of
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import (
    PREFIX,
    SUBTYPES,
    TYPES,
    Definitions,
    Subschema,
    allowed_values,
    constraints,
    identity,
    meant_types,
)
from wirebench_core.schemas.merge import flatten, is_impossible
from wirebench_core.schemas.subtypes import Subtypes, union_keyword, without_union

_MOST_ALTERNATIVES = 2_000
_TELLING = ("format", "pattern", "maxLength", "minLength", "minimum", "maximum")


class Alternative:
    """One of the shapes that a value may have. `subtype` is the name that selects it, if any."""

    def __init__(self, schema: Subschema, definitions: Definitions, subtype: str = "") -> None:
        self.schema = schema
        self.subtype = subtype
        self._definitions = definitions

    @cached_property
    def _flattened(self) -> tuple[Schema, tuple[str, ...]]:
        return flatten(self.schema, self._definitions)

    @property
    def flat(self) -> Schema:
        return self._flattened[0]

    @property
    def sources(self) -> tuple[str, ...]:
        return self._flattened[1]

    @property
    def types(self) -> list[str]:
        return ["object"] if self.subtype else meant_types(self.flat) or list(TYPES)

    @property
    def label(self) -> str:
        """What to call it in a message."""
        if self.subtype:
            return self.subtype
        tags = [f"{name} is {value}" for name, value in self.tags.items()]
        return ", ".join(tags[:3] or list(fields_of(self.flat))[:5] or self.types)

    @cached_property
    def tags(self) -> dict[str, Hashable]:
        """Its fields that have a fixed value."""
        tags = {}
        for name, member in fields_of(self.flat).items():
            options = allowed_values(flatten(member, self._definitions)[0]) or ()
            if len(options) == 1 and isinstance(options[0], str | int):
                tags[name] = options[0]
        return dict(tags)

    @cached_property
    def features(self) -> set[Hashable]:
        """What tells it from the other alternatives, as far as a glance shows."""
        items = flatten(self.flat.get("items", True), self._definitions)[0]
        return {
            *self.types,
            *(("field", name) for name in fields_of(self.flat)),
            *(("required", name) for name in self.flat.get("required", ())),
            *(("tag", *tag) for tag in self.tags.items()),
            *(("value", identity(value)) for value in allowed_values(self.flat) or ()),
            *((keyword, self.flat[keyword]) for keyword in _TELLING if keyword in self.flat),
            *(("item", name) for name in (*fields_of(items), *(meant_types(items) or ()))),
        }


def alternatives(schema: Subschema, definitions: Definitions) -> dict[str, list[Alternative]]:
    """A schema's alternatives for each kind of value. A union beside fields is left as a rule."""
    by_kind: dict[str, list[Alternative]] = {}
    for alternative in _expand(Alternative(schema, definitions), definitions):
        for kind in dict.fromkeys(map(kind_of, alternative.types)):
            by_kind.setdefault(kind, []).append(alternative)
    for kind, group in by_kind.items():
        if len(group) > 1 and kind != "object" and all(allowed_values(each.flat) for each in group):
            values = [value for each in group for value in allowed_values(each.flat) or ()]
            types = list(dict.fromkeys(name for each in group for name in each.types))
            by_kind[kind] = [Alternative({"type": types, "enum": values}, definitions)]
    return by_kind


def _expand(root: Alternative, definitions: Definitions) -> Iterator[Alternative]:
    pending = [(root, frozenset[tuple[str, ...]]())]
    for current, trail in pending:
        flat = current.flat
        keyword = union_keyword(flat)
        if is_impossible(flat) or current.sources in trail:
            continue
        is_union = SUBTYPES in flat or (keyword and "properties" not in flat)
        if not is_union or len(pending) > _MOST_ALTERNATIVES:
            yield current
            continue
        rest = without_union(flat)
        branches = flat[keyword] if keyword else []
        if SUBTYPES in flat:
            family = Subtypes.of(flat)
            for name, reference in family.mapping.items():
                # The base type under its own name is no further alternative.
                if family.base not in (reference, PREFIX + name):
                    yield Alternative({"$ref": reference}, definitions, name)
            named = set(family.references())
            branches = [each for each in branches if constraints(each).get("$ref") not in named]
            if family.base or "properties" in rest:
                branches.insert(0, {"$ref": family.base} if family.base else True)
        inside = trail | {current.sources} if current.sources else trail
        pending += [
            (Alternative({"allOf": [rest, each]}, definitions), inside) for each in branches
        ]


def pair_up(
    old: list[Alternative], new: list[Alternative]
) -> Iterator[tuple[Alternative | None, Alternative | None]]:
    """Pair subtypes by name and the others by likeness. One with no partner comes with None."""
    by_name = {each.subtype: each for each in new if each.subtype}
    partners = {each: by_name[each.subtype] for each in old if each.subtype in by_name}
    taken = set(partners.values())
    old_left = [each for each in old if each not in partners]
    new_left = [each for each in new if each not in taken]
    is_last_pair = len(old_left) == len(new_left) == 1
    candidates = [
        (before, after)
        for before in old_left
        for after in new_left
        if not (before.subtype and after.subtype) and (is_last_pair or _may_pair(before, after))
    ]
    if not is_last_pair:
        candidates.sort(key=_likeness, reverse=True)
    for before, after in candidates:
        if before not in partners and after not in taken:
            partners[before] = after
            taken.add(after)
    yield from ((each, partners.get(each)) for each in old)
    yield from ((None, each) for each in new if each not in taken)


def _may_pair(old: Alternative, new: Alternative) -> bool:
    return all(new.tags.get(name, value) == value for name, value in old.tags.items())


def _likeness(pair: tuple[Alternative, Alternative]) -> tuple[float, bool, bool]:
    old, new = pair
    shared = len(old.features & new.features) / len(old.features | new.features)
    return shared, old.flat == new.flat, old.sources == new.sources
