"""When two values that differ still count as the same: within a tolerance, or behind a mask."""

import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_UP, Context, Decimal
from itertools import pairwise

from wirebench_core.model.shown import MASK, MASK_IN_XML

_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]{1,9})?")
_EMBEDDED_MASK = re.compile(f"{MASK}|{MASK_IN_XML}")
_DISTANCE = Context(prec=200, rounding=ROUND_UP, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])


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
        hidden = actual[start:end]
        if end <= start or "\n" in hidden or (before.endswith("=") and "&" in hidden):
            return False
        start = end + len(after)
    return True
