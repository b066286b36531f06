"""Removes from a machine what only explains outdated recordings."""

from collections.abc import Iterable
from typing import TypeAlias

from msgspec import structs

from wirebench_workflows.learning.assembly import Learned
from wirebench_workflows.learning.dataflow import LEFT_OUT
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
"""The step, the path and the two sources of each argument that has changed."""


def current_machine(learned: Learned) -> Machine:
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
        state = machine.states[name].with_rules(_rules)
        send = state.send and _action(state.send, [] if name in seen_since else changes)
        states[name] = structs.replace(state, send=send)
        pending += [rule.go for rule in states[name].rules() if rule.go and rule.go not in states]
    return structs.replace(
        machine, states={name: states[name] for name in machine.states if name in states}
    )


def _rules(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    """The rules that apply since the change, without their test for it."""
    return tuple(
        structs.replace(rule, when=tuple(test for test in rule.when if test.value != Outdated()))
        for rule in rules
        if all(False in test.among for test in rule.when if test.value == Outdated())
    )


def _action(action: Action, changes: _Changes) -> Action:
    """An action with today's sources.

    `changes` are for a state that no new recording shows, such as a retry: it changes as the first
    try of its step did.
    """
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
