"""Judges an agent's assertions on the masked response, so that no verdict tells of a credential."""

import re

from wirebench_core.checking.contents import Header, Match
from wirebench_core.errors import RefusedError
from wirebench_core.model.checks import Assertion, Subject

__all__ = ["has_mask", "is_plain_path", "reads_content", "reads_mask"]

_MASK = re.compile(r"(?:<|&lt;|%3[cC]|\\u003[cC])redacted")
_PLAIN_PATH = re.compile(r"""(?:[\w$.*/@:-]|\[(?:-?\d+|\*|'[^']*'|"[^"]*")\])+(?:/text\(\))?""")
_COUNTING = re.compile(r"^count\((.*)\)$|\.length\(\)$")


def has_mask(text: str) -> bool:
    return bool(_MASK.search(text))


def is_plain_path(expression: str) -> bool:
    """It has no filter and no function, so what it finds depends on no value."""
    return bool(_PLAIN_PATH.fullmatch(expression.strip()))


def reads_content(check: Assertion) -> bool:
    """Whether its author chooses what is asked of the headers or the body."""
    if check.type_name == "schema":
        return getattr(check, "schema", None) is not None
    return check.type_name not in ("status", "sla")


def seen_by(check: Assertion, subject: Subject) -> Subject:
    """What an assertion may look at. Raises if a mask could decide its verdict."""
    if not ((check.masked or subject.masked) and reads_content(check)):
        return subject
    if reads_mask(check, shown := subject.with_masks()):
        raise RefusedError(
            "not-checked",
            "It could read a masked value, and was written by an agent. Use a path with no filter "
            "or function, and of a masked value ask only that it `exists`.",
        )
    return shown


def reads_mask(check: Assertion, shown: Subject) -> bool:
    """Whether the verdict on a masked response could differ from that on the true one."""
    response = shown.exchange.response
    asks_for_value = all(getattr(check, key, None) is None for key in ("exists", "count"))
    if isinstance(check, Header):
        name = shown.expand(check.header).lower()
        values = (value for key, value in response.headers if key.lower() == name)
        return asks_for_value and any(map(has_mask, values))
    if not (reads_content(check) and has_mask(response.text or "")):
        return False
    if not isinstance(check, Match):
        return asks_for_value and check.type_name in ("body", "schema")
    if not is_plain_path(_COUNTING.sub(r"\1", check.expression.strip())):
        return True
    found = shown.find(check.expression, check.language, check.namespaces)
    return asks_for_value and any(map(has_mask, found.texts))
