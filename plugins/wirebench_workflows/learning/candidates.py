"""Proposes sources that give an argument's value in one sample, to be tested on the others."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from urllib.parse import quote

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.indexes import Index, Indexes, occurrences
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.composed import Entry, Pick
from wirebench_workflows.machine.computed import Count, Cut, Joined, Plus, Sum, call
from wirebench_workflows.machine.driver import items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import (
    Constant,
    Element,
    Input,
    Newest,
    Position,
    StepFailure,
    StepReply,
    StepRequest,
    Stored,
)
from wirebench_workflows.machine.values import Ordering

_ANCHOR = re.compile(r"[^\W\d_]+[\W_]{0,4}$")
_LATER_ROW = re.compile(r"/[1-9][0-9]*/")
SEPARATORS = ("\n", ", ", ",", "; ", ";", " ", "|")


def is_amount(path: str, value: Json) -> bool:
    return values.number_of(value) is not None and "id" not in names.key_words(path)


def direct(value: Json, memory: Memory, indexes: Indexes) -> Iterator[Source]:
    """Propose sources that hold the value as it is."""
    if isinstance(value, list | dict):
        for root, index in indexes.roots(memory):
            same = (path for path, found in index.collections if values.same(found, value))
            yield from (root.at(path) for path in same)
        if isinstance(value, list):
            yield from lists(memory, indexes)
        return
    for root, index in indexes.roots(memory):
        for path in index.paths_of(value):
            passed = index.lists_on(path)
            if isinstance(root, Input) and passed and not passed[-1][1] and memory.cursors:
                rounds = (Count(of=StepReply(step=step).across("")) for step in memory.replies)
                yield from (call("inTurn", root.at(passed[-1][0]), each) for each in rounds)
            # Nobody means the third row of a reply, so that is never a source.
            if not isinstance(root, StepReply) or not _LATER_ROW.search(path):
                yield root.at(path)
            if passed:
                yield from _chosen_items(root.at(path), passed[-1], index, memory, indexes)
            elif isinstance(root, StepReply | StepFailure) and path.count("/") > 1:
                yield Newest(name=names.last_name(path))
                in_loop = memory.cursors or memory.element is not values.ABSENT
                if isinstance(root, StepReply) and in_loop:
                    row = values.at(index.document, "/body")
                    yield from _lookups(root.across("/body"), row, path[5:], memory, indexes)
            if not isinstance(root, StepRequest) and path.count("/") > 1:
                parent = path.rpartition("/")[0]
                keys = indexes.keys(memory).get(values.keys_of(path)[-1], ())
                yield from (Entry(of=root.at(parent), key=key) for key in keys)


def derived(path: str, value: Json, memory: Memory, indexes: Indexes) -> Iterator[Source]:
    """Propose sources that work the value out from another."""
    text = values.text_of(value)
    if not text or isinstance(value, bool):
        return
    for root, index in indexes.roots(memory):
        if not isinstance(root, StepRequest):
            for place, longer in index.strings:
                yield from _cuts(root.at(place), longer, text)
    number = values.number_of(value)
    if number is None:
        for separator in (separator for separator in SEPARATORS if separator in text):
            yield from (Joined(of=column, separator=separator) for column in lists(memory, indexes))
        return
    for items in lists(memory, indexes):
        yield Sum(of=items)
        if "*" not in items.path or items.path.endswith("*"):
            yield Count(of=items)
    yield from (Count(of=StepReply(step=step).across("")) for step in memory.replies)
    if isinstance(number, int):
        yield from _counters(path, number, memory, indexes)


def own_fields(memory: Memory, indexes: Indexes) -> Iterator[tuple[Stored | Pick, Json]]:
    """The fields of the inputs, the items and the last replies, and of the rows that they name."""
    for root, index in indexes.roots(memory):
        if not isinstance(root, StepRequest) and getattr(root, "nth", -1) == -1:
            yield from ((root.at(path), value) for path, value in index.fields)
    yield from looked_up(memory, indexes, across=True)


def extremes(memory: Memory, indexes: Indexes) -> Iterator[tuple[Source, Json]]:
    """The first, the least and the greatest value in each column of numbers, dates or versions."""
    for column in lists(memory, indexes):
        rows, star, by = column.path.partition("/*/")
        first = column.at(f"{rows}/0/{by}")
        if rows and star and "/" not in by and any(map(values.magnitude, column.read(memory))):
            pick = partial(Pick, of=column.at(rows), by=f"/{by}", path=f"/{by}")
            found = (pick(extreme="most"), pick(extreme="least"), first)
            yield from ((source, source.read(memory)) for source in found)


def looked_up(
    memory: Memory, indexes: Indexes, *, across: bool = False
) -> Iterator[tuple[Pick, Json]]:
    """The fields of each row that a value of the task names. With `across`, a reply is one too."""
    keys = indexes.keys(memory)
    texts = [text for text in keys if names.is_distinctive(text) and not values.is_timestamp(text)]
    for (root, index), text in product(indexes.roots(memory), texts):
        is_reply = isinstance(root, StepReply)
        for path, key in product(index.paths_of(text)[:is_reply], keys[text]):
            if passed := index.lists_on(path):
                rows, by = root.at(passed[0][0]), passed[0][1]
            elif across and isinstance(root, StepReply) and isinstance(key, Element):
                rows, by = root.across("/body"), path[5:]
            else:
                continue
            items, row = (
                items_of(rows.read(memory)),
                values.at(index.document, path.removesuffix(by)),
            )
            is_key = values.number_of(text) is None or "id" in names.key_words(by)
            is_key = is_key and values.at(items, f"/*{by}").count(values.at(row, by)) == 1
            if (
                is_key
                and by.count("/") < 2 + bool(passed)
                and all(key.root(memory) is not it for it in items)
            ):
                for at, value in values.fields(row):
                    if at != by and at.count("/") == 1:
                        yield Pick(of=rows, by=by, equals=key, path=at), value


def lists(memory: Memory, indexes: Indexes) -> Iterator[Stored]:
    """Propose each list, and each field across a list's items or across a step's replies."""
    for root, index in indexes.roots(memory):
        if isinstance(root, StepRequest) or getattr(root, "nth", 0) not in (-1, 0):
            continue
        paths = []
        for path, items in index.collections:
            if isinstance(items, list) and not (
                index.lists_on(path) or path.startswith("/headers/")
            ):
                paths.append(path)
                if items and isinstance(items[0], dict):
                    paths += (f"{path}/*{at}" for at in _columns(items))
        yield from (root.at(path) for path in paths)
        if isinstance(root, StepReply) and root.nth == -1:
            body = values.fields(values.at(index.document, "/body"), "/body")
            gathered = [path for path, value in body if not isinstance(value, list)]
            gathered += [path if "/*" in path else f"{path}/*" for path in paths]
            yield from (root.across(path) for path in gathered)


def _columns(rows: list[Json]) -> dict[str, None]:
    """The paths of the rows' fields, and of the names in the lists that they hold."""
    found = dict.fromkeys(at for at, _ in values.fields(rows[0]))
    for at, items in (field for row in rows[:4] for field in values.fields(row)):
        named = values.fields(items[0]) if isinstance(items, list) and items else ()
        found |= {f"{at}/*{by}": None for by, key in named if not by or names.is_name(by, key)}
    return found


def _chosen_items(
    source: Stored, passed: tuple[str, str], index: Index, memory: Memory, indexes: Indexes
) -> Iterator[Source]:
    """Propose ways to select the list item that holds the value, other than by its index."""
    list_path, inner = passed
    items = values.at(index.document, list_path)
    item = values.at(index.document, source.path.removesuffix(inner))
    if items[1:] and all(values.at(each, inner) == values.at(item, inner) for each in items):
        return  # Any row would do, so none was chosen.
    if item is items[-1]:
        yield source.at(f"{list_path}/-1{inner}")
    if not isinstance(item, dict) or isinstance(source, StepRequest):
        return
    wholes = [source.at(list_path)]
    if isinstance(source, StepReply) and len(memory.replies[source.step]) > 1:
        wholes.append(source.across(f"{list_path}/*"))
    for whole in wholes:
        yield from _lookups(whole, item, inner, memory, indexes)
        for by, key in values.fields(item) if inner.count("/") < 2 else ():
            if len(items) > 1 and (isinstance(key, bool) or names.is_name(by, key)) and by != inner:
                yield Pick(of=whole, by=by, equals=Constant(value=key), path=inner)
            elif len(items) > 1 and values.magnitude(key) is not None and by.count("/") < 3:
                yield Pick(of=whole, by=by, extreme="least", path=inner)
                yield Pick(of=whole, by=by, extreme="most", path=inner)


def _lookups(
    rows: Stored, row: Json, inner: str, memory: Memory, indexes: Indexes
) -> Iterator[Source]:
    """Propose to find a row by a field that holds a value of the task."""
    keys = indexes.keys(memory)
    for by, key in values.fields(row):
        for match in keys.get(values.identity(key), ()) if by != inner else ():
            if match.root(memory) is not row:
                yield Pick(of=rows, by=by, equals=match, path=inner)


def _cuts(whole: Stored, longer: str, text: str) -> Iterator[Cut]:
    """Propose ways to cut `text` out of a longer string."""
    spellings = {quote(text, safe=""): True, text: False} if "%" in longer else {text: False}
    for spelled, decode in spellings.items():
        if spelled == longer or spelled not in longer:
            continue
        for start in occurrences(spelled, longer):
            before, until = longer[:start], longer[start + len(spelled) :][:1]
            decode = decode or (before.endswith("=") and "?" in before)
            is_word = until in " &\n" and " " not in spelled and (until or decode)
            cut = partial(Cut, of=whole, until="" if is_word else until or None, decode=decode)
            if anchor := _ANCHOR.search(before[-40:]):
                yield cut(after=anchor[0])
            yield cut(after=before[-1:], last=bool(before))


def _counters(path: str, number: int, memory: Memory, indexes: Indexes) -> Iterator[Source]:
    """Propose a loop's position, or an earlier number plus a step, such as the next page."""
    for name, cursor in memory.cursors.items():
        if number - cursor.position in (0, 1):
            position = Position(loop=name)
            yield Plus(of=position, add=1) if number > cursor.position else position
    for root, index in indexes.roots(memory):
        if isinstance(root, StepRequest):
            earlier = values.number_of(values.at(index.document, path))
            if isinstance(earlier, int) and earlier < number:
                yield Plus(of=root.at(path), add=number - earlier)
        elif isinstance(root, StepReply | StepFailure) and root.nth == -1:
            for place in index.scalars.get(str(number - 1), ()):
                if names.key_words(path) <= names.key_words(place) and not index.lists_on(place):
                    yield Plus(of=root.at(place), add=1)


def orderings(items: Sequence[Json]) -> list[Ordering]:
    """The ways in which a task may order a list's items. The first is as they are listed."""
    fields = (field for item in items[:1] for field in values.fields(item))
    keys = [
        at
        for at, key in fields
        if values.magnitude(key) is not None or names.is_name(at, key) or names.is_key(at)
    ]
    own = [None, *(at for at in keys if at.count("/") < 2)]
    return [Ordering(by=by, reverse=reverse) for by in own for reverse in (False, True)]
