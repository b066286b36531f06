"""Finds the lists that the recordings go through, and the step at which each item is taken."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import structs

from wirebench_core.toolbox.identifiers import unused
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import links
from wirebench_workflows.learning.decisions import filter_of
from wirebench_workflows.learning.facts import Case
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.links import Use
from wirebench_workflows.learning.traces import (
    LearnOptions,
    Takes,
    Trace,
    Visit,
    grouped,
    sends,
    trace_of,
)
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Loop, items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import (
    Among,
    Condition,
    Element,
    Input,
    Item,
    Repeated,
    StepFailure,
    StepField,
    StepReply,
    Stored,
)
from wirebench_workflows.recording import Recording

_DEPTH = 3


class _Found(NamedTuple):
    loop: Loop
    uses: list[Use]
    """The first use of each item."""


def with_loops(
    recordings: Mapping[int, Recording], options: LearnOptions
) -> tuple[dict[str, Loop], list[Trace]]:
    """Find the loops, and build traces that show each taking of an item.

    Each pass looks for loops over lists inside the items of the loops that the last pass found.
    """
    loops: dict[str, Loop] = {}
    takes: Takes = defaultdict(list)

    def build_traces() -> list[Trace]:
        return [trace_of(*pair, options.selectors, loops, takes) for pair in recordings.items()]

    traces = build_traces()
    found = [_counted(label, path, traces) for label, path in options.counted.items()]
    added: list[str] = []
    flattened: list[_Found] = []
    for _ in range(_DEPTH):
        for over, pairs in links.proposals(traces, options.indexes, inside=added):
            (flattened if _flattens(over) else found).extend(
                _loops(over, pairs, traces, options.indexes)
            )
        added = _adopt(found, loops, takes)
        if not added:
            break
        found, traces = [], build_traces()
    # A list of lists becomes one flat loop only if no nested loops explain the same steps.
    if _adopt(flattened, loops, takes):
        traces = build_traces()
    return loops, traces


def _adopt(found: Sequence[_Found], loops: dict[str, Loop], takes: Takes) -> list[str]:
    """Add the best loops, but none whose steps another already explains. Returns their names."""
    added: list[str] = []
    for loop, uses in sorted(found, key=_preference):
        outer = loops.keys() - added if isinstance(loop.over, Item) else set()
        steps = [(use.visit.recording, use.visit.index) for use in uses]
        taken = sum(any(name not in outer for name, _ in takes.get(step, ())) for step in steps)
        if taken * 2 < len(uses):
            added.append(unused(_name(loop.over), loops, "-"))
            loops[added[-1]] = _with_state_guard(loop, uses) if uses and uses[0].items else loop
            for step, use in zip(steps, uses, strict=True):
                takes[step].append((added[-1], use.position))
    return added


def _flattens(over: Stored) -> bool:
    return over.path.count("*") > 2 * links.gathers(over)


def _name(over: Stored) -> str:
    name = names.last_name(over.path)
    if isinstance(over, StepReply):
        return names.kebab(names.thing(over.step, over.path))
    return names.kebab(name) if name not in ("", "body") else "items"


def _preference(found: _Found) -> tuple[int, ...]:
    """Sort key: the loop that explains most steps first, and an input before its echo."""
    loop, uses = found
    is_input, is_first = isinstance(loop.over, Input), getattr(loop.over, "nth", -1) == 0
    return -len(uses), bool(loop.take), not is_input, links.gathers(loop.over), is_first


def _loops(
    over: Stored, pairs: Sequence[links.Link], traces: Sequence[Trace], indexes: Indexes
) -> Iterator[_Found]:
    """The loops over one list. Steps that go through its items together share a loop."""
    groups: list[list[Use]] = []
    for uses in links.best_uses(over, pairs, traces):
        for group in groups:
            joined = sorted([*group, *uses], key=lambda use: (use.visit.recording, use.visit.index))
            if all(a.run != b.run or a.position <= b.position for a, b in pairwise(joined)):
                # A step that every recording makes for the first item only stands before the loop.
                if len(uses) != len(traces) or any(use.position for use in uses):
                    group[:] = joined
                break
        else:
            groups.append(uses)
    for uses in map(_first_uses, groups):
        is_loop = _is_input(over, uses[0].visit.before) or _uses_several(uses)
        is_loop = is_loop or _repairs_faults(over, uses, traces)
        if is_loop and (loop := _filtered(over, uses, traces, indexes)):
            yield _Found(loop, uses)


def _is_input(over: Stored, memory: Memory) -> bool:
    return isinstance(over, Input) or (
        isinstance(over, Item) and _is_input(memory.loops[over.loop].over, memory)
    )


def _first_uses(uses: Sequence[Use]) -> list[Use]:
    return [same[0] for same in grouped(uses, lambda use: use.item_key).values()]


def _uses_several(uses: Sequence[Use]) -> bool:
    """Whether several items of one list were used, so that it is a loop and not a single pick."""
    return any(
        a.run == b.run and b.position < len(a.items) and a.visit.arguments != b.visit.arguments
        for a, b in pairwise(uses)
    )


def _repairs_faults(over: Stored, uses: Sequence[Use], traces: Sequence[Trace]) -> bool:
    """Whether an error lists faults that all need a repair, and not offers to choose one from.

    The refused request must be sent again, and the list must have a name such as `errors`, or hold
    things that the task wrote.
    """
    if not isinstance(over, StepFailure):
        return False
    named = names.key_words(over.path) & names.FAULTS
    return all(_retried(over.step, use.visit) and (named or _is_own(use, traces)) for use in uses)


def _retried(label: str, repair: Visit) -> bool:
    """Whether the refused request of a step is sent again, unchanged, after a repair."""
    again = next((visit for visit in repair.later() if visit.label == label), None)
    return again is not None and again.arguments == repair.before.requests[label][-1]


def _is_own(use: Use, traces: Sequence[Trace]) -> bool:
    """Whether an item names something that one of the task's writes sent or made."""
    trace = next(trace for trace in traces if trace[0].recording == use.visit.recording)
    writes = [
        [step.arguments, step.reply["body"]]
        for visit, step in sends(trace)
        if visit.index < use.visit.index and step.ok and not step.safe
    ]
    own = {values.identity(node) for _, node in values.nodes(writes) if names.is_distinctive(node)}
    item = use.items[use.position]
    return any(values.identity(node) in own - {None} for _, node in values.nodes(item))


def _filtered(
    over: Stored, uses: Sequence[Use], traces: Sequence[Trace], indexes: Indexes
) -> Loop | None:
    """The loop, if it takes every item, or if a fact about the items tells which it skips.

    A list from which no item was taken counts too, unless it is the same list read again.
    """
    taken = {use.item_key for use in uses}
    used = {use.run: (use.visit.before, use.items) for use in reversed(uses)}
    if links.gathers(over):
        whole = {trace[0].recording: items_of(over.read(trace[-1].after)) for trace in traces}
        used = {use.run: (used[use.run][0], whole[use.visit.recording]) for use in uses}
    unused_lists: dict[Hashable, tuple[Memory, list[Json]]] = {}
    asked: dict[Hashable, Hashable] = {}
    for visit in (visit for trace in traces for visit in trace):
        run, request = links.run_of(over, visit.recording, visit.after), repr(visit.arguments)
        is_new = visit.label == getattr(over, "step", None) and visit.ok
        if is_new or not isinstance(over, StepField):
            asked.setdefault((visit.recording, request) if is_new else run, run)
        if run not in used and run in asked.values():
            unused_lists[run] = (visit.after, items_of(over.read(visit.after)))
    # What the loop itself asks for changes with each round, so no filter may rest on it.
    inside = {use.visit.label for use in uses} - {getattr(over, "step", None)}
    for runs in (used | unused_lists, used):
        cases = [
            Case(structs.replace(memory, replies=known, element=item), (run, position) in taken)
            for run, (memory, items) in runs.items()
            for known in [{key: memory.replies[key] for key in memory.replies if key not in inside}]
            for position, item in enumerate(items)
        ]
        if found := filter_of(cases, over, indexes):
            return Loop(over=over, take=found[0], skip=found[1])
    return None


def _with_state_guard(loop: Loop, uses: Sequence[Use]) -> Loop:
    """If all items that were taken had one state, no recording shows what to do in another."""
    items = [use.items[use.position] for use in uses]
    given = {values.identity(v) for use in uses for _, v in values.nodes(use.visit.before.inputs)}
    tested = [part for test in loop.take for part in test.value.parts()]
    guards = [
        Condition(value=Element(path=path), among=(state,))
        for path, state in values.fields(items[0])
        if path.count("/") == 1 and names.is_state_field(path) and names.is_plain(state)
        if state not in given and Element(path=path) not in tested
        if all(values.at(item, path) == state for item in items)
    ]
    return structs.replace(loop, take=(*loop.take, *guards))


def with_repeat_guard(
    name: str, loop: Loop, tests: list[Condition], body: Collection[str], visits: Collection[Visit]
) -> Loop:
    """A list that was read before a loop does not show what the loop wrote for an earlier item.

    So if items are looked up in such a list, a key that comes twice needs a recording of its own.
    """
    facts: list[tuple[Stored, object]]
    facts = [(Element(), part) for test in loop.take for part in test.value.parts()]
    facts += [(Item(loop=name), part) for test in tests for part in test.value.parts()]
    takes = [visit.after for visit in visits if visit.loop == name]
    writes = any(visit.label in body and not step.safe for visit, step in sends(visits))
    for item, fact in facts if writes else ():
        if isinstance(fact, Among) and fact.of == item.at(key := getattr(fact.of, "path", "")):
            rows = fact.within
            column = loop.over.at(f"{loop.over.path.removesuffix('/*')}/*{key}")
            twice = Repeated(of=Element(path=key), within=column)
            guard = Condition(value=twice, among=(False,))
            is_stale = isinstance(rows, StepReply) and rows.step not in body and "*" in rows.path
            held = (guard.holds(at.holding(Item(loop=name).read(at))) for at in takes)
            if is_stale and guard not in loop.take and all(held):
                loop = structs.replace(loop, take=(*loop.take, guard))
    return loop


def _counted(label: str, path: str, traces: Sequence[Trace]) -> _Found:
    """A loop whose number of rounds is an input."""
    uses = [
        Use(visit, visit.recording, position, [])
        for trace in traces
        for position, visit in enumerate(visit for visit in trace if visit.label == label)
    ]
    return _Found(Loop(over=Input(path=path)), uses)
