"""The parts of a list that a task may mean: the rows that pass one test, or two."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.learning import facts
from wirebench_workflows.learning.candidates import lists
from wirebench_workflows.learning.facts import Tier
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.driver import items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import Element, Field, Input, StepReply, Stored

Subset = frozenset[int]
"""Indexes into `Rows.held`."""

_EXAMPLES = 8


@dataclass
class Rows:
    """One list, at each of several moments."""

    source: Stored
    indexes: Indexes
    held: list[Memory]
    """Each row, as the element of its moment's memory."""
    spans: list[range]
    """For each moment, the indexes of its rows."""
    focus: Sequence[int] = ()
    """Rows that are likely to pass. Tests are proposed from these, and from a few others."""

    def row(self, at: int) -> Json:
        return self.held[at].element

    def subsets(
        self, odds: float, may_be: Callable[[Subset], bool] = bool
    ) -> Iterator[list[Subset]]:
        """Those of a plain test, of a word, and of two tests, while too few to fit by chance."""
        single = list(filter(may_be, self._single))
        yield [each for each in single if self._single[each] != Tier.FITTED]
        if len(self._single) <= odds:
            yield [each for each in single if self._single[each] == Tier.FITTED]
        if len(self._single) ** 2 <= odds:
            pairs = dict.fromkeys(one & other for one, other in combinations(single, 2))
            yield [pair for pair in pairs if may_be(pair) and pair not in self._single]

    @cached_property
    def _single(self) -> dict[Subset, Tier]:
        found: dict[Subset, Tier] = {}
        for fact, tier in islice(self._facts(), facts.MAX_READS // len(self.held)):
            read = [repr(values.or_null(fact.read(memory))) for memory in self.held]
            for value in sorted({*read}) if 1 < len({*read}) <= facts.MAX_WORDS else ():
                inside = frozenset(at for at, own in enumerate(read) if own == value)
                sides = inside, frozenset(range(len(read))) - inside
                if all(len({id(self.held[at].inputs) for at in side}) > 1 for side in sides):
                    found |= {side: tier for side in sides if side not in found}
        return found

    def _facts(self) -> Iterator[tuple[Source, Tier]]:
        """A timestamp moves with whatever happens to its record, so only an input may bound it."""
        examples = [self.held[at] for at in self.focus[: 2 * _EXAMPLES]]
        examples += self.held[:: 1 + len(self.held) // _EXAMPLES]
        for tier in (Tier.LATEST, Tier.RELATION, Tier.FITTED):
            proposed = (
                f for m in examples for f in facts.of_tier(tier, Element(), m, self.indexes)
            )
            for fact in facts.varying(proposed, self.held):
                first, *_, last = [part for part in fact.parts() if isinstance(part, Field)] * 2
                if isinstance(last, Input) or not values.is_timestamp(first.read(examples[0])):
                    yield fact, tier


def whole_lists(memories: Sequence[Memory], indexes: Indexes) -> Iterator[Stored]:
    """Each list of rows, and no column. Of those with the very same rows, only the first."""
    seen: set[Hashable] = set()
    for memory in memories[:: 1 + len(memories) // _EXAMPLES]:
        repeated = (step for step, each in memory.replies.items() if len(each) > 1)
        replies = [StepReply(step=step).across("/body") for step in repeated]
        for source in (*lists(memory, indexes), *replies):
            if source not in seen and (
                source in replies or source.path.endswith("*") or "*" not in source.path
            ):
                rows = (row for each in memories for row in items_of(source.read(each)))
                if (key := tuple(map(id, rows))) not in seen:
                    yield source
                seen |= {source, key}


def tables(memories: Sequence[Memory], indexes: Indexes) -> Iterator[Rows]:
    """Each list that is known at all the moments, and has several rows at some."""
    for source in whole_lists(memories, indexes):
        rows = Rows(source, indexes, [], [])
        for memory in memories:
            start, items = len(rows.held), source.read(memory)
            rows.held += map(memory.holding, items if isinstance(items, list) else ())
            rows.spans.append(range(start, len(rows.held)))
        is_known = all(source.root(memory) is not values.ABSENT for memory in memories)
        if is_known and any(len(span) > 1 for span in rows.spans):
            yield rows
