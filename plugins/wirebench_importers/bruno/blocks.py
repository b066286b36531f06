"""The syntax of a `.bru` file: named blocks of rows, of list items or of text."""

import re
from collections.abc import Iterator
from textwrap import dedent

from msgspec import Struct

from wirebench_importers.saved import Variable, broken

_START = re.compile(r"([A-Za-z][\w:-]*)\s*([{\[])\s*([}\]])?\s*")
_ROW = re.compile(r"""(~?)(?:"((?:[^"\\]|\\.)*)"|([^:]*?))\s*:\s*(.*)""", re.S)
_ANNOTATION = re.compile(r"@(\w+)(?:\((.*)\))?", re.S)
_FENCE = "'''"
_TYPES = ("number", "boolean", "object")


class Block(Struct, frozen=True):
    file: str
    line: int
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n".join(line.removeprefix("  ") for line in self.lines)

    @property
    def names(self) -> list[str]:
        """The items of a list."""
        names = (name.strip() for line in self.lines for name in line.split(","))
        return [name for name in names if name and not name.startswith("@")]

    @property
    def values(self) -> dict[str, str]:
        return {row.name: row.value for row in self.rows if row.enabled}

    @property
    def rows(self) -> list[Variable]:
        rows = []
        notes: dict[str, str] = {}
        for number, entry in self._entries():
            if note := _ANNOTATION.fullmatch(entry):
                notes[note[1]] = _unfenced(note[2] or "").strip("\"'")
            elif row := _ROW.fullmatch(entry):
                name = row[3] if row[2] is None else row[2].replace('\\"', '"')
                kind = next((each for each in _TYPES if each in notes), "string")
                value, description = _unfenced(row[4]), notes.get("description")
                rows.append(Variable(name, value, not row[1], description, type=kind))
                notes = {}
            else:
                raise broken(f"{self.file}, line {number}", "Expected 'name: value'")
        return rows

    def _entries(self) -> Iterator[tuple[int, str]]:
        """Each row with its line. A value in fences, or a list, spans several."""
        lines = enumerate(self.lines, self.line + 1)
        for number, line in lines:
            entry = [line.strip()]
            is_list = re.fullmatch(r"tags:\s*\[", entry[0])
            is_fenced = entry[0].endswith(_FENCE) and entry[0].count(_FENCE) == 1
            if end := "]" if is_list else _FENCE if is_fenced else "":
                for _, more in lines:
                    entry.append(more)
                    if end in more:
                        break
                else:
                    raise broken(f"{self.file}, line {number}", f"This value has no closing {end}")
            if entry[0]:
                yield number, "\n".join(entry).strip()


def _unfenced(value: str) -> str:
    inside, fence, after = value.removeprefix(_FENCE).rpartition(_FENCE)
    if not (fence and value.startswith(_FENCE)):
        return value
    return dedent(inside.removeprefix("\n")).rstrip(" ").removesuffix("\n") + after


def blocks_in(text: str, file: str) -> dict[str, Block]:
    """By name. A block ends at the first bracket that starts a line."""
    blocks: dict[str, Block] = {}
    lines = enumerate(re.split(r"\r?\n", text), 1)
    for number, line in lines:
        if not line.strip() or line.startswith("color:"):
            continue
        if not (start := _START.fullmatch(line.strip())):
            raise broken(f"{file}, line {number}", "Expected a block, such as 'get {'")
        block = blocks.setdefault(start[1], Block(file, number, []))
        end = "}" if start[2] == "{" else "]"
        if start[3]:
            continue
        for _, inner in lines:
            if inner.rstrip() == end:
                break
            block.lines.append(inner)
        else:
            raise broken(f"{file}, line {number}", f"'{start[1]}' has no closing {end}")
    return blocks
