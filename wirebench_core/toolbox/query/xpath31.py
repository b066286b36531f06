"""XPath 2.0 to 3.1, and XQuery, with elementpath, which is slow to import. Runs in the worker."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any, cast

from elementpath import ElementPathError, XPathContext, XPathToken
from elementpath.xpath_nodes import DocumentNode, XPathNode
from elementpath.xpath_tokens import XPathArray, XPathMap

from wirebench_core.toolbox import jsontext, xmltext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.query import xpath
from wirebench_core.toolbox.query.matches import Matches, Query, failed
from wirebench_core.toolbox.query.xpath_syntax import syntax_of
from wirebench_core.toolbox.query.xquery import XQueryParser
from wirebench_core.toolbox.xmltext import Element

_TOTAL = ("concat", "count", "normalize-space", "number", "string", "string-join", "sum")
"""Functions that have a result even where their argument finds nothing."""

_UNSUPPORTED = re.compile(
    r"\s(?:group\s+by|collation|allowing\s+empty)\s|\scount\s+\$|\$\S+\s+as\s|\b(?:declare|element)\s|</|/>"
)


def find_in_json(query: Query, text: str) -> Matches:
    """The context item is the body as maps and arrays, as in `?items?*?name`."""
    try:
        fits = not _seeks_nodes(_compiled(query.expression, tuple(query.namespaces.items())))
    except ElementPathError:
        fits = False
    if not fits:
        raise failed("The message is JSON. Write XPath as ?items?*?name, or use JSONPath.")
    empty = xmltext.parse("<json/>")
    document: Any = empty.getroottree()
    parsed = _compiled("parse-json(.)", ()).evaluate(XPathContext(document, item=text))
    return find(query, empty, XPathContext(None, item=cast("Any", parsed)))


def _seeks_nodes(token: XPathToken) -> bool:
    """Such a step finds nothing in JSON, and so would pass a check for an absence."""
    if token.symbol == "$" or (token.symbol == ":" and token[1].label == "function"):
        return token.symbol == ":" and _seeks_nodes(token[1])
    if token.symbol in ("/", "//", "@", "..", "(name)") or token.label in ("axis", "kind test"):
        return True
    if token.symbol in ("*", ":") and (token.symbol == ":" or not len(token)):
        return True
    return any(map(_seeks_nodes, token[:-1] if token.symbol == "?" else token))


def find(query: Query, root: Element, context: XPathContext | None = None) -> Matches:
    syntax = syntax_of(query.expression)
    body = syntax.body
    if syntax.outside:
        raise failed(f"{syntax.outside}() is not available: an expression reads only the message.")
    document: Any = root.getroottree()
    try:
        token = _compiled(body, tuple(xpath.namespaces_for(query, root).items()))
        found = list(_results(token, context or XPathContext(document)))
    except ElementPathError as error:
        advice = _advice(body, error, root)
        raise failed(f"Cannot evaluate '{body}': {error}. {advice}") from None
    is_boolean = len(found) == 1 and isinstance(found[0], bool)
    return xpath.xml_matches(query, root, found, computed=is_boolean or token.symbol in _TOTAL)


@lru_cache(maxsize=256)
def _compiled(body: str, namespaces: tuple[tuple[str, str], ...]) -> XPathToken:
    parser = XQueryParser(dict(namespaces), allow_environment=False, allow_external_resources=False)
    return parser.parse(body)


def _results(token: XPathToken, context: XPathContext) -> Iterator[object]:
    for item in token.select(context):
        if isinstance(item, DocumentNode):
            yield item.getroot().value
        elif isinstance(item, XPathNode):
            yield item.value if isinstance(item.value, Element) else item.string_value
        elif isinstance(item, XPathMap | XPathArray):
            yield jsontext.dump(_json(item, token, context))
        else:
            yield _json(item, token, context)


def _json(item: object, token: XPathToken, context: XPathContext) -> Json:
    if isinstance(item, XPathMap):
        return {str(key): _json(value, token, context) for key, value in item.items(context)}
    if isinstance(item, XPathArray):
        return [_json(value, token, context) for value in item.items(context)]
    if isinstance(item, list):
        members = [_json(value, token, context) for value in item]
        return members[0] if len(members) == 1 else members or None
    for plain in (bool, int, float, Decimal):
        if isinstance(item, plain):
            return plain(item)
    return token.string_value(item)


def _advice(body: str, error: ElementPathError, root: Element) -> str:
    if "XPST0081" in str(error):
        declared = ", ".join(xpath.document_prefixes(root)) or "none"
        return f"Bind the prefix, or write *:name. The document's prefixes: {declared}."
    if "XPST0003" in str(error) and _UNSUPPORTED.search(body):
        return (
            "Of XQuery, there are only the clauses for, let, where and order by, without types. "
            "Return values, not new elements, and group with distinct-values()."
        )
    return "Correct the expression."
