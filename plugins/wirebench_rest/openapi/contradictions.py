"""Finds schemas that, taken literally, would refuse the values that their authors meant."""

from collections import Counter
from itertools import permutations
from typing import NamedTuple, Self

from wirebench_core.schemas.keywords import constraints
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.openapi.composition import Visibility, union_of
from wirebench_rest.openapi.documents import Node

_BRANCHES_COMPARED = 500
_SELECTIVE = frozenset({"anyOf", "const", "enum", "if", "maxProperties", "not", "oneOf"})
_SCALARS = {"string": ("string",), "integer": ("integer",), "number": ("number", "integer")}
_TELLING = ("type", "const", "enum", "pattern")
_CLOSING = ("additionalProperties", "unevaluatedProperties")


def forbidden_yet_required(visibility: Visibility, node: Node) -> frozenset[str]:
    """The required properties that the object's own `additionalProperties: false` forbids.

    Generators write this whenever they close each class of a hierarchy.
    """
    closed = [
        part
        for part in visibility.parts(node)
        if part.get("additionalProperties") is False and "patternProperties" not in part
    ]
    if not closed:
        return frozenset()
    union = union_of(node)
    own = visibility.fields(node)
    branches = [visibility.fields(branch) for branch in union.items()] if union else []
    demands = [own.required | (part.required - part.hidden) for part in branches] or [own.required]
    for part in closed:
        allowed = own.hidden.union(member.key for member in visibility.properties(part).members())
        if all(demand - allowed for demand in demands):
            return demands[0] - allowed
    return frozenset()


def has_overlap(visibility: Visibility, node: Node) -> bool | None:
    """Whether one branch of a `oneOf` allows all the values that another describes.

    Authors write `oneOf` for "one of these kinds". They forget that objects are open, and that a
    `format` tells no two strings apart. None if there are too many objects to tell.
    """
    branches = node["oneOf"].items()
    if _scalars_overlap(visibility, branches):
        return True
    objects = [branch for branch in branches if visibility.fields(branch).declared]
    shapes = [_Shape.of(visibility, branch) for branch in objects[:_BRANCHES_COMPARED]]
    if any(wide.covers(narrow) for wide, narrow in permutations(shapes, 2)):
        return True
    return None if len(objects) > _BRANCHES_COMPARED else False


def _scalars_overlap(visibility: Visibility, branches: list[Node]) -> bool:
    parts = list(map(visibility.parts, branches))
    types = [{name for part in own for name in part.texts("type")} for own in parts]
    counts = Counter(name for names in types for name in names)
    for own, names in zip(parts, types, strict=True):
        covered = (inner for name in names for inner in _SCALARS.get(name, ()))
        if any(counts[name] > (name in names) for name in covered) and all(
            constraints(part.value).keys() <= {"$ref", "allOf", "format", "type"} for part in own
        ):
            return True
    return False


class _Shape(NamedTuple):
    """A branch that is an object."""

    is_open: bool
    required: frozenset[str]
    outlines: dict[str, list[Json]]
    """By property, what could tell one branch from another."""

    @classmethod
    def of(cls, visibility: Visibility, node: Node) -> Self:
        is_choosy = any(
            any(part.get(keyword) not in (None, True, {}) for keyword in _CLOSING)
            or any(keyword in part for keyword in _SELECTIVE)
            for part in visibility.parts(node)
        )
        outlines = {
            member.key: [
                part.get(key)
                for part in visibility.parts(member)
                for key in _TELLING
                if key in part
            ]
            for member in visibility.members(node)
        }
        return cls(not is_choosy, visibility.fields(node).required, outlines)

    def covers(self, other: "_Shape") -> bool:
        return (
            self.is_open
            and self.required <= other.required
            and all(other.outlines.get(name, it) == it for name, it in self.outlines.items())
        )
