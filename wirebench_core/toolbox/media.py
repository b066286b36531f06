"""Media types, and the text of a body."""

import codecs
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from wirebench_core.toolbox.jsontext import Json
    from wirebench_core.toolbox.xmltext import Element

__all__ = [
    "FORM",
    "TOKEN",
    "Format",
    "codec_of",
    "encoding_of",
    "format_of",
    "media_type",
    "text_of",
]

Format = Literal["json", "xml", "text"]

FORM = "application/x-www-form-urlencoded"

TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
"""What RFC 9110 allows as a method, or as the name of a header or of a parameter."""

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_XML_DECLARATION = re.compile(rb"\s*<\?xml[^>]*?encoding\s*=\s*[\"']([\w.-]+)")
_FIRST_CHARACTER = re.compile(r"\s*(\S)")
_NOT_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")
"""Codecs that can yield half a character, or take quadratic time."""
_READ_MORE_EXACTLY_BY_PYTHON = ("windows-1252", "utf-16le", "replacement", "x-user-defined")
"""The web merges several labels into each of these, which would be wrong for what we write."""
_WINDOWS_1252 = {
    byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)
}
"""What servers mean by the bytes that are control characters in Latin-1, such as 0x80 for €."""
_BINARY = re.compile(r"(image|audio|video|font)/(?!.*xml)|application/(pdf|zip|gzip)$")


class Body(Protocol):
    """What a comparison or a query reads of a message. `json` and `xml` raise on bad syntax."""

    @property
    def body(self) -> bytes: ...
    @property
    def content_type(self) -> str: ...
    @property
    def text(self) -> str | None: ...
    @property
    def json(self) -> "Json": ...
    @property
    def xml(self) -> "Element": ...


class MediaType(NamedTuple):
    name: str
    """Lower case, without parameters; empty if there was none."""
    parameters: dict[str, str]

    @property
    def is_json(self) -> bool:
        return self.name.endswith(("/json", "+json"))

    @property
    def is_xml(self) -> bool:
        return self.name.endswith(("/xml", "+xml"))


@lru_cache(maxsize=256)
def media_type(content_type: str) -> MediaType:
    """Split a Content-Type header."""
    if ";" not in content_type:
        return MediaType(content_type.strip().lower(), {})
    from email.message import Message
    from email.utils import collapse_rfc2231_value

    header = Message()
    header["content-type"] = content_type
    (name, _), *parameters = header.get_params() or [("", "")]
    return MediaType(
        name.lower(), {key.lower(): collapse_rfc2231_value(value) for key, value in parameters}
    )


def encoding_of(content: bytes, content_type: str = "") -> str:
    """A byte order mark wins, then the header's charset, then an XML declaration, then UTF-8."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return encoding
    if charset := media_type(content_type).parameters.get("charset"):
        return charset
    declared = _XML_DECLARATION.match(content)
    return declared[1].decode() if declared else "utf-8"


@lru_cache(maxsize=64)
def codec_of(charset: str) -> str:
    """Python's codec for a label, as the web uses it: `Shift_JIS` is Microsoft's larger set."""
    if charset.lower() == "utf-8":
        return "utf-8"
    import webencodings

    known = webencodings.lookup(charset)
    if known is None or known.name in _READ_MORE_EXACTLY_BY_PYTHON:
        return codecs.lookup(charset.lower().removeprefix("x-")).name
    return "gb18030" if known.name == "gbk" else str(known.codec_info.name)


def text_of(content: bytes, content_type: str = "") -> str | None:
    """Decode a body; None if it is binary, or is not in the encoding that it claims."""
    if _BINARY.match(media_type(content_type).name):
        return None
    try:
        codec = codec_of(encoding_of(content, content_type))
        if codec in ("ascii", "iso8859-1", "cp1252"):
            text = content.decode("latin-1").translate(_WINDOWS_1252)
        else:
            text = content.decode("ascii" if codec in _NOT_CHARSETS else codec)
    except (ValueError, LookupError):
        return None
    return None if "\0" in text else text


def format_of(text: str) -> Format:
    """What a text looks like, going by its first character that is not blank."""
    first = _FIRST_CHARACTER.match(text)
    if first and first[1] in "{[":
        return "json"
    return "xml" if first and first[1] == "<" else "text"
