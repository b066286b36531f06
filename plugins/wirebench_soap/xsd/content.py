"""Bring a content model to its simplest form, and give each of its particles a JSON key."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from wirebench_soap.xsd.model import (
    ITEMS,
    TYPE,
    VALUE,
    Attribute,
    Element,
    Group,
    Particle,
)

HEADERS = "soap_headers"


def repeated(particle: Particle, min_occurs: int, max_occurs: int | None) -> Particle:
    """The particle, as it is when what holds it alone occurs so many times."""
    if min_occurs == max_occurs == 1:
        return particle
    if min_occurs == 0 and particle.min_occurs > 1:
        # None, or else at least two: no single range of counts says that.
        return Group("sequence", (repeated(particle, 1, max_occurs),), min_occurs=0)
    product = max_occurs and particle.max_occurs and max_occurs * particle.max_occurs
    whole = replace(particle, min_occurs=min_occurs * particle.min_occurs, max_occurs=product)
    # If any counts are skipped, some are between the fewest rounds and one round more.
    is_bounded = particle.max_occurs is not None and min_occurs != max_occurs
    fewest_with_one_more = (min_occurs + 1) * particle.min_occurs
    has_gap = is_bounded and fewest_with_one_more > min_occurs * (particle.max_occurs or 0) + 1
    if has_gap or particle.nested:
        inner = particle.nested or ((particle.min_occurs, particle.max_occurs),)
        return replace(whole, nested=(*inner, (min_occurs, max_occurs)))
    return whole


def grouped(
    kind: Literal["sequence", "choice", "all"], members: Iterable[Particle | None]
) -> Particle | None:
    """One particle for several, without needless nesting. None stands for empty content."""
    flat: list[Particle] = []
    has_empty = False
    for member in members:
        if member is None:
            has_empty = True
        elif isinstance(member, Group) and member.kind == kind and _occurs_once(member):
            flat += member.members
        else:
            flat.append(member)
    if not flat:
        return None
    whole = flat[0] if len(flat) == 1 else Group(kind, tuple(flat))
    return repeated(whole, 0, 1) if has_empty and kind == "choice" else whole


def extended(inherited: Particle | None, own: Particle | None) -> Particle | None:
    """An `all` that extends an `all` joins it, as in XML Schema 1.1. Anything else follows."""
    is_all = [
        isinstance(particle, Group) and particle.kind == "all" and particle.min_occurs == 1
        for particle in (inherited, own)
    ]
    return grouped("all" if all(is_all) else "sequence", [inherited, own])


def size(particle: Particle, limit: int) -> int:
    """How many particles it expands to; counting stops once it is past `limit`."""
    count = 0
    pending = [particle]
    while pending and count <= limit:
        current = pending.pop()
        if isinstance(current, Group):
            count += len(current.members)
            pending += current.members
    return count


def keyed(
    particle: Particle | None, attributes: Iterable[Attribute] = ()
) -> tuple[Group | None, tuple[Attribute, ...]]:
    """A type's content and attributes, with keys that do not clash."""
    keys = _Keys()
    if particle and not (isinstance(particle, Group) and _occurs_once(particle)):
        particle = Group("sequence", (particle,))
    content = keys.inside(particle) if isinstance(particle, Group) else None
    return content, tuple(map(keys.attribute, attributes))


def _occurs_once(group: Group) -> bool:
    return group.min_occurs == group.max_occurs == 1


class _Keys:
    """The keys of one JSON object. Only the branches of a choice may share one."""

    def __init__(self) -> None:
        self._owners = dict.fromkeys((VALUE, TYPE, HEADERS), "")
        self._taken = dict.fromkeys(self._owners)

    def inside(self, group: Group) -> Group:
        if group.kind != "choice":
            return replace(group, members=tuple(map(self._particle, group.members)))
        before = len(self._taken)
        in_any_branch: dict[str, None] = {}
        members = []
        for member in group.members:
            members.append(self._particle(member))
            while len(self._taken) > before:
                in_any_branch[self._taken.popitem()[0]] = None
        self._taken.update(in_any_branch)
        return replace(group, members=tuple(members))

    def attribute(self, attribute: Attribute) -> Attribute:
        if attribute.key in self._taken:
            return replace(attribute, key=self._free("_" + attribute.key, ""))
        self._taken[attribute.key] = None
        return attribute

    def _particle(self, particle: Particle) -> Particle:
        if not isinstance(particle, Group):
            owner = particle.tag if isinstance(particle, Element) else particle.key
            key = self._free(particle.key, owner)
            return particle if key == particle.key else replace(particle, key=key)
        if particle.max_occurs == 1:
            return self.inside(particle)
        return replace(_Keys().inside(particle), key=self._free(ITEMS, str(len(self._owners))))

    def _free(self, wanted: str, owner: str) -> str:
        key = wanted
        number = 1
        while key in self._taken or self._owners.setdefault(key, owner) != owner:
            number += 1
            key = f"{wanted}_{number}"
        self._taken[key] = None
        return key
