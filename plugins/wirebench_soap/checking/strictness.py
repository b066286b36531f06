"""Where the schema that libxml2 is given is looser than the contract's.

Of a content model that it refuses, mostly as ambiguous, libxml2 gets the elements in any order and
number, and checks the values. The order and the counts are checked here, by the matcher that
follows several readings at once.
"""

from collections import Counter
from enum import IntEnum

from msgspec.structs import replace

from wirebench_soap.codec import repeats
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import (
    ITEMS,
    Element,
    Group,
    Particle,
    Wildcard,
    is_optional,
    particles,
)

MAX_COUNTED = 100_000
"""A larger `maxOccurs` is written as unbounded, and checked by `ExtraRules`."""


class Strictness(IntEnum):
    """How exactly a type is written. If libxml2 refuses it, it goes down one level."""

    EXACT = 0
    ANY_ORDER = 1
    """Its elements in any order and number. `ExtraRules` checks those."""
    NO_FACETS = 2
    """Also without defaults, fixed values, bounds, patterns and identity constraints."""
    ANY_CONTENT = 3


def unordered(group: Group, tags: set[str], catalog: Catalog) -> Group:
    """Its elements, and those among `tags` that its wildcards allow, in any order and number."""
    found: dict[str, Element] = {}
    for element in (member for member in particles(group) if isinstance(member, Element)):
        found[element.tag] = _either(element, found.get(element.tag, element))
    for wildcard in (member for member in particles(group) if isinstance(member, Wildcard)):
        for tag in sorted(filter(wildcard.allows, tags - found.keys())):
            declared = None if wildcard.process == "skip" else catalog.element(tag)
            found[tag] = declared or Element(tag, "", "", nillable=True)
    members = tuple(
        replace(member, min_occurs=1, max_occurs=1, nested=()) for member in found.values()
    )
    return Group("choice", members, 0, None)


def _either(one: Element, other: Element) -> Element:
    """One declaration for two of the same name, which refuses nothing that either allows."""
    implied = one.fixed or one.default or other.fixed or other.default
    fixed = one.fixed if one.fixed == other.fixed else None
    nillable = one.nillable or other.nillable
    if one.type != other.type:
        return Element(one.tag, "", "", nillable=nillable)
    return replace(one, nillable=nillable, fixed=fixed, default=implied)


class Order:
    """The order and the counts of a content model."""

    def __init__(self, group: Group) -> None:
        groups = (member for member in particles(group) if isinstance(member, Group))
        self._alls = [member for member in groups if member.kind == "all"]
        self._term = repeats.Term(_without_all(_unfolded(group)))

    def takes(self, tags: list[str]) -> bool | None:
        """None if there are too many readings to tell."""
        if not tags:
            return not self._term.min_occurs
        has_counts = all(_has_counts(group, Counter(tags)) for group in self._alls)
        matched = has_counts and repeats.match(self._term, tags)
        return None if matched is None else bool(matched)


def _unfolded(particle: Particle) -> Particle:
    """With a group for each of its nested ranges of counts."""
    if isinstance(particle, Group):
        particle = replace(particle, members=tuple(map(_unfolded, particle.members)))
    if not particle.nested:
        return particle
    (min_occurs, max_occurs), *outer = particle.nested
    particle = replace(particle, min_occurs=min_occurs, max_occurs=max_occurs, nested=())
    for min_occurs, max_occurs in outer:
        particle = Group("sequence", (particle,), min_occurs, max_occurs, key=ITEMS)
    return particle


def _without_all(particle: Particle) -> Particle:
    """The members of an `all` come in any order. `_has_counts` checks how often each does."""
    if not isinstance(particle, Group):
        return particle
    members = tuple(map(_without_all, particle.members))
    if particle.kind != "all":
        return replace(particle, members=members)
    singles = tuple(replace(member, min_occurs=1) for member in members)
    return Group("choice", singles, min_occurs=int(not is_optional(particle)), max_occurs=None)


def _has_counts(group: Group, counts: Counter[str]) -> bool:
    found = [
        (member, counts[member.tag]) for member in group.members if isinstance(member, Element)
    ]
    if group.max_occurs != 1 or not any(count for _, count in found):
        return True
    return all(
        member.min_occurs <= count <= (member.max_occurs or count) for member, count in found
    )
