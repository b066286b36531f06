"""Finds known values in a text, in time that does not grow with their number."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, count
from typing import Literal, NamedTuple

from wirebench_core.redaction import encodings
from wirebench_core.redaction.spans import Span, matches

_SCANNED = 16
"""Up to this many strings, it is faster to scan the text for each."""

_DENSE = 65_536
"""So many strings are indexed for speed. Later ones take an eighth of the room, and more time."""

_ESCAPED = re.compile(r"[\\\"'<>&\x00-\x1f]")
_ESCAPES = ("\\u", "\\/", "&#", "<![CDATA[", "<!ENTITY")
"""These hide a value from a search of the unparsed text."""

_INSIDE_A_WORD = re.compile(r"(?<=[^\W_])(?<!%[0-9A-Fa-f]{2})(?<!\\[a-z])(?<!\\u\w{4})[^\W_]")
"""Matches where a word goes on. The end of an escape, such as `%20`, is no part of one."""


class ValueIndex:
    """Values, in each of their encodings. It only grows, so its readers need no lock."""

    def __init__(self) -> None:
        self._as_word: dict[int, bool] = {}
        """By the hash of each string, so that a long one takes no more room than a short one."""
        self._added: set[int] = set()
        self._scanned: list[str] = []
        dense = [_BlockTable(8, "Q", 8), _BlockTable(4, "I", 4)]
        self._tables = [*dense, _BlockTable(8, "Q", 1), _BlockTable(4, "I", 1)]
        self.needs_escaping = False
        """Whether JSON or XML would escape a value, so that only parsing is sure to find it."""

    def __bool__(self) -> bool:
        return bool(self._as_word)

    def __contains__(self, value: str) -> bool:
        return hash(value) in self._as_word

    def add(self, value: str, *, as_word: bool = False) -> None:
        """With `as_word`, the value is not found inside a longer word or number."""
        if hash(value) in self._added:
            return
        for string in encodings.escaped(value):
            self.add_verbatim(string, as_word=as_word)
        for string in encodings.in_base64(value):
            self.add_verbatim(string)
        self._added.add(hash(value))

    def add_verbatim(self, string: str, *, as_word: bool = False) -> None:
        if (key := hash(string)) in self._as_word:
            self._as_word[key] &= as_word
            return
        self._as_word[key] = as_word
        self.needs_escaping = self.needs_escaping or _ESCAPED.search(string) is not None
        tables = self._tables[2:] if len(self._as_word) > _DENSE else self._tables
        if len(self._scanned) < 4 * _SCANNED:  # Scanning for a few beats a sparse table.
            tables = tables[:-1]
        if len(self._scanned) < _SCANNED or not any(table.add(string) for table in tables):
            self._scanned.append(string)

    def spans(self, text: str) -> list[Span]:
        places = [
            place for string in self._scanned if string in text for place in _places(text, string)
        ]
        if len(self._scanned) < len(self._as_word):
            places += (place for table in self._tables for place in table.candidates(text))
        return [Span(*place) for place in places if self._is_at(text, *place)]

    def _is_at(self, text: str, start: int, end: int) -> bool:
        as_word = self._as_word.get(hash(text[start:end]))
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

    Only the last `offsets` blocks of a string are indexed. Wherever the string stands, one of them
    starts at a multiple of that number, so the text is looked up only there.
    """

    def __init__(self, width: int, integer: Literal["Q", "I"], offsets: int) -> None:
        self._width = width
        self._integer = integer
        self._offsets = offsets
        self._strings: dict[int, tuple[tuple[int, int], ...]] = {}
        """By block: the offset of the block in each string that has it, and the string's length."""

    def add(self, string: str) -> bool:
        """False if the string is too short."""
        first = len(string) - self._width - self._offsets + 1
        if first < 0:
            return False
        for offset in range(first, first + self._offsets):
            (block,) = self._blocks(string[offset : offset + self._width])
            if (offset, len(string)) not in (entries := self._strings.get(block, ())):
                self._strings[block] = entries + _entry(offset, len(string))
        return True

    def candidates(self, text: str) -> Iterator[tuple[int, int]]:
        for shift in range(0, self._width, self._offsets) if self._strings else ():
            blocks = self._blocks(text[shift:])
            for number in compress(count(), map(self._strings.__contains__, blocks)):
                for offset, length in self._strings[blocks[number]]:
                    if 0 <= (start := shift + number * self._width - offset) <= len(text) - length:
                        yield start, start + length

    def _blocks(self, text: str) -> memoryview:
        data = text.encode("latin-1", "replace")  # One byte for each character.
        return memoryview(data)[: len(data) - len(data) % self._width].cast(self._integer)


@lru_cache(maxsize=1024)
def _entry(offset: int, length: int) -> tuple[tuple[int, int]]:
    """Most blocks have one entry, and share it with many."""
    return ((offset, length),)


def _places(text: str, string: str) -> Iterator[tuple[int, int]]:
    """Where a long string overlaps itself, only enough places to cover them all."""
    start = text.find(string)
    while start >= 0:
        end = start + len(string)
        yield start, end
        last = text.rfind(string, start + 1, end + len(string) - 1) if len(string) >= 8 else -1
        start = last if last >= 0 else text.find(string, start + 1)
