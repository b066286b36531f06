"""The rules that libxml2 is not given, and the list of those that nothing checks."""

from collections.abc import Iterator, Mapping

from lxml import etree

from wirebench_core.toolbox.xmlnames import local_name, resolve_name, split_name
from wirebench_soap import names
from wirebench_soap.binding import PARTS
from wirebench_soap.checking.content_models import Declared
from wirebench_soap.checking.keys import Field, Keys
from wirebench_soap.checking.strictness import Strictness
from wirebench_soap.checking.violations import CONTENT, UNDECLARED, Violation
from wirebench_soap.codec.reader import is_nil
from wirebench_soap.xsd import values, well_known
from wirebench_soap.xsd.builtins import QNAME
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import NO_SUBSTITUTE, ComplexType, distant_keyrefs

_NAMES_SHOWN = 12
_NO_DECLARATION = "A strict wildcard demands a declaration of it, and the contract has none."
_NO_SUBSTITUTE = "It stands for an abstract element, for which the contract has no substitute."
_LOSSES = {
    Strictness.NO_FACETS: "is checked without its bounds, patterns, keys and fixed values",
    Strictness.ANY_CONTENT: "is not checked",
}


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
