"""The top-level declarations of all schema documents, and what a reference to one means."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from lxml import etree
from msgspec import Struct

from wirebench_core.model.findings import Defect
from wirebench_core.toolbox.xmlnames import local_name, qualified, resolve_name, split_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.xsd import builtins, well_known

_NAMESPACES = (names.XSD, *names.XSD_DRAFTS)
_SPACES = {
    "complexType": "type",
    "simpleType": "type",
    "element": "element",
    "attribute": "attribute",
    "group": "group",
    "attributeGroup": "attributeGroup",
}
_DOC_CHARACTERS = 2_000
_METHODS = ("extension", "restriction")

SCHEMA_TAGS = tuple(qualified(namespace, "schema") for namespace in _NAMESPACES)
ORIGINAL = "/original"
"""Ends the name of a declaration that an `xs:redefine` has replaced."""


_kind_of = lru_cache(maxsize=256)(local_name)


def children(node: Node) -> list[tuple[str, Node]]:
    """A node's child elements, each with its local name."""
    return [(_kind_of(tag), child) for child in node[:] if type(tag := child.tag) is str]


def documentation(holder: Node) -> str:
    """The text of the `documentation` children of an annotation, or of a WSDL element."""
    texts = [
        "".join(child.itertext()) if len(child) else child.text or ""
        for kind, child in children(holder)
        if kind == "documentation"
    ]
    return " ".join(" ".join(texts).split())[:_DOC_CHARACTERS]


class Origin:
    """The `xs:schema` or `wsdl:definitions` in which something is written."""

    def __init__(self, root: Node, location: str, adopted_by: str = "") -> None:
        own = root.get("targetNamespace", "").strip()
        self.location = location
        self.namespace = own or adopted_by
        self.element_form = root.get("elementFormDefault")
        self.attribute_form = root.get("attributeFormDefault")
        self.blocked = root.get("blockDefault", "")
        self._adopted_by = "" if own else adopted_by
        self._resolved: dict[str, str] = {}
        # Finding a node's namespaces is slow, and most prefixes mean one thing throughout.
        outer = root.nsmap
        bindings: Iterable[Any] = etree.iterwalk(root, events=("start-ns",))
        self._varying = {
            prefix for _, (prefix, namespace) in bindings if outer.get(prefix or None) != namespace
        }

    def resolve(self, text: str, node: Node) -> str:
        name = self._resolved.get(text)
        if name is None:
            name = resolve_name(text, node)
            if not name.startswith("{"):
                name = qualified(self._adopted_by, name)
            if text.strip().rpartition(":")[0] not in self._varying:
                self._resolved[text] = name
        return name


class Declaration(Struct, frozen=True):
    node: Node
    origin: Origin


def is_true(text: str | None) -> bool:
    return text is not None and text.strip() in ("true", "1")


def blocked(at: Declaration, among: tuple[str, ...] = _METHODS) -> tuple[str, ...]:
    """What the `block` of an element or a type, or else its schema's `blockDefault`, rules out."""
    text = at.node.get("block", at.origin.blocked)
    return tuple(method for method in among if method in text or "#all" in text) if text else ()


class Library:
    """Every document of a namespace adds to it. Of two declarations of a name, the first wins."""

    def __init__(self) -> None:
        self.spaces: dict[str, dict[str, Declaration]] = {space: {} for space in _SPACES.values()}
        self.defects: dict[Defect, None] = {}
        self.dropped: list[str] = []
        """The rules that the declaration being compiled has lost, each as a sentence."""
        self._redefined: set[tuple[str, str]] = set()
        self._filled: set[str] = set()
        self._by_local: dict[str, dict[str, str]] = {}

    def add(self, schema: Node, origin: Origin, *, redefining: bool = False) -> None:
        for kind, node in children(schema):
            if kind == "redefine":
                self.add(node, origin, redefining=True)
            elif kind in _SPACES and (local := node.get("name")):
                space = _SPACES[kind]
                name = qualified(origin.namespace, local.strip())
                while (space, name) in self._redefined:
                    name += ORIGINAL
                if redefining:
                    self._redefined.add((space, name))
                    if name in self.spaces[space]:
                        self.spaces[space][name + ORIGINAL] = self.spaces[space].pop(name)
                self.spaces[space].setdefault(name, Declaration(node, origin))

    def add_well_known(self, namespace: str) -> None:
        """Fill the gaps of a standard namespace with our own declarations."""
        if namespace not in self._filled and (schema := well_known.schema(namespace)) is not None:
            self._filled.add(namespace)
            self.add(schema, Origin(schema, namespace))

    def find(self, space: str, text: str, at: Declaration) -> str | None:
        """The name that a reference means; None, with a defect, if nothing has that name."""
        name = at.origin.resolve(text, at.node)
        declared = self.spaces[space]
        if space == "type" and name in builtins.TYPES:
            return name
        if space == "type" and (usual := builtins.canonical(name)) in builtins.TYPES:
            return usual
        if name in declared:
            return name
        namespace, local = split_name(name)
        self.add_well_known(namespace)
        if name in declared:
            return name
        meant = self._namesake(space, local.rpartition(":")[2])
        outcome = f"{meant} is used in its place" if meant else "its content is not checked"
        report = self.report if meant else self.drop
        report(f"The {space} {name} is not defined; {outcome}.", at, "undefined-reference")
        return meant

    def _namesake(self, space: str, local: str) -> str | None:
        """Handwritten contracts often give a reference the wrong prefix, or none."""
        if space not in self._by_local:
            known = [*(builtins.TYPES if space == "type" else ()), *reversed(self.spaces[space])]
            self._by_local[space] = {local_name(name): name for name in known}
        return self._by_local[space].get(local)

    def report(self, message: str, at: Declaration, code: str) -> None:
        where = f"{at.origin.location}:{at.node.sourceline}"
        self.defects[Defect(code=code, message=message, where=where)] = None

    def drop(self, message: str, at: Declaration, code: str) -> None:
        """Report a defect because of which a rule of the schema is not checked."""
        self.report(message, at, code)
        self.dropped.append(message)

    def collecting_dropped(self) -> "_Collecting":
        """Keep the rules that one declaration loses apart from those of the one around it."""
        return _Collecting(self, self.dropped)


class _Collecting(Struct):
    """Each declaration enters several of these, and a generator would take three times as long."""

    library: Library
    outer: list[str]

    def __enter__(self) -> list[str]:
        self.library.dropped = []
        return self.library.dropped

    def __exit__(self, *exception: object) -> None:
        self.library.dropped = self.outer


class SubstitutionGroups:
    def __init__(self, library: Library) -> None:
        self._library = library

    @cached_property
    def heads(self) -> dict[str, str]:
        """The head that each member names."""
        return {
            tag: head
            for tag, at in list(self._library.spaces["element"].items())
            if (text := at.node.get("substitutionGroup"))
            and (head := self._library.find("element", text, at))
        }

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {}
        for tag, head in self.heads.items():
            members.setdefault(head, []).append(tag)
        return members

    def concrete(self, head: str) -> Iterator[str]:
        """The head and its members at any depth, unless they are abstract."""
        declared = self._library.spaces["element"]
        is_alone = blocked(declared[head], ("substitution",))
        tags = [head]
        for tag in tags:
            if not is_true(declared[tag].node.get("abstract")):
                yield tag
            if not is_alone:
                tags += [member for member in self._members.get(tag, ()) if member != head]

    def is_blocked(self, type_name: str, head_type: str, blocks: tuple[str, ...]) -> bool:
        """Whether a type comes from the head's by a method that the head or a type on the way bars.

        It reads the declarations, because the types may be in the middle of being compiled.
        """
        types = self._library.spaces["type"]
        barred, used, seen = set(blocks), set(), set()
        name: str | None = type_name
        while name is not None and name != head_type and name not in seen:
            seen.add(name)
            method, name = self._derivation(types[name]) if name in types else ("restriction", None)
            used.add(method)
            if name in types and str(types[name].node.tag).endswith("complexType"):
                barred.update(blocked(types[name]))
        return not barred.isdisjoint(used)

    def _derivation(self, at: Declaration) -> tuple[str, str | None]:
        """How a type is made, and from which."""
        holders = (node for kind, node in children(at.node) if kind.endswith("Content"))
        for kind, node in children(next(holders, at.node)):
            if kind in ("extension", "restriction") and (base := node.get("base")):
                return kind, self._library.find("type", base, Declaration(node, at.origin))
        return "restriction", None
