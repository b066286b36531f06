"""Learns the rules of a choice: an ordered list of conditions, each with the step it leads to.

A fact counts only if it singles out one choice in every recorded case. A condition lists the values
that were recorded, so that a new value matches no rule. Facts that fit equally well must all agree.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, compress, product
from typing import NamedTuple

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import facts
from wirebench_workflows.learning.candidates import distinct
from wirebench_workflows.learning.evidence import (
    AMPLE,
    MAX_WORDS,
    Hints,
    is_related,
    odds,
    relevance_of,
)
from wirebench_workflows.learning.facts import Case, Tier
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.ranking import origin
from wirebench_workflows.learning.traces import grouped
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import (
    Among,
    Array,
    Band,
    Chained,
    Compared,
    Condition,
    Constant,
    Count,
    Element,
    Field,
    Goal,
    Has,
    Item,
    More,
    Outdated,
    Present,
    Source,
    StepField,
    StepReply,
)

_MAX_RIVALS = 7
_EXAMPLES = 3


class GuardedChoice(NamedTuple):
    when: tuple[Condition, ...]
    choice: object


class _Split(NamedTuple):
    """A fact whose values `inside` always lead to one choice, and those `outside` never do."""

    choice: object
    source: Source
    inside: tuple[Json, ...]
    outside: tuple[Json, ...]
    tier: Tier
    relevance: int = 0


def decide(
    cases: Sequence[Case], hints: Hints, *, rivals: bool = True
) -> list[GuardedChoice] | None:
    """Learn the rules for the cases; None if no fact explains their choices."""
    rules = []
    known: tuple[Condition, ...] = ()
    otherwise: tuple[Condition, ...] = ()
    while len({case.choice for case in cases}) > 1:
        splits = _best_splits(cases, hints, rivals)
        if not splits:
            return None
        known += tuple(test for test in otherwise if not isinstance(test.among[0], bool))
        when = tuple(Condition(value=split.source, among=split.inside) for split in splits)
        otherwise = tuple(Condition(value=split.source, among=split.outside) for split in splits)
        rules.append(GuardedChoice(known + when, splits[0].choice))
        cases = [case for case in cases if case.choice != splits[0].choice]
    return [*rules, GuardedChoice(known + otherwise, cases[0].choice)]


def filter_of(
    cases: Sequence[Case], over: Field, indexes: Indexes
) -> tuple[tuple[Condition, ...], tuple[Condition, ...]] | None:
    """The conditions under which an element is taken, and those under which it is skipped."""
    subject = names.words(names.thing(getattr(over, "step", "items"), over.path))
    rules = decide(cases, Hints(indexes=indexes, subject=subject, latest=Element()))

    def exact(test: Condition) -> Condition:
        """A flag that was always true or false is tested as such, so that null is a new case."""
        flag = test.value.of if isinstance(test.value, Present) else test.value
        is_flag = all(type(each) is bool for each in facts.readings(flag, cases))
        return Condition(value=flag, among=test.among) if is_flag else test

    by_choice = {choice: tuple(map(exact, when)) for when, choice in rules or ()}
    return (by_choice[True], by_choice.get(False, ())) if True in by_choice else None


def _best_splits(cases: Sequence[Case], hints: Hints, rivals: bool) -> list[_Split]:
    """The likeliest split, and with `rivals`, also those that are just as likely."""

    def splits_in(tier: Tier) -> list[_Split]:
        found = _splits(_facts(tier, cases, hints), cases, tier)
        weighed = ((s, relevance_of(s.source, s.choice, tier, cases, hints)) for s in found)
        return [s._replace(relevance=weight) for s, weight in weighed if weight is not None]

    if move := _loop_move(cases, hints):
        # A repair that was only recorded on the last item must still come before the next item.
        rare = {case.choice for case in cases} - {*hints.mandatory, *hints.loops}
        recent = splits_in(Tier.LATEST) if rivals and rare else []
        return _with_rivals([split for split in recent if split.choice in rare]) or [move]
    by_goal = list(_splits([Goal()], cases, Tier.LATEST))
    splits = splits_in(Tier.LATEST)
    if by_goal and not splits:
        return by_goal[:1]
    if by_outdated := list(_splits([Outdated()], cases, Tier.LATEST)):
        # The new recordings may differ by a real branch, and not because the service changed.
        best = _with_rivals(splits + splits_in(Tier.TASK))
        is_state = best and best[0].tier == Tier.LATEST and best[0].relevance > 0
        if is_state or (best and is_related(origin(best[0].source), best[0].choice, hints)):
            return best
        choice = (best or by_outdated)[0].choice
        return best + [split for split in by_outdated if split.choice == choice]
    for tier in hints.tiers[1:]:
        splits += splits_in(tier) if rivals or not splits else []
    best = _with_rivals(splits or list(_pairs(cases, hints)))
    best += _doubts(best[0], cases) if best and rivals else []
    return best + [split for split in by_goal if split.choice == best[0].choice]


def _loop_move(cases: Sequence[Case], hints: Hints) -> _Split | None:
    """The split that takes a loop's next item whenever it has one, if the cases all do so."""
    for choice, loop in hints.loops.items():
        if any(case.choice == choice for case in cases):
            more = facts.readings(More(loop=loop), cases)
            if more == [case.choice == choice for case in cases]:
                return _Split(choice, More(loop=loop), (True,), (False,), Tier.LATEST)
    return None


def _with_rivals(splits: Sequence[_Split]) -> list[_Split]:
    """The best split, followed by those that are as likely."""
    ranked = sorted(splits, key=_rank)
    alike = [
        s for s in ranked if (s.choice, s.relevance) == (ranked[0].choice, ranked[0].relevance)
    ]
    # A test that covers new values of a field says more than the list of its recorded values.
    covered = [split.source.of for split in alike if isinstance(split.source, Among | Band)]
    covered += [
        Among(of=test.of, within=test.within.of)
        for split in alike
        if isinstance(test := split.source, Among) and isinstance(test.within, Chained)
    ]
    paths = [field.path for split in alike if isinstance(field := origin(split.source), Field)]

    def adds_something(source: Source) -> bool:
        is_parent = isinstance(source, Present) and isinstance(source.of, Field)
        prefix = f"{getattr(origin(source), 'path', '')}/"
        return source not in covered and not (
            is_parent and any(path.startswith(prefix) and "*" not in path for path in paths[:1])
        )

    return [split for split in alike if adds_something(split.source)][: 1 + _MAX_RIVALS]


def _doubts(best: _Split, cases: Sequence[Case]) -> list[_Split]:
    """In few cases, a threshold or a value cannot carry a choice, but may be its true cause."""
    field = origin(best.source)
    is_doubtful = odds(cases) < AMPLE and best.tier != Tier.RELATION
    if not is_doubtful or not isinstance(field, Item | StepField):
        return []
    tests: list[Source] = []
    for path, value in values.fields(field.root(cases[0].memory)):
        read = facts.readings(other := field.at(path), cases)
        if other == field or path.count("/") > field.path.count("/") or "/headers/" in path:
            continue
        if values.number_of(value) is not None:
            tests += (test for test in _bounds(other, cases, True) if isinstance(test, Band))
        words = (word for word in read if type(word) is str and word and read.count(word) > 1)
        tests += (Among(of=other, within=Constant(value=word)) for word in words)
    splits = _splits(distinct(tests), cases, Tier.FITTED)
    return [split for split in splits if split.choice == best.choice]


def _rank(split: _Split) -> tuple[int, ...]:
    field = origin(split.source)
    step = field.step if isinstance(field, StepField) else None
    return (
        -split.relevance,
        split.tier,
        step is not None and step != split.choice,
        isinstance(split.source, Present | Among | Has) and split.inside != (True,),
    )


def _facts(tier: Tier, cases: Sequence[Case], hints: Hints) -> Iterator[Source]:
    """The facts of a tier that tell the cases apart and that there are enough cases for."""
    by_choice = grouped(cases, lambda case: case.choice).values()
    examples = (case.memory for same in by_choice for case in same[-_EXAMPLES:])
    found = (
        f for memory in examples for f in facts.of_tier(tier, hints.latest, memory, hints.indexes)
    )
    if tier == Tier.FITTED:
        is_ample = odds(cases) >= AMPLE
        found = (test for fact in distinct(found) for test in _bounds(fact, cases, is_ample))
    elif tier == Tier.RELATION:
        found = (test for fact in distinct(found) for test in (*_with_made(fact, hints), fact))
    return distinct(found)


def _with_made(fact: Source, hints: Hints) -> Iterator[Source]:
    """A search in a list also counts what the task has added to it since."""
    if isinstance(fact, Among) and type(fact.of) is Item and type(rows := fact.within) is StepReply:
        path = f"/body/{names.last_name(rows.path)}"
        for step in hints.creations.get(path, ()) if "/*/" in rows.path else ():
            yield Among(of=fact.of, within=Chained(of=rows, then=StepReply(step=step).across(path)))


def _splits(sources: Iterable[Source], cases: Sequence[Case], tier: Tier) -> Iterator[_Split]:
    choices = dict.fromkeys(case.choice for case in cases)
    for source in sources:
        seen = _choices_by_value(source, cases, len(choices))
        for choice in choices if len(seen) > 1 else ():
            inside = tuple(value for value, made in seen.items() if choice in made)
            if all(len(seen[value]) == 1 for value in inside):
                yield _Split(
                    choice, source, inside, tuple(v for v in seen if v not in inside), tier
                )


def _choices_by_value(source: Source, cases: Sequence[Case], count: int) -> dict[Json, set[object]]:
    """The choices made at each value of a source; empty once it cannot single any out."""
    seen: dict[Json, set[object]] = {}
    for memory, choice in cases:
        value = values.or_null(source.read(memory))
        if isinstance(value, list | dict) or len(seen) > 2 * MAX_WORDS:
            return {}
        seen.setdefault(value, set()).add(choice)
        if len(seen[value]) == count:
            return {}
    return {} if None in seen and isinstance(source, Compared | Band) else seen


def _pairs(cases: Sequence[Case], hints: Hints) -> Iterator[_Split]:
    """The splits on two facts at once, such as open and urgent, if chance cannot explain them."""
    tiers = hints.tiers if odds(cases) >= AMPLE else ()
    known = [(f, t, _choices_by_value(f, cases, 0)) for t in tiers for f in _facts(t, cases, hints)]
    for choice in dict.fromkeys(case.choice for case in cases):
        chosen = [case.choice == choice for case in cases]
        tests = [
            (fact, facts.readings(fact, cases), relevance)
            for fact, tier, seen in known
            if any(choice not in made for made in seen.values())
            if (relevance := relevance_of(fact, choice, tier, cases, hints)) is not None
        ]
        for one, two in combinations(tests, 2) if odds(cases) >= len(tests) ** 2 else ():
            if origin(one[0]) == origin(two[0]) and not isinstance(one[0], Compared):
                continue
            read = one[1], two[1]
            inside = [
                [*both] for both in product(*(dict.fromkeys(compress(r, chosen)) for r in read))
            ]
            if [[*both] in inside for both in zip(*read, strict=True)] == chosen:
                every = map(list, product(*map(dict.fromkeys, read)))
                split = tuple(inside), tuple(both for both in every if both not in inside)
                yield _Split(
                    choice, Array(items=(one[0], two[0])), *split, Tier.FITTED, one[2] + two[2]
                )


def _bounds(source: Source, cases: Sequence[Case], is_ample: bool) -> Iterator[Source]:
    """A fitted fact, and for a number, its tests against a special value or a threshold."""
    if is_ample and not isinstance(source, Count):
        yield source
    is_id = "id" in names.key_words(getattr(source, "path", ""))
    if is_id or not isinstance(source, Field | Count):
        return
    read = [(values.magnitude(v := source.read(memory)), v, choice) for memory, choice in cases]
    numbers = sorted((row for row in read if row[0] is not None), key=lambda row: row[0] or 0)
    choices = dict.fromkeys(case.choice for case in cases)
    for choice in choices if len(numbers) == len(cases) else ():
        inside = [value for _, value, made in numbers if made == choice]
        outside = [value for _, value, made in numbers if made != choice]
        is_full_page = getattr(origin(source), "step", None) == choice and type(source) is Count
        if len(set(inside)) == 1 < len(inside) and (inside[0] in (0, 100) or is_full_page):
            yield Compared(of=source, to=Constant(value=inside[0]))
        elif is_ample and numbers[0][2] == choice and len({*inside, *outside}) > 2:
            yield Band(of=source, low=inside[-1], high=outside[0])
