"""What a name says about the value under it. Names are read as words, in any case or style."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

from wirebench_core.redaction.vocabulary import (
    CONTENTS,
    COUNTS,
    CURSORS,
    DESCRIPTIONS,
    DIGIT_CODES,
    ENDINGS,
    FIRST_ARGUMENT,
    HOLDERS,
    IN_A_URL,
    IN_OTHER_SCRIPTS,
    LAST_WORDS,
    QUESTIONS,
    REPETITIONS,
    SNMP_WORDS,
    SUBJECTS,
    THINGS,
    Hint,
)

_ENDING_LENGTHS = sorted({*map(len, ENDINGS)})
_LAST_LETTERS = frozenset(ending[-2:] for ending in ENDINGS)
_ALWAYS_MASKED_HEADERS = ("authorization", "proxyauthorization", "cookie", "setcookie")
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST = 200
_PAGING = frozenset({"paging", "pagination", "next", "cursor", "continuation"})


def fold(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def words_of(name: str) -> list[str]:
    """`X-APIKey2` gives x, api and key."""
    return [word.lower() for word in _WORD.findall(name[-_LONGEST:])]


def is_plural(name: str) -> bool:
    """Whether it names several things or an amount of them, as `maxTokens` does."""
    words = words_of(name)
    return bool(words) and (words[-1] != _singular(words[-1]) or words[0] in COUNTS)


@lru_cache(maxsize=4096)
def is_cursor(name: str) -> bool:
    """Whether it names a place in a list, as `after` and `nextPageToken` do."""
    return not set(CURSORS.split()).isdisjoint(words_of(name))


@lru_cache(maxsize=4096)
def is_repetition(name: str) -> bool:
    """Whether it only says that another field is typed again: `retype`, `confirmNew`."""
    words = {fold(name)} & REPETITIONS or set(words_of(name))
    return not words.isdisjoint(REPETITIONS) and words - REPETITIONS <= HOLDERS


@lru_cache(maxsize=4096)
def is_of_a_thing(name: str, parent: str) -> bool:
    """Whether it names a record or a digest of one: `account`, `txHash`, `file.sha1`."""
    *_, before, last = "", "", *words_of(parent), *words_of(name)
    if last in ("sha", "hash", "md"):
        return _singular(before) in CONTENTS
    return bool(name) and _singular(last) in THINGS


def is_qualified_by(name: str, parent: str) -> bool:
    """Whether its parent makes a bare `token` an id, as `interfaceToken` would be."""
    words = [*map(_singular, words_of(parent)[-1:]), *words_of(name)]
    return fold(name) == "token" and _hint_of_ending(words) < Hint.TOKEN


@lru_cache(maxsize=4096)
def code_lengths(name: str) -> frozenset[int]:
    """How many digits make a value under this name a one-time code or a card's code."""
    folded = "".join(words_of(name))
    return frozenset().union(*(sizes for end, sizes in DIGIT_CODES.items() if folded.endswith(end)))


class Names:
    """The usual names, with those that a project adds or exempts."""

    def __init__(self, add: Iterable[str] = (), exempt: Iterable[str] = ()) -> None:
        self.exempt = frozenset(map(fold, exempt))
        self.added = frozenset(map(fold, add)) - {""} - self.exempt
        self.hint = lru_cache(maxsize=4096)(self._hint)

    def is_field(self, name: str) -> bool:
        """Whether a field of this name is meant for a credential, whatever it holds."""
        return self.hint(name) >= Hint.TOKEN

    def is_query(self, name: str) -> bool:
        return self.hint(name, "", "query") >= Hint.TOKEN

    def is_header(self, name: str) -> bool:
        return self.hint(name, "", "header") >= Hint.TOKEN

    def _hint(self, name: str, parent: str = "", place: str = "body") -> Hint:
        """`parent` names the object or element that holds the field."""
        folded = fold(name)
        if folded in self.exempt:
            return Hint.EXEMPT
        if folded in self.added or (place == "header" and folded in _ALWAYS_MASKED_HEADERS):
            return Hint.PASSWORD
        if name == FIRST_ARGUMENT:
            return Hint.POSSIBLE
        if not name.isascii():
            for ending, hint in IN_OTHER_SCRIPTS.items():
                if folded.replace(" ", "").endswith(ending):
                    return hint
        words = words_of(name)
        if place == "query" and (folded in IN_A_URL or folded.endswith("signature")):
            return IN_A_URL.get(folded, Hint.TOKEN)
        own = _own_hint(words)
        if words in (["key"], ["keys"]) and place != "header":
            own = Hint.NONE  # That of a map or a record.
        if words == ["token"] and _PAGING.intersection(words_of(parent)):
            return Hint.ORDINARY
        if words == ["number"] and words_of(parent)[-1:] == ["card"]:
            return Hint.POSSIBLE
        is_community = own == Hint.FAINT and "communit" in folded
        if is_community and SNMP_WORDS.intersection(words + words_of(parent)):
            return Hint.KEY
        # `keyMaterial` is a key, and so are a variable `MAILER_KEY` and a header `X-Mailer-Key`.
        is_key = own == Hint.FAINT and (words[0] == "key" or place == "header")
        if is_key or (own in (Hint.NONE, Hint.FAINT) and name.endswith("_KEY")):
            own = Hint.POSSIBLE
        if own >= Hint.TOKEN or not parent:
            return own
        if (above := self.hint(parent)) < Hint.TOKEN:
            # As in `credentialsInfo.key`, where neither name says enough alone.
            is_proof = above >= Hint.POSSIBLE and words in (["key"], ["signature"])
            return Hint.POSSIBLE if is_proof else own
        return _inherited_hint(words, own, parent, above)


def _own_hint(words: list[str]) -> Hint:
    while len(words) > 1 and words[-1] in HOLDERS:
        words = words[:-1]
    if not words:
        return Hint.NONE
    hint, is_subject = _hint_of_ending(words), _names_a_subject(words)
    if hint not in (Hint.NONE, Hint.FAINT) and not is_subject:
        return hint
    # A credential's name with more after it, as in `apiKeyMaps` or `password_for_ftp`.
    inner = max((_hint_of_ending(words[:end]) for end in range(1, len(words))), default=hint)
    if inner == Hint.PASSWORD:
        return Hint.LIKELY
    if inner < Hint.LIKELY:
        return hint
    return Hint.FAINT if is_subject else Hint.POSSIBLE


def _names_a_subject(words: list[str]) -> bool:
    return bool(words) and _singular(words[-1]) in SUBJECTS


def _hint_of_ending(words: list[str]) -> Hint:
    last = _singular(words[-1])
    hint = _listed_hint([*words[:-1], last])
    if hint is None:
        forms = (last, words[-1], words[-1].removesuffix("ies") + "y")
        return (
            Hint.NONE if last not in SUBJECTS and DESCRIPTIONS.isdisjoint(forms) else Hint.ORDINARY
        )
    if hint == Hint.PASSWORD:
        return Hint.TOKEN if words[0] in QUESTIONS else hint
    if last == "key" and words[0] in ("public", "publishable"):
        return Hint.ORDINARY
    return hint if last == words[-1] else min(hint, Hint.TOKEN)


def _listed_hint(words: list[str]) -> Hint | None:
    joined, hint = "".join(words), LAST_WORDS.get(words[-1])
    if joined[-2:] not in _LAST_LETTERS:
        return hint
    whole_words = {*accumulate(map(len, reversed(words)))}
    for length in _ENDING_LENGTHS:
        if length <= len(joined) and (found := ENDINGS.get(joined[-length:])) is not None:
            # Part of an earlier word excuses nothing: `statuspageToken` is no cursor.
            is_cut = length > len(words[-1]) and length not in whole_words
            hint = max(found, hint or found) if is_cut else found
    return hint


def _inherited_hint(words: list[str], own: Hint, parent: str, above: Hint) -> Hint:
    """An object under a credential's name is judged field by field."""
    if HOLDERS.issuperset(words):
        return above
    if words in (["key"], ["access"], ["refresh"]):
        return Hint.TOKEN
    if _names_a_subject(words):
        if not is_plural(parent):
            return max(own, Hint.FAINT)
        return above if above == Hint.PASSWORD else Hint.POSSIBLE
    if own == Hint.ORDINARY:
        return own
    if not is_plural(parent):
        return Hint.TOKEN if above >= Hint.KEY else Hint.POSSIBLE
    # Its keys may be anything, as in `{"passwords": {"ann": ...}}`.
    if above == Hint.PASSWORD:
        return above
    return Hint.POSSIBLE if "token" in parent.lower() else Hint.TOKEN


def _singular(word: str) -> str:
    return word if word.endswith(("ss", "us")) else word.removesuffix("s")
