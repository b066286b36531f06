"""Write out, as XML Schema again, just the part of a contract that some messages can touch.

An operation may reach thousands of types, while a message meets a few. So an element gets its
type only if its name occurs in the messages, and a subtype is there only if they name it.

The contract's own files are not given to libxml2: it refuses a whole set for one flaw, as many
real ones have, and takes seconds to compile a large one.
"""

import re
from collections.abc import Container, Iterable, Mapping, Sequence

from wirebench_core.toolbox.xmlnames import local_name, qualified, split_name
from wirebench_soap.checking.character_classes import for_libxml2
from wirebench_soap.checking.schema_set import SchemaSet, Vocabulary, optional
from wirebench_soap.checking.strictness import MAX_COUNTED, Strictness, unordered
from wirebench_soap.codec.markup import attribute
from wirebench_soap.xsd import builtins, values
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
    distant_keyrefs,
    is_anonymous,
)

_ANYTHING = (
    '<xsd:sequence><xsd:any processContents="skip" minOccurs="0" maxOccurs="unbounded"/>'
    '</xsd:sequence><xsd:anyAttribute processContents="skip"/>'
)
_NAMESPACE = re.compile(r"\{([^}]*)\}")
_WIDE = 24


class SchemaSubset(SchemaSet):
    def __init__(
        self,
        catalog: Catalog,
        root: Element,
        used: Vocabulary,
        strictness: Mapping[str, Strictness],
        *,
        encoded: bool,
    ) -> None:
        super().__init__()
        self.owner = root.tag
        self.is_complete = True
        """False if it leaves out a rule, so that `ExtraRules` must go through the message."""
        self.has_large_counts = False
        """It leaves out a `maxOccurs`, which only a message of very many elements can break."""
        self._encoded = encoded
        self._catalog = catalog
        self._used = used
        self._strictness = strictness
        self._written_as: dict[str, str] = {}
        self._pending: list[str] = []
        self._globals: set[str] = set()
        self._is_open = False
        self._constrained = 0
        self._derived = {base for name in used.types for base in catalog.lineage(name)}
        self._global(root)
        for name in sorted(self._derived):
            self._reference(name)
        self._drain()
        if self._is_open:
            self._add_what_wildcards_may_meet()
            self._drain()

    def _add_what_wildcards_may_meet(self) -> None:
        for tag in sorted(self._used.tags & self._catalog.abstract_elements - self._globals):
            namespace, local = split_name(tag)
            self.add(namespace, f'<xsd:element{attribute("name", local)} abstract="true"/>')
        for element in filter(None, map(self._catalog.element, sorted(self._used.tags))):
            self.owner = element.tag
            self._global(element)
        for declared in filter(None, map(self._catalog.attribute, sorted(self._used.attributes))):
            self.owner = declared.tag
            self.add(split_name(declared.tag)[0], self._attribute_markup(declared))

    def _reference(self, name: str) -> str:
        self._is_open |= name == ANY_TYPE
        if name in builtins.TYPES and name != builtins.ARRAY:
            return self.prefixes[name]
        if name not in self._written_as:
            namespace, local = split_name(name)
            if is_anonymous(name):
                local = re.sub(r"\W+", ".", f"of/{local}/{len(self._written_as)}")
            self._written_as[name] = qualified(namespace, local)
            self._pending.append(name)
        return self.prefixes[self._written_as[name]]

    def _drain(self) -> None:
        while self._pending:
            self.owner = self._pending.pop()
            found = self._catalog[self.owner]
            namespace, local = split_name(self._written_as[self.owner])
            head = attribute("name", local)
            self.is_complete &= not found.unchecked
            if isinstance(found, SimpleType):
                self.add(namespace, f"<xsd:simpleType{head}>{self._simple(found)}</xsd:simpleType>")
            else:
                head += ' abstract="true"' * found.abstract
                head += ' mixed="true"' * (found.mixed or self._level is Strictness.ANY_CONTENT)
                head += optional("block", " ".join(found.block))
                inner = self._complex(found, namespace)
                self.add(namespace, f"<xsd:complexType{head}>{inner}</xsd:complexType>")

    @property
    def _level(self) -> Strictness:
        return self._strictness.get(self.owner, Strictness.EXACT)

    def _simple(self, simple: SimpleType) -> str:
        if self._level is Strictness.ANY_CONTENT or simple.builtin == "anySimpleType":
            return '<xsd:restriction base="xsd:string"/>'
        if simple.base is None:
            link = "itemType" if simple.builtin == "list" else "memberTypes"
            members = " ".join(map(self._reference, simple.members))
            return f'<xsd:{simple.builtin} {link}="{members}"/>'
        base = values.simple_type(simple.base, self._catalog)
        facets = [("enumeration", text) for text in simple.enumeration]
        if simple.builtin == "QName":
            facets = [(facet, self.prefixes[text]) for facet, text in facets]
        if simple.enumeration == base.enumeration:
            facets = []
        if self._level < Strictness.NO_FACETS:
            facets += [facet for facet in simple.facets.items() if facet not in base.facets.items()]
            own = simple.patterns[len(base.patterns) :]
            facets += [("pattern", for_libxml2(pattern)) for pattern in own]
        inner = "".join(f"<xsd:{facet}{attribute('value', text)}/>" for facet, text in facets)
        return f'<xsd:restriction base="{self._reference(simple.base)}">{inner}</xsd:restriction>'

    def _complex(self, found: ComplexType, here: str) -> str:
        if self._level is Strictness.ANY_CONTENT:
            return _ANYTHING
        if found.base and self.owner in self._derived:
            return self._derivation(found, found.base, here)
        attributes = self._attributes(found, here)
        if found.text:
            return _derived("simple", "extension", self._reference(found.text), attributes)
        return self._content(found.elements, here) + attributes

    def _content(self, group: Group | None, here: str) -> str:
        if group and self._level is not Strictness.EXACT:
            group = unordered(group, self._used.tags, self._catalog)
        if group and len(group.members) == 1 and isinstance(group.members[0], Group):
            # An optional `all` is held by a sequence in the model, which XML Schema forbids.
            group = group.members[0] if group.min_occurs == group.max_occurs == 1 else group
        return self._particle(group, here) if group else ""

    def _derivation(self, found: ComplexType, base_name: str, here: str) -> str:
        """Tie a flattened type to its base, which `xsi:type` needs."""
        base = self._catalog.structure(base_name)
        reference = self._reference(base_name)
        kind = "simple" if found.text else "complex"
        # A prohibition of an attribute cannot always be written.
        self.is_complete &= found.method != "restriction" or not base.attributes
        is_exact = not self._level and not self._strictness.get(base_name)
        if is_exact and found.method == "restriction":
            return _derived(kind, "restriction", reference, self._restriction(found, base, here))
        attributes = self._attributes(found, here, {declared.tag for declared in base.attributes})
        is_one_all = found.content is not None and found.content.kind == "all"
        if (is_exact and not is_one_all) or base.content is None:
            added = self._content(_added(found.content, base.content), here)
            return _derived(kind, "extension", reference, added + attributes)
        # A restriction states the whole content, and libxml2 does not compare it with the base's.
        extended = _derived(kind, "extension", reference, attributes)
        reference = self.add_unnamed(here, "complexType", extended)
        inner = self._content(found.content, here) + self._other_attributes(found)
        return _derived(kind, "restriction", reference, inner)

    def _restriction(self, found: ComplexType, base: ComplexType, here: str) -> str:
        inner = self._content(found.content, here)
        if found.text:
            text = f'<xsd:restriction base="{self._reference(found.text)}"/>'
            inner = f"<xsd:simpleType>{text}</xsd:simpleType>"
        kept = {declared.tag for declared in found.attributes}
        dropped = (declared.tag for declared in base.attributes if declared.tag not in kept)
        for namespace, local in map(split_name, dropped):
            if namespace in ("", here):
                inner += f'<xsd:attribute name="{local}"{_form(namespace)} use="prohibited"/>'
        return inner + self._attributes(found, here)

    def _attributes(self, found: ComplexType, here: str, inherited: Container[str] = ()) -> str:
        own = (self._attribute(use, here) for use in found.attributes if use.tag not in inherited)
        return "".join(own) + self._other_attributes(found)

    def _other_attributes(self, found: ComplexType) -> str:
        """The wildcard lists the namespaces that it allows, of those that the messages use."""
        wildcard = found.other_attributes
        if wildcard is None:
            return ""
        allowed = _listed(
            {split_name(tag)[0] for tag in self._used.attributes if wildcard.allows(tag)}
        )
        return f"<xsd:anyAttribute{self._admitted(wildcard, allowed)}/>" if allowed else ""

    def _attribute(self, declared: Attribute, here: str) -> str:
        namespace = split_name(declared.tag)[0]
        use = ' use="required"' * declared.required
        markup = self._attribute_markup(declared, _form(namespace) + use)
        if namespace in ("", here):
            return markup
        group = self.add_unnamed(namespace, "attributeGroup", markup)
        return f'<xsd:attributeGroup ref="{group}"/>'

    def _attribute_markup(self, declared: Attribute, more: str = "") -> str:
        is_simple = isinstance(self._catalog[declared.type], SimpleType)
        type_name = self._reference(declared.type if is_simple else ANY_SIMPLE_TYPE)
        name = attribute("name", local_name(declared.tag))
        given = self._given(declared, takes_default=not declared.required)
        return f'<xsd:attribute{name} type="{type_name}"{more}{given}/>'

    def _given(self, declared: Element | Attribute, *, takes_default: bool = True) -> str:
        """A fixed or default value. A QName's is left out, since its prefix is not bound here."""
        is_name = values.simple_type(declared.type, self._catalog).builtin == "QName"
        self.is_complete &= not declared.unchecked and not (is_name and declared.fixed)
        if is_name or self._level >= Strictness.NO_FACETS:
            return ""
        if declared.fixed is not None:
            return attribute("fixed", declared.fixed)
        has_default = takes_default and declared.default is not None
        return attribute("default", declared.default or "") * has_default

    def _particle(self, particle: Particle, here: str, in_all: bool = False) -> str:
        is_counted = (particle.max_occurs or MAX_COUNTED) < MAX_COUNTED
        max_occurs = particle.max_occurs if is_counted else "unbounded"
        self.is_complete &= not particle.nested
        self.has_large_counts |= (particle.max_occurs or 0) >= MAX_COUNTED
        counts = f' minOccurs="{particle.min_occurs}" maxOccurs="{max_occurs}"'
        if isinstance(particle, Wildcard):
            return self._wildcard(particle, here, counts)
        if isinstance(particle, Group):
            kind = particle.kind
            members = self._relevant_members(particle)
            inner = "".join(self._particle(member, here, kind == "all") for member in members)
            return f"<xsd:{kind}{counts}>{inner}</xsd:{kind}>"
        # A schema document declares only elements of its own namespace, or of none.
        namespace = split_name(particle.tag)[0]
        if namespace in ("", here):
            return self._element(particle, here, _form(namespace) + counts)
        if in_all:
            self._global(particle)
            return f'<xsd:element ref="{self.prefixes[particle.tag]}"{counts}/>'
        markup = self._element(particle, namespace, _form(namespace) + counts)
        return self._declared_in(namespace, markup)

    def _relevant_members(self, group: Group) -> Sequence[Particle]:
        """Compiling costs the cube of a group's size, so a wide one loses what cannot matter."""
        if len(group.members) <= _WIDE or group.kind == "choice":
            return group.members
        return [
            member
            for member in group.members
            if member.min_occurs or not isinstance(member, Element) or member.tag in self._used.tags
        ]

    def _wildcard(self, wildcard: Wildcard, here: str, counts: str) -> str:
        allowed = _listed(wildcard.namespaces)
        if wildcard.excluding:
            allowed = "##other" if wildcard.namespaces else "##any"
        markup = f"<xsd:any{self._admitted(wildcard, allowed)}{counts}/>"
        if allowed != "##other" or wildcard.namespaces[0] == here:
            return markup
        return self._declared_in(wildcard.namespaces[0], markup)

    def _admitted(self, wildcard: Wildcard, namespaces: str) -> str:
        self._is_open |= wildcard.process != "skip"
        self.is_complete &= wildcard.process in ("lax", "skip")
        process = "skip" if wildcard.process == "skip" else "lax"
        return f'{attribute("namespace", namespaces)} processContents="{process}"'

    def _declared_in(self, namespace: str, particle: str) -> str:
        group = self.add_unnamed(namespace, "group", f"<xsd:sequence>{particle}</xsd:sequence>")
        return f'<xsd:group ref="{group}"/>'

    def _element(self, element: Element, here: str, more: str = "") -> str:
        markup = f"<xsd:element{attribute('name', local_name(element.tag))}{more}"
        # SOAP encoding lets any element be nil.
        markup += ' nillable="true"' * (element.nillable or self._encoded)
        is_typed = element.type and self._level is not Strictness.ANY_CONTENT
        if element.tag not in self._used.tags or not is_typed:
            return markup + "/>"
        markup += f' type="{self._reference(element.type)}"{self._given(element)}'
        markup += optional("block", " ".join(element.block))
        return f"{markup}>{self._identities(element, here)}</xsd:element>"

    def _identities(self, element: Element, here: str) -> str:
        """An element may be written in many places, so its constraints are numbered."""
        if self._level >= Strictness.NO_FACETS:
            return ""
        self._constrained += 1
        markup = ""
        distant = distant_keyrefs(element)
        self.is_complete &= not distant
        for identity in (found for found in element.identities if found not in distant):
            names = attribute("name", f"{identity.name}.copy.{self._constrained}")
            if identity.refer:
                key = qualified(here, f"{identity.refer}.copy.{self._constrained}")
                names += attribute("refer", self.prefixes[key])
            paths = self._path("selector", identity.selector)
            paths += "".join(self._path("field", field) for field in identity.fields)
            markup += f"<xsd:{identity.kind}{names}>{paths}</xsd:{identity.kind}>"
        return markup

    def _path(self, kind: str, path: str) -> str:
        prefixed = _NAMESPACE.sub(lambda found: f"{self.prefixes.prefix(found[1])}:", path)
        return f"<xsd:{kind}{attribute('xpath', prefixed)}/>"

    def _global(self, element: Element) -> None:
        if element.tag not in self._globals:
            self._globals.add(element.tag)
            namespace = split_name(element.tag)[0]
            self.add(namespace, self._element(element, namespace))


def _added(whole: Group | None, inherited: Group | None) -> Group | None:
    """The content that an extension has after that of its base."""
    if whole is None or inherited is None:
        return whole
    count = len(inherited.members) if inherited.kind == "sequence" else 1
    members = whole.members[count:] if whole.kind == "sequence" else ()
    return Group("sequence", members) if members else None


def _derived(content: str, method: str, base: str, inner: str) -> str:
    derivation = f'<xsd:{method} base="{base}">{inner}</xsd:{method}>'
    return f"<xsd:{content}Content>{derivation}</xsd:{content}Content>"


def _form(namespace: str) -> str:
    return ' form="qualified"' * bool(namespace)


def _listed(namespaces: Iterable[str]) -> str:
    return " ".join(sorted(namespace or "##local" for namespace in namespaces))
