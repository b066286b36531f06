"""Puts a branch point before each optional step, in the recordings that skip the step too.

Whether to make the step is then one choice, learned from all the recordings, whichever other
optional steps came before it. Where several steps may follow it, one more branch point chooses
among those.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from wirebench_workflows.learning.decisions import decide
from wirebench_workflows.learning.evidence import Hints
from wirebench_workflows.learning.facts import Case
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.ranking import origin
from wirebench_workflows.learning.traces import Choice, Trace, Visit, branch_label, linked
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import Item, Source, StepField


class _Segment(NamedTuple):
    """A fixed visit, and the optional steps that follow it up to the next fixed visit."""

    start: Visit
    steps: list[Visit]
    earlier: Mapping[Choice, Visit]
    """The most recent fixed visit of each label, up to the segment's start."""

    @property
    def loops_back(self) -> bool:
        """Whether it leads back to a step that is being retried or polled."""
        earlier = self.earlier.get(self.end)
        if earlier is None or earlier.step is None:
            return False
        return not earlier.ok or earlier.after.positions == self.start.after.positions

    @property
    def end(self) -> Choice:
        """The fixed step, or the end, that follows it."""
        return (self.steps[-1] if self.steps else self.start).choice

    @property
    def labels(self) -> list[str]:
        return [visit.label for visit in self.steps]


def with_branch_points(traces: Sequence[Trace], order: Order, hints: Hints) -> list[Trace]:
    segments = _segments(traces, order)
    optional: dict[Visit, list[str]] = defaultdict(list)
    joins: dict[Visit, str] = {}
    for label in _in_order(segments):
        group = _segments_to_branch_in(label, segments, hints)
        for segment in group:
            optional[segment.start].append(label)
        if len({segment.end for segment in group}) > 1:
            joins.update(dict.fromkeys((segment.start for segment in group), f"after {label}"))
    rebuilt: dict[int, Trace] = defaultdict(list)
    for segment in segments:
        trace = rebuilt[segment.start.recording]
        _extend(trace, segment, optional[segment.start])
        if segment.start in joins:
            trace.append(_branch_point(joins[segment.start], trace[-1], segment))
    return [linked(trace) for trace in rebuilt.values()]


def _segments(traces: Sequence[Trace], order: Order) -> list[_Segment]:
    """Cut the traces at their fixed visits.

    Those are the mandatory steps, the taking of items, and any step that always follows a fixed
    visit with some outcome, as a repair follows its error.
    """
    fixed = set(order.mandatory)
    while True:
        segments = [segment for trace in traces for segment in _split_at(fixed, trace)]
        firsts = defaultdict(set)
        for segment in segments:
            firsts[segment.start.key].add(segment.steps[0].label if segment.steps else None)
        always = {labels.pop() for labels in firsts.values() if len(labels) == 1} - {None}
        if not always:
            return segments
        fixed |= always


def _split_at(fixed: set[object], trace: Trace) -> list[_Segment]:
    segments: list[_Segment] = []
    latest: dict[Choice, Visit] = {}
    for visit in trace:
        if visit.step is None or visit.label in fixed:
            latest = {**latest, visit.label: visit}
            segments.append(_Segment(visit, [], latest))
        else:
            segments[-1].steps.append(visit)
    return segments


def _in_order(segments: Sequence[_Segment]) -> list[str]:
    """The labels of the optional steps, each after those that some recording has before it."""
    earlier: dict[str, set[str]] = {}
    for segment in segments:
        labels = list(dict.fromkeys(segment.labels))
        for at, label in enumerate(labels):
            earlier.setdefault(label, set()).update(labels[:at])
    ordered: list[str] = []
    while ready := [
        label for label in earlier if label not in ordered and earlier[label] <= {*ordered}
    ]:
        ordered += ready
    return ordered


def _segments_to_branch_in(label: str, segments: list[_Segment], hints: Hints) -> list[_Segment]:
    """The segments that get a branch point for an optional step.

    They are the first likely group in which some fact tells the segments that have the step from
    those that lack it. If no fact does in any group, there is no branch point.
    """
    having = [segment for segment in segments if label in segment.labels]
    if all(segment.start.label in segment.start.before.refused for segment in having):
        hints = structs.replace(hints, tiers=hints.tiers[:-1])  # Else it belongs to the retry.
    starts = {segment.start.key for segment in having}
    own_ends = {segment.end for segment in having}
    if not any(segment.loops_back for segment in having):
        # The step never came between two tries or two polls, so it is not considered there.
        segments = [
            segment
            for segment in segments
            if not segment.loops_back
            or (segment.start.key in starts and segment.end != segment.start.label)
        ]
    same_start = [segment for segment in segments if segment.start.key in starts]
    fact = _deciding_fact(label, same_start, hints)
    # A step that depends on the reply before it belongs right after that reply.
    if isinstance(fact, StepField) and fact == (same_start[0].start.latest or fact).at(fact.path):
        return same_start
    # An input is the same in each round, so a step that it decides follows the loop, unless that
    # step is about the round's item.
    same_end = [segment for segment in segments if {segment.end} == own_ends]
    made = (visit for segment in having for visit in segment.steps if visit.label == label)
    in_loop = isinstance(fact, Item) or (fact and all(map(_is_about_item, made)))
    if not in_loop and _deciding_fact(label, same_end, hints):
        return same_end
    # A repair stands in for the step that failed, so the optional step may follow a repair too.
    ends = {segment.end for segment in same_start}
    with_repairs = [
        segment
        for segment in segments
        if segment.start.key in starts or (segment.end in ends and _is_repair(segment, hints))
    ]
    if _deciding_fact(label, with_repairs, hints):
        return with_repairs
    return same_start if fact else []


def _is_about_item(visit: Visit) -> bool:
    """Whether a request sends a field of a loop's current item that is no input of the task."""
    memory, sent = visit.before, [value for _, value in values.fields(visit.arguments)]
    items = (Item(loop=name).root(memory) for name in memory.cursors)
    own = [value for item in items for path, value in values.fields(item) if path.count("/") < 2]
    shared = set(map(values.identity, own)) & set(map(values.identity, sent))
    return bool(
        shared - set(map(values.identity, [*memory.inputs.values(), True, False, "", None]))
    )


def _is_repair(segment: _Segment, hints: Hints) -> bool:
    return segment.start.step is not None and segment.start.label not in hints.mandatory


def _deciding_fact(label: str, group: Sequence[_Segment], hints: Hints) -> Source | None:
    """The source of the fact that tells which of the segments have the step, if there is one."""
    cases = [
        Case(segment.start.after, label if label in segment.labels else None) for segment in group
    ]
    if len({case.choice for case in cases}) < 2:
        return None
    latest = {segment.start.latest for segment in group}
    rules = decide(cases, structs.replace(hints, latest=latest.pop() if len(latest) == 1 else None))
    return origin(rules[0].when[0].value) if rules else None


def _extend(trace: Trace, segment: _Segment, labels: list[str]) -> None:
    """Add a segment to a trace, with a branch point wherever one of `labels` came or would have."""
    trace.append(segment.start)
    done, own = 0, segment.labels
    for at, label in enumerate(labels):
        upcoming = (own.index(other) for other in labels[at:] if other in own)
        index = max(done, next(upcoming, len(own)))
        trace += segment.steps[done:index]
        trace.append(_branch_point(branch_label(label), trace[-1], segment))
        done = index
    trace += segment.steps[done:]


def _branch_point(label: str, last: Visit, segment: _Segment) -> Visit:
    index = len(last.after.history)
    return Visit(last.recording, index, label, last.after, last.after, latest=segment.start.latest)
