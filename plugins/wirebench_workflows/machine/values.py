"""Paths into JSON values, and an equality under which 42 and "42" are the same value."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from operator import itemgetter

from msgspec import UNSET

from wirebench_core.model.base import Record
from wirebench_core.schemas.keywords import type_of
from wirebench_core.toolbox.jsontext import Json, JsonObject, dump, escape_key, unescape_key
from wirebench_workflows.machine import views

ABSENT: Json = UNSET
Walk = Callable[[Json, str], Iterator[tuple[str, Json]]]

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_VERSION = re.compile(r"v?([0-9]{1,9})\.([0-9]{1,9})\.([0-9]{1,9})")
_INDEX = re.compile(r"-?[0-9]{1,9}")


def child(path: str, key: str | int) -> str:
    """Add a key to a path. A path is a JSON Pointer in which `*` is each item and `-1` the last."""
    return f"{path}/{escape_key(str(key)).replace('*', '~2')}"


@lru_cache(maxsize=4096)
def keys_of(path: str) -> tuple[str | None, ...]:
    """The keys of a path, with None for `*`."""
    return tuple(
        None if key == "*" else unescape_key(key.replace("~2", "*")) for key in path.split("/")[1:]
    )


def at(value: Json, path: str) -> Json:
    """The value at a path, or ABSENT. A path with `*` gives one flat list; null has no items."""
    return _follow(value, keys_of(path))


def _follow(value: Json, keys: Sequence[str | None]) -> Json:
    for depth, key in enumerate(keys):
        if isinstance(value, dict) and key is not None:
            value = value.get(key, ABSENT)
        elif value is None and key is None:
            return []
        elif isinstance(value, str):
            value = views.read(value, key)
        elif not isinstance(value, list | tuple):
            return ABSENT
        elif key is None:
            rest = keys[depth + 1 :]
            found = [inner for item in value if (inner := _follow(item, rest)) is not ABSENT]
            return [item for inner in found for item in inner] if None in rest else found
        elif _INDEX.fullmatch(key) and -len(value) <= int(key) < len(value):
            value = value[int(key)]
        else:
            return ABSENT
    return value


def put(document: JsonObject, path: str, value: Json) -> None:
    """Set a field, making the objects above it."""
    *parents, last = map(str, keys_of(path))
    for key in parents:
        document = document.setdefault(key, {})
    document[last] = value


def fields(value: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    """The leaves of nested objects, with their paths. A list counts as one leaf."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from fields(inner, child(path, key))
    else:
        yield path, value


def nodes(value: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    """A value and everything in it, with their paths."""
    yield path, value
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from nodes(inner, child(path, key))


def opened(value: Json, walk: Walk = fields, path: str = "") -> Iterator[tuple[str, Json]]:
    """What `fields` or `nodes` gives, and after each text what it holds."""
    for at, inner in walk(value, path):
        yield at, inner
        for view, held in views.of(inner) if isinstance(inner, str) else ():
            is_flat = isinstance(held, list) and "json" not in view
            yield from walk(held, f"{at}/{view}") if is_flat else opened(held, walk, f"{at}/{view}")


def or_null(value: Json) -> Json:
    return None if value is ABSENT else value


def text_of(value: Json) -> str | None:
    """A scalar as it stands in a longer string; None for anything else."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | Decimal) else None


def number_of(value: Json) -> int | Decimal | None:
    """A number, or the number that a string spells."""
    if isinstance(value, str):
        spelled = _NUMBER.fullmatch(value)
        if spelled is None:
            return None
        return Decimal(value) if spelled[2] else int(value)
    return value if isinstance(value, int | Decimal) and not isinstance(value, bool) else None


def identity(value: Json) -> str | None:
    """A text that is the same for all spellings of a scalar, such as 42, "42" and 42.0."""
    text = text_of(value)
    if text is not None and "." in text and _NUMBER.fullmatch(text):
        return text.rstrip("0").rstrip(".")
    return text


def same(first: Json, second: Json) -> bool:
    """Whether two values are equal. A number may be spelled in any way, but "1.10" is not "1.1"."""
    if isinstance(first, str) and isinstance(second, str):
        return first == second
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    key = identity(first)
    return first is second if key is None else key == identity(second)


def scalars(value: Json) -> list[Json]:
    """A list's strings, numbers and booleans, or the one that the value is."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str | int | Decimal)]


def is_timestamp(value: Json) -> bool:
    return type(value) is str and ":" in value and magnitude(value) is not None


def is_date(value: Json) -> bool:
    return isinstance(value, str) and bool(_DATE.match(value)) and magnitude(value) is not None


def magnitude(value: Json) -> int | Decimal | None:
    """What a number, a version or an ISO date is compared by. A date with no zone is in UTC."""
    if isinstance(value, str) and (version := _VERSION.fullmatch(value)):
        return int("".join(part.zfill(9) for part in version.groups()))
    if not isinstance(value, str) or not _DATE.match(value):
        return number_of(value)
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    return Decimal(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def shown(value: Json, limit: int = 80) -> str:
    """A value as a message shows it."""
    text = "absent" if value is ABSENT else dump(value)
    return text if len(text) <= limit else f"{text[:limit]}..."


def is_empty(value: Json) -> bool:
    """Whether a value is absent, null, false, or an empty string or collection. Zero is not."""
    if isinstance(value, str | list | dict):
        return not value
    return value is ABSENT or value is None or value is False


def kind_of(value: Json) -> str:
    """The JSON Schema type of a value. A whole number is a `number` too."""
    return "number" if type(value) is int else type_of(or_null(value))


class Ordering(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An order of a list's items: as they are listed or by a field, and perhaps reversed."""

    by: str | None = None
    reverse: bool = False

    def __str__(self) -> str:
        return (
            f" by {self.by[1:] or 'value'}" if self.by is not None else ""
        ) + " reversed" * self.reverse

    def apply(self, items: list[Json]) -> list[Json] | None:
        """The items in this order; None if some lack the field."""
        if (by := self.by) is None:
            return items[::-1] if self.reverse else items
        for measure in (magnitude, text_of):
            if None not in (keys := [measure(at(item, by)) for item in items]):
                pairs = sorted(
                    zip(keys, items, strict=True), key=itemgetter(0), reverse=self.reverse
                )
                return [item for _, item in pairs]
        return None
