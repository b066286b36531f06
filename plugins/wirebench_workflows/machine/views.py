"""What a text holds. A path may go on into it by the name of a view, as in `/content/(base64)`."""

import base64
import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from msgspec import UNSET

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json


def _decoded(text: str) -> str:
    return base64.b64decode(text.replace("\n", ""), validate=True).decode()


def _rows(text: str) -> list[Json]:
    header, *rows = filter(None, csv.reader(io.StringIO(text.removeprefix("\ufeff")), strict=True))
    return [dict(zip(header, row, strict=True)) for row in rows]


def _parts(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


_VIEWS: dict[str, tuple[str, Callable[[str], Json]]] = {
    "(base64)": (r"(?=.*[A-Z=])[A-Za-z0-9+/\n]{6,}={0,2}\n?", _decoded),
    "(json)": (r"\s*[\[{].*", jsontext.parse),
    "(csv)": (r"\ufeff?[\w ]+(,[\w ]+)+\r?\n.+", _rows),
    "(lines)": (r"[^{\[].*\n.*", str.splitlines),
    "(parts)": (r"[^\s,]+(, ?[^\s,]+)+", _parts),
}
"""By name: what a text looks like if the view is worth trying, and how it is read."""

STEP = re.compile(f"/({'|'.join(map(re.escape, _VIEWS))}).*")
"""The end of a path, from its first view on."""


@lru_cache(maxsize=256)
def read(text: str, view: str | None) -> Json:
    try:
        return _VIEWS[view][1](text) if view in _VIEWS else UNSET
    except (ValueError, csv.Error, UsageError):
        return UNSET


def of(text: str) -> Iterator[tuple[str, Json]]:
    """The views that suit a text, each with what it shows."""
    for view, (pattern, _) in _VIEWS.items():
        if re.fullmatch(pattern, text, re.DOTALL) and (held := read(text, view)) is not UNSET:
            yield view, held
