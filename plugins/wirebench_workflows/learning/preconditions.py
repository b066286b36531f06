"""Learns what held of a request's data in every recording, and may have been part of the task.

The recordings cannot show whether it was, so a run stops where it does not hold.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial, reduce
from itertools import product

from msgspec import structs

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.ranking import list_of, origin
from wirebench_workflows.learning.samples import Sample, distinct, read
from wirebench_workflows.learning.traces import Visit, grouped, sends
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.base import BaseSource, Condition
from wirebench_workflows.machine.checks import Has, NewField, Place, Present
from wirebench_workflows.machine.composed import Agreed, Array, Each, Maybe, Object, Pick
from wirebench_workflows.machine.computed import Call, Count, Joined, Sum, Text, call
from wirebench_workflows.machine.driver import Action, Machine, items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import Constant, Field, Fresh, Input, StepReply, StepRequest

_ENOUGH_CHOICES = 3
_NEAR = timedelta(366)
_ROW = re.compile(r"(.*)/(?:0|-1)(?=/|$)")
_ENDS: dict[Place, str] = {"at its start": r"^[^\W\d_]+[\W_]", "at its end": r"\.\w+$"}


def with_preconditions(machine: Machine, states: Mapping[Visit, str]) -> Machine:
    current = (visit for visit in states if not visit.before.outdated)
    for name, visits in grouped(current, states.__getitem__).items():
        if (state := machine.states.get(name)) and (action := state.send):
            samples = [Sample(visit.arguments, visit.before, visit) for visit in visits]
            tests = [test for each in action.arguments.values() for test in _alike(each, samples)]
            if not action.safe:
                tests += _same_day(action.arguments, samples)
                tests += _written_back(action.arguments, samples)
                tests += _never_empty(action, samples, machine, states)
            requires = tuple({str(test): test for test in tests}.values())
            machine.states[name] = structs.replace(
                state, send=structs.replace(action, requires=requires)
            )
    return machine


def _alike(source: Source, samples: Sequence[Sample]) -> Iterator[Condition]:
    """The first or the newest row may have been that of one kind, if all that were chosen are.

    Of a list that always had one row, it may have been the only one, or one of all.
    """
    memories = [sample.memory for sample in samples]
    for part in _plain(source).parts():
        row: Pick | StepReply
        if isinstance(part, Pick) and part.equals is None and part.extreme != "only":
            rows, row = part.of, structs.replace(part, path="")
        elif isinstance(part, StepReply) and (found := _ROW.match(part.path)):
            rows, row = part.at(found[1]), part.at(found[0])
        else:
            continue
        if all(Count(of=rows).read(memory) == 1 for memory in memories) and memories[1:]:
            yield Condition(value=Count(of=rows), among=(1,))
        for at, value in (
            values.fields(row.read(memories[0])) if len(samples) >= _ENOUGH_CHOICES else ()
        ):
            field = structs.replace(row, path=row.path + at)
            others = [values.at(each, at) for m in memories for each in items_of(rows.read(m))]
            for test in _traits(field, value, others) if at.count("/") < 2 else ():
                yield from [test] * all(map(test.holds, memories))


def _traits(field: Source, value: Json, others: list[Json]) -> Iterator[Condition]:
    """A flag, a word, a prefix or a file's extension that a value has, and some other lacks."""
    if isinstance(value, bool) or (names.is_plain(value) and " " not in value):
        yield from [Condition(value=field, among=(value,))] * any(it != value for it in others)
    for where, pattern in _ENDS.items() if isinstance(value, str) else ():
        if (end := re.search(pattern, value)) and any(end[0] not in str(it) for it in others):
            has = Has(of=field, part=Constant(value=end[0]), where=where)
            yield Condition(value=has, among=(True,))


def _same_day(fields: Mapping[str, Source], samples: Sequence[Sample]) -> Iterator[Condition]:
    """If all recordings are from one day, a date near it may mean so many days from today."""
    days = {
        datetime.fromtimestamp(step.at, UTC).date() for _, step in sends(s.visit for s in samples)
    }
    fixed = (part.value for part in map(_plain, fields.values()) if isinstance(part, Constant))
    for value, day in product(filter(values.is_date, fixed), days if len(days) == 1 else ()):
        if abs(date.fromisoformat(value[:10]) - day) <= _NEAR:
            yield Condition(value=Fresh(make="date"), among=(day.isoformat(),))


def _never_empty(
    action: Action, samples: Sequence[Sample], machine: Machine, visits: Iterable[Visit]
) -> Iterator[Condition]:
    """No recording shows whether a write that goes with a list is made when the list is empty."""
    memories, fields = [sample.memory for sample in samples], action.arguments
    if any(memory.cursors for memory in memories):
        return
    lists = [rows for source in fields.values() for rows in _lists_in(source)]
    read_steps = (getattr(source, "step", None) for source in machine.sources())
    creates = action.operation.startswith("POST ") or action.step in read_steps
    for name, loop in memories[0].loops.items() if creates else ():
        is_run = {v.recording for v in visits if v.loop == name} >= {
            s.visit.recording for s in samples
        }
        if is_run and isinstance(loop.over, StepReply) and not lists:
            lists.append(loop.rows)
    known = [each for each in lists if all(type(read(each, m)) is list for m in memories)]
    if known:
        every = reduce(partial(call, "chain"), distinct(known))
        if all(read(every, memory) for memory in memories):
            yield Condition(value=Present(of=every), among=(True,))


def _lists_in(source: BaseSource) -> Iterator[Source]:
    """The lists that a value is made from, or that it sums up."""
    if isinstance(source, Sum | Count | Joined | Each) and not isinstance(source.of, Array):
        yield from _lists_in(source.of) if isinstance(source.of, Each) else [source.of]
    elif isinstance(source, Agreed | Call | Text | Object):
        is_chain = getattr(source, "call", "") == "chain"
        inner = [source.of] if isinstance(source, Agreed) else source.inner()
        yield from (rows for part in inner if not is_chain for rows in _lists_in(part))


def _written_back(fields: Mapping[str, Source], samples: Sequence[Sample]) -> Iterator[Condition]:
    """A write that sends back most of a record would lose a field that no recording had."""
    for path, source in ((path, _plain(source)) for path, source in fields.items()):
        parent, _, key = path.rpartition("/")
        if isinstance(source, Each) and isinstance(source.make, Object):
            record, parent = source.of, path
            is_copy = any(_copies(at, _plain(each)) for at, each in source.make.fields.items())
        elif isinstance(source, Field):
            record, is_copy = source.at(source.path.removesuffix(f"/{key}")), _copies(path, source)
        else:
            continue
        pairs = [pair for s in samples for pair in _pairs(record, s.memory, s.value, parent)]
        shares = (2 * len(held.keys() & sent.keys()) > len(held) for held, sent in pairs)
        is_given = isinstance(list_of(origin(record), samples[0].memory), Input)
        if is_copy and pairs and all(shares) and not is_given:
            known = dict.fromkeys(at for held, sent in pairs for at in _paths(held, sent))
            yield Condition(value=NewField(of=record, known=tuple(known)), among=(None,))


def _pairs(record: Source, memory: Memory, arguments: Json, path: str) -> list[tuple[Json, Json]]:
    """Each object that a source gives, with the one that was sent in its place."""
    held, sent = record.read(memory), values.at(arguments, path)
    pairs = zip(held, sent, strict=True) if type(held) is type(sent) is list else [(held, sent)]
    return [pair for pair in pairs if all(isinstance(each, dict) for each in pair)]


def _paths(held: Json, sent: Json, base: str = "") -> Iterator[str]:
    """The paths of a record's fields, also within the objects that were sent back."""
    for key, inner in held.items():
        if isinstance(inner, dict) and isinstance(sent.get(key), dict):
            yield from _paths(inner, sent[key], values.child(base, key))
        else:
            yield values.child(base, key)


def _copies(path: str, source: Source) -> bool:
    """Whether an argument is the service's field of the same name, and no id."""
    if not isinstance(source, Field) or isinstance(source, Input | StepRequest):
        return False
    return source.path.endswith(path[path.rfind("/") :]) and "id" not in names.key_words(path)


def _plain(source: Source) -> Source:
    return _plain(source.of) if isinstance(source, Agreed | Maybe) else source
