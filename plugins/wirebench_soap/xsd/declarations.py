"""Compile the declarations inside a type: elements, groups, wildcards and attributes."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.toolbox.xmlnames import local_name, qualified
from wirebench_soap import names
from wirebench_soap.xsd import content, wildcards
from wirebench_soap.xsd.builtins import ANY_SIMPLE_TYPE, ANY_TYPE, QNAME
from wirebench_soap.xsd.identities import identities_of
from wirebench_soap.xsd.library import (
    ORIGINAL,
    Declaration,
    Library,
    SubstitutionGroups,
    blocked,
    children,
    documentation,
    is_true,
)
from wirebench_soap.xsd.model import (
    ANY_ELEMENTS,
    NO_SUBSTITUTE,
    Attribute,
    Element,
    Particle,
    Wildcard,
)

PARTICLES = ("element", "sequence", "choice", "all", "group", "any")

COPIED_PARTICLES = 2_000_000
"""The most particles that groups and base types may add, in all types together."""

_SCHEMA = qualified(names.XSD, "schema")

_Compiled = TypeVar("_Compiled")


class Attributes(Struct):
    """The attributes that a type or an attribute group declares. A prohibited one is None."""

    declared: dict[str, Attribute | None] = {}
    others: Wildcard | None = None


class Declarations:
    """It only names the types that it meets, and adds anonymous ones to the library."""

    def __init__(self, library: Library) -> None:
        self.identity_names: dict[str, None] = {}
        self._library = library
        self._substitution = SubstitutionGroups(library)
        self._dropped: dict[tuple[str, str], list[str]] = {}
        self._copies_left = COPIED_PARTICLES
        self._compiled: dict[tuple[str, str], Any] = {}
        self._substitutes = cache(lambda tag: content.grouped("choice", self._substitutes_for(tag)))

    def reference(self, space: str, text: str, at: Declaration, owner: str) -> str | None:
        """Inside an `xs:redefine`, a declaration's own name means the one that it replaces."""
        name = self._library.find(space, text, at)
        if name == owner.replace(ORIGINAL, "") and owner + ORIGINAL in self._library.spaces[space]:
            return owner + ORIGINAL
        return name

    def anonymous(self, at: Declaration, place: str) -> str:
        """Name a type that has no name."""
        types = self._library.spaces["type"]
        name = place
        while name in types:
            name = f"{place}/{len(types)}"
        types[name] = at
        return name

    def content_of(self, holder: Declaration, owner: str) -> Particle | None:
        """The particle of a type or of a named group."""
        for kind, node in children(holder.node):
            if kind in PARTICLES:
                return self._particle(kind, Declaration(node, holder.origin), owner)
        return None

    def _particle(self, kind: str, at: Declaration, owner: str) -> Particle | None:
        """None if it has no content."""
        node = at.node
        min_occurs, max_occurs = self._occurrences(at)
        found: Particle | None
        if max_occurs == 0:
            return None
        if kind == "element" and node.get("ref") is None:
            return self._element(at, owner, min_occurs, max_occurs)
        if kind == "element":
            found = self.copied(self.element_reference(node.get("ref", ""), at), at)
            if min_occurs == 0 and isinstance(found, Wildcard):
                return None
        elif kind == "any":
            found = _wildcard(at)
        elif kind == "group":
            name = self.reference("group", node.get("ref", ""), at, owner)
            found = ANY_ELEMENTS
            if name is not None:
                found = self.copied(self._once("group", name, self.content_of), at)
        else:
            members = [
                self._particle(inner, Declaration(child, at.origin), owner)
                for inner, child in children(node)
                if inner in PARTICLES and child.get("maxOccurs") != "0"
            ]
            found = content.grouped(kind, _lax_after_schema(members))  # type: ignore[arg-type]
        return None if found is None else content.repeated(found, min_occurs, max_occurs)

    def copied(self, particle: Particle | None, at: Declaration) -> Particle | None:
        """Count a particle that is written out once more, which a small file can do endlessly."""
        if particle is not None:
            self._copies_left -= content.size(particle, self._copies_left)
        if self._copies_left < 0:
            raise UsageError(
                "too-large",
                f"By {at.origin.location}:{at.node.sourceline}, groups and base types have added "
                f"over {COPIED_PARTICLES:,} elements. Check for groups that multiply each other.",
            )
        return particle

    def element_reference(self, text: str, at: Declaration) -> Particle:
        """A global element; with a substitution group, a choice among its concrete members."""
        with self._library.collecting_dropped() as dropped:
            tag = self._library.find("element", text, at)
        if tag is None:
            tag = at.origin.resolve(text, at.node)
            return Element(tag, local_name(tag), ANY_TYPE, unchecked=tuple(dropped))
        # A group with no member here may have some in schemas that the contract leaves out.
        return self._substitutes(tag) or Wildcard(process=NO_SUBSTITUTE)

    def _substitutes_for(self, tag: str) -> list[Element]:
        head = self.global_element(tag)
        # What is undefined in other declarations is no loss to the one that is being compiled.
        with self._library.collecting_dropped():
            members = map(self.global_element, self._substitution.concrete(tag))
            return [
                member
                for member in filter(None, members)
                if not (head and self._substitution.is_blocked(member.type, head.type, head.block))
            ]

    def global_element(self, tag: str) -> Element | None:
        return self._once("element", tag, self._global_element)

    def global_attribute(self, tag: str) -> Attribute | None:
        return self._once("attribute", tag, self._attribute)

    def attributes(self, holder: Declaration, owner: str) -> Attributes:
        found = Attributes()
        for kind, node in children(holder.node):
            at = Declaration(node, holder.origin)
            if kind == "attribute":
                attribute = self._attribute_use(at, owner)
                is_prohibited = node.get("use") == "prohibited"
                found.declared[attribute.tag] = None if is_prohibited else attribute
            elif kind == "anyAttribute":
                found.others = wildcards.intersection(_wildcard(at), found.others)
            elif kind == "attributeGroup":
                name = self.reference("attributeGroup", node.get("ref", ""), at, owner)
                if name is None:
                    found.others = Wildcard()
                elif group := self._once(kind, name, self.attributes):
                    found.declared |= group.declared
                    found.others = wildcards.intersection(found.others, group.others)
        return found

    def _once(
        self, space: str, name: str, make: Callable[[Declaration, str], _Compiled | None]
    ) -> _Compiled | None:
        """Compile a top-level declaration. One that contains itself finds None there."""
        key = (space, name)
        if key not in self._compiled:
            self._compiled[key] = None
            with self._library.collecting_dropped() as self._dropped[key]:
                self._compiled[key] = make(self._library.spaces[space][name], name)
        self._library.dropped += self._dropped[key]
        return cast("_Compiled | None", self._compiled[key])

    def _occurrences(self, at: Declaration) -> tuple[int, int | None]:
        min_occurs = at.node.get("minOccurs", "1")
        max_occurs = at.node.get("maxOccurs", "1")
        try:
            lowest = max(int(min_occurs), 0)
            if max_occurs.strip() in ("unbounded", "*"):
                return lowest, None
            return lowest, int(max_occurs) and max(int(max_occurs), lowest, 1)
        except ValueError:
            message = (
                f"minOccurs '{min_occurs}' or maxOccurs '{max_occurs}' is no count; any is allowed."
            )
            self._library.drop(message, at, "invalid-schema")
            return 0, None

    def _element(
        self, at: Declaration, owner: str, min_occurs: int, max_occurs: int | None
    ) -> Element:
        get = at.node.get
        local = get("name", "").strip()
        is_qualified = get("form", at.origin.element_form) == "qualified"
        tag = qualified(at.origin.namespace, local) if is_qualified else local
        type_name, doc, unchecked = self._own_type(at, f"{owner}/{local}")
        default, fixed = _given(at, type_name)
        identities, unreadable = identities_of(at.node) if len(at.node) else ((), ())
        for identity in identities:
            self.identity_names[identity.name] = None
        return Element(
            tag,
            local,
            type_name or ANY_TYPE,
            min_occurs,
            max_occurs,
            nillable=is_true(get("nillable")),
            default=default,
            fixed=fixed,
            doc=doc,
            block=blocked(at),
            identities=identities,
            unchecked=unchecked + unreadable,
        )

    def _global_element(self, at: Declaration, tag: str) -> Element:
        element = self._element(at, qualified(at.origin.namespace, ""), 1, 1)
        if element.type == ANY_TYPE and at.node.get("type") is None:
            with self._library.collecting_dropped():
                head = self._substitution.heads.get(tag)
            if head and (declared := self.global_element(head)):
                element = replace(element, type=declared.type, unchecked=declared.unchecked)
        return replace(element, tag=tag)

    def _own_type(self, at: Declaration, place: str) -> tuple[str | None, str, tuple[str, ...]]:
        """The type of an element or attribute, its documentation, and what is left unchecked."""
        named = at.node.get("type")
        with self._library.collecting_dropped() as dropped:
            type_name = None if named is None else self._library.find("type", named, at)
        doc = ""
        for kind, node in children(at.node) if len(at.node) else ():
            if kind == "annotation":
                doc = documentation(node)
            elif kind in ("complexType", "simpleType") and type_name is None:
                type_name = self.anonymous(Declaration(node, at.origin), place)
        return type_name, doc, tuple(dropped)

    def _attribute_use(self, at: Declaration, owner: str) -> Attribute:
        get = at.node.get
        text = get("ref")
        if text is None:
            attribute = self._attribute(at, owner)
            if get("form", at.origin.attribute_form) != "qualified":
                attribute = replace(attribute, tag=attribute.key)
        else:
            with self._library.collecting_dropped() as dropped:
                tag = self._library.find("attribute", text, at)
            found = tag and self.global_attribute(tag)
            tag = tag or at.origin.resolve(text, at.node)
            attribute = found or Attribute(
                tag, local_name(tag), ANY_SIMPLE_TYPE, unchecked=tuple(dropped)
            )
        default, fixed = _given(at, attribute.type)
        return replace(
            attribute,
            required=get("use") == "required",
            default=attribute.default if default is None else default,
            fixed=attribute.fixed if fixed is None else fixed,
        )

    def _attribute(self, at: Declaration, owner: str) -> Attribute:
        get = at.node.get
        local = get("name", "").strip()
        type_name, doc, unchecked = self._own_type(at, f"{owner}/{local}")
        tag = qualified(at.origin.namespace, local)
        default, fixed = _given(at, type_name)
        type_name = type_name or ANY_SIMPLE_TYPE
        return Attribute(tag, local, type_name, False, default, fixed, doc, unchecked)


def _given(at: Declaration, type_name: str | None) -> list[str | None]:
    """A declaration's default and fixed values. A prefix in one means something only here."""
    texts = [at.node.get("default"), at.node.get("fixed")]
    if type_name == QNAME:
        return [text and at.origin.resolve(text, at.node) for text in texts]
    return texts


def _lax_after_schema(members: list[Particle | None]) -> list[Particle | None]:
    """A .NET DataSet is a schema and then a wildcard, whose element that schema declares."""
    if not members or not isinstance(members[0], Element) or members[0].tag != _SCHEMA:
        return members
    return [
        replace(member, process="lax") if isinstance(member, Wildcard) else member
        for member in members
    ]


def _wildcard(at: Declaration) -> Wildcard:
    own = at.origin.namespace
    process = at.node.get("processContents", "strict")
    listed = at.node.get("namespace", "##any").split()
    if "##any" in listed or not listed:
        return Wildcard(process=process)
    if "##other" in listed:
        return Wildcard(tuple(dict.fromkeys((own, ""))), process=process)
    meanings = {"##targetNamespace": own, "##local": ""}
    return Wildcard(tuple(map(meanings.get, listed, listed)), False, process)
