"""A maximum bipartite matching between boxes and the points that they hold.

The values of an actual item are a point, and the values that an expected item accepts are a box.
Being within a tolerance is not transitive, so a first choice may take another box's only point.
Such choices are undone along augmenting paths. A k-d tree finds the points, because listing every
pair that fits could take quadratic time.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Container, Mapping, Sequence
from operator import le
from typing import Any, TypeAlias

from wirebench_core.toolbox.diff.values import Span

_STEPS = 4_000_000
_STEPS_PER_ITEM = 50
"""Enough to place items that stand apart. Crowded ones share `_STEPS`, so a refusal comes soon."""
_STEPS_PER_COMPARISON = 20
_LEAF_POINTS = 6
_SAMPLED_BOXES = 32

_Point: TypeAlias = tuple[Any, ...]


class TooCostlyError(Exception):
    """The search has taken more steps than the size of the lists justifies."""


class _Tree:
    """A k-d tree, from which points can be taken out."""

    def __init__(
        self, indices: list[int], points: Mapping[int, _Point], cells: list[float]
    ) -> None:
        """`cells` is how many boxes fit side by side on each axis. The roomiest axis is split."""
        self.size = len(indices)
        self.halves: tuple[_Tree, ...] = ()
        self.all = self.remaining = indices
        if self.size > _LEAF_POINTS:
            self.axis = axis = cells.index(max(cells))
            indices = sorted(indices, key=lambda index: points[index][axis])
            lower, upper = indices[: self.size // 2], indices[self.size // 2 :]
            self.lower_end, self.upper_start = points[lower[-1]][axis], points[upper[0]][axis]
            cells = [*cells[:axis], cells[axis] / 2, *cells[axis + 1 :]]
            self.halves = _Tree(lower, points, cells), _Tree(upper, points, cells)
            self.all = self.remaining = []

    def refill(self, wanted: Container[int]) -> int:
        self.remaining = [index for index in self.all if index in wanted]
        self.size = len(self.remaining) + sum(half.refill(wanted) for half in self.halves)
        return self.size


class Matching:
    """`fits` has the last word on a box and a point inside it. Both are known by their index."""

    def __init__(
        self,
        boxes: Mapping[int, Sequence[Span]],
        points: Mapping[int, _Point],
        fits: Callable[[int, int], bool],
    ) -> None:
        self._lows = {box: [span.low for span in spans] for box, spans in boxes.items()}
        self._highs = {box: [span.high for span in spans] for box, spans in boxes.items()}
        self._points = points
        self._fits = fits
        self._steps = _STEPS + _STEPS_PER_ITEM * max(len(boxes), len(points))
        self._partners: dict[int, int] = {}
        self._owners: dict[int, int] = {}
        self._known_to_fit: set[tuple[int, int]] = set()
        self._without_free_point: set[int] = set()

    def extend(self, start: dict[int, int]) -> dict[int, int]:
        """Grow a matching, from boxes to points, until no larger one exists."""
        self._partners = dict(start)
        self._owners = {point: box for box, point in start.items()}
        cells = self._cells()
        free = _Tree([at for at in self._points if at not in self._owners], self._points, cells)
        waiting = [box for box in self._lows if box not in start and not self._claim(box, free, {})]
        if waiting and free.size:
            owned = _Tree(list(self._points), self._points, cells)
            while free.size and (served := self._search(waiting, free, owned)):
                waiting = [box for box in waiting if box not in served]
        return self._partners

    def _cells(self) -> list[float]:
        boxes = list(self._lows)[:: 1 + len(self._lows) // _SAMPLED_BOXES]
        cells = []
        for axis, column in enumerate(map(sorted, zip(*self._points.values(), strict=True))):
            covered = sum(
                bisect_right(column, self._highs[box][axis])
                - bisect_left(column, self._lows[box][axis])
                for box in boxes
            )
            cells.append(1 / (1 + covered))
        return cells

    def _search(self, roots: list[int], free: _Tree, owned: _Tree) -> set[int]:
        """Look for an augmenting path from each unmatched box, and return those that found one.

        The searches take turns, and no point is visited twice, so their paths never cross.
        """
        self._steps -= owned.refill(self._owners)
        served: set[int] = set()
        displaced_by: dict[int, int] = {}
        queue = deque((root, root) for root in roots)
        while queue:
            box, root = queue.popleft()
            if root in served or (point := self._take(owned, box)) is None:
                continue
            owner = self._owners[point]
            displaced_by[owner] = box
            if self._claim(owner, free, displaced_by):
                served.add(root)
            else:
                queue += (owner, root), (box, root)
        return served

    def _claim(self, box: int, free: _Tree, displaced_by: dict[int, int]) -> bool:
        """Give a box a free point, and hand the one that it had to the box that displaced it."""
        point = None if box in self._without_free_point else self._take(free, box)
        if point is None:
            self._without_free_point.add(box)
            return False
        while point is not None:
            self._owners[point] = box
            self._partners[box], point = point, self._partners.get(box)
            box = displaced_by.get(box, box)
        return True

    def _take(self, tree: _Tree, box: int) -> int | None:
        """Take out of a tree a point that fits a box."""
        if not tree.size:
            return None
        self._steps -= 1
        low, high = self._lows[box], self._highs[box]
        found = None
        if tree.halves:
            if low[tree.axis] <= tree.lower_end:
                found = self._take(tree.halves[0], box)
            if found is None and high[tree.axis] >= tree.upper_start:
                found = self._take(tree.halves[1], box)
        elif self._steps < 0:
            raise TooCostlyError
        for index in tree.remaining:
            self._steps -= 1
            point = self._points[index]
            if all(map(le, low, point)) and all(map(le, point, high)) and self._fit(box, index):
                tree.remaining = [other for other in tree.remaining if other != index]
                found = index
                break
        tree.size -= found is not None
        return found

    def _fit(self, box: int, point: int) -> bool:
        if (box, point) not in self._known_to_fit:
            self._steps -= _STEPS_PER_COMPARISON
            if not self._fits(box, point):
                return False
            self._known_to_fit.add((box, point))
        return True
