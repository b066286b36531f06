"""Proposes sources that give an argument's value in one sample, to be tested on the others."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from itertools import permutations, product, takewhile
from typing import Any, NamedTuple
from urllib.parse import quote

from msgspec import structs

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.indexes import Index, Indexes, occurrences
from wirebench_workflows.learning.traces import Visit
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.base import Condition
from wirebench_workflows.machine.checks import Among
from wirebench_workflows.machine.composed import Array, Each, Entry, Filtered, Pick
from wirebench_workflows.machine.computed import Count, Cut, Edited, Joined, Minus, Plus, Sum, Times
from wirebench_workflows.machine.driver import items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import (
    Constant,
    Element,
    Fresh,
    Input,
    Item,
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
_SEPARATORS = ("\n", ", ", ",", "; ", ";", " ", "|")
_UUID = re.compile(r"(.*?)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RANDOM = re.compile(r"(.*?[^0-9a-f])??[0-9a-f]{8,}")
_OWN_ID = frozenset({"request", "client", "external", "message", "reference", "key", "uuid"})
CASES: tuple[Any, ...] = ("upper", "lower", "title", "capitalize", "strip")
_CENT = Decimal("0.01")
_ROUNDINGS = ((None, False), *product((2, 0), (False, True)))
_NEAR_SECONDS = 120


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


def is_timestamp(value: Json) -> bool:
    return type(value) is str and ":" in value and values.magnitude(value) is not None


def explains(source: Source, samples: Iterable[Sample]) -> bool:
    """Whether a source gives each sample's value, and is empty where the argument was left out."""
    for value, memory, _ in samples:
        found = source.read(memory)
        if not (values.is_empty(found) if value is values.ABSENT else values.same(found, value)):
            return False
    return True


def narrowed(source: Source, samples: Sequence[Sample]) -> Source:
    """A source that holds only as recorded: where its marks come once, or it is not negative."""
    memories = [sample.memory for sample in samples]
    if isinstance(source, Minus):
        return structs.replace(source, signed=any(source.read(m) < 0 for m in memories))
    if isinstance(source, Edited) and source.given:
        counts = (str(source.of.read(m)).count(str(source.given[0].read(m))) for m in memories)
        return structs.replace(source, once=set(counts) == {1})
    if not isinstance(source, Cut):
        return source
    marks = filter(None, dict.fromkeys([source.after, source.until]))
    once = (mark for mark in marks if all(str(source.of.read(m)).count(mark) < 2 for m in memories))
    return structs.replace(source, once=tuple(once))


def distinct(sources: Iterable[Source]) -> Iterator[Source]:
    seen = set()
    for source in sources:
        if (key := jsontext.encode(source)) not in seen:
            seen.add(key)
            yield source


def representatives(samples: Sequence[Sample]) -> list[Sample]:
    """The samples to draw candidates from: the first and the best informed, non-empty if any is."""
    filled = [sample for sample in samples if not values.is_empty(sample.value)] or given(samples)
    return filled[:1] + sorted(filled[1:], key=lambda sample: len(sample.memory.history))[-1:]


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
        for separator in (separator for separator in _SEPARATORS if separator in text):
            yield from (Joined(of=column, separator=separator) for column in lists(memory, indexes))
        return
    for items in lists(memory, indexes):
        yield Sum(of=items)
        if "*" not in items.path or items.path.endswith("*"):
            yield Count(of=items)
    yield from (Count(of=StepReply(step=step).across("")) for step in memory.replies)
    if isinstance(number, int):
        yield from _counters(path, number, memory, indexes)


def edits(value: Json, memory: Memory, indexes: Indexes) -> Iterator[Source]:
    """Propose a text in another case, or with one text of the task in the place of another."""
    given = [(at, text) for text, keys in indexes.keys(memory).items() for at in keys if text]
    for field, text in _own_fields(memory, indexes) if isinstance(value, str) else ():
        if isinstance(text, str) and text != value:
            if text.strip().lower() == value.lower():
                yield from (Edited(of=field, edit=edit) for edit in CASES)
            for (old, was), (new, now) in permutations(given, 2):
                if was != text and text.replace(was, now) == value:
                    yield Edited(of=field, edit="replace", given=(old, new))


def arithmetic(
    path: str, value: Json, memory: Memory, indexes: Indexes, *, is_ample: bool
) -> Iterator[Source]:
    """Propose a sum, a difference or a product.

    Few samples can only show what an error says is short, or a change to a field of the same name.
    """
    wanted, name = values.number_of(value), names.last_name(path)
    if wanted is None or "id" in names.words(name):
        return
    fields = ((field, values.number_of(each)) for field, each in _own_fields(memory, indexes))
    numbers = [(field, number) for field, number in fields if number is not None]
    for left, first in numbers:
        is_likely = is_ample or names.last_name(left.path) == name
        if is_likely and wanted != first and wanted - first == int(wanted - first):
            yield Plus(of=left, add=int(wanted - first))
        ratio = round(Decimal(wanted) / first, 2) if first and is_ample else None
        if ratio and ratio % 1 == 0:
            yield Times(of=left, factor=Constant(value=int(ratio)))
        near = (ratio + step * _CENT for step in (0, 1, -1) if ratio and ratio % 1)
        factors: list[Source] = [Constant(value=each) for each in near]
        for right, second in numbers:
            if left != right and (is_likely or StepFailure in (type(left), type(right))):
                yield from [Minus(of=left, less=right, signed=True)] * (first - second == wanted)
                yield from [Sum(of=Array(items=(left, right)))] * (first + second == wanted)
            if is_ample and isinstance(right, Input | Item):
                shares = (Times(of=right, factor=Constant(value=cent)) for cent in (_CENT, -_CENT))
                factors += [right, *(Plus(of=share, add=add) for share in shares for add in (0, 1))]
        for factor, (places, down) in product(factors, _ROUNDINGS):
            yield Times(of=left, factor=factor, places=places, down=down)
    for rows in lists(memory, indexes) if is_ample else ():
        columns = values.fields(values.at(rows.read(memory), "/0"))
        sized = [Element(path=at) for at, each in columns if values.magnitude(each) is not None]
        for some in subsets(rows, memory, indexes):
            yield Count(of=some)
            yield from (Sum(of=Each(of=some, make=column)) for column in sized)


def subsets(rows: Stored, memory: Memory, indexes: Indexes) -> Iterator[Filtered]:
    """Propose the rows that have a word, or a value of the task."""
    items = [] if "*" in rows.path else items_of(rows.read(memory))
    for by, key in (field for item in items for field in values.fields(item)):
        words = [Constant(value=key)] * (names.is_plain(key) or isinstance(key, bool))
        for match in indexes.keys(memory).get(values.identity(key)) or words:
            test = Among(of=Element(path=by), within=match)
            take, skip = ((Condition(value=test, among=(holds,)),) for holds in (True, False))
            yield Filtered(of=rows, take=take, skip=skip)


def _own_fields(memory: Memory, indexes: Indexes) -> Iterator[tuple[Stored | Pick, Json]]:
    """The fields of the inputs, the items and the last replies, and of the rows that they name."""
    for root, index in indexes.roots(memory):
        if not isinstance(root, StepRequest) and getattr(root, "nth", -1) == -1:
            yield from ((root.at(path), value) for path, value in values.fields(index.document))
    yield from looked_up(memory, indexes)


def looked_up(memory: Memory, indexes: Indexes) -> Iterator[tuple[Pick, Json]]:
    """The fields of each row of a reply that a value of the task names."""
    texts = [text for text in indexes.keys(memory) if names.is_distinctive(text)]
    texts = [text for text in texts if not is_timestamp(text)]
    for (root, index), text in product(indexes.roots(memory), texts):
        is_reply = isinstance(root, StepReply) and root.nth in (0, -1)
        for path in index.paths_of(text)[:1] if is_reply else ():
            for (rows, by), key in product(index.lists_on(path)[:1], indexes.keys(memory)[text]):
                row = values.at(index.document, path.removesuffix(by))
                is_key = values.number_of(text) is None or "id" in names.key_words(by)
                is_own = any(key.root(memory) is each for each in values.at(index.document, rows))
                for at, value in values.fields(row):
                    if is_key and not is_own and at != by and at.count("/") == 1:
                        yield Pick(of=root.at(rows), by=by, equals=key, path=at), value


def lists(memory: Memory, indexes: Indexes) -> Iterator[Stored]:
    """Propose each list, and each field across a list's items or across a step's replies."""
    for root, index in indexes.roots(memory):
        if isinstance(root, StepRequest) or getattr(root, "nth", 0) not in (-1, 0):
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
    if not sent or (size := values.magnitude(value)) is None:
        return None
    if value == datetime.fromtimestamp(sent, UTC).date().isoformat():
        return Fresh(make="date")
    if abs(int(size) - sent) < _NEAR_SECONDS:
        return Fresh(make="time" if values.number_of(value) is None else "seconds")
    return Fresh(make="milliseconds") if abs(int(size) // 1000 - sent) < _NEAR_SECONDS else None


def orderings(items: Sequence[Json]) -> list[Ordering]:
    """The ways in which a task may order a list's items. The first is as they are listed."""
    fields = (field for item in items[:1] for field in values.fields(item))
    keys = [at for at, key in fields if values.magnitude(key) is not None or names.is_name(at, key)]
    own = [None, *(at for at in keys if at.count("/") < 2)]
    return [Ordering(by=by, reverse=reverse) for by in own for reverse in (False, True)]
