"""Replays each recording on a machine that was learned without it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from msgspec import structs

from wirebench_workflows.learning.learner import Learned
from wirebench_workflows.learning.replay import Miss, follow, walk_of
from wirebench_workflows.learning.traces import Trace, Visit, recordings_of, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.walk import Walk
from wirebench_workflows.recording import Recording, Step

Learner = Callable[[Mapping[int, Recording]], Learned]

_MOST_FOLDS = 12
_NEW_SITUATION = frozenset(
    {
        "unseen-outcome",
        "unseen-reply",
        "unseen-branch",
        "unseen-item",
        "ambiguous-value",
        "required-step",
        "repeated-write",
        "no-path",
    }
)


@dataclass
class Tally:
    rebuilt: int = 0
    missed: int = 0
    excused: int = 0
    """Steps on a branch that only their own recording shows."""
    writes: int = 0
    wrong_writes: int = 0
    seen_once: list[tuple[int, Miss]] = field(default_factory=list)
    misses: list[tuple[int, Miss]] = field(default_factory=list)

    def add(self, number: int, recording: Recording, start: int, miss: Miss | None) -> None:
        """Count the steps from `start`; a run would stop at a miss, so all after it are missed."""
        end = miss.step if miss else len(recording.steps)
        self.rebuilt += end - start
        self.writes += sum(not step.safe for step in recording.steps[start:end])
        if miss:
            self.missed += max(1, len(recording.steps) - end)
            self.misses.append((number, miss))
            if miss.move and not miss.move.action.safe:
                self.writes += 1
                self.wrong_writes += 1


class Holdout:
    def __init__(self, recordings: Mapping[int, Recording], whole: Learned) -> None:
        self._recordings = recordings
        self._whole = whole
        self._traces = {trace[0].recording: trace for trace in whole.traces}
        self._common = set.intersection(*({each.label for each in trace} for trace in whole.traces))
        self._edges: dict[object, list[Visit]] = defaultdict(list)
        for visit in whole.states:
            self._edges[self._edge(visit)].append(visit)

    def replay(self, learner: Learner, tally: Tally) -> None:
        numbers = list(self._recordings)
        for fold in range(min(len(numbers), _MOST_FOLDS)):
            held = numbers[fold::_MOST_FOLDS]
            rest = {number: self._recordings[number] for number in numbers if number not in held}
            learned = learner(rest)
            for number in held:
                self._replay(number, learned, tally)

    def _replay(self, number: int, learned: Learned, tally: Tally) -> None:
        recording = self._recordings[number]
        walk = walk_of(learned.machine, recording)
        start: int | None = 0
        while start is not None:
            miss = follow(walk, recording, start)
            # A value may come from the branch that was just passed over, as an id from a sign-up.
            knock_on = start > 0 and miss is not None and miss.code == "missing-value"
            if miss is None or not (
                knock_on or self._is_seen_once(miss, self._traces[number], learned, walk)
            ):
                tally.add(number, recording, start, miss)
                return
            tally.add(
                number, structs.replace(recording, steps=recording.steps[: miss.step]), start, None
            )
            tally.seen_once.append((number, miss))
            start = self._rejoin(walk, self._traces[number], miss.step, learned)
            tally.excused += (start or len(recording.steps)) - miss.step

    def _edge(self, visit: Visit) -> object:
        states = self._whole.states
        return (
            states[visit],
            visit.outcome,
            states[visit.following] if visit.following else visit.choice,
        )

    def _is_seen_once(self, miss: Miss, trace: Trace, learned: Learned, walk: Walk) -> bool:
        """Whether the other recordings could not have taught what the machine missed."""
        if all(each[0].after.outdated != trace[0].after.outdated for each in learned.traces):
            return True
        if miss.code in _NEW_SITUATION and all(fork.state != walk.state for fork in learned.forks):
            return True
        leading = [
            visit
            for visit in trace
            if (visit.following.index if visit.following else len(trace[-1].after.history))
            == miss.step
        ]
        support = min(len(recordings_of(self._edges[self._edge(visit)])) for visit in leading)
        sent = leading[-1].following
        if sent and sent.step:
            support = min(support, len(self._with_same_fields(sent, sent.step)))
        # With one example left, the learner may rightly have declined to explain a value.
        declined = miss.move is None or any(hole.path == miss.path for hole in learned.holes)
        return support <= (2 if declined else 1)

    def _with_same_fields(self, sent: Visit, step: Step) -> set[int]:
        states, fields = self._whole.states, dict(values.fields(step.arguments)).keys()
        return recordings_of(
            visit
            for visit, other in sends(states)
            if states[visit] == states[sent]
            and dict(values.fields(other.arguments)).keys() == fields
        )

    def _rejoin(self, walk: Walk, trace: Trace, missed: int, learned: Learned) -> int | None:
        """Put the walk where the recording is back on a shared path; return the next step."""
        if learned.machine.loops.keys() != self._whole.machine.loops.keys():
            return None
        states = {
            (each.recording, each.index, each.label): name for each, name in learned.states.items()
        }
        for visit, _ in sends(
            each for each in trace if each.index >= missed and each.label in self._common
        ):
            for peer in self._edges[self._edge(visit)]:
                if state := states.get((peer.recording, peer.index, peer.label)):
                    memory = structs.replace(visit.after, loops=learned.machine.loops)
                    walk.resume(
                        state, learned.machine.states[state].outcomes[visit.outcome], memory
                    )
                    return visit.index + 1
        return None
