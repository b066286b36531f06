"""Follow a message through the contract's content models, to find each element's declaration."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from lxml import etree

from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.checking.strictness import MAX_COUNTED, Order
from wirebench_soap.codec.reader import is_nil, named_type
from wirebench_soap.xsd.builtins import ANY_TYPE
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import ComplexType, Element, Group, Wildcard, particles


class ContentModel:
    """What a type allows in an element. A simple type allows no children and no attributes."""

    def __init__(self, name: str, catalog: Catalog) -> None:
        lineage = list(map(catalog.structure, catalog.lineage(name))) or [ComplexType()]
        complex_type = lineage[0]
        self._group = complex_type.elements or Group("sequence", ())
        members = list(particles(self._group))
        self._wildcards = [member for member in members if isinstance(member, Wildcard)]
        self.name = name
        self.elements = {member.tag: member for member in members if isinstance(member, Element)}
        self.attributes = {attribute.tag: attribute for attribute in complex_type.attributes}
        self.other_attributes = complex_type.other_attributes
        self.has_odd_counts = any(
            particle.nested or (particle.max_occurs or 0) >= MAX_COUNTED for particle in members
        )
        """Whether it has counts that libxml2 is not given."""
        self.conflicting = {
            member.tag
            for member in members
            if isinstance(member, Element) and _rules(member) != _rules(self.elements[member.tag])
        }
        """The names that it declares twice, in different ways."""
        inherited = {attribute.tag for base in lineage[1:] for attribute in base.attributes}
        self.prohibited = inherited - self.attributes.keys()
        """The attributes that its base types have, and it has not."""

    @cached_property
    def order(self) -> Order:
        return Order(self._group)

    def processing(self, tag: str) -> set[str]:
        """The `processContents` of the wildcards that may take a child which it does not name."""
        if tag in self.elements:
            return set()
        return {wildcard.process for wildcard in self._wildcards if wildcard.allows(tag)}


def _rules(element: Element) -> tuple[object, ...]:
    return element.type, element.fixed, element.nillable


class Declared(NamedTuple):
    node: Node
    element: Element
    model: ContentModel
    """That of the type in its `xsi:type`, or else of its declared type."""


class ContentModels:
    def __init__(self, catalog: Catalog) -> None:
        self.of = cache(lambda type_name: ContentModel(type_name, catalog))
        self._catalog = catalog

    def walk(self, root: Node, declared: Element) -> Iterator[Declared]:
        """In document order, without what is out of place or under a wildcard that skips."""
        pending = [(root, declared)]
        while pending:
            node, element = pending.pop()
            named = named_type(node)
            model = self.of(named if named and self._catalog.has(named) else element.type)
            yield Declared(node, element, model)
            if len(node) and not is_nil(node):
                for child in node.iterchildren(etree.Element, reversed=True):
                    if inner := self._declaration(str(child.tag), model):
                        pending.append((child, inner))

    def _declaration(self, tag: str, parent: ContentModel) -> Element | None:
        processing = parent.processing(tag)
        if processing and "skip" not in processing:
            return self._catalog.element(tag) or Element(tag, "", ANY_TYPE)
        return parent.elements.get(tag)
