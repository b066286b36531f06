"""Compare two compiled contracts, operation by operation."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import chain
from typing import NamedTuple

from wirebench_contract_diff.changes import (
    RENAMED,
    Classified,
    ContractChange,
    ContractDiff,
    Summary,
)
from wirebench_contract_diff.graph import Graph, Pair
from wirebench_contract_diff.keywords import with_names
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.findings import Direction
from wirebench_core.schemas.keywords import identity
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

LISTED = 200
"""The most changes listed for one operation. One in a type that all share can reach thousands."""

_NO_HEADERS: Schema = {"type": "object"}


class _Message(NamedTuple):
    """The old and new schemas of an operation's request, or of one of its responses."""

    direction: Direction
    location: str
    pair: Pair | None


def compare_contracts(old: Contract, new: Contract) -> ContractDiff:
    """The changes: the breaking ones first, and otherwise in the order of the operations."""
    graph = Graph(old.definitions, new.definitions)
    pairs = list(_pair_operations(old, new))
    messages = [
        list(_messages(before, after, graph)) if before and after else []
        for _, before, after in pairs
    ]
    graph.compare()
    changes: list[ContractChange] = []
    counts: Counter[bool] = Counter()
    for (key, before, after), own in zip(pairs, messages, strict=True):
        found = dict.fromkeys(chain(_outside_schemas(before, after), _inside_schemas(own)))
        counts.update(change.is_breaking for change in found)
        listed = sorted(found, key=lambda change: not change.is_breaking)[:LISTED]
        changes += [change.of(key) for change in listed]
    return ContractDiff(
        changes=sorted(changes, key=lambda change: change.severity != "breaking"),
        summary=Summary(breaking=counts[True], compatible=counts[False]),
        truncated=len(changes) < counts.total() or None,
    )


def _pair_operations(
    old: Contract, new: Contract
) -> Iterator[tuple[str, Operation | None, Operation | None]]:
    """Pair each old operation with its new version. One without a partner comes with None.

    Operations that share a name get numbered keys, which change with their order. So those that the
    protocol lists alike are paired first, and the others by key or by route.
    """
    unpaired = dict(new.operations)
    renamed = old.renamed_in(new)
    old_keys, new_keys = _keys_by_listing(old), _keys_by_listing(new)
    partners = {
        key: unpaired.pop(new_keys[row]) for row, key in old_keys.items() if row in new_keys
    }
    for key, operation in old.operations.items():
        yield key, operation, partners.get(key) or unpaired.pop(renamed.get(key, key), None)
    for key, operation in unpaired.items():
        yield key, None, operation


def _keys_by_listing(contract: Contract) -> dict[Hashable, str]:
    operations = contract.operations.values()
    rows = {op.key: identity([op.name, op.listing]) for op in operations if op.listing}
    counts = Counter(rows.values())
    return {row: key for key, row in rows.items() if counts[row] == 1}


def _messages(old: Operation, new: Operation, graph: Graph) -> Iterator[_Message]:
    yield _Message("request", "request", graph.add(old.input, _input_in_old_names(old, new)))
    for outcome, schema in old.outputs.items():
        if outcome in new.outputs:
            location = f"response.{outcome}"
            yield _Message("response", location, graph.add(schema, new.outputs[outcome]))
            before, after = (side.output_headers.get(outcome, _NO_HEADERS) for side in (old, new))
            yield _Message("response", f"{location}.headers", graph.add(before, after))


def _input_in_old_names(old: Operation, new: Operation) -> Schema:
    """The new input's schema, with each path argument under the old name of its position."""
    if not old.route or not new.route or old.route == new.route:
        return new.input
    properties, argument = new.input["properties"], new.route.argument
    names = dict(zip(new.route.names, old.route.names, strict=False))
    return new.input | {
        "properties": properties | {argument: with_names(properties[argument], names)}
    }


def _inside_schemas(messages: list[_Message]) -> Iterator[Classified]:
    for direction, location, pair in messages:
        for path, found in pair.reached() if pair else ():
            yield Classified(found.kind, direction in found.breaks, location + path, found.message)


def _outside_schemas(old: Operation | None, new: Operation | None) -> Iterator[Classified]:
    if old is None or new is None:
        action = "added" if new else "removed"
        yield Classified(
            f"operation-{action}", not new, "operation", f"The operation was {action}."
        )
        return
    if old.route and old.key != new.key:
        message = f"It is now {new.key}. Its messages are the same, but calls use the new names."
        yield Classified(RENAMED, False, "operation", message)
    yield from compare_traits(old.traits, new.traits)
    for index, outcome in enumerate(old.outputs | new.outputs):
        location = f"response.{outcome}"
        if outcome not in new.outputs:
            # A client counts on the usual success, which comes first, and not on any failure.
            yield Classified("response-removed", index == 0, location, "The response was removed.")
        elif outcome not in old.outputs:
            yield Classified("response-added", False, location, "The response was added.")


def compare_traits(old: JsonObject, new: JsonObject) -> Iterator[Classified]:
    """Compare the facts about an operation that its schemas do not hold, such as its endpoints.

    A list holds alternatives, any of which a client may use. An alternative that is itself a list
    holds things that are all needed. A dict is compared on the keys that both sides have.
    """
    for name in old | new:
        kind = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower() + "-changed"
        for location, before, after in _facts(name, old.get(name), new.get(name)):
            if _needs(before) != _needs(after):
                message = f"Changed from {_text(before)} to {_text(after)}."
                yield Classified(kind, _is_breaking(before, after), location, message)


def _facts(name: str, old: Json, new: Json) -> Iterator[tuple[str, Json, Json]]:
    if isinstance(old, dict) or isinstance(new, dict):
        for key in old or ():
            if key in (new or ()):
                yield f"{name}.{key}", old[key], new[key]
    else:
        yield name, old, new


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _needs(fact: Json) -> set[frozenset[Hashable]]:
    return {frozenset(map(identity, _listed(alternative))) for alternative in _listed(fact)}


def _is_breaking(old: Json, new: Json) -> bool:
    """Whether an alternative that a client may have used no longer works."""
    if not isinstance(old, list) and not isinstance(new, list):
        return True
    offered = _needs(new)
    return any(not any(needed <= held for needed in offered) for held in _needs(old))


def _text(fact: Json) -> str:
    alternatives = (" + ".join(map(jsontext.as_text, _listed(one))) for one in _listed(fact))
    return " or ".join(text or "none" for text in alternatives) or "none"
