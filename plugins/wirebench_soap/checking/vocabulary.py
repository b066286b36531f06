"""The names that messages use, which decide how much of a contract is needed to judge them."""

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
    tags, attributes, types = [], set(), set()
    for node in root.iter(etree.Element):
        tags.append(node.tag)
        if keys := node.keys():
            attributes.update(keys)
            if names.XSI_TYPE in keys:
                types.add(resolve_name(node.get(names.XSI_TYPE, ""), node))
    return Vocabulary(set(tags), attributes, types), len(tags)
