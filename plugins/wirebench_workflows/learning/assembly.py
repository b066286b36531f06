"""Turns the merged graph into a machine: sources for its requests, rules for its choices."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec import structs

from wirebench_workflows import names
from wirebench_workflows.learning import safety, sharing
from wirebench_workflows.learning.dataflow import Explainer
from wirebench_workflows.learning.decisions import Guarded, Hints, decide
from wirebench_workflows.learning.expecting import expectation
from wirebench_workflows.learning.features import Case
from wirebench_workflows.learning.merging import Node
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.places import Places
from wirebench_workflows.learning.schema import InputSchema
from wirebench_workflows.learning.sharing import Point
from wirebench_workflows.learning.traces import (
    End,
    Visit,
    junction_label,
    recordings_of,
    sends,
    take_label,
)
from wirebench_workflows.machine import values
from wirebench_workflows.machine.conditions import Condition
from wirebench_workflows.machine.driver import Action, Machine, Outcome, Rule, State
from wirebench_workflows.machine.loops import Loop
from wirebench_workflows.machine.sources import Constant, Earlier, Failure, More, Source, Stored
from wirebench_workflows.machine.walk import request_key
from wirebench_workflows.recording import Recording


class Hole(NamedTuple):
    """An argument that nothing explains."""

    label: str
    path: str
    visits: list[Visit]
    peers: list[Visit]
    """All the visits of the same step."""


class Fork(NamedTuple):
    """A choice that nothing explains."""

    state: str
    visits: list[Visit]


class Assembly:
    def __init__(
        self,
        nodes: Sequence[Node],
        loops: dict[str, Loop],
        order: Order,
        hints: Hints,
        explainer: Explainer,
        places: Places,
    ) -> None:
        self._loops, self._order, self._hints, self._places = loops, order, hints, places
        self.holes: list[Hole] = []
        self.forks: list[Fork] = []
        self._visits: dict[str, list[Visit]] = {}
        for node in sorted(nodes, key=lambda node: (node.phase, min(v.index for v in node.visits))):
            self._visits[names.unused(_name(node.visits[0]), self._visits, "-")] = node.visits
        self.states = {visit: name for name, visits in self._visits.items() for visit in visits}
        # The best-seen states go first, so that their sources guide those of the rare ones.
        by_support = sorted(self._visits, key=lambda name: -len(self._visits[name]))
        self._actions = {name: self._action(self._visits[name], explainer) for name in by_support}

    def machine(self, recordings: Mapping[int, Recording]) -> Machine:
        points = list(self._points())
        taking = {name: visits[0].loop for name, visits in self._visits.items()}
        sharing.share(points, {name: self._loops[loop] for name, loop in taking.items() if loop})
        sharing.keep_apart(points, self._later_junctions)
        states = {}
        for name, visits in self._visits.items():
            outcomes = {each.outcome: self._outcome(each) for each in points if each.state == name}
            states[name] = State(send=self._actions[name], take=visits[0].loop, outcomes=outcomes)
        by_goal = defaultdict(list)
        for recording in recordings.values():
            by_goal[recording.goal].append(recording.inputs)
        draft = Machine(
            inputs={}, goals=dict.fromkeys(by_goal, ()), loops=self._loops, states=states
        )
        never_empty = {name for name in self._loops if take_label(name) in self._order.usual}
        schema = InputSchema(draft.sources(), self._loops, never_empty)
        return structs.replace(
            safety.secured(draft, self._order),
            inputs=schema.of([recording.inputs for recording in recordings.values()]),
            goals={goal: tuple(schema.needed(inputs)) for goal, inputs in by_goal.items()},
        )

    def _action(self, visits: list[Visit], explainer: Explainer) -> Action | None:
        step, label = visits[0].step, visits[0].label
        if step is None:
            return None
        sources, holes = explainer.arguments(visits)
        holes += [path for path, source in sources.items() if self._frozen(source, path, visits)]
        peers = [visit for visit in self.states if visit.label == label] if holes else []
        self.holes += [Hole(label, path, visits, peers) for path in holes]
        action = Action(
            step=label,
            target=step.target,
            operation=step.operation,
            arguments=sources,
            safe=step.safe,
        )
        succeeded: Counter[object] = Counter()
        for visit, each in sorted(sends(visits), key=lambda pair: pair[0].index):
            key = (visit.recording, request_key(action, each.arguments, visit.before))
            if succeeded[key]:
                return structs.replace(action, repeats=True)
            succeeded[key] += each.ok
        return action

    def _frozen(self, source: Source, path: str, visits: list[Visit]) -> bool:
        """Whether a constant is only what this state's recordings gave an argument that varies.

        If they make the same step in another state too, the two have roles of their own.
        """
        if not isinstance(source, Constant):
            return False
        own, state = recordings_of(visits), self.states[visits[0]]
        others = [
            (visit, step)
            for visit, step in sends(self.states)
            if visit.label == visits[0].label and self.states[visit] != state
        ]
        if any(visit.recording in own for visit, _ in others):
            return False
        return any(values.at(step.arguments, path) != source.value for _, step in others)

    def _points(self) -> Iterator[Point]:
        for name, visits in self._visits.items():
            by_outcome = defaultdict(list)
            for visit in visits:
                by_outcome[visit.outcome].append(visit)
            for outcome, same in by_outcome.items():
                cases = [Case(each.after, self._next(each)) for each in same]
                label = visits[0].label
                options = (
                    self._next(each) for each in same if junction_label(str(each.choice)) == label
                )
                yield Point(
                    name, label, outcome, cases, self._rules(name, same), next(options, None)
                )

    def _later_junctions(self, state: str) -> set[str]:
        """The junctions that follow a junction before any step that always comes."""
        found = set()
        for visit in (each for each in self._visits[state] if each.is_junction):
            later = visit.following
            while later and (
                later.is_junction or not (later.loop or later.label in self._order.usual)
            ):
                found.add(self.states[later])
                later = later.following
        return {name for name in found - {state} if self._visits[name][0].is_junction}

    def _next(self, visit: Visit) -> object:
        return self.states[visit.following] if visit.following else visit.choice

    def _rules(self, state: str, visits: list[Visit]) -> list[Guarded]:
        ways: dict[object, object] = {visit.choice: self._next(visit) for visit in visits}
        needs = {choice: self._reads(way) for choice, way in ways.items()}
        hints = structs.replace(self._hints, fresh=visits[0].news, needs=needs)
        rules = decide([Case(each.after, each.choice) for each in visits], hints)
        if rules is None:
            self.forks.append(Fork(state, visits))
            return []
        completed = [Guarded(self._completed(rule, visits), ways[rule.choice]) for rule in rules]
        return [*self._further_faults(visits, ways), *completed]

    def _further_faults(self, visits: list[Visit], ways: Collection[object]) -> Iterator[Guarded]:
        """Each fault of an error is mended before the next try, though no recording had two."""
        for name, loop in self._loops.items():
            label = take_label(name)
            retries = isinstance(loop.over, Failure) and set(ways) == {loop.over.step}
            if retries and all(name in visit.after.cursors for visit in visits):
                state = next(each for visit, each in self.states.items() if visit.label == label)
                yield Guarded((Condition(value=More(loop=name), among=(True,)),), state)

    def _completed(self, rule: Guarded, visits: list[Visit]) -> tuple[Condition, ...]:
        """A loop moves only while it has items, and is left only once it has none."""
        added = []
        if loop := self._hints.loops.get(rule.choice):
            added.append(Condition(value=More(loop=loop), among=(True,)))
        if rule.choice in self._order.usual and not all(map(_is_retried, visits)):
            memories = [visit.after for visit in visits if visit.choice == rule.choice]
            for name in self._loops:
                over = Condition(value=More(loop=name), among=(False,))
                leaves = (
                    name in self._open_after(visits[0])
                    and rule.choice not in self._order.rounds[name]
                )
                if leaves and all(map(over.holds, memories)):
                    added.append(over)
        return (*rule.when, *(each for each in added if each not in rule.when))

    def _open_after(self, visit: Visit) -> set[str]:
        """The loops that have begun, and that no milestone has closed since."""
        before = self._order.before(visit.label) | {visit.label}
        return {
            name
            for name in visit.after.cursors
            if not any(
                take_label(name) in self._order.before(each)
                for each in before & self._order.milestones
            )
        }

    def _reads(self, way: object) -> list[Stored]:
        action = self._actions.get(way) if isinstance(way, str) else None
        whole = action.arguments.values() if action else ()
        return [part for source in whole for part in source.parts() if isinstance(part, Stored)]

    def _outcome(self, point: Point) -> Outcome:
        rules = tuple(
            Rule(when=when, goal=way.goal) if isinstance(way, End) else Rule(when=when, go=str(way))
            for when, way in point.rules
        )
        label = point.label
        if self._actions[point.state] is None:
            return Outcome(next=rules)
        peers = [
            each for each in self.states if (each.label, each.outcome) == (label, point.outcome)
        ]
        own = [visit for visit in peers if self.states[visit] == point.state]
        read = [part for rule in rules for each in rule.when for part in each.value.parts()]
        read += [part for name in self._actions for part in self._reads(name)]
        read += [loop.over for loop in self._loops.values()]
        free = {
            each.path.removeprefix("/*").partition("/*")[0]
            for each in read
            if isinstance(each, Earlier) and each.step == label
        }
        return Outcome(expect=expectation(own, peers, free, self._places), next=rules)


def _is_retried(visit: Visit) -> bool:
    """Whether a refused step is made again for the same item, so that its repair leaves no loop."""
    in_round = takewhile(lambda each: not each.loop, visit.later())
    return not visit.ok and any(each.label == visit.label for each in in_round)


def _name(visit: Visit) -> str:
    if visit.step is None:
        return names.kebab(
            re.sub(r"(?<=^whether )[^/]*/|(?<=^after )[^/]*/|\{[^}]*\}", "", visit.label)
        )
    operation = visit.label.removeprefix(visit.step.target)
    return names.kebab("/".join(part for part in operation.split("/") if "{" not in part))
