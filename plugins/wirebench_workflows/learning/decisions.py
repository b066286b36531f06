"""Learns the rules of a choice: an ordered list of conditions, each with the step it leads to.

A fact counts only if it singles out one choice in every recorded case. A condition lists the values
that were recorded, so that a new value matches no rule. Facts that fit equally well must all agree.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, combinations, compress, islice, product
from typing import NamedTuple

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import facts
from wirebench_workflows.learning.candidates import distinct, read
from wirebench_workflows.learning.evidence import (
    AMPLE,
    WEAK,
    Hints,
    is_related,
    odds,
    relevance_of,
)
from wirebench_workflows.learning.facts import MAX_READS, MAX_WORDS, Case, Tier
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.ranking import origin
from wirebench_workflows.learning.subsets import Rows, Subset, tables
from wirebench_workflows.learning.traces import grouped
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.base import Condition, Derived
from wirebench_workflows.machine.checks import Among, Band, Compared, Has, Present, Rank
from wirebench_workflows.machine.composed import Array, Filtered, Pick
from wirebench_workflows.machine.computed import Count
from wirebench_workflows.machine.stored import (
    Constant,
    Element,
    Field,
    Goal,
    Item,
    Outdated,
    StepField,
    Stored,
)

_MAX_SPLITS = 8
_EXAMPLES = 7
_LABELS = frozenset({"name", "title"})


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


def _best_splits(cases: Sequence[Case], hints: Hints) -> list[_Split]:
    """The likeliest split, and those that are just as likely."""

    facts_in = cache(lambda tier: list(_facts(tier, cases, hints)))

    weak: list[_Split] = []

    def splits_in(tier: Tier) -> list[_Split]:
        found = _splits(facts_in(tier), cases, tier)
        weighed = ((s, relevance_of(s.source, s.choice, tier, cases, hints)) for s in found)
        kept = [s._replace(relevance=weight) for s, weight in weighed if weight is not None]
        weak.extend(split for split in kept if split.relevance == WEAK)
        return [split for split in kept if split.relevance != WEAK]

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
    for tier in list(Tier)[1:]:
        splits += splits_in(tier)
    used = (s for s in hints.filters if all(type(read(s, m)) is list for m, _ in cases))
    is_empty = _splits(distinct(Present(of=some) for some in used), cases, Tier.RELATION)
    splits += (split._replace(relevance=3) for split in is_empty)
    if not splits and (splits := _ranks(cases, hints, hints.rows)):
        # The first few rows may only happen to be the first of their kinds.
        splits += _ranks_of_some(cases, hints) if type(splits[0].source) is Band else []
    if not splits:
        tiers = Tier if odds(cases) >= AMPLE else ()
        known = islice(
            ((f, tier) for tier in tiers for f in facts_in(tier)), MAX_READS // len(cases)
        )
        pool = [(fact, tier) for fact, tier in known if _choices_by_value(fact, cases, 0)]
        splits = list(_conjunctions(pool, cases, hints, 2))
        if not splits and not hints.is_inner:
            splits = _ranks_of_some(cases, hints) or _any_row(cases, hints)
        splits = splits or list(_conjunctions(pool, cases, hints, 3))
    best = _with_rivals(splits or weak * (len(cases) > 3 and not hints.is_inner))
    best += _doubts(best[0], cases) if best else []
    return best + [split for split in by_goal if split.choice == best[0].choice]


def _with_rivals(splits: Sequence[_Split]) -> list[_Split]:
    """The best split, followed by those that are as likely and that add something."""
    # A match that held whenever its field was filled is no likelier than that the field is filled.
    known = {repr(Present(of=s.source.of)): s.relevance for s in splits if type(s.source) is Among}
    raised = (s._replace(relevance=max(s.relevance, known.get(repr(s.source), -1))) for s in splits)
    ranked = sorted(raised, key=_rank)
    best = [(split.choice, split.relevance) for split in ranked[:1]]
    alike = [*{repr(s.source): s for s in ranked if (s.choice, s.relevance) in best}.values()]
    kept = [s for s in alike if not any(_covers(o.source, s.source) for o in alike)][:_MAX_SPLITS]
    # Between its recorded sides a threshold says nothing, so a plain fact decides there.
    return [
        s._replace(inside=(*s.inside, "between"), outside=(*s.outside, "between"))
        if isinstance(s.source, Band) and kept[0].tier < Tier.FITTED
        else s
        for s in kept
    ]


def _covers(one: Source, other: Source) -> bool:
    """Whether a fact says all that another does.

    A test says more than its field's recorded values, a field more than that its record is there,
    and a match with one row, or with what the task has added too, more than one with a column.
    A record is known by its key, and not by its name.
    """
    field = origin(one)
    match other:
        case Among() if (
            isinstance(one, Among) and _names(other) & _LABELS and not _names(one) & _LABELS
        ):
            return any(names.is_key(f"/{name}") for name in _names(one))
        case Present(of=Field(path=path) as record) if isinstance(field, Field):
            return (
                field.at(path) == record
                and field.path.startswith(f"{path}/")
                and "*" not in field.path
            )
        case Among(of=key, within=Field(path=path)) if isinstance(one, Among):
            is_own_row = type(getattr(one.within, "equals", None)) is type(key)
            is_narrower = isinstance(one.within, Derived) and not is_own_row
            return one.of == key and "*" in path and is_narrower
    return isinstance(one, Among | Band) and one.of == other


def _names(fact: Source) -> set[str]:
    return {names.last_name(part.path) for part in fact.parts() if isinstance(part, Field)}


def _doubts(best: _Split, cases: Sequence[Case]) -> list[_Split]:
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
            tests += (test for test in _bounds(other, cases, True) if isinstance(test, Band))
        words = (word for word in seen if type(word) is str and word and seen.count(word) > 1)
        tests += (Among(of=other, within=Constant(value=word)) for word in words)
    splits = _splits(distinct(tests), cases, Tier.FITTED)
    return [split for split in splits if split.choice == best.choice]


def _rank(split: _Split) -> tuple[int, ...]:
    step = getattr(origin(split.source), "step", None)
    is_negative = isinstance(split.source, Present | Among | Has) and split.inside != (True,)
    return -split.relevance, split.tier, step not in (None, split.choice), is_negative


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
        return distinct(test for fact in found for test in _bounds(fact, cases, is_ample))
    return found


def _splits(sources: Iterable[Source], cases: Sequence[Case], tier: Tier) -> Iterator[_Split]:
    choices = dict.fromkeys(case.choice for case in cases)
    for source in sources:
        seen = _choices_by_value(source, cases, len(choices))
        for choice in choices if len(seen) > 1 else ():
            inside = tuple(value for value, made in seen.items() if choice in made)
            if all(len(seen[value]) == 1 for value in inside):
                outside = tuple(value for value in seen if value not in inside)
                yield _Split(choice, source, inside, outside, tier)


def _choices_by_value(source: Source, cases: Sequence[Case], count: int) -> dict[Json, set[object]]:
    """The choices made at each value of a source; empty once it cannot single any out."""
    seen: dict[Json, set[object]] = {}
    for memory, choice in cases:
        value = values.or_null(read(source, memory))
        if isinstance(value, list | dict) or len(seen) > 2 * MAX_WORDS:
            return {}
        seen.setdefault(value, set()).add(choice)
        if len(seen[value]) == count:
            return {}
    if isinstance(source, Has) and isinstance(source.part, Constant) and True not in seen:
        return {}
    # A comparison that only tells whether it has both its sides is a test of presence.
    compared = set().union(*(made for value, made in seen.items() if value is not None))
    is_presence = len(compared) < 2 or len(seen) < 3 or isinstance(source, Pick)
    return (
        {} if None in seen and isinstance(source, Compared | Band | Pick) and is_presence else seen
    )


def _ranks(cases: Sequence[Case], hints: Hints, rows: Source | None) -> list[_Split]:
    """The splits on an element's place in its list, as in removing duplicates or all but a few."""
    if rows is None or odds(cases) < AMPLE:
        return []
    found = distinct(fact for case in cases[::3] for fact in facts.ranks(rows, case.memory))
    tests = (test for f in found for test in (_bounds(f, cases, True) if type(f) is Rank else [f]))
    return list(_splits(tests, cases, Tier.FITTED))


def _ranks_of_some(cases: Sequence[Case], hints: Hints) -> list[_Split]:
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


def _any_row(cases: Sequence[Case], hints: Hints) -> list[_Split]:
    """The splits on whether a list has a row that passes a test."""
    sides = [
        [case.choice == choice for case in cases] for choice in {case.choice for case in cases}
    ]
    memories, found = [case.memory for case in cases], list[Source]()
    for rows in tables(memories, hints.indexes):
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
                return list(_splits(found, cases, Tier.FITTED))
    return []


def _conjunctions(
    pool: Sequence[tuple[Source, Tier]], cases: Sequence[Case], hints: Hints, size: int
) -> Iterator[_Split]:
    """The splits on several facts at once, such as open and urgent, if not likely by chance."""
    known = [(fact, tier, facts.readings(fact, cases)) for fact, tier in pool]
    for choice in dict.fromkeys(case.choice for case in cases):
        chosen = [case.choice == choice for case in cases]
        tests: dict[frozenset[int], list[_Split]] = defaultdict(list)
        for fact, tier, seen in known:
            inside = set(compress(seen, chosen))
            barred = frozenset(at for at, value in enumerate(seen) if value not in inside)
            if barred and (weight := relevance_of(fact, choice, tier, cases, hints)) is not None:
                tests[barred].append(_Split(choice, fact, (), (), tier, weight))
        for bars in combinations(tests, size) if odds(cases) >= len(tests) ** size else ():
            if len(frozenset().union(*bars)) == chosen.count(False):
                for parts in product(*(_with_rivals(tests[barred]) for barred in bars)):
                    yield from _joined(parts, cases, chosen)


def _joined(parts: Sequence[_Split], cases: Sequence[Case], chosen: list[bool]) -> Iterator[_Split]:
    sources = tuple(part.source for part in parts)
    if len({repr(s if type(s) is Compared else origin(s)) for s in sources}) == len(sources):
        seen = [facts.readings(source, cases) for source in sources]
        inside = tuple(map(list, product(*(dict.fromkeys(compress(r, chosen)) for r in seen))))
        every = map(list, product(*map(dict.fromkeys, seen)))
        outside = tuple(each for each in every if each not in inside)
        weight = sum(part.relevance for part in parts)
        yield _Split(parts[0].choice, Array(items=sources), inside, outside, Tier.FITTED, weight)


def _bounds(source: Source, cases: Sequence[Case], is_ample: bool) -> Iterator[Source]:
    """A fitted fact, and for a number, its tests against a special value or a threshold."""
    if isinstance(source, Has) or (is_ample and not isinstance(source, Count | Rank)):
        yield source
    is_id = "id" in names.key_words(getattr(source, "path", ""))
    if is_id or not isinstance(source, Field | Count | Rank):
        return
    seen = [(values.magnitude(v := read(source, memory)), v, choice) for memory, choice in cases]
    numbers = sorted((row for row in seen if row[0] is not None), key=lambda row: row[0] or 0)
    choices = dict.fromkeys(case.choice for case in cases)
    for choice in choices if len({made for *_, made in numbers}) > 1 else ():
        inside = [value for _, value, made in numbers if made == choice]
        outside = [value for _, value, made in numbers if made != choice]
        is_full_page = getattr(origin(source), "step", None) == choice and type(source) is Count
        if len(set(inside)) == 1 < len(inside) and (inside[0] in (0, 100) or is_full_page):
            yield Compared(of=source, to=Constant(value=inside[0]))
        elif is_ample and numbers[0][2] == choice and len({*inside, *outside}) > 2:
            yield Band(of=source, low=inside[-1], high=outside[0])
