"""Finds where a value occurs in the inputs, requests and replies that are known at some moment."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.machine import values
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
from wirebench_workflows.recording import CREDENTIAL

_PATHS_PER_VALUE = 12
_INDEX = re.compile(r"/[0-9]+(?=/|$)")


class Index:
    """The paths in one document, by the value at each."""

    def __init__(self, document: Json) -> None:
        self.document = document
        self.scalars: dict[str, list[str]] = defaultdict(list)
        self.fields = list(values.opened(document))
        self.strings: list[tuple[str, str]] = []
        self.collections: list[tuple[str, Json]] = []
        for path, value in values.opened(document, values.nodes):
            key = values.identity(value)
            if isinstance(value, list | dict):
                self.collections.append((path, value))
            elif key is not None and len(self.scalars[key]) < _PATHS_PER_VALUE:
                self.scalars[key].append(path)
                if isinstance(value, str):
                    self.strings.append((path, value))

    def paths_of(self, scalar: Json) -> list[str]:
        key = values.identity(scalar)
        return [] if key is None else self.scalars.get(key, [])

    def column(self, path: str) -> str:
        """A path with `*` in the place of each index."""
        lists = {rows for rows, _ in self.lists_on(path)}
        return _INDEX.sub(lambda step: "/*" if path[: step.start()] in lists else step[0], path)

    def lists_on(self, path: str) -> list[tuple[str, str]]:
        """For each list that a path passes through, its path, and the path within its item."""
        return [
            (path[: step.start()], path[step.end() :])
            for step in _INDEX.finditer(path)
            if isinstance(values.at(self.document, path[: step.start()]), list)
        ]


class Indexes:
    """A cache of the index of each document."""

    def __init__(self) -> None:
        self._indexes: dict[int, Index] = {}
        self._keys: tuple[Memory | None, dict[str | None, list[Stored]]] = None, {}

    def index(self, document: Json) -> Index:
        if id(document) not in self._indexes:
            self._indexes[id(document)] = Index(document)
        return self._indexes[id(document)]

    def keys(self, memory: Memory) -> dict[str | None, list[Stored]]:
        """By their values, the sources that may be the key of a lookup."""
        if self._keys[0] is not memory:
            self._keys = memory, {}
            for root in takewhile(
                lambda root: type(root) not in (StepReply, StepRequest), _roots(memory)
            ):
                for path, key in values.fields(root.root(memory)):
                    is_chance = values.is_timestamp(key) and not isinstance(root, Input)
                    if values.identity(key) and not (isinstance(key, bool) or is_chance):
                        self._keys[1].setdefault(values.identity(key), []).append(root.at(path))
        return self._keys[1]

    def roots(self, memory: Memory) -> Iterator[tuple[Stored, Index]]:
        """The source of each document in memory, with that document's index."""
        for root in _roots(memory):
            if (document := root.root(memory)) is not values.ABSENT:
                yield root, self.index(document)


def _roots(memory: Memory) -> Iterator[Stored]:
    yield Element()
    yield Element(outer=True)
    yield from (Item(loop=name) for name in memory.cursors)
    yield Input()
    yield from (StepFailure(step=step) for step in memory.failures)
    # In a loop, nobody means the reply of its first or second round.
    rounds = memory.history[min(map(memory.began_at.__getitem__, memory.cursors), default=10**9) :]
    for step, replies in memory.replies.items():
        early = [at for at, reply in enumerate(replies[:3]) if all(reply is not r for r in rounds)]
        yield from (
            StepReply(step=step, nth=nth) for nth in [-1, *[*early, -2] * bool(replies[1:])]
        )
    yield from (StepRequest(step=step) for step in memory.requests)


def occurrences(part: str, text: str) -> Iterator[int]:
    """The offsets of `part` in `text`, other than inside a word, a number or a marker."""
    text = CREDENTIAL.sub(
        lambda marker: marker[0] if marker[0] in part else "x" * len(marker[0]), text
    )
    start = text.find(part)
    while part and start >= 0:
        end = start + len(part)
        before, after = text[start - 1 : start], text[end : end + 1]
        if not _same_token(before, part[0]) and not _same_token(part[-1], after):
            yield start
        start = text.find(part, start + 1)


def shared_start(sequences: Sequence[Sequence[str]]) -> int:
    """How many letters, or words, all of some texts start with."""
    columns = zip(*sequences, strict=False)
    return sum(1 for _ in takewhile(lambda column: len({*column}) == 1, columns))


def _same_token(left: str, right: str) -> bool:
    return left.isalnum() and right.isalnum() and left.isdigit() == right.isdigit()


def holds(value: Json, part: Json) -> bool:
    """Whether a request's value is `part`, or a longer string with `part` in it."""
    if values.same(value, part):
        return not values.is_empty(part)
    text = values.text_of(part)
    if text is None or not isinstance(value, str) or text not in value:
        return False
    return next(occurrences(text, value), None) is not None
