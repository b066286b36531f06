"""Cuts a machine that explains recordings from before and after a change down to the present."""

from collections.abc import Iterable
from typing import TypeAlias

from msgspec import structs

from wirebench_workflows.learning.dataflow import LEFT_OUT
from wirebench_workflows.learning.learner import Learned
from wirebench_workflows.machine.driver import START, Action, Machine, Rule, State
from wirebench_workflows.machine.sources import (
    Array,
    Each,
    Formerly,
    Maybe,
    Object,
    Outdated,
    Source,
)

_Changes: TypeAlias = list[tuple[str, str, Formerly]]
"""Each with its step and the path of its argument."""


def present_of(learned: Learned) -> Machine:
    machine = learned.machine
    changes = [
        (action.step, path, source.of)
        for action in machine.actions()
        for path, source in action.arguments.items()
        if isinstance(source, Maybe) and isinstance(source.of, Formerly)
    ]
    seen_since = {name for visit, name in learned.states.items() if not visit.after.outdated}
    states: dict[str, State] = {}
    pending = [START]
    while pending:
        name = pending.pop()
        states[name] = _state(machine.states[name], [] if name in seen_since else changes)
        pending += [rule.go for rule in states[name].rules() if rule.go and rule.go not in states]
    return structs.replace(
        machine, states={name: states[name] for name in machine.states if name in states}
    )


def _state(state: State, changes: _Changes) -> State:
    outcomes = {
        key: structs.replace(outcome, next=_rules(outcome.next))
        for key, outcome in state.outcomes.items()
    }
    send = state.send and _action(state.send, changes)
    return structs.replace(state, send=send, outcomes=outcomes)


def _rules(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    return tuple(
        structs.replace(rule, when=tuple(each for each in rule.when if each.value != Outdated()))
        for rule in rules
        if all(False in each.among for each in rule.when if each.value == Outdated())
    )


def _action(action: Action, changes: _Changes) -> Action:
    """A retry that no new recording shows changes as the first try of its step did."""
    arguments = dict(action.arguments)
    for step, path, change in changes:
        if step == action.step and arguments.get(path, LEFT_OUT) == change.before:
            arguments[path] = change.now
    return structs.replace(action, arguments=_fields(arguments))


def _fields(fields: dict[str, Source]) -> dict[str, Source]:
    now = {path: _source(source) for path, source in fields.items()}
    return {path: source for path, source in now.items() if source != LEFT_OUT}


def _source(source: Source) -> Source:
    match source:
        case Maybe(of=Formerly(now=now)):
            return now
        case Maybe(of=inner):
            return structs.replace(source, of=_source(inner))
        case Each(make=make):
            return structs.replace(source, make=_source(make))
        case Array(items=items):
            return Array(items=tuple(map(_source, items)))
        case Object(fields=fields):
            return Object(fields=_fields(fields))
    return source
