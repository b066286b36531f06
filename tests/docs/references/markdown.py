"""What the generated pages share."""

from pathlib import Path

ROOT = Path(__file__).parents[3]
DOCS = ROOT / "docs"


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def table(heads, rows):
    lines = ["| " + " | ".join(map(cell, row)) + " |" for row in (heads, *rows)]
    return [lines[0], "|" + "---|" * len(heads), *lines[1:], ""] if rows else []
