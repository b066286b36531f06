"""Ranks operations by how well they fit a few words.

A word counts for more the rarer it is in the project, and more in a title than in a description.
Of two operations that hold the same words, the one whose title says little else comes first.
"""

import difflib
import math
import re
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from wirebench_core.contracts.catalog import Listed
from wirebench_core.toolbox.identifiers import unaccented

_MAX_WORDS = 24
_DESCRIPTION_CHARACTERS = 1000
_SHORTEST_PART = 3

# How much a word counts by where it stands, and by how it was matched.
_IN_TITLE, _IN_ADDRESS, _IN_DESCRIPTION = 1.0, 0.6, 0.3
_SAME, _SHORTENED, _SYNONYM, _RESEMBLING = 1.0, 0.8, 0.7, 0.5

_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])|[\W_]+")
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|e|y|(?<![su])s)$")
_FILLERS = frozenset({"a", "an", "the", "of", "to", "for", "my", "me", "i", "how", "do", "s"})
_SYNONYMS = (
    "create add new insert make open post",
    "get fetch read retrieve show view describe lookup",
    "list search find query browse get",
    "update edit modify change set patch put",
    "delete remove destroy erase cancel",
)

_Words = tuple[str, ...]
_Matches = dict[str, float]
"""The project's words that stand for one wanted word, each with how well it does."""


class _Text(NamedTuple):
    titles: tuple[_Words, ...]
    weights: dict[str, float]


def ranked(operations: list[Listed], query: str) -> list[Listed]:
    """The operations that fit, the best first."""
    texts = [_text_of(each) for each in operations]
    wanted = _wanted(_words(query)[:_MAX_WORDS], {word for text in texts for word in text.weights})
    fits = [[_fit(matches, text) for text in texts] for matches in wanted]
    rarities = [math.log(1 + len(texts) / (1 + sum(column))) for column in fits]
    scored = []
    for listed, text, *row in zip(operations, texts, *fits, strict=True):
        if query.strip() in (listed.tool, listed.ref, listed.entry.key, listed.entry.name):
            scored.append((math.inf, listed))
        elif any(row):
            evidence = sum(fit * rarity for fit, rarity in zip(row, rarities, strict=True))
            focus = max(_focus(wanted, title) for title in text.titles)
            scored.append((evidence * (1 + focus), listed))
    return [listed for _, listed in sorted(scored, key=lambda pair: -pair[0])]


def _text_of(listed: Listed) -> _Text:
    entry = listed.entry
    titles = (_words(entry.name), _words(entry.summary))
    address = _words(" ".join([listed.ref, *entry.tags]))
    weights = dict.fromkeys(_words(entry.description[:_DESCRIPTION_CHARACTERS]), _IN_DESCRIPTION)
    weights |= dict.fromkeys(address, _IN_ADDRESS)
    weights |= dict.fromkeys(titles[0] + titles[1], _IN_TITLE)
    return _Text(titles, weights)


@lru_cache(maxsize=16_384)
def _words(text: str) -> _Words:
    """Split at spaces, signs and changes of case; drop accents, fillers and English endings."""
    words = map(str.casefold, _BOUNDARY.split(unaccented(text)))
    return tuple(_stem(word) for word in words if word and word not in _FILLERS)


@lru_cache(maxsize=16_384)
def _stem(word: str) -> str:
    """Twice, so that `setting` and `settings` meet."""
    return _ENDING.sub("", _ENDING.sub("", word))


def _wanted(words: _Words, known: Collection[str]) -> list[_Matches]:
    wanted = [_matches(word, known) for word in words]
    for position, (first, second) in enumerate(pairwise(words)):
        # "log in" also finds `login`, and "virtual machine" finds `VM`.
        joined = {_stem(first + second): _SAME}
        if min(len(first), len(second)) > _SHORTEST_PART:
            joined[first[0] + second[0]] = _SYNONYM
        for matches in wanted[position : position + 2]:
            matches |= {word: quality for word, quality in joined.items() if word in known}
    return wanted


def _matches(word: str, known: Collection[str]) -> _Matches:
    matches: _Matches = {}
    if word not in known and (len(word) >= _SHORTEST_PART or not word.isascii()):
        # It may be part of a name that is written as one word, or else a slip of the keyboard.
        resembling = [each for each in known if word in each]
        resembling = resembling or difflib.get_close_matches(word, known, cutoff=0.8)
        matches |= dict.fromkeys(resembling, _RESEMBLING)
    for group in map(_words, _SYNONYMS):
        if word in group:
            matches |= dict.fromkeys(group, _SYNONYM)
    matches |= {each: _SHORTENED for each in known if _one_shortens_the_other(word, each)}
    return matches | {word: _SAME}


def _one_shortens_the_other(first: str, second: str) -> bool:
    is_prefix = first.startswith(second) or second.startswith(first)
    return is_prefix and min(len(first), len(second)) > _SHORTEST_PART


def _fit(matches: _Matches, text: _Text) -> float:
    shared = matches.keys() & text.weights.keys()
    return max((matches[word] * text.weights[word] for word in shared), default=0)


def _focus(wanted: list[_Matches], title: _Words) -> float:
    """The share of a title that was asked for, and a little more for words in the same order."""
    if not title:
        return 0
    asked_for = sum(max(matches.get(word, 0) for word in title) for matches in wanted)
    in_order = sum(
        any(first in earlier and second in later for first, second in pairwise(title))
        for earlier, later in pairwise(wanted)
    )
    return (asked_for + in_order / 4) / max(len(title), len(wanted))
