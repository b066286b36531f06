"""How a value that was found compares with one that a condition names."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Literal, NamedTuple

from msgspec import UNSET

from wirebench_core.errors import WirebenchError
from wirebench_core.toolbox import jsontext, patterns
from wirebench_core.toolbox.diff.values import number_in
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.query import Matches

__all__ = ["Found", "found_in"]

JsonType = Literal["string", "number", "integer", "boolean", "null", "array", "object"]

_TYPES = {str: "string", bool: "boolean", type(None): "null", list: "array", dict: "object"}
_ISO_DATE = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))?)? ?([Zz]|[-+]\d\d(?::?\d\d)?)?"
)
_HTTP_DATE = re.compile(r"\w{3}, \d\d? \w{3} \d{4} \d\d:\d\d:\d\d (?:GMT|[-+]\d{4})")


class Found(NamedTuple):
    """One result that a condition is asked about."""

    text: str
    json: Json = UNSET
    """Unset if the text has no type, as in XML or a header."""

    @classmethod
    def of(cls, value: Json) -> "Found":
        return cls(jsontext.as_text(value), value)


def found_in(matches: Matches) -> list[Found]:
    """The results of a query."""
    if matches.json:
        return list(map(Found, matches.texts, matches.json))
    numbers = (number_in(text) if matches.numeric else None for text in matches.texts)
    return list(map(Found, matches.texts, (UNSET if each is None else each for each in numbers)))


class _Filled(str):
    """A placeholder's value inside an object. It is text, so it takes the other side's type."""

    __slots__ = ()


def filled(wanted: Json, expand: Callable[[str], str]) -> Json:
    """An expected value with its placeholders filled, at any depth."""
    if isinstance(wanted, str):
        return expand(wanted)

    def fill(value: Json) -> Json:
        return _Filled(expand(value)) if isinstance(value, str) and "${" in value else value

    return jsontext.map_scalars(wanted, fill)


def shown(wanted: Json) -> str:
    return jsontext.as_text(
        jsontext.map_scalars(wanted, lambda each: str(each) if type(each) is _Filled else each)
    )


def equal(wanted: Json, found: Found) -> bool:
    """Texts are equal letter for letter; numbers, lists and objects by what they mean."""
    if not isinstance(wanted, str):
        return _same(wanted, _as_json(found))
    if wanted == found.text:
        return True
    if _is_number(found.json):
        return number_in(wanted) == number_in(found.text)
    return type(found.json) in (list, dict) and _same(jsontext.parse_or_text(wanted), found.json)


def contains(wanted: Json, found: Found) -> bool:
    if wanted == "" and type(found.json) is not list:
        raise _unchecked("`contains` is empty, so any text would meet it. Give it a value.")
    value = found.json if isinstance(wanted, str) else _as_json(found)
    if type(value) is list:
        return any(equal(wanted, Found.of(item)) for item in value)
    if isinstance(wanted, str):
        return wanted == "null" if value is None else wanted in found.text
    if type(value) is dict and type(wanted) is dict and wanted:
        return all(key in value and _same(part, value[key]) for key, part in wanted.items())
    raise _unchecked("The result is no list, so it cannot contain that. Give `contains` a text.")


def matches(pattern: str, found: Found) -> bool:
    """A null is no text of four letters, so `.+` does not match it. A pattern may name it."""
    return patterns.search(pattern, found.text) and (found.json is not None or "null" in pattern)


def require_comparable(equals: Json, contains: Json, found: Found) -> None:
    """Under `not`, a list that is meant as "one of these" would hold for every result."""
    value = _as_json(found) if list in (type(equals), type(contains)) else None
    if type(equals) is list and type(value) is not list:
        raise _unchecked("The result is no list, so it never equals one. Write `oneOf`.")
    if type(contains) is list and type(value) is list and value and list not in map(type, value):
        raise _unchecked("No item is a list, so none equals one. Write [*] and `oneOf`.")


def has_type(wanted: JsonType, found: Found) -> bool:
    """A text with no type of its own is a string, and also whatever it spells."""
    value = found.json
    if value is UNSET and wanted != "string":
        number = number_in(found.text.strip())
        value = _as_json(found) if number is None else number
    if _is_number(value):
        exact = Decimal(value)
        return wanted == "number" or (wanted == "integer" and exact == exact.to_integral_value())
    return wanted == _TYPES.get(type(value), "string")


def order(found: Found, bound: str) -> int:
    """Below zero if the result is less than the bound, and above zero if it is more."""
    limit, value = _position(bound), _position(found.text)
    if limit is None:
        raise _unchecked(f"The bound '{bound}' is no number and no date. Correct it.")
    if value is None or value[0] != limit[0]:
        raise _unchecked(f"The result is no {limit[0]}, so it cannot be compared with one.")
    return (value > limit) - (value < limit)


def is_ordered(text: str) -> bool:
    return _position(text) is not None


def _position(text: str) -> tuple[str, tuple[int, Decimal]] | None:
    text = text.strip()
    if (number := number_in(text)) is not None:
        return "number", (0, number)
    from datetime import UTC, datetime

    with suppress(ValueError):
        if parts := _ISO_DATE.fullmatch(text):
            day, time, fraction, zone = parts.groups("")
            moment = datetime.fromisoformat(f"{day}T{time or '00:00'}{zone.upper() or 'Z'}")
            # The fraction is kept apart, since a datetime drops all but six of its digits.
            return "date", (int(moment.timestamp()), Decimal(f"0.{fraction}0"))
        if _HTTP_DATE.fullmatch(text):
            from email.utils import parsedate_to_datetime

            moment = parsedate_to_datetime(text)
            return "date", (int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()), Decimal())
    return None


def _same(wanted: Json, value: Json) -> bool:
    if type(wanted) is _Filled:
        return equal(wanted, Found.of(value))
    if type(wanted) is not type(value):
        return _is_number(wanted) and _is_number(value) and bool(wanted == value)
    if type(wanted) is dict:
        return wanted.keys() == value.keys() and all(
            _same(wanted[key], value[key]) for key in value
        )
    if type(wanted) is list:
        return len(wanted) == len(value) and all(map(_same, wanted, value))
    return bool(wanted == value)


def _as_json(found: Found) -> Json:
    return jsontext.parse_or_text(found.text) if found.json is UNSET else found.json


def _is_number(value: Json) -> bool:
    return type(value) in (int, Decimal, float)


def _unchecked(message: str) -> WirebenchError:
    return WirebenchError("not-checked", message)
