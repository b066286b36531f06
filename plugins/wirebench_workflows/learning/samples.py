"""The values that one argument had, and the test of whether a source explains them all."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.learning.traces import Visit
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import Source


class Sample(NamedTuple):
    value: Json
    """ABSENT where the request had no such argument."""
    memory: Memory
    visit: Visit


def given(samples: Iterable[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.value is not values.ABSENT]


def is_constant(samples: Sequence[Sample]) -> bool:
    return all(values.same(sample.value, samples[0].value) for sample in samples)


def explains(source: Source, samples: Iterable[Sample]) -> bool:
    """An argument may be left out where its source is empty."""
    for value, memory, _ in samples:
        found = source.read(memory)
        if not (values.is_empty(found) if value is values.ABSENT else values.same(found, value)):
            return False
    return True


def distinct(sources: Iterable[Source]) -> Iterator[Source]:
    seen = set()
    for source in sources:
        if (key := jsontext.encode(source)) not in seen:
            seen.add(key)
            yield source


def witnesses(samples: Sequence[Sample]) -> list[Sample]:
    """The samples to draw candidates from: early in a recording and late, never empty."""
    filled = [sample for sample in given(samples) if not values.is_empty(sample.value)]
    filled = filled or given(samples)
    return [filled[0], filled[-1]] if len(filled) > 1 else filled
