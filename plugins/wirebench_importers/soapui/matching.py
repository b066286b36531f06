"""How SoapUI compares what an expression finds with what is expected."""

import re
from contextlib import suppress
from xml.sax.saxutils import escape, quoteattr

from msgspec import structs

from wirebench_core.errors import UsageError
from wirebench_core.model.checks import Subject
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox import jsontext, media, xmltext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui import constructors, paths
from wirebench_importers.soapui.checks import SoapUiMatch

_NOT_IN_A_NAME = re.compile(r"^(?=[\d.-]|$)|[^\w.-]")


def compare(check: SoapUiMatch, wanted: str, subject: Subject) -> tuple[bool, str | None]:
    """Whether it holds, and what was found."""
    if check.language == "jsonpath":
        return _compare_json(check, wanted, subject)
    query = constructors.as_text(check.expression) if check.language == "xquery" else None
    found = _as_xml(subject, check.expression).find(query or check.expression, check.language, {})
    expected = None if check.expression.rstrip().endswith("text()") else _markup(wanted)
    if expected is None:
        holds = any(_is_like(wanted, text, check.wildcards) for text in found.texts)
        return holds, next(iter(found.texts), None)
    trees = (tree for tree in map(_markup, found.values) if tree is not None)
    return any(_same(expected, tree, check) for tree in trees), next(iter(found.values), None)


def _compare_json(check: SoapUiMatch, wanted: str, subject: Subject) -> tuple[bool, str | None]:
    found = subject.find(check.expression, "jsonpath", {}).json
    is_definite = paths.is_definite(check.expression)
    if is_definite and not found:
        return False, None
    value = found[0] if is_definite else found
    if check.counts:
        size = str(len(value) if isinstance(value, list) else 1)
        return size == wanted.strip(), size
    spellings = [jsontext.as_text(value)]
    if isinstance(value, list):  # SoapUI's versions write a list in different ways.
        spellings.append(f"[{', '.join(map(jsontext.as_text, value))}]")
    if isinstance(value, list | dict):
        wanted = jsontext.as_text(jsontext.parse_or_text(wanted))
    return any(_is_like(wanted, text, check.wildcards) for text in spellings), spellings[0]


def _is_like(wanted: str, text: str, wildcards: bool) -> bool:
    if not (wildcards and "*" in wanted):
        return wanted == text
    first, *middle, last = wanted.split("*")
    at = len(first)
    for piece in middle:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text.endswith(last) and at <= len(text) - len(last)


def _markup(text: str) -> Element | None:
    with suppress(UsageError):
        return xmltext.parse(text) if text.lstrip().startswith("<") else None
    return None


def _same(expected: Element, actual: Element, check: SoapUiMatch) -> bool:
    """Comments and the space around text are no difference. The order of elements is one."""
    wanted, found = expected.findall("*"), actual.findall("*")
    return (
        expected.tag == actual.tag
        and (check.ignore_prefixes or expected.prefix == actual.prefix)
        and set(expected.keys()) == set(actual.keys())
        and all(_is_like(v, actual.get(k, ""), check.wildcards) for k, v in expected.items())
        and _is_like(_own_text(expected), _own_text(actual), check.wildcards)
        and len(wanted) == len(found)
        and all(_same(*pair, check) for pair in zip(wanted, found, strict=True))
    )


def _own_text(element: Element) -> str:
    return "".join([element.text or "", *(each.tail or "" for each in element)]).strip()


def _as_xml(subject: Subject, expression: str) -> Subject:
    """SoapUI queries JSON as a `Response` element, in a namespace that it makes of the address."""
    response = subject.exchange.response
    if media.format_of(response.text or "") != "json":
        return subject
    declared = paths.DECLARATION.search(expression)
    namespace = f" xmlns={quoteattr(declared[3])}" if declared else ""
    message = Message.of_text(f"<Response{namespace}>{_content(response.json)}</Response>")
    return structs.replace(subject, exchange=structs.replace(subject.exchange, response=message))


def _content(value: Json) -> str:
    if not isinstance(value, dict | list):
        return "" if value is None else escape(jsontext.as_text(value))
    rows = value.items() if isinstance(value, dict) else (("e", item) for item in value)
    named = ((_NOT_IN_A_NAME.sub("_", key), item) for key, item in rows)
    return "".join(f"<{name}>{_content(item)}</{name}>" for name, item in named)
