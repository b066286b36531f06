"""Reads and changes arguments by path. No function changes the value that it is given."""

from collections.abc import Iterator
from typing import TypeAlias

from msgspec import UNSET

from wirebench_core.toolbox.jsontext import Json

Path: TypeAlias = tuple[str | int, ...]


def put(holder: Json, path: Path, value: Json) -> Json:
    """A copy with the value at the path. `UNSET` removes what is there."""
    if not path:
        return value
    step, copy = path[0], holder.copy()
    inner = put(holder.get(step, {}) if isinstance(holder, dict) else copy[step], path[1:], value)
    if inner is UNSET:
        del copy[step]
    else:
        copy[step] = inner
    return copy


def members(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """All that is inside a value, each holder before what it holds."""
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step), inner
            yield from members(inner, (*path, step))


def leaves(value: Json) -> dict[Path, str | int]:
    """The texts and whole numbers in a value: all that could name a record."""
    return {path: inner for path, inner in members(value) if type(inner) in (str, int)}


def names_in(path: Path) -> list[str]:
    return [step for step in path if isinstance(step, str)]


def with_branch(context: Json, fullest: Json, path: Path) -> Json:
    """The arguments, with as much of the fullest ones as it takes to have a place."""
    if not path or type(context) is not type(fullest):
        return fullest
    step = path[0]
    if isinstance(context, list) and len(context) <= int(step):
        return fullest[: int(step) + 1]
    if isinstance(context, dict) and step not in context:
        return put(context, (step,), fullest[step])
    return put(context, (step,), with_branch(context[step], fullest[step], path[1:]))
