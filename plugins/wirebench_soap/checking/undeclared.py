"""Names that a strict wildcard takes, but that the contract does not declare.

libxml2 is given every wildcard as lax. It would overlook an `xsi:type` under a strict one, and a
long list of undeclared names would use up the errors that are read before a real one came.
"""

from collections.abc import Iterator

from lxml import etree

from wirebench_core.toolbox.xmlnames import split_name
from wirebench_soap import names
from wirebench_soap.checking.content_models import Declared
from wirebench_soap.checking.violations import UNDECLARED, Violation
from wirebench_soap.xsd import well_known
from wirebench_soap.xsd.catalog import Catalog

_CAUSE = "A strict wildcard demands a declaration of it, and the contract has none."


def undeclared_in(holder: Declared, catalog: Catalog) -> Iterator[Violation]:
    """Among an element's attributes and children."""
    node, _, model = holder
    wildcard = model.other_attributes
    if wildcard and wildcard.process == "strict":
        for tag in filter(wildcard.allows, node.keys()):
            if not (tag in model.attributes or catalog.attribute(tag) or _is_standard(tag)):
                subject = f"Element '{node.tag!s}', attribute '{tag}'"
                yield Violation(node, UNDECLARED, f"{subject}: {_CAUSE}")
    for child in node.iterchildren(etree.Element):
        tag = str(child.tag)
        if model.processing(tag) == {"strict"} and not (
            names.XSI_TYPE in child.attrib or catalog.element(tag) or _is_standard(tag)
        ):
            yield Violation(child, UNDECLARED, f"Element '{tag}': {_CAUSE}")


def _is_standard(tag: str) -> bool:
    """The standard schemas are here only in part."""
    namespace = split_name(tag)[0]
    return namespace == names.XSI or well_known.is_known(namespace)
