"""Finds credentials by their look, in text that is not a whole JSON or XML document.

A name is matched first, and its value only if the name is a credential's. So one field can stand
inside another's value, and no stretch of text is read more than a few times.
"""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote_plus

from wirebench_core.redaction.forms import Span, without
from wirebench_core.redaction.names import Names

Hide = Callable[[str], bool]
"""Gets each credential that was found, and says whether to mask it."""

_Field = tuple[str, str]
"""The pattern of a name, and that of the value which follows. Each has it in its last group."""

_NAME = r"([\w-]{1,64}+)"
_PAIR = (
    r"(?<![\w%-])([\w%-]{1,64}+)\]?=",
    r"((?:[^&#\s\"'<>;\\]|(?<!=)'(?=\w)|\\(?![\"nr]))++)",
)
_FIELDS = (
    (rf'"{_NAME}"\s*+:', r'\s*+(?:"((?:[^"\\]|\\.)++)|(-?\d[\d.]*+))'),
    (rf'\\"{_NAME}\\"\s*+:', r'\s*+\\"((?:[^"\\]|\\\\\\"|\\[^"])++)'),
    (rf"'{_NAME}'\s*+:", r"\s*+'((?:[^'\\]|\\.)++)"),
    (
        rf"<(?:[\w.-]{{1,64}}+:)?{_NAME}(?:\s[^<>]*+)?(?<!/)>",
        r"(?s)\s*+<!\[CDATA\[(.*?)(?:\]\]>|\Z)|([^<]++)",
    ),
    (rf"[\s:]{_NAME}=(?=[\"'])", r"\"([^<\"]*+)|'([^<']*+)"),
    (rf'; name="{_NAME}"', r"(?:[^\r\n]{0,256}+\r\n){1,4}?\r\n([^\r]++)"),
    _PAIR,
)
_HEADER_LINE = r"\r\n([\w-]{1,64}+): *+([^\r\n]++)"
_USER_INFO = (r"://([^/?#:@\s]*+):", r"([^/?#\s]+)@")


def mask_fields(text: str, names: Names, hide: Hide) -> str:
    """Mask values that look like JSON, XML, multipart or form fields with a credential's name."""
    for field in _FIELDS:
        text = without(text, _values(field, text, names.is_field, hide))
    return text


def mask_headers(text: str, names: Names, hide: Callable[[str, str], bool]) -> str:
    """Mask the credential headers of a multipart body's parts. `hide` gets the name too."""
    lines = (line for line in re.finditer(_HEADER_LINE, text) if names.is_header(line[1]))
    return without(text, (line.span(2) for line in lines if hide(line[1], line[2])))


def mask_url(text: str, names: Names, hide: Hide) -> str:
    """Mask the password and the credential parameters of the URLs in a text."""
    if "@" in text:
        text = without(text, _values(_USER_INFO, text, lambda name: True, hide))
    if "=" in text and (query := re.search("[?#]", text)):
        text = without(text, _values(_PAIR, text, names.is_query, hide, query.end()))
    return text


def _values(
    field: _Field, text: str, is_credential: Callable[[str], bool], hide: Hide, start: int = 0
) -> Iterator[Span]:
    name_pattern, value_pattern = map(re.compile, field)
    for name in name_pattern.finditer(text, start):
        if name.start() < start or not is_credential(_last_part(name[1])):
            continue
        if (value := value_pattern.match(text, name.end())) and (group := value.lastindex):
            start = value.end()
            if hide(value[group]):
                yield value.span(group)


def _last_part(name: str) -> str:
    """In `user[password]`, percent-encoded, the last part is the name."""
    return unquote_plus(name).rstrip("]").rpartition("[")[2] if "%" in name else name
