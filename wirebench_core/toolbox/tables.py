"""Plain text for terminals."""

from collections.abc import Iterable, Sequence

__all__ = ["counted", "table"]


def table(rows: Iterable[Sequence[object]], heading: Sequence[str] = ()) -> str:
    """Align rows in columns, each row on one line. None is an empty cell."""
    lines = [[_cell(value) for value in row] for row in ([heading, *rows] if heading else rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _cell(value: object) -> str:
    return "" if value is None else " ".join(str(value).splitlines())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
