"""Explains a number by the shortest formula that gives it in every recording."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, combinations, permutations, product
from math import prod
from operator import ge

from wirebench_workflows import names
from wirebench_workflows.learning import candidates
from wirebench_workflows.learning.candidates import Sample, distinct, explains, is_constant
from wirebench_workflows.learning.decisions import filtered
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.ranking import Argument, agreed, origin
from wirebench_workflows.learning.subsets import Rows, tables
from wirebench_workflows.machine import Source, functions, values
from wirebench_workflows.machine.composed import Array, Each
from wirebench_workflows.machine.computed import Count, Minus, Plus, Sum, call
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import Constant, Element, StepFailure, StepReply

_CENT = Decimal("0.01")
_MOST_TERMS = 16
_ODDS = 100
"""How many more sets of numbers than formulas there must be, for a fit to count."""
_Shape = Callable[..., Source]


def _plus(*terms: Source) -> Source:
    return Sum(of=Array(items=terms))


def _minus(left: Source, right: Source) -> Source:
    return Minus(of=left, less=right, signed=True)


def _percent(left: Source, right: Source, sign: int, whole: int) -> Source:
    return call("times", left, Plus(of=call("times", right, sign * _CENT), add=whole))


_SHORT: list[tuple[int, _Shape]] = [
    (2, _plus),
    (2, _minus),
    (2, lambda a, b: call("times", a, b)),
    (2, lambda a, b: call("divided", a, b)),
    (2, lambda a, b: call("min", a, b)),
    (2, lambda a, b: call("max", a, b)),
    (2, lambda a, b: _percent(a, b, 1, 0)),
    (2, lambda a, b: _percent(a, b, 1, 1)),
    (2, lambda a, b: _percent(a, b, -1, 1)),
]
_LONG: list[tuple[int, _Shape]] = [
    (2, lambda a, b: call("max", _minus(a, b), 0)),
    (2, lambda a, b: call("divided", call("times", a, 100), b)),
    (3, _plus),
    (3, lambda a, b, c: _minus(_plus(a, b), c)),
    (3, lambda a, b, c: _minus(a, _plus(b, c))),
    (3, lambda a, b, c: _plus(call("times", a, b), c)),
    (3, lambda a, b, c: _minus(call("times", a, b), c)),
    (3, lambda a, b, c: call("times", _minus(a, b), c)),
    (3, lambda a, b, c: call("times", call("times", a, b), c)),
    (3, lambda a, b, c: call("min", _minus(a, b), c)),
]
"""Each formula, with the number of its terms."""


def formula(argument: Argument, indexes: Indexes) -> Source | None:
    """A formula is tried only if the recorded numbers are too many for it to fit by chance."""
    samples = argument.samples
    wanted = [values.number_of(sample.value) for sample in samples]
    if None in wanted:
        return None
    odds = prod(min(abs(int(each or 0)) + 2, 50) for each in wanted[:20])
    is_ample = candidates.is_ample(samples)
    terms = _terms(argument, indexes, is_ample=is_ample)
    example = max(samples, key=lambda sample: abs(values.number_of(sample.value) or 0))
    shapes = _SHORT if is_ample else _SHORT[:2]
    short = chain(_scaled(terms, example, is_ample), _applied(shapes, terms, example))
    stages: list[Iterable[Source]] = [short]
    if is_ample:
        is_safe = odds > _ODDS * len(shapes) * len(terms) ** 2
        stages.insert(is_safe, _of_some_rows(samples, indexes, odds))
        stages += [_applied(_LONG, terms, example)] * (odds > _ODDS * len(terms) ** 3)
        stages.insert(0, terms)
    elif not is_constant(samples):
        stages.append(_of_some_rows(samples, indexes, 0))
    for proposed in stages:
        fitting = (
            each
            for each in proposed
            if proposed is not short or is_ample or _is_likely(each, argument.path)
        )
        found = [candidates.narrowed(s, samples) for s in _fitting(fitting, example, samples)]
        if found := argument.ordered(found):
            found = [Constant(value=samples[0].value)] * is_constant(samples) + found
            return agreed(found[0], found[1:])
    return None


def _is_likely(source: Source, path: str) -> bool:
    """Few numbers can only show what an error says is short, or a change to a field of that name."""
    first = next(part for part in source.parts() if hasattr(part, "path"))
    is_short = not isinstance(source, Plus) and StepFailure in map(type, source.parts())
    return is_short or names.last_name(getattr(first, "path", "")) == names.last_name(path)


def _fitting(
    proposed: Iterator[Source], example: Sample, samples: Sequence[Sample]
) -> Iterator[Source]:
    """The formulas that give every number, as they are or rounded. Of two alike, the first."""
    seen = set()
    for source in proposed:
        number = values.number_of(source.read(example.memory))
        is_near = number is not None and abs(number - (values.number_of(example.value) or 0)) < 1
        if not is_near or (
            (key := frozenset(map(repr, source.parts())) - {repr(source)}) in seen and key
        ):
            continue
        rounded = [[call(name, source, n) for n in (0, 1, 2)] for name in functions.ROUNDINGS]
        for forms in ([source], rounded[0], chain(*rounded[1:])):
            if found := [form for form in forms if explains(form, samples)]:
                seen.add(key)
                yield from found
                break


def _terms(argument: Argument, indexes: Indexes, *, is_ample: bool) -> list[Source]:
    """The numbers that were known each time: fields, and the counts and totals of lists."""
    memories, found = [sample.memory for sample in argument.samples], list[Source]()
    is_id = "id" in names.key_words(argument.path)
    for _, memory, _ in candidates.representatives(argument.samples):
        found += [] if is_id else _fields(memory, indexes)
        found += (pick for pick, _ in candidates.extremes(memory, indexes) if is_ample)
    for rows in tables(memories, indexes) if is_ample and not is_id else ():
        some = [at.rows for at in memories[0].loops.values() if at.over == rows.source and at.skip]
        for part, column in product([rows.source, *some], [None, *_columns(rows)]):
            found.append(_total(part, column))
    if is_ample and not is_id and memories[0].cursors:
        found.append(Count(of=StepReply(step=argument.step).across("")))
    terms: dict[tuple[object, ...], list[Source]] = {}
    for term in argument.ordered(list(distinct(found))):
        read = tuple(values.number_of(candidates.read(term, memory)) for memory in memories)
        if None not in read and (
            len({*read}) > 1 or not (is_ample and type(origin(term)) is StepReply)
        ):
            terms.setdefault(read, []).append(term)
    plain = sorted(terms.values(), key=lambda alike: sum(1 for _ in alike[0].parts()))
    return [term for alike in plain[:_MOST_TERMS] for term in alike[:2]]


def _fields(memory: Memory, indexes: Indexes) -> list[Source]:
    fields = candidates.own_fields(memory, indexes)
    own = (pair for pair in fields if not pair[0].path.startswith("/headers/"))
    return [field for field, value in own if candidates.is_amount(field.path, value)]


def _columns(rows: Rows) -> list[Source]:
    """The numbers that each row has or names, and the products of two."""
    fields = (each for each in _fields(rows.held[0], rows.indexes) if Element() in _roots(each))
    own = [f for f in fields if len({values.number_of(f.read(m)) for m in rows.held} - {None}) > 1]
    return [*own, *(call("times", one, other) for one, other in combinations(own[:5], 2))]


def _roots(source: Source) -> list[Source]:
    return [part.at("") for part in source.parts() if isinstance(part, Element)]


def _total(rows: Source, column: Source | None) -> Source:
    return Sum(of=Each(of=rows, make=column)) if column else Count(of=rows)


def _of_some_rows(samples: Sequence[Sample], indexes: Indexes, odds: int) -> Iterator[Source]:
    """The count or a total of the rows that pass a test."""
    wanted = [values.number_of(sample.value) for sample in samples]
    for rows in tables([sample.memory for sample in samples], indexes):
        columns = [(None, [1] * len(rows.held))] + [
            (column, [values.number_of(column.read(memory)) or 0 for memory in rows.held])
            for column in _columns(rows)
        ]
        most = [
            (c, [sum(abs(read[at]) for at in span) for span in rows.spans], read)
            for c, read in columns
        ]
        columns = [(c, read) for c, sums, read in most if all(map(ge, sums, map(abs, wanted)))]
        for subsets in rows.subsets(odds) if columns else ():
            found = [
                _total(some, column)
                for subset, (column, read) in product(subsets, columns)
                if all(
                    sum(read[at] for at in span if at in subset) == total
                    for span, total in zip(rows.spans, wanted, strict=True)
                )
                if (some := filtered(rows, subset))
            ]
            yield from found
            if found:
                break


def _scaled(terms: Sequence[Source], example: Sample, is_ample: bool) -> Iterator[Source]:
    """A term with a constant."""
    wanted = values.number_of(example.value) or 0
    for term in terms:
        number = values.number_of(term.read(example.memory)) or 0
        if wanted != number and (wanted - number) % 1 == 0:
            yield Plus(of=term, add=int(wanted - number))
        if is_ample and number and wanted and wanted != number:
            ratio, share = round(Decimal(wanted) / number, 2), round(number / Decimal(wanted))
            near = [int(ratio)] if ratio % 1 == 0 else [ratio + n * _CENT for n in (0, 1, -1)]
            yield from (call("times", term, each) for each in near)
            yield from [call("divided", term, share)] * (
                share > 1 and Decimal(1) / share not in near
            )
            yield from [_minus(Constant(value=wanted + number), term)] * bool(wanted + number)


def _applied(
    shapes: Sequence[tuple[int, _Shape]], terms: Sequence[Source], example: Sample
) -> Iterator[Source]:
    """The formulas that come near one sample's number."""
    known = [(term, Constant(value=term.read(example.memory))) for term in terms]
    wanted = values.number_of(example.value) or 0
    for count, shape in shapes:
        for chosen in permutations(known[: 3 * _MOST_TERMS // count], count):
            number = shape(*(value for _, value in chosen)).read(example.memory)
            if number is not values.ABSENT and abs(number - wanted) < 1:
                yield shape(*(term for term, _ in chosen))
