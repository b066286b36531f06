"""Make a sample keep its `xs:unique`, `xs:key` and `xs:keyref`, which JSON Schema cannot state."""

from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import Any, NamedTuple

from lxml import etree

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.binding import Payload
from wirebench_soap.checking.content_models import ContentModels, Declared
from wirebench_soap.checking.validator import Validator
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.messages import Content, read_message, write_message
from wirebench_soap.codec.reader import Reader
from wirebench_soap.versions import Version
from wirebench_soap.xsd import values
from wirebench_soap.xsd.builtins import ANY_SIMPLE_TYPE
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Attribute, Element, Identity, SimpleType
from wirebench_soap.xsd.unions import whole_schema

_VARIANTS = 128
"""The most different values that are tried for a field."""

_Key = tuple[str, ...]


def keeping_identities(
    catalog: Catalog, version: Version, payload: Payload, value: JsonObject
) -> JsonObject:
    """The constraints' paths are about XML, so the sample is written, mended and read back."""
    if not catalog.has_identities:
        return value
    envelope = Envelope.of(Message.of_text(write_message(catalog, version, payload, value)))
    content = Content.of(envelope, payload, catalog)
    assert content.parts is not None
    mender = _Mender(catalog)
    for element, node in [*content.headers, (Element("", "", payload.parts), content.parts)]:
        mender.mend(node, element)
    if not mender.has_changed:
        return value
    mended = read_message(content, payload, Reader(catalog, encoded=payload.encoded))
    try:
        write_message(catalog, version, payload, mended)
    except UsageError:
        # A key's field was added beside another branch of its choice.
        return value
    return mended


class _Field(NamedTuple):
    """An element's text, or one of its attributes."""

    node: Node
    declared: Element | Attribute

    @property
    def text(self) -> str:
        if isinstance(self.declared, Attribute):
            return self.node.get(self.declared.tag, self.declared.default or "")
        return self.node.text or ""


class _Mender:
    def __init__(self, catalog: Catalog) -> None:
        self.has_changed = False
        self._catalog = catalog
        self._models = ContentModels(catalog)
        self._declared: dict[Node, Declared] = {}
        self._variants: dict[str, list[str]] = {}

    def mend(self, root: Node, element: Element) -> None:
        """Inner keys first, since an outer one sees more values. References then find them all."""
        self._declared = {each.node: each for each in self._models.walk(root, element)}
        constraints = [
            (scope.node, identity)
            for scope in reversed(self._declared.values())
            for identity in scope.element.identities
        ]
        for scope, identity in constraints:
            if not identity.refer:
                self._tell_apart(list(self._rows(scope, identity)))
        by_name = {(scope, identity.name): identity for scope, identity in constraints}
        for scope, identity in constraints:
            if identity.refer:
                keys = list(map(_key, self._rows(scope, by_name[scope, identity.refer])))
                self._refer(self._rows(scope, identity), keys)

    def _tell_apart(self, rows: list[list[_Field]]) -> None:
        taken: set[_Key] = set()
        for row in rows:
            if _key(row) in taken:
                free = (key for key in self._keys_near(row) if key not in taken)
                self._write(row, next(free, ()))
            taken.add(_key(row))

    def _refer(self, rows: Iterable[list[_Field]], keys: list[_Key]) -> None:
        known = set(keys)
        for row, key in zip(rows, cycle(keys)):
            if _key(row) not in known:
                self._write(row, key)

    def _write(self, row: list[_Field], key: _Key) -> None:
        for (node, declared), text in zip(row, key, strict=False):
            self.has_changed = True
            if isinstance(declared, Attribute):
                node.set(declared.tag, text)
            else:
                node.text = text

    def _keys_near(self, row: list[_Field]) -> Iterator[_Key]:
        """Those that differ from its own in one field."""
        key = _key(row)
        for index, field in enumerate(row):
            for text in self._texts(field.declared):
                yield *key[:index], text, *key[index + 1 :]

    def _texts(self, declared: Element | Attribute) -> list[str]:
        if declared.fixed is not None:
            return [declared.fixed]
        if declared.type not in self._variants:
            self._variants[declared.type] = list(_variants(declared.type, self._catalog))
        return self._variants[declared.type]

    def _rows(self, scope: Node, identity: Identity) -> Iterator[list[_Field]]:
        """The fields of each selected element that has them all. A key's missing ones are added."""
        for node in filter(self._declared.__contains__, _selected(identity.selector, scope)):
            row = [self._field(node, path) for path in identity.fields]
            if identity.kind == "key":
                pairs = zip(row, identity.fields, strict=True)
                row = [field or self._added(node, path) for field, path in pairs]
            if all(row):
                yield list(filter(None, row))

    def _field(self, node: Node, path: str) -> _Field | None:
        for found in _selected(path, node):
            is_attribute = isinstance(found, str)
            if holder := self._declared.get(found.getparent() if is_attribute else found):
                attributes = holder.model.attributes
                declared = attributes.get(found.attrname) if is_attribute else holder.element
                return _Field(holder.node, declared) if declared else None
        default = self._own_attribute(node, path)
        return _Field(node, default) if default and default.default is not None else None

    def _own_attribute(self, node: Node, path: str) -> Attribute | None:
        return self._declared[node].model.attributes.get(path[1:]) if path[0] == "@" else None

    def _added(self, node: Node, path: str) -> _Field | None:
        """An optional attribute or child. Reading and writing again put a child in its place."""
        declared = self._own_attribute(node, path) or self._declared[node].model.elements.get(path)
        if declared is None:
            return None
        if isinstance(declared, Element):
            node = etree.SubElement(node, declared.tag)
            self._declared[node] = Declared(node, declared, self._models[declared.type])
        field = _Field(node, declared)
        self._write([field], tuple(self._texts(declared)))
        return field


def _variants(type_name: str, catalog: Catalog) -> Iterator[str]:
    """Different texts of a type. JSON Schema allows more than some types do, so each is checked."""
    found = catalog[type_name]
    text_type = type_name if isinstance(found, SimpleType) else found.text or ANY_SIMPLE_TYPE
    simple = values.simple_type(text_type, catalog)
    if simple.builtin == "list":
        simple = values.simple_type(simple.members[0], catalog)
    items = [whole_schema(simple, catalog)] * _VARIANTS
    validator = Validator(catalog, Element("value", "", text_type))
    node = etree.Element("value")
    for value in sample({"type": "array", "prefixItems": items, "uniqueItems": True}, {}):
        node.text = text = values.lexical(value, simple, catalog, str)
        if not validator.violations(node, 1):
            yield text


def _key(row: list[_Field]) -> _Key:
    return tuple(field.text for field in row)


def _selected(path: str, node: Node) -> list[Any]:
    found: list[Any] = etree.ETXPath(path)(node)
    return found
