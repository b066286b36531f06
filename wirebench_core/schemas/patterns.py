"""A schema's regular expressions, as the engine that checks values reads them."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jsonschema_rs import Validator

__all__ = ["matches", "usable", "why_unchecked"]

SCRIPT_LITERAL = re.compile(r"/(?P<pattern>\^.*|.*[^\\]\$)/(?P<flags>[gimsu]*)")
"""A pattern pasted from JavaScript with its slashes. With an anchor inside, it matches nothing."""

_TOKENS = re.compile(r"\[\^?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\Q.*?\\E|\\.|\{\d*,?\d*\}|\{", re.DOTALL)
_CLASS_MEMBERS = re.compile(r"\\[pP]\{[^}]*\}|\[:\w+:\]|\\.|.", re.DOTALL)
_SHORTHAND = re.compile(r"\\[dDsSwWpP]")


@lru_cache(maxsize=4096)
def usable(pattern: str) -> str | None:
    """The pattern, respelled if need be so that it can be checked; None if it cannot be."""
    if literal := SCRIPT_LITERAL.fullmatch(pattern):
        pattern = "(?i)" * ("i" in literal["flags"]) + literal["pattern"]
    for spelling in (pattern, _TOKENS.sub(_respell, pattern)):
        if _compiled(spelling) is not None:
            return spelling
    return None


def why_unchecked(pattern: str) -> str:
    return f"The pattern {pattern} is not ECMA-262, so values are not checked against it."


def matches(pattern: str, text: str) -> bool:
    """Whether a text satisfies a pattern. One that cannot be checked allows every text."""
    spelling = usable(pattern)
    validator = None if spelling is None else _compiled(spelling)
    return validator is None or validator.is_valid(text)


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> "Validator | None":
    import jsonschema_rs

    try:
        return jsonschema_rs.Draft202012Validator({"pattern": pattern}, offline=True)
    except ValueError:
        return None


def _respell(match: re.Match[str]) -> str:
    """Spell strictly one token that Java, .NET, Python or a browser reads leniently."""
    token = match[0]
    if token.startswith("["):
        return _respell_class(token)
    if token.startswith("\\Q"):
        return re.escape(token[2:-2])
    if token.startswith("{,"):
        return "{0" + token[1:]
    if token in ("{", "{}") and not match.string.endswith(("\\p", "\\P", "\\u"), 0, match.start()):
        return "\\" + token
    return {"\\Z": "$", "\\0": "\\x00"}.get(token, token)


def _respell_class(token: str) -> str:
    """A hyphen beside a shorthand such as `\\w` cannot make a range, so it stands for itself."""
    members = _CLASS_MEMBERS.findall(token)
    for index in range(1, len(members) - 1):
        beside = (members[index - 1], members[index + 1])
        if members[index] == "[" or (members[index] == "-" and any(map(_SHORTHAND.match, beside))):
            members[index] = "\\" + members[index]
    return "".join(members)
