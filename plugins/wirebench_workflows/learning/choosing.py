"""Explains a value as a choice: of one row among those that pass a test, or between two sources."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, product
from math import prod

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.learning import candidates
from wirebench_workflows.learning.decisions import filter_of, filtered
from wirebench_workflows.learning.facts import Case
from wirebench_workflows.learning.ranking import Argument, agreed, index_in, indirection, origin
from wirebench_workflows.learning.samples import Sample, Search, distinct, explaining, explains
from wirebench_workflows.learning.subsets import Rows, Subset, tables
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.composed import Else, If, Pick, Sorted
from wirebench_workflows.machine.stored import Constant, Element, Input, Item, StepReply
from wirebench_workflows.machine.values import ABSENT

_EXAMPLES = 12
_TRIES = 4
_ORDERS = 50
"""Among the ways to order some rows, one may fit by chance. These are the odds that it needs."""


def selected(argument: Argument, search: Search) -> Source | None:
    """A field of the only row that passes a test, or of the first of them in some order."""
    samples = argument.samples
    for rows in tables([sample.memory for sample in samples], search.indexes):
        for path in dict(values.fields(rows.row(0))):
            spans = list(zip(samples, rows.spans, strict=True))
            chosen = [
                {at for at in span if values.same(values.at(rows.row(at), path), sample.value)}
                for sample, span in spans
            ]
            odds = all(chosen) and prod(map(len, rows.spans)) / prod(map(len, chosen))
            rows.focus = rows.focus or (odds >= 10 and [min(own) for own in chosen]) or ()
            has_all = partial(_meets_all, chosen)
            for fitting in rows.subsets(odds / 3, has_all) if odds >= 10 else ():
                only = [each for each in fitting if each <= set().union(*chosen)]
                fitting = only or fitting * (len(fitting) * _ORDERS <= odds)
                picks = (_picks(rows, each, chosen, path, samples) for each in fitting)
                if found := list(chain(*picks)):
                    return agreed(found[0], found[1:])
    return None


def _meets_all(chosen: list[set[int]], subset: Subset) -> bool:
    return all(own & subset for own in chosen)


def _picks(
    rows: Rows, subset: Subset, chosen: list[set[int]], path: str, samples: Sequence[Sample]
) -> Iterator[Pick]:
    parts = [[rows.row(at) for at in span if at in subset] for span in rows.spans]
    wanted = [[rows.row(at) for at in own] for own in chosen]
    pairs, orders = list(zip(parts, wanted, strict=True)), candidates.orderings(parts[0])
    orders = [o for o in orders if all((o.apply(own) or [0])[0] in row for own, row in pairs)]
    if not orders or not (some := filtered(rows, subset)):
        return
    pick = partial(Pick, of=some, path=path)
    if explains(only := pick(extreme="only"), samples):
        yield only
        return
    for order in orders:
        # Of rows that tie, the first is taken only if a recording shows that.
        best = pick(by=order.by, extreme="most" if order.reverse else "least")
        first = pick(of=Sorted(of=some, order=order) if str(order) else some, extreme="first")
        yield from [form for form in (best, first) if explains(form, samples)][:1]


def found_or_else(argument: Argument, search: Search) -> Source | None:
    """A value that was found or given, or where there is none, another."""
    samples = argument.samples
    for first in _partial_sources(argument, search):
        root = origin(first)
        step = root.step if isinstance(root, StepReply) and root.nth in (-1, "all") else None
        is_asked = all(step in sample.memory.requests for sample in samples)
        key = first.equals if isinstance(first, Pick) else None
        is_plain = key or getattr(first, "key", None) or (first is root and not index_in(first))
        if not is_plain or not (is_asked or isinstance(root, Input | Item | Element)):
            continue
        either = Else(of=first, otherwise=first)
        rest = [sample for sample in samples if either.first(sample.memory) is ABSENT]
        found = [sample for sample in samples if either.first(sample.memory) is not ABSENT]
        if not rest or not explains(first, found):
            continue
        others = list(explaining(candidates.direct, rest, search.indexes))
        made = [each for each in others if isinstance(origin(each), StepReply)]
        made = [s for s in made if indirection(s) == 0 and getattr(origin(s), "step", 0) != step]
        made = [each for each in made if key and getattr(each, "equals", None) == key] or made
        if made and is_asked:
            return Else(of=first, otherwise=Argument(argument.path, rest).ordered(made)[0])
        if isinstance(key, Constant) or min(_recordings(found), _recordings(rest)) < 2:
            continue
        is_meant = argument.affinity(first) >= 2 or Argument(argument.path, found).distinctive
        if is_meant and (default := search.whole(argument.path, rest)):
            return Else(of=first, otherwise=default)
    return None


def by_case(path: str, samples: Sequence[Sample], search: Search) -> Source | None:
    """One value where a fact holds, and another where it does not."""
    starts = [_start(sample.value) for sample in samples]
    sides = [[own == start for own in starts] for start in dict.fromkeys(starts)]
    for source in _partial_sources(Argument(path, samples), search):
        sides.append([explains(source, [sample]) for sample in samples])
    for side in sorted(dict.fromkeys(map(tuple, sides)), key=sum, reverse=True)[:_TRIES]:
        cases = [Case(sample.memory, is_in) for sample, is_in in zip(samples, side, strict=True)]
        parts = [
            [s for s, at in zip(samples, side, strict=True) if at is way] for way in (True, False)
        ]
        if min(map(_recordings, parts)) > 1 and (
            tests := filter_of(cases, None, search.indexes, is_inner=True)
        ):
            for one, other in product(*(filter(None, [search.whole(path, p)]) for p in parts)):
                return If(of=one, take=tests[0], skip=tests[1], otherwise=other)
    return None


def _start(value: Json) -> str:
    """What sets the values of one case apart: an object's keys, or the first word."""
    return repr([*value]) if isinstance(value, dict) else re.split(r"[\s,]", repr(value))[0]


def _partial_sources(argument: Argument, search: Search) -> list[Source]:
    """The sources that hold the value in some sample."""
    examples = argument.samples[:_EXAMPLES]
    proposed = (candidates.direct(value, memory, search.indexes) for value, memory, _ in examples)
    return argument.ordered(list(distinct(chain(*proposed))))


def _recordings(samples: Sequence[Sample]) -> int:
    return len({sample.visit.recording for sample in samples})
