"""Which properties a direction lacks: `readOnly` ones in requests, `writeOnly` in responses."""

from typing import NamedTuple

from wirebench_core.model.findings import Direction
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.openapi.documents import Documents, Node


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
            parts = self.parts(node)
            members = [member for part in parts for member in self.properties(part).members()]
            fields = self._fields[id(node.value)] = Fields(
                frozenset(member.key for member in members),
                frozenset(name for part in parts for name in part.texts("required")),
                frozenset(member.key for member in members if self._is_hidden(member)),
            )
            self.hides_anything |= bool(fields.hidden)
        return self._fields[id(node.value)]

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
