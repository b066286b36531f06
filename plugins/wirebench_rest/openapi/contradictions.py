"""Finds objects that require a property which their own `additionalProperties: false` forbids.

Generators write this whenever they close each class of a hierarchy. Taken literally, no value
would fit, and the operation could not be called at all.
"""

from wirebench_rest.openapi.discriminators import union_of
from wirebench_rest.openapi.documents import Node
from wirebench_rest.openapi.visibility import Visibility


def forbidden_yet_required(visibility: Visibility, node: Node) -> frozenset[str]:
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
    demands = [own.required | (each.required - each.hidden) for each in branches] or [own.required]
    for part in closed:
        allowed = own.hidden.union(member.key for member in visibility.properties(part).members())
        if all(demand - allowed for demand in demands):
            return demands[0] - allowed
    return frozenset()
