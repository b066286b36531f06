"""Finds, for each argument of a state's requests, one source that explains every recording."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, takewhile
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
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.composed import (
    Agreed,
    Array,
    Chained,
    Each,
    Else,
    Filtered,
    Formerly,
    Maybe,
    Object,
    Pick,
)
from wirebench_workflows.machine.computed import Converted, Joined, Sum, Text
from wirebench_workflows.machine.driver import items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import (
    Constant,
    Element,
    Field,
    Fresh,
    Input,
    Item,
    StepReply,
    StepRequest,
    Stored,
)
from wirebench_workflows.machine.values import ABSENT
from wirebench_workflows.recording import CREDENTIAL

LEFT_OUT = Maybe(of=Constant(value=None))

_AMPLE = 3
"""So many different values are not worked out from unrelated ones by chance."""

_Proposer = Callable[[Json, Memory, Indexes], Iterator[Source]]


class Arguments(NamedTuple):
    sources: dict[str, Source]
    unexplained: list[str]
    """The paths of the arguments that no source explains."""


class Explainer:
    """Finds the sources of arguments."""

    def __init__(self, options: LearnOptions) -> None:
        self._indexes, self._inputs_named = options.indexes, options.inputs_named
        self._chosen: dict[str, Source] = {}
        """By argument name, the first source that was chosen. A rare step prefers it."""

    def arguments(self, visits: Sequence[Visit], known: Mapping[str, Source] = {}) -> Arguments:
        """Explain the arguments of some visits, other than those whose sources are `known`."""
        samples = [Sample(step.arguments, visit.before, visit) for visit, step in sends(visits)]
        sources, unexplained = self._fields("", samples, known)
        return Arguments({**known, **sources}, unexplained)

    def _fields(
        self, base: str, samples: Sequence[Sample], known: Mapping[str, Source]
    ) -> Arguments:
        found = Arguments({}, [])
        for key in dict.fromkeys(key for sample in given(samples) for key in sample.value):
            step = values.child("", key)
            inner, path = _inside(samples, step), base + step
            if source := known.get(path) or self._value(path, inner):
                found.sources[step] = source
            elif all(isinstance(sample.value, dict) for sample in given(inner)):
                nested = self._fields(path, inner, known)
                found.sources.update({step + at: source for at, source in nested.sources.items()})
                found.unexplained.extend(nested.unexplained)
            elif changed := self._changed(path, inner):
                found.sources[step] = changed
            else:
                found.unexplained.append(path)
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
        if is_constant(samples) and (single or not samples[0].value):
            return argument.copied(single) or argument.constant(single)
        if copies and not is_constant(samples):
            return argument.ordered(copies)[0]
        memory = candidates.representatives(samples)[0].memory
        wholes = argument.ordered(list(candidates.lists(memory, self._indexes)))
        if each := next(filter(None, (self._reshaped(path, w, samples) for w in wholes)), None):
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
        """A request that sets a record's field may also have meant to keep what else it holds.

        No recording tells, if the field was always empty or 0, or held only items of one kind.
        """
        name, (value, memory, _) = names.last_name(path), samples[0]
        for root, _ in self._indexes.roots(memory):
            old = root.at(f"/body/{name}" if isinstance(root, StepReply) else f"/{name}")
            used = (
                part.at(part.path.split("/*")[0])
                for part in source.parts()
                if isinstance(part, Field)
            )
            if old in used or not isinstance(root, Item | StepReply):
                continue
            read = [old.read(sample.memory) for sample in samples]
            if all(values.number_of(each) == 0 for each in read) and not isinstance(value, list):
                return agreed(source, [Sum(of=Array(items=(old, source)))])
            if isinstance(value, list) and all(each is None or type(each) is list for each in read):
                kept = (Chained(of=rest, then=source) for rest in self._others(old, samples))
                return agreed(source, list(kept))
        return source

    def _others(self, rows: Stored, samples: Sequence[Sample]) -> Iterator[Source]:
        """The items of a list that are unlike all that the recordings had in it."""
        filled = [sample.memory for sample in samples if rows.read(sample.memory)]
        kinds = candidates.subsets(rows, filled[0], self._indexes) if filled else ()
        named = (
            k for k in kinds if all(type(getattr(p, "value", 0)) is not bool for p in k.parts())
        )
        rests = (Filtered(of=rows, take=kind.skip, skip=kind.take) for kind in named)
        found = [rest for rest in rests if not any(map(rest.read, filled))] if filled else [rows]
        return distinct(sorted(found, key=lambda rest: Constant in map(type, rest.parts())))

    def _reshaped(self, path: str, source: Source, samples: Sequence[Sample]) -> Source | None:
        pairs = [(each, source.read(each.memory) or []) for each in samples]
        if any(type(own) is not list or len(own) != len(each.value or []) for each, own in pairs):
            return None
        elements = [
            Sample(value, memory.holding(element), visit)
            for (items, memory, visit), own in pairs
            for value, element in zip(items or [], own, strict=True)
        ]
        make = self._whole(f"{path}/*", elements) if elements else None
        uses_element = make and any(isinstance(part, Element) for part in make.parts())
        return Each(of=source, make=make) if make and uses_element else None

    def _edited(self, path: str, whole: Source, samples: Sequence[Sample]) -> Source | None:
        """Explain a list as all or some of another's items, and perhaps more at its end."""
        old = [whole.read(sample.memory) for sample in samples]
        if not isinstance(whole, Field) or not all(type(items) is list for items in old):
            return None
        kept = [
            items if new[: len(items)] == items else list(takewhile(items.__contains__, new))
            for (new, _, _), items in zip(samples, old, strict=True)
        ]
        if not any(kept):
            return None
        parts = [s._replace(value=own) for s, own in zip(samples, kept, strict=True)]
        rest = [s._replace(value=s.value[len(own) :]) for s, own in zip(samples, kept, strict=True)]
        start = whole if kept == old else self._some(whole, parts)
        if not start or not any(sample.value for sample in rest):
            return start
        return (added := self._list(path, rest)) and Chained(of=start, then=added)

    def _some(self, whole: Stored, samples: Sequence[Sample]) -> Source | None:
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
            nested = self._fields(path, samples, {})
            return None if nested.unexplained else Object(fields=nested.sources)
        return source

    def _scalar(self, path: str, samples: Sequence[Sample]) -> Source | None:
        argument, name = Argument(path, samples), names.last_name(path)
        familiar = self._chosen.get(name) if argument.recordings < 3 else None
        if familiar and _same_types(familiar, samples) and explains(familiar, samples):
            return familiar
        source = self._choice(argument, samples)
        if source is None or isinstance(source, Fresh):
            return source
        if not _same_types(source, samples):  # A number is spelled as a string, or the reverse.
            is_text = isinstance(argument.samples[0].value, str)
            return Converted(of=source, to="string" if is_text else "number")
        if not isinstance(source, Agreed) and argument.recordings > 2:
            self._chosen.setdefault(name, source)
        return source

    def _choice(self, argument: Argument, samples: Sequence[Sample]) -> Source | None:
        sources, value = list(self._direct(samples)), samples[0].value
        sources = [source for source in sources if _in_last_reply(source) not in sources]
        is_sent = bool(sources) and all(isinstance(source, StepRequest) for source in sources)
        if is_constant(samples) or is_sent or not (sources and argument.distinctive):
            sources += self._explaining(partial(candidates.derived, argument.path), samples)
        if not is_constant(samples):
            # Build a string from its parts, which may have changed, rather than copy a request's.
            source = self._computed(argument, samples) if is_sent or not sources else None
            return source or argument.best(sources)
        source = argument.copied(sources) or self._computed(argument, samples)
        # One recording cannot show that a value is constant, unless it is a plain word.
        doubtful = argument.recordings == 1 and argument.distinctive and not names.is_plain(value)
        return (
            source
            if source or doubtful or CREDENTIAL.search(str(value))
            else argument.constant(sources)
        )

    def _computed(self, argument: Argument, samples: Sequence[Sample]) -> Source | None:
        """Explain a value that is not simply copied from one place."""
        is_ample = len({repr(sample.value) for sample in samples}) >= _AMPLE
        edits = argument.ordered(list(self._explaining(candidates.edits, samples)) * is_ample)
        text = templates.template(argument.samples, self._indexes, argument.ordered)
        if texts := edits + ([text] if text and explains(text, samples) else []):
            return agreed(texts[0], texts[1:])
        if len(argument.samples) < len(samples):
            return None
        propose = partial(candidates.arithmetic, argument.path, is_ample=is_ample)
        found = argument.ordered(list(self._explaining(propose, samples)))
        if found:
            found = [Constant(value=samples[0].value)] * is_constant(samples) + found
            return agreed(found[0], found[1:])
        fresh = candidates.fresh(argument.path, samples, inputs_named=self._inputs_named)
        if fresh or is_constant(samples):
            return fresh
        return self._either(argument, samples) or self._lines(argument.path, samples)

    def _lines(self, path: str, samples: Sequence[Sample]) -> Source | None:
        """Explain a text as a line for each item of a list."""
        texts = [sample.value for sample in samples]
        if not all(type(text) is str for text in texts) or len({t.count("\n") for t in texts}) < 2:
            return None
        lines = self._list(path, [each._replace(value=each.value.splitlines()) for each in samples])
        ending = ("\n",) * texts[0].endswith("\n")
        text = lines and Text(pieces=(Joined(of=lines, separator="\n"), *ending))
        return text if text and explains(text, samples) else None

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
            made = (s for s in self._direct(rest) if isinstance(origin(s), StepReply))
            others = [
                s for s in made if indirection(s) == 0 and getattr(origin(s), "step", 0) != step
            ]
            others = [s for s in others if key and getattr(s, "equals", None) == key] or others
            if others and is_asked:
                return Else(of=first, otherwise=Argument(argument.path, rest).ordered(others)[0])
            is_default = len({id(s.memory.inputs) for s in rest}) > 1 and is_constant(rest)
            if is_default and step is None and argument.affinity(first) >= 2:
                return Else(of=first, otherwise=Constant(value=rest[0].value))
        return None

    def _direct(self, samples: Sequence[Sample]) -> Iterator[Source]:
        return self._explaining(candidates.direct, samples)

    def _explaining(self, propose: _Proposer, samples: Sequence[Sample]) -> Iterator[Source]:
        examples = candidates.representatives(samples)
        proposed = (propose(value, memory, self._indexes) for value, memory, _ in examples)
        found = distinct(chain(*proposed))
        if len({sample.visit.recording for sample in samples}) < 3:
            # A reply's last, least or greatest row fits few recordings by chance.
            found = (s for s in found if index_in(s) != -1 and getattr(s, "equals", s) is not None)
        return (candidates.narrowed(each, samples) for each in found if explains(each, samples))


def _in_last_reply(source: Source) -> Source | None:
    """For a search of all a step's replies, the plainer source that reads only the last."""
    if not isinstance(source, Pick) or not isinstance(source.of, StepReply):
        return None
    last = StepReply(step=source.of.step, path=source.of.path[2:].removesuffix("/*"))
    if source.of.path == "/*/body":
        return last.at(last.path + source.path)
    return structs.replace(source, of=last) if gathers(source.of) else None


def _inside(samples: Sequence[Sample], path: str) -> list[Sample]:
    return [sample._replace(value=values.at(sample.value, path)) for sample in samples]


def _same_types(source: Source, samples: Sequence[Sample]) -> bool:
    return all(source.read(memory) == value for value, memory, _ in given(samples))
