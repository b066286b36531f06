"""Users' regular expressions, run under a cap on time and memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from wirebench_core import limits
from wirebench_core.errors import UsageError

if TYPE_CHECKING:
    from regex import Pattern

__all__ = ["captures", "search"]

UNROLLED_PARTS = 100_000
"""The engine writes `x{n}` out n times, so this bounds the memory that compiling takes."""

_PART = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])+\]|\{(\d{1,20})(?:,\d*)?\}|.", re.DOTALL)


def search(pattern: str, text: str) -> bool:
    """Whether the pattern is found anywhere in the text."""
    with _bounded(pattern):
        return _compiled(pattern).search(text, timeout=limits.EXPRESSION_SECONDS) is not None


def fullmatch(pattern: str, text: str) -> bool:
    """Whether the pattern covers the whole text."""
    with _bounded(pattern):
        return _compiled(pattern).fullmatch(text, timeout=limits.EXPRESSION_SECONDS) is not None


def captures(pattern: str, text: str) -> list[str]:
    """The first group of each match, or the whole match if the pattern has no group."""
    compiled = _compiled(pattern)
    with _bounded(pattern):
        matches = compiled.finditer(text, timeout=limits.EXPRESSION_SECONDS)
        groups = [match[min(compiled.groups, 1)] for match in matches]
    return [group for group in groups if group is not None]


@contextmanager
def _bounded(pattern: str) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, MemoryError):
        raise UsageError(
            "pattern-too-costly",
            f"The pattern '{pattern}' ran out of memory or of its "
            f"{limits.EXPRESSION_SECONDS:g} seconds. Avoid a repeat inside a repeat, as in (a+)+.",
        ) from None


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> "Pattern[str]":
    import regex

    if _unrolled_parts(pattern) > UNROLLED_PARTS:
        raise UsageError(
            "pattern-too-costly",
            f"The pattern '{pattern}' stands for over {UNROLLED_PARTS:,} parts. "
            "Lower its counts, or use + in their place.",
        )
    try:
        return regex.compile(pattern, cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise UsageError(
            "invalid-pattern", f"'{pattern}' is not a regular expression: {error}. Correct it."
        ) from None


def _unrolled_parts(pattern: str) -> int:
    open_groups = [0]
    last = 0
    for part in _PART.finditer(pattern):
        if part[0] == "(":
            open_groups.append(0)
            continue
        if part[1]:
            open_groups[-1] -= last
            last = min(last * max(int(part[1]), 1), UNROLLED_PARTS + 1)
        elif part[0] == ")" and len(open_groups) > 1:
            last = open_groups.pop()
        else:
            last = 1
        open_groups[-1] += last
    return sum(open_groups)
