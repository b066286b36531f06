"""Finds the global elements that no message names, but that a wildcard lets into one."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from wirebench_core.model.findings import Direction
from wirebench_soap.binding import Binding, Payload
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import ANY_ELEMENTS, Element, Wildcard, particles


class _Reach:
    """The tags and the checking wildcards that some elements hold, at any depth."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._types: set[str] = set()
        self.tags: set[str] = set()
        self.wildcards: set[Wildcard] = set()

    def add(self, elements: Iterable[Element]) -> None:
        queue = list(elements)
        for element in queue:
            self.tags.add(element.tag)
            if element.type in self._types:
                continue
            self._types.add(element.type)
            found = self._catalog.structure(element.type)
            queue += [replace(element, type=name) for name in found.subtypes.values()]
            for leaf in particles(found.elements) if found.elements else ():
                if isinstance(leaf, Element):
                    queue.append(leaf)
                elif isinstance(leaf, Wildcard) and leaf.process != "skip":
                    allowed = {"namespaces": leaf.namespaces, "excluding": leaf.excluding}
                    self.wildcards.add(replace(ANY_ELEMENTS, **allowed))

    def admits(self, tag: str) -> bool:
        return any(wildcard.allows(tag) for wildcard in self.wildcards)


def admitted(catalog: Catalog, bindings: Iterable[Binding]) -> dict[str, frozenset[Direction]]:
    """The directions in which each can travel, by its tag."""
    sides: dict[Direction, _Reach] = {"request": _Reach(catalog), "response": _Reach(catalog)}
    for binding in bindings:
        sides["request"].add(_elements(binding.request))
        sides["response"].add([*_elements(binding.response), *binding.faults])
        sides["response"].add(binding.header_faults)
    named = sides["request"].tags | sides["response"].tags
    others = [element for element in catalog.elements() if element.tag not in named]
    for reach in sides.values():
        known = 0
        while len(reach.wildcards) > known:  # What is let in may have wildcards of its own.
            known = len(reach.wildcards)
            reach.add(element for element in others if reach.admits(element.tag))
    return {
        element.tag: frozenset(side for side, reach in sides.items() if reach.admits(element.tag))
        for element in others
    }


def _elements(payload: Payload | None) -> Iterator[Element]:
    if payload:
        yield payload.root
        yield from payload.headers
