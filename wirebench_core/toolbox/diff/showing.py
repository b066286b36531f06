"""Changes as people see them. Redact first: a cut could split a secret."""

import re
from collections.abc import Sequence
from itertools import takewhile
from operator import eq

from msgspec.structs import replace

from wirebench_core.toolbox.findings import Change
from wirebench_core.toolbox.tables import table

SHOWN_UNITS = 200
"""The length of a value in a result, in UTF-16 code units."""

_COLUMN = 48
_SUGGESTED_RULES = 8
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def clip(change: Change) -> Change:
    """Cut each value that is longer than a result shows, keeping the place where the two differ."""
    is_long = any(text and _clipped(text) != text for text in (change.expected, change.actual))
    width = SHOWN_UNITS // 2 if is_long else SHOWN_UNITS  # A character takes up to two units.
    expected, actual = from_difference(change.expected, change.actual, width)
    return replace(
        change, expected=expected and _clipped(expected), actual=actual and _clipped(actual)
    )


def from_difference(
    expected: str | None, actual: str | None, width: int
) -> tuple[str | None, str | None]:
    """Drop the common start of two values, if a cut at `width` would hide where they differ."""
    if not expected or not actual or expected == actual or max(len(expected), len(actual)) <= width:
        return expected, actual
    shared, context = sum(takewhile(bool, map(eq, expected, actual))), width // 4
    if shared <= width - context:
        return expected, actual
    return "…" + expected[shared - context :], "…" + actual[shared - context :]


def _clipped(text: str) -> str:
    units = text[: SHOWN_UNITS + 1].encode("utf-16-le", "replace")
    if len(units) <= 2 * SHOWN_UNITS:
        return text
    return units[: 2 * SHOWN_UNITS].decode("utf-16-le", "ignore") + "…"


def render_changes(changes: Sequence[Change]) -> str:
    """A table for a terminal, one line a change. A path is never cut, so it can become a rule."""
    if not changes:
        return ""
    rows = []
    for change in changes:
        values = from_difference(change.expected, change.actual, _COLUMN)
        rows.append((change.kind, _printable(change.path), *map(_cell, values)))
    return table(rows, ("KIND", "PATH", "EXPECTED", "ACTUAL"))


def rules_to_hide(changes: Sequence[Change]) -> list[str]:
    """A few ignore rules for the values that changed, each for every item of a list."""
    paths = (change.path for change in changes if change.kind == "changed")
    rules = dict.fromkeys(
        re.sub(r"\[\d+\](?=/|$)", "", re.sub(r"(?<=/)\d+(?=/|$)", "*", path)) for path in paths
    )
    return [rule for rule in rules if rule.strip("/*")][:_SUGGESTED_RULES]


def _cell(value: str | None) -> str:
    if value is None:
        return "-"
    return _printable(value if len(value) <= _COLUMN else value[: _COLUMN - 1] + "…") or "(empty)"


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
