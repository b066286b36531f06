"""Splits names into words, and makes names that do not clash."""

import re
import unicodedata
from collections.abc import Container
from itertools import count

__all__ = ["TOOL_NAME_LENGTH", "option_name", "snake", "unaccented", "unused", "words_of"]

TOOL_NAME_LENGTH = 48
"""The longest name of an MCP tool. Clients add a prefix, and allow 64 characters in all."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[^A-Za-z0-9]+")


def words_of(name: str) -> list[str]:
    """The words of a name in any style, such as camelCase, in lower case and without digits."""
    return [word.lower() for word in _WORD.findall(name)]


def unused(name: str, taken: Container[str], separator: str = "") -> str:
    """`name` if it is free, and otherwise with the lowest number from 2 up that makes it so."""
    numbered = (f"{name}{separator}{number}" for number in count(2))
    return name if name not in taken else next(other for other in numbered if other not in taken)


def option_name(option: str, arguments: Container[str]) -> str:
    """The name of one of our options in a tool, prefixed if the tool's own arguments have it."""
    return option_name(f"wirebench_{option}", arguments) if option in arguments else option


def snake(name: str) -> str:
    return _BOUNDARY.sub("_", unaccented(name)).strip("_").lower()


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
