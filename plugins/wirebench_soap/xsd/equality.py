"""Whether two texts spell one value, as `Z` and `+00:00` do, or `0.25` and `2.5e-1`."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from lxml import etree

from wirebench_soap import names
from wirebench_soap.xsd import builtins, patterns
from wirebench_soap.xsd.model import SimpleType, Type

_SPELT_FREELY = frozenset({*builtins.TEMPORAL, *builtins.NUMBERS, "hexBinary", "boolean"})


def has_spellings(simple: SimpleType) -> bool:
    """Whether equal values of it may differ in more than their white space."""
    return bool(simple.members) or simple.builtin in _SPELT_FREELY


def as_listed(
    text: str, listed: Iterable[str], simple: SimpleType, types: Mapping[str, Type]
) -> str:
    """The first of the contract's own texts that has the same value; or else the text."""
    return next((own for own in listed if _is_same(text, own, simple, types)), text)


def _is_same(text: str, own: str, simple: SimpleType, types: Mapping[str, Type]) -> bool:
    members = [found for name in simple.members if isinstance(found := types[name], SimpleType)]
    if text == own:
        return True
    if simple.builtin == "list":
        words, own_words = text.split(), own.split()
        pairs = zip(words, own_words, strict=False)
        return len(words) == len(own_words) and all(
            _is_same(*pair, members[0], types) for pair in pairs
        )
    if simple.builtin == "union":
        for member in members:
            if _is_same(text, own, member, types):
                return True
            if _takes_as_text(text, member) or _takes_as_text(own, member):
                break
        return False
    if simple.builtin not in _SPELT_FREELY:
        return False
    # A schema holds the errors of its last use, but only the verdict is read here.
    schema = _allowing_only(simple.builtin, own.strip())
    node = etree.Element("value")
    node.text = text.strip()
    return schema is not None and schema.validate(node)


def _takes_as_text(text: str, member: SimpleType) -> bool:
    is_listed = not member.enumeration or text in member.enumeration
    return not has_spellings(member) and is_listed and patterns.allow(member.patterns, text)


@lru_cache(maxsize=1024)
def _allowing_only(kind: str, text: str) -> etree.XMLSchema | None:
    """None if the text is not of the type."""
    root = etree.Element(builtins.builtin("schema"), nsmap={"xs": names.XSD})
    etree.SubElement(root, builtins.builtin("element"), name="value")
    simple = etree.SubElement(root[0], builtins.builtin("simpleType"))
    # A boolean may have no enumeration, but a list of them may.
    restriction = etree.SubElement(simple, builtins.builtin("restriction"))
    base = etree.SubElement(restriction, builtins.builtin("simpleType"))
    etree.SubElement(base, builtins.builtin("list"), itemType=f"xs:{kind}")
    etree.SubElement(restriction, builtins.builtin("enumeration"), value=text)
    try:
        return etree.XMLSchema(root)
    except etree.XMLSchemaParseError:
        return None
