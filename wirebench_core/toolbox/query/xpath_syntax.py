"""What can be told from the text of an XPath expression, before any engine reads it."""

import re
from collections.abc import Container
from functools import lru_cache

from msgspec import Struct

_NAME = r"[^\W\d][\w.-]*+"
_STRING = r"""(?:"[^"]*"|'[^']*')"""
_KEYWORDS = "and|or|div|mod|eq|ne|lt|le|gt|ge|to|in|at|for|let|where|return|satisfies|then|else"
_DECLARATION = re.compile(
    rf"""\s*(?:xquery\s+version\s*{_STRING}(?:\s*encoding\s*{_STRING})?
    |declare\s+(?:namespace\s+(?P<prefix>{_NAME})\s*=|default\s+element\s+namespace)
    \s*(?P<uri>{_STRING}))\s*;\s*""",
    re.VERBOSE,
)
_PREFIX = re.compile(rf"({_NAME}):(?!:)")
_STEP = re.compile(
    rf"""{_STRING}|(?<=[\w)\]'"*.]\s)(?:{_KEYWORDS})(?=[\s(])|^(?:for|let|some|every)\s
    |(?<![\w.$@-])(@?)(?:(\*|{_NAME}):)?({_NAME})(?!\s*\(|:)""",
    re.VERBOSE,
)
"""Only a name test has groups: its `@`, its prefix and its local name."""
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
    """The prefix and local name of each name test. An attribute's name starts with `@`."""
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
        steps=tuple((prefix, at + name) for at, prefix, name in _STEP.findall(body) if name),
        as_version_1=None if _needs_later_version(outline) else _spelled_for_version_1(body),
        local=len(outline) <= _CHEAP_CHARACTERS and not _WIDE.search(outline),
        outside=next(iter(_OUTSIDE.findall(outline)), None),
    )


def in_any_namespace(expression: str, steps: Container[tuple[str, str]]) -> str:
    """The expression with `*:` for the prefix of some of its steps."""

    def widened(found: re.Match[str]) -> str:
        at, prefix, name = found.groups("")
        return f"{at}*:{name}" if (prefix, at + name) in steps else found[0]

    return _STEP.sub(widened, expression)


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
