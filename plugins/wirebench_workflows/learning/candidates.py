"""Proposes sources that give one value in one recording. The others then test the proposals."""

import re
from collections.abc import Iterator
from itertools import permutations
from urllib.parse import quote

from msgspec import structs

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.places import Index, Places, moved, occurrences
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import (
    Constant,
    Count,
    Cut,
    Element,
    Entry,
    Failure,
    Input,
    Item,
    Joined,
    Minus,
    Newest,
    Pick,
    Plus,
    Position,
    Reply,
    Request,
    Source,
    Stored,
    Sum,
)

_ANCHOR = re.compile(r"[^\W\d_]+[\W_]{0,4}$")
_SEPARATORS = (", ", ",", "; ", ";", " ", "|")


def direct(value: Json, memory: Memory, places: Places) -> Iterator[Source]:
    """Sources that hold the value as it is."""
    if isinstance(value, list | dict):
        for root, index in places.roots(memory):
            same = (path for path, each in index.collections if values.same(each, value))
            yield from (moved(root, path) for path in same)
        if isinstance(value, list):
            yield from lists(memory, places)
        return
    for root, index in places.roots(memory):
        for path in index.scalars.get(values.identity(value) or "", ()):
            yield moved(root, path)
            if passed := index.lists_on(path):
                yield from _chosen_items(moved(root, path), passed[-1], index, memory, places)
            elif isinstance(root, Reply | Failure) and path.count("/") > 1:
                yield Newest(name=names.last_name(path))
            if not isinstance(root, Request) and path.count("/") > 1:
                parent, _, _ = path.rpartition("/")
                keys = _keys(values.keys_of(path)[-1], memory, places)
                yield from (Entry(of=moved(root, parent), key=key) for key in keys)


def derived(path: str, value: Json, memory: Memory, places: Places) -> Iterator[Source]:
    """Sources that work the value out from another."""
    text = values.text_of(value)
    if not text or isinstance(value, bool):
        return
    for root, index in places.roots(memory):
        if not isinstance(root, Request):
            for place, longer in index.strings:
                yield from _cuts(moved(root, place), longer, text)
    number = values.number_of(value)
    if number is None:
        for separator in (each for each in _SEPARATORS if each in text):
            yield from (Joined(of=each, separator=separator) for each in lists(memory, places))
        return
    for each in lists(memory, places):
        is_column = "*" in each.path and not each.path.endswith("*")
        yield Sum(of=each)
        if not is_column:
            yield Count(of=each)
    yield from (Count(of=across_replies(Reply(step=step), "")) for step in memory.replies)
    if isinstance(number, int):
        yield from _counters(path, number, memory, places)


def shortfalls(value: Json, memory: Memory, places: Places) -> Iterator[Source]:
    """Differences in which an error has a part, such as what was asked less what is in stock."""
    numbers = [
        (moved(root, path), number)
        for root, index in places.roots(memory)
        if isinstance(root, Input | Item | Failure)
        for text, paths in index.scalars.items()
        if (number := values.number_of(text)) is not None
        for path in paths
        if not index.lists_on(path)
    ]
    for (left, more), (right, less) in permutations(numbers, 2):
        if Failure in (type(left), type(right)) and more - less == values.number_of(value):
            yield Minus(of=left, less=right)


def lists(memory: Memory, places: Places) -> Iterator[Stored]:
    """Each list, each field across a list's items, and each field across a step's replies."""
    for root, index in places.roots(memory):
        if isinstance(root, Request) or (isinstance(root, Reply) and root.nth != -1):
            continue
        paths = []
        for path, items in index.collections:
            if isinstance(items, list) and not index.lists_on(path):
                paths.append(path)
                if items and isinstance(items[0], dict):
                    paths += [f"{path}/*{inner}" for inner, _ in values.fields(items[0])]
        yield from (moved(root, path) for path in paths)
        if isinstance(root, Reply):
            body = values.fields(values.at(index.document, "/body"), "/body")
            gathered = [path for path, value in body if not isinstance(value, list)]
            gathered += [path if "/*" in path else f"{path}/*" for path in paths]
            yield from (across_replies(root, path) for path in gathered)


def across_replies(root: Reply, path: str) -> Reply:
    return structs.replace(root, nth="all", path=f"/*{path}")


def _chosen_items(
    source: Stored, passed: tuple[str, str], index: Index, memory: Memory, places: Places
) -> Iterator[Source]:
    """Ways to name the item that holds the value, other than by its place."""
    list_path, inner = passed
    items = values.at(index.document, list_path)
    item = values.at(index.document, source.path.removesuffix(inner))
    if item is items[-1]:
        yield moved(source, f"{list_path}/-1{inner}")
    if not isinstance(item, dict) or isinstance(source, Request):
        return
    wholes = [moved(source, list_path)]
    if isinstance(source, Reply) and len(memory.replies[source.step]) > 1:
        wholes.append(across_replies(source, f"{list_path}/*"))
    for whole in wholes:
        for by, key in values.fields(item):
            if by != inner:
                wanted = _keys(key, memory, places)
                yield from (Pick(of=whole, by=by, equals=each, path=inner) for each in wanted)
            if len(items) > 1 and (isinstance(key, bool) or names.is_plain(key)) and by != inner:
                yield Pick(of=whole, by=by, equals=Constant(value=key), path=inner)
            elif len(items) > 1 and values.number_of(key) is not None:
                yield Pick(of=whole, by=by, extreme="least", path=inner)
                yield Pick(of=whole, by=by, extreme="most", path=inner)


def _keys(key: Json, memory: Memory, places: Places) -> Iterator[Stored]:
    """Sources of a value that something is looked up by."""
    for root, index in places.roots(memory):
        if isinstance(root, Input | Item | Element | Failure) and not isinstance(key, bool):
            paths = index.scalars.get(values.identity(key) or "", ())
            yield from (moved(root, path) for path in paths if not index.lists_on(path))


def _cuts(whole: Stored, longer: str, text: str) -> Iterator[Cut]:
    spellings = {quote(text, safe=""): True, text: False} if "%" in longer else {text: False}
    for spelled, decode in spellings.items():
        if spelled == longer or spelled not in longer:
            continue
        for start in occurrences(spelled, longer):
            before, until = longer[:start], longer[start + len(spelled) :][:1]
            decode = decode or (before.endswith("=") and "?" in before)
            until = "" if until in " &\n" and " " not in spelled else until or "\n"
            if anchor := _ANCHOR.search(before[-40:]):
                yield Cut(of=whole, after=anchor[0], until=until, decode=decode)
            yield Cut(of=whole, after=before[-1:], last=bool(before), until=until, decode=decode)


def _counters(path: str, number: int, memory: Memory, places: Places) -> Iterator[Source]:
    for name, cursor in memory.cursors.items():
        if number - cursor.position in (0, 1):
            position = Position(loop=name)
            yield Plus(of=position, add=1) if number > cursor.position else position
    for root, index in places.roots(memory):
        if isinstance(root, Request):
            earlier = values.number_of(values.at(index.document, path))
            if isinstance(earlier, int) and earlier < number:
                yield Plus(of=moved(root, path), add=number - earlier)
        elif isinstance(root, Reply | Failure) and root.nth == -1:
            for place in index.scalars.get(str(number - 1), ()):
                if names.words(names.last_name(path)) <= names.words(names.last_name(place)):
                    yield Plus(of=moved(root, place), add=1)
