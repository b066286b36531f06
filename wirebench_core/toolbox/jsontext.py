"""JSON with exact numbers: a fraction is a `Decimal` and an integer is never rounded."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, TypeAlias

import msgspec

from wirebench_core.errors import UsageError

Json: TypeAlias = Any
"""None, bool, int, Decimal, str, or a list or a string-keyed dict of these."""

JsonObject: TypeAlias = dict[str, Json]

_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_ENCODER = msgspec.json.Encoder(decimal_format="number")


def parse(text: str | bytes) -> Json:
    """Read JSON text, or refuse it with `invalid-json`."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise UsageError("invalid-json", "JSON is nested too deeply to read.") from None
    except (ValueError, ArithmeticError) as error:
        raise UsageError("invalid-json", str(error)) from None


def encode(value: object) -> bytes:
    """Write JSON values and Structs as compact UTF-8."""
    return _ENCODER.encode(value)


def dump(value: object) -> str:
    return _ENCODER.encode(value).decode()


def pretty(value: object) -> str:
    return msgspec.json.format(_ENCODER.encode(value), indent=2).decode()


def plain(value: object) -> Json:
    """Turn Structs and tuples into the JSON values that `dump` would write."""
    return parse(encode(value))


def pointer(steps: Iterable[str | int]) -> str:
    """The JSON Pointer of a path; the root is `/`."""
    return "/" + "/".join(str(step).replace("~", "~0").replace("/", "~1") for step in steps)
