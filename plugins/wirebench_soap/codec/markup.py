"""XML as text: escaping, prefixes, and the fragments that `_any` holds."""

import re
from collections.abc import Mapping

from lxml import etree

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.xmlnames import XML, split_name
from wirebench_soap import names

_FORBIDDEN = r"\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
_IN_TEXT = re.compile(f"[&<>\r{_FORBIDDEN}]")
_IN_ATTRIBUTE = re.compile(f'[&<>"\t\n\r{_FORBIDDEN}]')
_ESCAPES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    **{character: f"&#{ord(character)};" for character in "\t\n\r"},
}
_DECLARATION = re.compile(r' xmlns:([^=\s]+)="[^"]*"')
_IN_NAME = r"[^\x00-,/:-@\[-^`{-\xb6]"
_PREFIX = re.compile(f"(?<!{_IN_NAME}){_IN_NAME}++(?=:)")
_USUAL_PREFIXES = {
    XML: "xml",
    names.XSD: "xsd",
    names.XSI: "xsi",
    names.ENVELOPE_11: "soapenv",
    names.ENVELOPE_12: "soap",
    names.ENCODING_11: "soapenc",
    names.ENCODING_12: "enc",
}


def text(value: str) -> str:
    """Raises `ValueError` for a character that XML cannot hold."""
    return _IN_TEXT.sub(_escape, value)


def attribute(name: str, value: str) -> str:
    return f' {name}="{_IN_ATTRIBUTE.sub(_escape, value)}"'


def _escape(found: re.Match[str]) -> str:
    if found[0] not in _ESCAPES:
        raise ValueError(f"XML cannot hold the character U+{ord(found[0]):04X}")
    return _ESCAPES[found[0]]


def is_name(local: str) -> bool:
    try:
        return etree.QName(local).localname == local
    except ValueError:
        return False


class Prefixes(dict[str, str]):
    """The prefixed form of each name in one document, which has no default namespace."""

    def __init__(self) -> None:
        self._by_namespace: dict[str, str] = {}
        self._numbered = 0
        self._aliases: dict[str, str] = {}

    def __missing__(self, name: str) -> str:
        namespace, local = split_name(name)
        self[name] = f"{self.prefix(namespace)}:{local}" if namespace else local
        return self[name]

    def prefix(self, namespace: str) -> str:
        if namespace not in self._by_namespace:
            self._numbered += namespace not in _USUAL_PREFIXES
            self._by_namespace[namespace] = _USUAL_PREFIXES.get(namespace, f"ns{self._numbered}")
        return self._by_namespace[namespace]

    def alias(self, prefix: str, namespace: str) -> bool:
        """Give a namespace one more prefix, unless that may be needed for another."""
        is_reserved = prefix in _USUAL_PREFIXES.values() or re.match(r"(?i)ns\d|xml", prefix)
        is_free = is_name(prefix) and not is_reserved
        return is_free and self._aliases.setdefault(prefix, namespace) == namespace

    def declarations(self) -> str:
        bound = {prefix: namespace for namespace, prefix in self._by_namespace.items()}
        return "".join(
            attribute(f"xmlns:{prefix}", namespace)
            for prefix, namespace in (bound | self._aliases).items()
            if namespace != XML
        )


def empty_element(tag: str, attributes: Mapping[str, str], bound: Mapping[str | None, str]) -> str:
    """An element's markup. `bound` has the prefixes that its values need."""
    prefixes = Prefixes()
    written = "".join(attribute(prefixes[name], value) for name, value in attributes.items())
    opening = f"<{prefixes[tag]}{written}{prefixes.declarations()}"
    for prefix, namespace in bound.items():
        if prefix and f" xmlns:{prefix}=" not in opening:
            opening += attribute(f"xmlns:{prefix}", namespace)
    return opening + "/>"


def checked_fragment(markup: str) -> str:
    """Raises `ValueError` unless the markup is well-formed by itself."""
    try:
        xmltext.parse(f"<fragment>{markup}</fragment>")
    except UsageError as error:
        raise ValueError(error.message) from None
    return markup


def fragment_of(node: xmltext.Element) -> str:
    """An element's markup, declaring only the prefixes that its names or values may use."""
    markup = xmltext.dump(node)
    start, _, rest = markup.partition(">")
    bare = _DECLARATION.sub("", start) + rest
    used = set(_PREFIX.findall(bare))
    start = _DECLARATION.sub(lambda found: found[0] if found[1] in used else "", start)
    return f"{start}>{rest}"
