"""Compare the conditions of two flattened schemas: choices, exclusions and dependencies.

A rule that speaks only of which fields are present is compared by what it allows, because the
same choice can be written in many ways. Any other is compared as it is written.
"""

from collections.abc import Hashable, Iterator
from itertools import chain, combinations

from wirebench_contract_diff.differences import NARROWED, WIDENED, Difference, Found, Inner, effect
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.keywords import (
    UNIONS,
    Definitions,
    Subschema,
    constraints,
    map_subschemas,
    subschemas,
)
from wirebench_core.schemas.merge import flatten
from wirebench_core.toolbox.jsontext import Json

_RULES = (
    ("oneOf",),
    ("anyOf",),
    ("not",),
    ("if", "then", "else"),
    ("dependentRequired",),
    ("dependentSchemas",),
    ("propertyNames",),
    ("patternProperties",),
    ("contains", "minContains", "maxContains"),
)
_RULE_KEYWORDS = frozenset(chain(["allOf"], *_RULES))
_OF_PRESENCE = frozenset(
    {
        "allOf",
        "dependentRequired",
        "dependentSchemas",
        "else",
        "if",
        "not",
        "required",
        "then",
        *UNIONS,
    }
)
_FIELDS_TRIED_IN_FULL = 10
_WRITTEN_DEPTH = 6


def compare_rules(
    old: Schema, new: Schema, old_definitions: Definitions, new_definitions: Definitions
) -> Iterator[Found]:
    if _RULE_KEYWORDS.isdisjoint(old) and _RULE_KEYWORDS.isdisjoint(new):
        return
    before, after = _Rules(old, old_definitions), _Rules(new, new_definitions)
    yield from _compare_branches(before.branches, after.branches)
    yield from _compare_written(before.written, after.written)
    if (fields := before.refused_by(after)) is not None:
        yield Difference("choice-changed", NARROWED, f"{_having(fields)} is no longer allowed.")
    if (fields := after.refused_by(before)) is not None:
        yield Difference("choice-changed", WIDENED, f"{_having(fields)} is now allowed.")


def _compare_branches(old: list[Subschema], new: list[Subschema]) -> Iterator[Found]:
    if old and new:
        yield Inner("", {"anyOf": old}, {"anyOf": new})
    elif new:
        yield Difference("constraint-changed", NARROWED, "It must now fit an alternative.")
    elif old:
        yield Difference("constraint-changed", WIDENED, "It need no longer fit an alternative.")


def _compare_written(old: dict[Hashable, str], new: dict[Hashable, str]) -> Iterator[Difference]:
    added = {keyword for rule, keyword in new.items() if rule not in old}
    removed = {keyword for rule, keyword in old.items() if rule not in new}
    for keyword in sorted(added | removed):
        breaks = effect(narrowed=keyword in added, widened=keyword in removed)
        yield Difference("constraint-changed", breaks, f"The rule under '{keyword}' changed.")


def _having(fields: list[str]) -> str:
    names = " and ".join(f"'{name}'" for name in fields)
    return f"Having {f'only {names}' if fields else 'none'} of a choice's fields"


class _Rules:
    def __init__(self, flat: Schema, definitions: Definitions) -> None:
        self.branches: list[Subschema] = []
        self.written: dict[Hashable, str] = {}
        self._presence: dict[Hashable, Schema] = {}
        self._required = flat.get("required", [])
        self._declared = flat.get("properties", {})
        for part in (flat, *flat.get("allOf", ())):
            for keywords in _RULES:
                rule = {keyword: part[keyword] for keyword in keywords if keyword in part}
                if not rule:
                    continue
                key = _unordered(_spelled_out(rule, definitions, _WRITTEN_DEPTH))
                if _is_of_presence(rule):
                    self._presence[key] = rule
                elif keywords[0] in UNIONS:
                    self.branches += rule[keywords[0]]
                else:
                    self.written[key] = keywords[0]

    def refused_by(self, other: "_Rules") -> list[str] | None:
        """A set of fields that these rules allow and one of the other's does not, if any."""
        # A field that only one side has is reported as added or removed.
        unshared = self._declared.keys() ^ other._declared.keys()
        for key, rule in other._presence.items():
            if key in self._presence:
                continue
            names = set(_names(rule))
            related = [own for own in self._presence.values() if names & set(_names(own))]
            ours, theirs = Checker({"allOf": related}, {}), Checker(rule, {})
            shared = names.union(*map(_names, related)) - unshared
            for fields in _combinations(sorted(shared), [*related, rule]):
                value = dict.fromkeys([*fields, *self._required])
                if ours.allows(value) and not theirs.allows(value):
                    return fields
        return None


def _combinations(names: list[str], rules: list[Schema]) -> Iterator[list[str]]:
    """Every set of a few fields; of many, the small sets and those that the rules require."""
    largest = len(names) if len(names) <= _FIELDS_TRIED_IN_FULL else 2 if len(names) <= 100 else 1
    for size in range(largest + 1):
        yield from map(list, combinations(names, size))
    for part in _parts({"allOf": rules}):
        if set(part.get("required", ())) <= set(names):
            yield part.get("required", [])


def _parts(rule: Subschema) -> Iterator[Schema]:
    schema = constraints(rule)
    yield schema
    for inner in subschemas(schema):
        if isinstance(inner, dict):
            yield from _parts(inner)


def _is_of_presence(rule: Schema) -> bool:
    return all(
        part.keys() - {"properties"} <= _OF_PRESENCE
        and all(isinstance(member, bool) for member in part.get("properties", {}).values())
        for part in _parts(rule)
    )


def _names(rule: Schema) -> Iterator[str]:
    for part in _parts(rule):
        for keyword in ("required", "properties", "dependentRequired", "dependentSchemas"):
            yield from part.get(keyword, ())
        yield from chain(*part.get("dependentRequired", {}).values())


def _spelled_out(schema: Subschema, definitions: Definitions, depth: int) -> Subschema:
    """A schema without its descriptions and references, down to some depth."""
    if depth == 0:
        return True
    flat = constraints(flatten(schema, definitions)[0])
    steps = 1 if "$ref" not in constraints(schema) else 3
    return map_subschemas(
        flat, lambda inner: _spelled_out(inner, definitions, max(0, depth - steps))
    )


def _unordered(value: Json) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _unordered(member)) for key, member in value.items())
    return ("list", frozenset(map(_unordered, value))) if isinstance(value, list) else value
