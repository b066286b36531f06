"""Lets one point of the machine use the rules of another that stands at the same place in a loop.

After a repair, a loop then goes on as it does after a success, even if the repair was only seen on
a last item; and a later page may be empty, or not the last, if a first one was.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from wirebench_workflows.learning.decisions import Guarded
from wirebench_workflows.learning.features import Case
from wirebench_workflows.machine.conditions import Condition, all_hold
from wirebench_workflows.machine.loops import Loop
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.machine.sources import More, Present
from wirebench_workflows.machine.values import ABSENT


@dataclass(eq=False, slots=True)
class Point:
    """A state with one of its outcomes. A choice is here a state's name, or an end."""

    state: str
    label: str
    outcome: str
    cases: list[Case]
    rules: list[Guarded]
    option: object = None
    """At a junction, the optional step."""


def share(points: Sequence[Point], moves: Mapping[object, Loop]) -> None:
    """`moves` are the states that take an item, with their loops."""
    for _ in points:
        changed = [
            _adopt(point, other, moves)
            for point in points
            for other in points
            if other is not point
        ]
        if not any(changed):
            return


def keep_apart(points: Sequence[Point], later: Callable[[str], set[str]]) -> None:
    """Where two optional steps were never both due, their order is unknown, so that is unseen."""
    by_state = {point.state: point for point in points}
    for point in points:
        for other in (by_state[name] for name in sorted(later(point.state))):
            for at, rule in enumerate(point.rules):
                cases = [case for case in point.cases if case.choice == rule.choice]
                skipped = [
                    condition
                    for each in other.rules
                    if each.choice != other.option and other.option
                    for condition in each.when
                    if isinstance(condition.value, Present)
                    and condition not in rule.when
                    and all(condition.holds(memory) for memory, _ in cases)
                ]
                if rule.choice == point.option:
                    point.rules[at] = Guarded((*rule.when, *skipped[:1]), rule.choice)


def _adopt(point: Point, other: Point, moves: Mapping[object, Loop]) -> bool:
    """Take over rules that lead to one of this point's own choices, if they explain it as well."""
    offered = other.rules
    if (point.label, point.outcome) != (other.label, other.outcome):
        offered = list(
            dropwhile(lambda rule: not _in_reach(moves.get(rule.choice), point), offered)
        )
    own, choices = {choice: when for when, choice in point.rules}, {rule.choice for rule in offered}
    if choices <= own.keys() or (choices.isdisjoint(own) and not _only_seen_last(point, other)):
        return False
    kept = [rule for rule in point.rules if rule.choice not in choices]
    rules = kept + [
        Guarded((*when, *(each for each in own.get(choice, ()) if each not in when)), choice)
        for when, choice in offered
    ]
    told_apart = all(rule.when for rule in kept) and len(
        {repr(each.when) for each in rules}
    ) == len(rules)
    if not told_apart or not all(_chosen(rules, case) for case in point.cases):
        return False
    point.rules = rules
    return True


def _only_seen_last(point: Point, other: Point) -> bool:
    """Whether one step and outcome was seen here only on last items, and there only on others."""
    if (point.label, point.outcome) != (other.label, other.outcome):
        return False
    tests = (each for rule in other.rules[-1:] for each in rule.when)
    ends = [
        Condition(value=each.value, among=(False,))
        for each in tests
        if isinstance(each.value, More) and each.among == (True,)
    ]
    return any(all(end in rule.when for rule in point.rules) for end in ends)


def _in_reach(loop: Loop | None, point: Point) -> bool:
    """Whether the loop's list is known at the point."""
    return loop is not None and all(
        loop.over.root(memory) not in (ABSENT, ()) for memory, _ in point.cases
    )


def _chosen(rules: Sequence[Guarded], case: Case) -> bool:
    try:
        chosen = next((rule for rule in rules if all_hold(rule.when, case.memory)), None)
    except UnseenError:
        return False
    return chosen is not None and chosen.choice == case.choice
