"""When two values that differ still count as the same: within a tolerance, or behind a mask."""

import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, ROUND_UP, Context, Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from wirebench_core.toolbox.masks import MASK, MASK_IN_XML

_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]{1,9})?")
_EMBEDDED_MASK = re.compile(f"{MASK}|{MASK_IN_XML}")
_DISTANCE, _DOWN, _UP = (
    Context(prec=200, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])
    for rounding in (ROUND_UP, ROUND_FLOOR, ROUND_CEILING)
)
_UNESCAPED_QUOTE = re.compile(r'(?<!\\)(?:\\\\)*"')
_LAST_CHARACTER = "\U0010ffff"


class Span(NamedTuple):
    """A number or a text, and the bounds of the values that may match it."""

    value: Any
    low: Any
    high: Any


def number_span(number: Decimal, margin: Decimal) -> Span:
    margin = max(margin, Decimal(0))
    return Span(number, _DOWN.subtract(number, margin), _UP.add(number, margin))


def mask_spans(text: str, *, is_exact: bool) -> list[Span]:
    """A text matches only those that start and end as it does, up to its masks.

    That does not hold for a number, which has other spellings and may have a tolerance.
    """
    pieces = _EMBEDDED_MASK.split(text) if is_exact else [""]
    start, end = pieces[0], pieces[-1][::-1]
    return [
        Span(text, start, start + _LAST_CHARACTER),
        Span(text[::-1], end, end + _LAST_CHARACTER),
    ]


def number_in(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def within(expected: Decimal | None, actual: Decimal | None, margin: Decimal | None) -> bool:
    if expected is None or actual is None or margin is None:
        return False
    return _DISTANCE.subtract(expected, actual).copy_abs() <= margin


def has_mask(text: str) -> bool:
    return "redacted" in text and _EMBEDDED_MASK.search(text) is not None


def fits_mask(expected: str, actual: str) -> bool:
    """A mask stands for any text but none. Inside a longer text, it stays within its own field."""
    if expected == MASK:
        return bool(actual)
    if not has_mask(expected):
        return False
    pieces = _EMBEDDED_MASK.split(expected)
    if not (actual.startswith(pieces[0]) and actual.endswith(pieces[-1])):
        return False
    start = len(pieces[0])
    for number, (before, after) in enumerate(pairwise(pieces), 2):
        end = actual.find(after, start + 1) if number < len(pieces) else len(actual) - len(after)
        if end <= start or _leaves_its_field(actual[start:end], before, after):
            return False
        start = end + len(after)
    return True


def _leaves_its_field(hidden: str, before: str, after: str) -> bool:
    """Whether a text runs past the end of its line, query parameter, quoted string or element."""
    if before.endswith("=") and re.search(r"\s\w+=", hidden):
        return True
    if before.endswith('"') and after.startswith('"') and _UNESCAPED_QUOTE.search(hidden):
        return True
    if before.endswith(">") and after.startswith("</") and after.partition(">")[0] + ">" in hidden:
        return True
    if hidden.startswith("-----BEGIN ") and hidden.endswith("-----"):  # One key, in PEM.
        return hidden.count("-----") != 4
    return "\n" in hidden or (before.endswith("=") and "&" in hidden)
