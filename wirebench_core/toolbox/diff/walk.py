"""What the JSON and XML comparisons share: findings, and a format-free view of trees and lists."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, Literal, TypeAlias, TypeVar

from wirebench_core.toolbox.diff.rules import Place
from wirebench_core.toolbox.diff.values import Span
from wirebench_core.toolbox.findings import Change, Diff
from wirebench_core.toolbox.media import Format

Node = TypeVar("Node")
Pair: TypeAlias = tuple[int | None, int | None]
"""An index in the expected list and one in the actual list; None where an item has no partner."""

_MAX_SHARERS = 32
"""A field value that more items share tells nothing, and weighing them all would be quadratic."""


class Findings:
    def __init__(self) -> None:
        self.changes: list[Change] = []
        self.ignored = 0

    def note(self, path: str, place: Place, expected: str | None, actual: str | None) -> None:
        """Record a difference. The side that lacks the value passes None."""
        if place.ignored:
            self.ignored += 1
            return
        kind: Literal["added", "removed", "changed"] = (
            "added" if expected is None else "removed" if actual is None else "changed"
        )
        self.changes.append(Change(kind=kind, path=path or "/", expected=expected, actual=actual))

    def diff(self, body_format: Format, warnings: Iterable[str], error: str | None = None) -> Diff:
        return Diff(
            format=body_format,
            changes=tuple(self.changes),
            ignored=self.ignored,
            error=error,
            warnings=tuple(warnings),
        )


class _DifferenceError(Exception):
    pass


class FirstDifference(Findings):
    """Ends a trial comparison as soon as its answer is known."""

    def note(self, path: str, place: Place, expected: str | None, actual: str | None) -> None:
        if not place.ignored:
            raise _DifferenceError


class Walk(ABC, Generic[Node]):
    """One format's way through two documents."""

    @abstractmethod
    def compare(
        self, expected: Node, actual: Node, path: str, place: Place, into: Findings
    ) -> None:
        """Note each difference at or under two nodes that share a path."""

    def matches(self, expected: Node, actual: Node, place: Place) -> bool:
        """Whether two nodes are the same, once ignore rules, masks and tolerances apply."""
        try:
            self.compare(expected, actual, "", place, FirstDifference())
        except _DifferenceError:
            return False
        return True

    @abstractmethod
    def children(self, node: Node) -> Iterable[tuple[str, Node]]:
        """What is directly under a node, each with its path segment."""

    @abstractmethod
    def text(self, node: Node) -> str:
        """The text that a node itself holds; empty if it has none."""

    @abstractmethod
    def fingerprint(self, node: Node, place: Place, spans: list[Span]) -> Hashable:
        """A value that is equal for nodes that may match.

        It leaves out what is ignored. Masked values and numbers with a tolerance go to `spans`.
        Nodes with the same fingerprint and no spans do match.
        """

    def fingerprint_in_any_order(
        self, items: Iterable[Node], place: Place, spans: list[Span]
    ) -> Hashable:
        if place.ignored:
            return ()
        inner: list[Span] = []
        counts = Counter(self.fingerprint(item, place, inner) for item in items)
        # If the values fit the bounds in some order, the sorted values fit the sorted bounds.
        for is_text in (False, True) if inner else ():
            alike = [span for span in inner if isinstance(span.value, str) == is_text]
            spans += map(Span._make, zip(*map(sorted, zip(*alike, strict=True)), strict=True))
        return frozenset(counts.items())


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
