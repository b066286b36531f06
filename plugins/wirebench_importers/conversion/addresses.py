"""Splits a URL into the base, path, path parameters and query of a saved request."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from wirebench_core.toolbox.templates import PLACEHOLDER
from wirebench_importers.saved import Row

_PIECE = r"(?:\$\{[^}]*\}|[^%s])*"
_URL = re.compile(
    rf"(?P<base>(?:[^/?#]*://)?{_PIECE % '/?#'})(?P<path>{_PIECE % '?#'})"
    rf"(?:\?(?P<query>{_PIECE % '#'}))?"
)
_BRACES = re.compile(rf"({PLACEHOLDER.pattern})|[{{}}]")


def split(url: str, values: Mapping[str, str]) -> tuple[str, str, str]:
    """The base, the path and the query. `values` are those of the variables, if they are known."""
    url = url.strip()
    parts = _URL.match(url)
    assert parts, "each part may be empty"
    base = parts["base"]
    first = PLACEHOLDER.match(base)
    start = values.get(first[1] or "", "") if first else base
    # The other tools take `localhost:8080` for an address.
    if start and "://" not in base + start and not start.startswith(("$", "{", "<")):
        base = f"http://{base}"
    return base, parts["path"], parts["query"] or ""


def usual_base(urls: Iterable[tuple[str, str, str]]) -> str:
    """A base that comes from a response cannot be that of a whole API."""
    bases = Counter(
        base for base, path, _ in urls if (path or "://" in base) and "${#Sequence#" not in base
    )
    return max(bases, key=lambda base: bases[base], default="")


def with_parameters(path: str, parameters: Iterable[Row]) -> str:
    """`:id` becomes `{id}`. Any other brace is encoded, or it would be taken for a parameter."""
    path = _BRACES.sub(lambda found: found[1] or f"%{ord(found[0]):X}", path)
    for row in parameters:
        if row.name and row.enabled:
            own = f"{{{row.name}}}".replace("\\", "\\\\")
            path = re.sub(rf"(?<=[/('=]):{re.escape(row.name)}(?![\w-])", own, path)
    return path


def query_rows(query: str) -> list[Row] | None:
    """None if rows would send something else: they encode a `+`, and drop the `=` of no value."""
    fields = [field.partition("=") for field in query.split("&")] if query else []
    if "+" in query or any(not name or (equals and not value) for name, equals, value in fields):
        return None
    return [Row(name, value) for name, _, value in fields]
