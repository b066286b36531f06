"""Learns one machine from some recordings."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, takewhile
from typing import NamedTuple

from msgspec import structs

from wirebench_core.toolbox.identifiers import unused
from wirebench_workflows import names, pages
from wirebench_workflows.learning.branch_points import with_branch_points
from wirebench_workflows.learning.dataflow import Explainer
from wirebench_workflows.learning.decisions import GuardedChoice
from wirebench_workflows.learning.evidence import Hints, data_inputs
from wirebench_workflows.learning.expectations import with_expectations
from wirebench_workflows.learning.input_schema import InputSchema
from wirebench_workflows.learning.loops import with_loops, with_repeat_guard
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.rounds import with_heads
from wirebench_workflows.learning.states import Graph, Node
from wirebench_workflows.learning.traces import (
    Choice,
    End,
    LearnOptions,
    Trace,
    Visit,
    branch_label,
    grouped,
    sends,
)
from wirebench_workflows.machine.base import Condition
from wirebench_workflows.machine.checks import Present
from wirebench_workflows.machine.driver import Action, Machine, Outcome, Rule, State
from wirebench_workflows.machine.interpreter import request_key
from wirebench_workflows.machine.stored import Goal
from wirebench_workflows.recording import Recording


class UnexplainedArgument(NamedTuple):
    """An argument that no source explains."""

    label: str
    path: str
    visits: list[Visit]


class Learned(NamedTuple):
    machine: Machine
    traces: list[Trace]
    states: dict[Visit, str]
    unexplained_arguments: list[UnexplainedArgument]
    unexplained_choices: list[list[Visit]]
    """The visits of each state and outcome whose choices no fact explains."""

    @property
    def unexplained(self) -> int:
        return len(self.unexplained_arguments) + len(self.unexplained_choices)


def learn(recordings: Mapping[int, Recording], options: LearnOptions) -> Learned:
    loops, traces = with_loops(recordings, options)
    traces = with_heads(traces, loops)
    traces = with_branch_points(traces, Order(traces))
    order = Order(traces)
    hints = Hints(indexes=options.indexes, data_inputs=data_inputs(traces, order.mandatory))
    graph = Graph(traces, order, Explainer(options), hints)
    named: dict[object, str] = {}
    for node in (nodes := list(dict.fromkeys(graph.nodes[visit] for visit in chain(*traces)))):
        named[node] = unused(_name(node.visits[0]), set(named.values()), "-")
    visits = {visit: named[node] for visit, node in graph.nodes.items()}
    states: dict[str, State] = {}
    arguments, choices = [], []
    for node in nodes:
        first, outcomes = node.visits[0], {}
        arguments += [UnexplainedArgument(first.label, at, node.visits) for at in node.unexplained]
        for outcome, same in grouped(node.visits, lambda visit: visit.outcome).items():
            found = graph.rules(_pooled(same, graph), graph.nodes) or graph.rules(same, graph.nodes)
            if found is None:
                choices.append(same)
                # Each way gets a rule that never holds, so that the outline can show it.
                ways = dict.fromkeys(visit.successor(graph.nodes) for visit in same)
                found = [GuardedChoice((Condition(value=Goal(), among=()),), to) for to in ways]
            rules = _alone(found, same, graph, order)
            outcomes[outcome] = Outcome(next=tuple(_rule(when, to, named) for when, to in rules))
        states[named[node]] = State(send=_action(node, visits), take=first.loop, outcomes=outcomes)
    for name, loop in (loops := dict(loops)).items():
        body = [states[named[node]] for node in nodes if name in node.visits[0].after.cursors]
        takes = [visit.after for visit in visits if visit.loop == name]
        loops[name] = with_repeat_guard(name, loop, body, takes)
    by_goal = grouped((trace[0].after for trace in traces), lambda memory: memory.goal)
    machine = Machine(inputs={}, goals=dict.fromkeys(by_goal, ()), loops=loops, states=states)
    for choice, skipped in list(order.shortcuts(machine)):
        _require(skipped, choice, states)
    schema = InputSchema(with_expectations(machine, visits))
    machine = structs.replace(
        machine,
        inputs=schema.of([trace[0].after.inputs for trace in traces]),
        goals={goal: tuple(schema.needed([m.inputs for m in by_goal[goal]])) for goal in by_goal},
    )
    return Learned(machine, traces, visits, arguments, choices)


def _rule(when: tuple[Condition, ...], to: object, named: Mapping[object, str]) -> Rule:
    return Rule(when=when, goal=to.goal) if isinstance(to, End) else Rule(when=when, go=named[to])


def _action(node: Node, everywhere: Iterable[Visit]) -> Action | None:
    if (step := node.visits[0].step) is None:
        return None
    action = Action(
        step=step.ref,
        target=step.target,
        operation=step.operation,
        arguments=node.sources,
        unchecked=any(sent.unchecked for _, sent in sends(node.visits)),
        safe=step.safe,
        pages=pages.taught(sent for _, sent in sends(everywhere) if sent.ref == step.ref),
    )
    keys = {v: (v.recording, request_key(action, v.arguments, v.before)) for v in node.visits}
    alike = grouped(keys, keys.get).values()
    return structs.replace(action, repeats=any(visit.ok for same in alike for visit in same[:-1]))


def _pooled(visits: list[Visit], graph: Graph) -> list[Visit]:
    """The visits, with those of the same step in other states that may lead on as they do.

    So a later page may be empty, or not the last, if a first page was. A step about another record
    shows nothing: that a boss may approve does not mean that the claimant may.
    """
    nodes = graph.nodes

    def address(visit: Visit) -> list[object]:
        return [of for path, of in nodes[visit].sources.items() if path.startswith("/path/")]

    own = {visit.successor(nodes) for visit in visits}
    alike = [visit for visit in nodes if visit.key == visits[0].key]
    if (step := visits[0].step) and step.safe and step.ok:
        alike = [visit for visit in alike if address(visit) == address(visits[0])]
    sharing = {nodes[visit] for visit in alike if visit.successor(nodes) in own}
    return [visit for visit in alike if nodes[visit] in sharing]


def _alone(
    rules: list[GuardedChoice], visits: list[Visit], graph: Graph, order: Order
) -> Iterator[GuardedChoice]:
    """Stop a run if two optional steps are due that no recording has together.

    Their order is unknown. So the rule for the first also requires that the second is not due.
    """
    nodes, taking = graph.nodes, list(filter(_takes_option, visits))
    fixed = {each for each in nodes if each.head or (each.step and each.label in order.mandatory)}
    skips = [
        test
        for visit in taking
        for later in takewhile(lambda later: later not in fixed, visit.later())
        if later.label.startswith(branch_label("")) and not _takes_option(later)
        for when, to in graph.rules(nodes[later].visits, nodes) or ()
        for test in when
        if to == later.successor(nodes) and isinstance(test.value, Present)
        if all(test.holds(each.after) for each in taking)
    ]
    for when, to in rules:
        added = [test for test in skips if to == taking[0].successor(nodes) and test not in when]
        yield GuardedChoice((*when, *added[:1]), to)


def _require(step: str, choice: Choice, states: Mapping[str, State]) -> None:
    """Make the rules that lead to a choice stop a run that has skipped a step."""
    ways = {name for name, state in states.items() if state.send and state.send.step == choice}
    for state in states.values():
        for key, outcome in state.outcomes.items():
            rules = (
                structs.replace(rule, after=(*rule.after, step))
                if rule.go in ways or End(str(rule.goal)) == choice
                else rule
                for rule in outcome.next
            )
            state.outcomes[key] = Outcome(next=tuple(rules))


def _takes_option(visit: Visit) -> bool:
    return visit.label == branch_label(str(visit.choice))


def _name(visit: Visit) -> str:
    """A state's name: its label without the target, and without the parameters of a path."""
    return names.kebab(re.sub(r"^(whether |after )?[^/]*/|\{[^}]*\}", r"\1", visit.label))
