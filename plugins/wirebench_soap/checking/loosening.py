"""Content models that allow a little more, for those that libxml2 refuses as ambiguous."""

from collections.abc import Iterator

from msgspec.structs import replace

from wirebench_soap.xsd.model import Element, Group, Particle, Wildcard


def without_wildcards(group: Group, tags: frozenset[str]) -> Group:
    """Each wildcard becomes the undeclared ones among `tags`, so none competes with an element."""
    declared = {element.tag for element in _elements(group)}

    def rewritten(particle: Particle) -> Particle:
        if isinstance(particle, Wildcard):
            allowed = sorted(filter(particle.allows, tags - declared))
            declared.update(allowed)
            others = tuple(Element(tag, "", "", nillable=True) for tag in allowed)
            return Group("choice" if others else "sequence", others, 0, None)
        if isinstance(particle, Group):
            return replace(particle, members=tuple(map(rewritten, particle.members)))
        return particle

    return replace(group, members=tuple(map(rewritten, group.members)))


def unordered(group: Group) -> Group:
    once = {each.tag: replace(each, least=1, most=1) for each in _elements(group)}
    return Group("choice", tuple(once.values()), 0, None)


def _elements(particle: Particle) -> Iterator[Element]:
    if isinstance(particle, Element):
        yield particle
    elif isinstance(particle, Group):
        for member in particle.members:
            yield from _elements(member)
