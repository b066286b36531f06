"""XML, compared by namespace and local name."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from copy import deepcopy
from decimal import Decimal
from typing import TypeAlias

from lxml import etree

from wirebench_core.toolbox.diff import values
from wirebench_core.toolbox.diff.pairing import pairs_of
from wirebench_core.toolbox.diff.rules import Place
from wirebench_core.toolbox.diff.values import Span
from wirebench_core.toolbox.diff.walk import Findings, Walk
from wirebench_core.toolbox.xmlnames import local_name, resolve_name
from wirebench_core.toolbox.xmltext import Element

_Node: TypeAlias = Element | str
"""An element, or the value of an attribute."""

_XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
_SPACE = " \t\r\n"
"""XML's own white space. A no-break space, which `str.strip` would drop, is text."""
_HAS_MIXED_CONTENT = etree.XPath(
    "boolean(descendant-or-self::*[text()[2] or *]/text()[normalize-space()])"
)
_PRESERVES_SPACE = etree.XPath("ancestor-or-self::*[@xml:space][1]/@xml:space = 'preserve'")


class XmlWalk(Walk[_Node]):
    def __init__(self, qnames: Collection[str]) -> None:
        self._qnames = {_XSI_TYPE, *qnames}

    def roots(self, expected: Element, actual: Element, top: Place, into: Findings) -> None:
        name = local_name(str(expected.tag))
        if expected.tag != actual.tag:
            tags = [str(expected.tag), str(actual.tag)]
            if name != local_name(tags[1]):
                tags = list(map(local_name, tags))
            into.note(f"/{name}", top.child(name), f"<{tags[0]}>", f"<{tags[1]}>")
        elif expected is not actual:
            self.compare(*_spaced_alike(expected, actual), f"/{name}", top.child(name), into)

    def compare(
        self, expected: _Node, actual: _Node, path: str, place: Place, into: Findings
    ) -> None:
        assert isinstance(expected, Element)
        assert isinstance(actual, Element)
        ours, theirs = dict(expected.items()), dict(actual.items())
        for name in ours | theirs:
            old, new = self._comparable(ours.get(name), theirs.get(name), name, expected, actual)
            if old != new:
                segment = f"@{local_name(name)}"
                _differ(old, new, f"{path}/{segment}", place.child(segment), into)
        old, new = self._comparable(
            self.text(expected), self.text(actual), str(expected.tag), expected, actual
        )
        if old != new:
            _differ(old, new, path, place, into)
        if len(expected) or len(actual):
            known = len(into.changes)
            old_groups, new_groups = _groups(expected), _groups(actual)
            for name in old_groups | new_groups:
                self._group(old_groups[name], new_groups[name], local_name(name), path, place, into)
            if old and old == new and len(into.changes) == known:
                # The text and the children are the same, but a child may have moved in the text.
                old, new = _layout(expected, place), _layout(actual, place)
                if old != new:
                    into.note(path, place, old, new)

    def _group(
        self,
        expected: list[Element],
        actual: list[Element],
        name: str,
        path: str,
        parent: Place,
        into: Findings,
    ) -> None:
        repeats = len(expected) > 1 or len(actual) > 1
        unordered = (parent.child(name).unordered or parent.unordered) if repeats else None

        def place_of(index: int | None) -> Place:
            return parent.child(name if index is None else f"{name}[{index + 1}]")

        for old, new in pairs_of(self, expected, actual, place_of, unordered, into):
            ours = None if old is None else expected[old]
            theirs = None if new is None else actual[new]
            if ours is None or theirs is None or not (repeats and _identical(ours, theirs)):
                index = new if old is None else old
                segment = f"{name}[{(index or 0) + 1}]" if repeats else name
                inner_path, inner = f"{path}/{segment}", parent.child(segment)
                if ours is None or theirs is None:
                    into.note(inner_path, inner, _shown(ours), _shown(theirs))
                else:
                    self.compare(ours, theirs, inner_path, inner, into)

    def _comparable(
        self, old: str | None, new: str | None, name: str, expected: Element, actual: Element
    ) -> tuple[str | None, str | None]:
        """Two values as written, or as resolved QNames if that changes whether they are equal."""
        if name not in self._qnames:
            return old, new
        meanings = self._meaning(old, name, expected), self._meaning(new, name, actual)
        return meanings if old == new or meanings[0] == meanings[1] else (old, new)

    def _meaning(self, value: str | None, name: str, scope: Element) -> str | None:
        """A QName means its namespace and local name, whatever its prefix."""
        if not value or name not in self._qnames:
            return value
        return resolve_name(value, scope)

    def children(self, node: _Node) -> Iterator[tuple[str, _Node]]:
        if isinstance(node, str):
            return
        for name, value in node.items():
            yield f"@{local_name(name)}", value
        for tag, group in _groups(node).items():
            name = local_name(tag)
            for number, child in enumerate(group, 1):
                yield (f"{name}[{number}]" if len(group) > 1 else name), child

    def text(self, node: _Node) -> str:
        if isinstance(node, str):
            return node
        if len(node):
            return "".join([node.text or "", *[child.tail or "" for child in node]]).strip(_SPACE)
        text = node.text or ""
        stripped = text.strip(_SPACE)
        return text if stripped != text and _PRESERVES_SPACE(node) else stripped

    def fingerprint(self, node: _Node, place: Place, spans: list[Span]) -> Hashable:
        if place.ignored:
            return ()
        if isinstance(node, str):
            return _value_fingerprint(node, place, spans)
        parts = [
            _value_fingerprint(self._meaning(self.text(node), str(node.tag), node), place, spans)
        ]
        if len(node) and parts[0] and isinstance(parts[0], str):
            parts[0] = _layout(node, place)
        for name, value in sorted(node.items()):
            if not (inner := place.child(f"@{local_name(name)}")).ignored:
                meaning = self._meaning(value, name, node)
                parts.append(("@", name, _value_fingerprint(meaning, inner, spans)))
        for tag, group in sorted(_groups(node).items()) if len(node) else ():
            if not (inner := place.child(local_name(tag))).ignored:
                parts.append((tag, self._group_fingerprint(group, local_name(tag), place, spans)))
        return tuple(parts)

    def _group_fingerprint(
        self, group: list[Element], name: str, parent: Place, spans: list[Span]
    ) -> Hashable:
        if len(group) == 1:
            return self.fingerprint(group[0], parent.child(name), spans)
        if parent.child(name).unordered or parent.unordered:
            return self.fingerprint_in_any_order(group, parent.child(name), spans)
        return tuple(
            self.fingerprint(child, parent.child(f"{name}[{number}]"), spans)
            for number, child in enumerate(group, 1)
        )


def _differ(old: str | None, new: str | None, path: str, place: Place, into: Findings) -> None:
    if old is not None and new is not None:
        if values.fits_mask(old, new):
            into.ignored += 1
            return
        if values.within(values.number_in(old), values.number_in(new), place.tolerance):
            return
    into.note(path, place, old, new)


def _layout(element: Element, place: Place) -> str:
    """Mixed content, as its text with the children's names in their places.

    As everywhere, the order of children with no text between them does not count.
    """
    runs: list[tuple[list[str], list[str]]] = [([], [element.text or ""])]
    for child in element:
        if isinstance(child.tag, str) and not place.child(local_name(child.tag)).ignored:
            if "".join(runs[-1][1]).strip(_SPACE):
                runs.append(([], []))
            runs[-1][0].append(f"<{local_name(child.tag)}>")
            runs[-1][1].clear()
        runs[-1][1].append(child.tail or "")
    return "".join("".join(sorted(tags)) + "".join(texts).strip(_SPACE) for tags, texts in runs)


def _value_fingerprint(value: str | None, place: Place, spans: list[Span]) -> Hashable:
    if place.masked:
        spans += values.mask_spans(value or "", is_exact=place.tolerance is None)
        return None
    if place.tolerance is not None and (number := values.number_in(value or "")) is not None:
        spans.append(values.number_span(number, place.tolerance))
        return Decimal
    return value


def _groups(element: Element) -> defaultdict[str, list[Element]]:
    groups: defaultdict[str, list[Element]] = defaultdict(list)
    for child in element.iterchildren(etree.Element):
        groups[str(child.tag)].append(child)
    return groups


def _spaced_alike(expected: Element, actual: Element) -> tuple[Element, Element]:
    """Copies with one indentation, so that `_identical` also knows an indented golden's items."""
    if expected.text == actual.text or any(map(_HAS_MIXED_CONTENT, (expected, actual))):
        return expected, actual
    copies = deepcopy(expected), deepcopy(actual)
    for copy in copies:
        etree.indent(copy, "")
    return copies


def _identical(expected: Element, actual: Element) -> bool:
    """Prunes the walk at native speed. The markup includes the prefixes that are in scope."""
    return etree.tostring(expected, with_tail=False) == etree.tostring(actual, with_tail=False)


def _shown(element: Element | None) -> str | None:
    return None if element is None else f"<{local_name(str(element.tag))}>"
