"""Where in a project's files a record was written, so that a failure can point there."""

from collections.abc import Callable
from typing import TypeAlias

__all__ = ["place_of"]

Locator: TypeAlias = Callable[[], tuple[str, int]]
"""Finds the file, relative to the project, and the line. Finding a line is slow, so it waits."""

_KEY = "_locator"


def remember(record: object, locator: Locator) -> None:
    """Kept beside the fields of a Struct with `dict=True`, so it is never written or compared."""
    vars(record)[_KEY] = locator


def place_of(record: object) -> tuple[str, int] | None:
    """The file and the line of a Struct with `dict=True`; None unless it was read from a file."""
    locator: Locator | None = getattr(record, _KEY, None)
    return locator() if locator else None
