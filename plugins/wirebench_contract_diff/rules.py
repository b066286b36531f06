"""Compare the conditions of two flattened schemas: choices, exclusions and dependencies.

A rule that speaks only of which fields are present is compared by what it allows, because the
same choice can be written in many ways. Any other is compared as it is written.
"""

from collections.abc import Hashable, Iterator, Mapping
from itertools import chain

from wirebench_contract_diff.alternatives import Alternative
from wirebench_contract_diff.differences import (
    BOTH,
    NARROWED,
    WIDENED,
    Difference,
    Found,
    Inner,
    UndecidedError,
    effect,
    undecided,
)
from wirebench_contract_diff.presence import Diagrams
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import (
    UNIONS,
    Definitions,
    Subschema,
    constraints,
    map_subschemas,
    name_of,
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
    ("contains",),
)
_RULE_KEYWORDS = frozenset(chain(["allOf", "patternProperties", "propertyNames"], *_RULES))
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
_WRITTEN_DEPTH = 6


def compare_rules(old: Alternative, new: Alternative, names: Mapping[str, str]) -> Iterator[Found]:
    """`names` has the old name of each new field that was there before."""
    if _RULE_KEYWORDS.isdisjoint(old.flat) and _RULE_KEYWORDS.isdisjoint(new.flat):
        return
    before, after = _Rules(old.flat, old.definitions), _Rules(new.flat, new.definitions)
    yield from _compare_branches(before.branches, after.branches)
    yield from _compare_written(before.written, after.written)
    yield from _compare_by_name(old.flat, new.flat)
    is_renamed = any(name != old_name for name, old_name in names.items())
    if is_renamed or before.presence.keys() != after.presence.keys():
        try:
            yield from _compare_presence(before, after, names)
        except UndecidedError:
            yield undecided("The rules for which fields go together are too many to compare.", BOTH)


def _compare_presence(old: "_Rules", new: "_Rules", names: Mapping[str, str]) -> Iterator[Found]:
    diagrams = Diagrams()
    before = diagrams.of({"allOf": [True, *old.presence.values()]}, {})
    after = diagrams.of({"allOf": [True, *new.presence.values()]}, names)
    # A field that only one side has is reported as added or removed.
    unshared = old.declared ^ {names.get(name, name) for name in new.declared}
    for own, ours, theirs, own_names, breaks, verdict in (
        (old, before, after, {}, NARROWED, "no longer"),
        (new, after, before, names, WIDENED, "now"),
    ):
        required = [own_names.get(name, name) for name in own.required]
        absent = dict.fromkeys(sorted(unshared.difference(required)), False)
        given = diagrams.of({"required": required, "properties": absent}, {})
        fields = diagrams.example(diagrams.all_of([ours, given, diagrams.negated(theirs)]))
        if fields is not None:
            having = _having([name for name in fields if name not in required])
            yield Difference("choice-changed", breaks, f"{having} is {verdict} allowed.")


def _compare_by_name(old: Schema, new: Schema) -> Iterator[Found]:
    """The rules for fields whose names fit a pattern. Without one, such a field is undeclared."""
    before, after = (flat.get("patternProperties", {}) for flat in (old, new))
    old_rest, new_rest = (flat.get("additionalProperties", True) for flat in (old, new))
    for pattern in before | after:
        yield Inner(f"./{pattern}/", before.get(pattern, old_rest), after.get(pattern, new_rest))
    if "propertyNames" in old or "propertyNames" in new:
        ours, theirs = (
            {"type": "string", "allOf": [flat.get("propertyNames", True)]} for flat in (old, new)
        )
        yield Inner("(names)", ours, theirs)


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
        self.presence: dict[Hashable, Schema] = {}
        self.required = flat.get("required", [])
        self.declared = set(flat.get("properties", ()))
        for part in (flat, *flat.get("allOf", ())):
            for keywords in _RULES:
                rule = {keyword: part[keyword] for keyword in keywords if keyword in part}
                if not rule:
                    continue
                key = _unordered(_spelled_out(rule, definitions, _WRITTEN_DEPTH))
                if is_of_presence(rule):
                    self.presence[key] = rule
                elif keywords[0] in UNIONS:
                    self.branches += rule[keywords[0]]
                else:
                    self.written[key] = keywords[0]


def _parts(rule: Subschema) -> Iterator[Schema]:
    schema = constraints(rule)
    yield schema
    for inner in subschemas(schema):
        if isinstance(inner, dict):
            yield from _parts(inner)


def is_of_presence(rule: Schema) -> bool:
    return all(
        part.keys() - {"properties"} <= _OF_PRESENCE
        and all(isinstance(member, bool) for member in part.get("properties", {}).values())
        for part in _parts(rule)
    )


def _spelled_out(schema: Subschema, definitions: Definitions, depth: int) -> Subschema:
    """A schema without its descriptions and references, down to some depth.

    Below that it is compared as it is written, with each definition that it reaches.
    """
    if depth == 0:
        reached, pending = {"": schema}, [schema]
        for current in pending:
            for name in {name_of(part["$ref"]) for part in _parts(current) if "$ref" in part}:
                if name not in reached:
                    reached[name] = definitions.get(name, True)
                    pending.append(reached[name])
        return {name: _bare(found) for name, found in reached.items()}
    flat = constraints(flatten(schema, definitions)[0])
    steps = 1 if "$ref" not in constraints(schema) else 3
    return map_subschemas(
        flat, lambda inner: _spelled_out(inner, definitions, max(0, depth - steps))
    )


def _bare(schema: Subschema) -> Schema:
    return map_subschemas(constraints(schema), _bare)


def _unordered(value: Json) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _unordered(member)) for key, member in value.items())
    return ("list", frozenset(map(_unordered, value))) if isinstance(value, list) else value
