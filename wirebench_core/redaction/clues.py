"""A quick look at a text, so that most of it need not be parsed or walked."""

import re
import string
from collections.abc import Callable, Iterator
from functools import lru_cache

from wirebench_core.redaction import base64_text, shapes
from wirebench_core.redaction.index import Known
from wirebench_core.redaction.names import fold, words_of
from wirebench_core.redaction.policy import Policy
from wirebench_core.redaction.vocabulary import IN_OTHER_SCRIPTS, STEMS, Hint

_EVERYWHERE = ("",)
"""The clue that every text holds."""

_MOST = 40
_CHUNK = 64 * 1024
_LONGEST_NAME = 80

_IN_WORDS = (string.ascii_letters + string.digits + "_-=").encode()
_IN_IDS = (string.hexdigits + "-").encode()
_TO_WORDS = bytes(byte if byte in _IN_WORDS else ord(" ") for byte in range(256))
_ESCAPE = re.compile(shapes.AFTER_AN_ESCAPE)
_FIRST_WORD = rf"(?m)\n(?:{shapes.AFTER_AN_ESCAPE})?({shapes.FIRST_WORDS}|redacted$)"
_ESCAPED_LETTER = re.compile(r"\\u00[4-7]")
_ESCAPED_NAME = re.compile(r'\\u(?:0[1-9]|[1-9a-cA-C])\w{2,8}"\s*:')
_LETTER_REFERENCE = re.compile(r"&(?:amp;)*+#0*+(?:x0*+[4-7]\w|[6-9]\d|1[0-2]\d);")


class Clues:
    """What a part of a document must hold, for anything in it to be masked."""

    def __init__(self, text: str, policy: Policy, known: Known) -> None:
        self._known = known
        distinct = _distinct_words(text)
        decoded = base64_text.texts_in(text, distinct)
        self.in_base64 = bool(
            decoded
            and (known.spans(decoded) or _words_in(decoded, _distinct_words(decoded), policy))
        )
        self.words = _EVERYWHERE if self.in_base64 else _words_in(text, distinct, policy)
        self.has_known = known.may_be_in(text)

    def __bool__(self) -> bool:
        return bool(self.words) or self.has_known

    def are_in(self, part: str) -> bool:
        if any(map(part.__contains__, self.words)):
            return True
        return self.has_known and self._known.may_be_in(part)


def _words_in(text: str, words: str, policy: Policy) -> tuple[str, ...]:
    if not text:
        return ()
    if policy.issues_credentials or _hides_letters(text) or _has_foreign_name(text):
        return _EVERYWHERE
    clues = set(re.findall(_FIRST_WORD, words))
    clues.update(name for name in (*policy.marked, *policy.placed, *policy.implied) if name in text)
    for word in _with_stems(words):
        if _is_hint(word, policy.names.hint):
            # The `n` of a `\n` before a name is gone once the string that holds it is parsed.
            clues.add(word[escape.end() :] if (escape := _ESCAPE.match(word)) else word)
        elif word.lower().rstrip("s=") in STEMS:  # It may end a name such as `API Key`.
            clues.update(ending for ending in (f" {word}", f".{word}") if ending in text)
    if "\nkty\n" in words:
        clues.add("kty")
    if "card" in words.lower():
        clues.update(re.findall(r"(?im)^number$", words))
    if any(shapes.in_urls(text)):
        clues.update(("@", "hooks"))
    has_added = policy.names.added and any(
        name in folded for folded in map(fold, _chunks(text)) for name in policy.names.added
    )
    return _EVERYWHERE if has_added or len(clues) > _MOST else tuple(clues)


def _chunks(text: str) -> Iterator[str]:
    """They overlap, so that a name which one of them cuts is whole in the other."""
    for start in range(0, len(text), _CHUNK):
        yield text[start : start + _CHUNK + 2 * _LONGEST_NAME]


def _distinct_words(text: str) -> str:
    """One to a line. A large document has few, so they are searched in its place."""
    words: set[bytes] = set()
    for number, chunk in enumerate(_chunks(text)):
        spaced = chunk.encode("ascii", "replace").translate(_TO_WORDS).replace(b"=", b"= ")
        found = set((spaced.partition(b" ")[2] if number else spaced).split())
        # Most are numbers and ids, which tell nothing.
        words.update([word for word in found if word.strip(_IN_IDS)])
    return "\n" + b"\n".join(words).decode() + "\n"


def _hides_letters(text: str) -> bool:
    if "\\" in text and _ESCAPED_LETTER.search(text):
        return True
    return bool("#" in text and _LETTER_REFERENCE.search(text)) or "<!ENTITY" in text[:4096]


def _has_foreign_name(text: str) -> bool:
    if "\\u" in text and _ESCAPED_NAME.search(text):
        return True
    if text.isascii():
        return False
    foreign = (fold(chunk).replace(" ", "") for chunk in _chunks(text) if not chunk.isascii())
    return any(name in folded for folded in foreign for name in IN_OTHER_SCRIPTS)


def _with_stems(words: str) -> set[str]:
    lower, found = words.lower(), set()
    for stem in filter(lower.__contains__, STEMS):
        at = lower.find(stem)
        while at >= 0:
            start, end = lower.rfind("\n", 0, at) + 1, lower.find("\n", at)
            word = words[start:end]
            # Random ids hold the shortest stems by chance.
            if len(word) <= _LONGEST_NAME and (len(stem) > 3 or not _is_jumble(word, stem)):
                found.add(word)
            at = lower.find(stem, end)
    return found


@lru_cache(maxsize=4096)
def _is_jumble(word: str, stem: str) -> bool:
    """Whether the stem stands only in runs of random letters, as `key` may in an id."""
    runs = (run for run in re.split("[_-]", word) if stem in run.lower())
    return all(len(run) > 12 and sum(len(piece) < 3 for piece in words_of(run)) > 4 for run in runs)


@lru_cache(maxsize=4096)
def _is_hint(word: str, hint: Callable[[str, str, str], Hint]) -> bool:
    place = "query" if word.endswith("=") else "body"
    escape = _ESCAPE.match(word)
    names = (word, word[escape.end() :]) if escape else (word,)
    return any(hint(name.rstrip("="), "", place).is_suspect for name in names)
