"""The parts of an envelope that was received."""

from lxml import etree
from msgspec import Struct

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox import media, xmltext
from wirebench_core.toolbox.xmlnames import qualified
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.versions import VERSIONS, Version

_BY_TAG = {version.tag("Envelope"): version for version in VERSIONS.values()}
_FAULTS = {version.tag("Fault") for version in VERSIONS.values()}
_IS_ROOT = qualified(names.ENCODING_11, "root")


class Envelope(Struct, frozen=True):
    version: Version
    root: Node
    body: Node
    headers: list[Node]

    @classmethod
    def of(cls, message: Message) -> "Envelope":
        """Raises `invalid-xml` or `not-soap`."""
        root = message.xml
        version = _BY_TAG.get(str(root.tag))
        if version is None:
            raise UsageError("not-soap", f"Its root element is {root.tag!s}, not a SOAP Envelope.")
        body = None
        headers: list[Node] = []
        for child in root:
            if child.tag == version.tag("Body") and body is None:
                body = child
            elif child.tag == version.tag("Header"):
                headers += child.iterchildren(etree.Element)
        if body is None:
            raise UsageError("not-soap", "Its Envelope has no Body.")
        return cls(version, root, body, headers)

    @classmethod
    def within(cls, message: Message) -> "Envelope | None":
        """None if the message is not SOAP."""
        try:
            return cls.of(message)
        except UsageError:
            return None

    @property
    def fault(self) -> Node | None:
        """Handwritten servers give it the other version's namespace, or none."""
        for node in self.body.iterchildren("{*}Fault"):
            if node.tag in _FAULTS or (node.tag == "Fault" and node.find("faultcode") is not None):
                return node
        return None

    @property
    def first(self) -> Node | None:
        """The Body's first element, apart from values that are there to be referred to."""
        elements = self.body.iterchildren(etree.Element)
        roots = (node for node in elements if node.get(_IS_ROOT) != "0")
        return min(roots, key=lambda node: "id" in node.attrib, default=None)


def rewritten(message: Message, root: Node) -> Message:
    """A received message with another envelope, in UTF-8."""
    name = media.media_type(message.content_type).name or "text/xml"
    return Message.of_text(xmltext.dump(root), f"{name}; charset=utf-8", message.headers)
