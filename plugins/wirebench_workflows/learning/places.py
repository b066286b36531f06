"""Finds where a value stands in all that was known when a request was made."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import (
    Element,
    Failure,
    Input,
    Item,
    Reply,
    Request,
    Stored,
)

_PLACES_PER_VALUE = 12
_NTH = (-1, 0, 1, 2, -2)
_INDEX = re.compile(r"/[0-9]+(?=/|$)")


class Index:
    """One document's paths, by what stands there."""

    def __init__(self, document: Json) -> None:
        self.document = document
        self.scalars: dict[str, list[str]] = defaultdict(list)
        self.strings: list[tuple[str, str]] = []
        self.collections: list[tuple[str, Json]] = []
        for path, value in values.nodes(document):
            key = values.identity(value)
            if isinstance(value, list | dict):
                self.collections.append((path, value))
            elif key and len(self.scalars[key]) < _PLACES_PER_VALUE:
                self.scalars[key].append(path)
                if isinstance(value, str):
                    self.strings.append((path, value))

    def lists_on(self, path: str) -> list[tuple[str, str]]:
        """For each list that a path passes through, its path, and the path within its item."""
        return [
            (path[: step.start()], path[step.end() :])
            for step in _INDEX.finditer(path)
            if isinstance(values.at(self.document, path[: step.start()]), list)
        ]


class Places:
    """Indexes each document once, however often the learner looks into it."""

    def __init__(self) -> None:
        self._indexes: dict[int, Index] = {}

    def index(self, document: Json) -> Index:
        if id(document) not in self._indexes:
            self._indexes[id(document)] = Index(document)
        return self._indexes[id(document)]

    def roots(self, memory: Memory) -> Iterator[tuple[Stored, Index]]:
        """Each document that a source can name."""
        for root in _roots(memory):
            document = root.root(memory)
            if document is not values.ABSENT:
                yield root, self.index(document)


def _roots(memory: Memory) -> Iterator[Stored]:
    yield Element()
    yield from (Item(loop=name) for name in memory.cursors)
    yield Input()
    yield from (Failure(step=step) for step in memory.failures)
    for step, replies in memory.replies.items():
        yield from (Reply(step=step, nth=nth) for nth in _NTH[: 1 if len(replies) == 1 else 5])
    yield from (Request(step=step) for step in memory.requests)


def moved(source: Stored, path: str) -> Stored:
    return structs.replace(source, path=path)


def occurrences(part: str, text: str) -> Iterator[int]:
    """Where `part` stands in `text`, other than inside a word or a number."""
    start = text.find(part)
    while part and start >= 0:
        end = start + len(part)
        if not _joined(text[start - 1 : start], part[0]) and not _joined(part[-1], text[end:][:1]):
            yield start
        start = text.find(part, start + 1)


def _joined(left: str, right: str) -> bool:
    return left.isalnum() and right.isalnum() and left.isdigit() == right.isdigit()


def holds(value: Json, part: Json) -> bool:
    """Whether a request's value is `part`, or a longer string with `part` in it."""
    if values.same(value, part):
        return not values.is_empty(part)
    text = values.text_of(part)
    if text is None or not isinstance(value, str) or text not in value:
        return False
    return next(occurrences(text, value), None) is not None
