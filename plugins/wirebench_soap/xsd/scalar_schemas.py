"""The JSON Schema of a simple type, with examples for the facets that it cannot state."""

import base64
import math
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice

from wirebench_core.model.contract import Schema
from wirebench_core.schemas.keywords import DISTINCT
from wirebench_soap.xsd import builtins, patterns, values
from wirebench_soap.xsd.model import SimpleType, Type

_ZONE = r"(Z|[+-]\d\d:\d\d)?$"
_START = r"A-Za-z_\u00C0-\uFFFD"
_REST = r"\w.\u00B7-\uFFFD-"
_NAME = {"pattern": f"^[{_START}][{_REST}]*$"}
_STRINGS: dict[str, Schema] = {
    "date": {"format": "date"},
    "time": {"format": "time"},
    "dateTime": {"format": "date-time"},
    "duration": {"format": "duration"},
    "anyURI": {"format": "uri-reference"},
    # libxml2 skips any other character, so it would let a file's name pass for its bytes.
    "base64Binary": {"contentEncoding": "base64", "pattern": r"^[A-Za-z0-9+/=\s]*$"},
    "hexBinary": {"pattern": "^([0-9a-fA-F]{2})*$", "examples": ["CAFE"]},
    "gYear": {"pattern": r"^-?\d{4,}" + _ZONE, "examples": ["2024"]},
    "gYearMonth": {"pattern": r"^-?\d{4,}-\d\d" + _ZONE, "examples": ["2024-01"]},
    "gMonth": {"pattern": r"^--\d\d" + _ZONE, "examples": ["--01"]},
    "gMonthDay": {"pattern": r"^--\d\d-\d\d" + _ZONE, "examples": ["--01-15"]},
    "gDay": {"pattern": r"^---\d\d" + _ZONE, "examples": ["---15"]},
    "language": {"pattern": "^[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*$", "examples": ["en"]},
    "QName": {"pattern": r"^(\{[^{}]*\})?[^\d\s:{}.-][^\s:{}]*$", "examples": ["name"]},
    "NMTOKEN": {"pattern": f"^[:{_REST}]+$"},
    "Name": {"pattern": f"^[:{_START}][:{_REST}]*$"},
    "NCName": _NAME,
    "ID": {**_NAME, DISTINCT: True},
    "IDREF": _NAME,
    "ENTITY": _NAME,
}
_BOUNDS = {
    "minInclusive": "minimum",
    "maxInclusive": "maximum",
    "minExclusive": "exclusiveMinimum",
    "maxExclusive": "exclusiveMaximum",
}
_FLOAT_AS_TEXT = r"^(-?INF|NaN|[-+.\deE]+)$"
_MAX_DIGITS = 100
_LONGEST_EXAMPLE = 4_096
_USUAL = "2024-01-15T09:30:00"
_FIELDS = {
    "dateTime": ("", slice(0, 19)),
    "date": ("", slice(0, 10)),
    "time": ("", slice(11, 19)),
    "gYear": ("", slice(0, 4)),
    "gYearMonth": ("", slice(0, 7)),
    "gMonth": ("--", slice(5, 7)),
    "gMonthDay": ("--", slice(5, 10)),
    "gDay": ("---", slice(8, 10)),
}
"""What each type writes first, and which part of a whole date and time follows."""
_STEPS = (timedelta(seconds=1), timedelta(days=1), timedelta(days=31), timedelta(days=366))
_ZONES = ("", "Z", "+01:00")
_FRACTIONS = ("", *("." + "0" * places for places in range(1, 10)))
_LAST_COUNT = re.compile(r"(?<![\d.])\d{1,9}(?=(\.\d+)?[A-Z]$)")


def scalar_schema(simple: SimpleType, types: Mapping[str, Type], members: list[Schema]) -> Schema:
    """`members` are the schemas of a list's item type, or of a union's member types."""
    kind = simple.builtin
    schema: Schema
    if kind == "list":
        schema = {"type": "array", "items": members[0], **_lengths(simple, "Items")}
    elif kind == "union":
        schema = {"anyOf": members}
    elif kind == "boolean":
        schema = {"type": "boolean"}
        truths = [truth for truth in (False, True) if values.spellings(truth, simple)]
        if len(truths) == 1:
            schema["const"] = truths[0]
    elif kind in builtins.NUMBERS:
        schema = _number(simple, types)
    else:
        schema = _string(simple)
    keeps_form = values.may_lose_form(simple, types)
    if keeps_form and kind == "list":
        schema["type"] = ["array", "string"]
    elif keeps_form:
        schema["anyOf"] = [*members, {"type": "string"}]
    if simple.enumeration:
        parse = values.parser(simple, types)
        schema["enum"] = [parse(text, None) for text in values.enumerated(simple)]
    elif "QName" in values.kinds_in(simple, types):
        # Its patterns are about `prefix:local`, which only the XML has.
        if kind == "QName" and (examples := _qualified_names(simple)):
            schema["examples"] = examples
    elif keeps_form or kind not in ("list", "boolean"):
        _add_patterns(schema, simple)
    if simple.doc:
        schema["description"] = simple.doc
    return schema


def _add_patterns(schema: Schema, simple: SimpleType) -> None:
    """The most derived pattern comes first, since samples are made from it."""
    found = [pattern for pattern in map(patterns.translate, reversed(simple.patterns)) if pattern]
    if not found:
        return
    if "pattern" in schema and simple.builtin not in builtins.FLOATS:
        found.append(schema["pattern"])
    schema["pattern"] = found[0]
    if found[1:]:
        schema["allOf"] = [{"pattern": pattern} for pattern in found[1:]]


def _qualified_names(simple: SimpleType) -> list[str]:
    for prefix, local in islice(patterns.qualified_names(simple.patterns), 1):
        return [f"{{urn:example}}{local}" if prefix else local]
    return []


def _lengths(simple: SimpleType, unit: str) -> dict[str, int]:
    lengths = {}
    for end in ("min", "max"):
        count = simple.facets.get("length", simple.facets.get(f"{end}Length"))
        if count is not None:
            lengths[end + unit] = int(count)
    return lengths


def _string(simple: SimpleType) -> Schema:
    schema: Schema = {"type": "string", **_STRINGS.get(simple.builtin, {})}
    # XML Schema takes a name to be of any length, since that depends on its prefix.
    lengths = {} if simple.builtin in ("QName", "NOTATION") else _lengths(simple, "Length")
    if simple.builtin == "hexBinary":
        lengths = {keyword: 2 * count for keyword, count in lengths.items()}
    elif simple.builtin == "base64Binary" and lengths:
        size = min(lengths.get("minLength") or 3, lengths.get("maxLength", _LONGEST_EXAMPLE))
        if size <= _LONGEST_EXAMPLE:
            schema["examples"] = [base64.b64encode(b"x" * size).decode()]
        lengths = {keyword: 4 * math.ceil(count / 3) for keyword, count in lengths.items()}
    # JSON Schema cannot bound a date, so the description names the bounds.
    if bounds := [f"{facet} {text}" for facet, text in simple.facets.items() if facet in _BOUNDS]:
        schema["description"] = ", ".join(bounds)
    if simple.builtin in builtins.TEMPORAL and (texts := temporal(simple)):
        # The formats of JSON Schema demand a time zone, which these may lack.
        schema.pop("format", None)
        schema["examples"] = texts
    return schema | lengths


def _number(simple: SimpleType, types: Mapping[str, Type]) -> Schema:
    kind = "integer" if simple.builtin in builtins.INTEGERS else "number"
    schema: Schema = {"type": kind}
    is_finite = simple.enumeration and {"INF", "-INF", "NaN"}.isdisjoint(simple.enumeration)
    if simple.builtin in builtins.FLOATS and not is_finite:
        schema = {"type": [kind, "string"], "pattern": _FLOAT_AS_TEXT}
    if simple.patterns:
        schema["type"] = ["string", kind]
    lowest, highest = builtins.INTEGERS.get(simple.builtin, (None, None))
    if (digits := int(simple.facets.get("totalDigits", _MAX_DIGITS))) < _MAX_DIGITS:
        largest = 10**digits - 1
        lowest = -largest if lowest is None else max(lowest, -largest)
        highest = largest if highest is None else min(highest, largest)
    if lowest is not None:
        schema["minimum"] = lowest
    if highest is not None:
        schema["maximum"] = highest
    parse = values.parser(SimpleType(simple.builtin), types)
    for facet, keyword in _BOUNDS.items():
        bound = parse(simple.facets[facet], None) if facet in simple.facets else ""
        if not isinstance(bound, str):
            schema[keyword] = bound
    places = int(simple.facets.get("fractionDigits", _MAX_DIGITS))
    if kind == "number" and places < _MAX_DIGITS:
        schema["multipleOf"] = Decimal(1).scaleb(-places)
    if simple.patterns and (texts := numeric(simple, schema, is_whole=kind == "integer")):
        schema["examples"] = texts
    return schema


def temporal(simple: SimpleType) -> list[str]:
    """For a date, time or duration with bounds or patterns. One made from a pattern is no date."""
    kind, facets = simple.builtin, simple.facets
    texts = [facets[facet] for facet in ("minInclusive", "maxInclusive") if facet in facets]
    for facet, direction in (("minExclusive", 1), ("maxExclusive", -1)):
        if facet in facets and kind == "duration":
            texts.append(_duration_beside(facets[facet], direction))
        elif facet in facets:
            texts.append(_moment_beside(facets[facet], direction, kind))
    if simple.patterns and kind in _FIELDS:
        dashes, fields = _FIELDS[kind]
        fractions = _FRACTIONS if kind in ("dateTime", "time") else ("",)
        texts += [dashes + _USUAL[fields] + part + zone for part in fractions for zone in _ZONES]
    return _first_allowed(texts, simple)


def numeric(simple: SimpleType, schema: Schema, *, is_whole: bool) -> list[str]:
    """For a number with patterns. One made from a pattern may be out of bounds."""
    lowest = max(1, schema.get("minimum", 1), schema.get("exclusiveMinimum", 0) + 1)
    number = min(lowest, schema["maximum"]) if "maximum" in schema else lowest
    fractions = ("",) if is_whole or number != int(number) else _FRACTIONS
    texts = [f"{number}".zfill(width) + part for width in range(1, 10) for part in fractions]
    return _first_allowed(texts, simple)


def _first_allowed(texts: list[str], simple: SimpleType) -> list[str]:
    return next(([text] for text in texts if patterns.allow(simple.patterns, text)), [])


def _moment_beside(bound: str, direction: int, kind: str) -> str:
    """The nearest later or earlier one, in the same time zone."""
    dashes, fields = _FIELDS[kind]
    end = len(dashes) + fields.stop - fields.start
    written = bound[len(dashes) : end]
    try:
        moment = datetime.fromisoformat(_USUAL[: fields.start] + written + _USUAL[fields.stop :])
        stepped = ((moment + direction * step).isoformat()[fields] for step in _STEPS)
        return dashes + next((text for text in stepped if text != written), written) + bound[end:]
    except (ValueError, OverflowError):
        # A bound that Python cannot hold is far from any usual date.
        return dashes + _USUAL[fields]


def _duration_beside(bound: str, direction: int) -> str:
    is_zero = not any(digit in bound for digit in "123456789")
    if is_zero:
        return "PT1S" if direction > 0 else "-PT1S"
    if bound.startswith("-") == (direction > 0):
        return "PT0S"
    return _LAST_COUNT.sub(lambda count: str(int(count[0]) + 1), bound)
