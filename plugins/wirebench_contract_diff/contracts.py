"""Compare two compiled contracts, operation by operation."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from itertools import chain

from msgspec.structs import replace

from wirebench_contract_diff.changes import (
    RENAMED,
    Classified,
    ContractChange,
    ContractDiff,
    Summary,
)
from wirebench_contract_diff.graph import Graph
from wirebench_contract_diff.layouts import layout_of
from wirebench_contract_diff.messages import Paired, pair_messages
from wirebench_contract_diff.named_types import pair_types
from wirebench_contract_diff.wire import WireOperation, WireView
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.schemas.keywords import identity
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

LISTED = 200
"""The most changes listed for one operation. One in a type that all share can reach thousands."""


def compare_contracts(
    old: Contract, new: Contract, view: Callable[[Contract], WireView] = WireView.of
) -> ContractDiff:
    """The changes: the breaking ones first, and otherwise in the order of the operations."""
    old_view, new_view = view(old), view(new)
    graph = Graph(old_view.definitions, new_view.definitions)
    compared: list[tuple[str, list[Paired | Classified]]] = []
    moved = _moved(old, new, old_view, new_view)
    for key, before, after in _pair_operations(old, new, moved):
        ours = old_view.operations[before.key] if before else None
        theirs = new_view.operations[after.key] if after else None
        renames = []
        is_moved = after is not None and moved.get(key) == after.key
        if ours and theirs and is_moved:  # Its address holds the endpoints, and is the same.
            theirs = replace(
                theirs, traits=theirs.traits | {"endpoint": ours.traits.get("endpoint")}
            )
        if before and after and theirs and (before.route or is_moved) and before.key != after.key:
            message = (
                f"It is now {after.key}. Its messages are the same, but calls use the new names."
            )
            renames = [Classified(RENAMED, False, "operation", message)]
            theirs = _in_old_names(theirs, before, after)
        elif before and after and before.name != after.name:
            message = f"It is now called {after.name}. Its messages are the same."
            renames = [Classified("name-changed", False, "operation", message)]
        compared.append((key, [*renames, *_compare(ours, theirs, graph)]))
    for key in {**old_view.operations, **new_view.operations}:
        if key not in old.operations and key not in new.operations:
            ours, theirs = old_view.operations.get(key), new_view.operations.get(key)
            compared.append((key, list(_compare(ours, theirs, graph))))
    compared += [(name, [found]) for name, found in pair_types(old_view, new_view, graph)]
    graph.compare()
    changes: list[ContractChange] = []
    counts: Counter[bool] = Counter()
    for key, own in compared:
        each = (one.changes(old_view.clients) if isinstance(one, Paired) else [one] for one in own)
        found = dict.fromkeys(chain.from_iterable(each))
        counts.update(change.is_breaking for change in found)
        listed = sorted(found, key=lambda change: not change.is_breaking)[:LISTED]
        changes += [change.of(key) for change in listed]
    return ContractDiff(
        changes=sorted(changes, key=lambda change: change.severity != "breaking"),
        summary=Summary(breaking=counts[True], compatible=counts[False]),
        truncated=len(changes) < counts.total() or None,
    )


def _compare(
    old: WireOperation | None, new: WireOperation | None, graph: Graph
) -> Iterator[Paired | Classified]:
    if old is None or new is None:
        action = "added" if new else "removed"
        yield Classified(
            f"operation-{action}", not new, "operation", f"The operation was {action}."
        )
    else:
        yield from compare_traits(old.traits, new.traits)
        yield from pair_messages(old.messages, new.messages, graph)


def _moved(old: Contract, new: Contract, old_view: WireView, new_view: WireView) -> dict[str, str]:
    """The new keys of the operations that keep their address, by old key."""

    def only_in(own: Contract, view: WireView, other: Contract) -> dict[str, str]:
        rows = {key: view.operations[key].address for key in own.operations}
        counts = Counter(rows.values())
        lone = {row: key for key, row in rows.items() if row and counts[row] == 1}
        return {row: key for row, key in lone.items() if key not in other.operations}

    added = only_in(new, new_view, old)
    return {key: added[row] for row, key in only_in(old, old_view, new).items() if row in added}


def _pair_operations(
    old: Contract, new: Contract, moved: dict[str, str]
) -> Iterator[tuple[str, Operation | None, Operation | None]]:
    """Pair each old operation with its new version. One without a partner comes with None.

    Operations that share a name get numbered keys, which change with their order. So those that the
    protocol lists alike are paired first, and the others by key, route or address.
    """
    unpaired = dict(new.operations)
    renamed = old.renamed_in(new) | moved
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


def _in_old_names(wire: WireOperation, old: Operation, new: Operation) -> WireOperation:
    """The new operation, with each path argument under the old name of its position."""
    request = wire.messages.get("request")
    if not (old.route and new.route and request and request.schema):
        return wire
    properties, argument = request.schema["properties"], new.route.argument
    names = dict(zip(new.route.names, old.route.names, strict=False))
    group = properties[argument]
    layout = layout_of(group, {})
    fields = {names.get(name, name): field for name, field in layout.fields.items()}
    renamed: Schema = replace(layout, fields=fields).on(group) | {
        "properties": {names.get(name, name): field for name, field in group["properties"].items()},
        "required": [names.get(name, name) for name in group.get("required", ())],
    }
    schema = request.schema | {"properties": properties | {argument: renamed}}
    return replace(wire, messages=wire.messages | {"request": replace(request, schema=schema)})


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
