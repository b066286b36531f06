"""Reads a data file as newman does: JSON keeps its types, and a bare number in CSV is a number."""

import re
from itertools import zip_longest
from pathlib import Path

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import files, jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject

_CELL = re.compile(r'[ \t]*+(?:"((?:[^"]++|"")*+)"[ \t]*+|([^,\r\n]*+))(,|\r\n?|\n|\Z)')
_NUMBER = re.compile(r"[-+]?(?:[1-9][0-9]{0,14}|0|[0-9]{1,15}\.[0-9]+)")


def read_data(path: str, encoding: str | None) -> list[JsonObject]:
    content = files.read_bytes(files.typed_path(path))
    text = media.text_of(content, f"text/plain; charset={encoding or 'UTF-8'}")
    try:
        if text is None:
            raise ValueError("Save it as UTF-8 text, or name its encoding with --data-encoding.")
        is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith(("[", "{"))
        rows = jsontext.parse(text) if is_json else _read_csv(text)
        if not (rows and isinstance(rows, list) and all(isinstance(row, dict) for row in rows)):
            raise ValueError('It needs a list of at least one row, as in [{"name": "Ada"}].')
    except (UsageError, ValueError) as error:
        said = error.message if isinstance(error, UsageError) else error
        raise UsageError("data-invalid", f"{path} cannot be used as data. {said}") from None
    return rows


def _read_csv(text: str) -> list[JsonObject]:
    lines: list[list[Json]] = [[]]
    for cell in _CELL.finditer(text):
        quoted, bare, end = cell.groups()
        if bare and bare.startswith('"') and bare.count('"') == 1:
            raise ValueError(f"Close the quote in row {len(lines)}.")
        lines[-1].append(typed(bare.strip()) if quoted is None else quoted.replace('""', '"'))
        if not end:
            break
        if end != ",":
            lines.append([])
    names, *rows = [line for line in lines if line != [""]] or [[]]
    if len(names) == 1 and re.search("[;\t]", str(names[0])):
        raise ValueError("Separate its columns with commas.")
    for number, row in enumerate(rows, 2):
        if any(name == "" != cell for name, cell in zip_longest(names, row, fillvalue="")):
            raise ValueError(f"Row {number} has a value under no name. Put the names in row 1.")
    return [dict(zip(map(str, names), row, strict=False)) for row in rows]


def typed(text: str) -> Json:
    """One that a number would alter, such as `007`, stays text."""
    if not _NUMBER.fullmatch(text):
        return text
    return float(text) if "." in text else int(text)
