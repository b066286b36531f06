"""A compiled schema: inheritance flattened, groups expanded, and every JSON key decided.

Types refer to each other by name, so that each can be stored and read alone. An anonymous type is
named after its place, with a `/`, which no real name holds. Where a faulty schema makes us drop a
rule, `unchecked` has a sentence that says so.
"""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from msgspec import Struct

from wirebench_core.toolbox.xmlnames import local_name, split_name

VALUE = "_value"
TYPE = "_type"
ANY = "_any"
ITEMS = "_items"

NO_SUBSTITUTE = "no substitute"
"""The `process` of a wildcard that stands for an abstract element with no substitute."""

Counts: TypeAlias = tuple[tuple[int, int | None], ...]
"""Ranges of counts that multiply, the innermost first.

A particle has them as `nested` if its own range is too wide: `(a{2}){1,2}` is not `a{2,4}`.
"""


class _Node(Struct, frozen=True, omit_defaults=True, tag_field="is", gc=False):
    pass


class Identity(_Node, frozen=True):
    """An identity constraint. The names in its paths are written as `{namespace}local`."""

    kind: str
    """`unique`, `key` or `keyref`."""
    name: str
    selector: str
    fields: tuple[str, ...]
    refer: str = ""


class Element(_Node, frozen=True, tag="element"):
    tag: str
    key: str
    type: str
    min_occurs: int = 1
    max_occurs: int | None = 1
    """None is unbounded."""
    nillable: bool = False
    default: str | None = None
    fixed: str | None = None
    doc: str = ""
    block: tuple[str, ...] = ()
    """The methods of derivation that the type in its `xsi:type` may not come by."""
    identities: tuple[Identity, ...] = ()
    nested: Counts = ()
    unchecked: tuple[str, ...] = ()

    @property
    def implied(self) -> str | None:
        """Its value when it is empty."""
        return self.default if self.fixed is None else self.fixed


class Wildcard(_Node, frozen=True, tag="any"):
    namespaces: tuple[str, ...] = ()
    excluding: bool = True
    """Whether `namespaces` are the ones that it refuses, rather than the ones that it allows."""
    process: str = "lax"
    key: str = ANY
    min_occurs: int = 1
    max_occurs: int | None = 1
    nested: Counts = ()

    def allows(self, tag: str) -> bool:
        return (split_name(tag)[0] in self.namespaces) != self.excluding


ANY_ELEMENTS = Wildcard(min_occurs=0, max_occurs=None)


class Group(_Node, frozen=True, tag="group"):
    kind: Literal["sequence", "choice", "all"]
    members: "tuple[Particle, ...]"
    min_occurs: int = 1
    max_occurs: int | None = 1
    key: str = ""
    """Set if it repeats: it is then a list of objects, one for each occurrence."""
    nested: Counts = ()


Particle: TypeAlias = Element | Wildcard | Group


class Attribute(_Node, frozen=True):
    tag: str
    key: str
    type: str
    required: bool = False
    default: str | None = None
    fixed: str | None = None
    doc: str = ""
    unchecked: tuple[str, ...] = ()

    @property
    def implied(self) -> str | None:
        """Its value when it is absent."""
        return self.default if self.fixed is None else self.fixed


class SimpleType(_Node, frozen=True, tag="simple"):
    builtin: str
    """The nearest built-in type, or `list`, or `union`."""
    base: str | None = None
    members: tuple[str, ...] = ()
    """A list's item type, or a union's member types."""
    facets: dict[str, str] = {}
    enumeration: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    """One for each restriction that has any; a value matches them all."""
    doc: str = ""
    unchecked: tuple[str, ...] = ()


class ComplexType(_Node, frozen=True, tag="complex"):
    content: Group | None = None
    text: str | None = None
    """The type of its text, if it has simple content."""
    attributes: tuple[Attribute, ...] = ()
    other_attributes: Wildcard | None = None
    mixed: bool = False
    abstract: bool = False
    base: str | None = None
    method: str = "extension"
    """How it is derived from its base."""
    block: tuple[str, ...] = ()
    """The methods of derivation that a type which stands for it may not come by."""
    subtypes: dict[str, str] = {}
    """The concrete types that can stand for it, by their `_type`; empty if it has no others."""
    item: Element | None = None
    """Set if it is a SOAP-encoded array."""
    rank: int = 1
    """How many of the nested lists of an array are dimensions of one array on the wire."""
    doc: str = ""
    unchecked: tuple[str, ...] = ()

    @property
    def elements(self) -> Group | None:
        """Its content, or the items of an array."""
        return Group("sequence", (self.item,)) if self.item else self.content

    @property
    def is_bare_text(self) -> bool:
        """Whether its JSON is just that of its text."""
        return self.text is not None and not self.attributes and not self.subtypes


Type: TypeAlias = SimpleType | ComplexType


def is_anonymous(type_name: str) -> bool:
    return "/" in local_name(type_name)


def distant_keyrefs(element: Element) -> list[Identity]:
    """Its keyrefs whose key is declared on another element."""
    keys = {identity.name for identity in element.identities if not identity.refer}
    return [found for found in element.identities if found.refer and found.refer not in keys]


def particles(particle: Particle) -> Iterator[Particle]:
    """It, and all that it holds at any depth."""
    yield particle
    if isinstance(particle, Group):
        for member in particle.members:
            yield from particles(member)


def leaves(group: Group) -> Iterator[Particle]:
    """The particles that have keys in the object of one occurrence of a group."""
    for member in group.members:
        if member.key:
            yield member
        elif isinstance(member, Group):
            yield from leaves(member)


def keys_of(particle: Particle) -> list[str]:
    if isinstance(particle, Group) and not particle.key:
        return [leaf.key for leaf in leaves(particle)]
    return [particle.key]


def is_optional(particle: Particle) -> bool:
    """Whether it can match no element at all."""
    if particle.min_occurs == 0 or not isinstance(particle, Group):
        return particle.min_occurs == 0
    return (any if particle.kind == "choice" else all)(map(is_optional, particle.members))


def list_keys(group: Group) -> set[str]:
    """The keys that hold lists. One that repeats in any branch of a choice is a list in all."""
    return {leaf.key for leaf in leaves(group) if leaf.max_occurs != 1}
