"""What the JSON and XML comparisons share: their findings, and a format-free view of a tree."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Generic, Literal, TypeVar

from wirebench_core.toolbox.diff.rules import Place
from wirebench_core.toolbox.diff.values import Span
from wirebench_core.toolbox.findings import Change, Diff
from wirebench_core.toolbox.media import Format

Node = TypeVar("Node")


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
