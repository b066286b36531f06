"""The codec of one operation, and a form of XML in which equal meanings are equal."""

from decimal import Decimal

from lxml import etree

from wirebench_core.model.exchange import Message
from wirebench_soap.binding import Binding
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.messages import Content, read_message, write_message
from wirebench_soap.codec.reader import Reader
from wirebench_soap.versions import VERSIONS
from wirebench_soap.xsd.catalog import Catalog

XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"


class Codec:
    def __init__(self, contract, operation, direction="request"):
        self.binding = Binding.of(contract, operation)
        self.payload = getattr(self.binding, direction)
        self._catalog = Catalog.of(contract)

    def write(self, value):
        return write_message(self._catalog, VERSIONS[self.binding.version], self.payload, value)

    def read(self, text):
        content = Content.of(Envelope.of(Message.of_text(text)), self.payload, self._catalog)
        reader = Reader(self._catalog, encoded=self.payload.encoded)
        return read_message(content, self.payload, reader)


def meaning(node):
    """An element without its prefixes and its indentation."""
    if isinstance(node, str):
        node = etree.fromstring(node.encode())
    attributes = dict(node.attrib)
    if XSI_TYPE in attributes:
        prefix, _, local = attributes[XSI_TYPE].rpartition(":")
        attributes[XSI_TYPE] = (node.nsmap.get(prefix or None), local)
    children = list(node.iterchildren(etree.Element))
    texts = [node.text or "", *(child.tail or "" for child in children)]
    if children and not "".join(texts).strip():
        texts = []
    return node.tag, attributes, texts, [meaning(child) for child in children]


def same_arguments(given, read):
    """An empty list has no XML, and a number may be given as a string."""
    if isinstance(given, dict) and isinstance(read, dict):
        keys = {key for key in given | read if [given.get(key, []), read.get(key, [])] != [[], []]}
        if given.get("soap_headers") == {}:
            keys.discard("soap_headers")
        return all(k in given and k in read and same_arguments(given[k], read[k]) for k in keys)
    if isinstance(given, list) and isinstance(read, list):
        return len(given) == len(read) and all(map(same_arguments, given, read))
    if isinstance(given, str) and type(read) in (int, Decimal):
        return given == str(read)
    return given == read and isinstance(given, bool) == isinstance(read, bool)
