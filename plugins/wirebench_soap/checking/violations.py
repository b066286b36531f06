"""What libxml2 reports: which of it SOAP excuses, and the code and the words for the rest."""

import re

from msgspec import Struct

from wirebench_core.toolbox.xmlnames import split_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.codec.reader import is_nil
from wirebench_soap.codec.references import reference_of

CONTENT = "SCHEMAV_ELEMENT_CONTENT"
IDENTITY = "SCHEMAV_CVC_IDC"
UNDECLARED = "undeclared"
"""The code for a name that only a declaration which the contract lacks could make right.

It stands under a strict wildcard, or for an abstract element that has no substitute.
"""

_QUALIFIED = re.compile(r"(\{[^{}\s]*[:/][^{}\s]*\})?([^\W\d][\w.-]*)")
_CODES = {
    CONTENT: "content",
    UNDECLARED: UNDECLARED,
    IDENTITY: "identity",
    "SCHEMAV_CVC_TYPE_2": "abstract",
    "SCHEMAV_CVC_ELT_2": "abstract",
    "attribute": "attribute",
    "fixed": "fixed",
    "SCHEMAV_CVC_DATATYPE_VALID_1_2_1": "type",
    "SCHEMAV_CVC_DATATYPE_VALID_1_2_2": "type",
    "SCHEMAV_CVC_DATATYPE_VALID_1_2_3": "type",
    "SCHEMAV_CVC_COMPLEX_TYPE_3_2_1": "attribute",
    "SCHEMAV_CVC_COMPLEX_TYPE_3_2_2": "attribute",
    "SCHEMAV_CVC_COMPLEX_TYPE_4": "attribute",
    "SCHEMAV_CVC_ELT_3_1": "nil",
}
_ABOUT_TEXT = tuple(
    f"SCHEMAV_CVC_{rule}"
    for rule in ("TYPE_3_1_2", "COMPLEX_TYPE_2_2", "DATATYPE", "LENGTH", "MINLENGTH", "PATTERN")
)
_SUBJECT = re.compile(r"'([^']*)': ")
_CONSTRAINT_NUMBER = re.compile(r"\.copy\.\d+(?=')")
_FACET = re.compile(r"\[facet '(\w+)'\]")


class Violation(Struct, frozen=True):
    node: Node
    code: str
    message: str


def subject_of(message: str) -> str:
    """The name of the element or attribute that a message is about."""
    found = _SUBJECT.search(message)
    return found[1] if found else ""


def code_of(violation: Violation) -> str:
    if facet := _FACET.search(violation.message):
        return facet[1]
    return _CODES.get(violation.code, "schema")


def is_excused(violation: Violation, *, is_encoded: bool) -> bool:
    """What SOAP allows on top of a schema."""
    node = violation.node
    if is_encoded and (is_nil(node) or reference_of(node) is not None):
        # libxml2 checks no further sibling after an element that is out of place.
        return "This element is not expected" not in violation.message
    if "attribute '{" in violation.message and "is not allowed" in violation.message:
        envelopes = (names.ENVELOPE_11, names.ENVELOPE_12)
        is_body = split_name(str(node.tag))[0] in envelopes
        is_id = "wssecurity-utility" in violation.message
        is_of_soap = any(f"attribute '{{{uri}}}" in violation.message for uri in envelopes)
        return is_body or is_id or is_of_soap
    if node.find(names.XOP_INCLUDE) is not None:
        return violation.code.startswith(_ABOUT_TEXT) and ", attribute '" not in violation.message
    return (node.text or "").strip().startswith("cid:") and "base64" in violation.message


def readable(violation: Violation) -> str:
    """Drop a message's namespaces, unless they are what tells two of its names apart."""
    message = _CONSTRAINT_NUMBER.sub("", violation.message)
    spellings: dict[str, set[str]] = {}
    for namespace, local in _QUALIFIED.findall(message):
        spellings.setdefault(local, set()).add(namespace)
    return _QUALIFIED.sub(
        lambda name: name[0] if len(spellings[name[2]]) > 1 else name[2], message
    ).strip()
