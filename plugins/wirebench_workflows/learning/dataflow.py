"""Finds, for each argument of a state's requests, one source that explains every recording."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import structs

from wirebench_workflows import names
from wirebench_workflows.learning import (
    candidates,
    choosing,
    edits,
    formulas,
    structures,
    templates,
)
from wirebench_workflows.learning.fresh import fresh
from wirebench_workflows.learning.links import gathers
from wirebench_workflows.learning.old_values import with_old_value
from wirebench_workflows.learning.ranking import Argument, agreed
from wirebench_workflows.learning.samples import (
    PART,
    Sample,
    explaining,
    explains,
    given,
    inside,
    is_constant,
)
from wirebench_workflows.learning.traces import LearnOptions, Visit, sends
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.composed import Agreed, Formerly, Maybe, Object, Pick
from wirebench_workflows.machine.computed import Converted
from wirebench_workflows.machine.stored import (
    Constant,
    Element,
    Fresh,
    Input,
    Item,
    StepReply,
    StepRequest,
)
from wirebench_workflows.recording import CREDENTIAL

LEFT_OUT = Maybe(of=Constant(value=None))


class Arguments(NamedTuple):
    sources: dict[str, Source]
    unexplained: list[str]
    """The paths of the arguments that no source explains."""


class Explainer:
    """Finds the sources of arguments."""

    def __init__(self, options: LearnOptions) -> None:
        self.indexes, self._inputs_named = options.indexes, options.inputs_named
        self._chosen: dict[str, Source] = {}
        """By argument name, the first source that was chosen. A rare step prefers it."""
        self._parts: dict[Hashable, tuple[Source | None, Sequence[Sample]]] = {}
        self.by_case = False
        """Whether a value may depend on a fact. That comes last, as two states often say more."""

    def arguments(self, visits: Sequence[Visit], known: Mapping[str, Source] = {}) -> Arguments:
        """Explain the arguments of some visits, other than those whose sources are `known`."""
        samples = [Sample(step.arguments, visit.before, visit) for visit, step in sends(visits)]
        sources, unexplained = self._fields("", samples, known)
        wholes = tuple(f"{path}/" for path in sources)
        sent = (path for path in known if given(inside(samples, path)) or visits[0].before.outdated)
        kept = {path: known[path] for path in sent if not path.startswith(wholes)}
        return Arguments(kept | sources, unexplained)

    def _fields(
        self, base: str, samples: Sequence[Sample], known: Mapping[str, Source]
    ) -> Arguments:
        found = Arguments({}, [])
        for key in dict.fromkeys(key for sample in given(samples) for key in sample.value):
            step = values.child("", key)
            inner, path = inside(samples, step), base + step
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
            source = self._object(path, samples)
        elif all(isinstance(sample.value, list) for sample in present):
            source = self._list(path, samples)
        else:
            source = self._scalar(path, samples)
        if source is None and not isinstance(present[0].value, dict):
            source = self._by_case(path, samples)
        if source is None or len(present) == len(samples):
            return source and with_old_value(path, source, samples, self.indexes)
        keep_empty = any(values.is_empty(sample.value) for sample in present)
        maybe = Maybe(of=source, keep_empty=keep_empty)
        absent = (sample for sample in samples if sample.value is values.ABSENT)
        return maybe if all(maybe.read(each.memory) is values.ABSENT for each in absent) else None

    def _object(self, path: str, samples: Sequence[Sample]) -> Source | None:
        """Explain an input, an item or a record as a whole. Other objects go by field."""
        if all(sample.value == {} for sample in samples):
            return Constant(value={})
        copies = (source for source in self._direct(samples) if _same_types(source, samples))
        own = (copy for copy in copies if isinstance(copy, Input | Item | Element))
        if copy := next((copy for copy in own if copy != Input()), None):
            return copy
        return structures.written_back(path, samples, self) if given(samples) == samples else None

    def _list(self, path: str, samples: Sequence[Sample]) -> Source | None:
        """Explain a list as a copy of another, as another reshaped, or item by item."""
        argument = Argument(path, samples)
        copies = [source for source in self._direct(samples) if _same_types(source, samples)]
        single = [copy for copy in copies if not gathers(copy)]
        if is_constant(samples) and (single or not samples[0].value):
            return argument.copied(single) or argument.constant(single)
        if copies and not is_constant(samples):
            return argument.ordered(copies)[0]
        return structures.made_list(path, samples, self)

    def whole(self, path: str, samples: Sequence[Sample]) -> Source | None:
        # The memories are kept with the result, so that their ids stay theirs.
        key = self.by_case, path, tuple((repr(value), id(memory)) for value, memory, _ in samples)
        if key not in self._parts:
            self._parts[key] = None, samples
            source = self._value(path, samples)
            if source is None and all(isinstance(sample.value, dict) for sample in samples):
                nested = self._fields(path, samples, {})
                source = None if nested.unexplained else Object(fields=nested.sources)
                source = source or self._by_case(path, samples)
            self._parts[key] = source, samples
        return self._parts[key][0]

    def _by_case(self, path: str, samples: Sequence[Sample]) -> Source | None:
        is_due = self.by_case and given(samples) == samples
        return choosing.by_case(path, samples, self) if is_due else None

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
            sources += explaining(partial(candidates.derived, argument.path), samples, self.indexes)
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
        path, is_optional = argument.path, argument.samples != samples
        is_varied = not is_constant(samples)
        is_text = all(isinstance(sample.value, str) for sample in argument.samples)
        if is_text:
            found = edits.encoded(path, samples, self) if is_varied and not is_optional else []
            if not found:
                edited = explaining(edits.whole, samples, self.indexes) if is_varied else ()
                text = templates.template(argument, self, is_thorough=False)
                found = [text] if text and explains(text, samples) else []
                found += argument.ordered(list(edited))
            if found:
                return agreed(found[0], found[1:])
        if is_optional:
            return None
        source: Source | None = fresh(path, samples, inputs_named=self._inputs_named)
        if source or is_constant(samples):
            return source or formulas.formula(argument, self.indexes)
        source = choosing.selected(argument, self) or formulas.formula(argument, self.indexes)
        source = source or choosing.found_or_else(argument, self)
        if source or not is_text:
            return source
        if path.count(PART) > 1:
            return templates.joined(path, samples, self)
        found = [each for each in edits.changed(path, samples, self) if explains(each, samples)]
        if found:
            return agreed(found[0], found[1:])
        is_part = path.endswith(PART)
        source = templates.joined(path, samples, self)
        return source or templates.template(argument, self, is_thorough=True, has_gaps=not is_part)

    def _direct(self, samples: Sequence[Sample]) -> Iterator[Source]:
        return explaining(candidates.direct, samples, self.indexes)


def _in_last_reply(source: Source) -> Source | None:
    """For a search of all a step's replies, the plainer source that reads only the last."""
    if not isinstance(source, Pick) or not isinstance(source.of, StepReply):
        return None
    last = StepReply(step=source.of.step, path=source.of.path[2:].removesuffix("/*"))
    if source.of.path == "/*/body":
        return last.at(last.path + source.path)
    return structs.replace(source, of=last) if gathers(source.of) else None


def _same_types(source: Source, samples: Sequence[Sample]) -> bool:
    return all(source.read(memory) == value for value, memory, _ in given(samples))
