"""XPath and JSONPath as SoapUI's users write them."""

import re
from typing import Any

from lxml import etree

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext, xmltext
from wirebench_importers.soapui.report import NoEquivalentError

DECLARATION = re.compile(r"""declare\s+namespace\s+([\w.-]+)\s*=\s*(["'])(.*?)\2\s*;?""")

_ANY_PREFIX = re.compile(r"\*:([\w.-]+)")
_FROM_JSON = re.compile(r"//?(?:[\w*]+:)?Response(?:\[1\])?(/.*?)(?:/text\(\))?")
_XML_STEP = re.compile(r"(//?)(?:[\w*]+:)?([\w.-]+)(?:\[([1-9]\d*)\])?")
_JSON_STEP = re.compile(r"""\.([\w-]+)|\[(\d+)\]|\[["']([^"']+)["']\]""")


def xpath(expression: str) -> str:
    """On one line. SoapUI lets a declaration go without its semicolon."""
    prolog = "".join(f"declare namespace {p}={q}{uri}{q}; " for p, q, uri in _declared(expression))
    return prolog + DECLARATION.sub("", expression).strip()


def jsonpath(expression: str) -> str:
    """Jayway's dialect needs no `$`, and has `length()`."""
    path = expression.strip()
    path = path if path.startswith("$") and not path.startswith("${") else f"$.{path}"
    return re.sub(r"\.(?:length|size)\(\)$", ".`len`", re.sub(r"(?<!\.)\.\[", "[", path))


def is_definite(path: str) -> bool:
    """Whether a JSONPath names one place. Any other gives SoapUI a list."""
    bare = re.sub(r"""'[^']*'|"[^"]*"|\$\{[^}]*\}""", "0", path)
    return not re.search(r"\.\.|[*?:,]", bare)


def jsonpath_of(expression: str) -> str | None:
    """What a plain XPath asks of the XML that SoapUI makes of JSON, where `e` is a list's item."""
    found = _FROM_JSON.fullmatch(DECLARATION.sub("", expression).strip())
    if not found or _XML_STEP.sub("", found[1]):
        return None
    path = "$"
    for slashes, name, position in _XML_STEP.findall(found[1]):
        item = str(int(position) - 1) if position else "*"
        path += ".." * (slashes == "//") + (f"[{item}]" if name == "e" else f"['{name}']")
    return path


def text_at(document: str, path: str) -> str:
    """What a path finds in a text that is known before the run."""
    if path.lstrip().startswith("$"):
        _, holder, key = _json_place(document, path)
        return jsontext.as_text(holder[key])
    first = _nodes(document, path)[1][0]
    return str(first if isinstance(first, str) else first.text or "")


def with_text_at(document: str, path: str, text: str, *, everywhere: bool) -> str:
    if path.lstrip().startswith("$"):
        root, holder, key = _json_place(document, path)
        is_text, holder[key] = isinstance(holder[key], str) or holder[key] is None, text
        written = jsontext.pretty(root)
        return written if is_text else written.replace(f'"{text}"', text)
    root, found = _nodes(document, path)
    for node in found if everywhere else found[:1]:
        if not isinstance(node, str):
            node.text = text
        elif getattr(node, "is_attribute", False):
            node.getparent().set(node.attrname, text)  # type: ignore[attr-defined]
        elif getattr(node, "is_text", False):
            node.getparent().text = text  # type: ignore[attr-defined]
        else:
            raise NoEquivalentError(f"{path} names no element or attribute")
    declaration = re.match(r"\s*<\?xml[^>]*>\s*", document)
    return (declaration[0] if declaration else "") + xmltext.dump(root)


def _declared(expression: str) -> list[tuple[str, str, str]]:
    """A prefix that is declared twice means the last."""
    return list({row[0]: row for row in DECLARATION.findall(expression)}.values())


def _nodes(document: str, path: str) -> tuple[Any, list[Any]]:
    try:
        root = xmltext.parse(document)
        prefixes = {p: uri for e in root.iter(etree.Element) for p, uri in e.nsmap.items() if p}
        prefixes |= {prefix: uri for prefix, _, uri in _declared(path)}
        plain = _ANY_PREFIX.sub(r"*[local-name()='\1']", DECLARATION.sub("", path))
        found = root.xpath(plain, namespaces=prefixes)
    except (UsageError, etree.XPathError, ValueError):
        found = None
    if not (found and isinstance(found, list)):
        raise NoEquivalentError(f"{DECLARATION.sub('', path).strip()} finds nothing in the text")
    return root, found


def _json_place(document: str, path: str) -> tuple[Any, Any, Any]:
    steps = jsonpath(path)[1:]
    keys = [int(at) if at else dotted or quoted for dotted, at, quoted in _JSON_STEP.findall(steps)]
    try:
        if _JSON_STEP.sub("", steps):
            raise KeyError(path)
        holder = root = jsontext.parse(document)
        for key in keys[:-1]:
            holder = holder[key]
        if not isinstance(holder, dict | list):
            raise KeyError(path)
        _ = holder[keys[-1]]
    except (UsageError, LookupError, TypeError):
        raise NoEquivalentError(f"{path.strip()} names no one field of the text") from None
    return root, holder, keys[-1]
