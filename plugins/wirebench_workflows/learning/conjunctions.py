"""Learns a filter that looks at two fields of an item, such as open and urgent."""

from collections.abc import Sequence
from itertools import combinations

from wirebench_workflows.learning import features
from wirebench_workflows.learning.decisions import Guarded
from wirebench_workflows.learning.features import Case
from wirebench_workflows.learning.samples import distinct
from wirebench_workflows.machine.conditions import Condition, all_hold
from wirebench_workflows.machine.sources import Source, Stored

_FEWEST_CASES = 8
_CASES_PER_VALUE = 3
"""With fewer, some pair of fields separates any two groups by chance."""


def decide_by_two(cases: Sequence[Case], item: Stored) -> list[Guarded] | None:
    """The rules to take an item and to pass over it, if exactly one pair of fields tells."""
    taken = [case for case in cases if case.choice]
    if len(cases) < _FEWEST_CASES:
        return None
    facts = distinct(fact for memory, _ in taken for fact in features.facts(item, memory))
    tests = [test for fact in facts if _narrows(test := _seen(fact, taken), cases)]
    pairs = [
        pair
        for pair in combinations(tests, 2)
        if all(all_hold(pair, memory) == choice for memory, choice in cases)
    ]
    if len(pairs) != 1:
        return None
    known = tuple(_seen(test.value, cases) for test in pairs[0])
    return [Guarded(pairs[0], True), Guarded(known, False)]


def _seen(fact: Source, cases: Sequence[Case]) -> Condition:
    found = features.readings(fact, cases)
    scalars = (each for each in found if not isinstance(each, list | dict))
    return Condition(value=fact, among=tuple(dict.fromkeys(scalars)))


def _narrows(test: Condition, cases: Sequence[Case]) -> bool:
    return len(test.among) < len(_seen(test.value, cases).among) <= len(cases) // _CASES_PER_VALUE
