"""Finds the lists that the recordings go through, and the step at which each item is taken."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import links
from wirebench_workflows.learning.conjunctions import decide_by_two
from wirebench_workflows.learning.decisions import Hints, decide
from wirebench_workflows.learning.features import Case
from wirebench_workflows.learning.links import Use
from wirebench_workflows.learning.places import Places
from wirebench_workflows.learning.traces import Selectors, Trace, Visit, sends, traces_of
from wirebench_workflows.machine import values
from wirebench_workflows.machine.conditions import all_hold
from wirebench_workflows.machine.loops import Loop, items_of
from wirebench_workflows.machine.sources import Element, Failure, Input, Item, Stored
from wirebench_workflows.recording import Recording

_DEPTH = 3


class _Found(NamedTuple):
    loop: Loop
    moves: list[Use]
    """The first use of each item."""


def with_loops(
    recordings: Mapping[int, Recording],
    selectors: Selectors,
    counted: Mapping[str, str],
    places: Places,
) -> tuple[dict[str, Loop], list[Trace]]:
    """The loops, and the traces with their moves. Each round may find loops inside the last's."""
    loops: dict[str, Loop] = {}
    takes: dict[tuple[int, int], list[tuple[str, int]]] = defaultdict(list)
    traces = traces_of(recordings, selectors, loops, takes)
    found = [_counted(label, path, traces) for label, path in counted.items()]
    added: list[str] = []
    flattened: list[_Found] = []
    for _ in range(_DEPTH):
        for over, pairs in links.proposals(traces, places, inside=added):
            (flattened if _flattens(over) else found).extend(_loops(over, pairs, traces))
        added = _adopt(found, loops, takes)
        if not added:
            break
        found, traces = [], traces_of(recordings, selectors, loops, takes)
    # A list of lists is gone through flat only if the outer items play no part.
    if _adopt(flattened, loops, takes):
        traces = traces_of(recordings, selectors, loops, takes)
    return loops, traces


def _adopt(
    found: Sequence[_Found],
    loops: dict[str, Loop],
    takes: dict[tuple[int, int], list[tuple[str, int]]],
) -> list[str]:
    """Add the best loops, passing over those whose steps another already explains."""
    added: list[str] = []
    for loop, moves in sorted(found, key=_preference):
        outer = loops.keys() - added if isinstance(loop.over, Item) else set()
        places = [(use.visit.recording, use.visit.index) for use in moves]
        taken = sum(any(name not in outer for name, _ in takes.get(each, ())) for each in places)
        if taken * 2 < len(moves):
            added.append(names.unused(_name(loop.over), loops, "-"))
            loops[added[-1]] = loop
            for place, use in zip(places, moves, strict=True):
                takes[place].append((added[-1], use.position))
    return added


def _flattens(over: Stored) -> bool:
    return over.path.count("*") > 2 * links.gathers(over)


def _name(over: Stored) -> str:
    name = names.last_name(over.path)
    return names.kebab(name) if name not in ("", "body") else "items"


def _preference(found: _Found) -> tuple[int, ...]:
    """The loop that explains the most steps; the task's list before the service's echo of it."""
    over = found.loop.over
    return (
        -len(found.moves),
        bool(found.loop.take),
        not isinstance(over, Input),
        links.gathers(over),
    )


def _loops(over: Stored, pairs: Sequence[links.Link], traces: Sequence[Trace]) -> Iterator[_Found]:
    """Steps that take a list's items in step with each other share a loop."""
    groups: list[list[Use]] = []
    for uses in links.best_uses(over, pairs, traces):
        for group in groups:
            joined = sorted([*group, *uses], key=lambda use: (use.visit.recording, use.visit.index))
            if all(a.run != b.run or a.position <= b.position for a, b in pairwise(joined)):
                new_items = {(use.run, use.position) for use in uses}
                new_items -= {(use.run, use.position) for use in group}
                if new_items or len(_moves(uses)) > len({use.run for use in uses}):
                    group[:] = joined
                break
        else:
            groups.append(uses)
    for group in groups:
        moves = _moves(group)
        if (
            isinstance(over, Input | Item)
            or _chose_among_several(moves)
            or _mends_faults(over, moves, traces)
        ):
            loop = _filtered(over, moves, traces, everywhere=True)
            if loop := loop or _filtered(over, moves, traces, everywhere=False):
                yield _Found(loop, moves)


def _moves(uses: Sequence[Use]) -> list[Use]:
    first: dict[tuple[object, int], Use] = {}
    for use in uses:
        first.setdefault((use.run, use.position), use)
    return list(first.values())


def _chose_among_several(moves: Sequence[Use]) -> bool:
    """Whether two items that were both on offer were taken, and not just one picked."""
    return any(
        a.run == b.run and b.position < len(a.items) and a.visit.arguments != b.visit.arguments
        for a, b in pairwise(moves)
    )


def _mends_faults(over: Stored, moves: Sequence[Use], traces: Sequence[Trace]) -> bool:
    """Whether an error lists faults, which are all to be mended, and not offers to choose from.

    A fault is so named, or is in the task's own work; and the refused request comes again.
    """
    if not isinstance(over, Failure):
        return False
    named = names.words(names.last_name(over.path)) & names.FAULTS
    return all(_retried(over.step, use.visit) and (named or _is_own(use, traces)) for use in moves)


def _retried(label: str, repair: Visit) -> bool:
    again = next((each for each in repair.later() if each.label == label), None)
    return again is not None and again.arguments == repair.before.requests[label][-1]


def _is_own(use: Use, traces: Sequence[Trace]) -> bool:
    """Whether an item names something that one of the task's writes sent or made."""
    trace = next(each for each in traces if each[0].recording == use.visit.recording)
    writes = [
        [step.arguments, step.reply["body"]]
        for visit, step in sends(trace)
        if visit.index < use.visit.index and step.ok and not step.safe
    ]
    own = {values.identity(each) for _, each in values.nodes(writes) if names.is_distinctive(each)}
    item = use.items[use.position]
    return any(values.identity(each) in own - {None} for _, each in values.nodes(item))


def _filtered(
    over: Stored, moves: Sequence[Use], traces: Sequence[Trace], *, everywhere: bool
) -> Loop | None:
    """The loop, if it takes every item or a field of the items tells which it passes over."""
    taken = {(use.run, use.position) for use in moves}
    runs: dict[object, tuple[Visit, list[Json]]] = {
        use.run: (use.visit, use.items) for use in moves
    }
    entered = {use.visit.recording for use in moves}
    for last in (trace[-1] for trace in traces if everywhere or trace[0].recording in entered):
        run = links.run_of(over, last.recording, last.after)
        if run in runs or last.recording not in entered:
            runs[run] = (runs[run][0] if run in runs else last, items_of(over.read(last.after)))
    cases = [
        Case(visit.before.holding(item), (run, position) in taken)
        for run, (visit, items) in runs.items()
        for position, item in enumerate(items)
    ]
    rules = decide(cases, Hints(fresh=Element())) or decide_by_two(cases, Element())
    if rules is None:
        return None
    by_choice = {choice: when for when, choice in rules}
    loop = Loop(over=over, take=by_choice[True], skip=by_choice.get(False, ()))
    return loop if not loop.take or _sorts_every_item(loop, traces) else None


def _sorts_every_item(loop: Loop, traces: Sequence[Trace]) -> bool:
    """Whether the filter looks at the item, and has an answer for each that a recording shows."""
    if not any(isinstance(part, Element) for part in loop.take[0].value.parts()):
        return False
    memories = {id(loop.over.root(visit.after)): visit.after for trace in traces for visit in trace}
    held = (
        each.holding(item) for each in memories.values() for item in items_of(loop.over.read(each))
    )
    return all(all_hold(loop.take, each) or all_hold(loop.skip, each) for each in held)


def _counted(label: str, path: str, traces: Sequence[Trace]) -> _Found:
    """A loop whose number of rounds is an input."""
    moves = [
        Use(visit, visit.recording, position, [])
        for trace in traces
        for position, visit in enumerate(each for each in trace if each.label == label)
    ]
    return _Found(Loop(over=Input(path=path)), moves)
