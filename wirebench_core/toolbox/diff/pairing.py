"""Pairs the items of two lists whose order means nothing."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from decimal import Decimal
from typing import Generic

from wirebench_core.toolbox.diff.rules import UNRULED, Place
from wirebench_core.toolbox.diff.walk import Findings, Node, Walk

Pair = tuple[int | None, int | None]
"""An index in the expected list and one in the actual list; None where an item has no partner."""

_RIVALS = 32
"""How many look-alike items are weighed against each other; to weigh all would be quadratic."""

_SPARE_TRIALS = 50_000
_TRIALS_PER_ITEM = 16


class Pairing(Generic[Node]):
    """Pairs the items that match, then the rest by their key, or else by what they share."""

    def __init__(
        self,
        walk: Walk[Node],
        expected: Sequence[Node],
        actual: Sequence[Node],
        place: Place,
    ) -> None:
        self._walk = walk
        self._expected = expected
        self._actual = actual
        self._place = place
        self._trials = _SPARE_TRIALS + _TRIALS_PER_ITEM * len(expected)
        self._owners: dict[int, int] = {}
        """For each actual item that is paired, its expected item."""

    def pairs(self, key: str | None) -> list[Pair]:
        """In the order of the expected list, with the added items last."""
        wanted = list(range(len(self._expected)))
        offered = list(range(len(self._actual)))
        keyed = self._grouped(wanted, offered, lambda node: self._key(node, key))
        for value, (wanted, offered) in keyed.items():
            for group in self._grouped(wanted, offered, self._fingerprint).values():
                self._pair_matching(*group)
            wanted, offered = self._unpaired(wanted, offered)
            if value is None:
                self._pair_similar(wanted, offered)
            else:
                self._owners.update(zip(offered, wanted, strict=False))
        partners = {owner: index for index, owner in self._owners.items()}
        pairs: list[Pair] = [(index, partners.get(index)) for index in range(len(self._expected))]
        pairs += [(None, index) for index in range(len(self._actual)) if index not in self._owners]
        return pairs

    def _grouped(
        self, wanted: list[int], offered: list[int], label: Callable[[Node], Hashable]
    ) -> dict[Hashable, tuple[list[int], list[int]]]:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for index in wanted:
            groups[label(self._expected[index])][0].append(index)
        for index in offered:
            groups[label(self._actual[index])][1].append(index)
        return {value: group for value, group in groups.items() if all(group)}

    def _unpaired(self, wanted: list[int], offered: list[int]) -> tuple[list[int], list[int]]:
        taken = {self._owners[index] for index in offered if index in self._owners}
        return (
            [index for index in wanted if index not in taken],
            [index for index in offered if index not in self._owners],
        )

    def _key(self, node: Node, key: str | None) -> Hashable:
        if key is None:
            return None
        for name in key.strip("/").split("/"):
            fields = dict(self._walk.children(node))
            if name not in fields:
                return None
            node = fields[name]
        return (self._walk.fingerprint(node, UNRULED, []),)

    def _fingerprint(self, node: Node) -> Hashable:
        return self._walk.fingerprint(node, self._place, [])

    def _loose(self, node: Node) -> list[Decimal]:
        loose: list[Decimal] = []
        self._walk.fingerprint(node, self._place, loose)
        return loose

    def _match(self, wanted: int, offered: int) -> bool:
        self._trials -= 1
        trial = Findings()
        self._walk.compare(self._expected[wanted], self._actual[offered], "", self._place, trial)
        return not trial.changes

    def _pair_matching(self, wanted: list[int], offered: list[int]) -> None:
        """Pair items that differ at most in masked values and in numbers with a tolerance."""
        if len(wanted) == len(offered) == 1:
            self._owners[offered[0]] = wanted[0]
            return
        ours = deque(sorted((self._loose(self._expected[index]), index) for index in wanted))
        theirs = sorted((self._loose(self._actual[index]), index) for index in offered)
        nearby = {index: bisect_left(theirs, (loose, index)) for loose, index in ours}
        for loose, index in theirs:
            while ours:
                if self._match(ours[0][1], index):
                    self._owners[index] = ours.popleft()[1]
                    break
                if ours[0][0] > loose:
                    break
                ours.popleft()

        def rivals(index: int) -> Iterator[int]:
            window = theirs[max(nearby[index] - _RIVALS, 0) : nearby[index] + _RIVALS]
            return (rival for _, rival in window)

        for index in self._unpaired(wanted, offered)[0]:
            self._make_room(index, rivals)

    def _make_room(self, newcomer: int, rivals: Callable[[int], Iterator[int]]) -> None:
        """Find a chain of exchanges after which one more item has a match.

        Being within a tolerance is not transitive, so a first choice may take another's only match.
        """
        claimed_by: dict[int, int] = {}
        gives_up: dict[int, int | None] = {newcomer: None}
        waiting = deque([newcomer])
        while waiting and self._trials > 0:
            seeker = waiting.popleft()
            for rival in rivals(seeker):
                if rival in claimed_by or not self._match(seeker, rival):
                    continue
                claimed_by[rival] = seeker
                if rival not in self._owners:
                    freed: int | None = rival
                    while freed is not None:
                        self._owners[freed] = claimed_by[freed]
                        freed = gives_up[claimed_by[freed]]
                    return
                gives_up[self._owners[rival]] = rival
                waiting.append(self._owners[rival])

    def _pair_similar(self, wanted: list[int], offered: list[int]) -> None:
        """Pair each item with the one that shares most fields, so that an edit shows as one."""
        holders: dict[Hashable, list[int]] = defaultdict(list)
        for index in offered:
            for field in self._fields(self._actual[index]):
                holders[field].append(index)
        candidates = []
        for index in wanted:
            fields = self._fields(self._expected[index])
            telling = (holders[field] for field in fields if len(holders[field]) <= _RIVALS)
            shared = Counter(rival for rivals in telling for rival in rivals)
            candidates += [(-count, index, rival) for rival, count in shared.items()]
        taken = set()
        for _, index, rival in sorted(candidates):
            if index not in taken and rival not in self._owners:
                self._owners[rival] = index
                taken.add(index)

    def _fields(self, node: Node) -> list[Hashable]:
        return [
            (name, self._walk.fingerprint(child, place, []))
            for name, child in self._walk.children(node)
            if not (place := self._place.child(name)).ignored
        ]
