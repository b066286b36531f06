"""Walks XML to its texts and attributes, in their order, so that it stays well-formed."""

import re

from wirebench_core.redaction.policy import Field
from wirebench_core.redaction.walk import ROW_NAMES, ROW_VALUES, Walk, below, with_layout_of
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element

_PROLOG = re.compile(r"(?s)(?:\s*+(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+>))*+")
_VALUE = (
    r"(?s)(<\?.*?\?>|<!--.*?-->|(?<=>)\s*+(?:<!\[CDATA\[.*?\]\]>|[^<])++"
    r"""|(?<=\s)(?!xmlns)[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))"""
)
"""An instruction, a comment, a text or an attribute."""


def masked_xml(walk: Walk, text: str, keep_layout: bool) -> str:
    root = xmltext.parse(text)
    before = xmltext.dump(root) if keep_layout else ""
    prolog = next(_PROLOG.finditer(text))[0]
    masked_prolog = walk.leaf(prolog, "/", Field())
    # An element may only point at its value, which then stands elsewhere under an id.
    names_by_id = {
        _attribute(element, "href", "ref").lstrip("#"): _name(element)
        for element in (root.iter("*") if "ref" in text else ())
        if element.text is None and _attribute(element, "href", "ref")
    }
    _mask_element(walk, root, "", "", names_by_id)
    after = xmltext.dump(root)
    if not keep_layout:
        return (masked_prolog or "") + after
    kept = with_layout_of(text[len(prolog) :], before, after, _VALUE)
    means_the_same = xmltext.dump(xmltext.parse(kept)) == after
    return (masked_prolog or prolog) + (kept if means_the_same else after)


def _mask_element(
    walk: Walk, element: Element, above: str, parent: str, names_by_id: dict[str, str]
) -> None:
    name = _name(element)
    path = below(above, name)
    if name and names_by_id:
        name = names_by_id.get(_attribute(element, "id"), name)
    attributes = element.items() if name else []
    label = _attribute(element, *ROW_NAMES) if attributes else ""
    for key, value in attributes:
        local = local_name(key)
        inner = Field(local, name, label=label if local in ROW_VALUES else "")
        if shown := walk.leaf(value, f"{path}/@{local}", inner):
            element.set(key, shown)
    before = element.getprevious() if name in ROW_VALUES else None
    if before is not None and _name(before) in ROW_NAMES:
        label = before.text or ""
    field = Field(name, parent, "body", False, label)
    if len(element) and not names_by_id and walk.skips(element, above, field, xmltext.dump):
        return
    if element.text and (shown := walk.leaf(element.text, path, field)):
        element.text = shown
    for child in element:
        _mask_element(walk, child, path, name, names_by_id)
        if child.tail and (shown := walk.leaf(child.tail, path, field)):
            child.tail = shown


def _name(element: Element) -> str:
    return local_name(element.tag) if isinstance(element.tag, str) else ""


def _attribute(element: Element, *names: str) -> str:
    return next((value for key, value in element.items() if local_name(key) in names), "")
