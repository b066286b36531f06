"""The compiled types of a contract: how they are stored in its parts, and read back one by one."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from wirebench_core.model.contract import Contract
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_soap.xsd import builtins, values
from wirebench_soap.xsd.model import Attribute, ComplexType, Element, Type, is_anonymous

if TYPE_CHECKING:
    from wirebench_soap.xsd.compiler import Compiler

_NO_STRUCTURE = ComplexType()
_TYPE_NAMES = "type names"
_IDENTITY_NAMES = "identity names"
_ABSTRACT_ELEMENTS = "abstract elements"


def as_parts(compiler: "Compiler") -> dict[str, Json]:
    """Its records stay Structs: the cache writes them as JSON, and `Catalog` reads either form."""
    own = {name: found for name, found in compiler.types.items() if name not in builtins.TYPES}
    return {
        **{f"type {name}": found for name, found in own.items()},
        **{f"element {tag}": element for tag, element in compiler.elements.items()},
        **{f"attribute {tag}": attribute for tag, attribute in compiler.attributes.items()},
        _IDENTITY_NAMES: list(compiler.declarations.identity_names),
        _ABSTRACT_ELEMENTS: compiler.abstract_elements,
        _TYPE_NAMES: {local_name(name): name for name in reversed(own) if not is_anonymous(name)},
    }


class Catalog(dict[str, Type]):
    """Types by name. Each is read from the contract's parts when it is first asked for."""

    def __init__(self, parts: Mapping[str, Json]) -> None:
        super().__init__(builtins.TYPES)
        self.derived: dict[str, Any] = {}
        """What the codec has worked out about each type."""
        self.parser = cache(lambda name: values.parser(values.simple_type(name, self), self))
        """What reads the text of an element or attribute of the named type."""
        self.identity_names = frozenset(parts.get(_IDENTITY_NAMES, ()))
        """The local names of all identity constraints."""
        self.abstract_elements = frozenset(parts.get(_ABSTRACT_ELEMENTS, ()))
        self._parts = parts

    @classmethod
    def of(cls, contract: Contract) -> "Catalog":
        return contract.once(cls, lambda: cls(contract.parts))

    def __missing__(self, name: str) -> Type:
        self[name] = msgspec.convert(self._parts[f"type {name}"], Type)
        return self[name]

    def has(self, name: str) -> bool:
        return name in self or f"type {name}" in self._parts

    def structure(self, name: str) -> ComplexType:
        """A type's children and attributes. A simple type has none."""
        found = self[name]
        return found if isinstance(found, ComplexType) else _NO_STRUCTURE

    def lineage(self, name: str) -> Iterator[str]:
        """A type, then each that it is derived from. Nothing if the contract lacks it."""
        ancestor = name if self.has(name) else None
        while ancestor:
            yield ancestor
            ancestor = self[ancestor].base

    def can_stand_for(self, name: str, simple: str) -> bool:
        """Whether a type is derived from a simple one, or from a member of that union."""
        step = name if self.has(name) else None
        while step and step != simple:
            step = self[step].base or self.structure(step).text or builtins.BASES.get(step)
        found = values.simple_type(simple, self)
        members = found.members if found.builtin == "union" else ()
        return bool(step) or any(self.can_stand_for(name, member) for member in members)

    def element(self, tag: str) -> Element | None:
        """The global declaration of an element, if there is one."""
        stored = self._parts.get(f"element {tag}")
        return None if stored is None else msgspec.convert(stored, Element)

    def elements(self) -> Iterator[Element]:
        """All the global declarations."""
        for key in self._parts:
            if key.startswith("element "):
                yield msgspec.convert(self._parts[key], Element)

    def attribute(self, tag: str) -> Attribute | None:
        """The global declaration of an attribute, if there is one."""
        stored = self._parts.get(f"attribute {tag}")
        return None if stored is None else msgspec.convert(stored, Attribute)

    def named(self, label: str) -> str | None:
        """The type that a `_type` means where any type may stand."""
        if label.startswith("{"):
            return label if self.has(label) else None
        if builtins.builtin(label) in self:
            return builtins.builtin(label)
        found: str | None = self._parts.get(_TYPE_NAMES, {}).get(label)
        return found

    def label(self, name: str) -> str:
        """The reverse of `named`."""
        local = local_name(name)
        return local if self.named(local) == name else name
