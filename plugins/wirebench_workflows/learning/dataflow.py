"""Explains each value of a state's requests, by one source that holds in every recording."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from wirebench_workflows import names
from wirebench_workflows.learning import candidates, texts
from wirebench_workflows.learning.choosing import Argument, agreed
from wirebench_workflows.learning.fresh import fresh
from wirebench_workflows.learning.places import Places
from wirebench_workflows.learning.samples import (
    Sample,
    distinct,
    explains,
    given,
    is_constant,
    witnesses,
)
from wirebench_workflows.learning.traces import Visit, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import (
    Agreed,
    Array,
    Constant,
    Converted,
    Each,
    Element,
    Formerly,
    Fresh,
    Input,
    Item,
    Maybe,
    Object,
    Request,
    Source,
)
from wirebench_workflows.machine.values import ABSENT
from wirebench_workflows.recording import CREDENTIAL

LEFT_OUT = Maybe(of=Constant(value=None))


class Arguments(NamedTuple):
    sources: dict[str, Source]
    holes: list[str]
    """The paths that nothing explains."""


class Explainer:
    """With `choose` off it only asks whether a source exists, which is all that a merge needs."""

    def __init__(self, places: Places, *, choose: bool, inputs_named: bool) -> None:
        self._places = places
        self._choose = choose
        self._inputs_named = inputs_named
        self._habits: dict[str, list[Source]] = {}
        """By name, what explains arguments elsewhere. It guides a branch that was seen once."""

    def arguments(self, visits: Sequence[Visit]) -> Arguments:
        samples = [Sample(step.arguments, visit.before, visit) for visit, step in sends(visits)]
        return self._fields("", samples)

    def _fields(self, base: str, samples: Sequence[Sample]) -> Arguments:
        found = Arguments({}, [])
        for key in dict.fromkeys(key for sample in given(samples) for key in sample.value):
            step = values.child("", key)
            inner = [each._replace(value=values.at(each.value, step)) for each in samples]
            source = self._value(base + step, inner)
            if source is not None:
                found.sources[step] = source
            elif all(isinstance(sample.value, dict) for sample in given(inner)):
                nested = self._fields(base + step, inner)
                found.sources.update({step + path: each for path, each in nested.sources.items()})
                found.holes.extend(nested.holes)
            elif changed := self._changed(base + step, inner):
                found.sources[step] = changed
            else:
                found.holes.append(base + step)
        return found

    def _changed(self, path: str, samples: Sequence[Sample]) -> Source | None:
        """An argument that has had another source, or none, since the service changed."""
        eras = [[each for each in samples if each.memory.outdated is old] for old in (False, True)]
        if not all(eras):
            return None
        now, before = (self._value(path, each) if given(each) else LEFT_OUT for each in eras)
        return now and before and Maybe(of=Formerly(now=now, before=before), keep_empty=True)

    def _value(self, path: str, samples: Sequence[Sample]) -> Source | None:
        present = given(samples)
        if all(isinstance(sample.value, dict) for sample in present):
            source = self._object(samples)
        elif all(isinstance(sample.value, list) for sample in present):
            source = self._list(path, samples)
        else:
            source = self._scalar(path, samples)
        if source is None or len(present) == len(samples):
            return source
        return Maybe(of=source, keep_empty=any(values.is_empty(each.value) for each in present))

    def _object(self, samples: Sequence[Sample]) -> Source | None:
        """Only the task's own objects are passed on whole; others go field by field."""
        if all(sample.value == {} for sample in samples):
            return Constant(value={})
        wholes = (
            each for each in self._direct(samples) if isinstance(each, Input | Item | Element)
        )
        return next((each for each in wholes if _same_types(each, samples)), None)

    def _list(self, path: str, samples: Sequence[Sample]) -> Source | None:
        present = given(samples)
        if all(sample.value == [] for sample in samples):
            return Constant(value=[])
        argument = Argument(path, samples)
        if whole := [each for each in self._direct(samples) if _same_types(each, samples)]:
            return argument.ordered(whole)[0]
        wholes = candidates.lists(witnesses(samples)[0].memory, self._places)
        for source in argument.ordered([each for each in wholes if _as_long(each, samples)]):
            elements = [
                Sample(value, memory.holding(element), visit)
                for items, memory, visit in present
                for value, element in zip(items, source.read(memory) if items else (), strict=True)
            ]
            make = self._whole(f"{path}/*", elements) if elements else None
            if make and any(isinstance(part, Element) for part in make.parts()):
                return Each(of=source, make=make)
        if len(present) < len(samples) or len({len(sample.value) for sample in present}) > 1:
            return None
        items = [
            self._whole(f"{path}/{at}", [each._replace(value=each.value[at]) for each in present])
            for at in range(len(present[0].value))
        ]
        return Array(items=tuple(filter(None, items))) if all(items) else None

    def _whole(self, path: str, samples: Sequence[Sample]) -> Source | None:
        source = self._value(path, samples)
        if source is None and all(isinstance(sample.value, dict) for sample in samples):
            nested = self._fields(path, samples)
            return None if nested.holes else Object(fields=nested.sources)
        return source

    def _scalar(self, path: str, samples: Sequence[Sample]) -> Source | None:
        argument = Argument(path, samples)
        constant = is_constant(samples)
        if not self._choose:
            if constant:
                return Constant(value=samples[0].value)
            source = next(chain(self._direct(samples), self._derived(path, samples)), None)
            return source or self._made(argument, samples)
        habits = self._habits.setdefault(names.last_name(path), [])
        source = self._constant(argument, habits) if constant else self._varying(argument, samples)
        if source is not None and not isinstance(source, Agreed):
            habits.append(source)
        return source and _converted(source, argument.samples)

    def _varying(self, argument: Argument, samples: Sequence[Sample]) -> Source | None:
        sources = list(self._direct(samples))
        if not (sources and argument.distinctive):
            sources += self._derived(argument.path, samples)
        usual = [each for each in sources if each in self._habits[names.last_name(argument.path)]]
        # A string that an earlier request put together is made anew, as its parts may have changed.
        if sources and all(isinstance(each, Request) for each in sources):
            text = texts.template(argument.samples, self._places, argument.ordered)
            if text and explains(text, samples):
                return text
        if sources:
            return argument.best(argument.offered(sources) or usual or sources)
        return self._made(argument, samples)

    def _constant(self, argument: Argument, habits: list[Source]) -> Source | None:
        samples, value = argument.samples, argument.samples[0].value
        sources = [*self._direct(samples), *self._derived(argument.path, samples)]
        usual = [each for each in habits if not isinstance(each, Fresh) and explains(each, samples)]
        if offered := argument.offered(sources):
            return argument.best(offered)
        if usual and (argument.recordings < 3 or argument.resent or isinstance(usual[0], Constant)):
            return usual[0]
        source = argument.best_for_constant(sources)
        if source is None or (isinstance(source, Agreed) and isinstance(source.of, Constant)):
            source = self._made(argument, samples) or source
        if source is not None:
            return source
        # One recording cannot show that a value is fixed, so only a plain word passes for that.
        doubtful = argument.recordings == 1 and names.is_distinctive(value)
        if doubtful and not names.is_plain(value) and not usual:
            return None
        return None if CREDENTIAL.search(str(value)) else Constant(value=value)

    def _made(self, argument: Argument, samples: Sequence[Sample]) -> Source | None:
        """A string that is put together, a difference, or a value that is made up."""
        text = texts.template(argument.samples, self._places, argument.ordered)
        if text and explains(text, samples):
            return text
        if len(argument.samples) < len(samples):
            return None
        value, memory, _ = samples[0]
        proposed = candidates.shortfalls(value, memory, self._places)
        if differences := [each for each in proposed if explains(each, samples)]:
            if is_constant(samples):
                return agreed(Constant(value=value), differences)
            return argument.best(differences)
        return fresh(argument.path, samples, inputs_named=self._inputs_named)

    def _direct(self, samples: Sequence[Sample]) -> Iterator[Source]:
        proposed = (
            source
            for value, memory, _ in witnesses(samples)
            for source in candidates.direct(value, memory, self._places)
        )
        return (source for source in distinct(proposed) if explains(source, samples))

    def _derived(self, path: str, samples: Sequence[Sample]) -> Iterator[Source]:
        proposed = (
            source
            for value, memory, _ in witnesses(samples)
            for source in candidates.derived(path, value, memory, self._places)
        )
        return (source for source in distinct(proposed) if explains(source, samples))


def _as_long(source: Source, samples: Sequence[Sample]) -> bool:
    for value, memory, _ in samples:
        items = source.read(memory)
        if value is ABSENT:
            if not values.is_empty(items):
                return False
        elif not isinstance(items, list) or len(items) != len(value):
            return False
    return True


def _same_types(source: Source, samples: Sequence[Sample]) -> bool:
    return all(source.read(memory) == value for value, memory, _ in given(samples))


def _converted(source: Source, samples: Sequence[Sample]) -> Source:
    """A number that the request spells as a string, or the reverse."""
    kinds = {values.kind_of(sample.value) for sample in samples}
    if isinstance(source, Fresh) or _same_types(source, samples):
        return source
    if kinds == {"string"}:
        return Converted(of=source, to="string")
    return Converted(of=source, to="number") if kinds == {"number"} else source
