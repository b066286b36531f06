"""What the recordings show about the order of steps, and a check of a machine against it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, chain, pairwise, takewhile

from wirebench_workflows.learning.traces import Choice, End, Trace, Visit
from wirebench_workflows.machine.driver import START, Machine


class Order:
    """The order of steps, read from the recordings alone so that it can check a machine."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self._traces = traces
        counts = [Counter(visit.label for visit in trace) for trace in traces]
        rounds: dict[str, list[set[str]]] = defaultdict(list)
        for visit in chain(*traces):
            if visit.loop:
                rounds[visit.loop].append(set())
            for name in visit.after.cursors:
                rounds[name][-1].add(visit.label)
        optional = (set.union(*each) - set.intersection(*each) for each in rounds.values())
        self.mandatory = (
            _reached_without_failure(traces).intersection(*counts).difference(*optional)
        )
        outside = {visit.label for visit in chain(*traces) if not visit.after.cursors}
        self._fixed = self.mandatory & outside
        self._milestones = {at for at in self._fixed if all(count[at] == 1 for count in counts)}
        self._phases: dict[Visit, int] = {}
        for trace in traces:
            passed = accumulate(int(visit.label in self._milestones) for visit in trace)
            self._phases.update(zip(trace, passed, strict=True))

    def place(self, visit: Visit) -> Hashable:
        """Where in the task a visit is: in which loops, and after how many milestones."""
        phase = None if visit.label in self._milestones else self._phases[visit]
        return visit.label, phase, frozenset(visit.after.cursors) - {visit.head}

    def shortcuts(self, machine: Machine) -> Iterator[tuple[Choice, str]]:
        """Each step or end that a path reaches without a step that always came before it."""
        steps = {name: state.send.step for name, state in machine.states.items() if state.send}
        for needed in sorted(self._fixed.intersection(steps.values())):
            own = {name for name in steps if steps[name] == needed}
            reached = machine.reachable(START, avoiding=own) - own
            rules = [rule for name in {START, *reached} for rule in machine.states[name].rules()]
            choices: set[Choice] = {
                steps.get(str(rule.go)) or End(str(rule.goal))
                for rule in rules
                if needed not in rule.after and (rule.goal or rule.go in steps.keys() - own)
            }
            for trace in self._traces:
                early = takewhile(needed.__ne__, (visit.label for visit in trace))
                choices.difference_update(early)
            yield from ((choice, needed) for choice in sorted(choices, key=str))


def _reached_without_failure(traces: Sequence[Trace]) -> set[str]:
    follows = defaultdict(set)
    for trace in traces:
        for visit, following in pairwise(trace):
            if visit.ok:
                follows[visit.label].add(following.label)
    reached, frontier = set[str](), {START}
    while frontier := {label for known in frontier for label in follows[known]} - reached:
        reached |= frontier
    return reached
