"""XPath 1.0 with lxml, and the namespaces and results of every version."""

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from lxml import etree

from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.media import Body
from wirebench_core.toolbox.query.matches import Matches, Query, bounded
from wirebench_core.toolbox.query.xpath_syntax import in_any_namespace, syntax_of
from wirebench_core.toolbox.xmltext import Element

_CHEAP_BYTES = 128 * 1024
_NOTHING: tuple[list[str], ...] = ([], [""], ["0"], ["false"], ["NaN"])
"""What a path that finds no node gives, alone or inside string(), count() and the like."""


def is_cheap(query: Query, message: Body) -> bool:
    """Whether it is sure to end soon. lxml cannot be interrupted once it has started."""
    return len(message.body) <= _CHEAP_BYTES and syntax_of(query.expression).local


def is_version_1(expression: str, namespaces: dict[str, str]) -> bool:
    """Whether it is well-formed XPath 1.0. lxml reads an unknown function or an open call too."""
    spelled = syntax_of(expression).as_version_1
    path = _compiled(spelled, tuple(namespaces.items())) if spelled else None
    if path is None or not syntax_of(expression).local:
        return False
    try:
        path(etree.Element("any"))
    except etree.XPathError:
        return False
    return True


def find(query: Query, root: Element) -> Matches | None:
    """None if the expression is not XPath 1.0, which leaves it to the later versions."""
    expression = syntax_of(query.expression).as_version_1
    namespaces = namespaces_for(query, root)
    if expression is None or "" in namespaces:
        return None
    path = _compiled(expression, tuple(namespaces.items()))
    if path is None:
        return None
    try:
        found = path(root)
    except etree.XPathError:
        return None
    if isinstance(found, list):
        return xml_matches(query, root, found, computed=False)
    return xml_matches(query, root, [found], computed=True)


@lru_cache(maxsize=1024)
def _compiled(expression: str, namespaces: tuple[tuple[str, str], ...]) -> etree.XPath | None:
    try:
        return etree.XPath(
            expression, namespaces=dict(namespaces), regexp=False, smart_strings=False
        )
    except (etree.XPathError, ValueError):
        return None


def namespaces_for(query: Query, root: Element) -> dict[str, str]:
    """The prolog beats the caller's prefixes, which beat the document's."""
    syntax = syntax_of(query.expression)
    given = {prefix: uri for prefix, uri in (query.namespaces | syntax.declared).items() if uri}
    if syntax.prefixes <= given.keys():
        return given
    return document_prefixes(root) | given


def document_prefixes(root: Element) -> dict[str, str]:
    """Each prefix that the document declares, with the first meaning that it is given."""
    prefixes: dict[str, str] = {}
    declarations: Iterable[Any] = etree.iterwalk(root, events=("start-ns",))
    for _, (prefix, uri) in declarations:
        if prefix:
            prefixes.setdefault(prefix, uri)
    return prefixes


def xml_matches(query: Query, root: Element, found: list[object], *, computed: bool) -> Matches:
    values = list(bounded(map(_markup, found)))
    texts = [_text(item, value) for item, value in zip(found, values, strict=True)]
    is_html = query.language == "html"  # It has no namespaces, and its indentation means nothing.
    absent = _absent_steps(query, root) if (computed or not found) and not is_html else []
    hint = _hint(query, root, absent)
    return Matches(
        language=query.language,
        values=values,
        texts=[text.strip() for text in texts] if is_html else texts,
        numeric=bool(found) and type(found[0]) in (int, float, Decimal),
        hint=hint,
        is_mistaken=hint is not None,
        computed=computed,
        vacuous=computed and (values in _NOTHING or bool(absent)),
    )


def _markup(item: object) -> str:
    if isinstance(item, Element):
        return xmltext.dump(item)
    if isinstance(item, bool):
        return "true" if item else "false"
    if isinstance(item, float):
        return _number(item)
    if isinstance(item, Decimal):
        digits = f"{item:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return item[1] if isinstance(item, tuple) else str(item)


def _number(number: float) -> str:
    if not math.isfinite(number):
        return str(Decimal(number))
    # As in libxml2's string(), 15 digits leave out the noise of adding binary fractions.
    return str(int(number)) if number.is_integer() else f"{Decimal(f'{number:.15g}'):f}"


def _text(item: object, markup: str) -> str:
    if not isinstance(item, Element):
        return markup
    return "".join(item.itertext()) if isinstance(item.tag, str) else item.text or ""


def _absent_steps(query: Query, root: Element) -> list[tuple[str, str]]:
    """The names in the expression that no element or attribute of the document has."""
    namespaces = namespaces_for(query, root) | {"xml": "http://www.w3.org/XML/1998/namespace"}

    def is_present(prefix: str, name: str) -> bool:
        uris = _namespaces_of(name, root)
        if prefix == "*":
            return next(uris, None) is not None
        is_plain_attribute = name.startswith("@") and not prefix
        return ("" if is_plain_attribute else namespaces.get(prefix, "")) in uris

    return [step for step in syntax_of(query.expression).steps if not is_present(*step)]


def _namespaces_of(name: str, root: Element) -> Iterator[str]:
    """The namespace of each element with a local name, or of each attribute for `@name`."""
    if name.startswith("@"):
        keys = (key for element in root.iter("{*}*") for key in element.attrib)
        names = (each for each in map(etree.QName, keys) if each.localname == name[1:])
    else:
        names = (etree.QName(element) for element in root.iter(f"{{*}}{name}"))
    return (each.namespace or "" for each in names)


def _hint(query: Query, root: Element, absent: list[tuple[str, str]]) -> str | None:
    """Name the first step whose local name the document has only in another namespace."""
    elsewhere = {
        step: uri
        for step in absent
        if (uri := next(_namespaces_of(step[1], root), None)) is not None
    }
    if not elsewhere:
        return None
    (prefix, name), uri = next(iter(elsewhere.items()))
    local = name.removeprefix("@")
    written = name.replace(local, f"{prefix}:{local}") if prefix else name
    place = f"the namespace {uri}" if uri else "no namespace"
    return (
        f"'{written}' finds nothing, because {local} is in {place}. "
        f"Write {in_any_namespace(query.expression, elsewhere)}"
    )
