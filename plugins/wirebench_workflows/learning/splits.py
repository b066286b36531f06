"""Finds the facts that single out one choice, alone or together, and keeps the likeliest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, compress, product
from typing import NamedTuple

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import facts
from wirebench_workflows.learning.evidence import Hints, is_framed, odds, relevance_of
from wirebench_workflows.learning.facts import MAX_WORDS, Case, Tier
from wirebench_workflows.learning.ranking import origin
from wirebench_workflows.learning.samples import read
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.base import Derived
from wirebench_workflows.machine.checks import Among, Band, Compared, Has, Present, Rank
from wirebench_workflows.machine.composed import Array, Pick
from wirebench_workflows.machine.computed import Count
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import Constant, Field

_MAX_SPLITS = 8
_NOTHING = Memory(goal="", inputs={}, loops={})
_LABELS = frozenset({"name", "title"})


class Split(NamedTuple):
    """A fact whose values `inside` always lead to one choice, and those `outside` never do."""

    choice: object
    source: Source
    inside: tuple[Json, ...]
    outside: tuple[Json, ...]
    tier: Tier
    relevance: int = 0


def with_rivals(splits: Sequence[Split]) -> list[Split]:
    """The best split, followed by those that are as likely and that add something."""
    # A match that held whenever its field was filled is no likelier than that the field is filled.
    matches = ((s.source.of, s.relevance) for s in splits if type(s.source) is Among)
    known = {
        repr(Present(of=of.at(of.path.split("/*")[0]) if isinstance(of, Field) else of)): relevance
        for of, relevance in matches
    }
    has = {
        repr(s.source.of): s.relevance for s in splits if type(s.source) is Has and s.relevance > 0
    }

    def least(fact: Source) -> int:
        if isinstance(fact, Derived) and is_framed(fact):
            return has.get(repr(fact.of), -1)
        return known.get(repr(fact), -1)

    raised = (s._replace(relevance=max(s.relevance, least(s.source))) for s in splits)
    ranked = sorted(raised, key=_rank)
    best = [(split.choice, split.relevance) for split in ranked[:1]]
    alike = [*{repr(s.source): s for s in ranked if (s.choice, s.relevance) in best}.values()]
    kept = [s for s in alike if not any(_covers(o.source, s.source) for o in alike)]
    texts = [split.source for split in kept if isinstance(split.source, Has)]
    kept = [split for split in kept if not _is_between(split.source, texts)][:_MAX_SPLITS]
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
        case Compared(of=left, to=right) if one == Compared(of=right, to=left):
            return str(right) > str(left)  # The same test, the other way round.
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


def _is_between(fact: Source, others: Sequence[Has]) -> bool:
    """Whether a test for a word has a stricter and a looser one, which agree only if it does."""

    def implies(one: Has, other: Has) -> bool:
        if (
            not (type(one.part) is type(other.part) is Constant)
            or one.of != other.of
            or one == other
        ):
            return False
        is_within = other.where in (one.where, "anywhere")
        return (
            is_within
            and Has(of=one.part, part=other.part, where=other.where).read(_NOTHING) is True
        )

    if not isinstance(fact, Has):
        return False
    return any(implies(it, fact) for it in others) and any(implies(fact, it) for it in others)


def _names(fact: Source) -> set[str]:
    return {names.last_name(part.path) for part in fact.parts() if isinstance(part, Field)}


def _rank(split: Split) -> tuple[int, ...]:
    step = getattr(origin(split.source), "step", None)
    is_negative = isinstance(split.source, Present | Among | Has) and split.inside != (True,)
    return -split.relevance, split.tier, step not in (None, split.choice), is_negative


def splits_on(sources: Iterable[Source], cases: Sequence[Case], tier: Tier) -> Iterator[Split]:
    choices = dict.fromkeys(case.choice for case in cases)
    for source in sources:
        seen = choices_by_value(source, cases, len(choices))
        for choice in choices if len(seen) > 1 else ():
            inside = tuple(value for value, made in seen.items() if choice in made)
            if all(len(seen[value]) == 1 for value in inside):
                outside = tuple(value for value in seen if value not in inside)
                yield Split(choice, source, inside, outside, tier)


def choices_by_value(source: Source, cases: Sequence[Case], count: int) -> dict[Json, set[object]]:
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


def conjunctions(
    pool: Sequence[tuple[Source, Tier]], cases: Sequence[Case], hints: Hints, size: int
) -> Iterator[Split]:
    """The splits on several facts at once, such as open and urgent, if not likely by chance."""
    known = [(fact, tier, facts.readings(fact, cases)) for fact, tier in pool]
    for choice in dict.fromkeys(case.choice for case in cases):
        chosen = [case.choice == choice for case in cases]
        tests: dict[frozenset[int], list[Split]] = defaultdict(list)
        for fact, tier, seen in known:
            inside = set(compress(seen, chosen))
            barred = frozenset(at for at, value in enumerate(seen) if value not in inside)
            if barred and (weight := relevance_of(fact, choice, tier, cases, hints)) is not None:
                tests[barred].append(Split(choice, fact, (), (), tier, weight))
        for bars in combinations(tests, size) if odds(cases) >= len(tests) ** size else ():
            if len(frozenset().union(*bars)) == chosen.count(False):
                for parts in product(*(with_rivals(tests[barred]) for barred in bars)):
                    yield from _joined(parts, cases, chosen)


def _joined(parts: Sequence[Split], cases: Sequence[Case], chosen: list[bool]) -> Iterator[Split]:
    sources = tuple(part.source for part in parts)
    if len({repr(s if type(s) is Compared else origin(s)) for s in sources}) == len(sources):
        seen = [facts.readings(source, cases) for source in sources]
        inside = tuple(map(list, product(*(dict.fromkeys(compress(r, chosen)) for r in seen))))
        every = map(list, product(*map(dict.fromkeys, seen)))
        outside = tuple(each for each in every if each not in inside)
        weight = sum(part.relevance for part in parts)
        yield Split(parts[0].choice, Array(items=sources), inside, outside, Tier.FITTED, weight)


def bounds(source: Source, cases: Sequence[Case], is_ample: bool) -> Iterator[Source]:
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
