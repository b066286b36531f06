"""Fills `{{name}}` with a request's values, so that each stays one value wherever it lands."""

import html
import re
from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias
from urllib.parse import quote

from msgspec import UNSET

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.media import Format
from wirebench_mock.values import Value

Escape: TypeAlias = Callable[[Value | None], str]

_NAME = r"\{\{\s*(?P<name>[^{}\s\"<>]+)\s*\}\}"
_TOKENS = {
    "json": re.compile(_NAME + r'|\\.|(?P<mark>")'),
    "xml": re.compile(_NAME + r"|(?P<mark><!\[CDATA\[|\]\]>)"),
    "text": re.compile(_NAME),
}
_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_IN_HEADER = re.compile(r"[^\t -~]+")


class Template:
    """A `{{name}}` that is none of `names` is left as it is."""

    def __init__(self, text: str, names: Collection[str], body: Format = "text") -> None:
        self._slots: list[tuple[str, str, Escape]] = []
        start, is_inside = 0, False
        for token in _TOKENS[body].finditer(text) if names else ():
            if token.lastgroup == "mark":
                is_inside = not is_inside if body == "json" else token[0] != "]]>"
            elif token["name"] in names:
                escape = _ESCAPES[body, is_inside]
                self._slots.append((text[start : token.start()], token["name"], escape))
                start = token.end()
        self._end = text[start:]

    def fill(self, values: Mapping[str, Value | None]) -> str:
        filled = (before + escape(values[name]) for before, name, escape in self._slots)
        return "".join(filled) + self._end


def header_text(text: str) -> str:
    """What a header cannot carry, such as a line break, is percent-encoded."""
    return _NOT_IN_HEADER.sub(lambda found: quote(found[0]), text.strip())


def _as_text(value: Value | None) -> str:
    return value.text if value else ""


def _in_json_string(value: Value | None) -> str:
    return jsontext.escape_string(_as_text(value))


def _as_json(value: Value | None) -> str:
    if value is None:
        return "null"
    if value.json is not UNSET:
        return jsontext.dump(value.json)
    return value.text if _JSON_LITERAL.fullmatch(value.text) else jsontext.dump(value.text)


def _in_markup(value: Value | None) -> str:
    return html.escape(_NOT_IN_XML.sub("\ufffd", _as_text(value))).replace("\r", "&#13;")


def _in_cdata(value: Value | None) -> str:
    """Outside the section, no value can end it, alone or with the text beside it."""
    return f"]]>{_in_markup(value)}<![CDATA["


_ESCAPES: dict[tuple[Format, bool], Escape] = {
    ("text", False): _as_text,
    ("json", False): _as_json,
    ("json", True): _in_json_string,
    ("xml", False): _in_markup,
    ("xml", True): _in_cdata,
}
