"""Find each element's declaration in a message, and what an identity constraint selects there.

libxml2 checks a keyref that is declared beside its key. It cannot be given any other, since the
schema subset may hold a key's element, and so the key, several times under different names.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from lxml import etree

from wirebench_core.schemas.keywords import identity as hashable
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.checking.strictness import MAX_COUNTED, Order
from wirebench_soap.checking.violations import IDENTITY, Violation
from wirebench_soap.codec.reader import is_nil, named_type
from wirebench_soap.xsd.builtins import ANY_TYPE
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import (
    Attribute,
    ComplexType,
    Element,
    Group,
    Identity,
    Wildcard,
    particles,
)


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
