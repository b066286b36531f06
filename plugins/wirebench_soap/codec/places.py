"""Which particle of a content model an element belongs to, whatever order a server sends."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.codec import repeats
from wirebench_soap.xsd import equality, values
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Element, Group, Particle, SimpleType, Wildcard, list_keys

_USUAL_CHILDREN = 200
"""The records of a long reply have the same few rows of names, so routes this short are kept."""


class Place(Struct):
    particle: Particle
    key: str
    is_list: bool
    position: int
    branches: dict[int, int]
    """For each choice around it, the branch that it is in."""
    parse: values.Parse | None = None
    """Set, at first use, if it is an element that holds only text."""
    inner: "Places | None" = None
    """Set if it is a repeated group."""

    def can_follow(self, earlier: "Place") -> bool:
        return self.position > earlier.position and all(
            earlier.branches.get(choice, branch) == branch
            for choice, branch in self.branches.items()
        )


class Places:
    """The places in one JSON object. Threads may share it: at worst, two learn the same."""

    def __init__(self, group: Group | None, catalog: Catalog) -> None:
        self.certain: dict[object, Place] = {}
        """The tags met so far that have just one place."""
        self.repeated_groups: list[Place] = []
        self._group = group
        self._catalog = catalog
        self._lists = list_keys(group) if group else set()
        self._count = 0
        self._by_tag: dict[str, list[Place]] = {}
        self._open: list[Place] = []
        if group:
            self._add(group, {})
        for places in self._by_tag.values():
            # An element that several branches share does not tell which of them was taken.
            for place in places:
                if sum(other.key == place.key for other in places) > 1:
                    place.branches = {}
        self._by_local = {local_name(tag): tag for tag in reversed(self._by_tag)}
        has_repeats = bool(self.repeated_groups or (group and group.key))
        self._needs_route = any(
            len(places if has_repeats else {place.key for place in places}) > 1
            for places in self._by_tag.values()
        ) or (has_repeats and bool(self._open))
        self.may_need_route = self._needs_route or self._has_rival_wildcards()
        """Whether an element's place may depend on the elements around it."""
        self._known_route = lru_cache(maxsize=32)(self._route)

    def _has_rival_wildcards(self) -> bool:
        """Whether a wildcard may take what another particle takes too."""
        return len(self._open) > 1 or any(
            _admits(place, tag) for place in self._open for tag in self._by_tag
        )

    def _add(self, group: Group, branches: dict[int, int]) -> None:
        for index, member in enumerate(group.members):
            own = {**branches, id(group): index} if group.kind == "choice" else branches
            if isinstance(member, Group) and not member.key:
                self._add(member, own)
                continue
            self._count += 1
            place = Place(member, member.key, member.key in self._lists, self._count, own)
            if isinstance(member, Element):
                self._by_tag.setdefault(member.tag, []).append(place)
            elif isinstance(member, Wildcard):
                self._open.append(place)
            else:
                place.inner = Places(member, self._catalog)
                self.repeated_groups.append(place)
                for tag in place.inner._by_tag:
                    self._by_tag.setdefault(tag, []).append(place)
                self._open += [place] * bool(place.inner._open)

    def declared_as(self, tag: str) -> tuple[int, Element] | None:
        """The position and declaration of an element, whatever namespace it comes in."""
        for place in self._by_tag.get(self._by_local.get(local_name(tag), ""), ()):
            if isinstance(place.particle, Element):
                return place.position, place.particle
        return None

    def place(self, tag: str, previous: Place | None, filled: JsonObject) -> Place | None:
        """The first place with room after the previous one, else any with room."""
        candidates = self._candidates(tag)
        free = [place for place in candidates if place.is_list or place.key not in filled]
        declared = self._by_tag.get(tag, ())
        if len(declared) == 1:
            self.certain[tag] = declared[0]
        else:
            for place in free:
                if previous is None or place is previous or place.can_follow(previous):
                    return place
        return free[0] if free else None

    def route(self, nodes: Iterable[Node]) -> dict[Node, Place]:
        """The place of each element of one object.

        Empty if their names are enough to tell, or if they break the rules of its group.
        """
        children = list(nodes)
        tags = tuple([node.tag for node in children])
        found = (self._known_route if len(tags) <= _USUAL_CHILDREN else self._route)(tags)
        return {children[index]: place for index, place in found}

    def _route(self, children: tuple[object, ...]) -> list[tuple[int, Place]]:
        tags = {index: tag for index, tag in enumerate(children) if isinstance(tag, str)}
        if not self._needs_route and self._fit_by_name(tags.values()):
            return []
        matches = repeats.match(self._once, list(tags.values())) or ()
        return [
            (index, place)
            for (index, tag), matched in zip(tags.items(), matches, strict=False)
            for place in self._candidates(tag)
            if place.particle is matched.particle
        ]

    def _fit_by_name(self, tags: Iterable[str]) -> bool:
        """Whether all goes well if the one wildcard gets only the names that are not declared."""
        if len(self._open) > 1:
            return False
        wildcard = self._open[0]
        position = taken = 0
        for tag, run in groupby(tags):
            count = len(list(run))
            place = self._by_tag.get(tag, self._open)[0]
            if place is wildcard:
                count = taken = taken + count
            if place.position < position or count > (place.particle.max_occurs or count):
                return False
            position = place.position
        return taken >= wildcard.particle.min_occurs

    def occurrences(self, nodes: list[Node]) -> list[list[Node]]:
        """Split the elements of a repeated group, starting anew only where one must."""
        tags = [str(node.tag) for node in nodes]
        matches = repeats.match(self._repeated, tags)
        starts = (matched.is_start for matched in matches) if matches else self._loose_starts(tags)
        found: list[list[Node]] = []
        for node, is_start in zip(nodes, starts, strict=True):
            if is_start:
                found.append([])
            found[-1].append(node)
        return found

    @cached_property
    def _once(self) -> repeats.Term:
        assert self._group is not None
        return repeats.Term(replace(self._group, min_occurs=1, max_occurs=1))

    @cached_property
    def _repeated(self) -> repeats.Term:
        assert self._group is not None
        return repeats.Term(self._group)

    def _loose_starts(self, tags: list[str]) -> Iterator[bool]:
        """For elements that break the group's rules: each occurrence takes all that it can."""
        previous: Place | None = None
        count = 0
        for tag in tags:
            candidates = self._candidates(tag)
            following = [place for place in candidates if _continues(previous, count, place)]
            yield not following
            place = next(iter(following or candidates), None)
            count = count + 1 if following and place is previous else 1
            previous = place

    def _candidates(self, tag: str) -> list[Place]:
        """Declared places first. An element in the wrong namespace is taken by its local name."""
        found = self._by_tag.get(tag, []) + [place for place in self._open if _admits(place, tag)]
        found = found or self._by_tag.get(self._by_local.get(local_name(tag), ""), [])
        for place in found:
            element = place.particle
            if place.parse is None and isinstance(element, Element):
                declared = self._catalog[element.type]
                if isinstance(declared, SimpleType) or declared.is_bare_text:
                    simple = values.simple_type(element.type, self._catalog)
                    if element.fixed is None or not equality.has_spellings(simple):
                        place.parse = self._catalog.parser(element.type)
        return found


def _admits(place: Place, tag: str) -> bool:
    if place.inner:
        return any(_admits(inner, tag) for inner in place.inner._open)
    return isinstance(place.particle, Wildcard) and place.particle.allows(tag)


def _continues(previous: Place | None, count: int, place: Place) -> bool:
    if place is previous:
        return bool(place.inner) or count < (place.particle.max_occurs or count + 1)
    return previous is not None and place.can_follow(previous)
