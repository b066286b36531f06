"""Learns what decides between several ways on, as an ordered list of guarded choices.

A fact counts only if it singles out one choice in every recorded case. Its recorded values are
kept, so that a new one matches no rule.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import features, ranking
from wirebench_workflows.learning.features import Case, Tier
from wirebench_workflows.learning.samples import distinct
from wirebench_workflows.machine import values
from wirebench_workflows.machine.conditions import Condition
from wirebench_workflows.machine.sources import (
    Band,
    Compared,
    Count,
    Earlier,
    Field,
    Goal,
    Input,
    More,
    Outdated,
    Present,
    Source,
    Stored,
)

_MOST_WORDS = 6
_EACH_SIDE_OF_A_THRESHOLD = 4
"""With fewer cases, some number or other separates any two groups by chance."""
_RIVALS = 3


class Guarded(NamedTuple):
    when: tuple[Condition, ...]
    choice: object


class Hints(Struct, frozen=True, kw_only=True):
    fresh: Stored | None = None
    """What has just been learned: a reply, or an item."""
    loops: Mapping[object, str] = {}
    """The choices that move a loop."""
    usual: frozenset[object] = frozenset()
    """The choices that every recording makes at some time."""
    junctions: frozenset[object] = frozenset()
    needs: Mapping[object, Sequence[Stored]] = {}
    """What each choice's request is made from."""
    carried: frozenset[str] = frozenset()
    """Inputs that are sent as data whichever way is taken."""


class _Split(NamedTuple):
    choice: object
    source: Source
    inside: tuple[Json, ...]
    outside: tuple[Json, ...]
    tier: Tier


def decide(cases: Sequence[Case], hints: Hints, *, rivals: bool = True) -> list[Guarded] | None:
    """None if nothing that was known at the time explains the choices."""
    rules = []
    known: tuple[Condition, ...] = ()
    otherwise: tuple[Condition, ...] = ()
    while len({case.choice for case in cases}) > 1:
        splits = _best_splits(cases, hints, rivals)
        if not splits:
            return None
        known += tuple(each for each in otherwise if not isinstance(each.among[0], bool))
        when = tuple(Condition(value=split.source, among=split.inside) for split in splits)
        otherwise = tuple(Condition(value=split.source, among=split.outside) for split in splits)
        rules.append(Guarded(known + when, splits[0].choice))
        cases = [case for case in cases if case.choice != splits[0].choice]
    return [*rules, Guarded(known + otherwise, cases[0].choice)]


def _best_splits(cases: Sequence[Case], hints: Hints, careful: bool) -> list[_Split]:
    """The likeliest split, and if `careful`, those that the recordings cannot tell from it."""
    examples = list({case.choice: case for case in cases}.values())
    rare = {case.choice for case in examples} - {*hints.usual, *hints.loops}
    if move := _loop_move(cases, hints):
        # A repair that was only ever seen on a last item must still come before the next one.
        fresh = _splits_in(Tier.FRESH, examples, cases, hints) if careful and rare else []
        return _with_rivals([each for each in fresh if each.choice in rare], hints) or [move]
    by_goal = _splits([Goal()], cases, Tier.FRESH)
    splits = _splits_in(Tier.FRESH, examples, cases, hints)
    if by_goal and not splits:
        return by_goal[:1]
    if by_era := _splits([Outdated()], cases, Tier.FRESH):
        # The first recording since a change may also be the first to take some branch.
        best = _with_rivals(splits + _splits_in(Tier.TASK, examples, cases, hints), hints)
        if best and _tie(best[0], hints):
            return best
        return best + [each for each in by_era if each.choice == (best or by_era)[0].choice]
    for tier in list(Tier)[1:]:
        if not splits or (careful and tier <= Tier.EARLIER):
            splits += _splits_in(tier, examples, cases, hints)
    best = _with_rivals(splits, hints)
    return best + [each for each in by_goal if each.choice == best[0].choice]


def _loop_move(cases: Sequence[Case], hints: Hints) -> _Split | None:
    for choice, loop in hints.loops.items():
        if any(case.choice == choice for case in cases):
            more = features.readings(More(loop=loop), cases)
            if more == [case.choice == choice for case in cases]:
                return _Split(choice, More(loop=loop), (True,), (False,), Tier.FRESH)
    return None


def _with_rivals(splits: Sequence[_Split], hints: Hints) -> list[_Split]:
    """A fact that is tied to its choice by name or by use needs no rival that is not."""
    if not splits:
        return []
    best, *others = sorted(splits, key=lambda split: _rank(split, hints))
    chosen = {repr(ranking.origin(best.source)): best}
    for other in others:
        if other.choice == best.choice and _rivals(best, other, hints):
            chosen.setdefault(repr(ranking.origin(other.source)), other)
    return list(chosen.values())[: 1 + _RIVALS]


def _facts(tier: Tier, examples: Sequence[Case], hints: Hints) -> Iterator[Source]:
    for memory, _ in examples:
        for root in features.roots_of(tier, hints.fresh, memory):
            yield from features.facts(root, memory)
        if tier == Tier.EARLIER:
            yield from (More(loop=name) for name in memory.loops)
            yield from features.searches(memory)


def _splits_in(
    tier: Tier, examples: Sequence[Case], cases: Sequence[Case], hints: Hints
) -> list[_Split]:
    memories = [case.memory for case in examples]
    if tier == Tier.COMPARISON:
        found = (each for memory in memories for each in features.comparisons(memory, hints.fresh))
        return [each for each in _splits(found, cases, tier) if _supported(each, cases, hints)]
    if tier == Tier.NUMBER:
        numbers = (each for memory in memories for each in features.quantities(memory, hints.fresh))
        bounds = (bound for each in distinct(numbers) for bound in _bounds(each, cases))
        return _splits(bounds, cases, tier)
    return _splits(_facts(tier, examples, hints), cases, tier)


def _splits(
    sources: Iterator[Source] | list[Source], cases: Sequence[Case], tier: Tier
) -> list[_Split]:
    found = []
    for source in distinct(sources):
        seen = _choices_by_value(source, cases)
        if (
            len(seen) < 2
            or not _always_known(source, cases)
            or (isinstance(source, Field) and not _enumerates(source, cases, tier))
        ):
            continue
        for choice in dict.fromkeys(case.choice for case in cases):
            inside = tuple(value for value, made in seen.items() if choice in made)
            if all(len(seen[value]) == 1 for value in inside):
                outside = tuple(value for value in seen if value not in inside)
                found.append(_Split(choice, source, inside, outside, tier))
    return found


def _choices_by_value(source: Source, cases: Sequence[Case]) -> dict[Json, set[object]]:
    """Empty if the source takes too many values, or ones that no condition can hold."""
    seen: dict[Json, set[object]] = {}
    for memory, choice in cases:
        value = source.read(memory)
        if isinstance(value, list | dict) or len(seen) > 2 * _MOST_WORDS:
            return {}
        seen.setdefault(None if value is values.ABSENT else value, set()).add(choice)
    return {} if None in seen and isinstance(source, Compared | Band) else seen


def _always_known(source: Source, cases: Sequence[Case]) -> bool:
    """That a step has been made at all is the machine's own state, and no fact about the task."""
    field = ranking.origin(source)
    return not isinstance(field, Field) or all(
        field.root(memory) is not values.ABSENT for memory, _ in cases
    )


def _enumerates(source: Stored, cases: Sequence[Case], tier: Tier) -> bool:
    """Whether a field takes a few words again and again, as names and other data do not."""
    read = features.readings(source, cases)
    if names.tells_state(source.path):
        return all(names.is_plain(each) for each in read if each) or len(set(read)) * 2 <= len(read)
    occasions = {
        (id(source.root(case.memory)), value) for case, value in zip(cases, read, strict=True)
    }
    counts = Counter(value for _, value in occasions if value is not None)
    if len(counts) < 2 or not all(map(names.is_plain, counts)):
        return False
    if len({case.choice for case, value in zip(cases, read, strict=True) if value}) == 1:
        # Every word leads the same way, so what counts is that there is one.
        return False
    spare = 1 if tier <= Tier.TASK else 0
    return len(counts) <= _MOST_WORDS and len(counts) * 2 <= counts.total() + spare


def _supported(split: _Split, cases: Sequence[Case], hints: Hints) -> bool:
    """A comparison with a number that is sent anyway needs more cases, as it may be chance."""
    assert isinstance(split.source, Compared)
    bound = split.source.to
    if isinstance(bound, Earlier) or (isinstance(bound, Input) and bound.path not in hints.carried):
        return True
    inside = sum(case.choice == split.choice for case in cases)
    own = names.words(bound.path) if isinstance(bound, Field) else frozenset()
    needed = 2 if own & {"quantity", "amount"} else _EACH_SIDE_OF_A_THRESHOLD
    return min(inside, len(cases) - inside) >= needed and len(cases) > _EACH_SIDE_OF_A_THRESHOLD + 1


def _bounds(source: Source, cases: Sequence[Case]) -> Iterator[Source]:
    numbers = [values.number_of(value) for value in features.readings(source, cases)]
    for choice in dict.fromkeys(case.choice for case in cases):
        pairs = [
            (number, case.choice == choice) for number, case in zip(numbers, cases, strict=True)
        ]
        inside = [number for number, chosen in pairs if chosen and number is not None]
        outside = [number for number, chosen in pairs if not chosen and number is not None]
        if len(inside) + len(outside) < len(cases):
            return
        field = ranking.origin(source)
        asks_again = isinstance(field, Earlier) and field.step == choice
        full_page = isinstance(source, Count) and asks_again and inside[0] > max(outside)
        telling = inside[0] in (0, 100) or full_page
        if len(set(inside)) == 1 and len(inside) > 1 and telling:
            yield features.against(source, inside[0])
        elif (
            max(inside) < min(outside)
            and min(len(set(inside)), len(set(outside))) >= _EACH_SIDE_OF_A_THRESHOLD
        ):
            yield Band(of=source, low=max(inside), high=min(outside))


def _rank(split: _Split, hints: Hints) -> tuple[int, ...]:
    field = ranking.origin(split.source)
    step = field.step if isinstance(field, Earlier) else None
    return (
        -_tie(split, hints),
        split.tier,
        step is not None and step != split.choice,
        isinstance(split.source, Present) and split.inside != (True,),
    )


def _tie(split: _Split, hints: Hints) -> int:
    """2 for the state that was just reported; 1 if the choice uses the fact or shares its name."""
    field = ranking.origin(split.source)
    if not isinstance(field, Field):
        return 0
    if split.tier == Tier.FRESH and field is split.source and names.tells_state(field.path):
        return 2
    name = names.words(names.last_name(field.path))
    needed = field.path not in hints.carried and any(
        type(need) is type(field) and f"{need.path}/".startswith(f"{field.path}/")
        for need in hints.needs.get(split.choice, ())
    )
    named = split.choice not in hints.junctions and name & names.words(
        str(split.choice).partition("/")[2]
    )
    paging = name & names.PAGING and isinstance(field, Earlier)
    return int(bool(needed or named or paging))


def _rivals(best: _Split, other: _Split, hints: Hints) -> bool:
    field = ranking.origin(other.source)
    if best.tier > Tier.EARLIER or (isinstance(field, Input) and field.path in hints.carried):
        return False
    chosen = ranking.origin(best.source)
    if (
        isinstance(field, Field)
        and isinstance(chosen, Field)
        and chosen.path.startswith(f"{field.path}/")
    ):
        return False
    tie = _tie(best, hints)
    return _tie(other, hints) == tie and (tie == 0 or other.tier == best.tier)
