"""Sample texts for what JSON Schema cannot describe: bounds on a date, a pattern on a number."""

import re
from datetime import datetime, timedelta

from wirebench_core.model.contract import Schema
from wirebench_soap.xsd import patterns
from wirebench_soap.xsd.model import SimpleType

_USUAL = "2024-01-15T09:30:00"
_FIELDS = {
    "dateTime": ("", slice(0, 19)),
    "date": ("", slice(0, 10)),
    "time": ("", slice(11, 19)),
    "gYear": ("", slice(0, 4)),
    "gYearMonth": ("", slice(0, 7)),
    "gMonth": ("--", slice(5, 7)),
    "gMonthDay": ("--", slice(5, 10)),
    "gDay": ("---", slice(8, 10)),
}
"""What each type writes first, and which part of a whole date and time follows."""
_STEPS = (timedelta(seconds=1), timedelta(days=1), timedelta(days=31), timedelta(days=366))
_ZONES = ("", "Z", "+01:00")
_FRACTIONS = ("", *("." + "0" * places for places in range(1, 10)))
_LAST_COUNT = re.compile(r"(?<![\d.])\d{1,9}(?=(\.\d+)?[A-Z]$)")


def temporal(simple: SimpleType) -> list[str]:
    """For a date, time or duration with bounds or patterns. One made from a pattern is no date."""
    kind, facets = simple.builtin, simple.facets
    texts = [facets[facet] for facet in ("minInclusive", "maxInclusive") if facet in facets]
    for facet, direction in (("minExclusive", 1), ("maxExclusive", -1)):
        if facet in facets and kind == "duration":
            texts.append(_duration_beside(facets[facet], direction))
        elif facet in facets:
            texts.append(_moment_beside(facets[facet], direction, kind))
    if simple.patterns and kind in _FIELDS:
        dashes, fields = _FIELDS[kind]
        fractions = _FRACTIONS if kind in ("dateTime", "time") else ("",)
        texts += [dashes + _USUAL[fields] + part + zone for part in fractions for zone in _ZONES]
    return _first_allowed(texts, simple)


def numeric(simple: SimpleType, schema: Schema, *, is_whole: bool) -> list[str]:
    """For a number with patterns. One made from a pattern may be out of bounds."""
    lowest = max(1, schema.get("minimum", 1), schema.get("exclusiveMinimum", 0) + 1)
    number = min(lowest, schema["maximum"]) if "maximum" in schema else lowest
    fractions = ("",) if is_whole or number != int(number) else _FRACTIONS
    texts = [f"{number}".zfill(width) + part for width in range(1, 10) for part in fractions]
    return _first_allowed(texts, simple)


def _first_allowed(texts: list[str], simple: SimpleType) -> list[str]:
    return next(([text] for text in texts if patterns.allow(simple.patterns, text)), [])


def _moment_beside(bound: str, direction: int, kind: str) -> str:
    """The nearest later or earlier one, in the same time zone."""
    dashes, fields = _FIELDS[kind]
    end = len(dashes) + fields.stop - fields.start
    written = bound[len(dashes) : end]
    try:
        moment = datetime.fromisoformat(_USUAL[: fields.start] + written + _USUAL[fields.stop :])
        stepped = ((moment + direction * step).isoformat()[fields] for step in _STEPS)
        return dashes + next((text for text in stepped if text != written), written) + bound[end:]
    except (ValueError, OverflowError):
        # A bound that Python cannot hold is far from any usual date.
        return dashes + _USUAL[fields]


def _duration_beside(bound: str, direction: int) -> str:
    is_zero = not any(digit in bound for digit in "123456789")
    if is_zero:
        return "PT1S" if direction > 0 else "-PT1S"
    if bound.startswith("-") == (direction > 0):
        return "PT0S"
    return _LAST_COUNT.sub(lambda count: str(int(count[0]) + 1), bound)
