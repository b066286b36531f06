"""Learns the rules of a choice: an ordered list of conditions, each with the step it leads to.

A fact counts only if it singles out one choice in every recorded case. A condition lists the values
that were recorded, so that a new value matches no rule. Facts that fit equally well must all agree.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from wirebench_workflows import names
from wirebench_workflows.learning import facts
from wirebench_workflows.learning.evidence import AMPLE, WEAK, Hints, is_related, odds, relevance_of
from wirebench_workflows.learning.facts import MAX_READS, Case, Tier
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.ranking import origin
from wirebench_workflows.learning.samples import distinct, read
from wirebench_workflows.learning.splits import (
    Split,
    bounds,
    choices_by_value,
    conjunctions,
    splits_on,
    with_rivals,
)
from wirebench_workflows.learning.subsets import Rows, Subset, tables
from wirebench_workflows.learning.traces import grouped
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.base import Condition
from wirebench_workflows.machine.checks import Among, Band, Present, Rank
from wirebench_workflows.machine.composed import Filtered
from wirebench_workflows.machine.stored import (
    Constant,
    Element,
    Goal,
    Item,
    Outdated,
    StepField,
    Stored,
)

_EXAMPLES = 7


class GuardedChoice(NamedTuple):
    when: tuple[Condition, ...]
    choice: object


def decide(cases: Sequence[Case], hints: Hints) -> list[GuardedChoice] | None:
    """Learn the rules for the cases; None if no fact explains their choices."""
    rules = []
    known: tuple[Condition, ...] = ()
    otherwise: tuple[Condition, ...] = ()
    while len({case.choice for case in cases}) > 1:
        splits = _best_splits(cases, hints)
        if not splits:
            return None
        known += tuple(test for test in otherwise if not isinstance(test.among[0], bool))
        when = tuple(Condition(value=split.source, among=split.inside) for split in splits)
        otherwise = tuple(Condition(value=split.source, among=split.outside) for split in splits)
        rules.append(GuardedChoice(known + when, splits[0].choice))
        cases = [case for case in cases if case.choice != splits[0].choice]
    return [*rules, *(GuardedChoice(known + otherwise, case.choice) for case in cases[:1])]


def filter_of(
    cases: Sequence[Case],
    over: Stored | None,
    indexes: Indexes,
    *,
    is_inner: bool = False,
    may_rank: bool = True,
) -> tuple[tuple[Condition, ...], tuple[Condition, ...]] | None:
    """The conditions under which an element is taken, and those under which it is skipped."""
    subject = names.words(names.thing(getattr(over, "step", "items"), getattr(over, "path", "")))
    latest = None if cases[0].memory.element is values.ABSENT else Element()
    rules = decide(
        cases,
        Hints(
            indexes=indexes,
            subject=subject,
            rows=over if may_rank else None,
            latest=latest,
            is_inner=is_inner,
        ),
    )

    def exact(test: Condition) -> Condition:
        """A flag that was always true or false is tested as such, so that null is a new case."""
        flag = test.value.of if isinstance(test.value, Present) else test.value
        is_flag = all(type(each) is bool for each in facts.readings(flag, cases))
        return Condition(value=flag, among=test.among) if is_flag else test

    by_choice = {choice: tuple(map(exact, when)) for when, choice in rules or ()}
    return (by_choice[True], by_choice.get(False, ())) if True in by_choice else None


def filtered(rows: Rows, subset: Subset) -> Filtered | None:
    """The source of some rows of a list, if a fact tells them from the others."""
    cases = [Case(memory, at in subset) for at, memory in enumerate(rows.held)]
    tests = filter_of(cases, rows.source, rows.indexes, is_inner=True, may_rank=False)
    return tests and Filtered(of=rows.source, take=tests[0], skip=tests[1])


def _best_splits(cases: Sequence[Case], hints: Hints) -> list[Split]:
    """The likeliest split, and those that are just as likely."""

    facts_in = cache(lambda tier: list(_facts(tier, cases, hints)))

    weak: list[Split] = []

    def splits_in(tier: Tier) -> list[Split]:
        found = splits_on(facts_in(tier), cases, tier)
        weighed = ((s, relevance_of(s.source, s.choice, tier, cases, hints)) for s in found)
        kept = [s._replace(relevance=weight) for s, weight in weighed if weight is not None]
        weak.extend(split for split in kept if split.relevance == WEAK)
        return [split for split in kept if split.relevance != WEAK]

    by_goal = list(splits_on([Goal()], cases, Tier.LATEST))
    splits = splits_in(Tier.LATEST)
    if by_goal and not splits:
        return by_goal[:1]
    if by_outdated := list(splits_on([Outdated()], cases, Tier.LATEST)):
        # The new recordings may differ by a real branch, and not because the service changed.
        best = with_rivals(splits + splits_in(Tier.TASK))
        is_state = best and best[0].tier == Tier.LATEST and best[0].relevance > 0
        if is_state or (best and is_related(origin(best[0].source), best[0].choice, hints)):
            return best
        choice = (best or by_outdated)[0].choice
        return best + [split for split in by_outdated if split.choice == choice]
    for tier in list(Tier)[1:]:
        splits += splits_in(tier)
    used = (s for s in hints.filters if all(type(read(s, m)) is list for m, _ in cases))
    is_empty = splits_on(distinct(Present(of=some) for some in used), cases, Tier.RELATION)
    splits += (split._replace(relevance=3) for split in is_empty)
    if not splits and (splits := _ranks(cases, hints, hints.rows)):
        # The first few rows may only happen to be the first of their kinds.
        splits += _ranks_of_some(cases, hints) if type(splits[0].source) is Band else []
    if not splits:
        tiers = Tier if odds(cases) >= AMPLE else ()
        known = islice(
            ((f, tier) for tier in tiers for f in facts_in(tier)), MAX_READS // len(cases)
        )
        pool = [(fact, tier) for fact, tier in known if choices_by_value(fact, cases, 0)]
        splits = list(conjunctions(pool, cases, hints, 2))
        if not splits and not hints.is_inner:
            splits = _ranks_of_some(cases, hints) or _any_row(cases, hints)
        splits = splits or list(conjunctions(pool, cases, hints, 3))
    best = with_rivals(splits or weak * (len(cases) > 3 and not hints.is_inner))
    best += _doubts(best[0], cases) if best else []
    return best + [split for split in by_goal if split.choice == best[0].choice]


def _doubts(best: Split, cases: Sequence[Case]) -> list[Split]:
    """In few cases, a threshold or a value cannot carry a choice, but may be its true cause."""
    field = origin(best.source)
    is_doubtful = odds(cases) < AMPLE and best.tier != Tier.RELATION
    if not is_doubtful or not isinstance(field, Item | StepField):
        return []
    tests: list[Source] = []
    for path, value in values.fields(field.root(cases[0].memory)):
        seen = facts.readings(other := field.at(path), cases)
        if other == field or path.count("/") > field.path.count("/") or "/headers/" in path:
            continue
        if values.number_of(value) is not None:
            tests += (test for test in bounds(other, cases, True) if isinstance(test, Band))
        words = (word for word in seen if type(word) is str and word and seen.count(word) > 1)
        tests += (Among(of=other, within=Constant(value=word)) for word in words)
    splits = splits_on(distinct(tests), cases, Tier.FITTED)
    return [split for split in splits if split.choice == best.choice]


def _facts(tier: Tier, cases: Sequence[Case], hints: Hints) -> Iterator[Source]:
    """The facts of a tier that tell the cases apart and that there are enough cases for."""
    by_choice = grouped(cases, lambda case: case.choice).values()
    examples = (case.memory for same in by_choice for case in same[:: -1 - len(same) // _EXAMPLES])
    found: Iterator[Source] = (
        f for m in examples for f in facts.of_tier(tier, hints.latest, m, hints.indexes)
    )
    found = facts.varying(found, [case.memory for case in cases])
    if tier == Tier.FITTED:
        is_ample = odds(cases) >= AMPLE
        return distinct(test for fact in found for test in bounds(fact, cases, is_ample))
    return found


def _ranks(cases: Sequence[Case], hints: Hints, rows: Source | None) -> list[Split]:
    """The splits on an element's place in its list, as in removing duplicates or all but a few."""
    if rows is None or odds(cases) < AMPLE:
        return []
    found = distinct(fact for case in cases[::3] for fact in facts.ranks(rows, case.memory))
    tests = (test for f in found for test in (bounds(f, cases, True) if type(f) is Rank else [f]))
    return list(splits_on(tests, cases, Tier.FITTED))


def _ranks_of_some(cases: Sequence[Case], hints: Hints) -> list[Split]:
    """The splits on an element's place among the rows that pass a test."""
    if hints.rows is None or odds(cases) < AMPLE:
        return []
    rows = Rows(hints.rows, hints.indexes, [case.memory for case in cases], [])
    taken = frozenset(at for at, case in enumerate(cases) if case.choice)
    for subset in chain.from_iterable(rows.subsets(odds(cases) / AMPLE, taken.__lt__)):
        some = filtered(rows, subset)
        if some and (splits := _ranks(cases, hints, some)):
            return splits
    return []


def _any_row(cases: Sequence[Case], hints: Hints) -> list[Split]:
    """The splits on whether a list has a row that passes a test."""
    sides = [
        [case.choice == choice for case in cases] for choice in {case.choice for case in cases}
    ]
    memories, found = [case.memory for case in cases], list[Source]()
    for rows in tables(memories, hints.indexes):
        # Either choice may be the one for which a row passes.
        firsts = {case.choice: span for case, span in zip(cases, rows.spans, strict=True) if span}
        rows.focus = list(chain(*firsts.values()))
        for subsets in (
            rows.subsets(odds(cases) / 5)
            if rows.source != hints.rows or odds(cases) >= AMPLE**2
            else ()
        ):
            fitting = (
                s for s in subsets if [not s.isdisjoint(span) for span in rows.spans] in sides
            )
            found += (Present(of=some) for each in fitting if (some := filtered(rows, each)))
            if found:
                return list(splits_on(found, cases, Tier.FITTED))
    return []
