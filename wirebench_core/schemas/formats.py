"""What a `format` asks of a value, where the library has no check or too narrow a one.

The library checks the rest: `date`, `date-time`, `uuid`, `ipv4`, `ipv6`, `hostname` and others.
A format that neither knows allows any value.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial

from wirebench_core.schemas.keywords import Schema, Subschema

_INTEGERS = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}
_RANGES: dict[str, tuple[int | Decimal, int | Decimal]] = {
    **_INTEGERS,
    "float": (Decimal("-3.4028236e38"), Decimal("3.4028236e38")),
}
_DIGITS = re.compile(r"[-+]?[0-9]{1,40}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]*+={0,2}|[A-Za-z0-9_-]*+={0,2}")
_AMOUNT = r"[0-9]+(?:[.,][0-9]+)?"
_DURATION = re.compile(
    rf"-?P(?=.)(?:{_AMOUNT}Y)?(?:{_AMOUNT}M)?(?:{_AMOUNT}W)?(?:{_AMOUNT}D)?"
    rf"(?:T(?=.)(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?"
)
_AUTHORITY = re.compile(r"(?:[^/?#]*//[^/?#]*)?")
_LEFT_UNESCAPED = str.maketrans(dict.fromkeys("[]{}|^", "_"))


def number_bounds(schema: Schema) -> Schema | None:
    """The range of a numeric format as keywords, since the library checks only strings' formats."""
    bounds = _RANGES.get(schema.get("format", ""))
    return bounds and {"minimum": bounds[0], "maximum": bounds[1]}


def without_blank(branch: Subschema) -> Subschema:
    """A branch of a `oneOf` must refuse the empty text, which may have a branch of its own."""
    if isinstance(branch, dict) and branch.get("format") in ("email", "uri"):
        return {"minLength": 1, **branch}
    return branch


@cache
def _library_check(name: str) -> Callable[[str], bool]:
    import jsonschema_rs

    schema = {"format": name}
    return jsonschema_rs.Draft202012Validator(schema, offline=True, validate_formats=True).is_valid


def _is_address(name: str, text: str) -> bool:
    """Servers and browsers leave non-ASCII letters, and the brackets of `?tag[]=a`, unescaped."""
    authority = _AUTHORITY.match(text)
    start = authority.end() if authority else 0
    return _library_check(name)(text[:start] + text[start:].translate(_LEFT_UNESCAPED))


def _is_base64(text: str) -> bool:
    """In either alphabet, and perhaps broken into lines."""
    text = text.replace("\r", "").replace("\n", "")
    return len(text) % 4 == 0 and _BASE64.fullmatch(text) is not None


def _is_integer(lowest: int, highest: int, text: str) -> bool:
    return _DIGITS.fullmatch(text) is not None and lowest <= int(text) <= highest


STRING_CHECKS: dict[str, Callable[[str], bool]] = {
    **{name: partial(_is_integer, *bounds) for name, bounds in _INTEGERS.items()},
    "base64": _is_base64,
    "byte": _is_base64,
    # ISO 8601, which servers follow, has the fractions and the sign that RFC 3339 leaves out.
    "duration": lambda text: _DURATION.fullmatch(text) is not None,
    # Servers write an address that is not set as the empty text.
    "email": lambda text: not text or _library_check("idn-email")(text),
    "uri": lambda text: not text or _is_address("iri", text),
    "uri-reference": partial(_is_address, "iri-reference"),
    # A service's expressions are in the dialect of its own language.
    "regex": lambda _: True,
    # Frameworks write a time of day without a zone, and call it `time`.
    "time": lambda text: any(map(_library_check("time"), (text, text + "Z"))),
}
