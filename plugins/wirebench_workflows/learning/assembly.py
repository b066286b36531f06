"""Turns the merged graph into a machine: sources for its requests, rules for its choices."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from msgspec import structs

from wirebench_core.toolbox.identifiers import unused
from wirebench_workflows import names, pages
from wirebench_workflows.learning.dataflow import Explainer
from wirebench_workflows.learning.decisions import GuardedChoice, decide
from wirebench_workflows.learning.evidence import Hints
from wirebench_workflows.learning.expectations import with_expectations
from wirebench_workflows.learning.facts import Case
from wirebench_workflows.learning.input_schema import InputSchema
from wirebench_workflows.learning.loops import with_repeat_guard
from wirebench_workflows.learning.order import Order, close_shortcuts
from wirebench_workflows.learning.shared_rules import DecisionPoint, forbid_unseen_pairs, share
from wirebench_workflows.learning.traces import (
    End,
    LearnOptions,
    Node,
    Trace,
    Visit,
    branch_label,
    grouped,
    recordings_of,
    sends,
    take_label,
)
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import (
    Action,
    Loop,
    Machine,
    Outcome,
    Rule,
    State,
)
from wirebench_workflows.machine.interpreter import request_key
from wirebench_workflows.machine.sources import (
    Condition,
    Constant,
    More,
    Source,
    StepFailure,
    Stored,
)
from wirebench_workflows.recording import Recording


class UnexplainedArgument(NamedTuple):
    """An argument that no source explains."""

    label: str
    path: str
    visits: list[Visit]


class UnexplainedChoice(NamedTuple):
    """A choice that no fact explains."""

    state: str
    visits: list[Visit]


class Learned(NamedTuple):
    machine: Machine
    traces: list[Trace]
    states: dict[Visit, str]
    unexplained_arguments: list[UnexplainedArgument]
    unexplained_choices: list[UnexplainedChoice]

    @property
    def unexplained(self) -> int:
        return len(self.unexplained_arguments) + len(self.unexplained_choices)

    def undecided_visits(self) -> list[Visit]:
        return [visit for choice in self.unexplained_choices for visit in choice.visits]


class Assembly:
    def __init__(
        self,
        nodes: Sequence[Node],
        loops: dict[str, Loop],
        order: Order,
        hints: Hints,
        options: LearnOptions,
    ) -> None:
        self._loops, self._order, self._hints = loops, order, hints
        self._unexplained: list[UnexplainedArgument] = []
        self._undecided: list[UnexplainedChoice] = []
        self._visits: dict[str, list[Visit]] = {}
        for node in sorted(nodes, key=lambda node: (node.phase, min(v.index for v in node.visits))):
            self._visits[unused(_name(node.visits[0]), self._visits, "-")] = node.visits
        self._states = {visit: name for name, visits in self._visits.items() for visit in visits}
        # States with the most visits go first, so that rare states can reuse their sources.
        by_support = sorted(self._visits, key=lambda name: -len(self._visits[name]))
        explainer = Explainer(options, choose=True)
        self._actions = {name: self._action(self._visits[name], explainer) for name in by_support}

    def learned(self, recordings: Mapping[int, Recording], traces: list[Trace]) -> Learned:
        points = list(self._points())
        taking = {name: visits[0].loop for name, visits in self._visits.items()}
        share(points, {name: self._loops[loop] for name, loop in taking.items() if loop})
        forbid_unseen_pairs(points, self._later_branch_points)
        states = {}
        for name, own in grouped(points, lambda point: point.state).items():
            outcomes = {point.outcome: Outcome(next=_rules_of(point)) for point in own}
            states[name] = State(send=self._actions[name], take=taking[name], outcomes=outcomes)
        tests = [test for point in points for rule in point.rules for test in rule.when]
        loops = {
            name: with_repeat_guard(name, loop, tests, self._order.loop_bodies[name], self._states)
            for name, loop in self._loops.items()
        }
        by_goal = grouped(recordings.values(), lambda recording: recording.goal)
        machine = Machine(inputs={}, goals=dict.fromkeys(by_goal, ()), loops=loops, states=states)
        machine = with_expectations(close_shortcuts(machine, self._order), self._states)
        never_empty = {name for name in self._loops if take_label(name) in self._order.mandatory}
        schema = InputSchema(machine, never_empty - self._order.may_be_empty)
        needed = {goal: schema.needed([task.inputs for task in by_goal[goal]]) for goal in by_goal}
        machine = structs.replace(
            machine,
            inputs=schema.of([recording.inputs for recording in recordings.values()]),
            goals={goal: tuple(keys) for goal, keys in needed.items()},
        )
        return Learned(machine, traces, self._states, self._unexplained, self._undecided)

    def _action(self, visits: list[Visit], explainer: Explainer) -> Action | None:
        step, label = visits[0].step, visits[0].label
        if step is None:
            return None
        sources, paths = explainer.arguments(visits)
        paths += [path for path in sources if self._is_false_constant(sources[path], path, visits)]
        peers = [visit for visit in self._states if visit.label == label]
        self._unexplained += [UnexplainedArgument(label, path, visits) for path in paths]
        action = Action(
            step=label,
            target=step.target,
            operation=step.operation,
            arguments=sources,
            safe=step.safe,
            pages=pages.taught(sent for _, sent in sends(peers)),
        )
        succeeded = set[object]()
        for visit, sent in sorted(sends(visits), key=lambda pair: pair[0].index):
            key = (visit.recording, request_key(action, sent.arguments, visit.before))
            if key in succeeded:
                return structs.replace(action, repeats=True)
            if sent.ok:
                succeeded.add(key)
        return action

    def _is_false_constant(self, source: Source, path: str, visits: list[Visit]) -> bool:
        """Whether an argument only looks constant because this state saw too few of its values.

        It varies if other recordings give the step another value in another state. But if this
        state's own recordings make the step in another state too, each state may have its own
        constant.
        """
        if not isinstance(source, Constant):
            return False
        own, state = recordings_of(visits), self._states[visits[0]]
        others = [
            (visit, step)
            for visit, step in sends(self._states)
            if visit.label == visits[0].label and self._states[visit] != state
        ]
        if any(visit.recording in own for visit, _ in others):
            return False
        return any(values.at(step.arguments, path) != source.value for _, step in others)

    def _points(self) -> Iterator[DecisionPoint]:
        for name, visits in self._visits.items():
            label = visits[0].label
            for outcome, same in grouped(visits, lambda visit: visit.outcome).items():
                cases = [Case(visit.after, visit.successor(self._states)) for visit in same]
                taken = (visit for visit in same if branch_label(str(visit.choice)) == label)
                option = next((visit.successor(self._states) for visit in taken), None)
                yield DecisionPoint(name, label, outcome, cases, self._rules(name, same), option)

    def _later_branch_points(self, state: str) -> set[str]:
        """The branch points that follow one, before the next mandatory step or loop item."""
        found = set()
        for visit in self._visits[state]:
            for later in visit.later() if visit.is_branch_point else ():
                if later.is_branch_point:
                    found.add(self._states[later])
                elif later.loop or later.label in self._order.mandatory:
                    break
        return found - {state}

    def _rules(self, state: str, visits: list[Visit]) -> list[GuardedChoice]:
        goes_to: dict[object, object] = {v.choice: v.successor(self._states) for v in visits}
        needs = {choice: self._reads(successor) for choice, successor in goes_to.items()}
        hints = structs.replace(self._hints, latest=visits[0].latest, needs=needs)
        rules = decide([Case(visit.after, visit.choice) for visit in visits], hints)
        if rules is None:
            self._undecided.append(UnexplainedChoice(state, visits))
            return []
        own = (GuardedChoice(self._completed(rule, visits), goes_to[rule.choice]) for rule in rules)
        return [*self._further_faults(visits), *own]

    def _further_faults(self, visits: list[Visit]) -> Iterator[GuardedChoice]:
        """Rules to repair all faults of an error before a retry, even if no recording had two."""
        choices = {visit.choice for visit in visits}
        for name, loop in self._loops.items():
            label = take_label(name)
            retries = isinstance(loop.over, StepFailure) and choices == {loop.over.step}
            if retries and all(name in visit.after.cursors for visit in visits):
                state = next(state for visit, state in self._states.items() if visit.label == label)
                yield GuardedChoice((Condition(value=More(loop=name), among=(True,)),), state)

    def _completed(self, rule: GuardedChoice, visits: list[Visit]) -> tuple[Condition, ...]:
        """A rule's conditions, plus those that keep a loop going just while it has items."""
        added = []
        if loop := self._hints.loops.get(rule.choice):
            added.append(Condition(value=More(loop=loop), among=(True,)))
        if rule.choice in self._order.mandatory and not all(map(_is_retried, visits)):
            memories = [visit.after for visit in visits if visit.choice == rule.choice]
            for name in filter(partial(self._is_open_after, visits[0]), self._loops):
                over = Condition(value=More(loop=name), among=(False,))
                leaves = rule.choice not in self._order.loop_bodies[name]
                if leaves and all(map(over.holds, memories)):
                    added.append(over)
        return (*rule.when, *(test for test in added if test not in rule.when))

    def _is_open_after(self, visit: Visit, loop: str) -> bool:
        """Whether a loop has begun, and no milestone has ended it since."""
        passed = (self._order.before(visit.label) | {visit.label}) & self._order.milestones
        has_ended = any(take_label(loop) in self._order.before(label) for label in passed)
        return loop in visit.after.cursors and not has_ended

    def _reads(self, successor: object) -> list[Stored]:
        """The sources that the request of a state reads."""
        action = self._actions.get(successor) if isinstance(successor, str) else None
        whole = action.arguments.values() if action else ()
        return [part for source in whole for part in source.parts() if isinstance(part, Stored)]


def _rules_of(point: DecisionPoint) -> tuple[Rule, ...]:
    """A point's rules. An unexplained choice has one that never holds for each way, to be shown."""
    never = (Condition(value=Constant(value=None), among=()),)
    unexplained = ((never, to) for to in dict.fromkeys(case.choice for case in point.cases))
    return tuple(
        Rule(when=when, goal=to.goal) if isinstance(to, End) else Rule(when=when, go=str(to))
        for when, to in point.rules or unexplained
    )


def _is_retried(visit: Visit) -> bool:
    """Whether a refused step is made again for the same item."""
    in_round = takewhile(lambda later: not later.loop, visit.later())
    return not visit.ok and any(later.label == visit.label for later in in_round)


def _name(visit: Visit) -> str:
    if visit.step is None:
        return names.kebab(
            re.sub(r"(?<=^whether )[^/]*/|(?<=^after )[^/]*/|\{[^}]*\}", "", visit.label)
        )
    operation = visit.label.removeprefix(visit.step.target)
    return names.kebab("/".join(part for part in operation.split("/") if "{" not in part))
