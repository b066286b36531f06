"""Lets a state use the rules of another that is at the same point of a loop.

After a repair, a loop then goes on as it does after a success, even if the repair was only recorded
on the last item. Likewise, a later page may be empty, or not the last, if a first page was.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, permutations

from msgspec.structs import replace

from wirebench_workflows.learning.decisions import GuardedChoice
from wirebench_workflows.learning.facts import Case
from wirebench_workflows.machine.driver import Loop
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.machine.sources import More, Present, all_hold
from wirebench_workflows.machine.values import ABSENT


@dataclass(eq=False, slots=True)
class DecisionPoint:
    """A state with one of its outcomes. The choices of its rules are names of states, or ends."""

    state: str
    label: str
    outcome: str
    cases: list[Case]
    rules: list[GuardedChoice]
    option: object = None
    """At a branch point, the state of the optional step."""


def share(points: Sequence[DecisionPoint], loops: Mapping[object, Loop]) -> None:
    """Share rules until nothing changes. `loops` is keyed by the states that take an item."""
    for _ in points:
        changed = [_adopt(point, other, loops) for point, other in permutations(points, 2)]
        if not any(changed):
            return


def forbid_unseen_pairs(points: Sequence[DecisionPoint], later: Callable[[str], set[str]]) -> None:
    """Make a run escalate if two optional steps are due that no recording has together.

    Their order is unknown. So the rule for the first also requires that the second is not due.
    `later` gives the branch points that follow a state.
    """
    by_state = {point.state: point for point in points}
    for point in points:
        memories = [memory for memory, choice in point.cases if choice == point.option]
        for other in (by_state[name] for name in sorted(later(point.state))):
            skipping = (rule for rule in other.rules if other.option not in (None, rule.choice))
            tests = [t for rule in skipping for t in rule.when if isinstance(t.value, Present)]
            held = [test for test in tests if all(map(test.holds, memories))]
            for at, (when, choice) in enumerate(point.rules):
                if choice == point.option:
                    added = [test for test in held if test not in when]
                    point.rules[at] = GuardedChoice((*when, *added[:1]), choice)


def _adopt(point: DecisionPoint, other: DecisionPoint, loops: Mapping[object, Loop]) -> bool:
    """Take over another point's rules if they overlap with this one's, and fit its cases too."""
    offered = other.rules
    if (point.label, point.outcome) != (other.label, other.outcome):
        offered = list(
            dropwhile(lambda rule: not _in_reach(loops.get(rule.choice), point), offered)
        )
    own, choices = {choice: when for when, choice in point.rules}, {rule.choice for rule in offered}
    if choices <= own.keys() or (choices.isdisjoint(own) and not _only_seen_last(point, other)):
        return False
    kept = [rule for rule in point.rules if rule.choice not in choices]
    rules = kept + [
        GuardedChoice((*when, *(test for test in own.get(choice, ()) if test not in when)), choice)
        for when, choice in offered
    ]
    conditions = {repr(rule.when) for rule in rules}
    told_apart = len(conditions) == len(rules) and all(rule.when for rule in kept)
    if not told_apart or not all(_chosen(rules, case) for case in point.cases):
        return False
    point.rules = rules
    return True


def _only_seen_last(point: DecisionPoint, other: DecisionPoint) -> bool:
    """Whether a step and outcome was seen here only on last items, and at `other` only before."""
    if (point.label, point.outcome) != (other.label, other.outcome):
        return False
    tests = (test for rule in other.rules[-1:] for test in rule.when if test.among == (True,))
    ends = [replace(test, among=(False,)) for test in tests if isinstance(test.value, More)]
    return any(all(end in rule.when for rule in point.rules) for end in ends)


def _in_reach(loop: Loop | None, point: DecisionPoint) -> bool:
    """Whether the loop's list is known at the point."""
    return loop is not None and all(
        loop.over.root(memory) not in (ABSENT, ()) for memory, _ in point.cases
    )


def _chosen(rules: Sequence[GuardedChoice], case: Case) -> bool:
    """Whether the rules make the choice that a case recorded."""
    try:
        chosen = next((rule for rule in rules if all_hold(rule.when, case.memory)), None)
    except UnseenError:
        return False
    return chosen is not None and chosen.choice == case.choice
