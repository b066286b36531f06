"""JSON with exact numbers: a fraction is a `Decimal` and an integer is never rounded."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeAlias, TypeVar

import msgspec

from wirebench_core import limits
from wirebench_core.errors import UsageError

__all__ = [
    "Json",
    "JsonObject",
    "as_text",
    "dump",
    "encode",
    "escape_key",
    "escape_string",
    "leading",
    "map_scalars",
    "parse",
    "parse_or_text",
    "parse_received",
    "plain",
    "pointer",
    "pretty",
    "unescape_key",
]

Json: TypeAlias = Any
"""None, bool, int, Decimal, str, or a list or a string-keyed dict of these."""

JsonObject: TypeAlias = dict[str, Json]

_Value = TypeVar("_Value")


class Folded(Mapping[str, Json]):
    """An object that stays JSON text, at an eighth of the memory. Each use parses it again."""

    __slots__ = ("_text",)

    def __init__(self, text: msgspec.Raw) -> None:
        self._text = text

    def read(self) -> JsonObject:
        value: JsonObject = _DECODER.decode(self._text)
        return value

    def changed(self, change: Callable[[JsonObject], Json]) -> "Folded":
        after = change(before := self.read())
        return self if after == before else Folded(msgspec.Raw(encode(after)))

    def __getitem__(self, key: str) -> Json:
        return self.read()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.read())

    def __len__(self) -> int:
        return len(self.read())


def unfolded(value: Json) -> Json:
    return value.read() if type(value) is Folded else value


def _to_encode(value: object) -> JsonObject:
    if type(value) is not Folded:
        raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")
    return value.read()


_FOLDED_BYTES = 256 * 1024
"""An outline parses a part of up to this size, or folds it if it is an object in a longer list."""

_OUTLINED_LEVELS = 8
"""Each level that is outlined reads all that is under it once more."""

_LIST_OF_OBJECTS = re.compile(rb"\[\s*+\{")
_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_SKIPPER = msgspec.json.Decoder(msgspec.Raw)
_ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=_to_encode)
_TO_OUTLINE = bytes.maketrans(b"123456789.-,[", b"00000000000::")
_MAYBE_INEXACT = re.compile(rb":0(?:0{15}|0*+E)")
"""A long number, or one with an exponent, in an outline: there, it is found three times as fast."""

_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f][0-9a-f]{2})|\\)", re.IGNORECASE)
"""Its group holds half a surrogate pair. A whole pair and an escaped backslash are passed over."""


def parse(text: str | bytes) -> Json:
    """Read JSON text, or refuse it with `invalid-json`."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise UsageError("invalid-json", "JSON is nested too deeply to read.") from None
    except (ValueError, ArithmeticError) as error:
        raise UsageError("invalid-json", _cause(str(error), text)) from None


def _cause(said: str, text: str | bytes) -> str:
    if said != "Input data was truncated":
        return said
    if not text.strip():
        return "The text is empty, so it holds no JSON."
    return "The JSON is cut off: it ends before its value is complete."


def parse_received(text: str | bytes) -> Json:
    """Like `parse`, but half a surrogate pair, as a cut emoji leaves, reads as U+FFFD."""
    try:
        return parse(text)
    except UsageError:
        if isinstance(text, bytes) or not re.search(r"\\u[dD]", text):
            raise
    return parse(_ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], text))


def outline(text: str | bytes) -> Json:
    """Like `parse`, but in a text of over 16 MiB the objects in long lists stay `Folded`."""
    if len(text) > limits.MESSAGE_BYTES:
        with suppress(ValueError, ArithmeticError, RecursionError):  # `parse` words the cause.
            return _outlined(_SKIPPER.decode(text), _OUTLINED_LEVELS)
    return parse(text)


def _outlined(text: msgspec.Raw, levels: int) -> Json:
    if len(text) > _FOLDED_BYTES and levels:
        if memoryview(text)[0] == ord("{"):
            members = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
            for key, member in members.items():
                members[key] = _outlined(member, levels - 1)
            return members
        if _LIST_OF_OBJECTS.match(memoryview(text)):
            items = msgspec.json.decode(text, type=list[msgspec.Raw])
            return [_item(item, levels - 1) for item in items]
    return _DECODER.decode(text)


def _item(text: msgspec.Raw, levels: int) -> Json:
    value = _outlined(text, levels)  # Even one that is folded, so that no later use can fail.
    return Folded(text) if type(value) is dict and len(text) <= _FOLDED_BYTES else value


def is_well_formed(content: bytes) -> bool:
    """It builds no values, which would take several times the memory of their text."""
    try:
        _SKIPPER.decode(content)
    except (ValueError, RecursionError):
        return False
    return True


def parse_or_text(text: str) -> Json:
    """The value that a text spells in JSON, or else the text itself."""
    try:
        return parse_received(text)
    except UsageError:
        return text


def encode(value: object) -> bytes:
    """Write JSON values and Structs as compact UTF-8."""
    return _ENCODER.encode(value)


def dump(value: object) -> str:
    return _ENCODER.encode(value).decode()


def as_text(value: Json) -> str:
    """A string without its quotes, and any other value as JSON."""
    return value if isinstance(value, str) else dump(value)


def escape_string(text: str) -> str:
    """A text as it stands between the quotes of a JSON string."""
    return dump(text)[1:-1]


def pretty(value: object) -> str:
    return msgspec.json.format(_ENCODER.encode(value), indent=2).decode()


def leading(values: Iterable[_Value], room: int) -> list[_Value]:
    """The first values that fit in `room` characters as a JSON array."""
    kept = []
    for value in values:
        room -= len(dump(value)) + 1
        if room < 1:
            break
        kept.append(value)
    return kept


def abridged(value: Json, room: int, levels: int = _OUTLINED_LEVELS) -> Json:
    """An outline without the folded items that stand past `room` characters of their list."""
    if type(value) is dict and levels:
        return {key: abridged(member, room, levels - 1) for key, member in value.items()}
    if type(value) is list and value and type(value[0]) is Folded:
        return value[: len(leading(value, room)) + 2]
    return value


def plain(value: object) -> Json:
    """Turn Structs and tuples into the JSON values that `dump` would write."""
    return parse(encode(value))


def pointer(steps: Iterable[str | int]) -> str:
    """The JSON Pointer of a path; the root is `/`."""
    return "/" + "/".join(escape_key(str(step)) for step in steps)


def escape_key(key: str) -> str:
    """A key as one step of a JSON Pointer."""
    return key.replace("~", "~0").replace("/", "~1")


def unescape_key(step: str) -> str:
    return step.replace("~1", "/").replace("~0", "~")


def portable(value: object) -> bytes:
    """Write JSON that JavaScript reads exactly: a number that a double would alter is a string."""
    encoded = encode(value)
    if _MAYBE_INEXACT.search(encoded.translate(_TO_OUTLINE)):
        return encode(map_scalars(outline(encoded), _quoted_if_inexact))
    return encoded


def _quoted_if_inexact(value: Json) -> Json:
    if isinstance(value, int) and abs(value) > 2**53:
        return str(value)
    if isinstance(value, Decimal) and Decimal(repr(float(value))) != value:
        return str(value)
    return value


def map_scalars(value: Json, change: Callable[[Json], Json]) -> Json:
    """A copy of a JSON value with `change` applied to each scalar. Keys stay as they are."""
    if isinstance(value, dict):
        return {key: map_scalars(item, change) for key, item in value.items()}
    if isinstance(value, list) or type(value) is tuple:
        return [map_scalars(item, change) for item in value]
    if type(value) is Folded:
        return value.changed(lambda members: map_scalars(members, change))
    return change(value)
