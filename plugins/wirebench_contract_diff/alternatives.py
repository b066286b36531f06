"""The shapes that a schema allows, and which old one each new one stands for."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from wirebench_contract_diff.layouts import layout_of, parts_of
from wirebench_contract_diff.wire import LAYOUT, Layout
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import (
    CREDENTIAL,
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
from wirebench_core.toolbox.jsontext import Json

_MAX_ALTERNATIVES = 2_000
_DISTINGUISHING = ("format", "pattern", "maxLength", "minLength", "minimum", "maximum")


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


def kind_of(type_name: str) -> str:
    """Integers and other numbers are compared with each other."""
    return "number" if type_name == "integer" else type_name


class Alternative:
    """One of the shapes that a value may have. `subtype` is the name that selects it, if any."""

    def __init__(self, schema: Subschema, definitions: Definitions, subtype: str = "") -> None:
        self.schema = schema
        self.subtype = subtype
        self.definitions = definitions

    @cached_property
    def _flattened(self) -> tuple[Schema, tuple[str, ...]]:
        return flatten(self.schema, self.definitions)

    @property
    def flat(self) -> Schema:
        return self._flattened[0]

    @property
    def sources(self) -> tuple[str, ...]:
        return self._flattened[1]

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.schema, self.definitions)

    def extension(self, keyword: str) -> Json:
        """The value of a keyword that flattening leaves out."""
        parts = parts_of(self.schema, self.definitions)
        return next((part[keyword] for part in parts if keyword in part), None)

    @property
    def is_unlimited(self) -> bool:
        """Whether it allows every value of its types."""
        return constraints(self.flat).keys() <= {"type"} and "contentEncoding" not in self.flat

    @property
    def types(self) -> list[str]:
        return ["object"] if self.subtype else meant_types(self.flat) or list(TYPES)

    @property
    def label(self) -> str:
        """What to call it at the start of a message."""
        if self.subtype:
            return f"The subtype {self.subtype}"
        tags = [f"{name} is {value}" for name, value in self.tags.items()]
        traits = tags[:3] or list(fields_of(self.flat))[:5] or self.types
        return f"An alternative ({', '.join(traits)})"

    @cached_property
    def tags(self) -> dict[str, Hashable]:
        """Its fields that have a fixed value."""
        tags: dict[str, Hashable] = {}
        for name, member in fields_of(self.flat).items():
            options = allowed_values(flatten(member, self.definitions)[0]) or ()
            if len(options) == 1 and isinstance(options[0], str | int):
                tags[name] = options[0]
        return tags

    @cached_property
    def features(self) -> set[Hashable]:
        """Its types, fields and limits, by which it is matched with its other version."""
        items = flatten(self.flat.get("items", True), self.definitions)[0]
        return {
            *self.types,
            *(("field", name) for name in fields_of(self.flat)),
            *(("required", name) for name in self.flat.get("required", ())),
            *(("tag", *tag) for tag in self.tags.items()),
            *(("value", identity(value)) for value in allowed_values(self.flat) or ()),
            *((keyword, self.flat[keyword]) for keyword in _DISTINGUISHING if keyword in self.flat),
            *(("item", name) for name in (*fields_of(items), *(meant_types(items) or ()))),
        }


def alternatives(schema: Subschema, definitions: Definitions) -> dict[str, list[Alternative]]:
    """A schema's alternatives for each kind of value. A union beside fields is left as a rule."""
    by_kind: dict[str, list[Alternative]] = {}
    for alternative in _distinct(list(expand(schema, definitions))):
        for kind in dict.fromkeys(map(kind_of, alternative.types)):
            by_kind.setdefault(kind, []).append(alternative)
    for kind, group in by_kind.items():
        if len(group) > 1 and kind != "object" and all(allowed_values(alt.flat) for alt in group):
            values = [value for alt in group for value in allowed_values(alt.flat) or ()]
            types = list(dict.fromkeys(name for alt in group for name in alt.types))
            by_kind[kind] = [Alternative({"type": types, "enum": values}, definitions)]
        elif len(group) > 1 and kind == "string":
            # Beside any string, the other strings add nothing.
            by_kind[kind] = [alt for alt in group if alt.is_unlimited][:1] or group
    return by_kind


def _distinct(found: list[Alternative]) -> list[Alternative]:
    if len(found) < 2:
        return found
    by_rules: dict[Hashable, Alternative] = {}
    for alt in found:
        rules = identity(constraints(alt.flat))
        by_rules.setdefault(alt.subtype or (rules, alt.extension(LAYOUT)), alt)
    return list(by_rules.values())


def expand(schema: Subschema, definitions: Definitions) -> Iterator[Alternative]:
    pending = [(Alternative(schema, definitions), frozenset[tuple[str, ...]]())]
    for current, trail in pending:
        flat = current.flat
        keyword = union_keyword(flat)
        if is_impossible(flat) or current.sources in trail:
            continue
        is_union = SUBTYPES in flat or (keyword and "properties" not in flat)
        if not is_union or len(pending) > _MAX_ALTERNATIVES:
            yield current
            continue
        rest = without_union(flat)
        # How the whole is written, such as the encoding of a form, holds for each branch.
        shared = Layout(fields=current.layout.fields).on({}) if current.layout.fields else {}
        branches = flat[keyword] if keyword else []
        if SUBTYPES in flat:
            family = Subtypes.of(flat)
            for name, reference in family.mapping.items():
                # The base type under its own name is no further alternative.
                if family.base not in (reference, PREFIX + name):
                    yield Alternative({"$ref": reference, **shared}, definitions, name)
            named = set(family.references())
            branches = [
                branch for branch in branches if constraints(branch).get("$ref") not in named
            ]
            if family.base or "properties" in rest:
                branches.insert(0, {"$ref": family.base} if family.base else True)
        inside = trail | {current.sources} if current.sources else trail
        pending += [
            (Alternative({"allOf": [rest, branch], **shared}, definitions), inside)
            for branch in branches
        ]


def pair_up(
    old: list[Alternative], new: list[Alternative]
) -> Iterator[tuple[Alternative | None, Alternative | None]]:
    """Pair subtypes by name and the others by likeness. One with no partner comes with None."""
    by_name = {alt.subtype: alt for alt in new if alt.subtype}
    partners = {alt: by_name[alt.subtype] for alt in old if alt.subtype in by_name}
    taken = set(partners.values())
    old_left = [alt for alt in old if alt not in partners]
    new_left = [alt for alt in new if alt not in taken]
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
    yield from ((before, partners.get(before)) for before in old)
    yield from ((None, after) for after in new if after not in taken)


def _may_pair(old: Alternative, new: Alternative) -> bool:
    return all(new.tags.get(name, value) == value for name, value in old.tags.items())


def _likeness(pair: tuple[Alternative, Alternative]) -> tuple[float, bool, bool]:
    old, new = pair
    shared = len(old.features & new.features) / len(old.features | new.features)
    return shared, old.flat == new.flat, old.sources == new.sources
