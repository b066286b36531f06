"""OpenAPI's parameter styles, which are those of RFC 6570 and a few more."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.codecs.shapes import scalar_text
from wirebench_rest.wire import Style, kind_of

Escape: TypeAlias = Callable[[str], str]
"""Makes a name or a value safe for its place. The delimiters between values do not pass it."""

DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def pairs(name: str, value: Json, style: Style, escape: Escape) -> list[tuple[str, str]]:
    """The names and texts of a value in a query, a form or a cookie. Null gives none."""
    value = _flattened(value, style)
    if style.style == "deepObject":
        found = list(_deep(name, value))
    elif not isinstance(value, dict | list):
        found = [(name, value)]
    elif not style.explode:
        return [(escape(name), _joined(value, style, escape))] if value else []
    elif isinstance(value, list):
        found = [(name, item) for item in value]
    else:
        found = [(key, item) for key, member in value.items() for item in as_list(member)]
    return [(escape(key), escape(scalar_text(item))) for key, item in found if item is not None]


def single(name: str, value: Json, style: Style, escape: Escape) -> str:
    """The text of a value in a path or a header."""
    value = _flattened(value, style)
    if style.style == "matrix":
        found = pairs(name, value, style, escape)
        return "".join(f";{key}={text}" if text else f";{key}" for key, text in found)
    prefix = "." if style.style == "label" else ""
    if not isinstance(value, dict | list):
        return "" if value is None else prefix + escape(scalar_text(value))
    if not style.explode:
        return prefix + _joined(value, style, escape)
    found = pairs(name, value, style, escape)
    texts = [text if isinstance(value, list) else f"{key}={text}" for key, text in found]
    return prefix + (prefix or ",").join(texts)


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _flattened(value: Json, style: Style) -> Json:
    """A value that is written in a media type is one text to its style."""
    if style.content_type is None or value is None:
        return value
    return jsontext.dump(value) if kind_of(style.content_type) == "json" else scalar_text(value)


def _joined(value: Json, style: Style, escape: Escape) -> str:
    if isinstance(value, dict):
        value = [item for member in value.items() if member[1] is not None for item in member]
    delimiter = DELIMITERS.get(style.style)
    texts = (escape(scalar_text(item)) for item in value if item is not None)
    return (escape(delimiter) if delimiter else ",").join(texts)


def _deep(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    """The specification stops at one level. Deeper ones follow PHP, Rails and Stripe."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _deep(f"{name}[{key}]", member)
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from _deep(f"{name}[{at if isinstance(item, dict | list) else ''}]", item)
    else:
        yield name, value
