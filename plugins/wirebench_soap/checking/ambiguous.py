"""Content models that libxml2 refuses, mostly as ambiguous.

It is given their elements in any order and number, and checks the values. The order and the counts
are checked here, by the matcher that follows several readings at once.
"""

from collections import Counter
from collections.abc import Container, Iterator

from lxml import etree
from msgspec.structs import replace

from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.codec import repeats
from wirebench_soap.codec.reader import is_nil, named_type
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import ComplexType, Element, Group, Particle, Wildcard, is_optional


def unordered(group: Group, tags: set[str], catalog: Catalog) -> Group:
    """Its elements, and those among `tags` that its wildcards allow, in any order and number."""
    found = {each.tag: each for each in _particles(group) if isinstance(each, Element)}
    for wildcard in (each for each in _particles(group) if isinstance(each, Wildcard)):
        for tag in sorted(filter(wildcard.allows, tags - found.keys())):
            declared = None if wildcard.process == "skip" else catalog.element(tag)
            found[tag] = declared or Element(tag, "", "", nillable=True)
    members = tuple(replace(each, least=1, most=1) for each in found.values())
    return Group("choice", members, 0, None)


class _Model:
    def __init__(self, group: Group) -> None:
        particles = list(_particles(group))
        self.elements = {each.tag: each for each in particles if isinstance(each, Element)}
        self._alls = [each for each in particles if isinstance(each, Group) and each.kind == "all"]
        self._term = repeats.Term(_without_all(group))

    def takes(self, tags: list[str]) -> bool:
        if not tags:
            return not self._term.least
        is_matched = repeats.match(self._term, tags) is not None
        return is_matched and all(_has_counts(group, Counter(tags)) for group in self._alls)


class OrderCheck:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._models: dict[str, _Model] = {}

    def misfits(self, root: Node, root_type: str, among: Container[str]) -> Iterator[Node]:
        """The elements of the types in `among` whose children break the content model."""
        pending = [(root, root_type)]
        while pending:
            node, declared = pending.pop()
            name = named_type(node) or declared
            model = self._model(name)
            if model is None or is_nil(node):
                continue
            children = list(node.iterchildren(etree.Element))
            if name in among and not model.takes([str(child.tag) for child in children]):
                yield node
            for child in reversed(children):
                tag = str(child.tag)
                if element := model.elements.get(tag) or self._catalog.element(tag):
                    pending.append((child, element.type))

    def _model(self, name: str) -> _Model | None:
        if name not in self._models and self._catalog.has(name):
            found = self._catalog[name]
            if isinstance(found, ComplexType) and (group := found.elements):
                self._models[name] = _Model(group)
        return self._models.get(name)


def _particles(particle: Particle) -> Iterator[Particle]:
    yield particle
    if isinstance(particle, Group):
        for member in particle.members:
            yield from _particles(member)


def _without_all(particle: Particle) -> Particle:
    """The members of an `all` come in any order. `_has_counts` checks how often each does."""
    if not isinstance(particle, Group):
        return particle
    members = tuple(map(_without_all, particle.members))
    if particle.kind != "all":
        return replace(particle, members=members)
    singles = tuple(replace(each, least=1) for each in members)
    return Group("choice", singles, least=int(not is_optional(particle)), most=None)


def _has_counts(group: Group, counts: Counter[str]) -> bool:
    found = [(each, counts[each.tag]) for each in group.members if isinstance(each, Element)]
    if group.most != 1 or not any(count for _, count in found):
        return True
    return all(each.least <= count <= (each.most or count) for each, count in found)
