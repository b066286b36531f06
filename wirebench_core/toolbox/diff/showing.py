"""Changes as people see them. Redact first: a cut could split a secret."""

import re
from collections.abc import Sequence

from wirebench_core.model.findings import Change
from wirebench_core.toolbox.tables import table

SHOWN_UNITS = 200
"""The length of a value in a result, in UTF-16 code units."""

_COLUMN = 48
_LEAD_IN = 12
_SUGGESTED_RULES = 8
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def clip(change: Change) -> Change:
    """Cut each value that is longer than a result shows."""
    return Change(
        kind=change.kind,
        path=change.path,
        expected=change.expected and _clipped(change.expected),
        actual=change.actual and _clipped(change.actual),
    )


def _clipped(text: str) -> str:
    units = text[: SHOWN_UNITS + 1].encode("utf-16-le", "replace")
    if len(units) <= 2 * SHOWN_UNITS:
        return text
    return units[: 2 * SHOWN_UNITS].decode("utf-16-le", "ignore") + "…"


def render_changes(changes: Sequence[Change]) -> str:
    """A table for a terminal, one line a change. A path is never cut, so it can become a rule."""
    if not changes:
        return ""
    rows = [(change.kind, _printable(change.path), *_cells(change)) for change in changes]
    return table(rows, ("KIND", "PATH", "EXPECTED", "ACTUAL"))


def rules_to_hide(changes: Sequence[Change]) -> list[str]:
    """A few ignore rules for the values that changed, each for every item of a list."""
    paths = (change.path for change in changes if change.kind == "changed")
    rules = dict.fromkeys(
        re.sub(r"\[\d+\](?=/|$)", "", re.sub(r"(?<=/)\d+(?=/|$)", "*", path)) for path in paths
    )
    return [rule for rule in rules if rule.strip("/*")][:_SUGGESTED_RULES]


def _cells(change: Change) -> tuple[str, str]:
    """Long values are shown from shortly before the place where they part."""
    expected, actual = change.expected, change.actual
    if expected and actual and max(len(expected), len(actual)) > _COLUMN:
        pairs = enumerate(zip(expected, actual, strict=False))
        shortest = min(len(expected), len(actual))
        shared = next((index for index, (old, new) in pairs if old != new), shortest)
        if shared > _COLUMN - _LEAD_IN:
            expected = "…" + expected[shared - _LEAD_IN :]
            actual = "…" + actual[shared - _LEAD_IN :]
    return _cell(expected), _cell(actual)


def _cell(value: str | None) -> str:
    if value is None:
        return "-"
    return _printable(value if len(value) <= _COLUMN else value[: _COLUMN - 1] + "…") or "(empty)"


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
