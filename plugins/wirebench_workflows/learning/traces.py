"""Turns recordings into traces: chains of visits, each with what was known at the time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias, TypeVar

from msgspec import Struct, structs

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import START, TAKEN, Loop
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import Item, StepFailure, StepReply, Stored
from wirebench_workflows.recording import Recording, Step

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")

Selectors: TypeAlias = Mapping[str, str]
"""For an operation that does several things, the path of the argument that says which."""

Takes: TypeAlias = dict[tuple[int, int], list[tuple[str, int]]]
"""By recording and step index: each loop that takes an item just before it, and its position."""


class LearnOptions(Struct, frozen=True, kw_only=True):
    selectors: Selectors = {}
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
    """A step, the taking of a loop's next item, a branch point, or the start."""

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
    following: "Visit | None" = None

    @property
    def outcome(self) -> str:
        return self.step.outcome if self.step else TAKEN

    @property
    def key(self) -> tuple[str, str]:
        return self.label, self.outcome

    @property
    def arguments(self) -> JsonObject:
        return self.step.arguments if self.step else {}

    @property
    def is_branch_point(self) -> bool:
        return self.step is None and self.loop is None and self.label != START

    @property
    def ok(self) -> bool:
        return self.step is None or self.step.ok

    @property
    def choice(self) -> Choice:
        return self.following.label if self.following else End(self.after.goal)

    def successor(self, states: Mapping["Visit", str]) -> Choice:
        """Its choice in a machine: the name of the next state, or the end."""
        return states[self.following] if self.following else self.choice

    def later(self) -> Iterator["Visit"]:
        visit = self.following
        while visit:
            yield visit
            visit = visit.following


Trace: TypeAlias = list[Visit]


@dataclass(eq=False, slots=True)
class Node:
    """A node of the prefix tree, or of the graph that it is folded into."""

    label: str
    phase: int
    """How many milestones come before it. No merge may lead back across a milestone."""
    visits: list[Visit] = field(default_factory=list)
    children: dict[tuple[str, str], "Node"] = field(default_factory=dict)
    """By this node's outcome and the child's label."""


def label_of(step: Step, selectors: Selectors) -> str:
    path = selectors.get(step.ref)
    return step.ref if path is None else f"{step.ref} ({values.at(step.arguments, path)})"


def take_label(loop: str) -> str:
    return f"next of {loop}"


def branch_label(label: str) -> str:
    return f"whether {label}"


def trace_of(
    number: int, recording: Recording, selectors: Selectors, loops: Mapping[str, Loop], takes: Takes
) -> Trace:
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
        label = label_of(step, selectors)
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
