"""Get the first errors out of libxml2, in time linear in the message, and find their elements."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from lxml import etree

from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.checking.violations import Violation, subject_of

_LARGE = 20_000
_CHUNK_BYTES = 64 * 1024
_NO_KEY_VALUE = "No precomputed value available"
_STEP = re.compile(r"/(?:([^/:\[]+):)?([^/\[@]+)(?:\[(\d+)\])?")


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
