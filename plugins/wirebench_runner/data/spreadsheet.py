"""CSV as spreadsheets save it: any usual separator, a title on top, blank rows and columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import NamedTuple

from wirebench_core.errors import UsageError

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^\r\n"])"?(?=[\r\n])', re.IGNORECASE)
_ONE_COLUMN = re.compile(r'\s*"?[\w.-]+"? *(?:\r\n|\n|\r)(?![,;\t|]*[\r\n])')
"""A bare name with a value right below it is a header, not a title."""


class _Line(NamedTuple):
    number: int
    cells: list[str]


def read_csv(text: str) -> list[dict[str, str]]:
    if declared := _DECLARED_SEPARATOR.match(text):
        text, separator = text[declared.end() :], declared[1]
    elif _ONE_COLUMN.match(text):
        separator = min(_SEPARATORS, key=text.count)
    else:
        separator = max(_SEPARATORS, key=lambda each: _regular_rows(text, each))
    lines = list(_lines(text, separator))
    if not lines:
        return []
    header, *body = _below_title(lines)
    if header.cells[1:] and all(name.startswith(" ") for name in header.cells[1:]):
        # Typed by hand, as `id, name`: the space is part of the separator.
        header, *body = _below_title(list(_lines(text, separator, spaced=True)))
    names = [name.strip() for name in header.cells]
    for name, count in Counter(names).items():
        if name and count > 1:
            raise _invalid(header.number, f"{count} columns are named '{name}'. Rename them")
    return [_row(names, line) for line in body]


def _lines(text: str, separator: str, *, spaced: bool = False) -> Iterator[_Line]:
    """The rows that hold anything, each with the line on which it starts."""
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=spaced, strict=True)
    number = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield _Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise _invalid(
            number, f"{error}. Check its quotes: one inside a quoted value is written twice"
        ) from None


def _regular_rows(text: str, separator: str) -> int:
    """How many of the first rows this separator splits as it splits the header."""
    sample: list[_Line] = []
    with suppress(UsageError):
        sample.extend(islice(_lines(text, separator), _SAMPLE_ROWS))
    widths = [len(line.cells) for line in _below_title(sample)]
    return widths.count(widths[0]) if widths and widths[0] > 1 else 0


def _below_title(lines: list[_Line]) -> list[_Line]:
    """A title fills one cell, and a header several."""
    for index, line in enumerate(lines):
        if sum(1 for cell in line.cells if cell.strip()) > 1:
            return lines[index:]
    return lines


def _row(names: list[str], line: _Line) -> dict[str, str]:
    if any(absent := names[len(line.cells) :]):
        problem = f"it ends before the column '{next(filter(None, absent))}'"
        raise _invalid(line.number, f"{problem}. Complete the row, or delete it")
    row = {}
    for column, (name, cell) in enumerate(zip_longest(names, line.cells, fillvalue=""), start=1):
        if name:
            row[name] = cell
        elif cell.strip():
            raise _invalid(
                line.number,
                f"column {column} has a value, but no name in the header. "
                "Name it, or quote the value that holds the separator",
            )
    return row


def _invalid(number: int, problem: str) -> UsageError:
    return UsageError("data-invalid", f"line {number}: {problem}.")
