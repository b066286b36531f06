"""What the JSON and XML comparisons share: their findings, and a format-free view of a tree."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable
from decimal import Decimal
from typing import Generic, Literal, TypeVar

from wirebench_core.model.findings import Change, Diff
from wirebench_core.toolbox.diff.rules import Place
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


class Walk(ABC, Generic[Node]):
    """One format's way through two documents."""

    @abstractmethod
    def compare(
        self, expected: Node, actual: Node, path: str, place: Place, into: Findings
    ) -> None:
        """Note each difference at or under two nodes that share a path."""

    @abstractmethod
    def children(self, node: Node) -> Iterable[tuple[str, Node]]:
        """What is directly under a node, each with its path segment."""

    @abstractmethod
    def text(self, node: Node) -> str:
        """The text that a node itself holds; empty if it has none."""

    @abstractmethod
    def fingerprint(self, node: Node, place: Place, loose: list[Decimal]) -> Hashable:
        """A value that is equal for nodes that may match.

        It leaves out what is ignored or masked, and moves numbers with a tolerance to `loose`.
        """

    def fingerprint_in_any_order(
        self, items: Iterable[Node], place: Place, loose: list[Decimal]
    ) -> Hashable:
        numbers: list[Decimal] = []
        counts = Counter(self.fingerprint(item, place, numbers) for item in items)
        loose += sorted(numbers)
        return frozenset(counts.items())
