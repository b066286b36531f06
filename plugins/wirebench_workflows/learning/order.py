"""What the recordings show about the order of steps, and a check of a machine against it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import structs

from wirebench_workflows.learning.traces import Choice, End, Trace
from wirebench_workflows.machine.driver import START, Machine, Rule
from wirebench_workflows.machine.sources import Input


class Order:
    """The order of steps, read from the recordings alone so that it can check a machine."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self._labels = [[visit.label for visit in trace[1:]] for trace in traces]
        self._goals = [trace[0].after.goal for trace in traces]
        self.loop_bodies, optional = _iterations(traces)
        """The labels in the body of each loop."""
        loops = traces[0][0].after.loops
        self.may_be_empty = {
            name for name, loop in loops.items() if loop.skip or type(loop.over) is not Input
        }
        """The loops that may have nothing to do: all but those over a whole input."""
        self._sent = {visit.label for trace in traces for visit in trace if visit.step}
        self._unconditional = _reached_without_failure(traces) - optional
        self._before: dict[Choice, frozenset[str]] = {}
        required = self._required(set(self._goals))
        self.mandatory = frozenset[object]({*required, *map(End, self._goals)})
        """The mandatory steps, and the ends."""
        counts = [Counter(labels) for labels in self._labels]
        unlooped = required.difference(*self.loop_bodies.values())
        self.milestones = frozenset(
            label for label in unlooped if all(count[label] == 1 for count in counts)
        )

    def before(self, choice: Choice) -> frozenset[str]:
        """The steps that must have been made before a choice."""
        if choice not in self._before:
            self._before[choice] = frozenset(
                self._required({choice.goal}) if isinstance(choice, End) else self._earlier(choice)
            )
        return self._before[choice]

    def sent_before(self, choice: Choice) -> frozenset[str]:
        """Those of the steps `before` a choice that send a request."""
        bodies = (self.loop_bodies[name] for name in self.may_be_empty)
        return (self.before(choice) & self._sent).difference(
            *(b for b in bodies if choice not in b)
        )

    def _required(self, goals: set[str]) -> set[str]:
        chosen = zip(self._labels, self._goals, strict=True)
        reaching = (labels for labels, goal in chosen if goal in goals)
        return self._unconditional.intersection(*reaching)

    def _earlier(self, label: str) -> set[str]:
        having = [at for at, labels in enumerate(self._labels) if label in labels]
        required = self._required({self._goals[at] for at in having})
        found = set(required)
        for labels in (self._labels[at] for at in having):
            first = labels.index(label)
            found.intersection_update(labels[:first])
            if label not in required:
                # In a loop, an optional step may follow one from the previous round by chance.
                found.difference_update(labels[first:])
        return found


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


def _iterations(traces: Sequence[Trace]) -> tuple[dict[str, set[str]], set[str]]:
    """The labels in each loop's body, and those that some round leaves out."""
    rounds: dict[str, list[set[str]]] = defaultdict(list)
    firsts: dict[str, set[str]] = defaultdict(set)
    for trace in traces:
        for loop in {visit.loop for visit in trace if visit.loop}:
            moves = [
                (at, visit.after.cursors[loop])
                for at, visit in enumerate(trace)
                if visit.loop == loop
            ]
            rounds[loop] += [
                {visit.label for visit in trace[start:end]}
                for (start, first), (end, second) in pairwise(moves)
                if first.root is second.root
            ]
            # Of a last round, only the first step is known to be in it.
            firsts[loop].update(trace[at + 1].label for at, _ in moves)
    optional: set[str] = set()
    for loop, bodies in rounds.items():
        firsts[loop].update(*bodies)
        optional |= firsts[loop] - firsts[loop].intersection(*bodies)
    return firsts, optional


class Shortcut(NamedTuple):
    """A rule that some path reaches without making steps that the recordings always made first."""

    rule: Rule
    choice: Choice
    skipped: tuple[str, ...]


def shortcuts(machine: Machine, order: Order) -> Iterator[Shortcut]:
    done = _done_on_every_path(machine)
    for name in done:
        for rule in machine.states[name].rules():
            action = machine.states[rule.go].send if rule.go else None
            if action or rule.goal:
                choice = action.step if action else End(str(rule.goal))
                if skipped := order.sent_before(choice) - done[name] - set(rule.after):
                    yield Shortcut(rule, choice, tuple(sorted(skipped)))


def close_shortcuts(machine: Machine, order: Order) -> Machine:
    """Make each shortcut's rule require the skipped steps, as after a loop over an empty list."""
    skipped = {id(shortcut.rule): shortcut.skipped for shortcut in shortcuts(machine, order)}

    def closed(rules: Iterable[Rule]) -> Iterator[Rule]:
        return (structs.replace(rule, after=skipped.get(id(rule), ())) for rule in rules)

    states = {name: state.with_rules(closed) for name, state in machine.states.items()}
    return structs.replace(machine, states=states)


def _done_on_every_path(machine: Machine) -> dict[str, frozenset[str]]:
    """For each state that can be reached, the steps that every path to it has made."""
    done = {START: frozenset[str]()}
    pending = [START]
    while pending:
        name = pending.pop()
        for rule in machine.states[name].rules():
            if rule.go:
                action = machine.states[rule.go].send
                arriving = done[name].union(rule.after, [action.step] if action else ())
                narrowed = arriving & done.get(rule.go, arriving)
                if done.get(rule.go) != narrowed:
                    done[rule.go] = narrowed
                    pending.append(rule.go)
    return done
