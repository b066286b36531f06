"""Seeks the credentials of one exchange under other names too, as when a reply repeats one."""

import re
from collections.abc import Iterable
from urllib.parse import unquote_plus

from wirebench_core.redaction import shapes
from wirebench_core.redaction.index import ValueIndex
from wirebench_core.redaction.names import Names
from wirebench_core.redaction.spans import Found
from wirebench_core.redaction.vocabulary import Hint

_PIECE = 16 * 1024
"""A longer credential is sought in pieces, since each near match costs its whole length."""

_USUAL_NAMES = Names()
_SESSION_COOKIE = re.compile(r"(?i)(?!.*[cx]srf).*(?:sess|sid|token|auth|jwt|key|secret)")
_SCHEME = re.compile(r"[\w-]+ (\S+)")


class Repeats(ValueIndex):
    def learn(self, values: Iterable[str]) -> bool:
        """Returns whether any of them is new."""
        new = [value for value in values if value not in self]
        for value in new:
            self.add(value, as_word=not shapes.is_distinctive(value))
        return bool(new)


def sought(found: Iterable[Found], *, is_reply: bool) -> list[str]:
    """The credentials, and the pieces of them, that are masked under other names too.

    Not all that was masked is one: a cookie may be a language, and a reply's `password` a label.
    """
    return [
        piece
        for item in dict.fromkeys(found)
        if item.kind in ("name", "secret")
        for part in parts_of(item)
        if (len(part) >= shapes.MIN_SECRET_LENGTH or (not is_reply and _is_surely_one(item)))
        and not shapes.is_common(part)
        and not (is_reply and shapes.is_words(part))
        for piece in _pieces(part)
    ]


def _is_surely_one(found: Found) -> bool:
    """A short password or key is a credential, where a short token may be a record's id."""
    return _USUAL_NAMES.hint(found.name) >= Hint.KEY


def _pieces(value: str) -> list[str]:
    """They overlap, so that their masks join into one."""
    if len(value) <= _PIECE:
        return [value]
    starts = range(0, len(value) - _PIECE, _PIECE - 64)
    return [*(value[start : start + _PIECE] for start in starts), value[-_PIECE:]]


def parts_of(found: Found) -> set[str]:
    """What is secret in a credential, such as the token after `Bearer`."""
    value = found.value.strip()
    if found.path in ("header:cookie", "header:set-cookie"):
        pairs = value.split(";")[: 1 if "set" in found.path else None]
        return {
            content
            for name, _, content in (pair.strip().partition("=") for pair in pairs)
            if _SESSION_COOKIE.match(name[:200])
            or (len(content) >= 16 and shapes.is_random(content))
        }
    if value.startswith("<") and value.endswith(">"):
        # Of a credential in markup, the texts are secret. Masking its tags would break XML.
        return set(re.findall(r">([^<>]+)<", value))
    if (scheme := _SCHEME.fullmatch(value)) and not shapes.is_word(scheme[1]):
        return {scheme[1]}
    return {value, unquote_plus(value)} if "%" in value or "+" in value else {value}
