"""Stretches of a text, and how masks take their place."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from wirebench_core.model.shown import MASK

ANY_MASK = re.compile(f"{MASK}|&(?:amp;)*+lt;redacted&(?:amp;)*+gt;")
"""A mask, also as XML escapes it."""


class Span(NamedTuple):
    start: int
    end: int
    name: str | None = None
    """The name under which the policy found it: empty for a shape, None for a known value."""


class Found(NamedTuple):
    """What stood behind one mask. A scan lists them in the order of the masks."""

    path: str
    kind: Literal["name", "secret", "known", "literal"]
    """`name`: the policy masked it. `secret`: it holds one of the user's own secrets. `known`: it
    was masked for a value that is known otherwise. `literal`: the text itself spelled a mask."""
    value: str
    """As it must be written in the mask's place."""
    name: str = ""
    is_number: bool = False
    in_base64: bool = False
    """The value is a piece of a file in base64, and decodes by itself."""


def matches(pattern: str | re.Pattern[str], text: str) -> list[Span]:
    return [Span(*match.span()) for match in re.finditer(pattern, text)]


def masked(
    text: str,
    spans: list[Span],
    mask: str = MASK,
    note: Callable[[str, str | None], object] | None = None,
) -> str:
    """Replace the spans. `note` gets the value and the name behind each mask, old or new."""
    if "redacted" in text:
        # Earlier masks join the spans, so that a secret such as "dact" cannot damage them.
        spans = spans + matches(ANY_MASK, text)
    if not spans:
        return text
    pieces: list[str] = []
    done = 0
    for start, end, name in _merged(spans):
        value = text[start:end]
        if note:
            note(value, name)
        pieces += (text[done:start], value if ANY_MASK.fullmatch(value) else mask)
        done = end
    return "".join(pieces) + text[done:]


def _merged(spans: Iterable[Span]) -> list[Span]:
    """Spans that overlap become one, so that they leave no fragment."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < (last := merged[-1]).end:
            name = last.name if span.name is None else last.name or span.name
            merged[-1] = Span(last.start, max(last.end, span.end), name)
        else:
            merged.append(span)
    return merged
