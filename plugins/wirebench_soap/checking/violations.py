"""libxml2's errors: how to get the first in linear time, their places, and what each means."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from lxml import etree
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
_LARGE = 20_000
_CHUNK_BYTES = 64 * 1024
_NO_KEY_VALUE = "No precomputed value available"
_STEP = re.compile(r"/(?:([^/:\[]+):)?([^/\[@]+)(?:\[(\d+)\])?")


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


def first_errors(node: Node, count: int, schema: etree.XMLSchema, limit: int) -> list[Any]:
    """`count` is the number of elements. A schema holds its errors, so it serves one at a time."""
    checked = node if count < _LARGE else _faulty_start(node, schema, limit)
    if checked is None or schema.validate(checked):
        return []
    errors: Iterable[Any] = schema.error_log
    if checked is not node and not all(map(_is_fault, islice(errors, limit))):
        # The start was cut before it held enough faults. These have no place, but are all there.
        parser = etree.XMLParser(schema=schema, huge_tree=True)
        with suppress(etree.XMLSyntaxError):
            etree.fromstring(etree.tostring(node, with_tail=False), parser)
        errors = parser.error_log
    return list(islice(filter(_is_fault, errors), limit))


def _is_fault(error: Any) -> bool:
    """libxml2 also reports a constraint's field that is nil, or that has an error of its own."""
    return _NO_KEY_VALUE not in error.message


def _faulty_start(node: Node, schema: etree.XMLSchema, limit: int) -> Node | None:
    """As much of a large element as holds `limit` errors; None if it has none.

    Placing an error costs a walk over its siblings, so placing all of them could take minutes.
    A validating parser places none, and can be stopped.
    """
    markup = etree.tostring(node, with_tail=False)
    parser = etree.XMLParser(schema=schema, huge_tree=True)
    with suppress(etree.XMLSyntaxError):
        for start in range(0, len(markup), _CHUNK_BYTES):
            parser.feed(markup[start : start + _CHUNK_BYTES])
            if len(parser.feed_error_log) > limit:
                lenient = etree.XMLParser(recover=True, huge_tree=True)
                return etree.fromstring(markup[: start + _CHUNK_BYTES], lenient)
        parser.close()
        return None
    return node


def placed(root: Node, errors: list[Any]) -> Iterator[Violation]:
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
