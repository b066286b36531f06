"""Check an element with libxml2's XML Schema validator."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from threading import Lock
from typing import Any

from lxml import etree

from wirebench_core.model.contract import Contract
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.checking.content_models import ContentModels
from wirebench_soap.checking.excerpt import Excerpt, Rigour
from wirebench_soap.checking.undeclared import undeclared_in
from wirebench_soap.checking.violations import CONTENT, Violation, subject_of
from wirebench_soap.checking.vocabulary import Vocabulary, vocabulary_of
from wirebench_soap.codec.reader import is_nil
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Element

_NAMES_TOLD = 12
_NAMES_KEPT = 20_000
_LARGE = 20_000
_CHUNK_BYTES = 64 * 1024
_STEP = re.compile(r"/(?:([^/:\[]+):)?([^/\[@]+)(?:\[(\d+)\])?")


class Validator:
    """Judges one element of a contract. It grows with the names that messages use."""

    def __init__(self, catalog: Catalog, root: Element) -> None:
        self._catalog = catalog
        self._root = root
        self._used = Vocabulary()
        self._models = ContentModels(catalog)
        self._rigour: dict[str, Rigour] = {}
        self._schema: etree.XMLSchema | None = None
        self._has_strict_wildcard = False
        self._lock = Lock()

    @classmethod
    def of(cls, contract: Contract, root: Element) -> "Validator":
        key = ("validator", root.tag, root.type, root.nillable)
        return contract.once(key, lambda: cls(Catalog.of(contract), root))

    def loosened(self, level: Rigour) -> list[str]:
        """The types that are so faulty that they are written at a level."""
        return [name for name, own in list(self._rigour.items()) if own is level]

    def violations(self, node: Node, most: int) -> list[Violation] | None:
        """None if no validator could be made."""
        used, count = vocabulary_of(node)
        with self._lock:
            if not self._used.covers(used):
                self._used = used if len(self._used) > _NAMES_KEPT else self._used | used
                self._schema = self._compile()
            if self._schema is None:
                return None
            judged = node if count < _LARGE else _faulty_start(node, self._schema, most)
            is_valid = judged is None or self._schema.validate(judged)
            errors = [] if is_valid else list(self._schema.error_log)[:most]
            has_strict_wildcard = self._has_strict_wildcard
        found = list(_placed(node, errors))
        if self._rigour:
            found += islice(self._out_of_order(node, found), most)
        if has_strict_wildcard:
            found += islice(self._undeclared(node), most)
        return found

    def _compile(self) -> etree.XMLSchema | None:
        """Each type that libxml2 refuses is written less exactly, until it takes them all."""
        while True:
            excerpt = Excerpt(self._catalog, self._root, self._used, self._rigour)
            self._has_strict_wildcard = excerpt.has_strict_wildcard
            try:
                return excerpt.compiled()
            except etree.XMLSchemaParseError as error:
                blamed = excerpt.blamed(error) - set(self.loosened(Rigour.OPEN))
            if not blamed:
                return None
            for name in blamed:
                self._rigour[name] = Rigour(self._rigour.get(name, Rigour.EXACT) + 1)

    def _out_of_order(self, root: Node, found: list[Violation]) -> Iterator[Violation]:
        told = {each.node.getparent() for each in found if each.code == CONTENT}
        unordered = {*self.loosened(Rigour.UNORDERED), *self.loosened(Rigour.PLAIN)}
        for node, _, model in self._models.walk(root, self._root):
            if model.name in unordered and node not in told and not is_nil(node):
                tags = [str(child.tag) for child in node.iterchildren(etree.Element)]
                if not model.order.takes(tags):
                    yield Violation(node, CONTENT, f"Element '{node.tag!s}': {_disorder(tags)}")

    def _undeclared(self, root: Node) -> Iterator[Violation]:
        for holder in self._models.walk(root, self._root):
            yield from undeclared_in(holder, self._catalog)


def _disorder(tags: list[str]) -> str:
    held = [*map(local_name, tags[:_NAMES_TOLD])] + ["..."] * (len(tags) > _NAMES_TOLD)
    return f"Its children ( {', '.join(held)} ) break the order or the counts of its type."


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


def _placed(root: Node, errors: list[Any]) -> Iterator[Violation]:
    """A `keyref`'s error has no path, but its line and its element's name may tell the place."""
    by_line: dict[tuple[int | None, object], list[Node]] = {}
    if any(not error.path for error in errors):
        for node in root.iter(etree.Element):
            by_line.setdefault((node.sourceline, node.tag), []).append(node)
    for error in errors:
        alike = [] if error.path else by_line.get((error.line, subject_of(error.message)), [])
        node = alike[0] if len(alike) == 1 else _at(root, error.path)
        yield Violation(node, error.type_name, error.message)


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
