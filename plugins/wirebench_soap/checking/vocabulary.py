"""The names that messages use, which decide how much of a contract is needed to check them."""

from typing import Any

from lxml import etree
from msgspec import Struct

from wirebench_core.toolbox.xmlnames import resolve_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names


class Vocabulary(Struct, frozen=True):
    tags: set[Any] = set()
    attributes: set[str] = set()
    types: set[str] = set()
    """Those that an `xsi:type` names."""

    def __len__(self) -> int:
        return len(self.tags) + len(self.attributes) + len(self.types)

    def __or__(self, other: "Vocabulary") -> "Vocabulary":
        return Vocabulary(
            self.tags | other.tags, self.attributes | other.attributes, self.types | other.types
        )

    def covers(self, other: "Vocabulary") -> bool:
        return (
            other.tags <= self.tags
            and other.attributes <= self.attributes
            and other.types <= self.types
        )


def vocabulary_of(root: Node) -> tuple[Vocabulary, int]:
    """The names in an element, and the number of elements that it has."""
    nodes = list(root.iter(etree.Element))
    used = Vocabulary({node.tag for node in nodes})
    for node in nodes:
        if attributes := node.keys():
            used.attributes.update(attributes)
            if (written := node.get(names.XSI_TYPE)) is not None:
                used.types.add(resolve_name(written, node))
    return used, len(nodes)
