"""Find what an identity constraint selects in a message, and check the keyrefs that span elements.

libxml2 checks a keyref that is declared beside its key. It cannot be given any other, since the
schema subset may hold a key's element, and so the key, several times under different names.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from lxml import etree

from wirebench_core.schemas.keywords import identity as hashable
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.checking.content_models import Declared
from wirebench_soap.checking.violations import IDENTITY, Violation
from wirebench_soap.codec.reader import is_nil
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Attribute, Element, Identity


class Field(NamedTuple):
    """An element's text, or one of its attributes."""

    node: Node
    declared: Element | Attribute

    @property
    def text(self) -> str:
        if isinstance(self.declared, Attribute):
            return self.node.get(self.declared.tag, self.declared.implied or "")
        return "".join(self.node.itertext()) or self.declared.implied or ""

    @property
    def is_nil(self) -> bool:
        return isinstance(self.declared, Element) and is_nil(self.node)


class Keys:
    """The elements of one message, each with its declaration."""

    def __init__(self, elements: Iterable[Declared]) -> None:
        self.declared = {element.node: element for element in elements}

    def selected(self, scope: Node, identity: Identity) -> Iterator[Node]:
        return filter(self.declared.__contains__, etree.ETXPath(identity.selector)(scope))

    def rows(self, scope: Node, identity: Identity) -> Iterator[tuple[Node, list[Field]]]:
        """Each selected element that has all the fields, with those fields."""
        for node in self.selected(scope, identity):
            row = [self.field(node, path) for path in identity.fields]
            if all(field and not field.is_nil for field in row):
                yield node, list(filter(None, row))

    def key_rows(self, scope: Node, keyref: Identity) -> Iterator[list[Field]]:
        """The keys that a keyref may name: those of its own element, and of the ones inside it."""
        for holder in filter(None, map(self.declared.get, scope.iter(etree.Element))):
            for key in holder.element.identities:
                if key.name == keyref.refer and not key.refer:
                    yield from (row for _, row in self.rows(holder.node, key))

    def field(self, node: Node, path: str) -> Field | None:
        for found in etree.ETXPath(path)(node):
            is_attribute = isinstance(found, str)
            if holder := self.declared.get(found.getparent() if is_attribute else found):
                attributes = holder.model.attributes
                declared = attributes.get(found.attrname) if is_attribute else holder.element
                return Field(holder.node, declared) if declared else None
        absent = self.own_attribute(node, path)
        return Field(node, absent) if absent and absent.implied is not None else None

    def own_attribute(self, node: Node, path: str) -> Attribute | None:
        return self.declared[node].model.attributes.get(path[1:]) if path[0] == "@" else None

    def dangling(self, scope: Node, keyref: Identity, catalog: Catalog) -> Iterator[Violation]:
        """The references that match no key, or the keys of several elements."""

        def value(row: list[Field]) -> Hashable:
            return hashable(
                [catalog.parser(part.type)(Field(at, part).text, at) for at, part in row]
            )

        keys = Counter(map(value, self.key_rows(scope, keyref)))
        for node, row in self.rows(scope, keyref):
            if (count := keys[value(row)]) != 1:
                amount = "More than one match" if count else "No match"
                yield Violation(
                    node,
                    IDENTITY,
                    f"Element '{node.tag!s}': {amount} found for key-sequence "
                    f"{[field.text for field in row]} of keyref '{keyref.name}'.",
                )
