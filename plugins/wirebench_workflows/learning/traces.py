"""Turns recordings into traces: chains of visits, each with what was known at the time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias, TypeVar

from msgspec import Struct, structs

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.machine.driver import START, TAKEN, Loop
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import Item, StepFailure, StepReply, Stored
from wirebench_workflows.recording import Recording, Step

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")

Takes: TypeAlias = dict[tuple[int, int], list[tuple[str, int]]]
"""By recording and step index: each loop that takes an item just before it, and its position."""


class LearnOptions(Struct, frozen=True, kw_only=True):
    counted: Mapping[str, str] = {}
    """For a step that is simply repeated, the path of the input that says how often."""
    inputs_named: bool
    """Whether the recordings name the task's inputs."""
    indexes: Indexes


class End(Struct, frozen=True):
    """The choice that ends a recording."""

    goal: str


Choice: TypeAlias = str | End


@dataclass(eq=False, slots=True)
class Visit:
    """A step, the start, a branch point, or a loop's head, end or taking of an item."""

    recording: int
    index: int
    """The index of the step in its recording. Any other visit has that of the step after it."""
    label: str
    before: Memory
    after: Memory
    step: Step | None = None
    loop: str | None = None
    latest: Stored | None = None
    """The source of the reply or the loop item that has just become known."""
    head: str | None = None
    """The loop that is asked here whether it has another item."""
    following: "Visit | None" = None

    @property
    def outcome(self) -> str:
        return self.step.outcome if self.step else TAKEN

    @property
    def key(self) -> tuple[str, str]:
        return self.label, self.outcome

    @property
    def is_retry(self) -> bool:
        return self.label in self.before.refused

    @property
    def arguments(self) -> JsonObject:
        return self.step.arguments if self.step else {}

    def then(self, label: str, latest: Stored | None, head: str | None = None) -> "Visit":
        """A visit right after this one, which sends nothing."""
        index, memory = len(self.after.history), self.after
        return Visit(self.recording, index, label, memory, memory, latest=latest, head=head)

    @property
    def ok(self) -> bool:
        return self.step is None or self.step.ok

    @property
    def choice(self) -> Choice:
        return self.following.label if self.following else End(self.after.goal)

    def successor(self, states: Mapping["Visit", _Item]) -> _Item | End:
        """Its choice in a machine: the next state, or the end."""
        return states[self.following] if self.following else End(self.after.goal)

    def later(self) -> Iterator["Visit"]:
        visit = self.following
        while visit:
            yield visit
            visit = visit.following


Trace: TypeAlias = list[Visit]


def take_label(loop: str) -> str:
    return f"next of {loop}"


def branch_label(label: str) -> str:
    return f"whether {label}"


def end_label(loop: str) -> str:
    return f"end of {loop}"


def trace_of(number: int, recording: Recording, loops: Mapping[str, Loop], takes: Takes) -> Trace:
    memory = Memory(
        goal=recording.goal, inputs=recording.inputs, loops=loops, outdated=recording.outdated
    )
    trace = [Visit(number, -1, START, memory, memory)]
    for index, step in enumerate(recording.steps):
        for name, position in takes.get((number, index), ()):
            cursor = structs.replace(loops[name].cursor(name, memory), position=position)
            before, memory = memory, memory.moved(name, cursor)
            label, item = take_label(name), Item(loop=name)
            trace.append(Visit(number, index, label, before, memory, loop=name, latest=item))
        label = step.ref
        before, memory = memory, memory.after(label, step.arguments, step.reply, ok=step.ok)
        reply = (StepReply if step.ok else StepFailure)(step=label)
        trace.append(Visit(number, index, label, before, memory, step, latest=reply))
    return linked(trace)


def linked(trace: Trace) -> Trace:
    """Point each visit of a trace to the one after it."""
    for visit, following in pairwise(trace):
        visit.following = following
    return trace


def sends(visits: Iterable[Visit]) -> list[tuple[Visit, Step]]:
    """The visits that send a request, each with its step."""
    return [(visit, visit.step) for visit in visits if visit.step]


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def recordings_of(visits: Iterable[Visit]) -> set[int]:
    return {visit.recording for visit in visits}
