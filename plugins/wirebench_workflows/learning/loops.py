"""Finds the lists that the recordings go through, and the step at which each item is taken."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, pairwise, takewhile
from operator import attrgetter, is_not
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
from wirebench_workflows.learning.ranking import list_of
from wirebench_workflows.learning.traces import LearnOptions, Takes, Trace, grouped, trace_of
from wirebench_workflows.machine import values
from wirebench_workflows.machine.base import Condition
from wirebench_workflows.machine.checks import Among, Repeated
from wirebench_workflows.machine.composed import Object, Pick
from wirebench_workflows.machine.driver import Loop, State, items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import (
    Element,
    Input,
    Item,
    StepFailure,
    StepField,
    StepReply,
    Stored,
)
from wirebench_workflows.machine.values import Ordering
from wirebench_workflows.recording import Recording

_DEPTH = 3


class _Found(NamedTuple):
    loop: Loop
    uses: list[Use]
    """The first use of each item."""
    every: list[Use]


def with_loops(
    recordings: Mapping[int, Recording], options: LearnOptions
) -> tuple[dict[str, Loop], list[Trace]]:
    """Find the loops, and build traces that show each taking of an item.

    Each pass looks for loops inside those that the last pass found.
    """
    loops: dict[str, Loop] = {}
    takes: Takes = defaultdict(list)

    def build_traces() -> list[Trace]:
        return [trace_of(*pair, loops, takes) for pair in recordings.items()]

    traces = build_traces()
    found = [_counted(label, path, traces) for label, path in options.counted.items()]
    added, explained = list[str](), set[Hashable]()
    for _ in range(_DEPTH):
        proposed = links.proposals(traces, options.indexes, inside=added)
        known = {loop.over for loop in loops.values()}
        groups = [
            (over, group)
            for over, pairs in proposed
            if over not in known and not (added and links.gathers(over))
            for group in _groups(over, pairs, traces)
        ]
        # A filter that tests further lists is slow to find, so it comes only where no loop is.
        for is_inner in (True, False):
            for over, group in sorted(groups, key=lambda pair: -len(_firsts(pair[1]))):
                uses = _firsts(group)
                better = (each for each in found if not is_inner or len(each.uses) > len(uses))
                # A plain loop may explain another argument of a step that is in a loop already.
                place = attrgetter("key" if is_inner else "visit")
                places = {place(use) for each in better for use in each.every}
                if sum(place(use) in places or use.key in explained for use in uses) * 2 < len(
                    uses
                ):
                    loop = _filtered(over, uses, traces, options.indexes, is_inner=is_inner)
                    found += [_Found(loop, uses, group)] if loop else []
        added = _adopt(found, loops, takes, explained)
        if not added:
            break
        found, traces = [], build_traces()
    return loops, traces


def _firsts(uses: Sequence[Use]) -> list[Use]:
    return [same[0] for same in grouped(uses, lambda use: use.item_key).values()]


def _adopt(
    found: Sequence[_Found], loops: dict[str, Loop], takes: Takes, explained: set[Hashable]
) -> list[str]:
    """Add the best loops, but none whose steps another already explains. Returns their names."""
    added: list[str] = []
    for loop, uses, every in sorted(found, key=_preference):
        outer = loops.keys() - added if isinstance(loop.over, Item) else set()
        outer |= {name for name in loops if loops[name].restarts != loop.restarts}
        steps = [(use.visit.recording, use.visit.index) for use in uses]
        taken = sum(any(name not in outer for name, _ in takes.get(step, ())) for step in steps)
        if max(taken, sum(use.key in explained for use in uses)) * 2 < len(uses):
            explained.update(use.key for use in every)
            added.append(unused(_name(loop.over), loops, "-"))
            loops[added[-1]] = _with_state_guard(loop, uses) if uses and uses[0].items else loop
            for step, use in zip(steps, uses, strict=True):
                takes[step].append((added[-1], use.position))
                takes[step].sort(key=lambda take: loops[take[0]].restarts)
    return added


def _name(over: Stored) -> str:
    name = names.last_name(over.path)
    if isinstance(over, StepReply):
        return names.kebab(names.thing(over.step, over.path))
    return names.kebab(name) if name not in ("", "body") else "items"


def _preference(found: _Found) -> tuple[int, ...]:
    """Sort key: the loop that explains most steps first, and an input before its echo."""
    loop, uses, _ = found
    is_input, is_first = isinstance(loop.over, Input), getattr(loop.over, "nth", -1) == 0
    return -len(uses), bool(loop.take), not is_input, links.gathers(loop.over), is_first


def _groups(
    over: Stored, pairs: Sequence[links.Link], traces: Sequence[Trace]
) -> Iterator[list[Use]]:
    """The uses of a list by each loop over it. Steps that go through it together share a loop."""
    groups: list[list[Use]] = []
    for uses in links.best_uses(over, pairs, traces):
        for group in groups:
            joined = sorted([*group, *uses], key=lambda use: (use.visit.recording, use.visit.index))
            in_turn = (a.run != b.run or a.position <= b.position for a, b in pairwise(joined))
            if group[0].order == uses[0].order and all(in_turn):
                # A step that every recording makes for the first item only stands before the loop.
                firsts = {use.run: use.visit for use in reversed(joined)}.values()
                if len(uses) != len(traces) or any(use.visit not in firsts for use in uses):
                    group[:] = joined
                break
        else:
            groups.append(uses)
    for group in groups:
        uses, memory = _firsts(group), group[0].visit.before
        is_own = isinstance(over, Item) or not memory.cursors
        is_given = is_own and isinstance(list_of(over, memory), Input)
        if is_given or _uses_several(uses) or _repairs_faults(over, uses):
            yield group


def _uses_several(uses: Sequence[Use]) -> bool:
    """Whether several items of one list were used, so that it is a loop and not a single pick."""
    return any(
        a.run == b.run and b.position < len(a.items) and a.visit.arguments != b.visit.arguments
        for a, b in pairwise(uses)
    )


def _repairs_faults(over: Stored, uses: Sequence[Use]) -> bool:
    """Whether an error lists faults that all need a repair, and not offers to choose one from.

    The refused request must be sent again, and the list must have a name such as `errors`, or hold
    things that the task sent or made.
    """
    for visit, _, position, items, *_ in uses if isinstance(over, StepFailure) else ():
        memory, step = visit.before, getattr(over, "step", "")
        again = next((later.arguments for later in visit.later() if later.label == step), None)
        own = [node for _, node in values.nodes(items[position]) if names.is_distinctive(node)]
        known = values.nodes([*chain(*memory.requests.values(), *memory.replies.values())])
        is_fault = names.key_words(over.path) & names.FAULTS or any(v in own for _, v in known)
        if again != memory.requests[step][-1] or not is_fault:
            return False
    return isinstance(over, StepFailure)


def _filtered(
    over: Stored, uses: Sequence[Use], traces: Sequence[Trace], indexes: Indexes, *, is_inner: bool
) -> Loop | None:
    """The loop, if it takes every item, or if a fact about the items tells which it skips.

    A list from which no item was taken counts too, unless it is the same list read again.
    """
    taken = {use.item_key for use in uses}
    used = {use.run: (use.visit.before, use.items) for use in reversed(uses)}
    if links.gathers(over):
        order = (uses[0].order or Ordering()).apply
        whole = {t[0].recording: order(items_of(over.read(t[-1].after))) or [] for t in traces}
        used = {use.run: (used[use.run][0], whole[use.visit.recording]) for use in uses}
    unused_lists: dict[Hashable, tuple[Memory, list[Json]]] = {}
    asked: dict[Hashable, Hashable] = {}
    for visit in chain(*traces):
        run, request = (links.run_of(over, visit.recording, visit.after), 0), repr(visit.arguments)
        is_new = visit.label == getattr(over, "step", None) and visit.ok
        if is_new or not isinstance(over, StepField):
            asked.setdefault((visit.recording, request) if is_new else run, run)
        if run not in used and run in asked.values():
            unused_lists[run] = (visit.after, items_of(over.read(visit.after)))
    # What the loop itself asks for changes with each round, so no filter may rest on it.
    inside = {use.visit.label for use in uses}
    for one, then in pairwise(uses):
        rest = (
            takewhile(partial(is_not, then.visit), one.visit.later()) if one.run == then.run else ()
        )
        inside.update(visit.label for visit in rest)
    for runs in (used | unused_lists, used):
        cases = [
            Case(known.holding(item), (run, position) in taken)
            for run, (memory, items) in runs.items()
            for known in [_without_latest(inside, memory)]
            for position, item in enumerate(items)
        ]
        if cases and (found := filter_of(cases, over, indexes, is_inner=is_inner)):
            (take, skip), again = found, any(use.run[1] for use in uses)
            return Loop(over=over, order=uses[0].order, restarts=again, take=take, skip=skip)
    return None


def _without_latest(steps: set[str], memory: Memory) -> Memory:
    """Of some steps, keep only the replies that are known by their number."""
    replies = {step: each + ({}, {}) * (step in steps) for step, each in memory.replies.items()}
    return structs.replace(memory, replies=replies)


def _with_state_guard(loop: Loop, uses: Sequence[Use]) -> Loop:
    """If all items that were taken had one state, no recording shows what to do in another."""
    items = [use.items[use.position] for use in uses]
    given = {values.identity(v) for use in uses for _, v in values.nodes(use.visit.before.inputs)}
    tested = [part for test in loop.take for part in test.value.parts()]
    guards = [
        Condition(value=Element(path=path), among=(state,))
        for path, state in values.fields(items[0])
        if path.count("/") == 1 and names.tells_kind(path, state)
        if values.text_of(state) not in given - {"true", "false"}
        and Element(path=path) not in tested
        if all(values.at(item, path) == state for item in items)
    ]
    return structs.replace(loop, take=(*loop.take, *guards))


def with_repeat_guard(name: str, loop: Loop, body: list[State], takes: list[Memory]) -> Loop:
    """A list that was read before a loop does not show what the loop wrote for an earlier item.

    So if items are looked up in such a list, a key that comes twice needs a recording of its own.
    So does a name that an input lists twice, if something is created for each.
    """
    actions = [state.send for state in body if state.send]
    sent = [part for a in actions if not a.safe for part in Object(fields=a.arguments).parts()]
    tests = [*loop.take, *(test for state in body for rule in state.rules() for test in rule.when)]
    own = [Item(loop=name).read(at) for at in takes]
    is_key = isinstance(loop.over, Input) and all(re.fullmatch(r"\S+", str(each)) for each in own)
    creates = any(not (a.safe or a.operation.startswith(("PUT ", "PATCH "))) for a in actions)
    creates &= not any(isinstance(test.value, Among) for test in tests)
    keys = [""] if is_key and creates and isinstance(loop.over.read(takes[0]), list) else []
    for part in [*sent, *(part for test in tests for part in test.value.parts())]:
        is_read = isinstance(part, Pick) and "id" not in names.key_words(part.path)
        is_search = isinstance(part, Among) and "*" in getattr(part.within, "path", "")
        inner = list(part.inner()) if is_read or is_search else []
        rows = {each.step for each in inner if isinstance(each, StepReply)}
        if rows - {action.step for action in actions}:
            keys += (each.path for each in inner if isinstance(each, Element | Item))
    for key in keys:
        column = loop.over.at(f"{loop.over.path.removesuffix('/*')}/*{key}")
        guard = Condition(value=Repeated(of=Element(path=key), within=column), among=(False,))
        is_sent = Item(loop=name, path=key) in sent or Item(loop=name) in sent
        held = (guard.holds(at.holding(item)) for at, item in zip(takes, own, strict=True))
        if is_sent and guard not in loop.take and all(held):
            loop = structs.replace(loop, take=(*loop.take, guard))
    return loop


def _counted(label: str, path: str, traces: Sequence[Trace]) -> _Found:
    """A loop whose number of rounds is an input."""
    uses = [
        Use(visit, (visit.recording, 0), position, [])
        for trace in traces
        for position, visit in enumerate(visit for visit in trace if visit.label == label)
    ]
    return _Found(Loop(over=Input(path=path)), uses, uses)
