"""Decides which item of one list is compared with which of the other, in order or not."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias

from wirebench_core.errors import UsageError
from wirebench_core.toolbox.diff.alignment import align
from wirebench_core.toolbox.diff.matching import Matching, TooCostlyError
from wirebench_core.toolbox.diff.rules import UNRULED, Place, Rule
from wirebench_core.toolbox.diff.walk import Findings, FirstDifference, Items, Node, Pair, Walk

_Group: TypeAlias = tuple[list[int], list[int]]
"""Some old indices, and some new ones."""
_Label: TypeAlias = Callable[[int], Hashable]


def pair_unordered(items: Items[Any], rule: Rule) -> list[Pair]:
    """In the order of the expected list, with the added items last."""
    everything = list(range(len(items.expected))), list(range(len(items.actual)))
    partners: dict[int, int] = {}
    try:
        if rule.key:
            partners = _by_key(items, everything, rule.key)
        # A key that is masked, or that has a tolerance, may differ between items that match.
        partners |= _matching(items, _unpaired(everything, partners))
    except TooCostlyError:
        raise UsageError(
            "too-large",
            f"The unordered rule '{rule.text}' names a list of {len(items.expected):,} items that "
            "are too alike to pair within their tolerances and masks. "
            f"Name a field that tells them apart: '{rule.text} by KEY'.",
        ) from None
    olds, news = _unpaired(everything, partners)
    if rule.key:
        olds = [old for old in olds if not _key(items.walk, items.expected[old], rule.key)]
        news = [new for new in news if not _key(items.walk, items.actual[new], rule.key)]
    partners |= items.similar(olds, news)
    pairs: list[Pair] = [(old, partners.get(old)) for old in everything[0]]
    return pairs + [(None, new) for new in _unpaired(everything, partners)[1]]


def _by_key(items: Items[Any], everything: _Group, key: str) -> dict[int, int]:
    """Pair the items that have the same key. Where a key repeats, those that match come first."""
    old_keys = [_key(items.walk, node, key) for node in items.expected]
    new_keys = [_key(items.walk, node, key) for node in items.actual]
    partners: dict[int, int] = {}
    for group in _groups(everything, old_keys.__getitem__, new_keys.__getitem__):
        if old_keys[group[0][0]]:
            matched = _matching(items, group) if max(map(len, group)) > 1 else {}
            partners |= matched
            partners.update(zip(*_unpaired(group, matched), strict=False))
    return partners


def _key(walk: Walk[Node], node: Node, key: str) -> tuple[Hashable] | None:
    for name in key.strip("/").split("/"):
        fields = dict(walk.children(node))
        if name not in fields:
            return None
        node = fields[name]
    return (walk.fingerprint(node, UNRULED, []),)


def _matching(items: Items[Any], among: _Group) -> dict[int, int]:
    """Pair as many items as possible with one that they match."""
    partners: dict[int, int] = {}
    for group in _groups(among, items.old_classes.__getitem__, items.new_classes.__getitem__):
        if items.old_spans[group[0][0]]:
            partners |= _matching_loosely(items, group)
        else:
            partners.update(zip(*group, strict=False))
    return partners


def _matching_loosely(items: Items[Any], group: _Group) -> dict[int, int]:
    """The same, for items that differ only in masked values and in numbers with a tolerance."""
    old_values = {old: tuple(span.value for span in items.old_spans[old]) for old in group[0]}
    new_values = {new: tuple(span.value for span in items.new_spans[new]) for new in group[1]}
    olds = sorted(old_values, key=old_values.__getitem__)
    news = sorted(new_values, key=new_values.__getitem__)
    if len(olds) == len(news) and all(map(items.match, olds, news)):
        return dict(zip(olds, news, strict=True))
    # Starting from the equal items leaves over the one that really changed, not a neighbour of it.
    equal = {
        old: new
        for alike in _groups(group, old_values.__getitem__, new_values.__getitem__)
        for old, new in zip(*alike, strict=False)
        if items.match(old, new)
    }
    boxes = {old: items.old_spans[old] for old in olds}
    return Matching(boxes, new_values, items.match).extend(equal)


def _groups(among: _Group, old_label: _Label, new_label: _Label) -> Iterator[_Group]:
    """For each label that both lists have, the items that have it."""
    groups: dict[Hashable, _Group] = defaultdict(lambda: ([], []))
    for side, label in enumerate((old_label, new_label)):
        for index in among[side]:
            groups[label(index)][side].append(index)
    return filter(all, groups.values())


def _unpaired(among: _Group, partners: dict[int, int]) -> _Group:
    taken = set(partners.values())
    olds, news = among
    return [old for old in olds if old not in partners], [new for new in news if new not in taken]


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
