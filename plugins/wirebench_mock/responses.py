"""Turns a written response into a reply, with `{{name}}` filled from the request's values."""

import html
import re
from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias
from urllib.parse import quote

from msgspec import UNSET

from wirebench_core.checking.comparisons import Found
from wirebench_core.model.contract import Operation
from wirebench_core.model.mocking import Reply, Service
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.media import Format
from wirebench_mock.plans import Response

Escape: TypeAlias = Callable[[Found | None], str]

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
    """A text in which `{{name}}` is filled in, escaped for its place. Other names are left."""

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

    def fill(self, values: Mapping[str, Found | None]) -> str:
        filled = (before + escape(values[name]) for before, name, escape in self._slots)
        return "".join(filled) + self._end


def header_text(text: str) -> str:
    """Percent-encode what a header cannot carry, such as a line break."""
    return _NOT_IN_HEADER.sub(lambda found: quote(found[0]), text.strip())


def _as_text(value: Found | None) -> str:
    return value.text if value else ""


def _in_json_string(value: Found | None) -> str:
    return jsontext.escape_string(_as_text(value))


def _as_json(value: Found | None) -> str:
    if value is None:
        return "null"
    if value.json is not UNSET:
        return jsontext.dump(value.json)
    return value.text if _JSON_LITERAL.fullmatch(value.text) else jsontext.dump(value.text)


def _in_markup(value: Found | None) -> str:
    return html.escape(_NOT_IN_XML.sub("\ufffd", _as_text(value))).replace("\r", "&#13;")


def _in_cdata(value: Found | None) -> str:
    """Put a value between two CDATA sections, so that nothing in it can end one early."""
    return f"]]>{_in_markup(value)}<![CDATA["


_ESCAPES: dict[tuple[Format, bool], Escape] = {
    ("text", False): _as_text,
    ("json", False): _as_json,
    ("json", True): _in_json_string,
    ("xml", False): _in_markup,
    ("xml", True): _in_cdata,
}


class ResponseTemplate:
    def __init__(self, response: Response, operation: Operation, service: Service) -> None:
        self.spec = spec = response.spec
        rows = [(row.name, row.value) for row in spec.headers if row.enabled]
        own_type = next((value for name, value in rows if name.lower() == "content-type"), None)
        self._headers = [
            (name, Template(value, spec.values))
            for name, value in rows
            if name.lower() != "content-type"
        ]
        usual_type = "" if spec.body == "none" else service.content_type(operation, spec.body)
        content_type = own_type or usual_type
        self._type = Template(content_type, spec.values)
        self._body = Template(response.text, spec.values, _format(spec.body, content_type))

    def reply(self, values: Mapping[str, Found | None]) -> Reply:
        content_type, body = encoded(self._body.fill(values), self._type.fill(values))
        headers = [(name, value.fill(values)) for name, value in self._headers]
        if content_type:
            headers.append(("Content-Type", content_type))
        return Reply(self.spec.status, headers, body)


def encoded(text: str, content_type: str) -> tuple[str, bytes]:
    """The Content-Type and the bytes, in the encoding that the type or the text declares."""
    content_type = header_text(content_type)
    name, parameters = media.media_type(content_type)
    try:
        content = text.encode(media.codec_of(media.encoding_of(text[:200].encode(), content_type)))
    except (UnicodeError, LookupError):
        return f"{name}; charset=utf-8", text.encode()
    # HTTP clients take a text with no charset for Latin-1.
    if name.startswith("text/") and "charset" not in parameters and not text.isascii():
        content_type += f"; charset={media.encoding_of(content)}"
    return content_type, content


def _format(body: str, content_type: str) -> media.Format:
    """The format that values are escaped for. For a text body, its Content-Type decides."""
    served = media.media_type(content_type)
    if body == "json" or (body == "text" and served.is_json):
        return "json"
    return "xml" if body == "xml" or served.is_xml or served.name == "text/html" else "text"
