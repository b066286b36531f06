"""Cuts the JSON text of a result to a number of characters. What is left is still valid JSON.

Short values stay whole, and long ones share the remaining room equally. A string keeps its start,
and a list keeps its first items.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType

from msgspec import Raw, json

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.controls import escape_json

__all__ = ["cut_to_size"]

_SHORT = 80
"""A value of up to this size, such as a status or an id, is kept whole or not at all."""

_LEAST_SHARE = 12
_NAMES_IN_NOTE = 40
_STRING_START = re.compile(r'"(?:[^\\]++|\\u....|\\[^u])*+')
_NONE: Mapping[str, str] = MappingProxyType({})


def cut_to_size(
    text: str,
    limit: int,
    *,
    advice: str = "",
    as_text: Mapping[str, str] = _NONE,
    flags: Mapping[str, str] = _NONE,
    keep_last: Collection[str] = (),
) -> str:
    """Cut a JSON object to `limit` characters, set its `truncated`, and add a line to its `notes`.

    The note names the fields that were cut, and ends with `advice`. A field in `as_text` that does
    not fit is replaced by another, which holds the start of its JSON text. A field in `flags` sets
    that flag if it is cut. A list in `keep_last` loses its first items instead of its last.
    """
    fields = _members(text)
    fields.pop('"truncated"', None)
    fields.setdefault('"notes"', "[]")
    marks = dict.fromkeys(map(_quoted, ("truncated", *flags.values())), "true")
    longest_note = _note("x" * _NAMES_IN_NOTE, advice)
    room = limit - len(_object(marks)) - len(longest_note) - len(',"notes":[]')
    shares = _shares(fields, room)
    for name, replacement in as_text.items():
        if shares.get(key := _quoted(name), 0) < len(fields.get(key, "")):
            fields[_quoted(replacement)] = _quoted(fields.pop(key)[:limit])
            shares = _shares(fields, room)
    from_end = set(map(_quoted, keep_last))
    kept = {key: _cut(fields[key], share, key in from_end) for key, share in shares.items()}
    names = [jsontext.parse(key) for key in fields if kept.get(key) != fields[key]]
    for flag in ("truncated", *(flags[name] for name in names if name in flags)):
        kept[_quoted(flag)] = "true"
    if (notes := kept.get('"notes"', "[]")).startswith("["):
        listed = _cut(_quoted(", ".join(names)), _NAMES_IN_NOTE)
        kept['"notes"'] = _array([*_items(notes), _note(jsontext.parse(listed), advice)])
    return _object(kept)


def _note(names: str, advice: str) -> str:
    return _quoted(f"Cut to size{f': {names}' * bool(names)}. {advice}".strip())


def _cut(text: str, room: int, from_end: bool = False) -> str:
    if len(text) <= room:
        return text
    if text.startswith("{"):
        members = _members(text)
        shares = _shares(members, room)
        return _object({key: _cut(members[key], share) for key, share in shares.items()})
    if text.startswith("["):
        step = -1 if from_end else 1
        return _array(_leading(json.decode(text, type=list[Raw])[::step], room)[::step])
    start = _STRING_START.match(text if text.startswith('"') else f'"{text}', 0, room - 1)
    return f'{start[0]}"' if start else '""'


def _leading(items: list[Raw], room: int) -> list[str]:
    """The items that fit whole; or else what fits of the first."""
    kept: list[str] = []
    left = room - 1
    for item in map(_text, items):
        left -= len(item) + 1
        if left < 0:
            return kept or ([_cut(item, room - 2)] if room > _LEAST_SHARE else [])
        kept.append(item)
    return kept


def _shares(members: dict[str, str], room: int) -> dict[str, int]:
    """The room that each value of an object gets. A member that is not listed is left out."""
    shares: dict[str, int] = {}
    left = room - 1
    for key, value in sorted(members.items(), key=lambda member: len(member[1]) > _SHORT):
        least = len(value) if len(value) <= _SHORT else _LEAST_SHARE
        if (cost := len(key) + least + 2) <= left:
            shares[key] = least
            left -= cost
    long = [key for key in shares if shares[key] < len(members[key])]
    for done, key in enumerate(sorted(long, key=lambda key: len(members[key]))):
        more = min(len(members[key]) - shares[key], left // (len(long) - done))
        shares[key] += more
        left -= more
    return {key: shares[key] for key in members if key in shares}


def _members(text: str) -> dict[str, str]:
    """An object's keys and values, each still as JSON text."""
    members = json.decode(text, type=dict[str, Raw])
    return {_quoted(key): _text(value) for key, value in members.items()}


def _items(text: str) -> Iterable[str]:
    return map(_text, json.decode(text, type=list[Raw]))


def _text(value: Raw) -> str:
    return str(memoryview(value), "utf-8")


def _quoted(text: str) -> str:
    return escape_json(jsontext.dump(text))


def _object(members: dict[str, str]) -> str:
    return "{" + ",".join(f"{key}:{value}" for key, value in members.items()) + "}"


def _array(items: Iterable[str]) -> str:
    return f"[{','.join(items)}]"
