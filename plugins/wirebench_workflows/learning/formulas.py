"""Explains a number by the shortest formula that gives it in every recording."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, combinations, islice, permutations, product, starmap
from math import prod

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import candidates
from wirebench_workflows.learning.decisions import filtered
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.ranking import Argument, agreed, origin
from wirebench_workflows.learning.samples import (
    Sample,
    distinct,
    explains,
    is_ample,
    is_constant,
    narrowed,
    read,
    representatives,
)
from wirebench_workflows.learning.subsets import Rows, tables
from wirebench_workflows.machine import Source, functions, values
from wirebench_workflows.machine.composed import Array, Each
from wirebench_workflows.machine.computed import Call, Count, Minus, Plus, Sum, call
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
    if any(values.number_of(sample.value) is None for sample in samples):
        return None
    example = max(samples, key=lambda sample: _size(sample.value))
    for proposed in _stages(argument, example, indexes):
        if found := argument.ordered(list(_fitting(proposed, example, samples))):
            found = [Constant(value=example.value)] * is_constant(samples) + found
            return agreed(found[0], found[1:])
    return None


def _stages(argument: Argument, example: Sample, indexes: Indexes) -> Iterator[Iterable[Source]]:
    """The formulas to try, likeliest first."""
    samples = argument.samples
    odds = prod(min(int(_size(sample.value)) + 2, 50) for sample in samples[:20])
    is_varied = is_ample(samples) or (odds > 10 * _ODDS and not is_constant(samples))
    terms = _terms(argument, indexes, is_varied=is_varied)
    if not is_varied:
        changes = chain(_shifted(terms, example), _applied(_SHORT[:2], terms, example))
        yield (each for each in changes if _is_likely(each, argument.path))
        yield () if is_constant(samples) else _of_some_rows(samples, indexes, 0)
        return
    yield terms
    stages = [
        _of_some_rows(samples, indexes, odds),
        chain(_shifted(terms, example), _scaled(terms, example), _applied(_SHORT, terms, example)),
    ]
    yield from reversed(stages) if odds > _ODDS * len(_SHORT) * len(terms) ** 2 else stages
    yield _applied(_LONG, terms, example) if odds > _ODDS * len(terms) ** 3 else ()


def _number(value: Json) -> Decimal:
    return Decimal(values.number_of(value) or 0)


def _size(value: Json) -> Decimal:
    return _number(value).copy_abs()


def _is_near(value: Json, example: Sample) -> bool:
    return value is not values.ABSENT and _size(_number(value) - _number(example.value)) < 1


def _is_likely(source: Source, path: str) -> bool:
    """Few numbers only show what an error says is short, or a change to a field of that name."""
    first = next(part for part in source.parts() if hasattr(part, "path"))
    is_short = not isinstance(source, Plus) and StepFailure in map(type, source.parts())
    return is_short or names.last_name(getattr(first, "path", "")) == names.last_name(path)


def _fitting(
    proposed: Iterable[Source], example: Sample, samples: Sequence[Sample]
) -> Iterator[Source]:
    """The formulas that give every number, as they are or rounded."""
    seen = set()
    for source in (each for each in proposed if _is_near(each.read(example.memory), example)):
        key = type(source), frozenset(map(repr, islice(source.parts(), 1, None)))
        if key in seen and isinstance(source, Call | Sum):
            continue  # The same terms in another order.
        plain, *others = (
            [call(name, source, n) for n in (0, 1, 2)] for name in functions.ROUNDINGS
        )
        # If no result needed rounding, none shows how it is done.
        is_exact = all(type(source.read(sample.memory)) is int for sample in samples)
        whole = [
            source,
            *[it for it in plain if explains(it, samples)][
                : isinstance(source, Call) and not is_exact
            ],
        ]
        for forms in (whole * explains(source, samples), plain, chain(*others)):
            if found := [form for form in forms if explains(form, samples)]:
                seen.add(key)
                yield from (narrowed(form, samples) for form in found)
                break


def _terms(argument: Argument, indexes: Indexes, *, is_varied: bool) -> list[Source]:
    """The numbers that were known each time: fields, and the counts and totals of lists."""
    memories, found = [sample.memory for sample in argument.samples], list[Source]()
    is_id = "id" in names.key_words(argument.path)
    for _, memory, _ in representatives(argument.samples):
        found += [] if is_id else _fields(memory, indexes)
        found += (pick for pick, _ in candidates.extremes(memory, indexes) if is_varied)
    if is_varied and not is_id:
        loops = memories[0].loops.values()
        for rows in tables(memories, indexes):
            parts = [rows.source, *(at.rows for at in loops if at.over == rows.source and at.skip)]
            found += starmap(_total, product(parts, [None, *_columns(rows)]))
        found += [Count(of=StepReply(step=argument.step).across(""))] * bool(memories[0].cursors)
    terms: dict[tuple[object, ...], list[Source]] = {}
    for term in argument.ordered(list(distinct(found))):
        seen = tuple(values.number_of(read(term, memory)) for memory in memories)
        is_fixed = len({*seen}) == 1 and is_varied and type(origin(term)) is StepReply
        if None not in seen and not is_fixed:
            terms.setdefault(seen, []).append(term)
    plain = sorted(terms.values(), key=lambda alike: len([*alike[0].parts()]))
    return [term for alike in plain[:_MOST_TERMS] for term in alike[:2]]


def _fields(memory: Memory, indexes: Indexes) -> list[Source]:
    fields = candidates.own_fields(memory, indexes)
    own = (pair for pair in fields if not pair[0].path.startswith("/headers/"))
    return [field for field, value in own if candidates.is_amount(field.path, value)]


def _columns(rows: Rows) -> list[Source]:
    """The numbers that each row has or names, and the products of two."""
    own = [
        field
        for field in _fields(rows.held[0], rows.indexes)
        if any(isinstance(part, Element) and not part.outer for part in field.parts())
        if len({values.number_of(field.read(memory)) for memory in rows.held} - {None}) > 1
    ]
    return [*own, *(call("times", one, other) for one, other in combinations(own[:5], 2))]


def _total(rows: Source, column: Source | None) -> Source:
    return Sum(of=Each(of=rows, make=column)) if column else Count(of=rows)


def _of_some_rows(samples: Sequence[Sample], indexes: Indexes, odds: int) -> Iterator[Source]:
    """The count or a total of the rows that pass a test."""
    for rows in tables([sample.memory for sample in samples], indexes):
        wanted = [(span, _number(it.value)) for span, it in zip(rows.spans, samples, strict=True)]
        for column in [None, *_columns(rows)]:
            numbers = [_number(column.read(memory) if column else 1) for memory in rows.held]
            if any(sum(_size(numbers[at]) for at in span) < total for span, total in wanted):
                continue
            for subsets in rows.subsets(odds):
                fitting = (
                    filtered(rows, subset)
                    for subset in subsets
                    if all(sum(numbers[at] for at in subset & {*span}) == n for span, n in wanted)
                )
                if found := [_total(some, column) for some in fitting if some]:
                    yield from found
                    break


def _shifted(terms: Sequence[Source], example: Sample) -> Iterator[Source]:
    for term in terms:
        if (step := _number(example.value) - _number(term.read(example.memory))) and step % 1 == 0:
            yield Plus(of=term, add=int(step))


def _scaled(terms: Sequence[Source], example: Sample) -> Iterator[Source]:
    """A term times a constant, divided by one, or taken from one."""
    wanted = _number(example.value)
    for term in terms:
        if (number := _number(term.read(example.memory))) not in (0, wanted):
            ratio, share = round(wanted / number, 2), round(number / wanted)
            near = [int(ratio)] if ratio % 1 == 0 else [ratio + n * _CENT for n in (0, 1, -1)]
            yield from (call("times", term, each) for each in near)
            if share > 1 and Decimal(1) / share not in near:
                yield call("divided", term, share)
            if whole := int(wanted + number):
                yield _minus(Constant(value=whole), term)


def _applied(
    shapes: Sequence[tuple[int, _Shape]], terms: Sequence[Source], example: Sample
) -> Iterator[Source]:
    """The formulas that come near one sample's number."""
    known = [(term, Constant(value=term.read(example.memory))) for term in terms]
    for count, shape in shapes:
        for chosen in permutations(known[: 3 * _MOST_TERMS // count], count):
            if _is_near(shape(*(value for _, value in chosen)).read(example.memory), example):
                yield shape(*(term for term, _ in chosen))
