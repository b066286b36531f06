"""Match elements to a group with repeats, so that every count in it is within its bounds.

The match can depend on what comes later: under `(a{2,3} | b)*`, the third `a` starts an occurrence
if there are four, but not if there are three. So the possible readings are followed side by side.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import le
from typing import Literal, NamedTuple, TypeAlias

from wirebench_soap.xsd.model import Element, Group, Particle, is_optional

_MAX_READINGS = 32
"""How many are followed at once, which keeps the time linear in the message."""


class Term:
    """A particle as it is matched. It hashes by identity, which is quick however much it holds."""

    def __init__(self, particle: Particle) -> None:
        self.particle = particle
        self.min_occurs = 0 if is_optional(particle) else particle.min_occurs
        self.members = list(map(Term, particle.members)) if isinstance(particle, Group) else []
        self.is_choice = isinstance(particle, Group) and particle.kind == "choice"


class _Level(NamedTuple):
    term: Term
    times: int
    member: int = 0


_Reading: TypeAlias = tuple[_Level, ...]
"""The terms from the group down to the latest element, and how often each has occurred."""


class Match(NamedTuple):
    particle: Particle
    """What has the element's key in the object of its occurrence."""
    is_start: bool
    """Whether the element is the first of that occurrence."""


_Origin: TypeAlias = tuple[int, Match]
"""Which of the earlier readings one goes on from, and how."""


def match(group: Term, tags: Sequence[str]) -> list[Match] | Literal[False] | None:
    """One for each element, with occurrences that start as late as they can.

    False if no reading fits. None if none of those followed does, but there were more.
    """
    # The foremost reading nearly always fits, and then the others need not be followed.
    return _follow(group, tags, 1) or _follow(group, tags, _MAX_READINGS)


def _follow(group: Term, tags: Sequence[str], limit: int) -> list[Match] | Literal[False] | None:
    readings: tuple[_Reading, ...] = ((),)
    history = []
    for tag in tags:
        readings, origins = _step(group, readings, tag, limit)
        history.append(origins)
    chosen = next((index for index, reading in enumerate(readings) if _can_end(reading)), None)
    if chosen is None:
        return False if max(map(len, history), default=0) < limit else None
    found = []
    for origins in reversed(history):
        chosen, matched = origins[chosen]
        found.append(matched)
    return found[::-1]


@lru_cache(maxsize=1024)
def _step(
    group: Term, readings: tuple[_Reading, ...], tag: str, limit: int
) -> tuple[tuple[_Reading, ...], tuple[_Origin, ...]]:
    """The readings after one more element, with those that start occurrences latest in front."""
    origins: dict[_Reading, _Origin] = {}
    for index, reading in enumerate(readings):
        for following in _within(reading, tag):
            origins.setdefault(following, (index, Match(_keyed(following), False)))
        if not reading or _is_complete(reading):
            for following in _anew(group, reading[0].times if reading else 0, tag):
                origins.setdefault(following, (index, Match(_keyed(following), True)))
    kept = list(_undominated(origins))
    # Both extremes stay: the readings with the fewest occurrences, and those with the most.
    del kept[(limit + 1) // 2 : len(kept) - limit // 2]
    return tuple(kept), tuple(origins[reading] for reading in kept)


def _keyed(reading: _Reading) -> Particle:
    return next(level.term.particle for level in reading[1:] if level.term.particle.key)


def _undominated(readings: Iterable[_Reading]) -> Iterator[_Reading]:
    """Leave out each that lacks just what an earlier one lacks, and has no more room anywhere."""
    alike: dict[object, list[list[int]]] = {}
    for reading in readings:
        lacks = tuple((term, max(term.min_occurs - times, 0)) for term, times, _ in reading)
        rivals = alike.setdefault(lacks, [])
        counts = [level.times for level in reading]
        if not any(all(map(le, rival, counts)) for rival in rivals):
            rivals.append(counts)
            yield reading


def _within(reading: _Reading, tag: str) -> Iterator[_Reading]:
    """The ways to take an element in the current occurrence of the outermost term."""
    if len(reading) < 2:
        return
    level, inner = reading[0], reading[1:]
    for following in _within(inner, tag):
        yield level, *following
    if _is_complete(inner):
        for following in _anew(inner[0].term, inner[0].times, tag):
            yield level, *following
    if _can_end(inner) and not level.term.is_choice:
        for member, following in _openings(level.term, level.member + 1, tag):
            yield _Level(level.term, level.times, member), *following


def _anew(term: Term, times: int, tag: str) -> Iterator[_Reading]:
    """The ways for an element to start one more occurrence of a term."""
    particle = term.particle
    if times == particle.max_occurs:
        return
    # With no upper bound, all counts from the minimum on are alike.
    times = min(times + 1, term.min_occurs) if particle.max_occurs is None else times + 1
    if isinstance(particle, Group):
        for member, inner in _openings(term, 0, tag):
            yield _Level(term, times, member), *inner
    elif particle.tag == tag if isinstance(particle, Element) else particle.allows(tag):
        yield (_Level(term, times),)


@lru_cache(maxsize=4096)
def _openings(group: Term, first: int, tag: str) -> tuple[tuple[int, _Reading], ...]:
    """The members, from the `first` on, that an element can start without passing a needed one."""
    found: list[tuple[int, _Reading]] = []
    for index, member in enumerate(group.members[first:], first):
        found += [(index, reading) for reading in _anew(member, 0, tag)]
        if member.min_occurs and not group.is_choice:
            break
    return tuple(found)


def _is_complete(reading: _Reading) -> bool:
    """Whether the current occurrence of the outermost term needs nothing more."""
    term, _, member = reading[0]
    following = [] if term.is_choice else term.members[member + 1 :]
    return _can_end(reading[1:]) and not any(later.min_occurs for later in following)


def _can_end(reading: _Reading) -> bool:
    return not reading or (reading[0].times >= reading[0].term.min_occurs and _is_complete(reading))
