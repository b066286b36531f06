"""Proposes sources that give an argument's value in one sample, to be tested on the others."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import quote

from msgspec import structs

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.indexes import Index, Indexes, occurrences
from wirebench_workflows.learning.traces import Visit
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import (
    Array,
    Constant,
    Count,
    Cut,
    Entry,
    Fresh,
    Input,
    Item,
    Joined,
    Minus,
    Newest,
    Pick,
    Plus,
    Position,
    Source,
    StepFailure,
    StepReply,
    StepRequest,
    Stored,
    Sum,
)

_ANCHOR = re.compile(r"[^\W\d_]+[\W_]{0,4}$")
_LATER_ROW = re.compile(r"/[1-9][0-9]*/")
_SEPARATORS = (", ", ",", "; ", ";", " ", "|")
_UUID = re.compile(r"(.*?)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RANDOM = re.compile(r"(.*?[^0-9a-f])??[0-9a-f]{8,}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OWN_ID = frozenset({"request", "client", "external", "message", "reference", "key", "uuid"})
_NEAR_SECONDS = 120
_MIN_ROWS = 8


class Sample(NamedTuple):
    """The value that an argument had in one request, and what was known at the time."""

    value: Json
    """ABSENT where the request had no such argument."""
    memory: Memory
    visit: Visit


def given(samples: Iterable[Sample]) -> list[Sample]:
    """The samples whose request had the argument."""
    return [sample for sample in samples if sample.value is not values.ABSENT]


def is_constant(samples: Sequence[Sample]) -> bool:
    return all(values.same(sample.value, samples[0].value) for sample in samples)


def explains(source: Source, samples: Iterable[Sample]) -> bool:
    """Whether a source gives each sample's value, and is empty where the argument was left out."""
    for value, memory, _ in samples:
        found = source.read(memory)
        if not (values.is_empty(found) if value is values.ABSENT else values.same(found, value)):
            return False
    return True


def narrowed(source: Source, samples: Sequence[Sample]) -> Source:
    """A cut that holds only where its marks are as unmistakable as in the samples."""
    if not isinstance(source, Cut):
        return source
    texts = [str(source.of.read(sample.memory)) for sample in samples]
    marks = filter(None, dict.fromkeys([source.after, source.until]))
    return structs.replace(
        source, once=tuple(m for m in marks if all(t.count(m) < 2 for t in texts))
    )


def distinct(sources: Iterable[Source]) -> Iterator[Source]:
    seen = set()
    for source in sources:
        if (key := jsontext.encode(source)) not in seen:
            seen.add(key)
            yield source


def representatives(samples: Sequence[Sample]) -> list[Sample]:
    """The samples to draw candidates from: the first and the last, non-empty ones if possible."""
    filled = [sample for sample in given(samples) if not values.is_empty(sample.value)]
    filled = filled or given(samples)
    return [filled[0], filled[-1]] if len(filled) > 1 else filled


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
                parent, _, _ = path.rpartition("/")
                keys = _keys(memory, indexes).get(values.keys_of(path)[-1], ())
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
        for separator in (separator for separator in _SEPARATORS if separator in text):
            yield from (Joined(of=column, separator=separator) for column in lists(memory, indexes))
        return
    for items in lists(memory, indexes):
        is_column = "*" in items.path and not items.path.endswith("*")
        yield Sum(of=items)
        if not is_column:
            yield Count(of=items)
    yield from (Count(of=StepReply(step=step).across("")) for step in memory.replies)
    if isinstance(number, int):
        yield from _counters(path, number, memory, indexes)


def arithmetic(path: str, value: Json, memory: Memory, indexes: Indexes) -> Iterator[Source]:
    """Propose what an error says is short, or a change to a field of the same name."""
    wanted, name = values.number_of(value), names.last_name(path)
    numbers = [
        (root.at(place), number)
        for root, index in (indexes.roots(memory) if wanted is not None else ())
        for text, places in index.scalars.items()
        if (number := values.number_of(text)) is not None
        for place in places
        if not index.lists_on(place) and not isinstance(root, StepRequest)
        if not isinstance(root, StepReply) or (names.last_name(place), root.nth) == (name, -1)
    ]
    for left, first in numbers:
        is_old_value = names.last_name(left.path) == name and "id" not in names.words(name)
        if is_old_value and isinstance(change := (wanted or 0) - first, int) and change:
            yield Plus(of=left, add=change)
        for right, second in numbers:
            if left != right and (is_old_value or StepFailure in (type(left), type(right))):
                yield from [Minus(of=left, less=right)] * (first - second == wanted)
                yield from [Sum(of=Array(items=(left, right)))] * (first + second == wanted)


def tables(samples: Sequence[Sample]) -> Iterator[Source]:
    """Propose a value for each word of an input, as `private: true` for the word `private`."""
    memory = samples[0].memory
    items = (Item(loop=name) for name in memory.cursors if len(samples) >= _MIN_ROWS)
    roots: list[Stored] = [Input(), *items]
    for key in (root.at(path) for root in roots for path, _ in values.fields(root.root(memory))):
        words = [key.read(sample.memory) for sample in samples]
        if all(isinstance(word, bool) or names.is_plain(word) for word in words):
            table = {values.text_of(w): s.value for w, s in zip(words, samples, strict=True)}
            if 1 < len(table) <= (len({id(key.root(s.memory)) for s in samples}) + 1) // 2:
                yield Entry(of=Constant(value=table), key=key)


def lists(memory: Memory, indexes: Indexes) -> Iterator[Stored]:
    """Propose each list, and each field across a list's items or across a step's replies."""
    for root, index in indexes.roots(memory):
        if isinstance(root, StepRequest) or (
            isinstance(root, StepReply) and root.nth not in (-1, 0)
        ):
            continue
        paths = []
        for path, items in index.collections:
            if isinstance(items, list) and not index.lists_on(path):
                paths.append(path)
                if items and isinstance(items[0], dict):
                    paths += [f"{path}/*{inner}" for inner, _ in values.fields(items[0])]
        yield from (root.at(path) for path in paths)
        if isinstance(root, StepReply) and root.nth == -1:
            body = values.fields(values.at(index.document, "/body"), "/body")
            gathered = [path for path, value in body if not isinstance(value, list)]
            gathered += [path if "/*" in path else f"{path}/*" for path in paths]
            yield from (root.across(path) for path in gathered)


def _chosen_items(
    source: Stored, passed: tuple[str, str], index: Index, memory: Memory, indexes: Indexes
) -> Iterator[Source]:
    """Propose ways to select the list item that holds the value, other than by its index."""
    list_path, inner = passed
    items = values.at(index.document, list_path)
    item = values.at(index.document, source.path.removesuffix(inner))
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
    keys = _keys(memory, indexes)
    for by, key in values.fields(row):
        for match in keys.get(values.identity(key), ()) if by != inner else ():
            if match.root(memory) is not row:
                yield Pick(of=rows, by=by, equals=match, path=inner)


def _keys(memory: Memory, indexes: Indexes) -> dict[str | None, list[Stored]]:
    """By their values, the sources that may be the key of a lookup."""
    if indexes.keys[0] is not memory:
        indexes.keys = memory, {}
        for root, index in indexes.roots(memory):
            is_own = not isinstance(root, StepReply | StepRequest)
            for path, key in values.fields(index.document) if is_own else ():
                if values.identity(key) and not isinstance(key, bool):
                    indexes.keys[1].setdefault(values.identity(key), []).append(root.at(path))
    return indexes.keys[1]


def _cuts(whole: Stored, longer: str, text: str) -> Iterator[Cut]:
    """Propose ways to cut `text` out of a longer string."""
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


def fresh(path: str, samples: Sequence[Sample], *, inputs_named: bool) -> Fresh | None:
    """Recognise a value that the caller made up on the spot: a new id, or the time.

    Ids of things that exist look random too, so the argument's name must also suggest a new id.
    """
    clocks = {_clock_reading(sample) for sample in samples}
    if len(clocks) == 1 and None not in clocks:
        return clocks.pop()
    texts = [sample.value for sample in samples]
    if not all(isinstance(text, str) for text in texts) or len(set(texts)) < len(texts):
        return None
    name = names.key_words(path)
    certain = bool(name & names.FRESH) or name == {"request", "id"}
    addresses = path.startswith(("/path/", "/query/"))
    own = bool(name & _OWN_ID) or name == {"id"}
    if not (certain or (own and inputs_named and not addresses)):
        return None
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    prefix = re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in shared))
    shapes = [_UUID.fullmatch(text) for text in texts]
    if prefixes := all(shapes) and {shape[1] for shape in shapes if shape}:
        return Fresh(make="uuid", prefix=prefixes.pop()) if len(prefixes) == 1 else None
    if certain or all(map(_RANDOM.fullmatch, texts)):
        length = max(map(len, texts)) - len(prefix)
        return Fresh(make="hex", prefix=prefix, length=min(max(length, 16 * certain), 256))
    return None


def _clock_reading(sample: Sample) -> Fresh | None:
    value, sent = sample.value, sample.visit.step.at if sample.visit.step else 0
    if not sent:
        return None
    if type(value) is int:
        if abs(value - sent) < _NEAR_SECONDS:
            return Fresh(make="seconds")
        return Fresh(make="milliseconds") if abs(value // 1000 - sent) < _NEAR_SECONDS else None
    if not isinstance(value, str) or not _DATE.match(value):
        return None
    if value == datetime.fromtimestamp(sent, UTC).date().isoformat():
        return Fresh(make="date")
    try:
        near = abs(datetime.fromisoformat(value).timestamp() - sent) < _NEAR_SECONDS
    except (ValueError, OverflowError, OSError):
        return None
    return Fresh(make="time") if near else None
