"""Decide exactly which sets of fields a rule allows, with binary decision diagrams."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TypeAlias, TypeVar

from wirebench_contract_diff.differences import UndecidedError
from wirebench_core.schemas.keywords import Subschema, constraints

NODES = 200_000

Node: TypeAlias = int
NEVER, ALWAYS = 0, 1

_Item = TypeVar("_Item")


class Diagrams:
    """Each set of objects is one node, however its rule is written."""

    def __init__(self) -> None:
        self._levels: dict[str, int] = {}
        self._nodes: list[tuple[float, Node, Node]] = [(float("inf"), n, n) for n in (0, 1)]
        self._node = cache(self._new_node)
        self._choices: dict[tuple[Node, Node, Node], Node] = {}

    def having(self, name: str) -> Node:
        return self._node(self._levels.setdefault(name, len(self._levels)), NEVER, ALWAYS)

    def negated(self, node: Node) -> Node:
        return self._choose(node, NEVER, ALWAYS)

    def all_of(self, nodes: Sequence[Node]) -> Node:
        return _folded(lambda one, other: self._choose(one, other, NEVER), nodes or [ALWAYS])

    def of(self, rule: Subschema, names: Mapping[str, str]) -> Node:
        """The objects that a rule about presence allows. `names` renames its fields."""
        schema = constraints(rule)

        def having(name: str) -> Node:
            return self.having(names.get(name, name))

        def inner(subschema: Subschema) -> Node:
            return self.of(subschema, names)

        parts = [*map(having, schema.get("required", ())), *map(inner, schema.get("allOf", ()))]
        barred = (name for name, member in schema.get("properties", {}).items() if member is False)
        parts += [self.negated(having(name)) for name in barred]
        if "not" in schema:
            parts.append(self.negated(inner(schema["not"])))
        if "anyOf" in schema:
            failures = [self.negated(inner(branch)) for branch in schema["anyOf"]]
            parts.append(self.negated(self.all_of(failures)))
        if "oneOf" in schema:
            parts.append(self._exactly_one(list(map(inner, schema["oneOf"]))))
        if "if" in schema:
            parts.append(
                self._choose(*(inner(schema.get(k, True)) for k in ("if", "then", "else")))
            )
        for name, needed in schema.get("dependentRequired", {}).items():
            parts.append(self._choose(having(name), inner({"required": needed}), ALWAYS))
        for name, dependent in schema.get("dependentSchemas", {}).items():
            parts.append(self._choose(having(name), inner(dependent), ALWAYS))
        return self.all_of(parts)

    def example(self, node: Node) -> list[str] | None:
        """The fields of one object in a set; None if the set is empty."""
        if node == NEVER:
            return None
        names, present = list(self._levels), []
        while node != ALWAYS:
            level, without, having = self._nodes[node]
            if without == NEVER:
                present.append(names[int(level)])
            node = without or having
        return sorted(present)

    def _exactly_one(self, nodes: list[Node]) -> Node:
        def joined(left: tuple[Node, Node], right: tuple[Node, Node]) -> tuple[Node, Node]:
            """Each is where none of its branches holds, and where one does."""
            one = self._choose(left[0], right[1], self._choose(left[1], right[0], NEVER))
            return self._choose(left[0], right[0], NEVER), one

        return _folded(joined, [(self.negated(node), node) for node in nodes])[1]

    def _new_node(self, level: float, without: Node, having: Node) -> Node:
        if without == having:
            return without
        self._nodes.append((level, without, having))
        return len(self._nodes) - 1

    def _choose(self, test: Node, then: Node, otherwise: Node) -> Node:
        """If-then-else. It keeps its own stack, since a choice may have thousands of fields."""
        known, pending = self._choices, [(test, then, otherwise)]
        while pending:
            key = pending[-1]
            if len(known) > NODES:
                raise UndecidedError
            if key[0] in (NEVER, ALWAYS) or key[1] == key[2]:
                known[key] = key[2] if key[0] == NEVER else key[1]
            if key in known:
                pending.pop()
                continue
            level = min(self._nodes[node][0] for node in key)
            first, second, third = (
                self._nodes[node][1:] if self._nodes[node][0] == level else (node, node)
                for node in key
            )
            halves = list(zip(first, second, third, strict=True))
            if missing := [half for half in halves if half not in known]:
                pending += missing
            else:
                known[key] = self._node(level, known[halves[0]], known[halves[1]])
        return known[test, then, otherwise]


def _folded(join: Callable[[_Item, _Item], _Item], items: Sequence[_Item]) -> _Item:
    """Join by halves, which keeps the diagrams in between small."""
    half = len(items) // 2
    return join(_folded(join, items[:half]), _folded(join, items[half:])) if half else items[0]
