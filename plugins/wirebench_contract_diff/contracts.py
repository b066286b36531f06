"""Compare two compiled contracts, operation by operation."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import chain
from typing import NamedTuple

from wirebench_contract_diff.changes import RENAMED, ContractChange, ContractDiff, Judged, Summary
from wirebench_contract_diff.graph import Graph, Pair
from wirebench_contract_diff.members import with_names
from wirebench_contract_diff.traits import compare_traits
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.findings import Direction
from wirebench_core.schemas.keywords import identity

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
        counts.update(each.is_breaking for each in found)
        listed = sorted(found, key=lambda each: not each.is_breaking)[:LISTED]
        changes += [each.of(key) for each in listed]
    return ContractDiff(
        changes=sorted(changes, key=lambda each: each.severity != "breaking"),
        summary=Summary(breaking=counts[True], compatible=counts[False]),
        truncated=len(changes) < counts.total() or None,
    )


def _pair_operations(
    old: Contract, new: Contract
) -> Iterator[tuple[str, Operation | None, Operation | None]]:
    """Operations that share a name are numbered by their order, which may change. So those that
    the protocol lists alike are paired first, and the others by key or by route.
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
    rows = {each.key: identity([each.name, each.listing]) for each in operations if each.listing}
    counts = Counter(rows.values())
    return {row: key for key, row in rows.items() if counts[row] == 1}


def _messages(old: Operation, new: Operation, graph: Graph) -> Iterator[_Message]:
    yield _Message("request", "request", graph.add(old.input, _input_in_old_names(old, new)))
    for outcome, schema in old.outputs.items():
        if outcome in new.outputs:
            location = f"response.{outcome}"
            yield _Message("response", location, graph.add(schema, new.outputs[outcome]))
            before, after = (each.output_headers.get(outcome, _NO_HEADERS) for each in (old, new))
            yield _Message("response", f"{location}.headers", graph.add(before, after))


def _input_in_old_names(old: Operation, new: Operation) -> Schema:
    """The arguments that a route holds are told apart by their place in it."""
    if not old.route or not new.route or old.route == new.route:
        return new.input
    properties, argument = new.input["properties"], new.route.argument
    names = dict(zip(new.route.names, old.route.names, strict=False))
    return new.input | {
        "properties": properties | {argument: with_names(properties[argument], names)}
    }


def _inside_schemas(messages: list[_Message]) -> Iterator[Judged]:
    for direction, location, pair in messages:
        for path, found in pair.reached() if pair else ():
            yield Judged(found.kind, direction in found.breaks, location + path, found.message)


def _outside_schemas(old: Operation | None, new: Operation | None) -> Iterator[Judged]:
    if old is None or new is None:
        action = "added" if new else "removed"
        yield Judged(f"operation-{action}", not new, "operation", f"The operation was {action}.")
        return
    if old.route and old.key != new.key:
        message = f"It is now {new.key}. Its messages are the same, but calls use the new names."
        yield Judged(RENAMED, False, "operation", message)
    yield from compare_traits(old.traits, new.traits)
    for index, outcome in enumerate(old.outputs | new.outputs):
        location = f"response.{outcome}"
        if outcome not in new.outputs:
            # A client counts on the usual success, which comes first, and not on any failure.
            yield Judged("response-removed", index == 0, location, "The response was removed.")
        elif outcome not in old.outputs:
            yield Judged("response-added", False, location, "The response was added.")
