"""The documents of a WSDL, with the mock as their only address."""

from lxml import etree

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Document, Source
from wirebench_core.model.mocking import Links, Reply
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.xmlnames import qualified
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.mocking.replies import reply_of

ROOT_QUERY = "wsdl"
_PORT = qualified(names.WSDL, "port")


def published(source: Source, url: str) -> dict[str, Reply]:
    """Each document, by the query that asks for it."""
    links = Links(source)
    replies = {}
    for number, document in enumerate(links.documents):
        try:
            root = xmltext.parse(document.content)
        except UsageError:
            continue
        _relink(root, document, links, url)
        for port in root.iter(_PORT):
            for address in port.iterchildren("{*}address"):
                address.set("location", url)
            for address in port.iterfind("{*}EndpointReference/{*}Address"):
                address.text = url
        content = etree.tostring(root, encoding="utf-8", xml_declaration=True)
        replies[_query(number)] = reply_of(200, "1.1", content.decode())
    return replies


def _relink(root: Node, document: Document, links: Links, url: str) -> None:
    for node in root.iter("{*}import", "{*}include", "{*}redefine"):
        key = "schemaLocation" if "schemaLocation" in node.attrib else "location"
        reference = node.get(key, "").strip().partition("#")[0]
        if reference and (number := links.number(reference, document)) is not None:
            node.set(key, f"{url}?{_query(number)}")


def _query(number: int) -> str:
    return f"document={number}" if number else ROOT_QUERY
