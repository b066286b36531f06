"""Check an element with libxml2's XML Schema validator."""

import re
from contextlib import suppress
from threading import Lock
from typing import Any

from lxml import etree
from msgspec import Struct

from wirebench_core.model.contract import Contract
from wirebench_core.toolbox.xmlnames import resolve_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.checking.excerpt import Excerpt, Rigour
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Element

_BASE_URL = "excerpt:/"
_NAMES_KEPT = 20_000
_LARGE = 20_000
_CHUNK_BYTES = 64 * 1024
_STEP = re.compile(r"/(?:([^/:\[]+):)?([^/\[@]+)(?:\[(\d+)\])?")


class Violation(Struct, frozen=True):
    node: Node
    code: str
    message: str


class Validator:
    """Judges one element of a contract. It grows with the names that messages use."""

    def __init__(self, catalog: Catalog, root: Element) -> None:
        self._catalog = catalog
        self._root = root
        self._tags: frozenset[Any] = frozenset()
        self._types: frozenset[str] = frozenset()
        self._rigour: dict[str, Rigour] = {}
        self._schema: etree.XMLSchema | None = None
        self._lock = Lock()

    @classmethod
    def of(cls, contract: Contract, root: Element) -> "Validator":
        key = ("validator", root.tag, root.type, root.nillable)
        return contract.once(key, lambda: cls(Catalog.of(contract), root))

    @property
    def unchecked(self) -> list[str]:
        """The types that are too faulty for the validator to compile."""
        return [name for name, level in list(self._rigour.items()) if level is Rigour.OPEN]

    def violations(self, node: Node, most: int) -> list[Violation] | None:
        """None if no validator could be made."""
        tags, types, count = _names_in(node)
        with self._lock:
            if not (tags <= self._tags and types <= self._types):
                if len(self._tags) + len(self._types) > _NAMES_KEPT:
                    self._tags = self._types = frozenset()
                self._tags |= tags
                self._types |= types
                self._schema = self._compile()
            if self._schema is None:
                return None
            judged = node if count < _LARGE else _faulty_start(node, self._schema, most)
            if judged is None or self._schema.validate(judged):
                return []
            errors = list(self._schema.error_log)[:most]
        return [Violation(_at(node, each.path), each.type_name, each.message) for each in errors]

    def _compile(self) -> etree.XMLSchema | None:
        """Each type that libxml2 refuses is written less exactly, until it takes them all."""
        while True:
            excerpt = Excerpt(self._catalog, self._root, self._tags, self._types, self._rigour)
            try:
                return _compiled(excerpt.documents())
            except etree.XMLSchemaParseError as error:
                blamed = _blamed(error, excerpt) - set(self.unchecked)
            if not blamed:
                return None
            for name in blamed:
                self._rigour[name] = Rigour(self._rigour.get(name, Rigour.EXACT) + 1)


def _names_in(root: Node) -> tuple[set[Any], set[str], int]:
    """The tags of its elements, the types that they name, and their number."""
    tags, types = [], set()
    for node in root.iter(etree.Element):
        tags.append(node.tag)
        if node.keys() and (written := node.get(names.XSI_TYPE)) is not None:
            types.add(resolve_name(written, node))
    return set(tags), types, len(tags)


class _Documents(etree.Resolver):
    def __init__(self, documents: list[str]) -> None:
        self._documents = documents

    def resolve(self, url: str | None, _id: str | None, context: object, /) -> Any:
        document = self._documents[int(str(url).removeprefix(_BASE_URL))]
        return self.resolve_string(document, context, base_url=url)


def _compiled(documents: list[str]) -> etree.XMLSchema:
    # Recovery admits a namespace name that is no URI, as some contracts have.
    parser = etree.XMLParser(recover=True, huge_tree=True)
    parser.resolvers.add(_Documents(documents))
    return etree.XMLSchema(etree.fromstring(documents[0], parser, base_url=f"{_BASE_URL}0"))


def _faulty_start(node: Node, schema: etree.XMLSchema, most: int) -> Node | None:
    """As much of a large element as holds `most` errors; None if it has none.

    Placing an error costs a walk over its siblings, so placing all of them could take minutes.
    A validating parser places none, and can be stopped.
    """
    markup = etree.tostring(node, with_tail=False)
    parser = etree.XMLParser(schema=schema, huge_tree=True)
    with suppress(etree.XMLSyntaxError):
        for start in range(0, len(markup), _CHUNK_BYTES):
            parser.feed(markup[start : start + _CHUNK_BYTES])
            if len(parser.feed_error_log) > most:
                lenient = etree.XMLParser(recover=True, huge_tree=True)
                return etree.fromstring(markup[: start + _CHUNK_BYTES], lenient)
        parser.close()
        return None
    return node


def _blamed(error: etree.XMLSchemaParseError, excerpt: Excerpt) -> set[str]:
    owners = {
        (f"{_BASE_URL}{index}", line): owner
        for index, lines in enumerate(excerpt.lines.values())
        for line, (owner, _) in enumerate(lines, 2)
    }
    places = [(each.filename, each.line) for each in error.error_log.filter_from_errors()]
    return {owners[place] for place in places if place in owners}


def _at(root: Node, path: str | None) -> Node:
    """Follow a path as libxml2 writes it: by prefix, and `*` for a name in a default namespace."""
    node = root
    for prefix, local, number in _STEP.findall(path or "")[1:]:
        siblings = node.iterchildren(etree.Element if local == "*" else f"{{*}}{local}")
        count = int(number or 1)
        for sibling in siblings:
            count -= local == "*" or (sibling.prefix or "") == prefix
            if not count:
                node = sibling
                break
    return node
