"""Checks every path of a machine against the order that the recordings show."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.traces import Choice, End
from wirebench_workflows.machine.driver import START, Machine, Rule


class Shortcut(NamedTuple):
    """A rule that some path reaches without steps that always came before its choice."""

    state: str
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
                    yield Shortcut(name, rule, choice, tuple(sorted(skipped)))


def secured(machine: Machine, order: Order) -> Machine:
    """Close each shortcut, such as the way out of a loop whose list was empty."""
    closed = {id(each.rule): each.skipped for each in shortcuts(machine, order)}
    states = {}
    for name, state in machine.states.items():
        outcomes = {}
        for key, outcome in state.outcomes.items():
            rules = [structs.replace(rule, after=closed.get(id(rule), ())) for rule in outcome.next]
            outcomes[key] = structs.replace(outcome, next=tuple(rules))
        states[name] = structs.replace(state, outcomes=outcomes)
    return structs.replace(machine, states=states)


def _done_on_every_path(machine: Machine) -> dict[str, frozenset[str]]:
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
