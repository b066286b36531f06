"""What can be told from the text of an XPath expression, before any engine reads it."""

import re
from functools import lru_cache

from msgspec import Struct

_NAME = r"[^\W\d][\w.-]*+"
_STRING = r"""(?:"[^"]*"|'[^']*')"""
_DECLARATION = re.compile(
    rf"""\s*(?:xquery\s+version\s*{_STRING}(?:\s*encoding\s*{_STRING})?
    |declare\s+(?:namespace\s+(?P<prefix>{_NAME})\s*=|default\s+element\s+namespace)
    \s*(?P<uri>{_STRING}))\s*;\s*""",
    re.VERBOSE,
)
_PREFIX = re.compile(rf"({_NAME}):(?!:)")
_STEP = re.compile(rf"(?<![\w.$-])(?:({_NAME}):)?({_NAME})(?!\s*\(|:)")
_ANY_NAMESPACE = re.compile(rf"{_STRING}|\*:({_NAME})")
_PREDICATE = re.compile(r"\[[^\[\]]*\]")
_RELATIVE_PATH = re.compile(
    rf"(?:^|[(,|=<>+]|\s(?:and|or|div|mod|-)\s)\s*(?:[*@]|\.(?!\d)|{_NAME}(?!\s*\()|node\()"
)
_ORDERED_STRING = re.compile(r"[<>]=?\s*''|''\s*[<>]")
_LONE_ROOT = re.compile(r"(?:^|[(,|])\s*/\s*(?:$|[),|])")
_WIDE = re.compile(r"::|\[[^\]]*(?:[/\[]|\.\.)")
_OUTSIDE = re.compile(
    r"(?<![\w.$-])(doc(?:-available|ument)?|json-doc|(?:uri-)?collection|unparsed-text[a-z-]*+"
    r"|(?:available-)?environment-variables?|function-lookup)\s*[(#]"
)
_CHEAP_CHARACTERS = 500


class Syntax(Struct, frozen=True, kw_only=True):
    body: str
    """The expression without its prolog."""
    declared: dict[str, str]
    """The prolog's namespaces. The default one has an empty prefix."""
    prefixes: frozenset[str]
    steps: tuple[tuple[str, str], ...]
    """The prefix and local name of each name in it."""
    as_version_1: str | None
    """The body for an XPath 1.0 engine; None if such an engine would take it to mean otherwise."""
    local: bool
    """It has no axis and no path inside a predicate, so its cost is at worst quadratic."""
    outside: str | None
    """A function that it calls to reach a file, a URL or the environment."""


@lru_cache(maxsize=1024)
def syntax_of(expression: str) -> Syntax:
    declared = {}
    body = expression
    while declaration := _DECLARATION.match(body):
        if declaration["uri"]:
            declared[declaration["prefix"] or ""] = declaration["uri"][1:-1]
        body = body[declaration.end() :]
    outline = re.sub(_STRING, "''", body)
    return Syntax(
        body=body,
        declared=declared,
        prefixes=frozenset(_PREFIX.findall(outline)),
        steps=tuple(_STEP.findall(re.sub(rf"(?:@(?!{_NAME}:)|\*:){_NAME}", "", outline))),
        as_version_1=None if _needs_later_version(outline) else _spelled_for_version_1(body),
        local=len(outline) <= _CHEAP_CHARACTERS and not _WIDE.search(outline),
        outside=next(iter(_OUTSIDE.findall(outline)), None),
    )


def _needs_later_version(outline: str) -> bool:
    """XPath 1.0 orders only numbers, and lxml can neither start at nor return the document."""
    if _ORDERED_STRING.search(outline) or _LONE_ROOT.search(outline):
        return True
    removed = 1
    while removed:
        outline, removed = _PREDICATE.subn("", outline)
    return _RELATIVE_PATH.search(outline) is not None


def _spelled_for_version_1(body: str) -> str:
    return _ANY_NAMESPACE.sub(
        lambda found: f"*[local-name()='{found[1]}']" if found[1] else found[0], body
    )
