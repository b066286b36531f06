"""Rewrite a SOAP-encoded message as the literal one that says the same.

Encoding lets a sender share values, order a struct's members freely and name an array's items
as it likes. With those freedoms undone, the literal reader and validator serve both styles.
"""

import math
import re

from lxml import etree

from wirebench_core.toolbox.xmlnames import local_name, qualified, resolve_name, split_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.codec.reader import named_type, places_of
from wirebench_soap.codec.references import References, new_child
from wirebench_soap.xsd import builtins, values
from wirebench_soap.xsd.builtins import ANY_TYPE, ARRAY
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import ComplexType, Element, leaves

_ARRAY_TYPE = qualified(names.ENCODING_11, "arrayType")
_ITEM_TYPE = qualified(names.ENCODING_12, "itemType")
_ARRAY_SIZE = qualified(names.ENCODING_12, "arraySize")
_OFFSET = qualified(names.ENCODING_11, "offset")
_POSITION = qualified(names.ENCODING_11, "position")
_RPC_RESULT = "{http://www.w3.org/2003/05/soap-rpc}result"
_XSI_DRAFTS = tuple(f"{namespace}-instance" for namespace in names.XSD_DRAFTS)
_DROPPED = (
    names.XSI_TYPE,
    *(f"{{{namespace}}}" for namespace in (*names.ENCODINGS, names.ENVELOPE_11, names.ENVELOPE_12)),
    *(f"{{{namespace}}}" for namespace in _XSI_DRAFTS),
)
_COUNT = re.compile(r"[0-9]{1,9}")


class LiteralForm:
    def __init__(self, envelope: Node, catalog: Catalog) -> None:
        self.origins: dict[Node, Node] = {}
        """The element of the message that each new one was made from."""
        self._catalog = catalog
        self._references = References(envelope)

    def of_parts(self, holder: Node, type_name: str) -> Node:
        root = etree.Element(local_name(str(holder.tag)))
        self.origins[root] = holder
        is_body = root.tag == "Body"
        members = [
            node
            for node in holder.iterchildren(etree.Element)
            if node.tag != _RPC_RESULT and not (is_body and self._references.is_independent(node))
        ]
        if first := self._first_if_renamed(members, type_name):
            self._copy(members.pop(0), root, first.tag, first.type)
        self._members(members, root, type_name)
        return root

    def of_element(self, node: Node, type_name: str) -> Node:
        return self._copy(node, etree.Element("holder"), str(node.tag), type_name)

    def _first_if_renamed(self, members: list[Node], type_name: str) -> Element | None:
        """The name of a return value means nothing, so an unknown one is the first part."""
        found = self._catalog.structure(type_name)
        if not members or not found.content:
            return None
        places = places_of(type_name, self._catalog)
        known = [places.declared_as(str(node.tag)) for node in members]
        first = next(leaves(found.content))
        is_missing = all(place is None or place[1] is not first for place in known)
        return first if known[0] is None and is_missing and isinstance(first, Element) else None

    def _copy(
        self, node: Node, parent: Node, tag: str, declared: str, stated: str | None = None
    ) -> Node:
        with self._references.followed(node) as source:
            actual = self._actual_type(source, declared, stated)
            found = self._catalog.structure(actual)
            attributes = self._literal_attributes(source, found)
            is_name = values.simple_type(actual, self._catalog).builtin == "QName"
            prefixes = dict(source.nsmap) if is_name else {}
            if actual != declared:
                namespace, local = split_name(actual)
                prefixes |= {"typed": namespace} if namespace else {}
                attributes[names.XSI_TYPE] = f"typed:{local}" if namespace else local
            copy = new_child(parent, tag, attributes, prefixes)
            self.origins[copy] = source
            children = list(source.iterchildren(etree.Element))
            copy.text = source.text if children or not len(source) else "".join(source.itertext())
            if found.item:
                self._items(source, children, copy, found.item)
            else:
                self._members(children, copy, actual)
        return copy

    def _literal_attributes(self, source: Node, found: ComplexType) -> dict[str, str]:
        attributes = {tag: text for tag, text in source.items() if not tag.startswith(_DROPPED)}
        if all(attribute.tag != "id" for attribute in found.attributes):
            attributes.pop("id", None)
        if any(source.get(f"{{{namespace}}}null") in ("true", "1") for namespace in _XSI_DRAFTS):
            attributes[names.XSI_NIL] = "true"
        return attributes

    def _actual_type(self, source: Node, declared: str, stated: str | None) -> str:
        if declared == ANY_TYPE and (_sizes(source) or source.get(_ITEM_TYPE)):
            return ARRAY
        subtypes = self._catalog.structure(declared).subtypes
        if declared != ANY_TYPE and not subtypes:
            return declared
        actual = _own_type(source) or stated
        if actual is None or not self._catalog.has(actual):
            return declared
        return actual if declared == ANY_TYPE or actual in subtypes.values() else declared

    def _members(self, nodes: list[Node], into: Node, type_name: str) -> None:
        places = places_of(type_name, self._catalog)
        placed = [(places.declared_as(str(node.tag)), node) for node in nodes]
        for found, node in sorted(placed, key=lambda pair: (not pair[0], pair[0] and pair[0][0])):
            if found and self._is_wrapped_list(node, found[1]):
                with self._references.followed(node) as array:
                    for item in array.iterchildren(etree.Element):
                        self._copy(item, into, found[1].tag, found[1].type)
            elif found:
                self._copy(node, into, found[1].tag, found[1].type)
            else:
                self._copy(node, into, str(node.tag), ANY_TYPE)

    def _is_wrapped_list(self, node: Node, declared: Element) -> bool:
        """Whether the occurrences of a member that may repeat have come as one array."""
        is_array = declared.type == ANY_TYPE or self._catalog.structure(declared.type).item
        may_repeat = declared.max_occurs != 1 and not is_array
        return may_repeat and bool(_sizes(self._references.target(node)))

    def _items(self, source: Node, nodes: list[Node], into: Node, item: Element) -> None:
        """Positions that a sparse or partial array leaves out are nil."""
        sizes = _sizes(source)
        cells: dict[int, Node] = {}
        index = _index(source.get(_OFFSET, ""), sizes) or 0
        for node in nodes:
            position = _index(node.get(_POSITION, ""), sizes)
            index = index if position is None or position in cells else position
            cells[index] = node
            index += 1
        count = max(cells, default=-1) + 1
        self._references.spend(count - len(cells))
        rows = [into]
        for _ in sizes[1:]:
            if inner := self._catalog.structure(item.type).item:
                rows.append(into)
                item = inner
        stated = self._stated_item_type(source) if item.type == ANY_TYPE else None
        for index in range(count):
            row = self._row(rows, index, sizes, item.tag)
            if index in cells:
                self._copy(cells[index], row, item.tag, item.type, stated)
            else:
                self.origins[etree.SubElement(row, item.tag, {names.XSI_NIL: "true"})] = source

    def _row(self, rows: list[Node], index: int, sizes: list[int], tag: str) -> Node:
        """The innermost list that a cell belongs to, opened if the cell is its first."""
        for level in range(1, len(rows)):
            if index % (math.prod(sizes[level:]) or 1) == 0:
                rows[level] = etree.SubElement(rows[level - 1], tag)
                self.origins[rows[level]] = self.origins[rows[0]]
        return rows[-1]

    @staticmethod
    def _stated_item_type(source: Node) -> str:
        """The type that an array gives to the items that name none themselves."""
        written = source.get(_ITEM_TYPE) or source.get(_ARRAY_TYPE, "").rpartition("[")[0]
        return builtins.canonical(resolve_name(written, source))


def _own_type(node: Node) -> str | None:
    """The type that `xsi:type` names, in any of its versions, or a name such as `enc:int`."""
    for namespace in _XSI_DRAFTS:
        if written := node.get(f"{{{namespace}}}type"):
            return builtins.canonical(resolve_name(written, node))
    is_type_name = split_name(str(node.tag))[0] in names.ENCODINGS
    return named_type(node) or (builtins.canonical(str(node.tag)) if is_type_name else None)


def _sizes(array: Node) -> list[int]:
    written = array.get(_ARRAY_SIZE) or array.get(_ARRAY_TYPE)
    if written is None:
        return []
    counts = written.rpartition("[")[2].rstrip("] ").replace(",", " ").split()
    return [int(count) if _COUNT.fullmatch(count) else 0 for count in counts[:8]] or [0]


def _index(written: str, sizes: list[int]) -> int | None:
    """A position such as `[2,3]`, counted in cells."""
    index = None
    for count, width in zip(_COUNT.findall(written), sizes or [0], strict=False):
        index = (index or 0) * width + int(count)
    return index
