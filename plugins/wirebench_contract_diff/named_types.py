"""Pair the types that travel though no operation names them, such as the events on a queue."""

from collections.abc import Hashable, Iterator

from wirebench_contract_diff.changes import Classified
from wirebench_contract_diff.graph import Graph
from wirebench_contract_diff.layouts import layout_of
from wirebench_contract_diff.messages import Paired
from wirebench_contract_diff.wire import WireView


def pair_types(
    old: WireView, new: WireView, graph: Graph
) -> Iterator[tuple[str, Paired | Classified]]:
    """Each with the type's name. It is enough that one version has the type on its own."""
    added = {name: found for name, found in new.types.items() if name not in old.types}
    renames = _renames(old, new)
    for name, before in old.types.items():
        after = new.types.get(renames.get(name, name))
        added.pop(renames.get(name, name), None)
        if after and (directions := before.directions or after.directions):
            pair = graph.add(before.schema, after.schema)
            yield name, Paired(directions, before.sort, [("", pair)])
        elif before.directions and not before.is_imported:
            message = f"The {before.sort} was removed."
            yield name, Classified("type-removed", True, before.sort, message)
    for name, after in added.items():
        if after.directions and not after.is_imported:
            yield name, Classified("type-added", False, after.sort, f"The {after.sort} was added.")


def _renames(old: WireView, new: WireView) -> dict[str, str]:
    """A type that is gone is taken to be a new one that has the same members."""
    added: dict[Hashable, list[str]] = {}
    for name in reversed(list(new.types)):
        if name not in old.types:
            added.setdefault(_members(new, name), []).append(name)
    return {
        name: alike.pop()
        for name, found in old.types.items()
        if found.directions and name not in new.types and (alike := added.get(_members(old, name)))
    }


def _members(view: WireView, name: str) -> Hashable:
    layout = layout_of(view.types[name].schema, view.definitions)
    return frozenset(layout.fields), frozenset(layout.numbers)
