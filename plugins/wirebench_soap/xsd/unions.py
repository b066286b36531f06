"""Unions and lists: which member a text belongs to, and a sample that fits their patterns."""

from collections.abc import Iterator, Mapping
from itertools import islice

from wirebench_core.model.contract import Schema
from wirebench_core.schemas import sample_patterns
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.xsd import builtins, patterns, values
from wirebench_soap.xsd.model import SimpleType, Type
from wirebench_soap.xsd.scalar_schemas import scalar_schema

_TRIES = 16
_LONGEST = 256


def union_parser(union: SimpleType, types: Mapping[str, Type]) -> values.Parse:
    """Of the members that allow a text, the first that would write it again as it came."""
    # The JSON Schema of a date allows any string, so it must not be asked first.
    members = [values.simple_type(name, types) for name in union.members]
    members.sort(key=lambda member: member.builtin in builtins.TEMPORAL)
    readers = [
        (member, values.parser(member, types), Checker(whole_schema(member, types), {}))
        for member in members
    ]

    def parse(text: str, node: Node | None) -> Json:
        allowed = []
        for member, parse_member, checker in readers:
            value = parse_member(text, node)
            if checker.allows(value):
                if _is_exact(value, text, member, types):
                    return value
                allowed.append(value)
        return allowed[0] if allowed else text

    return parse


def whole_schema(simple: SimpleType, types: Mapping[str, Type]) -> Schema:
    """The schema of a simple type, with those of its members written out."""
    members = [whole_schema(values.simple_type(name, types), types) for name in simple.members]
    return scalar_schema(simple, types, members)


def _is_exact(value: Json, text: str, member: SimpleType, types: Mapping[str, Type]) -> bool:
    try:
        return isinstance(value, str) or values.lexical(value, member, types) == text.strip()
    except ValueError:
        return False


def patterned(simple: SimpleType, types: Mapping[str, Type]) -> list[Json]:
    """One value that the members allow and whose text matches the patterns, if any is found."""

    def is_allowed(value: Json) -> bool:
        return patterns.allow(simple.patterns, values.lexical(value, simple, types))

    try:
        drafts = list(filter(is_allowed, _drafts(simple, types)))
    except ValueError:
        # A member has a sample that cannot be written, such as a number of too many digits.
        return []
    chosen = sample(whole_schema(simple, types) | {"examples": drafts}, {})
    return [chosen] if chosen in drafts else []


def _drafts(simple: SimpleType, types: Mapping[str, Type]) -> Iterator[Json]:
    """The members' own samples, then values made from the patterns."""
    for name in simple.members:
        value = sample(whole_schema(values.simple_type(name, types), types), {})
        if simple.builtin == "list":
            yield from ([value] * length for length in range(1, _TRIES))
        else:
            yield value
    parse = values.parser(simple, types)
    for pattern in filter(None, map(patterns.translate, simple.patterns)):
        for text in islice(sample_patterns.texts(pattern, 1, _LONGEST), _TRIES):
            yield parse(text, None)
