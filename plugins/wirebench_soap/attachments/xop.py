"""XOP: an element's base64 content, moved to a MIME part and referred to by `cid:`."""

from base64 import b64encode
from urllib.parse import quote, unquote

from lxml import etree

from wirebench_core.toolbox.xmltext import Element
from wirebench_soap import names

MEDIA_TYPE = "application/xop+xml"


def spellings(reference: str) -> tuple[str, ...]:
    """The content ids that a `cid:` URL may mean. Some senders do not percent-encode it."""
    scheme, _, written = reference.strip().partition(":")
    return (unquote(written), written) if scheme.lower() == "cid" else ()


def refer(element: Element, content_id: str) -> None:
    element.text = None
    href = f"cid:{quote(content_id, safe='@')}"
    etree.SubElement(element, names.XOP_INCLUDE, href=href, nsmap={"xop": names.XOP})


def inline(element: Element, content: bytes) -> None:
    del element[:]
    element.text = b64encode(content).decode()
