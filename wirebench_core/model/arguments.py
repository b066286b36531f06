"""Reads a verb's arguments into its input type, or says what is wrong with them."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, TypeVar, get_args, get_origin

import msgspec

from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.gates import Gates
from wirebench_core.model.verb import Input, InputField, input_fields
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

__all__ = ["offered_fields"]

_Input = TypeVar("_Input", bound=Input)


def typed(input_type: type[_Input], arguments: Mapping[str, object], gates: Gates) -> _Input:
    """A null stands for a left-out argument, a float for its text, and `2.0` for an integer."""
    given = jsontext.plain({key: value for key, value in arguments.items() if value is not None})
    fields = offered_fields(input_type, gates)
    for key in given:
        if key not in fields:
            hint = near_names(key, fields) or f" The arguments are: {', '.join(fields) or 'none'}."
            raise UsageError("invalid-input", f"There is no argument '{key}'.{hint}")
    try:
        return msgspec.convert(given, input_type, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
    place = place.rstrip("`")
    if place in fields and fields[place].type is int and _is_whole(given[place]):
        return typed(input_type, {**given, place: int(given[place])}, gates)
    raise UsageError("invalid-input", _explanation(fields, given, place, problem))


def offered_fields(input_type: type[Input], gates: Gates) -> dict[str, InputField]:
    """The fields that this caller may set, by key. To the caller, the others do not exist."""
    withheld = ["terminal", "person"] if gates.agent else []
    if not gates.terminal_fields:
        withheld.append("terminal")
    return {field.key: field for field in input_fields(input_type) if field.only not in withheld}


def _is_whole(value: Json) -> bool:
    return type(value) is Decimal and value.adjusted() < 19 and value == int(value)


def _explanation(fields: dict[str, InputField], given: JsonObject, place: str, problem: str) -> str:
    for key, field in fields.items():
        if field.required and key not in given:
            return f"The argument '{key}' is required. {field.description}".strip()
    if place in fields and get_origin(fields[place].type) is Literal:
        problem = f"Expected one of: {', '.join(map(str, get_args(fields[place].type)))}"
    return f"The value of '{place}' is wrong. {problem}." if place else f"{problem}."
