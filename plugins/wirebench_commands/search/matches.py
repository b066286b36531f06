"""Finds the project's words that may stand for each word of a query."""

import difflib
from collections.abc import Sequence

from wirebench_commands.search.index import Index
from wirebench_commands.search.vocabulary import Matches, best, related
from wirebench_commands.search.words import FILLERS, runs, stem

_SAME, _SHORTENED, _RESEMBLING = 1.0, 0.7, 0.6
_SHORTEST_PART = 4


def find(typed: list[str], indexes: Sequence[Index]) -> dict[str, Matches]:
    known = set[str]().union(*(index.places.keys() - index.compounds.keys() for index in indexes))
    known.update(word for index in indexes for word in index.rarities)

    def held(matches: Matches) -> Matches:
        return {
            word: fit
            for word, fit in matches.items()
            if any(word in index.places or word in index.results for index in indexes)
        }

    found = {}
    for word in typed:
        root = stem(word)
        forms = (
            {} if word in FILLERS else {each: _SHORTENED for each in known if _is_part(root, each)}
        )
        if word.startswith("un"):  # A star is deleted to `unstar`.
            forms[stem(word[2:])] = _SHORTENED
        found[word] = held(best(forms, _meanings(root))) or _guesses(root, known, indexes)
    # `log in` also finds `login`, and `virtual machine` finds `VM`.
    for run in runs(typed):
        joined = _meanings(stem("".join(run)))
        if min(map(len, run)) >= _SHORTEST_PART or (len(run) > 2 and run[1] == "of"):
            joined.setdefault("".join(word[0] for word in run), _RESEMBLING)
        joined = held({word: fit for word, fit in joined.items() if word not in ("id", "on")})
        for word in run:
            found[word] = best(found[word], joined)
    return found


def _meanings(root: str) -> Matches:
    return related().get(root, {}) | {root: _SAME}


def _is_part(word: str, other: str) -> bool:
    """As `repo` is of `repository`, or `hook` of `webhook`; either may be the one typed."""
    short, long = (word, other) if len(word) < len(other) else (other, word)
    return len(short) >= _SHORTEST_PART and (
        long.startswith(short) or (long.endswith(short) and len(long) - len(short) > 2)
    )


def _guesses(word: str, known: set[str], indexes: Sequence[Index]) -> Matches:
    """It may be initials, a part of a name that is written as one word, or a slip of the hand."""
    if word in FILLERS:
        return {}
    guesses = [each for index in indexes for each in index.initials.get(word, ())]
    if not guesses and (len(word) > 2 or not word.isascii()):
        guesses = [each for each in known if word in each]
        guesses = guesses or difflib.get_close_matches(word, known, cutoff=0.8)
    return dict.fromkeys(guesses, _RESEMBLING)
