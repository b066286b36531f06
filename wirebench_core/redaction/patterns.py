"""Finds named values in text that is not a whole JSON or XML document.

A name is matched first, and its value only if the name hints at a credential. So one field can
stand inside another's value, and no stretch of text is read more than a few times.
"""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote_plus

from wirebench_core.redaction.index import Span
from wirebench_core.redaction.policy import Field

_NAME = r"([\w.-]{1,64}+)"
_PAIR = (
    r"(?<![\w%-])([\w%-]{1,64}+)\]?=",
    r"((?:[^&#\s\"'<>;\\]|(?<!=)'(?=\w)|\\(?![\"nr]))++)",
)
_SYNTAXES = (
    ('"', rf'"{_NAME}"\s*+:', r'\s*+(?:"((?:[^"\\]|\\.)++)|(-?\d[\d.]*+))'),
    ("\\", rf'\\"{_NAME}\\"\s*+:', r'\s*+\\"((?:[^"\\]|\\\\\\"|\\[^"])++)'),
    ("'", rf"'{_NAME}'\s*+:", r"\s*+'((?:[^'\\]|\\.)++)"),
    (
        "<",
        rf"<(?:[\w.-]{{1,64}}+:)?(?!redacted>){_NAME}(?:\s[^<>]*+)?(?<!/)>",
        r"(?s)\s*+<!\[CDATA\[(.*?)(?:\]\]>|\Z)|([^<]++(?=</)|[^<\r\n]++)",
    ),
    ("=", rf"(?<![^\s:]){_NAME}=(?=[\"'])", r"\"([^<\"]*+)|'([^<']*+)"),
    ("=", rf'; name="{_NAME}"', r"(?:[^\r\n]{0,256}+\r\n){1,4}?\r\n([^\r]++)"),
    # A header of a multipart body's part, or a line of a YAML or INI file.
    (
        "\n",
        rf"(?m)^[ \t-]{{0,80}}+{_NAME}(?::| ++=) ",
        r" *+(?:\"([^\"\r\n]++)|'([^'\r\n]++)|(?![{\[|>])([^\r\n]++))",
    ),
    ("=", *_PAIR),
)
"""A character that the syntax needs, the pattern of a name, and that of the value after it."""

_REREAD = 256
"""A value up to this long may hold further fields, as in `code=/back?token=...`."""


def fields_in(text: str, is_wanted: Callable[[Field], bool]) -> Iterator[tuple[Span, Field]]:
    """The values that look like JSON, XML, multipart, form or configuration fields."""
    for needed, name, value in _SYNTAXES:
        if needed in text:
            yield from _fields(name, value, text, is_wanted)


def parameters_in(url: str, is_wanted: Callable[[Field], bool]) -> Iterator[tuple[Span, Field]]:
    return _fields(*_PAIR, url, is_wanted)


def _fields(
    name_pattern: str, value_pattern: str, text: str, is_wanted: Callable[[Field], bool]
) -> Iterator[tuple[Span, Field]]:
    done = 0
    for name in re.finditer(name_pattern, text):
        in_query = name.start() > 0 and text[name.start() - 1] in "?&#;"
        field = Field(_last_part(name[1]), place="query" if in_query else "body")
        if name.start() < done or not is_wanted(field):
            continue
        value = re.compile(value_pattern).match(text, name.end())
        if value and value.lastindex:
            done = value.end() if len(value[0]) > _REREAD else done
            yield value.span(value.lastindex), field


def _last_part(name: str) -> str:
    """In `user[password]`, percent-encoded, the last part is the name."""
    return unquote_plus(name).rstrip("]").rpartition("[")[2] if "%" in name else name
