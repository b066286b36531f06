"""Argument names that every MCP client takes, and the way back to the contract's own."""

import re
from collections.abc import Collection

_LENGTH = 64
_SAFE = re.compile(rf"[a-zA-Z0-9_.-]{{1,{_LENGTH}}}")
_UNSAFE_RUN = re.compile(r"[^a-zA-Z0-9_.-]+")
_SIGNS = (("<=", "_lte"), (">=", "_gte"), ("!=", "_ne"), ("<", "_lt"), (">", "_gt"))


def safe_names(names: Collection[str]) -> dict[str, str]:
    """Map each name that cannot be a tool's argument to a distinct one that can."""
    taken = set(names)
    renamed = {}
    for name in sorted(name for name in names if not _SAFE.fullmatch(name)):
        stem = _stem(name)
        safe = stem[:_LENGTH]
        number = 1
        while safe in taken:
            number += 1
            safe = f"{stem[: _LENGTH - 1 - len(str(number))]}_{number}"
        taken.add(safe)
        renamed[name] = safe
    return renamed


def _stem(name: str) -> str:
    for sign, word in _SIGNS:
        name = name.replace(sign, word)
    return _UNSAFE_RUN.sub("_", name).strip("_") or "argument"
