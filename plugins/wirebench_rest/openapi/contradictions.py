"""Finds schemas that, taken literally, would refuse the values that their authors meant."""

from itertools import permutations

from wirebench_core.schemas.keywords import constraints
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.openapi.composition import Visibility, union_of
from wirebench_rest.openapi.documents import Node

_BRANCHES_COMPARED = 32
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


def has_overlap(visibility: Visibility, node: Node) -> bool:
    """Whether one branch of a `oneOf` allows all the values that another describes.

    Authors write `oneOf` for "one of these kinds". They forget that objects are open, and that a
    `format` tells no two strings apart.
    """
    branches = node["oneOf"].items()[:_BRANCHES_COMPARED]
    return any(
        _covers_scalars(visibility, *pair) or _covers_objects(visibility, *pair)
        for pair in permutations(branches, 2)
    )


def _covers_scalars(visibility: Visibility, wide: Node, narrow: Node) -> bool:
    def types(node: Node) -> set[str]:
        return {name for part in visibility.parts(node) for name in part.texts("type")}

    is_bare = all(
        constraints(part.value).keys() <= {"$ref", "allOf", "format", "type"}
        for part in visibility.parts(wide)
    )
    covered = {inner for name in types(wide) for inner in _SCALARS.get(name, ())}
    return is_bare and not covered.isdisjoint(types(narrow))


def _covers_objects(visibility: Visibility, wide: Node, narrow: Node) -> bool:
    outer, inner = visibility.fields(wide), visibility.fields(narrow)
    if not (outer.declared and inner.declared and outer.required <= inner.required):
        return False
    for part in visibility.parts(wide):
        is_closed = any(part.get(keyword) not in (None, True, {}) for keyword in _CLOSING)
        if is_closed or any(keyword in part for keyword in _SELECTIVE):
            return False
    ours, theirs = _outlines(visibility, wide), _outlines(visibility, narrow)
    return all(ours[name] == theirs[name] for name in ours.keys() & theirs.keys())


def _outlines(visibility: Visibility, node: Node) -> dict[str, list[Json]]:
    """By property, what could tell one branch from another."""
    return {
        member.key: [
            part.get(key) for part in visibility.parts(member) for key in _TELLING if key in part
        ]
        for member in visibility.members(node)
    }
