"""Matches the requests of one step to the items of a list, in order."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, pairwise
from operator import contains
from typing import NamedTuple

from msgspec import structs

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.candidates import orderings
from wirebench_workflows.learning.indexes import Index, Indexes, holds
from wirebench_workflows.learning.traces import Trace, Visit, grouped, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import (
    Element,
    Input,
    Item,
    StepFailure,
    StepReply,
    StepRequest,
    Stored,
)
from wirebench_workflows.machine.values import Ordering
from wirebench_workflows.recording import Step

_WEAK_SHARE = 0.75
"""How many of a step's requests a link must match when only small numbers speak for it."""


class Link(NamedTuple):
    """A guess that an argument of a step holds a field of a list's items."""

    label: str
    argument: str
    field: str
    via: "Lookup | None" = None


class Lookup(NamedTuple):
    """Says that the argument is not the item's field itself, but is looked up by that field.

    The argument is the value at `path` in the only one of `rows` whose field `by` equals it.
    """

    rows: Stored
    path: str
    by: str

    def key_of(self, value: Json, memory: Memory) -> Json:
        rows = items_of(self.rows.read(memory))
        row = next((row for row in rows if values.same(values.at(row, self.path), value)), None)
        key = values.at(row, self.by)
        return key if all(r == row for r in rows if values.at(r, self.by) == key) else values.ABSENT


class Use(NamedTuple):
    """A request that takes a value from the item at `position` in `items`."""

    visit: Visit
    run: tuple[Hashable, Hashable]
    """Identifies one list, and one pass over it."""
    position: int
    items: list[Json]
    order: Ordering | None = None
    argument: str = ""

    @property
    def key(self) -> Hashable:
        """The argument that it explains, also in traces that are built anew."""
        return self.visit.recording, self.visit.index, self.argument

    @property
    def item_key(self) -> Hashable:
        return self.run, self.position


def gathers(over: object) -> bool:
    """Whether a list is gathered from all replies of a step, as the rows of several pages are."""
    return isinstance(over, StepReply) and over.nth == "all"


def run_of(over: Stored, recording: int, memory: Memory) -> Hashable:
    return recording, None if gathers(over) else id(over.root(memory))


def proposals(
    traces: Sequence[Trace], indexes: Indexes, inside: Sequence[str] = ()
) -> list[tuple[Stored, list[Link]]]:
    """The lists that a request takes a value from; with `inside`, in the rounds of these loops."""
    found: dict[Stored, dict[Link, None]] = defaultdict(dict)
    for trace in traces:
        inputs = indexes.index(trace[0].before.inputs)
        by_label = grouped(sends(trace), lambda pair: pair[0].label)
        for visit, step in (pair for same in by_label.values() for pair in same[:3]):
            scalars = [node for node in values.nodes(step.arguments) if values.text_of(node[1])]
            for root, index in indexes.roots(visit.before):
                if _may_hold_lists(root, inside, visit.before) and len(index.collections) > 1:
                    for argument, value in scalars:
                        for over, field in _lists_with(value, root, index):
                            found[over][Link(visit.label, argument, field)] = None
                        for over, field, via in _lookups(value, root, index, inputs):
                            found[over][Link(visit.label, argument, field, via)] = None
    return [(over, list(links)) for over, links in found.items()]


def _may_hold_lists(root: Stored, inside: Sequence[str], memory: Memory) -> bool:
    if isinstance(root, Item):
        return root.loop in inside
    is_around = any(name in memory.cursors for name in inside) and _is_outside(root, memory)
    return not isinstance(root, StepRequest | Element) and (is_around or not inside)


def _lists_with(value: Json, root: Stored, index: Index) -> Iterator[tuple[Stored, str]]:
    """The lists in a document that hold a value, each with the field of its items that does."""
    if isinstance(root, StepReply) and root.nth != 0:
        root = structs.replace(root, nth=-1)
    keys = [values.identity(value) or ""]
    if isinstance(value, str) and not value.isalpha():
        keys += [key for key in index.scalars if key in value and holds(value, key)]
    for path in (path for key in keys for path in index.scalars.get(key, ())):
        passed = index.lists_on(path)
        for list_path, field in passed[:1]:
            yield root.at(list_path), field
        if isinstance(root, StepReply):
            whole, field = (f"{passed[0][0]}/*", passed[0][1]) if passed else ("/body", path[5:])
            if path.startswith("/body"):
                yield root.across(whole), field
    if isinstance(root, Input | Item):
        for path, entries in index.collections:
            is_map = path and isinstance(entries, dict) and not index.lists_on(path)
            if is_map and any(holds(value, key) for key in entries):
                yield root.at(path), "/key"


def _lookups(
    value: Json, root: Stored, index: Index, inputs: Index
) -> Iterator[tuple[Stored, str, Lookup]]:
    """The input lists whose items are the key of the row that a value was read from."""
    if not isinstance(root, StepReply):
        return
    for path in index.paths_of(value):
        for rows, inner in index.lists_on(path)[:1]:
            for by, key in values.fields(values.at(index.document, path.removesuffix(inner))):
                for input_path in inputs.paths_of(key) if by != inner else ():
                    for list_path, field in inputs.lists_on(input_path)[:1]:
                        for whole in (root.at(rows), root.across(f"{rows}/*")):
                            yield Input(path=list_path), field, Lookup(whole, inner, by)


def best_uses(over: Stored, links: Sequence[Link], traces: Sequence[Trace]) -> list[list[Use]]:
    """Each step's uses of a list under its best link. The step that takes most items is first."""
    best: dict[str, tuple[tuple[int, ...], list[Use]]] = {}
    for link in links:
        uses, offered = _ordered_uses(over, link, traces)
        sent = [values.at(use.visit.arguments, link.argument) for use in uses]
        held = [values.at(use.items[use.position], link.field) for use in uses]
        seen = set(map(values.identity, sent if link.via and offered <= len(traces) else held))
        taken = len({use.item_key for use in uses})
        passes = len({use.run for use in uses})
        argument = names.key_words(link.argument)
        named = argument & names.words(names.last_name(link.field) or over.path + " id")
        strong = any(map(names.is_distinctive, seen)) or (named and taken > passes)
        # The numbers of two kinds of record run close together.
        strong = strong and (len(uses) * 2 >= offered or None in map(values.number_of, seen))
        # A field that all items share, such as their owner, does not say which was used.
        lists = [[values.at(item, link.field) for item in use.items] for use in uses]
        kinds = [len({*values.scalars(column)} - {""}) for column in lists if len(column) > 1]
        is_shared = {*kinds} == {1} and (len(kinds) > 2 or len(seen) == 1)
        given = (dict(values.fields(use.visit.before.inputs)).values() for use in uses)
        is_shared = is_shared or (
            bool(uses)
            and not isinstance(over, Input)
            and any(map(names.is_distinctive, sent))
            and all(map(contains, given, sent))
        )
        # One text may quote all the items.
        quoted = (
            holds(text, it) or not it for text, own in zip(sent, lists, strict=True) for it in own
        )
        if is_shared or all(_sent_whole(link, use) for use in uses) or (kinds and all(quoted)):
            continue
        if strong or (taken > passes and len(seen) > 1 and len(uses) >= _WEAK_SHARE * offered):
            score = (taken, sum(kinds), len(seen))
            if link.label not in best or score > best[link.label][0]:
                best[link.label] = (score, uses)
    return [uses for _, uses in sorted(best.values(), key=lambda pair: pair[0], reverse=True)]


def _ordered_uses(over: Stored, link: Link, traces: Sequence[Trace]) -> tuple[list[Use], int]:
    """If a step's requests all take an item of a list, but not in turn, find their order."""
    uses, offered = _uses(over, link, traces, None)
    if (
        uses
        and (len(uses) < offered or any(use.run[1] for use in uses))
        and not isinstance(over, StepFailure)
    ):
        known = {values.identity(values.at(item, link.field)) for use in uses for item in use.items}
        own = (visit.arguments for visit in chain(*traces) if visit.label == link.label)
        if all(values.identity(values.at(sent, link.argument)) in known for sent in own):
            orders = [*orderings(uses[0].items), Ordering(by=link.field)]
            others = (_uses(over, link, traces, order)[0] for order in orders)
            uses = max(uses, *others, key=lambda each: (len(each), -len({u.run for u in each})))
    return uses, offered


def _sent_whole(link: Link, use: Use) -> bool:
    """Whether the argument is in a list as long as the items, so that all may be sent at once."""
    arguments = use.visit.arguments
    lists = (values.at(arguments, path) for path, _ in Index(arguments).lists_on(link.argument))
    return any(len(items) == len(use.items) for items in lists)


def _uses(
    over: Stored, link: Link, traces: Sequence[Trace], order: Ordering | None
) -> tuple[list[Use], int]:
    """A link's uses of a list, and how many requests of its step could have used an item."""
    uses, offered = [], 0
    positions: dict[Hashable, int] = {}
    for trace in traces:
        root, items, lap = None, [], 0
        for (_, earlier), (visit, step) in pairwise([(trace[0], None), *sends(trace)]):
            if visit.label == link.label and step:
                if root is not (root := over.root(visit.before)):
                    items = (order or Ordering()).apply(items_of(over.read(visit.before))) or []
                value = values.at(step.arguments, link.argument)
                value = link.via.key_of(value, visit.before) if link.via else value
                failed = None if not earlier or earlier.ok or earlier.reply is root else earlier
                own = run_of(over, visit.recording, visit.before)
                # An input that has been gone through may begin again, for another loop's next item.
                is_done = type(over) is Input and 0 < positions.get((own, lap), 0) == len(items) - 1
                lap += (
                    is_done and not failed and values.same(value, values.at(items[0], link.field))
                )
                run = (own, visit.before.positions if _is_outside(over, visit.before) else lap)
                position = _position(value, link, items, positions.get(run, -1), failed)
                offered += bool(items)
                if position is not None:
                    positions[run] = position
                    # A field within a list of the item is that of an inner loop's item.
                    argument = "" if re.search("/[0-9]", link.field) else link.argument
                    uses.append(Use(visit, run, position, items, order, argument))
    return uses, offered


def _is_outside(over: Stored, memory: Memory) -> bool:
    """Whether a list is from before the round that is under way, so that each round may use it."""
    since = memory.history[max((memory.moved_at[name] for name in memory.cursors), default=0) :]
    is_new = gathers(over) or any(over.root(memory) is reply for reply in since)
    return bool(memory.cursors) and not isinstance(over, Item) and not is_new


def _position(
    value: Json, link: Link, items: list[Json], current: int, failed: Step | None
) -> int | None:
    """Find the item that a value is from.

    A retry stays on its item. A substitute that an error has just offered is not from the list.
    """
    order = [current + 1, current, *range(current + 2, len(items))]
    if failed and values.same(values.at(failed.arguments, link.argument), value):
        order = [current]
    elif failed:
        offers = (node for _, node in values.nodes(failed.reply["body"]))
        order = [] if any(values.same(offer, value) for offer in offers) else order
    within = [position for position in order if 0 <= position < len(items)]
    held = [(at, values.at(items[at], link.field)) for at in within]
    return next((at for fits in (values.same, holds) for at, own in held if fits(value, own)), None)
