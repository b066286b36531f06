"""XML that cannot reach outside its own bytes: no external entity, no DTD load, no network."""

import threading
from typing import TypeAlias

from lxml import etree

from wirebench_core.errors import UsageError

Element: TypeAlias = etree._Element


def parser(encoding: str | None = None) -> etree.XMLParser:
    """A new safe parser. One is not shared between threads, where it would be a bottleneck."""
    # huge_tree admits text nodes over 10 MB; libxml2 still stops entity amplification.
    return etree.XMLParser(
        encoding=encoding, resolve_entities="internal", no_network=True, huge_tree=True
    )


class _Parsers(threading.local):
    def __init__(self) -> None:
        self.for_text = parser("utf-8")
        self.for_bytes = parser()


_parsers = _Parsers()


def parse(content: str | bytes) -> Element:
    """Read XML, or refuse it with `invalid-xml`. Bytes are decoded as the document declares."""
    try:
        if isinstance(content, str):
            return etree.fromstring(content.lstrip("\ufeff \t\r\n").encode(), _parsers.for_text)
        return etree.fromstring(content.lstrip(b" \t\r\n"), _parsers.for_bytes)
    except (etree.XMLSyntaxError, UnicodeEncodeError) as error:
        cause = error.msg if isinstance(error, etree.XMLSyntaxError) else error
        raise UsageError("invalid-xml", f"XML is malformed: {cause}") from None


def dump(element: Element) -> str:
    return etree.tostring(element, encoding="unicode", with_tail=False)


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]
