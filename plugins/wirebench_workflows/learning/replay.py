"""Replays recordings on a machine, which must rebuild their requests from their replies."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from wirebench_workflows.learning.learner import Learned
from wirebench_workflows.learning.traces import Trace, Visit, grouped, recordings_of, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Machine
from wirebench_workflows.machine.interpreter import Interpreter, PlannedRequest
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.machine.stored import Fresh
from wirebench_workflows.recording import Recording, Step

Learner = Callable[[Mapping[int, Recording]], Learned]

_MAX_FOLDS = 12
_FAULTS = frozenset({"wrong-step", "wrong-value", "missing-value", "cap-reached"})
"""The misses that show a wrong machine. Any other is a situation that it rightly stops at."""


class Miss(NamedTuple):
    """The point at which a machine does not rebuild a recording."""

    step: int
    """The index of the step."""
    code: str
    message: str
    planned: PlannedRequest | None = None
    """What the machine would have sent instead."""

    @property
    def is_wrong_write(self) -> bool:
        return self.planned is not None and not self.planned.action.safe


def replay(machine: Machine, recording: Recording) -> Miss | None:
    """Give a recording's replies to a machine; None if it rebuilds all the requests."""
    return follow(interpreter_for(machine, recording), recording, 0)


def interpreter_for(machine: Machine, recording: Recording) -> Interpreter:
    return Interpreter(machine, recording.goal, recording.inputs, outdated=recording.outdated)


def follow(interpreter: Interpreter, recording: Recording, start: int) -> Miss | None:
    """Replay a recording from the step `start`, on an interpreter that is at that step."""
    index = start
    try:
        for index, step in enumerate([*recording.steps[start:], None], start):
            planned = interpreter.next()
            if planned is None and step is None:
                return None
            if planned is None or step is None or planned.action.ref != step.ref:
                chosen = f"sends {planned.action.ref}" if planned else "stops"
                recorded = f"sends {step.ref}" if step else "stops"
                message = f"The driver {chosen} where the recording {recorded}."
                return Miss(index, "wrong-step", message, planned)
            if path := _differing(planned, step):
                message = f"The driver gets {path} of {step.ref} wrong."
                return Miss(index, "wrong-value", message, planned)
            sent = structs.replace(planned, arguments=step.arguments)
            interpreter.observe(sent, step.outcome, step.reply, ok=step.ok)
    except UnseenError as error:
        return Miss(index, error.code, error.message)
    return None


def _differing(planned: PlannedRequest, step: Step) -> str | None:
    """The path of the first argument in which a planned request differs from the recorded one."""
    if planned.arguments == step.arguments:
        return None
    built, recorded = (
        {path: value for path, value in values.fields(arguments) if value != {}}
        for arguments in (planned.arguments, step.arguments)
    )
    for path in {**recorded, **built}:
        made_up = isinstance(planned.action.arguments.get(path), Fresh) and path in recorded
        if not made_up and not values.same(built.get(path), recorded.get(path)):
            return path
    return None


@dataclass
class Tally:
    """The steps that replays rebuilt and missed, from which the gates' figures come."""

    rebuilt: int = 0
    missed: int = 0
    excused: int = 0
    """Steps on a branch that only their own recording shows."""
    writes: int = 0
    wrong_writes: int = 0
    seen_once: list[tuple[int, Miss]] = field(default_factory=list)
    misses: list[tuple[int, Miss]] = field(default_factory=list)

    def add(self, number: int, steps: Sequence[Step], start: int, miss: Miss | None) -> None:
        """Count a replay from `start`. A run stops at a miss, so all later steps are missed."""
        end = miss.step if miss else len(steps)
        self.rebuilt += end - start
        self.writes += sum(not step.safe for step in steps[start:end])
        if miss:
            self.missed += max(1, len(steps) - end)
            self.misses.append((number, miss))
            if miss.is_wrong_write:
                self.writes += 1
                self.wrong_writes += 1


def hold_out(
    recordings: Mapping[int, Recording], whole: Learned, learner: Learner, tally: Tally
) -> None:
    """Cross-validation: replay each recording on a machine that was learned without it."""
    numbers = list(recordings)
    folds = [numbers[fold::_MAX_FOLDS] for fold in range(min(len(numbers), _MAX_FOLDS))]
    rests = [learner({n: recordings[n] for n in numbers if n not in held}) for held in folds]
    # One recording may be the only one with the items that show how a list is used.
    telling = [rest for rest in rests if rest.machine.loops != whole.machine.loops][:1]
    traces = dict(zip(numbers, whole.traces, strict=True))
    for number, rest in ((n, rest) for held, rest in zip(folds, rests, strict=True) for n in held):
        steps, trace = recordings[number].steps, traces[number]
        interpreter, start = interpreter_for(rest.machine, recordings[number]), 0
        while miss := follow(interpreter, recordings[number], start):
            # The missing value may come from the branch that was just skipped, as a sign-up's id.
            is_skipped = start > 0 and miss.code == "missing-value"
            if not (is_skipped or rest in telling or _is_seen_once(miss, trace, rest, whole)):
                break
            tally.add(number, steps[: miss.step], start, None)
            tally.seen_once.append((number, miss))
            start = _rejoin(interpreter, trace, miss.step, whole)
            tally.excused += start - miss.step
            if start == len(steps):
                miss = None
                break
        tally.add(number, steps, start, miss)


def _is_seen_once(miss: Miss, trace: Trace, rest: Learned, whole: Learned) -> bool:
    """Whether a miss is on a branch that the other recordings could not have taught."""
    if all(other[0].after.outdated != trace[0].after.outdated for other in rest.traces):
        return True
    pinned, free = (each.machine.inputs["properties"] for each in (rest, whole))
    for key, value in trace[0].after.inputs.items():
        if "enum" not in free[key] and value not in pinned.get(key, {}).get("enum", [value]):
            return True  # The run would have been refused.
    # What the others leave unexplained would never run, and only this recording explains it.
    if (rest.unexplained and not whole.unexplained) or miss.code not in _FAULTS:
        return True

    def way(visit: Visit) -> Hashable:
        sent = dict(values.fields(visit.following.arguments)) if visit.following else ()
        return whole.states[visit], visit.outcome, visit.successor(whole.states), frozenset(sent)

    ways = grouped(whole.states, way)
    leading = (visit for visit in trace if len(visit.after.history) == miss.step)
    return min(len(recordings_of(ways[way(v)])) for v in leading) <= (1 if miss.planned else 2)


def _rejoin(interpreter: Interpreter, trace: Trace, missed: int, whole: Learned) -> int:
    """Resume after the next step that the machine knows, and return the index of the one after."""
    machine = interpreter.machine
    for visit, _ in (
        sends(trace)[missed:] if machine.loops.keys() == whole.machine.loops.keys() else ()
    ):
        state = machine.states.get(whole.states[visit])
        if state and visit.outcome in state.outcomes:
            memory = structs.replace(visit.after, loops=machine.loops)
            interpreter.resume(whole.states[visit], state.outcomes[visit.outcome], memory)
            return visit.index + 1
    return len(sends(trace))
