"""Finds known values in a text, in time that does not grow with their number."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress, count
from typing import Literal, NamedTuple

from wirebench_core.redaction import encodings
from wirebench_core.redaction.spans import Span, matches

_SCANNED = 16
"""Up to this many strings, it is faster to scan the text for each."""

_ESCAPED = re.compile(r"[\\\"'<>&\x00-\x1f]")
_ESCAPES = ("\\u", "\\/", "&#", "<![CDATA[", "<!ENTITY")
"""These hide a value from a search of the unparsed text."""

_INSIDE_A_WORD = re.compile(r"(?<=[^\W_])(?<!%[0-9A-Fa-f]{2})(?<!\\[a-z])(?<!\\u\w{4})[^\W_]")
"""Matches where a word goes on. The end of an escape, such as `%20`, is no part of one."""


class ValueIndex:
    """Values, in each of their encodings. It only grows, so its readers need no lock."""

    def __init__(self) -> None:
        self._as_word: dict[str, bool] = {}
        self._scanned: list[str] = []
        self._tables = (_BlockTable(8, "Q"), _BlockTable(4, "I"))
        self.needs_escaping = False
        """Whether JSON or XML would escape a value, so that only parsing is sure to find it."""

    def __bool__(self) -> bool:
        return bool(self._as_word)

    def __contains__(self, value: str) -> bool:
        return value in self._as_word

    def add(self, value: str, *, as_word: bool = False) -> None:
        """With `as_word`, the value is not found inside a longer word or number."""
        for string in encodings.escaped(value):
            self.add_verbatim(string, as_word=as_word)
        for string in encodings.in_base64(value):
            self.add_verbatim(string)

    def add_verbatim(self, string: str, *, as_word: bool = False) -> None:
        if string in self._as_word:
            self._as_word[string] &= as_word
            return
        self._as_word[string] = as_word
        self.needs_escaping = self.needs_escaping or _ESCAPED.search(string) is not None
        if len(self._scanned) < _SCANNED or not any(table.add(string) for table in self._tables):
            self._scanned.append(string)

    def spans(self, text: str) -> list[Span]:
        places = [
            place for string in self._scanned if string in text for place in _places(text, string)
        ]
        if len(self._scanned) < len(self._as_word):
            places += (place for table in self._tables for place in table.candidates(text))
        return [Span(*place) for place in places if self._is_at(text, *place)]

    def _is_at(self, text: str, start: int, end: int) -> bool:
        as_word = self._as_word.get(text[start:end])
        if as_word:
            return not (_INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, end))
        return as_word is not None


class Known(NamedTuple):
    """All that one scan looks for by value."""

    indexes: list[ValueIndex]
    placed: str = ""
    """A pattern for the short secrets of a request."""

    def spans(self, text: str) -> list[Span]:
        spans = [span for index in self.indexes for span in index.spans(text)]
        return spans + matches(self.placed, text) if self.placed else spans

    def may_be_in(self, document: str) -> bool:
        """Whether JSON or XML holds one, or could once it is parsed."""
        if not self.indexes and not self.placed:
            return False
        has_any = "\\" in document or "&" in document
        if has_any and any(index.needs_escaping for index in self.indexes):
            return True
        # One character is found many times as fast as two, and each escape has one of these.
        if (has_any or "!" in document) and any(escape in document for escape in _ESCAPES):
            return True
        return bool(self.spans(document))


class _BlockTable:
    """Looks a text up block by block.

    Wherever a string stands, one block of the text lies within its last `2 * width - 1`
    characters. So only those are indexed.
    """

    def __init__(self, width: int, integer: Literal["Q", "I"]) -> None:
        self._width = width
        self._integer = integer
        self._entries: set[tuple[int, int, int]] = set()
        self._strings: dict[int, list[tuple[int, int]]] = {}
        """By block: the offset of the block in each string that has it, and the string's length."""

    def add(self, string: str) -> bool:
        """False if the string is too short."""
        first = len(string) - 2 * self._width + 1
        if first < 0:
            return False
        for offset in range(first, first + self._width):
            (block,) = self._blocks(string[offset : offset + self._width])
            if (entry := (block, offset, len(string))) not in self._entries:
                self._entries.add(entry)
                self._strings.setdefault(block, []).append(entry[1:])
        return True

    def candidates(self, text: str) -> Iterable[tuple[int, int]]:
        if not self._strings:
            return ()
        blocks = self._blocks(text)
        return (
            (start, start + length)
            for number in compress(count(), map(self._strings.__contains__, blocks))
            for offset, length in self._strings[blocks[number]]
            if 0 <= (start := number * self._width - offset) <= len(text) - length
        )

    def _blocks(self, text: str) -> memoryview:
        data = text.encode("latin-1", "replace")  # One byte for each character.
        return memoryview(data)[: len(data) - len(data) % self._width].cast(self._integer)


def _places(text: str, string: str) -> Iterator[tuple[int, int]]:
    """Where a long string overlaps itself, only enough places to cover them all."""
    start = text.find(string)
    while start >= 0:
        end = start + len(string)
        yield start, end
        last = text.rfind(string, start + 1, end + len(string) - 1) if len(string) >= 8 else -1
        start = last if last >= 0 else text.find(string, start + 1)
