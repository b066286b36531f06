"""A quick look at a text, so that most of it need not be parsed or walked."""

import re
import string
from collections.abc import Callable
from functools import lru_cache

from wirebench_core.redaction import shapes
from wirebench_core.redaction.names import STEMS, Hint, fold
from wirebench_core.redaction.policy import Policy

EVERYWHERE = ("",)
"""The clue that every text holds."""

_MOST = 40
_CHUNK = 64 * 1024
_LONGEST_NAME = 80

_IN_WORDS = (string.ascii_letters + string.digits + "_-=").encode()
_TO_WORDS = bytes(byte if byte in _IN_WORDS else ord(" ") for byte in range(256))
_ESCAPE = re.compile(shapes.AFTER_AN_ESCAPE)
_FIRST_WORD = rf"(?m)\n(?:{shapes.AFTER_AN_ESCAPE})?({shapes.FIRST_WORDS}|redacted$)"
_ESCAPED_LETTER = re.compile(r"\\u00[4-7]")
_LETTER_REFERENCE = re.compile(r"&(?:amp;)*+#0*+(?:x0*+[4-7]\w|[6-9]\d|1[0-2]\d);")


def clues_in(text: str, policy: Policy) -> tuple[str, ...]:
    """Strings of which a part of the text must hold one, for the policy to mask anything there."""
    if not text:
        return ()
    if policy.issues_credentials or _hides_letters(text):
        return EVERYWHERE
    words = _distinct_words(text)
    clues = set(re.findall(_FIRST_WORD, words))
    clues.update(name for name in (*policy.marked, *policy.placed) if name in text)
    clues.update(word for word in _with_stems(words) if _is_hint(word, policy.names.hint))
    if any(shapes.in_urls(text)):
        clues.update(("@", "hooks"))
    has_added = policy.names.added and any(map(fold(text).__contains__, policy.names.added))
    return EVERYWHERE if has_added or len(clues) > _MOST else tuple(clues)


def _distinct_words(text: str) -> str:
    """One to a line. A large document has few, so they are searched in its place."""
    words: set[bytes] = set()
    for start in range(0, len(text), _CHUNK):
        # The chunks overlap, so that a name which one of them cuts is whole in the next.
        chunk = text[start : start + _CHUNK + 2 * _LONGEST_NAME].encode("ascii", "replace")
        words.update(chunk.translate(_TO_WORDS).replace(b"=", b"= ").split())
    return "\n" + b"\n".join(words).decode() + "\n"


def _hides_letters(text: str) -> bool:
    if "\\" in text and _ESCAPED_LETTER.search(text):
        return True
    return bool("#" in text and _LETTER_REFERENCE.search(text)) or "<!ENTITY" in text[:4096]


def _with_stems(words: str) -> set[str]:
    lower, found = words.lower(), set()
    for stem in STEMS:
        at = lower.find(stem)
        while at >= 0:
            start, end = lower.rfind("\n", 0, at) + 1, lower.find("\n", at)
            if end - start <= _LONGEST_NAME:
                found.add(words[start:end])
            at = lower.find(stem, end)
    return found


@lru_cache(maxsize=4096)
def _is_hint(word: str, hint: Callable[[str, str, str], Hint]) -> bool:
    place = "query" if word.endswith("=") else "body"
    escape = _ESCAPE.match(word)
    names = (word, word[escape.end() :]) if escape else (word,)
    return any(hint(name.rstrip("="), "", place) >= Hint.POSSIBLE for name in names)
