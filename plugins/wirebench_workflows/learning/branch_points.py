"""Puts a branch point before each optional step, in the recordings that skip the step too.

Whether to make the step is then one choice, learned from all the recordings, whichever other
optional steps came before it. After the last, one more branch point chooses how to go on.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import TypeAlias

from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.traces import Trace, Visit, branch_label, grouped, linked

_Segment: TypeAlias = list[Visit]
"""A fixed visit, and the optional steps that follow it up to the next fixed visit."""


def with_branch_points(traces: Sequence[Trace], order: Order) -> list[Trace]:
    segments = _segments(traces, order)
    optional: dict[Visit, list[str]] = defaultdict(list)
    for label in _in_order(segments):
        for segment in _may_have(label, segments, order):
            optional[segment[0]].append(label)
    visits = (visit for segment in segments for visit in _branched(segment, optional[segment[0]]))
    return [linked(trace) for trace in grouped(visits, lambda visit: visit.recording).values()]


def _segments(traces: Sequence[Trace], order: Order) -> list[_Segment]:
    """Cut the traces at their fixed visits.

    Those are the mandatory steps, the visits of loops, and any step that always follows a fixed
    visit with some outcome, as a repair follows its error.
    """
    fixed = set(order.mandatory)
    while True:
        segments: list[_Segment] = []
        for visit in chain(*traces):
            segments += [[]] * (visit.step is None or visit.label in fixed)
            segments[-1].append(visit)
        alike = grouped(segments, lambda segment: (segment[0].key, segment[0].is_retry)).values()
        firsts = ({segment[1].label if segment[1:] else "" for segment in same} for same in alike)
        if not (always := {labels.pop() for labels in firsts if len(labels) == 1} - {""}):
            return segments
        fixed |= always


def _in_order(segments: Sequence[_Segment]) -> list[str]:
    """The labels of the optional steps, each after those that some recording has before it."""
    sorter = TopologicalSorter[str]()
    for segment in segments:
        labels = list(dict.fromkeys(visit.label for visit in segment[1:]))
        for at, label in enumerate(labels):
            sorter.add(label, *labels[:at])
    with suppress(CycleError):
        return list(sorter.static_order())
    return []


def _may_have(label: str, segments: Sequence[_Segment], order: Order) -> Iterator[_Segment]:
    """The segments that begin as one with the step does, or with a repair that stands in for it.

    A step that never came between two polls or two tries is not considered there.
    """
    having = [each for each in segments if any(visit.label == label for visit in each[1:])]
    starts, ends = {each[0].key for each in having}, {each[-1].choice for each in having}
    for segment in segments:
        first, end = segment[0], segment[-1].choice
        is_repair = first.step and first.ok and first.label not in order.mandatory
        if (first.key in starts and end != first.label) or (
            end in ends and (is_repair or first.key in starts)
        ):
            yield segment


def _branched(segment: _Segment, labels: list[str]) -> Iterator[Visit]:
    """A segment with a branch point wherever one of `labels` came, or would have."""
    own, done, latest = [None, *(visit.label for visit in segment[1:])], 0, segment[0].latest
    for at, label in enumerate(labels):
        index = max(
            done, next((own.index(other) for other in labels[at:] if other in own), len(own))
        )
        yield from segment[done:index]
        yield segment[index - 1].then(branch_label(label), latest)
        done = index
    yield from segment[done:]
    yield from (segment[-1].then(f"after {label}", latest) for label in labels[-1:])
