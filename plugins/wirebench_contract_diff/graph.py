"""Follow two contracts' schemas side by side, comparing each pair of schemas once.

Operations share types and types contain themselves, so the pairs form a graph. It is built once
for all operations; each then collects the differences that it reaches, by the shortest way.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec

from wirebench_contract_diff.alternatives import Alternative
from wirebench_contract_diff.differences import Difference, Inner
from wirebench_contract_diff.schemas import compare_schemas
from wirebench_core.errors import RefusedError
from wirebench_core.schemas.keywords import Definitions, Subschema

PAIRS = 500_000

_Node = TypeVar("_Node")
_encode = msgspec.json.Encoder(decimal_format="number", order="sorted").encode
_REFERENCE = re.compile(rb'"#/\$defs/([^"]+)"')


class Pair(msgspec.Struct, eq=False):
    """An old and a new schema that may differ."""

    has_references: bool
    differences: dict[Difference, None] = {}
    inner: list[tuple[str, "Pair"]] = []
    outer: list["Pair"] = []

    def reached(self) -> Iterator[tuple[str, Difference]]:
        """Yield each difference in or under it, with the path that leads there.

        There can be endless paths to a named type. So its differences are reported only at its
        least depth, and the types inside it are entered once.
        """
        depths = {self: 0}
        queue = [(self, "", 0, True)]
        for pair, path, depth, is_entered in queue:
            for difference in pair.differences:
                yield path + difference.step, difference
            for step, inner in pair.inner:
                if not inner.has_references:
                    queue.append((inner, path + step, depth + 1, True))
                elif is_entered:
                    is_first = inner not in depths
                    if depths.setdefault(inner, depth + 1) == depth + 1:
                        queue.append((inner, path + step, depth + 1, is_first))


class Graph:
    def __init__(self, old_definitions: Definitions, new_definitions: Definitions) -> None:
        self._definitions = (old_definitions, new_definitions)
        self._touched = _touched(old_definitions, new_definitions)
        self._pairs: dict[tuple[bytes, bytes, bool], Pair] = {}
        self._pending: list[tuple[Pair, Subschema, Subschema, bool]] = []

    def add(self, old: Subschema, new: Subschema, *, is_text: bool = False) -> Pair | None:
        """The pair of two schemas, filled in by `compare`; None if they are plainly the same."""
        key = (_encode(old), _encode(new), is_text)
        if key[0] == key[1] and self._touched.isdisjoint(_REFERENCE.findall(key[0])):
            return None
        if key not in self._pairs:
            if len(self._pairs) >= PAIRS:
                raise RefusedError(
                    "too-large",
                    f"The contracts make over {PAIRS:,} pairs of schemas to compare. "
                    "Check that they are versions of the same contract.",
                )
            self._pairs[key] = Pair(has_references=any(map(_REFERENCE.search, key[:2])))
            self._pending.append((self._pairs[key], old, new, is_text))
        return self._pairs[key]

    def compare(self) -> None:
        while self._pending:
            pair, *schemas, is_text = self._pending.pop()
            old, new = map(Alternative, schemas, self._definitions)
            is_text = is_text or (old.layout.is_text and new.layout.is_text)
            for found in compare_schemas(old, new, is_text=is_text):
                if not isinstance(found, Inner):
                    pair.differences[found] = None
                elif inner := self.add(found.old, found.new, is_text=is_text):
                    pair.inner.append((found.step, inner))
                    inner.outer.append(pair)
        # Drop the edges that lead to no difference, so that each operation has little to walk.
        pairs = self._pairs.values()
        differing = (pair for pair in pairs if pair.differences)
        leading = _reachable(differing, {pair: pair.outer for pair in pairs})
        for pair in pairs:
            pair.inner = [(step, inner) for step, inner in pair.inner if inner in leading]


def _touched(old: Definitions, new: Definitions) -> set[bytes]:
    """The definitions whose text differs, and those that refer to one, however indirectly."""
    changed = [name.encode() for name in new if name not in old]
    users: dict[bytes, list[bytes]] = {}
    for name, schema in old.items():
        text = _encode(schema)
        if name not in new or _encode(new[name]) != text:
            changed.append(name.encode())
        for used in _REFERENCE.findall(text):
            users.setdefault(used, []).append(name.encode())
    return _reachable(changed, users)


def _reachable(start: Iterable[_Node], edges: dict[_Node, list[_Node]]) -> set[_Node]:
    reached = set(start)
    queue = list(reached)
    for node in queue:
        for following in edges.get(node, ()):
            if following not in reached:
                reached.add(following)
                queue.append(following)
    return reached
