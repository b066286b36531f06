"""Decides which item of one list is compared with which of the other."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from wirebench_core.toolbox.diff.alignment import align
from wirebench_core.toolbox.diff.items import Items, Pair
from wirebench_core.toolbox.diff.pairing import pair_unordered
from wirebench_core.toolbox.diff.rules import Place, Rule
from wirebench_core.toolbox.diff.walk import Findings, FirstDifference, Node, Walk


def pairs_of(
    walk: Walk[Node],
    expected: Sequence[Node],
    actual: Sequence[Node],
    place_of: Callable[[int | None], Place],
    unordered: Rule | None,
    into: Findings,
) -> Iterable[Pair]:
    """`place_of` gives the rules for the item at an index, or with None for any item."""
    if expected and actual:
        if unordered:
            return pair_unordered(Items(walk, expected, actual, place_of(None)), unordered)
        # Aligning only explains a difference, and doing so in every trial would be exponential.
        if len(expected) != len(actual) and not isinstance(into, FirstDifference):
            return align(walk, expected, actual, place_of)
    return zip_longest(range(len(expected)), range(len(actual)))
