"""Doubts a request that sets a field of a record, where it may have been meant to add to it."""

import re
from collections.abc import Iterator, Sequence

from wirebench_workflows import names
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.ranking import agreed
from wirebench_workflows.learning.samples import Sample, distinct
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.base import Condition
from wirebench_workflows.machine.checks import Among
from wirebench_workflows.machine.composed import Array, Filtered
from wirebench_workflows.machine.computed import Sum, call
from wirebench_workflows.machine.driver import items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import Constant, Element, Field, Item, StepReply, Stored


def with_old_value(
    path: str, source: Source, samples: Sequence[Sample], indexes: Indexes
) -> Source:
    """A request that sets a record's field may also have meant to keep what else it holds.

    No recording tells, if the field was always empty or 0, or held only items of one kind.
    """
    name, (value, memory, _) = names.last_name(path), samples[0]
    adds = re.search(rf"/POST .*/{re.escape(name)}/?$", samples[0].visit.label)
    for root, _ in () if adds else indexes.roots(memory):
        old = root.at(f"/body/{name}" if isinstance(root, StepReply) else f"/{name}")
        used = (
            part.at(part.path.split("/*")[0]) for part in source.parts() if isinstance(part, Field)
        )
        if old in used or not isinstance(root, Item | StepReply):
            continue
        read = [old.read(sample.memory) for sample in samples]
        if all(values.number_of(each) == 0 for each in read) and not isinstance(value, list):
            return agreed(source, [Sum(of=Array(items=(old, source)))])
        if isinstance(value, list) and all(each is None or type(each) is list for each in read):
            kept = (call("chain", rest, source) for rest in _others(old, samples, indexes))
            return agreed(source, list(kept))
    return source


def _others(rows: Stored, samples: Sequence[Sample], indexes: Indexes) -> Iterator[Source]:
    """The items of a list that are unlike all that the recordings had in it."""
    filled = [sample.memory for sample in samples if rows.read(sample.memory)]
    kinds = _kinds(rows, filled[0], indexes) if filled else ()
    named = (k for k in kinds if all(type(getattr(p, "value", 0)) is not bool for p in k.parts()))
    rests = (Filtered(of=rows, take=kind.skip, skip=kind.take) for kind in named)
    found = [rest for rest in rests if not any(map(rest.read, filled))] if filled else [rows]
    return distinct(sorted(found, key=lambda rest: Constant in map(type, rest.parts())))


def _kinds(rows: Stored, memory: Memory, indexes: Indexes) -> Iterator[Filtered]:
    """Propose the rows that have a word, or a value of the task."""
    items = [] if "*" in rows.path else items_of(rows.read(memory))
    for by, key in (field for item in items for field in values.fields(item)):
        words = [Constant(value=key)] * (names.is_plain(key) or isinstance(key, bool))
        for match in indexes.keys(memory).get(values.identity(key)) or words:
            test = Among(of=Element(path=by), within=match)
            take, skip = ((Condition(value=test, among=(holds,)),) for holds in (True, False))
            yield Filtered(of=rows, take=take, skip=skip)
