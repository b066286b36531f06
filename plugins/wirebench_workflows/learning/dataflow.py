"""Finds, for each argument of a state's requests, one source that explains every recording."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from msgspec import structs

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import candidates, templates
from wirebench_workflows.learning.candidates import Sample, distinct, explains, given, is_constant
from wirebench_workflows.learning.decisions import filter_of
from wirebench_workflows.learning.facts import Case
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.links import gathers
from wirebench_workflows.learning.ranking import Argument, agreed, index_in, indirection, origin
from wirebench_workflows.learning.traces import LearnOptions, Visit, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import (
    Agreed,
    Array,
    Chained,
    Constant,
    Converted,
    Cut,
    Each,
    Element,
    Else,
    Field,
    Filtered,
    Formerly,
    Fresh,
    Input,
    Item,
    Maybe,
    Object,
    Pick,
    Source,
    StepReply,
    StepRequest,
    Sum,
)
from wirebench_workflows.machine.values import ABSENT
from wirebench_workflows.recording import CREDENTIAL

LEFT_OUT = Maybe(of=Constant(value=None))

_Proposer = Callable[[Json, Memory, Indexes], Iterator[Source]]


class Arguments(NamedTuple):
    sources: dict[str, Source]
    unexplained: list[str]
    """The paths of the arguments that no source explains."""


class Explainer:
    """Finds the sources of arguments.

    Without `choose` it takes the first that fits, as a merge only needs to know that one exists.
    """

    def __init__(self, options: LearnOptions, *, choose: bool) -> None:
        self._indexes = options.indexes
        self._choose = choose
        self._inputs_named = options.inputs_named
        self._chosen: dict[str, list[Source]] = {}
        """By argument name, the sources chosen so far. A branch seen only once prefers them."""

    def arguments(self, visits: Sequence[Visit]) -> Arguments:
        samples = [Sample(step.arguments, visit.before, visit) for visit, step in sends(visits)]
        return self._fields("", samples)

    def _fields(self, base: str, samples: Sequence[Sample]) -> Arguments:
        found = Arguments({}, [])
        for key in dict.fromkeys(key for sample in given(samples) for key in sample.value):
            step = values.child("", key)
            inner = _inside(samples, step)
            source = self._value(base + step, inner)
            if source is not None:
                found.sources[step] = source
            elif all(isinstance(sample.value, dict) for sample in given(inner)):
                nested = self._fields(base + step, inner)
                found.sources.update({step + path: nested.sources[path] for path in nested.sources})
                found.unexplained.extend(nested.unexplained)
            elif changed := self._changed(base + step, inner):
                found.sources[step] = changed
            else:
                found.unexplained.append(base + step)
        return found

    def _changed(self, path: str, samples: Sequence[Sample]) -> Source | None:
        """Explain an argument whose source changed, or that came or went, with the service."""
        groups = [
            [sample for sample in samples if sample.memory.outdated is old] for old in (False, True)
        ]
        if not all(groups):
            return None
        now, before = (self._value(path, group) if given(group) else LEFT_OUT for group in groups)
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
            return source and self._with_old_value(path, source, samples)
        return Maybe(of=source, keep_empty=any(values.is_empty(sample.value) for sample in present))

    def _object(self, samples: Sequence[Sample]) -> Source | None:
        """Explain an object as a whole, if it is an input or an item. Others go by field."""
        if all(sample.value == {} for sample in samples):
            return Constant(value={})
        copies = (source for source in self._direct(samples) if _same_types(source, samples))
        own = (copy for copy in copies if isinstance(copy, Input | Item | Element))
        return next((copy for copy in own if copy != Input()), None)

    def _list(self, path: str, samples: Sequence[Sample]) -> Source | None:
        """Explain a list as a copy of another, as another reshaped, or item by item."""
        present = given(samples)
        argument = Argument(path, samples)
        copies = [source for source in self._direct(samples) if _same_types(source, samples)]
        single = [copy for copy in copies if not gathers(copy)]
        if is_constant(samples) and self._choose and (source := argument.best_for_constant(single)):
            return source
        if all(sample.value == [] for sample in samples):
            return Constant(value=[])
        if copies and not is_constant(samples):
            return argument.ordered(copies)[0]
        memory = candidates.representatives(samples)[0].memory
        wholes = argument.ordered(list(candidates.lists(memory, self._indexes)))
        for source in (whole for whole in wholes if _as_long(whole, samples)):
            if each := self._reshaped(path, source, present):
                return each
        array = None
        if len(present) == len(samples) and len({len(sample.value) for sample in present}) == 1:
            steps = [f"/{index}" for index in range(len(present[0].value))]
            items = [self._whole(path + step, _inside(present, step)) for step in steps]
            array = Array(items=tuple(filter(None, items))) if all(items) else None
            if array and all(index_in(origin(item)) is None for item in array.items):
                return array
        edits = (self._edited(path, whole, samples) for whole in wholes if present == samples)
        return next(filter(None, edits), array)

    def _with_old_value(self, path: str, source: Source, samples: Sequence[Sample]) -> Source:
        """If a record's field was always empty or 0, a request may have added to it, or set it."""
        name, is_list = names.last_name(path), isinstance(samples[0].value, list)
        for root, _ in self._indexes.roots(samples[0].memory) if self._choose else ():
            old = root.at(f"/body/{name}" if isinstance(root, StepReply) else f"/{name}")
            read = [old.read(sample.memory) for sample in samples]
            is_empty = all(each == [] if is_list else values.number_of(each) == 0 for each in read)
            if is_empty and isinstance(root, Item | StepReply) and old not in source.parts():
                added = (
                    Chained(of=old, then=source) if is_list else Sum(of=Array(items=(old, source)))
                )
                return agreed(source, [added])
        return source

    def _reshaped(self, path: str, source: Source, samples: Sequence[Sample]) -> Source | None:
        elements = [
            Sample(value, memory.holding(element), visit)
            for items, memory, visit in samples
            for value, element in zip(items, source.read(memory) if items else (), strict=True)
        ]
        make = self._whole(f"{path}/*", elements) if elements else None
        uses_element = make and any(isinstance(part, Element) for part in make.parts())
        return Each(of=source, make=make) if make and uses_element else None

    def _edited(self, path: str, whole: Source, samples: Sequence[Sample]) -> Source | None:
        """Explain a list as another with items added at its end, or as some of another's items."""
        old = [whole.read(sample.memory) for sample in samples]
        if not isinstance(whole, Field) or not any(old) or not all(type(o) is list for o in old):
            return None
        pairs = list(zip(samples, old, strict=True))
        if all(sample.value[: len(items)] == items for sample, items in pairs):
            rest = [sample._replace(value=sample.value[len(items) :]) for sample, items in pairs]
            added = self._list(path, rest)
            return added and Chained(of=whole, then=added)
        if not all(each in items for sample, items in pairs for each in sample.value):
            return None
        start, star, field = whole.path.rpartition("/*")
        rows, field = (whole.at(start), field) if star else (whole, "")
        cases = [
            Case(memory.holding(row), values.at(row, field) in kept)
            for kept, memory, _ in samples
            for row in items_of(rows.read(memory))
        ]
        if (found := filter_of(cases, rows, self._indexes)) is None:
            return None
        some = Filtered(of=rows, take=found[0], skip=found[1])
        source = Each(of=some, make=Element(path=field)) if field else some
        return source if explains(source, samples) else None

    def _whole(self, path: str, samples: Sequence[Sample]) -> Source | None:
        source = self._value(path, samples)
        if source is None and all(isinstance(sample.value, dict) for sample in samples):
            nested = self._fields(path, samples)
            return None if nested.unexplained else Object(fields=nested.sources)
        return source

    def _scalar(self, path: str, samples: Sequence[Sample]) -> Source | None:
        argument = Argument(path, samples)
        constant = is_constant(samples)
        if not self._choose:
            if constant:
                return Constant(value=samples[0].value)
            source = next(chain(self._direct(samples), self._derived(path, samples)), None)
            return source or self._computed(argument, samples)
        chosen = self._chosen.setdefault(names.last_name(path), [])
        source = self._constant(argument, chosen) if constant else self._varying(argument, samples)
        if source is not None and not isinstance(source, Agreed):
            chosen.append(source)
        return source and _converted(source, argument.samples)

    def _varying(self, argument: Argument, samples: Sequence[Sample]) -> Source | None:
        sources = self._plainest(samples)
        if not (sources and argument.distinctive):
            sources += self._derived(argument.path, samples)
        chosen = self._chosen[names.last_name(argument.path)]
        familiar = [source for source in sources if source in chosen]
        # Build a string from its parts, which may have changed, rather than copy it from a request.
        only_sent = sources and all(isinstance(source, StepRequest) for source in sources)
        if only_sent and (text := self._text(argument, samples)):
            return text
        if sources:
            return argument.best(argument.offered(sources) or familiar or sources)
        return self._computed(argument, samples)

    def _constant(self, argument: Argument, chosen: list[Source]) -> Source | None:
        samples, value = argument.samples, argument.samples[0].value
        sources = [*self._plainest(samples), *self._derived(argument.path, samples)]
        if argument.recordings > 2 and names.is_plain(value):  # Any message may have such a word.
            sources = [source for source in sources if not isinstance(source, Cut)]
        familiar = [old for old in chosen if not isinstance(old, Fresh) and explains(old, samples)]
        if offered := argument.offered(sources):
            return argument.best(offered)
        is_rare = argument.recordings < 3
        if familiar and (is_rare or argument.resent or isinstance(familiar[0], Constant)):
            return familiar[0]
        source = argument.best_for_constant(sources)
        if source is None or (isinstance(source, Agreed) and isinstance(source.of, Constant)):
            source = self._computed(argument, samples) or source
        if source is not None:
            return source
        # One recording cannot show that a value is constant, so only a plain word is taken for one.
        doubtful = argument.recordings == 1 and names.is_distinctive(value)
        if doubtful and not names.is_plain(value) and not familiar:
            return None
        return None if CREDENTIAL.search(str(value)) else Constant(value=value)

    def _computed(self, argument: Argument, samples: Sequence[Sample]) -> Source | None:
        """Explain a value that is not simply copied from one place."""
        if text := self._text(argument, samples):
            return text
        if len(argument.samples) < len(samples):
            return None
        worked_out = list(self._explaining(partial(candidates.arithmetic, argument.path), samples))
        if worked_out and is_constant(samples):
            return agreed(Constant(value=samples[0].value), worked_out)
        if worked_out:
            return argument.best(worked_out)
        if fresh := candidates.fresh(argument.path, samples, inputs_named=self._inputs_named):
            return fresh
        if is_constant(samples):
            return None
        tables = [table for table in candidates.tables(samples) if explains(table, samples)]
        table = agreed(tables[0], tables[1:]) if tables else None
        return self._either(argument, samples) or table

    def _either(self, argument: Argument, samples: Sequence[Sample]) -> Source | None:
        """Explain a value as one that was found or given, or where there is none, as another."""
        proposed = (candidates.direct(v, memory, self._indexes) for v, memory, _ in samples[:12])
        for first in argument.ordered(list(distinct(chain(*proposed)))):
            root = origin(first)
            step = root.step if isinstance(root, StepReply) and root.nth in (-1, "all") else None
            is_asked = all(step in sample.memory.requests for sample in samples)
            key = first.equals if isinstance(first, Pick) else None
            is_plain = key or (first is root and not index_in(first))
            if not is_plain or not (is_asked or isinstance(root, Input | Item | Element)):
                continue
            either = Else(of=first, otherwise=first)
            rest = [sample for sample in samples if either.first(sample.memory) is ABSENT]
            found = [sample for sample in samples if either.first(sample.memory) is not ABSENT]
            if not rest or not explains(first, found):
                continue
            others = [s for s in self._direct(rest) if indirection(s) == 0 and _is_made(s, step)]
            others = [s for s in others if key and getattr(s, "equals", None) == key] or others
            if others and is_asked:
                return Else(of=first, otherwise=Argument(argument.path, rest).best(others))
            if len(rest) > 1 and is_constant(rest) and argument.affinity(first) >= 2:
                return Else(of=first, otherwise=Constant(value=rest[0].value))
        return None

    def _text(self, argument: Argument, samples: Sequence[Sample]) -> Source | None:
        text = templates.template(argument.samples, self._indexes, argument.ordered)
        return text if text and explains(text, samples) else None

    def _direct(self, samples: Sequence[Sample]) -> Iterator[Source]:
        return self._explaining(candidates.direct, samples)

    def _plainest(self, samples: Sequence[Sample]) -> list[Source]:
        sources = list(self._direct(samples))
        return [source for source in sources if _in_last_reply(source) not in sources]

    def _derived(self, path: str, samples: Sequence[Sample]) -> Iterator[Source]:
        return self._explaining(partial(candidates.derived, path), samples)

    def _explaining(self, propose: _Proposer, samples: Sequence[Sample]) -> Iterator[Source]:
        examples = candidates.representatives(samples)
        proposed = (propose(value, memory, self._indexes) for value, memory, _ in examples)
        found = distinct(chain(*proposed))
        if len({sample.visit.recording for sample in samples}) < 3:
            found = (source for source in found if not _is_by_rank(source))
        return (candidates.narrowed(each, samples) for each in found if explains(each, samples))


def _is_by_rank(source: Source) -> bool:
    """Whether it is a reply's last, least or greatest row, which fit few recordings by chance."""
    is_extreme = isinstance(source, Pick) and source.equals is None
    return isinstance(origin(source), StepReply) and (is_extreme or index_in(source) == -1)


def _in_last_reply(source: Source) -> Source | None:
    """For a search of all a step's replies, the plainer source that reads only the last."""
    if not isinstance(source, Pick) or not isinstance(source.of, StepReply):
        return None
    last = StepReply(step=source.of.step, path=source.of.path[2:].removesuffix("/*"))
    if source.of.path == "/*/body":
        return last.at(last.path + source.path)
    return structs.replace(source, of=last) if gathers(source.of) else None


def _is_made(source: Source, sought: str | None) -> bool:
    """Whether a source is in the reply of another step than the one that found nothing."""
    root = origin(source)
    return isinstance(root, StepReply) and root.step != sought


def _inside(samples: Sequence[Sample], path: str) -> list[Sample]:
    return [sample._replace(value=values.at(sample.value, path)) for sample in samples]


def _as_long(source: Source, samples: Sequence[Sample]) -> bool:
    """Whether a source gives a list of the same length as each sample."""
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
    """Wrap a source whose number the request spells as a string, or the reverse."""
    kinds = {values.kind_of(sample.value) for sample in samples}
    if isinstance(source, Fresh) or _same_types(source, samples):
        return source
    if kinds == {"string"}:
        return Converted(of=source, to="string")
    return Converted(of=source, to="number") if kinds == {"number"} else source
