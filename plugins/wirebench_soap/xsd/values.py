"""Simple values: from XML Schema's lexical forms to JSON, and back. Numbers stay exact."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import TypeAlias

from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.xmlnames import resolve_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.xsd import builtins, equality, patterns
from wirebench_soap.xsd.model import SimpleType, Type

Parse: TypeAlias = Callable[[str, Node | None], Json]
"""Reads a text, whose prefixes are those of the node. What is not of the type stays text."""

DIGITS = 4_000
"""The most digits of a number."""

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_BY_WHITE_SPACE = {"replace": "normalizedString", "collapse": "token"}
"""The built-in type that treats white space as each value of that facet does."""
_SPACES = re.compile(r"[ \t\r\n]+")
_TO_SPACES = str.maketrans("\t\r\n", "   ")


def simple_type(name: str, types: Mapping[str, Type]) -> SimpleType:
    """The type of the text in an element or attribute of the named type."""
    found = types[name]
    if not isinstance(found, SimpleType):
        found = types[found.text or builtins.ANY_SIMPLE_TYPE]
    assert isinstance(found, SimpleType)
    return found


def parser(simple: SimpleType, types: Mapping[str, Type]) -> Parse:
    """A value that the type enumerates is read as the contract spells it."""
    parse = _parser(simple, types)
    if may_lose_form(simple, types):
        parse = partial(_keeping_pattern, parse, simple, types)
    if not simple.enumeration or not equality.has_spellings(simple):
        return parse
    listed = dict.fromkeys(enumerated(simple))

    def parse_listed(text: str, node: Node | None) -> Json:
        is_plain = text in listed or not patterns.allow(simple.patterns, text.strip())
        return parse(text if is_plain else equality.as_listed(text, listed, simple, types), node)

    return parse_listed


def enumerated(simple: SimpleType) -> list[str]:
    """The texts of its enumeration, less those that its patterns rule out."""
    texts = [text for text in simple.enumeration if patterns.allow(simple.patterns, text)]
    return texts or list(simple.enumeration)


def kinds_in(simple: SimpleType, types: Mapping[str, Type]) -> set[str]:
    """The built-in types that a list or a union is made of."""
    members = (kinds_in(simple_type(name, types), types) for name in simple.members)
    return set().union(*members) or {simple.builtin}


def may_lose_form(simple: SimpleType, types: Mapping[str, Type]) -> bool:
    """Whether it is a list or a union whose patterns may refuse the usual form of a value."""
    kinds = kinds_in(simple, types) if simple.members and simple.patterns else set()
    return "QName" not in kinds and not kinds.isdisjoint({*builtins.NUMBERS, "boolean"})


def _keeping_pattern(
    parse: Parse, simple: SimpleType, types: Mapping[str, Type], text: str, node: Node | None
) -> Json:
    value = parse(text, node)
    with suppress(ValueError):
        if patterns.allow(simple.patterns, lexical(value, simple, types)):
            return value
    return _collapsed(text, node)


def _parser(simple: SimpleType, types: Mapping[str, Type]) -> Parse:
    kind = simple.builtin
    if kind == "list":
        item = parser(simple_type(simple.members[0], types), types)
        return lambda text, node: [item(word, node) for word in _words(text)]
    if kind == "union":
        # Each needs the other: members are told apart by their schemas, which hold parsed values.
        from wirebench_soap.xsd.unions import union_parser

        return union_parser(simple, types)
    if kind in builtins.NUMBERS:
        parse = _integer if kind in builtins.INTEGERS else _decimal
        return partial(_keeping_form, parse) if simple.patterns else parse
    if kind in ("string", "normalizedString") and "whiteSpace" in simple.facets:
        return _PARSERS[_BY_WHITE_SPACE.get(simple.facets["whiteSpace"], "string")]
    return _PARSERS.get(kind, _collapsed)


def takes_empty_text(simple: SimpleType) -> bool:
    """Whether it is a kind of text that nothing requires to have any characters."""
    return (
        simple.builtin in builtins.MAY_BE_EMPTY
        and not int(simple.facets.get("length", simple.facets.get("minLength", 0)))
        and (not simple.enumeration or "" in simple.enumeration)
        and patterns.allow(simple.patterns, "")
    )


def spellings(truth: bool, simple: SimpleType) -> list[str]:
    """The ways to write a boolean that the type's patterns allow."""
    texts = (text for text, meaning in _BOOLEANS.items() if meaning is truth)
    return [text for text in texts if patterns.allow(simple.patterns, text)]


def lexical(
    value: Json,
    simple: SimpleType,
    types: Mapping[str, Type],
    prefixed: Callable[[str, SimpleType], str] = lambda name, _: name,
) -> str:
    """Write a value. Raises `ValueError` if it has no lexical form."""
    if isinstance(value, str):
        is_name = simple.builtin == "QName" or (
            simple.builtin == "union" and _is_name_in(value, simple, types)
        )
        return prefixed(value, simple) if is_name else value
    if type(value) is int and value.bit_length() <= 64:
        return str(value)
    if isinstance(value, bool):
        return next(iter(spellings(value, simple)), str(value).lower())
    if isinstance(value, list):
        item = simple_type(simple.members[0], types) if simple.members else simple
        words = [lexical(member, item, types, prefixed) for member in value]
        if simple.patterns and not patterns.allow(simple.patterns, " ".join(words)):
            pairs = zip(value, words, strict=True)
            words = [str(int(each)) if isinstance(each, bool) else word for each, word in pairs]
        return " ".join(words)
    if isinstance(value, int | Decimal | float):
        return _number(Decimal(repr(value) if isinstance(value, float) else value), simple.builtin)
    raise ValueError("it must be a string, a number or a boolean")


def _is_name_in(text: str, union: SimpleType, types: Mapping[str, Type]) -> bool:
    """Whether it is a `{namespace}local` that no member of the union takes as plain text."""
    if not text.startswith("{") or "QName" not in kinds_in(union, types):
        return False
    members = (simple_type(name, types) for name in union.members)
    return not any(
        member.builtin in _BY_WHITE_SPACE.values() or member.builtin == "string"
        for member in members
        if not member.enumeration and patterns.allow(member.patterns, text)
    )


def _words(text: str) -> list[str]:
    return text.split() if text.isascii() else list(filter(None, _SPACES.split(text)))


def _number(number: Decimal, kind: str) -> str:
    if not number.is_finite():
        return str(number).replace("Infinity", "INF")
    if kind in builtins.FLOATS:
        return str(number)
    if abs(number.adjusted()) >= DIGITS:
        raise ValueError(f"it has over {DIGITS:,} digits")
    is_whole = kind in builtins.INTEGERS and number == number.to_integral_value()
    return str(int(number)) if is_whole else format(number, "f")


def _collapsed(text: str, _node: Node | None) -> Json:
    # `split` is quicker, but takes some characters outside ASCII for spaces.
    return " ".join(text.split()) if text.isascii() else _SPACES.sub(" ", text).strip(" ")


def _integer(text: str, _node: Node | None) -> Json:
    try:
        return int(text) if text.isascii() and "_" not in text else text
    except ValueError:
        return text


def _decimal(text: str, _node: Node | None) -> Json:
    try:
        number = Decimal(text)
    except ArithmeticError:
        return text
    return number if number.is_finite() and text.isascii() and "_" not in text else text.strip()


def _keeping_form(parse: Parse, text: str, node: Node | None) -> Json:
    """Under a pattern, `007` is not `7`: a number that would lose its form stays text."""
    number = parse(text, node)
    return number if str(number) == text.strip() else text.strip()


_PARSERS: dict[str, Parse] = {
    "string": lambda text, _: text,
    "normalizedString": lambda text, _: text.translate(_TO_SPACES),
    "token": _collapsed,
    "anySimpleType": lambda text, _: text,
    "boolean": lambda text, _: _BOOLEANS.get(text.strip(), text),
    "base64Binary": lambda text, _: "".join(text.split()),
    "QName": lambda text, node: text if node is None or not text else resolve_name(text, node),
}
