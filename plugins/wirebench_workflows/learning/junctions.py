"""Puts a junction before each optional step, in the recordings that skip the step too.

Whether to take the step is then one choice, learned from all the recordings, whichever other
optional steps came before it. Where the way on is a choice as well, a last junction joins the ways.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import structs

from wirebench_workflows.learning.decisions import Hints, decide
from wirebench_workflows.learning.features import Case
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.ranking import origin
from wirebench_workflows.learning.traces import Choice, Trace, Visit, junction_label
from wirebench_workflows.machine.sources import Earlier, Item, Source


class _Gap(NamedTuple):
    """The occasional steps, if any, between two that always come."""

    opener: Visit
    steps: list[Visit]
    latest: Mapping[Choice, Visit]
    """The last visit of each step before the gap."""

    @property
    def returns(self) -> bool:
        """Whether it leads back to a step that is being retried or polled."""
        earlier = self.latest.get(self.closing)
        if earlier is None or earlier.step is None:
            return False
        return not earlier.ok or earlier.after.positions == self.opener.after.positions

    @property
    def opening(self) -> tuple[str, str]:
        return self.opener.label, self.opener.outcome

    @property
    def closing(self) -> Choice:
        return (self.steps[-1] if self.steps else self.opener).choice

    def place(self, label: str) -> int | None:
        return next((at for at, each in enumerate(self.steps) if each.label == label), None)


def with_junctions(traces: Sequence[Trace], order: Order, hints: Hints) -> list[Trace]:
    gaps = _gaps(traces, order)
    optional: dict[Visit, list[str]] = defaultdict(list)
    joins: dict[Visit, str] = {}
    for label in _in_order(gaps):
        group = _where_it_may_come(label, gaps, hints)
        for gap in group:
            optional[gap.opener].append(label)
        if len({gap.closing for gap in group}) > 1:
            joins.update(dict.fromkeys((gap.opener for gap in group), f"after {label}"))
    rebuilt: dict[int, Trace] = defaultdict(list)
    for gap in gaps:
        trace = rebuilt[gap.opener.recording]
        _extend(trace, gap, optional[gap.opener])
        if gap.opener in joins:
            trace.append(_junction(joins[gap.opener], trace[-1], gap))
    for trace in rebuilt.values():
        for visit, following in pairwise(trace):
            visit.following = following
    return list(rebuilt.values())


def _gaps(traces: Sequence[Trace], order: Order) -> list[_Gap]:
    """A step that always follows a fixed one, as a repair does its error, is fixed too."""
    fixed = set(order.usual)
    while True:
        gaps = [gap for trace in traces for gap in _between(fixed, trace)]
        firsts = defaultdict(set)
        for gap in gaps:
            firsts[gap.opening].add(gap.steps[0].label if gap.steps else None)
        always = {each.pop() for each in firsts.values() if len(each) == 1} - {None}
        if not always:
            return gaps
        fixed |= always


def _between(fixed: set[object], trace: Trace) -> list[_Gap]:
    gaps: list[_Gap] = []
    latest: dict[Choice, Visit] = {}
    for visit in trace:
        if visit.step is None or visit.label in fixed:
            latest = {**latest, visit.label: visit}
            gaps.append(_Gap(visit, [], latest))
        else:
            gaps[-1].steps.append(visit)
    return gaps


def _in_order(gaps: Sequence[_Gap]) -> list[str]:
    """The occasional steps, each after those that some recording has before it."""
    earlier: dict[str, set[str]] = {}
    for gap in gaps:
        labels = list(dict.fromkeys(visit.label for visit in gap.steps))
        for at, label in enumerate(labels):
            earlier.setdefault(label, set()).update(labels[:at])
    ordered: list[str] = []
    while ready := [
        each for each in earlier if each not in ordered and earlier[each] <= {*ordered}
    ]:
        ordered += ready
    return ordered


def _where_it_may_come(label: str, gaps: Sequence[_Gap], hints: Hints) -> list[_Gap]:
    """The gaps after the same step or before the same step, if a fact tells in which it comes."""
    having = [gap for gap in gaps if gap.place(label) is not None]
    openings, closings = {gap.opening for gap in having}, {gap.closing for gap in having}
    if not any(gap.returns for gap in having):
        # What never came between two tries, or two polls, is not due there.
        gaps = [
            gap
            for gap in gaps
            if not gap.returns or (gap.opening in openings and gap.closing != gap.opener.label)
        ]
    after = [gap for gap in gaps if gap.opening in openings]
    before = [gap for gap in gaps if gap.closing in closings] if len(closings) == 1 else []
    fact = _deciding(label, after, hints)
    if isinstance(fact, Earlier) and fact == structs.replace(
        after[0].opener.news or fact, path=fact.path
    ):
        return after
    # What an input decides is the same in each round of a loop, so it belongs after the loop.
    if not isinstance(fact, Item) and _deciding(label, before, hints):
        return before
    ends = {gap.closing for gap in after}
    repaired = [
        gap
        for gap in gaps
        if gap.opening in openings or (gap.closing in ends and _is_repair(gap, hints))
    ]
    return repaired if _deciding(label, repaired, hints) else after if fact else []


def _is_repair(gap: _Gap, hints: Hints) -> bool:
    return gap.opener.step is not None and gap.opener.label not in hints.usual


def _deciding(label: str, group: Sequence[_Gap], hints: Hints) -> Source | None:
    cases = [Case(gap.opener.after, None if gap.place(label) is None else label) for gap in group]
    if len({case.choice for case in cases}) < 2:
        return None
    news = {gap.opener.news for gap in group}
    rules = decide(cases, structs.replace(hints, fresh=news.pop() if len(news) == 1 else None))
    return origin(rules[0].when[0].value) if rules else None


def _extend(trace: Trace, gap: _Gap, labels: list[str]) -> None:
    trace.append(gap.opener)
    done = 0
    for at, label in enumerate(labels):
        places = (gap.place(each) for each in labels[at:])
        place = max(done, next((each for each in places if each is not None), len(gap.steps)))
        trace += gap.steps[done:place]
        trace.append(_junction(junction_label(label), trace[-1], gap))
        done = place
    trace += gap.steps[done:]


def _junction(label: str, last: Visit, gap: _Gap) -> Visit:
    index = len(last.after.history)
    return Visit(last.recording, index, label, last.after, last.after, news=gap.opener.news)
