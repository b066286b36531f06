"""Which member of a union a text belongs to."""

from collections.abc import Mapping

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.check import Checker
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.xsd import builtins, values
from wirebench_soap.xsd.model import SimpleType, Type
from wirebench_soap.xsd.scalar_schemas import scalar_schema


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
        return isinstance(value, str) or values.lexical(value, member, types, str) == text.strip()
    except ValueError:
        return False
