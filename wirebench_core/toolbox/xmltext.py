"""XML that cannot reach outside its own bytes: no external entity, no DTD load, no network."""

import threading
from typing import TypeAlias

from lxml import etree

from wirebench_core.errors import UsageError

__all__ = ["Element", "dump", "parse"]

Element: TypeAlias = etree.Element


def parser(encoding: str | None = None, *, recover: bool = False) -> etree.XMLParser:
    """A new safe parser. One is not shared between threads, where it would be a bottleneck."""
    # huge_tree admits text nodes over 10 MB; libxml2 still stops entity amplification.
    return etree.XMLParser(
        encoding=encoding,
        resolve_entities="internal",
        no_network=True,
        huge_tree=True,
        recover=recover,
    )


class _Parsers(threading.local):
    def __init__(self) -> None:
        self.for_text = parser("utf-8")
        self.for_bytes = parser()


_parsers = _Parsers()


def parse(content: str | bytes) -> Element:
    """Read XML, or refuse it with `invalid-xml`. Bytes are decoded as the document declares."""
    if isinstance(content, str):
        data, encoding = content.lstrip("\ufeff \t\r\n").encode(errors="surrogatepass"), "utf-8"
    else:
        data, encoding = content.lstrip(b" \t\r\n"), None
    try:
        return etree.fromstring(data, _parsers.for_text if encoding else _parsers.for_bytes)
    except etree.XMLSyntaxError as error:
        if error.code != etree.ErrorTypes.WAR_NS_URI:
            raise _malformed(error.msg) from None
    return _parse_with_any_namespace(data, encoding)


def _parse_with_any_namespace(data: bytes, encoding: str | None) -> Element:
    """XML allows a namespace that is no URI, such as `My Service`, and real services have them."""
    lenient = parser(encoding, recover=True)
    root = etree.fromstring(data, lenient)
    for entry in lenient.error_log.filter_from_errors():
        if entry.type != etree.ErrorTypes.WAR_NS_URI:
            raise _malformed(f"{entry.message}, line {entry.line}, column {entry.column}")
    return root


def parse_html(text: str) -> Element:
    """Read a page as leniently as a browser does. A text with no markup is `invalid-xml`."""
    root = None
    if text.lstrip("\ufeff \t\r\n").startswith("<"):
        lenient = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True)
        root = etree.fromstring(text.encode(errors="replace"), lenient)
        if fatal := lenient.error_log.filter_from_fatals():
            raise _malformed(fatal[0].message)
    if root is None:
        raise UsageError("invalid-xml", "The body is not HTML.")
    return root


def _malformed(cause: str | None) -> UsageError:
    return UsageError("invalid-xml", f"XML is malformed: {cause}")


def dump(element: Element) -> str:
    return etree.tostring(element, encoding="unicode", with_tail=False)
