"""The items of two lists, and the tests by which they are paired."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeAlias

from wirebench_core.toolbox.diff.rules import Place
from wirebench_core.toolbox.diff.values import Span
from wirebench_core.toolbox.diff.walk import Node, Walk

Pair: TypeAlias = tuple[int | None, int | None]
"""An index in the expected list and one in the actual list; None where an item has no partner."""

_MAX_SHARERS = 32
"""A field value that more items share tells nothing, and weighing them all would be quadratic."""


class Items(Generic[Node]):
    """An `old` index is one of the expected list, and a `new` index one of the actual list."""

    def __init__(
        self, walk: Walk[Node], expected: Sequence[Node], actual: Sequence[Node], place: Place
    ) -> None:
        self.walk = walk
        self.expected = expected
        self.actual = actual
        self.place = place
        classes: dict[Hashable, int] = {}
        self.old_classes, self.old_spans = self._classify(expected, classes)
        self.new_classes, self.new_spans = self._classify(actual, classes)

    def _classify(
        self, nodes: Sequence[Node], classes: dict[Hashable, int]
    ) -> tuple[list[int], list[list[Span]]]:
        """Number each item's fingerprint. Only items of one class can match."""
        spans: list[list[Span]] = [[] for _ in nodes]
        fingerprints = map(self.walk.fingerprint, nodes, [self.place] * len(nodes), spans)
        return [classes.setdefault(found, len(classes)) for found in fingerprints], spans

    def match(self, old: int, new: int) -> bool:
        """Whether two items are the same, once ignore rules, masks and tolerances apply."""
        if self.old_classes[old] != self.new_classes[new]:
            return False
        spans = self.old_spans[old]
        for wanted, found in zip(spans, self.new_spans[new], strict=True):
            if not wanted.low <= found.value <= wanted.high:
                return False
        return not spans or self.walk.matches(self.expected[old], self.actual[new], self.place)

    def similar(self, olds: Iterable[int], news: Iterable[int]) -> dict[int, int]:
        """Pair each old item with the new one that shares most fields, so an edit shows as one."""
        holders: dict[Hashable, list[int]] = defaultdict(list)
        for new in news:
            for field in (self.new_classes[new], *self._fields(self.actual[new])):
                holders[field].append(new)
        candidates = []
        for old in olds:
            sharers = [holders[field] for field in self._fields(self.expected[old])]
            sharers.append(holders[self.old_classes[old]])
            shared = Counter(new for few in sharers if len(few) <= _MAX_SHARERS for new in few)
            candidates += [(-count, old, new) for new, count in shared.items()]
        partners: dict[int, int] = {}
        taken = set()
        for _, old, new in sorted(candidates):
            if old not in partners and new not in taken:
                partners[old] = new
                taken.add(new)
        return partners

    def _fields(self, node: Node) -> list[Hashable]:
        return [
            (name, self.walk.fingerprint(child, place, []))
            for name, child in self.walk.children(node)
            if not (place := self.place.child(name)).ignored
        ]
