"""Check an element with libxml2's XML Schema validator."""

from collections.abc import Iterator
from itertools import islice
from threading import Lock

from lxml import etree

from wirebench_core.model.contract import Contract
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.checking.content_models import ContentModels
from wirebench_soap.checking.excerpt import Excerpt, Rigour
from wirebench_soap.checking.libxml_errors import first_errors, placed
from wirebench_soap.checking.undeclared import undeclared_in
from wirebench_soap.checking.violations import CONTENT, Violation
from wirebench_soap.checking.vocabulary import Vocabulary, vocabulary_of
from wirebench_soap.codec.reader import is_nil
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Element

_NAMES_TOLD = 12
_NAMES_KEPT = 20_000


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
            errors = first_errors(node, count, self._schema, most)
            has_strict_wildcard = self._has_strict_wildcard
        found = list(placed(node, errors))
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
