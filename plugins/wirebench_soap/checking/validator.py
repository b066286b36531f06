"""Check an element with libxml2's XML Schema validator."""

from itertools import islice
from threading import Lock
from typing import NamedTuple

from lxml import etree

from wirebench_core.model.contract import Contract
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.checking.content_models import ContentModels
from wirebench_soap.checking.extra_rules import ExtraRules
from wirebench_soap.checking.keys import Keys
from wirebench_soap.checking.schema_set import Vocabulary, vocabulary_of
from wirebench_soap.checking.strictness import MAX_COUNTED, Strictness
from wirebench_soap.checking.subset import SchemaSubset
from wirebench_soap.checking.violations import Violation, first_errors, placed
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Element

_MAX_NAMES_KEPT = 20_000


class Report(NamedTuple):
    violations: list[Violation]
    unchecked: tuple[str, ...] = ()
    """A sentence for each rule that applies to the element, but that could not be checked."""


class Validator:
    """Validates one element of a contract. Its schema grows with the names that messages use."""

    def __init__(self, catalog: Catalog, root: Element, *, encoded: bool = False) -> None:
        self._catalog = catalog
        self._root = root
        self._encoded = encoded
        self._used = Vocabulary(set(), set(), set())
        self._models = ContentModels(catalog)
        self._strictness: dict[str, Strictness] = {}
        self._schema: etree.XMLSchema | None = None
        self._is_complete = True
        self._lock = Lock()

    @classmethod
    def of(cls, contract: Contract, root: Element, *, encoded: bool) -> "Validator":
        key = ("validator", root.tag, root.type, root.nillable, encoded)
        return contract.once(key, lambda: cls(Catalog.of(contract), root, encoded=encoded))

    def check(self, node: Node, limit: int) -> Report:
        """`limit` bounds the violations that libxml2 finds, and those that we find."""
        used, count = vocabulary_of(node)
        with self._lock:
            if not all(map(set.issubset, used, self._used)):
                is_full = sum(map(len, self._used)) > _MAX_NAMES_KEPT
                self._used = used if is_full else Vocabulary(*map(set.union, used, self._used))
                self._schema = self._compile()
            if self._schema is None:
                return Report([], ("The contract's schemas are too faulty to check this message.",))
            errors = first_errors(node, count, self._schema, limit)
            is_complete = self._is_complete and count < MAX_COUNTED
        found = list(placed(node, errors))
        if is_complete:
            return Report(found)
        keys = Keys(self._models.walk(node, self._root))
        extra = ExtraRules(self._catalog, self._strictness, keys)
        return Report([*found, *islice(extra.violations(found), limit)], tuple(extra.unchecked))

    def _compile(self) -> etree.XMLSchema | None:
        """Each type that libxml2 refuses is written less strictly, until it takes them all."""
        while True:
            subset = SchemaSubset(
                self._catalog, self._root, self._used, self._strictness, encoded=self._encoded
            )
            self._is_complete = subset.is_complete and not self._strictness
            try:
                return subset.compiled()
            except etree.XMLSchemaParseError as error:
                levels = {name: self._strictness.get(name, 0) + 1 for name in subset.blamed(error)}
            looser = {name: Strictness(at) for name, at in levels.items() if at < len(Strictness)}
            if not looser:
                return None
            self._strictness |= looser
