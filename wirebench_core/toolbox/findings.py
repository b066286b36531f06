"""What schema checks and comparisons return. Plugins import these from `model.findings`."""

from decimal import Decimal
from typing import Literal

from wirebench_core.toolbox.media import Format
from wirebench_core.toolbox.records import Record


class Problem(Record, frozen=True, kw_only=True):
    """One way in which a message violates its schema."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    line: int | None = None
    column: int | None = None
    path: str | None = None
    """A JSON Pointer, or an XML path of local names as in `Change.path`."""


class Change(Record, frozen=True, kw_only=True):
    """One difference. Values are whole here, and cut only after redaction."""

    kind: Literal["changed", "added", "removed"]
    path: str
    expected: str | None = None
    actual: str | None = None


class Rules(Record, frozen=True, kw_only=True):
    """What a comparison overlooks. Each string is a path rule, such as `/items/*/id`."""

    ignore: tuple[str, ...] = ()
    unordered: tuple[str, ...] = ()
    tolerance: dict[str, Decimal] = {}


class Diff(Record, frozen=True, kw_only=True):
    """The answer of `wirebench_diff`."""

    format: Format
    changes: tuple[Change, ...]
    ignored: int
    error: str | None = None
    """Why the bodies were compared as text."""
    warnings: tuple[str, ...] = ()
    """Rules that hide everything, or nothing."""
