"""The names that messages use, which decide how much of a contract is needed to check them."""

from typing import Any, NamedTuple

from lxml import etree

from wirebench_core.toolbox.xmlnames import resolve_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names


class Vocabulary(NamedTuple):
    tags: set[Any]
    attributes: set[str]
    types: set[str]
    """Those that an `xsi:type` names."""


def vocabulary_of(root: Node) -> tuple[Vocabulary, int]:
    """The names in an element, and the number of elements that it has."""
    nodes = list(root.iter(etree.Element))
    used = Vocabulary({node.tag for node in nodes}, set(), set())
    for node in nodes:
        if attributes := node.keys():
            used.attributes.update(attributes)
            if (written := node.get(names.XSI_TYPE)) is not None:
                used.types.add(resolve_name(written, node))
    return used, len(nodes)
