"""Reads a query: which action it asks for, on what, and which of the project's words fit it."""

import difflib
import re
from collections.abc import Collection
from itertools import pairwise, takewhile

from msgspec import Struct

from wirebench_commands.search import words as english
from wirebench_commands.search.synonyms import SYNONYMS
from wirebench_commands.search.words import ACTIONS, ARTICLES, FILLERS, LINKS, Action, Words, stem

_MAX_WORDS = 24
_SHORTEST_PART = 3

# How much a word counts by how it was matched.
_SAME, _SHORTENED, _SYNONYM, _RESEMBLING = 1.0, 0.8, 0.65, 0.6
_MODIFIER = 0.7

_OPENING = re.compile(
    r"^\W*(?:(?:how (?:do|can) (?:i|we|you)|how to|i (?:want|need) to|can i|please)\s+)+", re.I
)
_WHO_AM_I = re.compile(r"\bwho ?am ?i\b|\b(?:logged|signed)[ -]in user\b", re.I)
_WHAT_IS_IN = re.compile(r"^what(?: is|'s| are) in(?:side)?\b", re.I)
_SPLIT_VERB = re.compile(
    r"^(log|sign|back|set|shut|roll|turn) (.+?) (out|up|down|back|off|(?:in|on)$)\b", re.I
)
"""As in `log a user out`."""
_MANY = frozenset({"all", "who", "history"})
_REMOVAL = frozenset({"off", "out", "away"})
_ASKING = frozenset({"what", "which", "who", "how", "is", "are", "does", "all", "my"})
_CLIPPED = frozenset({"org", "app", "doc", "env", "ref"})
_PHRASAL: dict[str, Action] = {
    "set up": "create",
    "sign up": "create",
    "back up": "create",
    "get rid": "delete",
}
_STATES = english.split("private public default primary visible active inactive online offline")

Matches = dict[str, float]
"""The project's words that stand for one wanted word, each with how well it does."""


class Question(Struct, frozen=True):
    action: Action | None
    """None if the words do not tell, as in `latest release`."""
    verb: str
    """The first word, which may be one."""
    is_plural: bool
    wanted: list[Matches]
    wants_verb: bool
    """The first of `wanted` is a verb such as `cancel`, which the right action partly answers."""
    head: Matches
    """What is acted on: `label` in `add a label to an issue`."""
    is_about_self: bool


def read(query: str, known: Collection[str], pairs: Collection[Words]) -> Question:
    """`known` holds the project's words, and `pairs` those that follow each other in a title."""
    text = _WHO_AM_I.sub("current user", _OPENING.sub("", query))
    text = _SPLIT_VERB.sub(r"\1 \3 \2", _WHAT_IS_IN.sub("list items in", text))
    first, *rest = typed = english.split(text)[:_MAX_WORDS] or [""]
    verb = stem(first)
    action = _action(first, rest)
    phrase = list(takewhile(lambda word: word not in LINKS, rest if action else typed))
    nouns = list(filter(_is_telling, phrase))
    is_plural = any(map(english.is_plural, nouns)) or not _MANY.isdisjoint([first, *phrase])
    kept = list(filter(_is_telling, typed))
    if action and verb in english.PLAIN_VERBS:
        kept = [word for word in kept if word != first]
    matches = {word: _matches(stem(word), known, pairs) for word in kept or filter(None, typed)}
    _join(typed, matches, known)
    head: Matches = {}
    for word in nouns or [first]:  # In `issue comment`, the last word counts most.
        earlier = {each: fit * _MODIFIER for each, fit in head.items()}
        head = earlier | matches.get(word, {})
    return Question(
        action=action,
        verb=verb,
        is_plural=is_plural,
        wanted=list(matches.values()),
        wants_verb=verb in ACTIONS and action is not None and first in matches,
        head=head,
        is_about_self="my" in typed or (action in ("get", None) and "i" in typed),
    )


def _is_telling(word: str) -> bool:
    return word not in FILLERS and stem(word) not in english.VAGUE


def _action(first: str, rest: list[str]) -> Action | None:
    if first in _ASKING:
        return "get"
    if len(rest) > 1 and rest[0] in english.PARTICLES and rest[1] in ARTICLES:
        return _PHRASAL.get(f"{first} {rest[0]}") or ACTIONS.get(stem(first), "other")
    if english.is_plural(first):  # A noun, as in `updates of a project`.
        return None
    is_adjective = first == "open" or first.endswith("ed")
    if is_adjective and rest and english.is_plural(rest[-1]) and rest[0] not in ARTICLES:
        return "get"  # As in `open orders` and `closed tickets`.
    if first == "stop" and rest and rest[0].endswith("ing"):
        return "delete"
    if rest[1:] and rest[0] in ARTICLES and _REMOVAL.intersection(rest[1:-1]):
        return "delete"  # As in `take a tag off a post`.
    if first == "put" and {"in", "into", "on"}.intersection(rest):
        return "create"
    if phrasal := _PHRASAL.get(" ".join([first, *rest[:1]])):
        return phrasal
    if first in ("make", "take") and rest and rest[-1] in _STATES:
        return "update"
    if known := ACTIONS.get(stem(first)):
        return known
    if first.startswith("un") and rest and not any(map(english.is_plural, rest[:2])):
        return "delete"  # As in `unstar a repository`, but not `unpaid invoices`.
    # What comes before `a branch` or `on an issue` is a verb.
    has_object = any(
        link in ("on", "to", "with") and word in ARTICLES for link, word in pairwise(rest[:3])
    )
    return "other" if has_object or (rest and rest[0] in ARTICLES | {"me"}) else None


def _join(typed: list[str], matches: dict[str, Matches], known: Collection[str]) -> None:
    """`log in` also finds `login`, and `virtual machine` finds `VM`."""
    for first, second in pairwise(typed):
        whole = stem(first + second)
        joined = dict.fromkeys(SYNONYMS.get(whole, ()), _SYNONYM) | {whole: _SAME}
        if min(len(first), len(second)) > _SHORTEST_PART and first[0] + second[0] not in (
            "id",
            "on",
        ):
            joined[first[0] + second[0]] = _SHORTENED
        for word in matches.keys() & {first, second}:
            if whole in known and not matches.keys() >= {first, second}:
                matches[word] = {each: fit * _SYNONYM for each, fit in matches[word].items()}
            matches[word] |= {each: fit for each, fit in joined.items() if each in known}


def _matches(word: str, known: Collection[str], pairs: Collection[Words]) -> Matches:
    matches = dict.fromkeys(SYNONYMS.get(word, ()), _SYNONYM)
    matches |= {each: _SHORTENED for each in known if _is_short_for(word, each)}
    # `configmap` stands for `config map`.
    matches |= {each: _SAME for pair in pairs if "".join(pair) == word for each in pair}
    if word not in known and not matches.keys() & known:
        matches |= dict.fromkeys(_resembling(word, known, pairs), _RESEMBLING)
    return matches | {word: _SAME}


def _is_short_for(word: str, other: str) -> bool:
    """As `repo` is for `repository`, or `hook` for `webhook`; either may be the one typed."""
    short, long = (word, other) if len(word) < len(other) else (other, word)
    if len(short) <= _SHORTEST_PART and short not in _CLIPPED:
        return False
    return long.startswith(short) or (long.endswith(short) and len(long) - len(short) > 2)


def _resembling(word: str, known: Collection[str], pairs: Collection[Words]) -> list[str]:
    """It may be initials, a part of a name that is written as one word, or a slip of the hand."""
    if len(word) < _SHORTEST_PART and word.isascii():
        return [each for pair in pairs if pair[0][0] + pair[1][0] == word for each in pair]
    return [each for each in known if word in each] or difflib.get_close_matches(
        word, known, cutoff=0.8
    )
