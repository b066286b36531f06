"""Measures the signs that an operation is the one asked for. ranking.py weighs them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from wirebench_commands.search import matches
from wirebench_commands.search.index import DESCRIPTION, FIELD, NAME, PLACES, Index
from wirebench_commands.search.question import Question
from wirebench_commands.search.vocabulary import Matches, best
from wirebench_commands.search.words import ACTIONS, FILLERS, READS, SELF, Action, Words, runs, stem

_MODIFIER = 0.6
"""In `issue comment`, the last word counts most."""
_NOWHERE = [0.0] * len(PLACES)
_AGREEMENT: dict[Action | None, dict[Action, float]] = {
    "get": {"get": 1, "list": 0.7},
    "list": {"list": 1, "get": 0.6},
    "create": {"create": 1, "other": 0.6, "update": 0.5},
    "update": {"update": 1, "other": 0.6, "create": 0.3},
    "delete": {"delete": 1, "other": 0.5, "update": 0.3},
    "other": {"other": 1, "create": 1, "update": 0.9, "delete": 0.4},
    None: {"get": 0.85, "list": 0.7, "other": 0.6, "create": 0.6, "update": 0.5, "delete": 0.3},
}
"""By the action that is asked for: how well an operation's own action serves."""

Fits = dict[int, list[float]]
"""For each card that holds a word: how well it does, up to each of `PLACES`."""


class Signs(NamedTuple):
    """Most are between 0 and 1. Wherever words are counted, a rare one counts for more."""

    in_names: float
    """How much of the query stands in the operation's titles, path and tags."""
    in_fields: float
    """In those, or in its parameters, fields and enum values."""
    anywhere: float
    """In those, or in its description."""
    in_results: float
    """How much of the rest stands among the fields of what it reads."""
    same_phrase: float
    """Words in a row of the query are in a row in a title or the path."""
    action: float
    """How well its action serves for the one asked for."""
    same_action: float
    write_for_read: float
    verb_in_names: float
    verb_in_subject: float
    """`merge` for `/pulls/{id}/merge`."""
    verb_in_field: float
    """`close` for an update whose `state` may be `closed`."""
    edited_field: float
    """`change the due date` for an update with that field."""
    thing_in_names: float
    thing_is_object: float
    context_in_scope: float
    subject_asked: float
    """The query has every word of its subject."""
    object_asked: float
    """It weighs against, as `thing_is_object` and `title_asked` both count these words."""
    title_asked: float
    title_unasked: float
    """What the title says beyond the query. The plain operation says least."""
    scope_unasked: float
    """The same for the path, as with `/admin` or a parent that the query does not name."""
    self_asked: float
    """Both are about the caller."""
    self_unasked: float
    deprecated: float


def measure(question: Question, indexes: Sequence[Index]) -> Iterator[tuple[int, Signs]]:
    """For each operation that holds a word of the question: its number over all, and its signs."""
    found = matches.find(question.typed, indexes)
    wanted = [word for word in question.wanted if found[word]]
    fits = [{word: _fits(found[word], index) for word in wanted} for index in indexes]
    size = sum(len(index.cards) for index in indexes)
    rarities = {}
    for word in wanted:
        holders = sum(row[NAME] + row[-1] / 4 for each in fits for row in each[word].values())
        rarities[word] = 1 + math.log(1 + size / (1 + holders))
    shares = {word: rarity / sum(rarities.values()) for word, rarity in rarities.items()}
    start = 0
    for index, own in zip(indexes, fits, strict=True):
        gauge = _Gauge(question, found, shares, index, own)
        for number in sorted(set[int]().union(*own.values(), *gauge.results.values())):
            yield start + number, gauge.signs(number)
        start += len(index.cards)


class _Gauge:
    """A question in the words of one contract. `shares` says how much each word is of it."""

    def __init__(
        self,
        question: Question,
        found: dict[str, Matches],
        shares: dict[str, float],
        index: Index,
        fits: dict[str, Fits],
    ) -> None:
        self.question, self.shares, self.index, self.fits = question, shares, index, fits
        parts = {word: _with_parts(found[word], index) for word in shares}
        self.results = {word: _in_results(found[word], index) for word in shares}
        caller = dict.fromkeys(map(stem, SELF), 1.0) if question.is_about_self else {}
        self.asked = best(caller, *parts.values())
        self.verb = parts.get(question.verb, {})
        self.context = best(*(parts.get(word, {}) for word in question.context))
        self.thing: Matches = {}
        for word in question.thing or list(shares)[:1]:
            earlier = {each: fit * _MODIFIER for each, fit in self.thing.items()}
            self.thing = best(earlier, parts.get(word, {}))
        phrases = (stem("".join(run)) for run in runs(question.typed) if FILLERS.isdisjoint(run))
        self.phrased = {
            at for each in phrases if each in index.compounds for at in index.places[each]
        }

    def signs(self, number: int) -> Signs:
        card, question = self.index.cards[number], self.question
        rows = {word: fits.get(number, _NOWHERE) for word, fits in self.fits.items()}
        held = [sum(self.shares[word] * row[at] for word, row in rows.items()) for at in PLACES]
        is_write_for_read = question.action in READS and card.action not in READS
        if is_write_for_read:  # `closed loans` does not ask for what can close one.
            held = [held[NAME]] * len(PLACES)
        verb = rows.get(question.verb, _NOWHERE)
        is_edit = card.action == "update"
        return Signs(
            in_names=held[NAME],
            in_fields=held[FIELD],
            anywhere=held[DESCRIPTION],
            same_phrase=number in self.phrased,
            action=_AGREEMENT[question.action].get(card.action, 0),
            verb_in_subject=_best_fit(self.verb, card.subject),
            verb_in_field=is_edit * (verb[FIELD] - verb[NAME]),
            edited_field=is_edit * (held[FIELD] - held[NAME]),
            thing_is_object=max(map(self._is_thing, card.objects), default=0),
            context_in_scope=_best_fit(self.context, chain(*card.scope)),
            title_asked=max(map(self._asked, card.titles), default=0),
            title_unasked=math.log1p(min(map(self._unasked, card.titles), default=0)),
            scope_unasked=self._unasked(chain(*card.scope)),
            self_asked=question.is_about_self and card.is_about_self,
            self_unasked=card.is_about_self and not question.is_about_self,
            same_action=card.action == question.action,
            in_results=sum(
                self.shares[word] * max(0, self.results[word].get(number, 0) - row[FIELD])
                for word, row in rows.items()
            ),
            write_for_read=is_write_for_read,
            verb_in_names=verb[NAME],
            thing_in_names=rows.get("".join(question.thing[-1:]), _NOWHERE)[NAME],
            deprecated=card.is_deprecated,
            object_asked=max(map(self._asked, card.objects), default=0),
            subject_asked=all(word in self.asked for word in card.subject),
        )

    def _asked(self, words: Words) -> float:
        whole = sum(self.index.rarities[word] for word in set(words))
        return 1 - self._unasked(words) / whole if whole else 0

    def _unasked(self, words: Iterable[str]) -> float:
        return sum((1 - self.asked.get(word, 0)) * self.index.rarities[word] for word in set(words))

    def _is_thing(self, noun: Words) -> float:
        """A `subscription schedule` is a schedule, and only half a subscription."""
        fits = [
            self.thing.get(word, 0) for word in noun if word in self.thing or word not in ACTIONS
        ]
        return max(fits[-1], max(fits) / 2) if fits else 0


def _fits(found: Matches, index: Index) -> Fits:
    fits: Fits = {}
    for word, fit in found.items():
        for number, place in index.places.get(word, {}).items():
            row = fits.setdefault(number, _NOWHERE.copy())
            row[place:] = [max(fit, each) for each in row[place:]]
    return fits


def _in_results(found: Matches, index: Index) -> dict[int, float]:
    worst_first = sorted(found, key=found.__getitem__)
    return {number: found[word] for word in worst_first for number in index.results.get(word, ())}


def _with_parts(found: Matches, index: Index) -> Matches:
    """Who types `configmap` has asked for `config` and `map`."""
    parts = (dict.fromkeys(index.compounds.get(word, ()), fit) for word, fit in found.items())
    return best(found, *parts)


def _best_fit(found: Matches, words: Iterable[str]) -> float:
    return max((found.get(word, 0) for word in words), default=0)
