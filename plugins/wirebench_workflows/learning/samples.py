"""The recorded values of an argument, and the test of a source against them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

from msgspec import structs

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.traces import Visit
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.composed import Pick
from wirebench_workflows.machine.computed import Cut, Minus
from wirebench_workflows.machine.memory import Memory, UnseenError
from wirebench_workflows.machine.stored import Field

PART = "/(part)"
"""Added to an argument's path for a part of its text."""
AMPLE_VALUES = 3
_Proposer = Callable[[Json, Memory, Indexes], Iterator[Source]]


class Sample(NamedTuple):
    """The value that an argument had in one request, and what was known at the time."""

    value: Json
    """ABSENT where the request had no such argument."""
    memory: Memory
    visit: Visit


class Search(Protocol):
    indexes: Indexes

    def whole(self, path: str, samples: Sequence[Sample]) -> Source | None:
        """The source of any value: one that a larger one is made of."""


def inside(samples: Sequence[Sample], path: str) -> list[Sample]:
    return [sample._replace(value=values.at(sample.value, path)) for sample in samples]


def read(source: Source, memory: Memory) -> Json:
    """A source's value; ABSENT where a run would stop."""
    try:
        return source.read(memory)
    except UnseenError:
        return values.ABSENT


def given(samples: Iterable[Sample]) -> list[Sample]:
    """The samples whose request had the argument."""
    return [sample for sample in samples if sample.value is not values.ABSENT]


def is_constant(samples: Sequence[Sample]) -> bool:
    return all(values.same(sample.value, samples[0].value) for sample in samples)


def is_ample(samples: Sequence[Sample]) -> bool:
    """Whether the values vary enough not to be worked out from unrelated ones by chance."""
    counts = Counter(repr(sample.value) for sample in samples)
    return len(counts) >= AMPLE_VALUES or (len(counts) > 1 and min(counts.values()) > AMPLE_VALUES)


def explains(source: Source, samples: Iterable[Sample]) -> bool:
    """Whether a source gives each sample's value, and is empty where the argument was left out."""
    for value, memory, _ in samples:
        found = read(source, memory)
        if not (values.is_empty(found) if value is values.ABSENT else values.same(found, value)):
            return False
    return True


def narrowed(source: Source, samples: Sequence[Sample]) -> Source:
    """A source that holds only as recorded: where its marks come once, or it is not negative."""
    memories = [sample.memory for sample in samples]
    if isinstance(source, Minus):
        return structs.replace(source, signed=any(source.read(m) < 0 for m in memories))
    if not isinstance(source, Cut):
        return source
    marks = filter(None, dict.fromkeys([source.after, source.until]))
    once = (mark for mark in marks if all(str(source.of.read(m)).count(mark) < 2 for m in memories))
    return structs.replace(source, once=tuple(once))


def explaining(propose: _Proposer, samples: Sequence[Sample], indexes: Indexes) -> Iterator[Source]:
    """The proposals for some samples that explain them all."""
    proposed = (propose(value, memory, indexes) for value, memory, _ in representatives(samples))
    found = distinct(chain(*proposed))
    if len({sample.visit.recording for sample in samples}) < 3:
        # A reply's last, least or greatest row fits few recordings by chance.
        found = (s for s in found if "/-1" not in getattr(s, "path", ""))
        found = (s for s in found if not isinstance(s, Pick) or s.equals)
    found = (each for each in found if explains(each, samples) and not _is_luck(each, samples))
    return (narrowed(each, samples) for each in found)


def _is_luck(source: Source, samples: Sequence[Sample]) -> bool:
    """Whether it looks a row up by a small number that was always the same."""
    if not isinstance(source, Pick) or not isinstance(source.equals, Field) or not samples[2:]:
        return False
    keys = [source.equals.read(sample.memory) for sample in samples]
    return keys.count(keys[0]) == len(keys) and not names.is_distinctive(keys[0])


def distinct(sources: Iterable[Source]) -> Iterator[Source]:
    seen = set()
    for source in sources:
        if (key := jsontext.encode(source)) not in seen:
            seen.add(key)
            yield source


def representatives(samples: Sequence[Sample]) -> list[Sample]:
    """The samples to draw candidates from: the first and the best informed, non-empty if any is."""
    filled = [sample for sample in samples if not values.is_empty(sample.value)] or given(samples)
    return filled[:1] + sorted(filled[1:], key=lambda sample: len(sample.memory.history))[-1:]
