"""Plausible strings and numbers that keep to a schema's bounds, the likeliest first."""

import base64
import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import chain

from wirebench_core.schemas import patterns
from wirebench_core.schemas.keywords import DISTINCT, Schema
from wirebench_core.schemas.merge import common_multiple
from wirebench_core.schemas.sample_patterns import texts
from wirebench_core.toolbox.identifiers import words_of

_LONGEST = 65_536
_VARIANTS = 256

# Hosts and addresses are from the ranges reserved for documentation. {n} makes variants.
_BY_FORMAT = {
    "date": "{year}-01-15",
    "date-time": "{year}-01-15T09:30:00Z",
    "decimal": "{n}.5",
    "duration": "P{n}D",
    "email": "user{n}@example.com",
    "hostname": "host{n}.example.com",
    "idn-email": "user{n}@example.com",
    "idn-hostname": "host{n}.example.com",
    "int32": "{n}",
    "int64": "{n}",
    "ipv4": "192.0.2.{n}",
    "ipv6": "2001:db8::{n}",
    "iri": "https://example.com/{n}",
    "iri-reference": "https://example.com/{n}",
    "json-pointer": "/items/{n}",
    "relative-json-pointer": "{n}/name",
    "time": "09:{minute:02}:00Z",
    "uint64": "{n}",
    "uri": "https://example.com/{n}",
    "uri-reference": "https://example.com/{n}",
    "uri-template": "https://example.com/{n}",
    "url": "https://example.com/{n}",
    "uuid": "123e4567-e89b-42d3-a456-{n:012}",
}
_BY_FORMAT |= {
    "datetime": _BY_FORMAT["date-time"],
    "domain": _BY_FORMAT["hostname"],
    "ipvanyaddress": _BY_FORMAT["ipv4"],
    "ipvanynetwork": "192.0.2.{n}/32",
    "iso-datetime": _BY_FORMAT["date-time"],
    "json": '{{"key": {n}}}',
    **dict.fromkeys(("guid", "uuid4"), _BY_FORMAT["uuid"]),
    **dict.fromkeys(("double", "float", "number"), _BY_FORMAT["decimal"]),
    **dict.fromkeys(("int", "integer", "uint32"), _BY_FORMAT["int32"]),
    **dict.fromkeys(("phone", "phone-number"), "+120255501{minute:02}"),
}
"""No specification has these, but frameworks and authors write them."""
_BY_LAST_WORD = {
    **{word: _BY_FORMAT[word] for word in ("date", "email", "hostname", "uri", "url", "uuid")},
    "city": "Springfield",
    "country": "US",
    "currency": "USD",
    "guid": _BY_FORMAT["uuid"],
    "id": "{n}",
    "ip": _BY_FORMAT["ipv4"],
    "language": "en",
    "locale": "en-US",
    "phone": "+12025550123",
    "timestamp": _BY_FORMAT["date-time"],
    "timezone": "UTC",
    "zip": "12345",
}
_DATE_TIMES = tuple(
    f"2024-01-15T09:30:00{fraction}{zone}"
    for fraction in ("", ".000")
    for zone in ("Z", "+00:00", "+0000", "")
)
"""The spellings of one moment, of which a pattern or a length may allow only some."""
_OFTEN_MEANT = (
    "1",
    "2024-01-15",
    *_DATE_TIMES,
    "09:30:00",
    "09:30",
    "user1@example.com",
    "https://example.com/1",
    "192.0.2.1",
)
"""What patterns often stand for. Written from the pattern alone, a date would have month 67."""
_NUMBER_BY_LAST_WORD = {"limit": 10, "offset": 0, "port": 8080, "size": 10, "year": 2024}


def strings(schema: Schema, name: str, first: int) -> Iterator[str]:
    """Texts for a flattened schema; `name` is the field's, and `first` numbers the variants."""
    shortest = min(schema.get("minLength", 0), _LONGEST)
    longest = min(schema.get("maxLength", _LONGEST), _LONGEST)
    wanted = [part["pattern"] for part in (schema, *schema.get("allOf", ())) if "pattern" in part]
    variants = range(first, first + (1 if wanted else _VARIANTS))
    candidates = chain(
        _candidates(schema, name, variants, shortest, longest), _OFTEN_MEANT if wanted else ()
    )
    for text in chain(candidates, *(texts(pattern, shortest, longest) for pattern in wanted)):
        is_matched = (patterns.matches(pattern, text) for pattern in wanted)
        if shortest <= len(text) <= longest and all(is_matched):
            yield text


def _candidates(
    schema: Schema, name: str, variants: range, shortest: int, longest: int
) -> Iterator[str]:
    if schema.get("contentEncoding") == "base64" or schema.get("format") == "byte":
        size = min(max(6, math.ceil(shortest / 4) * 3), longest // 4 * 3)
        for number in variants:
            yield base64.b64encode((b"%ddata" % number).ljust(size, b".")[:size]).decode()
    if schema.get(DISTINCT):
        yield from (f"id{number}" for number in variants)
    implied = "json" if schema.get("contentMediaType") == "application/json" else ""
    if template := _BY_FORMAT.get(schema.get("format", implied).lower()):
        yield from (_fill(template, number) for number in variants)
    if schema.get("format") == "date-time":
        yield from _DATE_TIMES
    if template := _BY_LAST_WORD.get(_last_word(name)):
        yield from (_fill(template, n) for n in (variants if "{" in template else variants[:1]))
    for number in variants:
        suffix = str(number) if number > 1 else ""
        yield ("string".ljust(shortest, "x")[: max(0, longest - len(suffix))] + suffix)


def _fill(template: str, number: int) -> str:
    return template.format(n=number, year=2023 + number, minute=(29 + number) % 60)


@lru_cache(maxsize=4096)
def _last_word(name: str) -> str:
    words = words_of(name)
    if len(words) > 1 and words[-1] in ("address", "code", "number"):
        words.pop()
    return words[-1] if words else ""


def numbers(schema: Schema, name: str, *, whole: bool) -> Iterator[int | Decimal]:
    """Numbers for a flattened schema, whole ones where they fit. None if no number does."""
    wished = _NUMBER_BY_LAST_WORD.get(_last_word(name), 1)
    if "multipleOf" in schema:
        multiple = schema["multipleOf"]
        steps = [common_multiple(multiple, 1), *([] if whole else [multiple])]
    else:
        steps = [1] if whole else [1, *(Decimal(1).scaleb(-places) for places in range(1, 20))]
    for step in steps:
        for count in _counts(schema, step, wished):
            yield count * step


def _counts(schema: Schema, step: int | Decimal, wished: int) -> Iterator[int]:
    """How many steps make a number within the bounds, starting near the wished one."""
    lowest: float = -math.inf
    highest: float = math.inf
    if "minimum" in schema:
        lowest = -_floor(-schema["minimum"], step)
    if "exclusiveMinimum" in schema:
        lowest = max(lowest, _floor(schema["exclusiveMinimum"], step) + 1)
    if "maximum" in schema:
        highest = _floor(schema["maximum"], step)
    if "exclusiveMaximum" in schema:
        highest = min(highest, -_floor(-schema["exclusiveMaximum"], step) - 1)
    start = int(min(max(-_floor(-wished, step), lowest), highest))
    for counts in (range(start, start + 256), range(start - 1, start - 256, -1)):
        for count in counts:
            if not lowest <= count <= highest:
                break
            yield count


def _floor(number: int | Decimal, step: int | Decimal) -> int:
    """Exact, where a Decimal's own division would round at 28 digits."""
    if isinstance(number, int) and isinstance(step, int):
        return number // step
    return Fraction(number) // Fraction(step)
