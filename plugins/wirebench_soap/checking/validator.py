"""Check an element with libxml2's XML Schema validator, and by the rules that it is not given."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from threading import Lock

from lxml import etree

from wirebench_core.model.contract import Contract
from wirebench_core.schemas.keywords import identity
from wirebench_core.toolbox.xmlnames import local_name, resolve_name, split_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.binding import PARTS
from wirebench_soap.checking.content_models import ContentModels, Declared, Field, Keys
from wirebench_soap.checking.schema_set import Vocabulary, vocabulary_of
from wirebench_soap.checking.strictness import MAX_COUNTED, Strictness
from wirebench_soap.checking.subset import SchemaSubset
from wirebench_soap.checking.violations import CONTENT, UNDECLARED, Violation, first_errors, placed
from wirebench_soap.codec.reader import is_nil
from wirebench_soap.xsd import equality, values, well_known
from wirebench_soap.xsd.builtins import QNAME
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import NO_SUBSTITUTE, ComplexType, Element, distant_keyrefs

_MAX_NAMES_KEPT = 20_000
_NAMES_SHOWN = 12
_NOT_AS_FIXED = "SCHEMAV_CVC_ELT_5_2_2_2_2"
_NO_DECLARATION = "A strict wildcard demands a declaration of it, and the contract has none."
_NO_SUBSTITUTE = "It stands for an abstract element, for which the contract has no substitute."
_LOSSES = {
    Strictness.NO_FACETS: "is checked without its bounds, patterns, keys and fixed values",
    Strictness.ANY_CONTENT: "is not checked",
}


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
        self._has_large_counts = False
        self._lock = Lock()

    @classmethod
    def of(cls, contract: Contract, root: Element, *, encoded: bool) -> "Validator":
        key = ("validator", root.tag, root.type, root.nillable, encoded)
        return contract.once(key, lambda: cls(Catalog.of(contract), root, encoded=encoded))

    def check(self, node: Node, limit: int) -> tuple[list[Violation], Iterable[str]]:
        """The violations, and a sentence for each rule that applies but could not be checked.

        `limit` bounds the violations that libxml2 finds, and those that we find.
        """
        used, count = vocabulary_of(node)
        with self._lock:
            if not all(map(set.issubset, used, self._used)):
                is_full = sum(map(len, self._used)) > _MAX_NAMES_KEPT
                self._used = used if is_full else Vocabulary(*map(set.union, used, self._used))
                self._schema = self._compile()
            if self._schema is None:
                return [], ["The contract's schemas are too faulty to check this message."]
            errors = first_errors(node, count, self._schema, limit)
            is_complete = self._is_complete and (count < MAX_COUNTED or not self._has_large_counts)
        found = list(placed(node, errors))
        if any(violation.code == _NOT_AS_FIXED for violation in found):
            found = self._without_respellings(found, node)
        if is_complete:
            return found, ()
        keys = Keys(self._models.walk(node, self._root))
        extra = ExtraRules(self._catalog, self._strictness, keys)
        return [*found, *islice(extra.violations(found), limit)], extra.unchecked

    def _without_respellings(self, found: list[Violation], root: Node) -> list[Violation]:
        """libxml2 compares an element with its fixed value as text, where the value counts."""
        suspects = {violation.node for violation in found if violation.code == _NOT_AS_FIXED}
        equal = set()
        for node, element, model in self._models.walk(root, self._root):
            if node in suspects and (fixed := element.fixed) is not None:
                simple = values.simple_type(model.name, self._catalog)
                text = equality.as_listed(Field(node, element).text, [fixed], simple, self._catalog)
                parse = self._catalog.parser(model.name)
                if identity(parse(text, node)) == identity(parse(fixed, node)):
                    equal.add(node)
        return [each for each in found if each.code != _NOT_AS_FIXED or each.node not in equal]

    def _compile(self) -> etree.XMLSchema | None:
        """Each type that libxml2 refuses is written less strictly, until it takes them all."""
        while True:
            subset = SchemaSubset(
                self._catalog, self._root, self._used, self._strictness, encoded=self._encoded
            )
            self._is_complete = subset.is_complete and not self._strictness
            self._has_large_counts = subset.has_large_counts
            try:
                return subset.compiled()
            except etree.XMLSchemaParseError as error:
                levels = {name: self._strictness.get(name, 0) + 1 for name in subset.blamed(error)}
            looser = {name: Strictness(at) for name, at in levels.items() if at < len(Strictness)}
            if not looser:
                return None
            self._strictness |= looser


class ExtraRules:
    """Checks one message. `unchecked` then says which of the rules that it meets were left out."""

    def __init__(self, catalog: Catalog, strictness: Mapping[str, Strictness], keys: Keys) -> None:
        self.unchecked: dict[str, None] = {}
        self._catalog = catalog
        self._strictness = strictness
        self._keys = keys
        self._types_met: set[str] = set()

    def violations(self, known: list[Violation]) -> Iterator[Violation]:
        """`known` are libxml2's, which are not repeated."""
        misordered = {found.node.getparent() for found in known if found.code == CONTENT}
        for holder in self._keys.declared.values():
            node, element, model = holder
            self._meet(model.name)
            fields = [] if is_nil(node) else [Field(node, element)]
            for tag in filter(model.attributes.__contains__, node.keys()):
                fields.append(Field(node, model.attributes[tag]))
            for field in fields:
                self._leave_out(*field.declared.unchecked)
                self._meet(field.declared.type)
                yield from self._fixed_name(field)
            if node not in misordered and not is_nil(node):
                yield from self._order(holder)
            yield from self._attributes(holder)
            yield from self._undeclared(holder)
            for keyref in distant_keyrefs(element):
                if keyref.refer in self._catalog.identity_names:
                    yield from self._keys.dangling(node, keyref, self._catalog)
                else:
                    self._leave_out(f"The keyref {keyref.name} is not checked: it has no key.")

    def _leave_out(self, *reasons: str) -> None:
        self.unchecked.update(dict.fromkeys(reasons))

    def _meet(self, name: str | None) -> None:
        """Note what is not checked of a type, or of those that it is made from."""
        if name is None or name in self._types_met or not self._catalog.has(name):
            return
        self._types_met.add(name)
        found = self._catalog[name]
        self._leave_out(*found.unchecked)
        if loss := _LOSSES.get(self._strictness.get(name, Strictness.EXACT)):
            self._leave_out(f"{_label(name)} {loss}: its schema breaks XML Schema's rules.")
        if isinstance(found, ComplexType) and self._loses_narrowed_attributes(name, found):
            self._leave_out(f"The attributes of {_label(name)} are checked only as its base's.")
        parts = (found.text,) if isinstance(found, ComplexType) else found.members
        for part in (found.base, *parts):
            self._meet(part)

    def _loses_narrowed_attributes(self, name: str, found: ComplexType) -> bool:
        """A restriction that libxml2 does not get exactly keeps the attributes of its base."""
        if found.method != "restriction" or not found.base:
            return False
        is_loose = name in self._strictness or found.base in self._strictness
        return is_loose and found.attributes != self._catalog.structure(found.base).attributes

    def _fixed_name(self, field: Field) -> Iterator[Violation]:
        """libxml2 would compare the prefix of a fixed QName, where its namespace is what counts."""
        node, declared = field
        if declared.fixed is None or not declared.type:
            return
        if declared.type == QNAME:
            if declared.fixed not in (field.text, resolve_name(field.text, node)):
                cause = f"The value of '{declared.tag}' is fixed as '{declared.fixed}'."
                yield Violation(node, "fixed", f"Element '{node.tag!s}': {cause}")
        elif values.simple_type(declared.type, self._catalog).builtin == "QName":
            self._leave_out(f"The fixed value of {local_name(declared.tag)} is not checked.")

    def _order(self, holder: Declared) -> Iterator[Violation]:
        """The order and the counts of the children, where libxml2 was given looser ones."""
        node, _, model = holder
        strictness = self._strictness.get(model.name, Strictness.EXACT)
        if strictness is Strictness.ANY_CONTENT or not (strictness or model.has_odd_counts):
            return
        tags = [str(child.tag) for child in node.iterchildren(etree.Element)]
        for tag in filter(model.conflicting.__contains__, tags if strictness else ()):
            cause = f"{_label(model.name)} is ambiguous, and declares it in different ways"
            self._leave_out(f"The value of {local_name(tag)} is not checked: {cause}.")
        fits = model.order.takes(tags)
        if fits is None:
            subject = f"The children of {local_name(str(node.tag))}"
            self._leave_out(f"{subject} are not checked: they can be read in too many ways.")
        elif not fits:
            shown = [*map(local_name, tags[:_NAMES_SHOWN])] + ["..."] * (len(tags) > _NAMES_SHOWN)
            cause = (
                f"Its children ( {', '.join(shown)} ) break the order or the counts of its type."
            )
            yield Violation(node, CONTENT, f"Element '{node.tag!s}': {cause}")

    def _attributes(self, holder: Declared) -> Iterator[Violation]:
        """Those that a subtype prohibits, and those that a strict wildcard finds undeclared."""
        node, _, model = holder
        wildcard = model.other_attributes
        for tag in (tag for tag in node.attrib if tag not in model.attributes):
            subject = f"Element '{node.tag!s}', attribute '{tag}'"
            if wildcard and wildcard.allows(tag):
                is_declared = self._catalog.attribute(tag) or _is_standard(tag)
                if wildcard.process == "strict" and not is_declared:
                    yield Violation(node, UNDECLARED, f"{subject}: {_NO_DECLARATION}")
            elif tag in model.prohibited and split_name(tag)[0]:
                yield Violation(node, "attribute", f"{subject}: Its type prohibits the attribute.")

    def _undeclared(self, holder: Declared) -> Iterator[Violation]:
        """libxml2 is given every wildcard as lax.

        Under a strict one, it would overlook an `xsi:type`. Also, a long list of undeclared names
        would use up the errors that are read before a real one came.
        """
        for child in holder.node.iterchildren(etree.Element):
            tag = str(child.tag)
            processing = holder.model.processing(tag)
            if processing == {NO_SUBSTITUTE}:
                yield Violation(child, UNDECLARED, f"Element '{tag}': {_NO_SUBSTITUTE}")
            elif processing == {"strict"} and names.XSI_TYPE not in child.attrib:
                is_declared = self._catalog.element(tag) or _is_standard(tag)
                if not is_declared:
                    yield Violation(child, UNDECLARED, f"Element '{tag}': {_NO_DECLARATION}")


def _is_standard(tag: str) -> bool:
    """The standard schemas are built in only in part, so any name of theirs may exist."""
    namespace = split_name(tag)[0]
    return namespace == names.XSI or well_known.is_known(namespace)


def _label(type_name: str) -> str:
    is_of_parts = type_name.startswith(PARTS)
    return "The message's own element" if is_of_parts else local_name(type_name).strip("/")
