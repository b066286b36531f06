"""Words that people use for what a contract calls otherwise, as vocabulary.txt lists them."""

from collections import defaultdict
from functools import cache
from importlib.resources import files

from wirebench_commands.search.words import stem

Matches = dict[str, float]
"""Stems, each with how well it stands for what was typed."""

SPELLING, ALIKE, LOOSER = 0.95, 0.7, 0.55
"""How well a word stands for another of its concept, and a looser term for either."""


@cache
def related() -> dict[str, Matches]:
    """For a stem, those that may stand for it. A phrase is written as one word."""
    table: dict[str, Matches] = defaultdict(dict)
    for line in (files(__package__) / "vocabulary.txt").read_text("utf-8").splitlines():
        concept, _, terms = line.partition("#")[0].replace("-", "").partition(">")
        fit = SPELLING if "=" in concept else ALIKE
        alike = dict.fromkeys(map(stem, concept.replace("=", " ").split()), fit)
        looser = dict.fromkeys(map(stem, terms.split()), LOOSER)
        for word in alike:
            table[word] = best(table[word], alike, looser)
    return dict(table)


def best(*several: Matches) -> Matches:
    merged: Matches = {}
    for matches in several:
        merged |= {word: fit for word, fit in matches.items() if fit > merged.get(word, 0)}
    return merged
