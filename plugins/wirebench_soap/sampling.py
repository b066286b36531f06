"""Make a sample keep its `xs:unique`, `xs:key` and `xs:keyref`, which JSON Schema cannot state."""

from collections.abc import Iterator
from functools import cache
from itertools import cycle

from lxml import etree

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.binding import Payload
from wirebench_soap.checking.content_models import ContentModels, Declared, Field, Keys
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

_MAX_VARIANTS = 128
"""The most different values that are tried for a field."""

_Key = tuple[str, ...]


def keeping_identities(
    catalog: Catalog, version: Version, payload: Payload, value: JsonObject
) -> JsonObject:
    """The constraints' paths are about XML, so the sample is written, repaired and read back."""
    if not catalog.identity_names:
        return value
    envelope = Envelope.of(Message.of_text(write_message(catalog, version, payload, value)))
    content = Content.of(envelope, payload, catalog)
    assert content.parts is not None
    repairer = _SampleRepairer(catalog)
    for element, node in [*content.headers, (Element("", "", payload.parts), content.parts)]:
        repairer.repair(node, element)
    if not repairer.has_changed:
        return value
    repaired = read_message(content, payload, Reader(catalog, encoded=payload.encoded))
    try:
        write_message(catalog, version, payload, repaired)
    except UsageError:
        # A key's field was added beside another branch of its choice.
        return value
    return repaired


class _SampleRepairer:
    def __init__(self, catalog: Catalog) -> None:
        self.has_changed = False
        self._catalog = catalog
        self._models = ContentModels(catalog)
        self._keys = Keys(())
        self._variants = cache(lambda type_name: list(_variants(type_name, catalog)))

    def repair(self, root: Node, element: Element) -> None:
        """Inner keys first, since an outer one sees more values. References then find them all."""
        self._keys = Keys(self._models.walk(root, element))
        constraints = [
            (scope.node, identity)
            for scope in reversed(self._keys.declared.values())
            for identity in scope.element.identities
        ]
        for scope, identity in constraints:
            if not identity.refer:
                self._make_unique(self._rows(scope, identity))
        for scope, identity in constraints:
            if identity.refer:
                keys = list(map(_key, self._keys.key_rows(scope, identity)))
                known = set(keys)
                for row, key in zip(self._rows(scope, identity), cycle(keys)):
                    if _key(row) not in known:
                        self._write(row, key)

    def _make_unique(self, rows: list[list[Field]]) -> None:
        taken: set[_Key] = set()
        for row in rows:
            if _key(row) in taken:
                free = (key for key in self._keys_near(row) if key not in taken)
                self._write(row, next(free, ()))
            taken.add(_key(row))

    def _write(self, row: list[Field], key: _Key) -> None:
        for (node, declared), text in zip(row, key, strict=False):
            self.has_changed = True
            if isinstance(declared, Attribute):
                node.set(declared.tag, text)
            else:
                node.text = text

    def _keys_near(self, row: list[Field]) -> Iterator[_Key]:
        """Those that differ from its own in one field."""
        key = _key(row)
        for index, field in enumerate(row):
            for text in self._texts(field.declared):
                yield *key[:index], text, *key[index + 1 :]

    def _texts(self, declared: Element | Attribute) -> list[str]:
        return self._variants(declared.type) if declared.fixed is None else [declared.fixed]

    def _rows(self, scope: Node, identity: Identity) -> list[list[Field]]:
        """A key's missing fields are added first."""
        for node in self._keys.selected(scope, identity) if identity.kind == "key" else ():
            for path in identity.fields:
                if not self._keys.field(node, path):
                    self._add(node, path)
        return [row for _, row in self._keys.rows(scope, identity)]

    def _add(self, node: Node, path: str) -> None:
        """An optional attribute or child. Reading and writing again put a child in its place."""
        children = self._keys.declared[node].model.elements
        declared = self._keys.own_attribute(node, path) or children.get(path)
        if declared is None:
            return
        if isinstance(declared, Element):
            node = etree.SubElement(node, declared.tag)
            self._keys.declared[node] = Declared(node, declared, self._models.of(declared.type))
        self._write([Field(node, declared)], tuple(self._texts(declared)))


def _variants(type_name: str, catalog: Catalog) -> Iterator[str]:
    """Different texts of a type. JSON Schema allows more than some types do, so each is checked."""
    found = catalog[type_name]
    text_type = type_name if isinstance(found, SimpleType) else found.text or ANY_SIMPLE_TYPE
    simple = values.simple_type(text_type, catalog)
    if simple.builtin == "list":
        simple = values.simple_type(simple.members[0], catalog)
    items = [whole_schema(simple, catalog)] * _MAX_VARIANTS
    validator = Validator(catalog, Element("value", "", text_type))
    node = etree.Element("value")
    for value in sample({"type": "array", "prefixItems": items, "uniqueItems": True}, {}):
        node.text = text = values.lexical(value, simple, catalog)
        violations, _ = validator.check(node, 1)
        if not violations:
            yield text


def _key(row: list[Field]) -> _Key:
    return tuple(field.text for field in row)
