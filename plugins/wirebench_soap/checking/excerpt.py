"""Write out, as XML Schema again, just the part of a contract that some messages can touch.

An operation may reach thousands of types, while a message meets a few. So an element gets its
type only if its name occurs in the messages, and a subtype is there only if they name it.
"""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum

from wirebench_core.toolbox.xmlnames import local_name, qualified, split_name
from wirebench_soap import names
from wirebench_soap.checking import loosening
from wirebench_soap.codec.markup import Prefixes, attribute
from wirebench_soap.xsd import builtins
from wirebench_soap.xsd.builtins import ANY_SIMPLE_TYPE, ANY_TYPE
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import (
    Attribute,
    ComplexType,
    Element,
    Group,
    Particle,
    SimpleType,
    Wildcard,
    is_anonymous,
)

_ANY_ATTRIBUTE = '<xsd:anyAttribute processContents="skip"/>'
_ANY_CONTENT = (
    '<xsd:sequence><xsd:any processContents="skip" minOccurs="0" maxOccurs="unbounded"/>'
    "</xsd:sequence>"
)
_WIDE = 24
_MOST_COUNTED = 100_000


class Rigour(IntEnum):
    """A type that breaks a rule which libxml2 insists on is written less exactly."""

    EXACT = 0
    PLAIN = 1
    """Without defaults, fixed values, bounds and patterns, and with each wildcard spelled out."""
    UNORDERED = 2
    """Its elements in any order and number."""
    OPEN = 3
    """Any content."""


class Excerpt:
    def __init__(
        self,
        catalog: Catalog,
        root: Element,
        tags: frozenset[str],
        named_types: frozenset[str],
        rigour: Mapping[str, Rigour],
    ) -> None:
        self.lines: dict[str, list[tuple[str, str]]] = {}
        """By namespace: each top-level declaration, after the name of the type that needs it."""
        self._catalog = catalog
        self._tags = tags
        self._rigour = rigour
        self._prefixes = Prefixes()
        self._prefixes.prefix(names.XSD)
        self._written_as: dict[str, str] = {}
        self._pending: list[str] = []
        self._globals: set[str] = set()
        self._owner = root.tag
        self._is_open = False
        self._derived = self._with_ancestors(named_types)
        self._global(root)
        for name in sorted(self._derived):
            self._reference(name)
        self._drain()
        if self._is_open:
            for element in filter(None, map(catalog.element, sorted(tags))):
                self._owner = element.tag
                self._global(element)
            self._drain()

    def documents(self) -> list[str]:
        """One for each namespace, named by its index. The declarations start on line 2."""
        imports = {
            namespace: f'<xsd:import{_optional("namespace", namespace)} schemaLocation="{index}"/>'
            for index, namespace in enumerate(self.lines)
        }
        declarations = self._prefixes.declarations()
        return [
            f"<xsd:schema{declarations}{_optional('targetNamespace', namespace)}>"
            + "".join(markup for other, markup in imports.items() if other != namespace)
            + "".join(f"\n{markup}" for _, markup in lines)
            + "</xsd:schema>"
            for namespace, lines in self.lines.items()
        ]

    def _with_ancestors(self, type_names: frozenset[str]) -> set[str]:
        found: set[str] = set()
        for name in type_names:
            ancestor = name if self._catalog.has(name) else None
            while ancestor and ancestor not in found:
                found.add(ancestor)
                ancestor = self._catalog[ancestor].base
        return found

    def _add(self, namespace: str, markup: str) -> None:
        self.lines.setdefault(namespace, []).append((self._owner, markup))

    def _add_unnamed(self, namespace: str, kind: str, inner: str) -> str:
        """Declare a helper, and return how to refer to it."""
        local = f"{kind}.{len(self.lines.get(namespace, ()))}"
        self._add(namespace, f'<xsd:{kind} name="{local}">{inner}</xsd:{kind}>')
        return self._prefixes[qualified(namespace, local)]

    def _reference(self, name: str) -> str:
        self._is_open |= name == ANY_TYPE
        if name in builtins.TYPES and name != builtins.ARRAY:
            return self._prefixes[name]
        if name not in self._written_as:
            namespace, local = split_name(name)
            if is_anonymous(name):
                local = re.sub(r"\W+", ".", f"of/{local}/{len(self._written_as)}")
            self._written_as[name] = qualified(namespace, local)
            self._pending.append(name)
        return self._prefixes[self._written_as[name]]

    def _drain(self) -> None:
        while self._pending:
            self._owner = self._pending.pop()
            found = self._catalog[self._owner]
            namespace, local = split_name(self._written_as[self._owner])
            head = attribute("name", local)
            if isinstance(found, SimpleType):
                self._add(
                    namespace, f"<xsd:simpleType{head}>{self._simple(found)}</xsd:simpleType>"
                )
            else:
                head += ' abstract="true"' * (found.abstract and bool(found.subtypes))
                head += ' mixed="true"' * (found.mixed or self._level is Rigour.OPEN)
                inner = self._complex(found, namespace)
                self._add(namespace, f"<xsd:complexType{head}>{inner}</xsd:complexType>")

    @property
    def _level(self) -> Rigour:
        return self._rigour.get(self._owner, Rigour.EXACT)

    def _simple(self, simple: SimpleType) -> str:
        if self._level is Rigour.OPEN or simple.builtin == "anySimpleType":
            return '<xsd:restriction base="xsd:string"/>'
        if simple.base is None:
            link = "itemType" if simple.builtin == "list" else "memberTypes"
            members = " ".join(map(self._reference, simple.members))
            return f'<xsd:{simple.builtin} {link}="{members}"/>'
        base = self._catalog[simple.base]
        assert isinstance(base, SimpleType)
        facets = [("enumeration", text) for text in simple.enumeration]
        if simple.builtin == "QName":
            facets = [(facet, self._prefixes[text]) for facet, text in facets]
        if simple.enumeration == base.enumeration:
            facets = []
        if self._level is Rigour.EXACT:
            facets += [each for each in simple.facets.items() if each not in base.facets.items()]
            facets += [("pattern", pattern) for pattern in simple.patterns[len(base.patterns) :]]
        inner = "".join(f"<xsd:{facet}{attribute('value', text)}/>" for facet, text in facets)
        return f'<xsd:restriction base="{self._reference(simple.base)}">{inner}</xsd:restriction>'

    def _complex(self, found: ComplexType, namespace: str) -> str:
        if self._level is Rigour.OPEN:
            return _ANY_CONTENT + _ANY_ATTRIBUTE
        group = Group("sequence", (found.item,)) if found.item else found.content
        if group and self._level >= Rigour.PLAIN:
            group = loosening.without_wildcards(group, self._tags)
        if group and self._level is Rigour.UNORDERED:
            group = loosening.unordered(group)
        if group and len(group.members) == 1 and isinstance(group.members[0], Group):
            # An optional `all` is held by a sequence in the model, which XML Schema forbids.
            group = group.members[0] if group.least == group.most == 1 else group
        content = self._particle(group, namespace) if group else ""
        base = self._catalog[found.base] if found.base and self._owner in self._derived else None
        if found.base and isinstance(base, ComplexType):
            return self._derivation(found, found.base, base, content, namespace)
        attributes = self._attributes(found, (), namespace)
        if found.text:
            return _derived("simple", "extension", self._reference(found.text), attributes)
        return content + attributes

    def _derivation(
        self, found: ComplexType, base_name: str, base: ComplexType, content: str, namespace: str
    ) -> str:
        """Tie a flattened type to its base, which `xsi:type` needs.

        An extension adds the new attributes. A restriction of that then states the whole content:
        libxml2 takes it as it is, without comparing it with the base's.
        """
        reference = self._reference(base_name)
        attributes = self._attributes(found, base.attributes, namespace)
        if base.text:
            return _derived("simple", "extension", reference, attributes)
        if base.content is None:
            return _derived("complex", "extension", reference, content + attributes)
        extended = _derived("complex", "extension", reference, attributes)
        reference = self._add_unnamed(namespace, "complexType", extended)
        others = _ANY_ATTRIBUTE if found.other_attributes else ""
        return _derived("complex", "restriction", reference, content + others)

    def _attributes(self, found: ComplexType, inherited: tuple[Attribute, ...], here: str) -> str:
        known = {each.tag for each in inherited}
        written = [
            self._attribute(each, here) for each in found.attributes if each.tag not in known
        ]
        return "".join(written) + (_ANY_ATTRIBUTE if found.other_attributes else "")

    def _attribute(self, declared: Attribute, here: str) -> str:
        namespace, local = split_name(declared.tag)
        is_simple = isinstance(self._catalog[declared.type], SimpleType)
        type_name = self._reference(declared.type if is_simple else ANY_SIMPLE_TYPE)
        markup = f'<xsd:attribute{attribute("name", local)} type="{type_name}"'
        markup += ' form="qualified"' * bool(namespace) + ' use="required"' * declared.required
        markup += self._given("fixed", declared.fixed, declared.type) + "/>"
        if namespace in ("", here):
            return markup
        return (
            f'<xsd:attributeGroup ref="{self._add_unnamed(namespace, "attributeGroup", markup)}"/>'
        )

    def _given(self, kind: str, text: str | None, type_name: str) -> str:
        """A prefix in a value has lost its meaning, so such a value is left out."""
        found = self._catalog[type_name]
        is_name = isinstance(found, SimpleType) and found.builtin == "QName"
        if text is None or is_name or self._level is not Rigour.EXACT:
            return ""
        return attribute(kind, text)

    def _particle(self, particle: Particle, here: str, in_all: bool = False) -> str:
        most = "unbounded" if (particle.most or _MOST_COUNTED) >= _MOST_COUNTED else particle.most
        counts = f' minOccurs="{particle.least}" maxOccurs="{most}"'
        if isinstance(particle, Wildcard):
            return self._wildcard(particle, here, counts)
        if isinstance(particle, Group):
            kind = particle.kind
            members = self._telling(particle)
            inner = "".join(self._particle(each, here, kind == "all") for each in members)
            return f"<xsd:{kind}{counts}>{inner}</xsd:{kind}>"
        # A schema document declares only elements of its own namespace, or of none.
        namespace = split_name(particle.tag)[0]
        form = ' form="qualified"' * bool(namespace)
        if namespace in ("", here):
            return self._element(particle, form + counts)
        if in_all:
            self._global(particle)
            return f'<xsd:element ref="{self._prefixes[particle.tag]}"{counts}/>'
        inner = f"<xsd:sequence>{self._element(particle, form + counts)}</xsd:sequence>"
        return f'<xsd:group ref="{self._add_unnamed(namespace, "group", inner)}"/>'

    def _telling(self, group: Group) -> Sequence[Particle]:
        """Compiling costs the cube of a group's size, so a wide one loses what cannot matter."""
        if len(group.members) <= _WIDE or group.kind == "choice":
            return group.members
        return [
            each
            for each in group.members
            if each.least or not isinstance(each, Element) or each.tag in self._tags
        ]

    def _wildcard(self, wildcard: Wildcard, here: str, counts: str) -> str:
        """Even a strict one is lax: the service may know schemas that its contract leaves out."""
        self._is_open |= wildcard.process != "skip"
        process = "skip" if wildcard.process == "skip" else "lax"
        allowed = " ".join(namespace or "##local" for namespace in wildcard.namespaces)
        if wildcard.excluding:
            allowed = "##other" if wildcard.namespaces else "##any"
        markup = f'<xsd:any{attribute("namespace", allowed)} processContents="{process}"{counts}/>'
        if allowed != "##other" or wildcard.namespaces[0] == here:
            return markup
        inner = f"<xsd:sequence>{markup}</xsd:sequence>"
        return f'<xsd:group ref="{self._add_unnamed(wildcard.namespaces[0], "group", inner)}"/>'

    def _element(self, element: Element, more: str = "") -> str:
        markup = f"<xsd:element{attribute('name', local_name(element.tag))}{more}"
        if element.tag in self._tags and element.type and self._level is not Rigour.OPEN:
            markup += f' type="{self._reference(element.type)}"'
            markup += self._given("fixed", element.fixed, element.type) or self._given(
                "default", element.default, element.type
            )
        return markup + ' nillable="true"' * element.nillable + "/>"

    def _global(self, element: Element) -> None:
        if element.tag not in self._globals:
            self._globals.add(element.tag)
            self._add(split_name(element.tag)[0], self._element(element))


def _derived(content: str, method: str, base: str, inner: str) -> str:
    derivation = f'<xsd:{method} base="{base}">{inner}</xsd:{method}>'
    return f"<xsd:{content}Content>{derivation}</xsd:{content}Content>"


def _optional(name: str, value: str) -> str:
    return attribute(name, value) if value else ""
