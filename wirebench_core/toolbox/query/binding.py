"""Puts values into an expression as literals, so that no value can change what it asks."""

import re
from collections.abc import Sequence

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.query.matches import Language, failed

Parts = Sequence[tuple[str, str | None]]
"""Each run of an expression's own text, with the value that follows it."""

UNTYPED = "untyped"
"""The JSONPath function that marks a text as a number, a boolean or null, whichever is needed."""

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_JSON_WORDS = ("true", "false", "null")
_NAME = {"jsonpath": re.compile(r"\w+"), "xpath": re.compile(r"\w[\w.-]*")}
_STRING = {
    "jsonpath": re.compile(r"""(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(['"])"""),
    "xpath": re.compile(r"""'[^']*'|"[^"]*"|(['"])"""),
}
"""The group is the quote of a string that is still open."""


def bind(parts: Parts, language: Language, *, untyped: bool = False) -> str:
    """Join the parts. Outside quotes, a value is a number, a name in a path, or else a string.

    With `untyped`, a value that JSONPath compares takes the type of the other side.
    """
    syntax = "jsonpath" if language == "jsonpath" else "xpath"
    if not "".join(text for text, _ in parts).strip():
        raise failed("A placeholder is a value, not an expression. Write the path itself.")
    bound = outline = ""
    skip = 0
    following = [text for text, _ in parts[1:]] + [""]
    for (text, value), after in zip(parts, following, strict=True):
        bound, outline, skip = bound + text[skip:], outline + text, 0
        if value is None:
            continue
        quote = next(filter(None, _STRING[syntax].findall(outline)), "")
        is_bare = _NUMBER.fullmatch(value) or (syntax == "jsonpath" and value in _JSON_WORDS)
        is_whole = text.endswith(quote) and after.startswith(quote)
        start, rest = bound.removesuffix(quote), after.removeprefix(quote)
        if untyped and is_bare and is_whole and _is_compared(start, rest):
            bound, skip = f"{start}{UNTYPED}('{value}')", len(quote)
        elif quote:
            bound += _escaped(value, quote, syntax)
        elif re.search(r"[\w./@]$|\D:$", text) or re.match(r"\w", after):
            bound += _name(value, syntax)
        elif is_bare:
            bound += value
        else:
            bound += f"'{_escaped(value, chr(39), syntax)}'"
    return bound


def _is_compared(before: str, after: str) -> bool:
    before, after = before.rstrip()[-1:], after.lstrip()[:1]
    return (before in ("=", "<", ">") and after in ("]", ")", "&", "|", ",")) or (
        before in ("?", "(", "&", "|") and after in ("=", "!", "<", ">")
    )


def _escaped(value: str, quote: str, syntax: str) -> str:
    if syntax == "xpath":
        return value.replace(quote, quote * 2)
    pieces = map(jsontext.escape_string, value.split('"'))
    return '\\"'.join(pieces) if quote == '"' else '"'.join(pieces).replace("'", "\\'")


def _name(value: str, syntax: str) -> str:
    if not _NAME[syntax].fullmatch(value):
        raise failed(
            f"'{value}' is no plain name, so it cannot be a step of a path. Put the placeholder in "
            "quotes, as in $['${key}'] or *[local-name()='${name}']."
        )
    return value
