"""Recordings as the learner sees them: chains of visits, each with what was known at the time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from msgspec import Struct

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import START, TAKEN
from wirebench_workflows.machine.loops import Loop
from wirebench_workflows.machine.memory import Cursor, Memory
from wirebench_workflows.machine.sources import Failure, Item, Reply, Stored
from wirebench_workflows.recording import Recording, Step

Selectors: TypeAlias = Mapping[str, str]
"""For an operation that does several things, the path of the argument that says which."""

Takes: TypeAlias = Mapping[tuple[int, int], Sequence[tuple[str, int]]]
"""By recording and step, the loops that move just before it, and to which position."""


class End(Struct, frozen=True):
    """The choice that ends a recording."""

    goal: str


Choice: TypeAlias = str | End


@dataclass(eq=False, slots=True)
class Visit:
    """A step, a move of a loop, a junction, or the start."""

    recording: int
    index: int
    """The place of the step in its recording; for a move, of the step after it."""
    label: str
    before: Memory
    after: Memory
    step: Step | None = None
    loop: str | None = None
    news: Stored | None = None
    """What has just become known: a reply, or an item."""
    following: "Visit | None" = None

    @property
    def outcome(self) -> str:
        return self.step.outcome if self.step else TAKEN

    @property
    def arguments(self) -> JsonObject:
        return self.step.arguments if self.step else {}

    @property
    def is_junction(self) -> bool:
        return self.step is None and self.loop is None and self.label != START

    @property
    def ok(self) -> bool:
        return self.step is None or self.step.ok

    @property
    def choice(self) -> Choice:
        return self.following.label if self.following else End(self.after.goal)

    def later(self) -> Iterator["Visit"]:
        visit = self.following
        while visit:
            yield visit
            visit = visit.following


Trace: TypeAlias = list[Visit]


def label_of(step: Step, selectors: Selectors) -> str:
    path = selectors.get(step.ref)
    return step.ref if path is None else f"{step.ref} ({values.at(step.arguments, path)})"


def take_label(loop: str) -> str:
    return f"next of {loop}"


def junction_label(label: str) -> str:
    return f"whether {label}"


def traces_of(
    recordings: Mapping[int, Recording],
    selectors: Selectors,
    loops: Mapping[str, Loop],
    takes: Takes,
) -> list[Trace]:
    return [_trace(number, each, selectors, loops, takes) for number, each in recordings.items()]


def _trace(
    number: int, recording: Recording, selectors: Selectors, loops: Mapping[str, Loop], takes: Takes
) -> Trace:
    memory = Memory(
        goal=recording.goal, inputs=recording.inputs, loops=loops, outdated=recording.outdated
    )
    trace = [Visit(number, -1, START, memory, memory)]

    def add(visit: Visit) -> Memory:
        trace[-1].following = visit
        trace.append(visit)
        return visit.after

    for index, step in enumerate(recording.steps):
        for name, position in takes.get((number, index), ()):
            cursor = loops[name].cursor(name, memory)
            moved = memory.moved(name, Cursor(cursor.root, cursor.items, position))
            memory = add(
                Visit(
                    number, index, take_label(name), memory, moved, loop=name, news=Item(loop=name)
                )
            )
        label = label_of(step, selectors)
        answered = memory.after(label, step.arguments, step.reply, ok=step.ok)
        news = (Reply if step.ok else Failure)(step=label)
        memory = add(Visit(number, index, label, memory, answered, step, news=news))
    return trace


def sends(visits: Iterable[Visit]) -> list[tuple[Visit, Step]]:
    return [(visit, visit.step) for visit in visits if visit.step]


def recordings_of(visits: Iterable[Visit]) -> set[int]:
    return {visit.recording for visit in visits}
