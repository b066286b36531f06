"""What composed schemas amount to: the properties of each direction, and named subtypes."""

from functools import cached_property
from typing import NamedTuple

from wirebench_core.model.findings import Direction
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.openapi.documents import Documents, Node, file_name


class Fields(NamedTuple):
    """The property names of a schema, and of all that it is composed of."""

    declared: frozenset[str]
    required: frozenset[str]
    hidden: frozenset[str]


class Visibility:
    def __init__(self, documents: Documents, direction: Direction) -> None:
        self.hides_anything = False
        self._documents = documents
        self._flag = "readOnly" if direction == "request" else "writeOnly"
        self._fields: dict[int, Fields] = {}
        self._parts: dict[int, list[Node]] = {}

    def fields(self, node: Node) -> Fields:
        if id(node.value) not in self._fields:
            parts, members = self.parts(node), self.members(node)
            fields = self._fields[id(node.value)] = Fields(
                frozenset(member.key for member in members),
                frozenset(name for part in parts for name in part.texts("required")),
                frozenset(member.key for member in members if self._is_hidden(member)),
            )
            self.hides_anything |= bool(fields.hidden)
        return self._fields[id(node.value)]

    def members(self, node: Node) -> list[Node]:
        """The properties of a schema, and of all that it includes."""
        return [member for part in self.parts(node) for member in self.properties(part).members()]

    def properties(self, node: Node) -> Node:
        return self._documents.resolved(node["properties"])

    def parts(self, node: Node) -> list[Node]:
        """A schema, and each that it includes through `$ref` and `allOf`."""
        if "$ref" not in node and "allOf" not in node:
            return [node]
        if id(node.value) not in self._parts:
            self._parts[id(node.value)] = self._reached(node, ("allOf",))
        return self._parts[id(node.value)]

    def pruned(self, example: Json, node: Node, hidden: frozenset[str] = frozenset()) -> Json:
        """An example without the properties that this direction lacks."""
        if not self.hides_anything or not isinstance(example, dict | list):
            return example
        shapes = self._reached(node, ("allOf", "anyOf", "oneOf"))
        if isinstance(example, list):
            items = next((shape["items"] for shape in shapes if "items" in shape), None)
            return [self.pruned(item, items) for item in example] if items else example
        members: dict[str, Node] = {}
        for shape in shapes:
            hidden |= self.fields(shape).hidden
            members |= {member.key: member for member in self.properties(shape).members()}
        return {
            name: self.pruned(value, members[name]) if name in members else value
            for name, value in example.items()
            if name not in hidden
        }

    def _is_hidden(self, member: Node) -> bool:
        """The outermost schema that has the flag decides."""
        flags = (part.value[self._flag] for part in self.parts(member) if self._flag in part)
        return next(flags, None) is True

    def _reached(self, node: Node, keywords: tuple[str, ...]) -> list[Node]:
        reached = [node]
        seen = {id(node.value)}
        for part in reached:
            inner = [branch for key in keywords if key in part for branch in part[key].items()]
            if part.reference and (target := self._documents.target(part, part.reference)):
                inner.append(target)
            reached += [branch for branch in inner if id(branch.value) not in seen]
            seen.update(id(branch.value) for branch in inner)
        return reached


class Family(NamedTuple):
    property: str
    members: dict[str, Node]
    is_closed: bool
    """The contract spells out each value, so that any other is wrong."""


def union_of(node: Node) -> Node | None:
    return next((node[keyword] for keyword in ("oneOf", "anyOf") if keyword in node), None)


def schema_name(node: Node) -> str:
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
                members.setdefault(
                    values[0] if len(values) == 1 else schema_name(candidate), candidate
                )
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
