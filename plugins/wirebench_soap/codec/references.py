"""SOAP encoding's shared values: an `href` or `enc:ref` stands for the element with that id."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from lxml import etree

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.xmlnames import qualified
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.codec import markup

GROWTH = 10
COPIES = 50_000
"""References and sparse arrays may make a message GROWTH times its size, and this many elements."""

_ID_12 = qualified(names.ENCODING_12, "id")
_REF_12 = qualified(names.ENCODING_12, "ref")
_ROOT = qualified(names.ENCODING_11, "root")
_OF_A_REFERENCE = ("href", _REF_12, names.XSI_TYPE)
_NAMESPACES = {"enc": names.ENCODING_12}


def reference_of(node: Node) -> str | None:
    """The id that an element refers to. One with content of its own is no reference."""
    href = node.get("href", "")
    written = href if href.startswith("#") else node.get(_REF_12)
    if written is None or len(node) or (node.text or "").strip():
        return None
    return written.removeprefix("#")


class References:
    def __init__(self, root: Node) -> None:
        referring = root.xpath("//*[@href or @enc:ref]", namespaces=_NAMESPACES)
        wanted = set(map(reference_of, referring)) - {None}
        identified = root.xpath("//*[@id or @enc:id]", namespaces=_NAMESPACES) if wanted else ()
        self.targets: dict[str | None, Node] = {
            key: node for node in identified if (key := _id_of(node)) in wanted
        }
        self._left = COPIES + GROWTH * int(root.xpath("count(//*)"))
        self._around: list[Node] = []

    def is_shared(self, node: Node) -> bool:
        return self.targets.get(_id_of(node)) is node

    def is_independent(self, node: Node) -> bool:
        """Whether a child of the Body is there only to be referred to."""
        return node.get(_ROOT) == "0" or self.is_shared(node)

    def attributes_of(self, node: Node, target: Node) -> dict[str, str]:
        """What an element says, with what its target does, less the plumbing of the reference."""
        dropped = (_ROOT, "id", _ID_12) if self.is_shared(target) else (_ROOT,)
        attributes = {tag: text for tag, text in target.items() if tag not in dropped}
        if target is node:
            return attributes
        own = {tag: text for tag, text in node.items() if tag not in _OF_A_REFERENCE}
        return {tag: text for tag, text in (own | attributes).items() if "encodingStyle" not in tag}

    def target(self, node: Node) -> Node:
        return self.targets.get(reference_of(node), node)

    def spend(self, count: int) -> None:
        self._left -= count
        if self._left < 0:
            raise UsageError("too-large", f"Its references expand it over {GROWTH} times.")

    @contextmanager
    def followed(self, node: Node) -> Iterator[Node]:
        """The element that holds a node's value. A reference into a cycle stays a reference."""
        self.spend(1)
        if len(self._around) > limits.NESTING:
            raise UsageError("too-deep", f"It is nested over {limits.NESTING} levels deep.")
        target = self.target(node)
        self._around.append(node if target in self._around else target)
        yield self._around[-1]
        self._around.pop()


def _id_of(node: Node) -> str | None:
    return node.get("id", node.get(_ID_12))


def new_child(
    parent: Node, tag: str, attributes: dict[str, str], prefixes: Mapping[str | None, str]
) -> Node:
    try:
        return etree.SubElement(parent, tag, attributes, prefixes)
    except ValueError:
        # lxml builds nothing in a namespace that is no URI, such as `My Service`, but parses it.
        parent.append(xmltext.parse(markup.empty_element(tag, attributes, prefixes)))
        return parent[-1]


def inlined(envelope: Node, body: Node) -> Node:
    """The envelope with each shared value in the place of its references."""
    references = References(envelope)
    if not references.targets:
        return envelope

    def fill(into: Node, source: Node) -> None:
        into.text = source.text
        for child in source:
            if not isinstance(child.tag, str):
                into.append(copy.copy(child))  # A comment carries the text that follows it.
                continue
            if source is body and references.is_independent(child):
                continue
            with references.followed(child) as target:
                attributes = references.attributes_of(child, target)
                inner = new_child(into, str(child.tag), attributes, target.nsmap)
                inner.tail = child.tail
                fill(inner, target)

    root = copy.copy(envelope)
    del root[:]
    fill(root, envelope)
    return root
