"""Which credentials, once found by their name, are also masked under any other.

Not all that stands under a credential's name is one: `token` may be a currency, `authorization` a
payment, and a cookie a language. Masking those everywhere would garble unrelated values.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote_plus

from wirebench_core.redaction.names import Names
from wirebench_core.redaction.secrets import SHORTEST_ECHO

LONGEST = 16 * 1024

_WORD = r"(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12})"
_ORDINARY = re.compile(
    rf"{_WORD}(?: {_WORD}){{0,3}}|\d{{4}}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?|https?://[^?@]*"
)
_SESSION_COOKIE = re.compile(r"(?i)(?!.*[cx]srf).*(?:sess|sid|token|auth|jwt|key|secret)")
_CARRIERS = frozenset({"value", "_value", "access", "refresh", "jwt", "key"})
"""The fields that hold the credential itself, in an object that has a credential's name."""


class Found(NamedTuple):
    path: str
    kind: Literal["name", "secret"]
    value: str


def is_ordinary(value: str) -> bool:
    """Whether it is a word or a few, a date or an address, which no service issues as a token."""
    return _ORDINARY.fullmatch(value) is not None


def of_sent(found: Found, names: Names) -> Iterator[str]:
    """What a response may repeat of a credential in its request. A password may be any word."""
    is_doubtful = found.path in ("url", "header:cookie") or _is_beside_one(found.path, names)
    return (part for part in _sizable(found) if not (is_doubtful and is_ordinary(part)))


def of_received(found: Found, names: Names) -> Iterator[str]:
    """What may come back of a credential that a service issued."""
    if found.path == "header:set-cookie":
        is_issued = bool(_SESSION_COOKIE.match(found.value.partition("=")[0][:200]))
    else:
        is_issued = not _is_beside_one(found.path, names)
    return (part for part in _sizable(found) if is_issued and not is_ordinary(part))


def parts(found: Found) -> set[str]:
    """A credential, and the pieces of it that a server may repeat alone."""
    path, _, value = found
    if path == "header:set-cookie":
        pieces = [value.partition(";")[0].partition("=")[2]]
    elif path == "header:cookie":
        pieces = [pair.partition("=")[2] for pair in value.split(";")]
    elif path.startswith("header:"):
        pieces = [value.rpartition(" ")[2]]
    elif value.startswith("<") and value.endswith(">"):
        # Of a credential in markup, the texts are secret. Masking its tags would break XML.
        return set(re.findall(r">([^<>]+)<", value))
    else:
        pieces = []
    return {value, value.strip(), unquote_plus(value), *pieces} - {""}


def _sizable(found: Found) -> Iterator[str]:
    return (part for part in parts(found) if SHORTEST_ECHO <= len(part.strip()) <= LONGEST)


def _is_beside_one(path: str, names: Names) -> bool:
    """As in `/token/expires`: under a credential's name, with a name of its own."""
    steps = [step.lstrip("@") for step in path.split("/") if not step.isdigit()]
    if names.is_field(steps[-1]) or steps[-1].lower() in _CARRIERS:
        return False
    return any(map(names.is_field, steps))
