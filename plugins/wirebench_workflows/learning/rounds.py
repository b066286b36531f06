"""Finds where each round of a loop ends, and puts the loop's head there.

A round then always leads to the head, however it went, and the head alone asks for another item.
After the loop's end, its last item is no longer known.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TypeAlias

from msgspec import structs

from wirebench_workflows import names
from wirebench_workflows.learning.indexes import holds
from wirebench_workflows.learning.links import run_of
from wirebench_workflows.learning.traces import Trace, Visit, end_label, grouped, linked, take_label
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Loop
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.machine.stored import Item, StepFailure

_Pass: TypeAlias = list[int]
"""Where in a trace the items of one list are taken."""


def with_heads(traces: Sequence[Trace], loops: Mapping[str, Loop]) -> list[Trace]:
    """The traces with a head before each item and after the last, and an end after each loop."""
    firsts = {visit.loop: None for trace in traces for visit in trace if visit.loop}
    before = {name: sum(_taken_before(name, trace) for trace in traces) for name in firsts}
    for name in sorted(firsts, key=before.__getitem__):
        rounds = _Rounds(name, loops[name], traces)
        traces = [linked(list(rounds.marked(trace))) for trace in traces]
    for trace in traces:
        closed: set[str] = set()
        for visit in trace:
            closed = (closed | {n for n in loops if visit.label == end_label(n)}) - {visit.loop}
            for side in ("before", "after") if closed else ():
                memory = getattr(visit, side)
                cursors = {name: at for name, at in memory.cursors.items() if name not in closed}
                setattr(visit, side, structs.replace(memory, cursors=cursors))
    return list(traces)


def _taken_before(name: str, trace: Trace) -> int:
    """How many other loops have begun when one does."""
    return next((len(visit.before.cursors) for visit in trace if visit.loop == name), 0)


class _Rounds:
    def __init__(self, name: str, loop: Loop, traces: Sequence[Trace]) -> None:
        self._name, self._loop = name, loop
        passes = [(trace, takes) for trace in traces for takes in self._passes(trace)]
        whole = [trace[a:b] for trace, takes in passes for a, b in pairwise(takes)]
        self._entries = {trace[takes[0] - 1].key for trace, takes in passes}
        self._pairs = {(a.key, b.label) for visits in whole for a, b in pairwise(visits)}
        self._lasts = {visits[-1].key for visits in whole}
        # A step is outside if it is in no whole round, and precedes the loop or always follows it.
        after = [{visit.label for visit in trace[takes[-1] :]} for trace, takes in passes]
        earlier = {v.label for t in traces for takes in self._passes(t)[:1] for v in t[: takes[0]]}
        always = set.intersection(*after) if whole else set()
        self._body = {visit.label for visits in whole for visit in visits}
        self._always = always - self._body
        self._outside = (earlier | always) - self._body
        self._ends = {trace[self._end(trace, takes[-1])] for trace, takes in passes}
        # Lists of one do not show which steps come again, but each fault of an error is mended.
        self._again = "more" if whole or isinstance(loop.over, StepFailure) else "last"

    def _passes(self, trace: Trace) -> list[_Pass]:
        def run(at: int) -> Hashable:
            memory = trace[at].after
            outer = memory.positions[: list(memory.cursors).index(self._name)]
            return run_of(self._loop.over, 0, memory), self._loop.restarts and outer

        takes = (at for at, visit in enumerate(trace) if visit.loop == self._name)
        return list(grouped(takes, run).values())

    def marked(self, trace: Trace) -> Iterator[Visit]:
        name, exits = self._name, {visit.choice for visit in self._ends}
        entry, is_open = None, False
        for visit in trace:
            yield visit
            if visit.choice == take_label(name):
                entry, is_open = entry if is_open else visit, True
                yield visit.then(f"more of {name}", None, name)
                continue
            entry = visit if not is_open and self._is_empty_after(visit) else entry
            is_over = visit.choice in exits or not (visit.following and visit.following.step)
            if entry and (visit in self._ends if is_open else is_over):
                yield visit.then(f"{self._again if is_open else 'more'} of {name}", None, name)
                yield visit.then(end_label(name), entry.latest)
                entry, is_open = None, False

    def _is_empty_after(self, visit: Visit) -> bool:
        """Whether the loop would begin after a visit, if it had anything to do."""
        name, loop = self._name, self._loop
        with suppress(UnseenError):
            if visit.key in self._entries and loop.cursor(name, visit.after).position < 0:
                return not loop.upcoming(name, visit.after)
        return False

    def _end(self, trace: Trace, take: int) -> int:
        """Where a last round ends: it goes on as other rounds do, or with steps about its item."""
        for at, (last, visit) in enumerate(pairwise(trace[take:]), take):
            is_repair = not (last.ok or last.key in self._lasts or visit.label in self._always)
            over = visit.after.loops[visit.loop].over if visit.loop else None
            known = self._body | {each.label for each in trace[take:at]}
            is_own = isinstance(over, Item) and over.loop == self._name
            is_inner = over and (is_own or visit.label in known)
            goes_on = last.loop or is_repair or is_inner or (last.key, visit.label) in self._pairs
            if visit.loop == self._name or not (goes_on or self._is_about(visit, trace[take])):
                return at
        return len(trace) - 1

    def _is_about(self, visit: Visit, take: Visit) -> bool:
        """Whether a request sends a field of a round's item, or an id that the round was given."""
        memory = take.after
        item = values.fields(Item(loop=self._name).root(memory))
        replies = values.fields(dict(enumerate(visit.before.history[len(memory.history) :])))
        own = [value for path, value in item if path.count("/") < 2]
        own += [value for path, value in replies if "id" in names.key_words(path)]
        return visit.label not in self._outside and any(
            (holds if names.is_distinctive(value) else values.same)(sent, value)
            for value in values.scalars(own)
            if not isinstance(value, bool) and value not in memory.inputs.values()
            for _, sent in values.nodes(visit.arguments)
        )
