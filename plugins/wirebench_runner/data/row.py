"""A row of a data file: its cells by column, and the name that reports and goldens give it."""

from collections.abc import Iterator, Mapping

from wirebench_core.redaction import MIN_SECRET_LENGTH, Redactor
from wirebench_core.toolbox.slugs import Slugs

_NAMING_COLUMNS = ("case", "test", "scenario", "name", "title", "label", "description", "id")
_NAME_CHARACTERS = 60


class DataRow(Mapping[str, str]):
    """A column is also found in another letter case, if only one fits."""

    def __init__(self, cells: dict[str, str], name: str | None, slug: str) -> None:
        self._cells = cells
        self.name = name
        """Fit to show."""
        self.slug = slug
        """Unique in its file; the stem of its goldens."""

    def __getitem__(self, column: str) -> str:
        if column in self._cells:
            return self._cells[column]
        fitting = [name for name in self._cells if name.casefold() == column.casefold()]
        if len(fitting) != 1:
            raise KeyError(column)
        return self._cells[fitting[0]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)


def named_rows(table: list[dict[str, str]], redactor: Redactor) -> list[DataRow]:
    """A golden follows its row's name, so rows can be added and moved.

    Rows that share a name are told apart by their order.
    """
    columns = [column for column in table[0] if not redactor.names.is_field(column)]
    by_case = {column.casefold(): column for column in reversed(columns)}
    column = next((by_case[each] for each in _NAMING_COLUMNS if each in by_case), None)
    column = column or next(iter(columns), None)
    slugs = Slugs()
    rows = []
    for number, cells in enumerate(table, start=1):
        name = _name(cells, column, redactor) if column else None
        rows.append(DataRow(cells, name, slugs.claim(name or f"row {number}")))
    return rows


def _name(cells: dict[str, str], column: str, redactor: Redactor) -> str | None:
    """None if the cell is empty, or holds something that a report would mask."""
    text = cells.get(column, "")
    repeats_credential = any(
        redactor.names.is_field(other)
        for other, value in cells.items()
        if value == text or (len(value) >= MIN_SECRET_LENGTH and value in text)
    )
    if repeats_credential or redactor.masker().finding(text) != text:
        return None
    name = " ".join(text.split())
    return name[: _NAME_CHARACTERS - 1] + "…" if len(name) > _NAME_CHARACTERS else name or None
