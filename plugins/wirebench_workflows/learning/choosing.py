"""Chooses among the sources that explain an argument in every recording.

Where the recordings and the names leave two explanations level, both are kept, and a run in which
they differ escalates.
"""

from collections.abc import Sequence

from wirebench_workflows import names
from wirebench_workflows.learning import ranking
from wirebench_workflows.learning.samples import Sample, given
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import (
    Agreed,
    Constant,
    Cut,
    Element,
    Failure,
    Field,
    Input,
    Item,
    Pick,
    Plus,
    Request,
    Source,
)

_RIVALS = 3
_ENOUGH_LISTS = 3
"""With fewer, the first item is too often also the cheapest for that to count as a rival."""


class Argument:
    """One argument of one state."""

    def __init__(self, path: str, samples: Sequence[Sample]) -> None:
        self.path = path
        self.samples = given(samples)
        self.step = samples[0].visit.label
        self.recordings = len({sample.visit.recording for sample in self.samples})
        self.distinctive = any(names.is_distinctive(sample.value) for sample in self.samples)

    @property
    def resent(self) -> bool:
        """Whether it only ever repeats what the same step sent before, as a retry's does."""
        return all(self._repeats())

    def _repeats(self) -> list[bool]:
        earlier = Request(step=self.step, path=self.path)
        return [values.same(earlier.read(memory), value) for value, memory, _ in self.samples]

    def affinity(self, source: Source) -> int:
        return ranking.affinity(source, self.path, self.step)

    def ordered(self, sources: list[Source]) -> list[Source]:
        return sorted(sources, key=self._rank)

    def best(self, sources: list[Source]) -> Source:
        """For values that vary, so that no source explains them by chance alone."""
        first, *others = self.ordered(sources)
        return agreed(first, [other for other in others if self._rivals(first, other)])

    def best_for_constant(self, sources: list[Source]) -> Source | None:
        """For a value that never varied; None if it is best taken for a constant."""
        value = self.samples[0].value
        followed = [source for source in sources if self._follows(source)]
        if followed:
            return self.best(followed)
        doubts = [source for source in self.ordered(sources) if self._casts_doubt(source)]
        return agreed(Constant(value=value), doubts) if doubts else None

    def offered(self, sources: list[Source]) -> list[Source]:
        """Those in the element at hand or an error just come, unless they may be chance."""
        near = (each for each in sources if self._nearness(each) < 0 or isinstance(each, Element))
        return [source for source in near if self.distinctive or self._fits(source)]

    def _rank(self, source: Source) -> tuple[int, ...]:
        affinity, indirection = self.affinity(source), ranking.indirection(source)
        nearness = self._nearness(source)
        placed = ranking.index_in(source) not in (None, 0)
        if self.distinctive:
            copied = isinstance(ranking.origin(source), Request) and not isinstance(source, Plus)
            return copied, indirection, placed, nearness, -affinity
        return -min(affinity, 2), indirection > 1, nearness, -affinity, indirection

    def _nearness(self, source: Source) -> int:
        """An error that has only just come says best what its repair needs."""
        root = ranking.origin(source)
        if isinstance(root, Item):
            root = self.samples[0].memory.loops[root.loop].over
        just_failed = isinstance(root, Failure) and all(
            any(reply is root.root(memory) for reply in memory.history[-2:])
            for _, memory, _ in self.samples
        )
        return -1 if just_failed else ranking.nearness(source)

    def _rivals(self, first: Source, other: Source) -> bool:
        if ranking.indirection(first) == ranking.indirection(other) == 1:
            return self._other_item(first, other)
        if self.distinctive or isinstance(ranking.origin(other), Request):
            return False
        if self.affinity(first) == 0:
            return ranking.indirection(other) <= ranking.indirection(first)
        return self._rank(first) == self._rank(other)

    def _other_item(self, first: Source, other: Source) -> bool:
        """Whether two ways to choose an item of a list both deserve a say."""
        if ranking.nearness(first) != ranking.nearness(other):
            return False
        if isinstance(other, Pick):
            return len(self.samples) >= _ENOUGH_LISTS
        return not isinstance(other, Failure)

    def _follows(self, source: Source) -> bool:
        value, root = self.samples[0].value, ranking.origin(source)
        given_by_task = isinstance(root, Input | Item | Element) and source is root
        if isinstance(root, Request):
            if isinstance(source, Plus):
                return root.step == self.step
            return self.recordings == 1 and root.step == self.step
        if self.affinity(source) >= 2 and (
            given_by_task or self.distinctive or self._same_name(source)
        ):
            return given_by_task or self.recordings == 1 or ranking.indirection(source) != 1
        if isinstance(value, bool) or values.is_empty(value):
            return False
        if given_by_task:
            return self.distinctive
        if isinstance(root, Failure):
            return self.distinctive or self.recordings < 3
        return self.distinctive and self.recordings == 1 and not names.is_plain(value)

    def _fits(self, source: Source) -> bool:
        """By its name, or as an error's answer to the very argument that was refused."""
        if not isinstance(source, Failure):
            return self._same_name(source)
        corrects = source.step == self.step and not any(self._repeats())
        return corrects or self._same_name(source) or self.affinity(source) >= 2

    def _same_name(self, source: Source) -> bool:
        if isinstance(source, Cut):
            return self.affinity(source) >= 2
        own = (
            names.words(names.last_name(source.path)) if isinstance(source, Field) else frozenset()
        )
        wanted = names.words(names.last_name(self.path))
        return own - {"id"} == wanted - {"id"} or "id" in own & wanted

    def _casts_doubt(self, source: Source) -> bool:
        root, value = ranking.origin(source), self.samples[0].value
        if isinstance(root, Request) or ranking.indirection(source) > 1 or values.is_empty(value):
            return False
        if isinstance(root, Input | Item | Failure):
            return ranking.indirection(source) == 0 and not isinstance(value, bool)
        if not self.distinctive:
            unusual = self.recordings == 1 and (values.number_of(value) or 0) > 1
            return unusual or (self.recordings < 3 and self.affinity(source) >= 2)
        return self.recordings < 3 or not names.is_plain(value)


def agreed(source: Source, rivals: list[Source]) -> Source:
    return Agreed(of=source, rivals=tuple(rivals[:_RIVALS])) if rivals else source
