"""Lists the facts that a choice may depend on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import product
from typing import NamedTuple, get_args, get_type_hints

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.candidates import is_amount, looked_up, orderings
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.samples import distinct, read
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.checks import Among, Compared, Has, Present, Rank
from wirebench_workflows.machine.computed import Count, Sum, Text, call
from wirebench_workflows.machine.driver import items_of
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import (
    Constant,
    Element,
    Field,
    Input,
    Item,
    StepReply,
    StepRequest,
    Stored,
)

_WORD = re.compile(r"[^\w\s]?([^\W\d_]{2,})[^\w\s]?")
MAX_WORDS = 6
MAX_READS = 30_000
"""A search through many facts ends after so many readings, so that compiling does too."""
_MAX_TEXT = 120
_CASES = ("upper", "lower", "title", "capitalize", "strip", "tidy")
_PLACES = get_args(get_type_hints(Has)["where"])


class Tier(IntEnum):
    """The kinds of fact, likeliest first."""

    LATEST = 0
    """The reply that has just come, or the item that has just been taken."""
    TASK = 1
    """The inputs, and the current item of each loop."""
    EARLIER = 2
    RELATION = 3
    """Between two values: equal, in a list, part of a text, less or more."""
    FITTED = 4
    """Against a constant that only the recordings suggest: a value, a word or a threshold."""


class Case(NamedTuple):
    """A choice that a recording made, and what was known at the time."""

    memory: Memory
    choice: object


def of_tier(
    tier: Tier, latest: Stored | None, memory: Memory, indexes: Indexes
) -> Iterator[Source]:
    """The facts of a tier. A filter, whose `latest` is the element, tests nothing else."""
    task: list[Stored] = [*(Item(loop=name) for name in memory.cursors), Input()]
    replies = [StepReply(step=step) for step in reversed(memory.replies)]
    is_filter = isinstance(latest, Element)
    roots = {Tier.LATEST: [latest] if latest else []}
    roots[Tier.TASK] = [root for root in task if root != latest and not is_filter]
    roots[Tier.EARLIER] = [root for root in replies if root != latest and not is_filter]
    known = [root for each in roots.values() for root in each]
    for root in roots.get(tier, known):
        if tier == Tier.RELATION:
            yield from _relations(root, task, memory, indexes)
        else:
            yield from (_fitted if tier == Tier.FITTED else _fields)(root, memory)


def varying(proposed: Iterable[Source], memories: Sequence[Memory]) -> Iterator[Source]:
    """Each fact once, less those about fields that are the same at every moment."""

    @cache
    def varies(field: Field) -> bool:
        first = field.read(memories[0])
        return any(field.read(memory) != first for memory in memories)

    for fact in distinct(proposed):
        if any(varies(part) for part in fact.parts() if isinstance(part, Field)):
            yield fact


def readings(source: Source, cases: Sequence[Case]) -> list[Json]:
    return [values.or_null(read(source, case.memory)) for case in cases]


def _fields(root: Stored, memory: Memory) -> Iterator[Source]:
    """Whether each field is filled, which word it holds, and which words each list holds."""
    for path, value in values.opened(root.root(memory)):
        if value is values.ABSENT or path == "/headers" or path.endswith(("/previous", "/prev")):
            continue
        field = root.at(path)
        if names.is_plain(value) or (names.is_state_field(path) and isinstance(value, str | int)):
            yield field
        yield Present(of=field)
        if (parent := path.rpartition("/")[0]) not in ("", "/body", "/headers"):
            yield Present(of=root.at(parent))
        for item in value[:8] if isinstance(value, list) else ():
            for by, word in values.fields(item):
                if names.is_name(by, word):
                    yield Among(of=root.at(f"{path}/*{by}"), within=Constant(value=word))


def _fitted(root: Stored, memory: Memory) -> Iterator[Source]:
    """Tests against a value or a word, and the numbers that are yet to get a bound."""
    for path, value in values.opened(root.root(memory)):
        field, text = root.at(path), values.text_of(value)
        if isinstance(value, list):
            yield Count(of=field)
            yield from (Among(of=field, within=Constant(value=v)) for v in value if type(v) is int)
        elif text and not isinstance(value, bool) and "://" not in text[:8]:
            yield from [field] * (len(text) <= _MAX_TEXT)
            if len(text) <= _MAX_TEXT and not values.is_timestamp(value):
                yield Among(of=field, within=Constant(value=value))
            if isinstance(value, str) and not values.is_date(value):
                yield from (Among(of=field, within=call(edit, field)) for edit in _CASES)
                words = [each for word in _WORD.finditer(text[:500]) for each in word.group(0, 1)]
                for part in dict.fromkeys(it for it in (*words, *text.split()[:1]) if it != text):
                    yield from _texts(field, Constant(value=part), memory)


def _texts(of: Stored, part: Source, memory: Memory) -> Iterator[Source]:
    tests = (Has(of=of, part=part, where=place) for place in _PLACES)
    return (test for test in tests if test.read(memory))


def _relations(
    root: Stored, task: list[Stored], memory: Memory, indexes: Indexes
) -> Iterator[Source]:
    if root.root(memory) is values.ABSENT:
        return
    if isinstance(root, StepReply):
        yield from _paging(root, memory)
    else:
        yield from _matches(root, memory, indexes)
    if isinstance(root, Input):
        return
    others = [other for other in (*task, Element(outer=True)) if other != root]
    bounds: list[Source] = [each for other in (*others, root) for each in _numbers(other, memory)]
    named = [
        (found, value)
        for found, value in looked_up(memory, indexes)
        if values.magnitude(value) is not None
    ]
    own = list(values.opened(root.root(memory)))
    for left in _numbers(root, memory):
        yield from (Compared(of=left, to=right) for right in bounds if right != left)
        is_number = values.number_of(left.read(memory)) is not None
        for found, value in named if not isinstance(root, StepReply) else ():
            is_alike = is_number and values.number_of(value) is not None
            if (is_alike or found.path == left.path) and "id" not in names.key_words(found.path):
                yield Compared(of=left, to=found)
    for path, rows in (field for field in own if isinstance(field[1], list)):
        columns = (
            f"{path}/*{at}"
            for at, each in values.fields(values.at(rows, "/0"))
            if is_amount(at, each)
        )
        totals: list[Source] = [
            Count(of=root.at(path)),
            *(Sum(of=root.at(column)) for column in columns),
        ]
        yield from (Compared(of=of, to=to) for of, to in product(totals, _numbers(Input(), memory)))
    for other in others:
        for (path, part), (place, text) in product(values.fields(other.root(memory)), own):
            if type(text) is type(part) is str and part and text and text != part:
                if part.lower() in text.lower():
                    yield from _texts(root.at(place), other.at(path), memory)
                    yield from _framed(root.at(place), other.at(path), *text.partition(part)[::2])
                elif len(text) > 2 and place.count("/") < 2 and text.lower() in part.lower():
                    yield from _texts(other.at(path), root.at(place), memory)


def _framed(text: Stored, part: Stored, before: str, after: str) -> Iterator[Source]:
    """A text that has a value in it may be meant only with the words that stand around it."""
    if len(before + after) <= _MAX_TEXT:
        yield Among(of=text, within=Text(pieces=tuple(filter(None, (before, part, after)))))
        for start, end, where in (
            (before, after[:1], _PLACES[0]),
            (before[-1:], after, _PLACES[1]),
        ):
            inner = end if where == _PLACES[0] else start
            if inner.strip() and not inner.isalnum():
                yield Has(
                    of=text, part=Text(pieces=tuple(filter(None, (start, part, end)))), where=where
                )


def _matches(root: Stored, memory: Memory, indexes: Indexes) -> Iterator[Source]:
    """Whether a value of the task stands in another document, or in a row that the task names."""
    own, given = indexes.index(root.root(memory)), dict(values.fields(memory.inputs))
    for other, index in indexes.roots(memory):
        if isinstance(other, StepRequest) or any(own.document is c for _, c in index.collections):
            continue
        for key in sorted((own.scalars.keys() & index.scalars.keys()) - {"true", "false", ""}):
            for left, path in product(own.scalars[key][:3], index.scalars[key]):
                if left in given or not isinstance(root, Input):
                    column = other.at(index.column(path))
                    yield from _searches(root.at(own.column(left)), column, memory)
    for found, value in looked_up(memory, indexes):
        is_own = type(found.equals) is type(root)
        for path in own.paths_of(value)[:3] if is_own or found.path == "/id" else ():
            if not is_own or names.is_distinctive(value) or path.endswith(found.path):
                yield Among(of=root.at(own.column(path)), within=found)
        if is_own and (isinstance(value, bool) or names.is_state_field(found.path)):
            yield found


def _searches(key: Stored, column: Stored, memory: Memory) -> Iterator[Source]:
    """A search in a reply's list may also count what the task has added to it since."""
    yield Among(of=key, within=column)
    if type(key) is Item and type(column) is StepReply and "/*/" in column.path:
        path = f"/body/{names.last_name(column.path)}"
        for step in memory.replies:
            is_creation = step != column.step and not re.search("/(GET|PUT|PATCH) ", step)
            if is_creation and (made := StepReply(step=step).across(path)).read(memory):
                yield Among(of=key, within=call("chain", column, made))


def _paging(reply: StepReply, memory: Memory) -> Iterator[Source]:
    """Compares the progress through a list with its end, where the pager cannot serve."""
    numbers = [*_numbers(reply, memory), *_numbers(StepRequest(step=reply.step), memory)]
    roles = {number: names.paging_role(number.path) for number in numbers}
    lists = [path for path, value in values.fields(reply.read(memory)) if type(value) is list]
    progress: dict[str | None, list[Source]] = {
        "pages": [*(each for each in numbers if roles[each] == "page"), Count(of=reply.across(""))],
        "total": [Count(of=reply.across(f"{path}/*")) for path in lists],
        "size": [Count(of=reply.at(path)) for path in lists],
    }
    for bound in numbers:
        yield from (Compared(of=left, to=bound) for left in progress.get(roles[bound], ()))


def _numbers(root: Stored, memory: Memory) -> list[Stored]:
    """The numbers and dates in a record's own fields, other than ids."""
    return [
        root.at(path)
        for path, value in values.fields(root.root(memory))
        if values.magnitude(value) is not None and "id" not in names.key_words(path)
    ]


def ranks(rows: Source, memory: Memory) -> Iterator[Source]:
    """Tests of an element's place in its list: the first of those alike, or among the first few."""
    items = items_of(read(rows, memory))
    own = [path for path, value in values.fields(memory.element) if path.count("/") == 1]
    alike = [at for at in own if 1 < len({repr(values.at(i, at)) for i in items}) < len(items)]
    for order in orderings(items) if own else ():
        yield (rank := Rank(of=rows, order=order))
        yield from (Compared(of=rank, to=number) for number in _numbers(Input(), memory))
        for path in alike:
            yield Compared(of=Rank(of=rows, order=order, alike=path), to=Constant(value=0))
