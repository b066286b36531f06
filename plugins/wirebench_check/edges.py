"""The values at the edges of one schema, and just past them."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import allowed_values, type_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

Expected = Literal["valid", "invalid", "either"]
"""`either` is against the contract, but services commonly take it, so only a crash counts."""

LONGEST_TEXT = 10_000
LONGEST_LIST = 200

_NUMBERS = (0, 1, -1, 2, 1000, 2**31, 2**63, Decimal("0.5"), Decimal("1234.567"))
_TEXTS = ("", " ", "Zoë 日本語 🙂", "O'Brien & <Sons> 50%", "two\nlines", "123", "a" * 300)
_BY_FORMAT = {
    "date": ("2024-02-29", "1969-12-31", "9999-12-31"),
    "date-time": ("2024-02-29T23:59:59Z", "1969-12-31T12:00:00.123+05:30"),
}


class Edge(NamedTuple):
    """A value to try. Whether it really is as expected is for the whole schema to say."""

    value: Json
    label: str
    expected: Expected = "valid"
    is_wrong_as_text: bool = True
    """False if only a format with types, such as JSON, can show what is wrong with it."""


def edges(flat: Schema, usual: Json) -> Iterator[Edge]:
    """`usual` is a valid value, from which the others are made."""
    examples = (*flat.get("examples", ()), *([flat["default"]] if "default" in flat else ()))
    yield from (Edge(example, "is its example") for example in examples)
    kind = type_of(usual)
    if (listed := allowed_values(flat)) is not None:
        yield from (_is(value) for value in listed)
        numbers = [value for value in listed if type(value) is int]
        yield Edge(max(numbers) + 1 if numbers else "not-listed", "is not listed", "invalid")
    elif kind in ("integer", "number"):
        yield from _numbers(flat, usual)
    elif kind == "string" and "contentEncoding" not in flat:
        yield from _texts(flat, usual)
    elif kind == "boolean":
        yield from (_is(True), _is(False))
    elif kind == "array":
        yield from _lists(flat, usual)
    elif kind == "object" and flat.get("additionalProperties") is False:
        yield Edge({**usual, "notDeclared": "a"}, "has an undeclared field", "invalid", False)
    # Lenient frameworks read 1 as "1" and "1" as 1, so these are wrong however they are read.
    if kind in ("integer", "number", "boolean"):
        yield Edge("abc", "is of another type", "invalid")
    elif kind != "null" and "contentEncoding" not in flat:
        yield Edge([["a"]] if kind == "string" else "abc", "is of another type", "invalid", False)


def _is(value: Json) -> Edge:
    text = jsontext.dump(value)
    return Edge(value, f"is {text}" if len(text) < 40 else f"has {len(text) - 2} characters")


def _numbers(flat: Schema, usual: int | Decimal) -> Iterator[Edge]:
    is_whole = "integer" in flat.get("type", ())
    for keyword, outward in (("minimum", -1), ("maximum", 1)):
        for name, is_inside in ((keyword, True), (f"exclusive{keyword.title()}", False)):
            if name not in flat:
                continue
            bound = int(flat[name]) if is_whole else Decimal(str(flat[name]))
            # A step must survive being read as a float.
            least = 1 if is_whole else max(Decimal("0.01"), abs(Decimal(bound)) / 10**6)
            step = outward * flat.get("multipleOf", least)
            inside, outside = (bound, bound + step) if is_inside else (bound - step, bound)
            yield Edge(inside, f"is at its {keyword}")
            yield Edge(outside, f"is past its {keyword}", "invalid")
    if "multipleOf" in flat:
        off = 1 if is_whole else Decimal(flat["multipleOf"]) / 2
        yield Edge(usual + off, f"is no multiple of {flat['multipleOf']}", "invalid")
    if is_whole:
        yield Edge(usual + Decimal("0.5"), "is not whole", "invalid")
    yield from map(_is, _NUMBERS)


def _texts(flat: Schema, usual: str) -> Iterator[Edge]:
    for length, label, expected in _sizes(flat, "Length", LONGEST_TEXT):
        text = usual[:length].ljust(length, usual[-1:].strip() or "a")
        yield Edge(text, label, expected, is_wrong_as_text=bool(text))
    if "pattern" in flat:
        for text in ("!" * max(len(usual), 1), usual.swapcase(), f"{usual}x"):
            yield Edge(text, "breaks its pattern", "invalid")
    if name := flat.get("format"):
        yield Edge(f"no {name}", f"is no {name}", "invalid")
        if name in _BY_FORMAT:
            yield Edge(f"2023-02-30{usual[10:]}", "is a day that does not exist", "invalid")
    yield from map(_is, _BY_FORMAT.get(name or "", _TEXTS))


def _lists(flat: Schema, usual: list[Json]) -> Iterator[Edge]:
    yield Edge([], "is empty")
    if not usual:
        return
    for length, label, expected in _sizes(flat, "Items", LONGEST_LIST):
        items = [_another(usual[0], number) for number in range(length)]
        yield Edge(
            items if flat.get("uniqueItems") else usual[:1] * length, label, expected, bool(items)
        )
    yield Edge(usual[:1] * 2, "repeats an item", "either" if flat.get("uniqueItems") else "valid")


def _sizes(flat: Schema, measure: str, longest: int) -> Iterator[tuple[int, str, Expected]]:
    for keyword, outward in ((f"min{measure}", -1), (f"max{measure}", 1)):
        if keyword in flat and (size := int(flat[keyword])) <= longest:
            yield size, f"is at its {keyword}", "valid"
            if size + outward >= 0:
                yield size + outward, f"is past its {keyword}", "invalid"


def _another(item: Json, number: int) -> Json:
    if type(item) is int:
        return item + number
    return f"{item}{number}" if isinstance(item, str) and number else item
