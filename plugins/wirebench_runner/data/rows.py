"""Reads a data file as rows of text, by column name."""

from pathlib import Path

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import files, jsontext, media
from wirebench_runner.data.spreadsheet import read_csv

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


def read_rows(path: str, encoding: str | None) -> list[dict[str, str]]:
    """At least one row. A value keeps the text that the file has, so `007` stays `007`."""
    suffix = Path(path).suffix.lower()
    if suffix in _WORKBOOKS:
        raise UsageError("data-invalid", f"{path} is a workbook. Save its sheet as CSV UTF-8.")
    text = _decoded(path, encoding)
    is_json = suffix == ".json" or (suffix != ".csv" and text.lstrip().startswith(("[", "{")))
    try:
        rows = _read_json(text) if is_json else read_csv(text)
    except UsageError as error:
        raise UsageError("data-invalid", f"{path}: {error.message}") from None
    if not rows:
        raise UsageError("data-invalid", f"{path} has no row of values. Add at least one.")
    return rows


def _decoded(path: str, encoding: str | None) -> str:
    """A code page is never guessed: the same bytes are other letters in each."""
    text = media.text_of(files.read_bytes(path), f"text/plain; charset={encoding or 'UTF-8'}")
    if text is None:
        raise UsageError(
            "data-invalid",
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8 (in Excel, 'CSV UTF-8'), "
            "or name its encoding, as in --data-encoding windows-1252.",
        )
    return text


def _read_json(text: str) -> list[dict[str, str]]:
    document = jsontext.parse(text) if text.strip() else []
    if not isinstance(document, list):
        raise UsageError("data-invalid", 'Write a list of rows, as in [{"name": "Ada"}].')
    for number, row in enumerate(document, start=1):
        if not isinstance(row, dict):
            raise UsageError("data-invalid", f'Row {number} is not an object like {{"id": 1}}.')
    return [{name: jsontext.as_text(value) for name, value in row.items()} for row in document]
