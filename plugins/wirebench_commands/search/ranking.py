"""Ranks operations by how well they fit a question.

A word counts for more the rarer it is. Of two operations that hold the same words, the one that
does the action asked for, to the thing asked for, and says little else, comes first.
"""

import math
from itertools import pairwise

from wirebench_commands.search import question as questions
from wirebench_commands.search.index import Card, cards
from wirebench_commands.search.question import Matches, Question
from wirebench_commands.search.words import ACTIONS, PLAIN_VERBS, SELF, VAGUE, Action, Words
from wirebench_core.contracts.catalog import Catalog, Listed

# What each sign adds to a score. Holding every word of the question is worth 1.
_ACTION = 0.45
_HEAD = 0.2
_SUBJECT = 0.2
_TITLE = 0.2
_VERB = 0.08
_ORDER = 0.05
_SELF = 0.1
_SCOPE = -0.06
_DEPRECATED = -0.1
_IMPLIED = 0.5
"""How well `cancel` is answered by an operation that deletes, and never says `cancel`."""

_AGREEMENT: dict[Action | None, dict[Action, float]] = {
    "get": {"get": 1, "list": 0.7},
    "list": {"list": 1, "get": 0.6},
    "create": {"create": 1, "other": 0.6, "update": 0.5},
    "update": {"update": 1, "other": 0.6, "create": 0.3},
    "delete": {"delete": 1, "other": 0.5, "update": 0.3},
    "other": {"other": 1, "create": 1, "update": 0.9, "delete": 0.5},
    None: {"get": 0.75, "list": 0.65, "other": 0.6, "create": 0.6, "update": 0.5, "delete": 0.4},
}
"""By the action that is asked for: how well an operation's own action serves."""


def ranked(catalog: Catalog, containers: list[list[Listed]], query: str) -> list[Listed]:
    """Of each container's operations, those that fit, the best first."""
    operations = [each for listed in containers for each in listed]
    deck = [card for listed in containers if listed for card in cards(catalog, listed)]
    known = set[str]().union(*(card.weights for card in deck))
    pairs = {pair for card in deck for title in card.titles for pair in pairwise(title)}
    question = questions.read(query, known, pairs)
    fits = [[_fit(matches, card) for card in deck] for matches in question.wanted]
    rarities = [1 + math.log(1 + len(deck) / (1 + sum(column))) for column in fits]
    asked: Matches = {}
    for matches in question.wanted:
        asked |= {word: fit for word, fit in matches.items() if fit > asked.get(word, 0)}
    scored = []
    for listed, card, *row in zip(operations, deck, *fits, strict=True):
        if query.strip() in (listed.tool, listed.ref, listed.entry.key, listed.entry.name):
            scored.append((math.inf, listed))
        elif any(row):
            if question.wants_verb and card.action == question.action:
                row[0] = max(row[0], _IMPLIED)
            held = sum(fit * rarity for fit, rarity in zip(row, rarities, strict=True))
            scored.append((held / sum(rarities) + _signs(question, asked, card), listed))
    return [listed for _, listed in sorted(scored, key=lambda pair: -pair[0])]


def _fit(matches: Matches, card: Card) -> float:
    shared = matches.keys() & card.weights.keys()
    return max((matches[word] * card.weights[word] for word in shared), default=0)


def _signs(question: Question, asked: Matches, card: Card) -> float:
    is_read = question.action in ("get", None)
    action = "list" if is_read and question.is_plural else question.action
    in_order = any(
        first in earlier and second in later
        for earlier, later in pairwise(question.wanted)
        for title in card.titles
        for first, second in pairwise(title)
    )
    return (
        _ACTION * _AGREEMENT[action].get(card.action, 0)
        + _HEAD * _head(question.head, card.subject)
        + _SUBJECT * _share(asked, card.subject)
        + _TITLE * max((_share(asked, title) for title in card.titles), default=0)
        + _VERB * any(question.verb in title[:2] for title in card.titles)
        + _ORDER * in_order
        + _SELF * (question.is_about_self and any(SELF.intersection(each) for each in card.titles))
        + _SCOPE * sum(odd for word, odd in card.scope.items() if word not in asked)
        + _DEPRECATED * card.is_deprecated
    )


def _head(head: Matches, subject: Words) -> float:
    """A `subscription schedule` is a schedule, and only half a subscription."""
    fits = [head.get(word, 0) for word in subject if word in head or word not in ACTIONS] or [0]
    return max(fits[-1], max(fits) / 2)


def _share(asked: Matches, words: Words) -> float:
    """How much of a title or a noun was asked for."""
    telling = {word for word in words if word in asked or word not in PLAIN_VERBS | VAGUE}
    return sum(asked.get(word, 0) for word in telling) / (len(telling) or 1)
