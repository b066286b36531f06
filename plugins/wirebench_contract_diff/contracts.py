"""Compare two compiled contracts, operation by operation."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from wirebench_contract_diff.changes import ContractChange
from wirebench_contract_diff.graph import Graph, Pair
from wirebench_contract_diff.traits import compare_traits
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.findings import Direction
from wirebench_core.schemas.keywords import identity


class _Message(NamedTuple):
    """The old and new schemas of an operation's request, or of one of its responses."""

    operation: str
    direction: Direction
    location: str
    pair: Pair | None


def compare_contracts(old: Contract, new: Contract) -> list[ContractChange]:
    """Every change: the breaking ones first, and otherwise in the order of the operations."""
    graph = Graph(old.definitions, new.definitions)
    changes: list[ContractChange] = []
    messages: list[_Message] = []
    pairs = list(_pair_operations(list(old.operations.values()), list(new.operations.values())))
    for key, before, after in pairs:
        if before and after:
            changes += _outside_schemas(before, after)
            messages += _messages(before, after, graph)
        elif before:
            changes.append(
                _change("operation-removed", True, key, "operation", "The operation was removed.")
            )
        else:
            changes.append(
                _change("operation-added", False, key, "operation", "The operation was added.")
            )
    graph.compare()
    for key, direction, location, pair in messages:
        for path, found in pair.reached() if pair else ():
            is_breaking = direction in found.breaks
            changes.append(_change(found.kind, is_breaking, key, location + path, found.message))
    order = {key: index for index, (key, _, _) in enumerate(pairs)}
    return sorted(dict.fromkeys(changes), key=lambda each: (each.severity, order[each.operation]))


def _pair_operations(
    old: list[Operation], new: list[Operation]
) -> Iterator[tuple[str, Operation | None, Operation | None]]:
    """Operations that share a name are numbered by their order, which may change. So those that
    the protocol lists alike are paired first, and the others by key.
    """
    unpaired = {operation.key: operation for operation in new}
    old_keys, new_keys = _keys_by_listing(old), _keys_by_listing(new)
    partners = {
        key: unpaired.pop(new_keys[row]) for row, key in old_keys.items() if row in new_keys
    }
    for operation in old:
        yield (
            operation.key,
            operation,
            partners.get(operation.key) or unpaired.pop(operation.key, None),
        )
    for key, operation in unpaired.items():
        yield key, None, operation


def _keys_by_listing(operations: list[Operation]) -> dict[Hashable, str]:
    rows = {each.key: identity([each.name, each.listing]) for each in operations if each.listing}
    counts = Counter(rows.values())
    return {row: key for key, row in rows.items() if counts[row] == 1}


def _change(
    kind: str, is_breaking: bool, operation: str, location: str, message: str
) -> ContractChange:
    return ContractChange(
        kind=kind,
        severity="breaking" if is_breaking else "compatible",
        operation=operation,
        location=location,
        message=message,
    )


def _messages(old: Operation, new: Operation, graph: Graph) -> Iterator[_Message]:
    yield _Message(old.key, "request", "request", graph.add(old.input, new.input))
    for outcome, schema in old.outputs.items():
        if outcome in new.outputs:
            pair = graph.add(schema, new.outputs[outcome])
            yield _Message(old.key, "response", f"response.{outcome}", pair)


def _outside_schemas(old: Operation, new: Operation) -> Iterator[ContractChange]:
    for trait in compare_traits(old.traits, new.traits):
        yield _change(trait.kind, trait.is_breaking, old.key, trait.location, trait.message)
    for index, outcome in enumerate(old.outputs | new.outputs):
        location = f"response.{outcome}"
        if outcome not in new.outputs:
            # A client counts on the usual success, which comes first, and not on any failure.
            yield _change(
                "response-removed", index == 0, old.key, location, "The response was removed."
            )
        elif outcome not in old.outputs:
            yield _change("response-added", False, old.key, location, "The response was added.")
