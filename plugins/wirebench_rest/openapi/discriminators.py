"""Which schema each value of a `discriminator` property names."""

from functools import cached_property
from typing import NamedTuple

from wirebench_rest.openapi.documents import Documents, Node, file_name
from wirebench_rest.openapi.visibility import Visibility


class Family(NamedTuple):
    property: str
    members: dict[str, Node]
    is_closed: bool
    """The contract spells out each value, so that any other is wrong."""


def union_of(node: Node) -> Node | None:
    return next((node[keyword] for keyword in ("oneOf", "anyOf") if keyword in node), None)


def name_of(node: Node) -> str:
    """What a schema is called: its key, or the name of the file that it fills."""
    return node.key or file_name(node.file.document.location).rsplit(".", 1)[0]


class Discriminators:
    def __init__(self, documents: Documents, visibility: Visibility) -> None:
        self._documents = documents
        self._visibility = visibility
        self._families: dict[int, Family | None] = {}

    def family(self, node: Node) -> Family | None:
        """The branches of a union, or else the schemas that extend this one."""
        if "discriminator" not in node and "oneOf" not in node:
            return None
        if id(node.value) not in self._families:
            self._families[id(node.value)] = self._family(node)
        return self._families[id(node.value)]

    def _family(self, node: Node) -> Family | None:
        holder = node if "discriminator" in node else self._shared_parent(node)
        discriminator = holder["discriminator"]
        name = discriminator.text("propertyName") or holder.text("discriminator")
        if not name:
            return None
        union = union_of(node)
        branches = union.items() if union else self._extensions.get(id(node.value), [])
        candidates = [self._documents.resolved(branch) for branch in branches]
        if not all(self._is_text(candidate, name) for candidate in (node, *candidates)):
            return None
        members = self._explicit(discriminator["mapping"])
        if holder is not node:
            offered = {id(candidate.value) for candidate in candidates}
            members = {key: members[key] for key in members if id(members[key].value) in offered}
        mapped = {id(member.value) for member in members.values()}
        is_closed = union is not None and "defaultMapping" not in discriminator
        for branch, candidate in zip(branches, candidates, strict=True):
            if id(candidate.value) in mapped:
                continue
            values = self._own_values(candidate, name)
            is_named = union is None or branch.reference is not None
            # Several values are an inherited list of every subtype, which tells nothing.
            is_closed = is_closed and is_named and len(values) == 1
            if is_named:
                members.setdefault(values[0] if len(values) == 1 else name_of(candidate), candidate)
        return Family(name, members, is_closed) if members else None

    def _shared_parent(self, node: Node) -> Node:
        """The schema whose discriminator every branch inherits; the union itself if none."""
        lineages = [self._visibility.parts(branch) for branch in node["oneOf"].items()]
        for parent in lineages[0] if len(lineages) > 1 else ():
            if "discriminator" in parent and all(
                any(part.value is parent.value for part in parts) for parts in lineages
            ):
                return parent
        return node

    def _explicit(self, mapping: Node) -> dict[str, Node]:
        members = {}
        for entry in mapping.members():
            if isinstance(name := entry.value, str):
                target = self._by_name.get(name) or self._documents.target(entry, name)
                if target is not None:
                    members[entry.key] = self._documents.resolved(target)
        return members

    def _declarations(self, node: Node, name: str) -> list[Node]:
        """Each schema that applies to one property."""
        properties = map(self._visibility.properties, self._visibility.parts(node))
        declared = [holder[name] for holder in properties if name in holder]
        return [part for field in declared for part in self._visibility.parts(field)]

    def _is_text(self, node: Node, name: str) -> bool:
        """Whether a message has the property, as a string, which is all that a mapping can name."""
        types = [field.get("type") for field in self._declarations(node, name)]
        is_other = any(kind in ("boolean", "integer", "number") for kind in types)
        return not is_other and name not in self._visibility.fields(node).hidden

    def _own_values(self, node: Node, name: str) -> list[str]:
        named = node.texts("x-discriminator-value") or node.texts("x-ms-discriminator-value")
        limits = (
            field.texts("const") or field.texts("enum") for field in self._declarations(node, name)
        )
        return named or min(filter(None, limits), key=len, default=[])

    @cached_property
    def _by_name(self) -> dict[str, Node]:
        return {schema.key: schema for schema in self._documents.schemas()}

    @cached_property
    def _extensions(self) -> dict[int, list[Node]]:
        extensions: dict[int, list[Node]] = {}
        for schema in map(self._documents.resolved, self._by_name.values()):
            for part in self._visibility.parts(schema)[1:]:
                extensions.setdefault(id(part.value), []).append(schema)
        return extensions
