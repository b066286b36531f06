"""Replays recordings on a machine, which must rebuild their requests from their replies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from wirebench_workflows.learning.assembly import Learned
from wirebench_workflows.learning.traces import Trace, Visit, grouped, recordings_of, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Machine
from wirebench_workflows.machine.interpreter import Interpreter, PlannedRequest
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.machine.sources import Fresh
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


class Holdout:
    """Cross-validation: replays each recording on a machine that was learned without it."""

    def __init__(self, recordings: Mapping[int, Recording], whole: Learned) -> None:
        self._recordings = recordings
        self._whole = whole
        self._telling: set[int] = set()
        self._traces = {trace[0].recording: trace for trace in whole.traces}
        labels = ({visit.label for visit in trace} for trace in whole.traces)
        self._common = set.intersection(*labels)
        self._edges = grouped(whole.states, self._edge)

    def replay(self, learner: Learner, tally: Tally) -> None:
        numbers = list(self._recordings)
        for fold in range(min(len(numbers), _MAX_FOLDS)):
            held = numbers[fold::_MAX_FOLDS]
            rest = {number: self._recordings[number] for number in numbers if number not in held}
            learned = learner(rest)
            for number in held:
                self._replay(number, learned, tally)

    def _replay(self, number: int, learned: Learned, tally: Tally) -> None:
        recording, trace = self._recordings[number], self._traces[number]
        interpreter = interpreter_for(learned.machine, recording)
        start: int | None = 0
        while start is not None:
            miss = follow(interpreter, recording, start)
            # The missing value may come from the branch that was just skipped, as a sign-up's id.
            is_excused = miss and (
                (start > 0 and miss.code == "missing-value")
                or self._is_seen_once(miss, trace, learned)
            )
            if miss is None or not is_excused:
                tally.add(number, recording.steps, start, miss)
                return
            tally.add(number, recording.steps[: miss.step], start, None)
            tally.seen_once.append((number, miss))
            start = self._rejoin(interpreter, trace, miss.step, learned)
            tally.excused += (start or len(recording.steps)) - miss.step

    def _edge(self, visit: Visit) -> object:
        """The transition that a visit takes in the machine learned from all the recordings."""
        return self._whole.states[visit], visit.outcome, visit.successor(self._whole.states)

    def _is_seen_once(self, miss: Miss, trace: Trace, learned: Learned) -> bool:
        """Whether a miss is on a branch that the other recordings could not have taught."""
        if all(other[0].after.outdated != trace[0].after.outdated for other in learned.traces):
            return True
        pinned, free = (m.inputs["properties"] for m in (learned.machine, self._whole.machine))
        for key, value in trace[0].after.inputs.items():
            if "enum" not in free[key] and value not in pinned.get(key, {}).get("enum", [value]):
                return True  # The run would have been refused.
        # What the others leave unexplained would never run, and only this recording explains it.
        if (learned.unexplained and not self._whole.unexplained) or miss.code not in _FAULTS:
            return True
        if learned.machine.loops != self._whole.machine.loops:
            # One recording may be the only one with the items that show how a list is used.
            self._telling.add(trace[0].recording)
            if len(self._telling) == 1:
                return True
        leading = [visit for visit in trace if len(visit.after.history) == miss.step]
        support = min(len(recordings_of(self._edges[self._edge(visit)])) for visit in leading)
        sent = leading[-1].following
        if sent and sent.step:
            support = min(support, len(self._with_same_fields(sent)))
        return support <= (2 if miss.planned is None else 1)

    def _with_same_fields(self, sent: Visit) -> set[int]:
        """The recordings that send the same set of arguments from the same state."""
        states, paths = self._whole.states, dict(values.fields(sent.arguments)).keys()
        peers = (visit for visit in states if states[visit] == states[sent])
        return recordings_of(p for p in peers if dict(values.fields(p.arguments)).keys() == paths)

    def _rejoin(
        self, interpreter: Interpreter, trace: Trace, missed: int, learned: Learned
    ) -> int | None:
        """Resume where the recording is back on a shared path, and return the next step's index."""
        if learned.machine.loops.keys() != self._whole.machine.loops.keys():
            return None
        states = {
            (seen.recording, seen.index, seen.label): name for seen, name in learned.states.items()
        }
        shared = (visit for visit in trace if visit.index >= missed and visit.label in self._common)
        for visit, _ in sends(shared):
            for peer in self._edges[self._edge(visit)]:
                if state := states.get((peer.recording, peer.index, peer.label)):
                    memory = structs.replace(visit.after, loops=learned.machine.loops)
                    outcome = learned.machine.states[state].outcomes[visit.outcome]
                    interpreter.resume(state, outcome, memory)
                    return visit.index + 1
        return None
