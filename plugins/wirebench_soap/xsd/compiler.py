"""Compile every type of a library into the model."""

import re
from collections import Counter

from msgspec.structs import replace

from wirebench_core.toolbox.xmlnames import local_name
from wirebench_soap.xsd import builtins, content, patterns, wildcards
from wirebench_soap.xsd.builtins import ANY_SIMPLE_TYPE, ANY_TYPE
from wirebench_soap.xsd.declarations import PARTICLES, Declarations
from wirebench_soap.xsd.library import (
    Declaration,
    Library,
    blocked,
    children,
    documentation,
    is_true,
)
from wirebench_soap.xsd.model import (
    ANY_ELEMENTS,
    Attribute,
    ComplexType,
    Element,
    Particle,
    SimpleType,
    Type,
    Wildcard,
    is_anonymous,
)

_ARRAY_TYPE = re.compile(r"\s*([^\[\s]+)((?:\[[^\]]*\])*)")
COUNTS = ("length", "minLength", "maxLength", "totalDigits", "fractionDigits")

_SUPERSEDED = {
    "length": ("minLength", "maxLength"),
    "minInclusive": ("minExclusive",),
    "minExclusive": ("minInclusive",),
    "maxInclusive": ("maxExclusive",),
    "maxExclusive": ("maxInclusive",),
}
_SINGLE = frozenset({*COUNTS, *_SUPERSEDED, "whiteSpace"})
_COUNT = re.compile("[0-9]{1,18}")


class Compiler:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.declarations = Declarations(library)
        self.types: dict[str, Type] = dict(builtins.TYPES)
        self.elements: dict[str, Element] = {}
        self.attributes: dict[str, Attribute] = {}
        """These two hold the global ones that are not abstract, once it has finished."""
        self.abstract_elements: list[str] = []
        self._unkeyed: dict[str, Particle | None] = {}
        self._compiling: set[str] = set()

    def finish(self) -> None:
        """Compile all that is declared.

        A type that no operation mentions can still be named by a message's `xsi:type`.
        """
        spaces, elements = self.library.spaces, self.elements
        while True:
            for tag in [tag for tag in spaces["element"] if tag not in elements]:
                if element := self.declarations.global_element(tag):
                    elements[tag] = element
            for tag in [tag for tag in spaces["attribute"] if tag not in self.attributes]:
                if attribute := self.declarations.global_attribute(tag):
                    self.attributes[tag] = attribute
            pending = [name for name in spaces["type"] if name not in self.types]
            if not pending:
                break
            for name in pending:
                self.type(name)
        self._list_subtypes()
        for tag in list(elements):
            if is_true(spaces["element"][tag].node.get("abstract")):
                self.abstract_elements.append(elements.pop(tag).tag)

    def type(self, name: str) -> Type:
        if name not in self.types:
            at = self.library.spaces["type"][name]
            self._compiling.add(name)
            is_simple = str(at.node.tag).endswith("simpleType")
            with self.library.collecting_dropped() as dropped:
                found = self._simple(at, name) if is_simple else self._complex(at, name)
            unchecked = tuple(dict.fromkeys(dropped))
            self.types[name] = replace(found, unchecked=unchecked) if unchecked else found
            self._compiling.remove(name)
        return self.types[name]

    def _used(self, text: str, at: Declaration, owner: str, fallback: str) -> str:
        """The name of a type that another is made from."""
        name = self.declarations.reference("type", text, at, owner)
        if name in self._compiling:
            self.library.drop(f"The type {name} is made from itself.", at, "invalid-schema")
            return fallback
        return name or fallback

    def _simple_types(self, at: Declaration, attribute: str, owner: str) -> list[str]:
        """The simple types that a node names in an attribute, then those that it holds."""
        found = [
            self._used(text, at, owner, ANY_SIMPLE_TYPE)
            for text in at.node.get(attribute, "").split()
        ]
        found += [
            self.declarations.anonymous(Declaration(node, at.origin), f"{owner}/")
            for kind, node in children(at.node)
            if kind == "simpleType"
        ]
        return [self._text_of(name) or ANY_SIMPLE_TYPE for name in found]

    def _text_of(self, name: str) -> str | None:
        found = self.type(name)
        return name if isinstance(found, SimpleType) else found.text

    def _simple(self, at: Declaration, name: str) -> SimpleType:
        compiled = SimpleType("anySimpleType")
        doc = ""
        for kind, node in children(at.node):
            inner = Declaration(node, at.origin)
            if kind == "annotation":
                doc = documentation(node)
            elif kind == "restriction":
                bases = self._simple_types(inner, "base", name)
                compiled = self._restricted(bases[0] if bases else ANY_SIMPLE_TYPE, inner)
            elif kind in ("list", "union"):
                attribute = "itemType" if kind == "list" else "memberTypes"
                members = self._simple_types(inner, attribute, name) or [ANY_SIMPLE_TYPE]
                compiled = SimpleType(kind, members=tuple(members))
        return replace(compiled, doc=doc)

    def _restricted(self, base_name: str, at: Declaration) -> SimpleType:
        base = self.type(base_name)
        assert isinstance(base, SimpleType)
        return restrict(replace(base, base=base_name, doc=""), at, self.library)

    def _complex(self, at: Declaration, name: str) -> ComplexType:
        own = ComplexType(
            mixed=is_true(at.node.get("mixed")),
            abstract=is_true(at.node.get("abstract")),
            block=blocked(at),
        )
        for kind, node in children(at.node):
            if kind == "annotation":
                own = replace(own, doc=documentation(node))
            elif kind in ("simpleContent", "complexContent"):
                own = replace(own, mixed=is_true(node.get("mixed", at.node.get("mixed"))))
                for method, derivation in children(node):
                    if method in ("extension", "restriction"):
                        inner = Declaration(derivation, at.origin)
                        return self._derived(own, inner, name, method, kind == "simpleContent")
        return self._filled(own, at, name)

    def _derived(
        self, own: ComplexType, at: Declaration, name: str, method: str, is_simple: bool
    ) -> ComplexType:
        base_name = self._used(at.node.get("base", ""), at, name, ANY_TYPE)
        base = self.type(base_name)
        if isinstance(base, ComplexType) and base.item:
            return self._array(replace(own, item=base.item, rank=base.rank), at, name)
        text = self._text_of(base_name)
        if is_simple:
            text = text or ANY_SIMPLE_TYPE
        if text and method == "restriction":
            inline = self._simple_types(at, "none", name)
            self.types[f"{name}/text"] = self._restricted(inline[0] if inline else text, at)
            text = f"{name}/text"
        own = replace(own, text=text, mixed=own.mixed and not text)
        has_content = text or any(kind in PARTICLES for kind, _ in children(at.node))
        if base_name == ANY_TYPE and method == "extension" and not has_content:
            opened = replace(own, mixed=True, other_attributes=Wildcard())
            return self._filled(opened, at, name, ANY_ELEMENTS)
        if isinstance(base, SimpleType) or base_name == ANY_TYPE:
            return self._filled(own, at, name)
        own = replace(own, base=base_name, method=method, attributes=base.attributes)
        if method == "restriction":
            return self._filled(own, at, name)
        own = replace(own, other_attributes=base.other_attributes, mixed=own.mixed or base.mixed)
        return self._filled(own, at, name, self.declarations.copied(self._unkeyed[base_name], at))

    def _filled(
        self, own: ComplexType, at: Declaration, name: str, inherited: Particle | None = None
    ) -> ComplexType:
        """Add the particle and the attributes that a node declares to what the type inherits."""
        particle = content.extended(inherited, self.declarations.content_of(at, name))
        self._unkeyed[name] = particle
        found = self.declarations.attributes(at, name)
        attributes: dict[str, Attribute | None] = {
            attribute.tag: replace(attribute, key=local_name(attribute.tag))
            for attribute in own.attributes
        }
        attributes |= found.declared
        keyed_content, keyed_attributes = content.keyed(particle, filter(None, attributes.values()))
        return replace(
            own,
            content=keyed_content,
            text=own.text if particle is None else None,
            attributes=keyed_attributes,
            other_attributes=wildcards.union(found.others, own.other_attributes),
        )

    def _array(self, own: ComplexType, at: Declaration, name: str) -> ComplexType:
        """A SOAP-encoded array names its items in `wsdl:arrayType`, in an element, or in both."""
        assert own.item is not None
        item = own.item
        if isinstance(declared := self.declarations.content_of(at, name), Element):
            item = replace(item, tag=declared.tag, type=declared.type)
        ranks = [own.rank]
        for _, node in children(at.node):
            for attribute, text in node.items():
                is_item_type = local_name(attribute) in ("arrayType", "itemType")
                if is_item_type and (written := _ARRAY_TYPE.match(text)):
                    found = self.library.find("type", written[1], Declaration(node, at.origin))
                    item = replace(item, type=found or ANY_TYPE)
                    brackets = written[2].split("]")[:-1]
                    ranks = [dimensions.count(",") + 1 for dimensions in brackets] or [1]
        # From the inside out: `int[][,]` is a two-dimensional array of arrays of int.
        levels = [level for rank in ranks for level in range(1, rank + 1)]
        for depth, level in enumerate(levels[:-1]):
            self.types[f"{name}/{depth}"] = ComplexType(item=item, rank=level)
            item = replace(item, type=f"{name}/{depth}")
        return replace(own, item=item, rank=ranks[-1])

    def _list_subtypes(self) -> None:
        families: dict[str, list[str]] = {}
        complex_types = {
            name: found for name, found in self.types.items() if isinstance(found, ComplexType)
        }
        for name, found in complex_types.items():
            if found.abstract or is_anonymous(name):
                continue
            methods = set()
            step = found
            while (ancestor := step.base) is not None:
                methods.add(step.method)
                step = complex_types[ancestor]
                if methods.isdisjoint(step.block):
                    families.setdefault(ancestor, []).append(name)
        for name, descendants in families.items():
            head = complex_types[name]
            members = descendants if head.abstract else [name, *descendants]
            counts = Counter(map(local_name, members))
            labels = (local_name(one) if counts[local_name(one)] == 1 else one for one in members)
            self.types[name] = replace(head, subtypes=dict(zip(labels, members, strict=True)))


def restrict(base: SimpleType, restriction: Declaration, library: Library) -> SimpleType:
    facets = dict(base.facets)
    enumeration = []
    alternatives = []
    for kind, node in children(restriction.node):
        value = node.get("value")
        if value is None:
            continue
        if kind == "enumeration":
            is_name = base.builtin == "QName"
            enumeration.append(restriction.origin.resolve(value, node) if is_name else value)
        elif kind == "pattern":
            alternatives.append(_pattern(value, Declaration(node, restriction.origin), library))
        elif kind in COUNTS and not _COUNT.fullmatch(value.strip()):
            message = f"The {kind} '{value}' is no count, so it is not checked."
            library.drop(message, Declaration(node, restriction.origin), "invalid-schema")
        elif kind in _SINGLE:
            for other in _SUPERSEDED.get(kind, ()):
                facets.pop(other, None)
            facets[kind] = value.strip()
    # The patterns of one restriction are alternatives: without one, the rest would refuse too much.
    usable = [pattern for pattern in alternatives if pattern is not None]
    added = ("|".join(usable),) if usable and usable == alternatives else ()
    return replace(
        base,
        facets=facets,
        enumeration=tuple(dict.fromkeys(enumeration)) or base.enumeration,
        patterns=base.patterns + added,
    )


def _pattern(written: str, at: Declaration, library: Library) -> str | None:
    pattern = patterns.without_anchors(written)
    try:
        patterns.translate(pattern)
    except patterns.ForeignPatternError:
        message = f"The pattern {written} is not in XML Schema's dialect, so it is not checked."
        library.drop(message, at, "foreign-pattern")
        return None
    if pattern != written:
        message = f"XML Schema has no anchors, so the ^ and $ of {written} are taken as optional."
        library.report(message, at, "foreign-pattern")
    return pattern
