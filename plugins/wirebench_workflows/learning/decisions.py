"""Learns the rules of a choice: an ordered list of conditions, each with the step it leads to.

A fact counts only if it singles out one choice in every recorded case. A condition lists the values
that were recorded, so that a new value matches no rule.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec import Struct

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import facts, ranking
from wirebench_workflows.learning.candidates import distinct
from wirebench_workflows.learning.facts import Case, Tier
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Condition, all_hold
from wirebench_workflows.machine.sources import (
    Band,
    Compared,
    Constant,
    Count,
    Field,
    Goal,
    Input,
    More,
    Outdated,
    Present,
    Source,
    StepField,
    Stored,
)

_MAX_WORDS = 6
_EACH_SIDE_OF_A_THRESHOLD = 4
"""With fewer cases, some number or other separates any two groups by chance."""
_MAX_RIVALS = 3
_MIN_CASES_FOR_TWO_FIELDS = 8
_CASES_PER_VALUE = 3
"""With fewer cases, some pair of fields separates any two groups by chance."""


class GuardedChoice(NamedTuple):
    when: tuple[Condition, ...]
    choice: object


class Hints(Struct, frozen=True, kw_only=True):
    """What is known about a choice besides its cases. It ranks the facts that fit equally well."""

    latest: Stored | None = None
    """The source of the reply or the loop item that has just become known."""
    loops: Mapping[object, str] = {}
    """The choices that take a loop's next item, each with the name of its loop."""
    mandatory: frozenset[object] = frozenset()
    branch_points: frozenset[object] = frozenset()
    needs: Mapping[object, Sequence[Stored]] = {}
    """The sources that each choice's request reads."""
    data_inputs: frozenset[str] = frozenset()
    """The paths of inputs that a mandatory step sends, so that they are unlikely to be switches."""


class _Split(NamedTuple):
    """A fact whose values `inside` always lead to one choice, and those `outside` never do."""

    choice: object
    source: Source
    inside: tuple[Json, ...]
    outside: tuple[Json, ...]
    tier: Tier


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


def _best_splits(cases: Sequence[Case], hints: Hints, rivals: bool) -> list[_Split]:
    """The likeliest split, and with `rivals`, also those that are just as likely."""
    examples = list({case.choice: case for case in cases}.values())
    rare = {case.choice for case in examples} - {*hints.mandatory, *hints.loops}
    if move := _loop_move(cases, hints):
        # A repair that was only recorded on the last item must still come before the next item.
        recent = _splits_in(Tier.LATEST, examples, cases, hints) if rivals and rare else []
        return _with_rivals([split for split in recent if split.choice in rare], hints) or [move]
    by_goal = _splits([Goal()], cases, Tier.LATEST)
    splits = _splits_in(Tier.LATEST, examples, cases, hints)
    if by_goal and not splits:
        return by_goal[:1]
    if by_outdated := _splits([Outdated()], cases, Tier.LATEST):
        # The new recordings may differ by a real branch, and not because the service changed.
        best = _with_rivals(splits + _splits_in(Tier.TASK, examples, cases, hints), hints)
        if best and _relevance(best[0], hints):
            return best
        choice = (best or by_outdated)[0].choice
        return best + [split for split in by_outdated if split.choice == choice]
    for tier in list(Tier)[1:]:
        if not splits or (rivals and tier <= Tier.EARLIER):
            splits += _splits_in(tier, examples, cases, hints)
    best = _with_rivals(splits, hints)
    return best + [split for split in by_goal if split.choice == best[0].choice]


def _loop_move(cases: Sequence[Case], hints: Hints) -> _Split | None:
    """The split that takes a loop's next item whenever it has one, if the cases all do so."""
    for choice, loop in hints.loops.items():
        if any(case.choice == choice for case in cases):
            more = facts.readings(More(loop=loop), cases)
            if more == [case.choice == choice for case in cases]:
                return _Split(choice, More(loop=loop), (True,), (False,), Tier.LATEST)
    return None


def _with_rivals(splits: Sequence[_Split], hints: Hints) -> list[_Split]:
    """The best split, followed by its rivals from other fields."""
    if not splits:
        return []
    best, *others = sorted(splits, key=lambda split: _rank(split, hints))
    chosen = {repr(ranking.origin(best.source)): best}
    for other in others:
        if other.choice == best.choice and _is_rival(best, other, hints):
            chosen.setdefault(repr(ranking.origin(other.source)), other)
    return list(chosen.values())[: 1 + _MAX_RIVALS]


def _splits_in(
    tier: Tier, examples: Sequence[Case], cases: Sequence[Case], hints: Hints
) -> list[_Split]:
    found = (fact for memory, _ in examples for fact in facts.of_tier(tier, hints.latest, memory))
    if tier == Tier.NUMBER:
        found = (bound for number in distinct(found) for bound in _bounds(number, cases))
    splits = _splits(found, cases, tier)
    return [split for split in splits if tier != Tier.COMPARISON or _supported(split, cases, hints)]


def _splits(sources: Iterable[Source], cases: Sequence[Case], tier: Tier) -> list[_Split]:
    found = []
    for source in distinct(sources):
        seen = _choices_by_value(source, cases)
        if (
            len(seen) < 2
            or not _always_known(source, cases)
            or (isinstance(source, Field) and not _is_enumeration(source, cases, tier))
        ):
            continue
        for choice in dict.fromkeys(case.choice for case in cases):
            inside = tuple(value for value, made in seen.items() if choice in made)
            if all(len(seen[value]) == 1 for value in inside):
                outside = tuple(value for value in seen if value not in inside)
                found.append(_Split(choice, source, inside, outside, tier))
    return found


def _choices_by_value(source: Source, cases: Sequence[Case]) -> dict[Json, set[object]]:
    """The choices made at each value of a source; empty if it has too many, or non-scalars."""
    seen: dict[Json, set[object]] = {}
    for memory, choice in cases:
        value = source.read(memory)
        if isinstance(value, list | dict) or len(seen) > 2 * _MAX_WORDS:
            return {}
        seen.setdefault(values.or_null(value), set()).add(choice)
    return {} if None in seen and isinstance(source, Compared | Band) else seen


def _always_known(source: Source, cases: Sequence[Case]) -> bool:
    """Whether a fact's document exists in every case.

    If not, the fact would only show which steps were made, which the machine's state already does.
    """
    field = ranking.origin(source)
    return not isinstance(field, Field) or all(
        field.root(memory) is not values.ABSENT for memory, _ in cases
    )


def _is_enumeration(source: Stored, cases: Sequence[Case], tier: Tier) -> bool:
    """Whether a field is an enumeration: it repeats a few words, as names and other data do not."""
    read = facts.readings(source, cases)
    if names.is_state_field(source.path):
        return all(map(names.is_plain, filter(None, read))) or len(set(read)) * 2 <= len(read)
    occasions = {
        (id(source.root(case.memory)), value) for case, value in zip(cases, read, strict=True)
    }
    counts = Counter(value for _, value in occasions if value is not None)
    if len(counts) < 2 or not all(map(names.is_plain, counts)):
        return False
    if len({case.choice for case, value in zip(cases, read, strict=True) if value}) == 1:
        # Every word leads to the same choice, so only the field's presence matters.
        return False
    spare = 1 if tier <= Tier.TASK else 0
    return len(counts) <= _MAX_WORDS and len(counts) * 2 <= counts.total() + spare


def _supported(split: _Split, cases: Sequence[Case], hints: Hints) -> bool:
    """Whether enough cases show a comparison. One with a number that is sent as data needs more."""
    assert isinstance(split.source, Compared)
    bound = split.source.to
    is_setting = isinstance(bound, Input) and bound.path not in hints.data_inputs
    if is_setting or isinstance(bound, StepField):
        return True
    inside = sum(case.choice == split.choice for case in cases)
    own = names.words(bound.path) if isinstance(bound, Field) else frozenset()
    needed = 2 if own & {"quantity", "amount"} else _EACH_SIDE_OF_A_THRESHOLD
    return min(inside, len(cases) - inside) >= needed and len(cases) > _EACH_SIDE_OF_A_THRESHOLD + 1


def _bounds(source: Source, cases: Sequence[Case]) -> Iterator[Source]:
    """Propose tests of a number: equal to a special value, or on one side of a threshold."""
    read = ((values.number_of(source.read(memory)), choice) for memory, choice in cases)
    numbers = [(number, choice) for number, choice in read if number is not None]
    if len(numbers) < len(cases):
        return
    field = ranking.origin(source)
    for choice in dict.fromkeys(case.choice for case in cases):
        inside = [number for number, made in numbers if made == choice]
        outside = [number for number, made in numbers if made != choice]
        asks_again = isinstance(field, StepField) and field.step == choice
        full_page = isinstance(source, Count) and asks_again and inside[0] > max(outside)
        is_special = inside[0] in (0, 100) or full_page
        if len(set(inside)) == 1 and len(inside) > 1 and is_special:
            yield Compared(of=source, to=Constant(value=inside[0]))
        elif (
            max(inside) < min(outside)
            and min(len(set(inside)), len(set(outside))) >= _EACH_SIDE_OF_A_THRESHOLD
        ):
            yield Band(of=source, low=max(inside), high=min(outside))


def _rank(split: _Split, hints: Hints) -> tuple[int, ...]:
    field = ranking.origin(split.source)
    step = field.step if isinstance(field, StepField) else None
    return (
        -_relevance(split, hints),
        split.tier,
        step is not None and step != split.choice,
        isinstance(split.source, Present) and split.inside != (True,),
    )


def _relevance(split: _Split, hints: Hints) -> int:
    """2 for a state field of the latest reply, 1 if the choice uses or is named like the fact."""
    field = ranking.origin(split.source)
    if not isinstance(field, Field):
        return 0
    if split.tier == Tier.LATEST and field is split.source and names.is_state_field(field.path):
        return 2
    name = names.key_words(field.path)
    needed = field.path not in hints.data_inputs and any(
        type(need) is type(field) and f"{need.path}/".startswith(f"{field.path}/")
        for need in hints.needs.get(split.choice, ())
    )
    named = split.choice not in hints.branch_points and name & names.words(
        str(split.choice).partition("/")[2]
    )
    paging = name & names.PAGING and isinstance(field, StepField)
    return int(bool(needed or named or paging))


def _is_rival(best: _Split, other: _Split, hints: Hints) -> bool:
    """Whether a second split is as likely as the best one."""
    field = ranking.origin(other.source)
    if best.tier > Tier.EARLIER or (isinstance(field, Input) and field.path in hints.data_inputs):
        return False
    chosen = ranking.origin(best.source)
    if (
        isinstance(field, Field)
        and isinstance(chosen, Field)
        and chosen.path.startswith(f"{field.path}/")
    ):
        return False
    relevance = _relevance(best, hints)
    return _relevance(other, hints) == relevance and (relevance == 0 or other.tier == best.tier)


def decide_by_two(cases: Sequence[Case], item: Stored) -> list[GuardedChoice] | None:
    """Learn a loop's filter on two fields, such as open and urgent, if just one pair fits."""
    taken = [case for case in cases if case.choice]
    if len(cases) < _MIN_CASES_FOR_TWO_FIELDS:
        return None
    found = distinct(fact for memory, _ in taken for fact in facts.field_facts(item, memory))
    tests = [test for fact in found if _narrows(test := _seen(fact, taken), cases)]
    pairs = [
        pair
        for pair in combinations(tests, 2)
        if all(all_hold(pair, memory) == choice for memory, choice in cases)
    ]
    if len(pairs) != 1:
        return None
    known = tuple(_seen(test.value, cases) for test in pairs[0])
    return [GuardedChoice(pairs[0], True), GuardedChoice(known, False)]


def _seen(fact: Source, cases: Sequence[Case]) -> Condition:
    found = facts.readings(fact, cases)
    scalars = (value for value in found if not isinstance(value, list | dict))
    return Condition(value=fact, among=tuple(dict.fromkeys(scalars)))


def _narrows(test: Condition, cases: Sequence[Case]) -> bool:
    return len(test.among) < len(_seen(test.value, cases).among) <= len(cases) // _CASES_PER_VALUE
