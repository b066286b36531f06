"""What the recordings show about order, read from them directly and never from a machine."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from wirebench_workflows.learning.traces import Choice, End, Trace
from wirebench_workflows.machine.driver import START


class Order:
    def __init__(self, traces: Sequence[Trace]) -> None:
        self._labels = [[visit.label for visit in trace[1:]] for trace in traces]
        self._goals = [trace[0].after.goal for trace in traces]
        self.rounds, optional = _iterations(traces)
        """By loop, the steps that stand between two of its moves."""
        self._sent = {visit.label for trace in traces for visit in trace if visit.step}
        self._unconditional = _reached_without_failure(traces) - optional
        self._before: dict[Choice, frozenset[str]] = {}
        self.usual: frozenset[object] = frozenset(
            {*self._required(set(self._goals)), *map(End, self._goals)}
        )
        """The steps of every recording that no failure or item calls for, and the ends."""
        counts = [Counter(labels) for labels in self._labels]
        self.milestones = frozenset(
            label
            for label in self._required(set(self._goals)) - set().union(*self.rounds.values())
            if all(count[label] == 1 for count in counts)
        )
        """The usual steps that are made exactly once."""

    def before(self, choice: Choice) -> frozenset[str]:
        """The steps that must have been made before a choice."""
        if choice not in self._before:
            if isinstance(choice, End):
                self._before[choice] = frozenset(self._required({choice.goal}))
            else:
                self._before[choice] = frozenset(self._earlier(choice))
        return self._before[choice]

    def sent_before(self, choice: Choice) -> frozenset[str]:
        """The requests among those steps."""
        return self.before(choice) & self._sent

    def _required(self, goals: set[str]) -> set[str]:
        chosen = zip(self._labels, self._goals, strict=True)
        return self._unconditional.intersection(*(each for each, goal in chosen if goal in goals))

    def _earlier(self, label: str) -> set[str]:
        having = [at for at, labels in enumerate(self._labels) if label in labels]
        required = self._required({self._goals[at] for at in having})
        found = set(required)
        for labels in (self._labels[at] for at in having):
            first = labels.index(label)
            found.intersection_update(labels[:first])
            if label not in required:
                # An occasional step may follow another by chance, from one round to the next.
                found.difference_update(labels[first:])
        return found


def _reached_without_failure(traces: Sequence[Trace]) -> set[str]:
    follows = defaultdict(set)
    for trace in traces:
        for visit, following in pairwise(trace):
            if visit.ok:
                follows[visit.label].add(following.label)
    reached, frontier = set[str](), {START}
    while frontier := {label for each in frontier for label in follows[each]} - reached:
        reached |= frontier
    return reached


def _iterations(traces: Sequence[Trace]) -> tuple[dict[str, set[str]], set[str]]:
    """The steps in each loop, and those that some round does without."""
    rounds: dict[str, list[set[str]]] = defaultdict(list)
    for trace in traces:
        for loop in {visit.loop for visit in trace if visit.loop}:
            moves = [
                (at, each.after.cursors[loop]) for at, each in enumerate(trace) if each.loop == loop
            ]
            rounds[loop] += [
                {visit.label for visit in trace[start:end]}
                for (start, first), (end, second) in pairwise(moves)
                if first.root is second.root
            ]
    optional: set[str] = set()
    for bodies in filter(None, rounds.values()):
        optional |= set.union(*bodies) - set.intersection(*bodies)
    inside = {loop: set[str]().union(*bodies) for loop, bodies in rounds.items()}
    return defaultdict(set, inside), optional
