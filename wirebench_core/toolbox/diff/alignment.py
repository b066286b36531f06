"""Aligns the items of two ordered lists, so that one removal shows as one difference."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile, zip_longest
from typing import Any, TypeAlias

from wirebench_core.toolbox.diff.rules import Place
from wirebench_core.toolbox.diff.walk import Items, Node, Pair, Walk

_Anchors: TypeAlias = list[tuple[int, int]]
"""Pairs of an old and a new index, both ascending."""
_Finder: TypeAlias = Callable[[Items[Any], range, range], _Anchors]
_Trail: TypeAlias = "tuple[int, int, _Trail] | None"
"""A linked list of anchors, the last one first, whose tail many paths can share."""

_STEPS = 100_000
_STEPS_PER_ITEM = 16


def align(
    walk: Walk[Node],
    expected: Sequence[Node],
    actual: Sequence[Node],
    place_of: Callable[[int | None], Place],
) -> Iterator[Pair]:
    """Pair the items in list order. `place_of` gives the rules for one index, or for any."""

    def is_unmoved(index: int) -> bool:
        return walk.matches(expected[index], actual[index], place_of(index))

    # A rule may name an item by its index, so the start is compared under each index's own rules.
    start = len(list(takewhile(is_unmoved, range(min(len(expected), len(actual))))))
    yield from zip(range(start), range(start), strict=True)
    items = Items(walk, expected[start:], actual[start:], place_of(None))
    olds, news = range(len(items.expected)), range(len(items.actual))
    # Where the first search gives up, similar items split the lists into gaps that it can manage.
    for old, new in _aligned(items, olds, news, (_matching, _similar, _matching)):
        yield None if old is None else start + old, None if new is None else start + new


def _aligned(
    items: Items[Any], olds: range, news: range, finders: Sequence[_Finder]
) -> Iterator[Pair]:
    """Each finder fills the gaps that the one before it left. The rest is paired by position."""
    if not (finders and olds and news) or len(olds) == len(news) == 1:
        yield from zip_longest(olds, news)
        return
    next_old, next_new = olds.start, news.start
    for old, new in finders[0](items, olds, news):
        if (old, new) != (next_old, next_new):
            yield from _aligned(items, range(next_old, old), range(next_new, new), finders[1:])
        yield old, new
        next_old, next_new = old + 1, new + 1
    yield from _aligned(items, range(next_old, olds.stop), range(next_new, news.stop), finders[1:])


def _matching(items: Items[Any], olds: range, news: range) -> _Anchors:
    """The most items that match in order. One whose class the other list lacks cannot be one."""
    old_classes = {items.old_classes[old] for old in olds}
    new_classes = {items.new_classes[new] for new in news}
    left = [old for old in olds if items.old_classes[old] in new_classes]
    right = [new for new in news if items.new_classes[new] in old_classes]
    if len(left) <= len(right):
        return _common_subsequence(left, right, items.match)
    swapped = _common_subsequence(right, left, lambda new, old: items.match(old, new))
    return [(old, new) for new, old in swapped]


def _common_subsequence(
    short: list[int], long: list[int], match: Callable[[int, int], bool]
) -> _Anchors:
    """A longest one, by the O(NP) algorithm of Wu, Manber, Myers and Miller.

    It is linear if items were only added, or only removed. It returns nothing once its work is no
    longer in proportion to the lists.
    """
    surplus = len(long) - len(short)
    steps = _STEPS + _STEPS_PER_ITEM * len(long)
    # For each diagonal (an index in `long` minus one in `short`): how far into `long` a path on it
    # has come, and that path's anchors.
    furthest: dict[int, tuple[int, _Trail]] = {}
    unreached = (-1, None)
    for dropped in range(len(short) + 1):
        for diagonal in (*range(-dropped, surplus), *range(surplus + dropped, surplus - 1, -1)):
            below, above = (furthest.get(diagonal + side, unreached) for side in (-1, 1))
            start, trail = (below[0] + 1, below[1]) if below[0] >= above[0] else above
            at, end = start, min(len(long), len(short) + diagonal)
            while at < end and match(short[at - diagonal], long[at]):
                trail = (short[at - diagonal], long[at], trail)
                at += 1
            furthest[diagonal] = (at, trail)
            steps -= 1 + at - start
        if furthest[surplus][0] >= len(long):
            return _unrolled(furthest[surplus][1])
        if steps < 0:
            break
    return []


def _similar(items: Items[Any], olds: range, news: range) -> _Anchors:
    """The most pairs of similar items that keep their order: a longest increasing subsequence."""
    ends: list[int] = []
    trails: list[_Trail] = [None]
    for old, new in sorted(items.similar(olds, news).items()):
        length = bisect_left(ends, new)
        ends[length : length + 1] = [new]
        trails[length + 1 : length + 2] = [(old, new, trails[length])]
    return _unrolled(trails[-1])


def _unrolled(trail: _Trail) -> _Anchors:
    anchors = []
    while trail:
        old, new, trail = trail
        anchors.append((old, new))
    return anchors[::-1]
