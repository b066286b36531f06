"""Finds known values in a text, in time that does not grow with their number."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from wirebench_core.model.shown import MASK
from wirebench_core.redaction import spellings

Span = tuple[int, int]

_START = 8
"""Forms are indexed by this many first characters."""

_SCANS_PER_LOOKUP = 128
"""Looking up each position of a text costs about as much as this many scans of it."""

_ESCAPED = re.compile(r"[\\\"'<>&\x00-\x1f]")
_INSIDE_A_WORD = re.compile(r"(?<=[^\W_])(?<!%[0-9A-Fa-f]{2})(?<!\\[a-z])(?<!\\u\w{4})[^\W_]")
"""Matches where a word goes on. The end of an escape, such as `%20`, is no part of one."""


class Forms:
    """Values, in each of their spellings. It only grows, so its readers need no lock."""

    def __init__(self) -> None:
        self._listed: list[str] = []
        self._as_word: dict[str, bool] = {}
        self._lengths: dict[str, tuple[int, ...]] = {}
        self._widths: tuple[int, ...] = ()
        self.needs_escaping = False
        """Whether JSON or XML would respell a form, so that only parsing is sure to find it."""

    def __bool__(self) -> bool:
        return bool(self._listed)

    def add(self, value: str, *, as_word: bool = False) -> None:
        """With `as_word`, the value is not found inside a longer word or number."""
        for form in spellings.escaped(value):
            self.add_verbatim(form, as_word=as_word)
        for form in spellings.encoded(value):
            self.add_verbatim(form)

    def add_verbatim(self, form: str, *, as_word: bool = False) -> None:
        if form in self._as_word:
            self._as_word[form] &= as_word
            return
        self._as_word[form] = as_word
        self.needs_escaping = self.needs_escaping or _ESCAPED.search(form) is not None
        start = form[:_START]
        if len(form) not in (lengths := self._lengths.get(start, ())):
            self._lengths[start] = (*lengths, len(form))
        if len(start) not in self._widths:
            self._widths += (len(start),)
        self._listed.append(form)

    def spans(self, text: str) -> Iterator[Span]:
        scans = len(self._listed) * (len(text) + 50)
        if scans < _SCANS_PER_LOOKUP * (len(text) + 5) * len(self._widths):
            present = [form for form in self._listed if form in text]
            found = chain.from_iterable(_occurrences(text, form) for form in present)
            return (span for span in found if self._counts(text, *span))
        return (span for span in self._looked_up(text) if self._counts(text, *span))

    def _looked_up(self, text: str) -> Iterator[Span]:
        lengths = self._lengths
        for width in self._widths:
            for start in range(len(text) - width + 1):
                if text[start : start + width] in lengths:
                    for length in lengths[text[start : start + width]]:
                        if start + length <= len(text):
                            yield start, start + length

    def _counts(self, text: str, start: int, end: int) -> bool:
        as_word = self._as_word.get(text[start:end])
        if as_word:
            return not (_INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, end))
        return as_word is not None


def spans(text: str, known: Iterable[Forms]) -> Iterator[Span]:
    return chain.from_iterable([forms.spans(text) for forms in known if forms])


def present(text: str, known: Sequence[Forms]) -> bool:
    return bool(known) and any(spans(text, known))


def masked(text: str, known: Sequence[Forms]) -> str:
    return without(text, spans(text, known)) if known else text


def without(text: str, hidden: Iterable[Span], mask: str = MASK) -> str:
    """Replace all the spans at once, so that overlaps leave no fragment."""
    ordered = list(hidden)
    if not ordered:
        return text
    # Earlier masks join the spans, so that a secret such as "red" cannot damage them.
    ordered += _occurrences(text, mask)
    ordered.sort()
    pieces: list[str] = []
    done = 0
    for start, end in ordered:
        if start >= done:
            pieces += (text[done:start], mask)
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _occurrences(text: str, form: str) -> Iterator[Span]:
    """Where a long form overlaps itself, only enough occurrences to cover them all."""
    start = text.find(form)
    while start >= 0:
        end = start + len(form)
        yield start, end
        last = text.rfind(form, start + 1, end + len(form) - 1) if len(form) >= _START else -1
        start = last if last >= 0 else text.find(form, start + 1)
