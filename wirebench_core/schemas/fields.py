"""Find what a schema says of the fields at some place in a value, to word a problem there."""

from collections.abc import Iterator, Sequence

from wirebench_core.schemas.keywords import SUBTYPES, UNIONS, Definitions, Schema, Subschema
from wirebench_core.schemas.merge import flatten
from wirebench_core.schemas.subtypes import Subtypes
from wirebench_core.toolbox.jsontext import Json


def shapes_at(
    schema: Schema, definitions: Definitions, value: Json, path: Sequence[str | int]
) -> list[Schema]:
    """The flattened schemas that may apply to the part of a value at `path`."""
    schemas: list[Subschema] = [schema]
    for step in path:
        shapes = _shapes(schemas, definitions, value)
        if isinstance(value, dict):
            step = str(step)
            schemas = [
                shape.get("properties", {}).get(step, shape.get("additionalProperties", True))
                for shape in shapes
            ]
        else:
            schemas = [shape.get("items", True) for shape in shapes]
        value = value[step]
    return list(_shapes(schemas, definitions, value))


def _shapes(schemas: list[Subschema], definitions: Definitions, value: Json) -> Iterator[Schema]:
    """The schemas, and every branch of their unions that may apply to the value."""
    seen = set()
    pending = list(schemas)
    for schema in pending:
        flat, names = flatten(schema, definitions)
        if names and names in seen:
            continue
        seen.add(names)
        yield flat
        pending += flat.get("allOf", ())
        if SUBTYPES in flat and (reference := Subtypes.of(flat).reference_for(value)):
            pending.append({"$ref": reference})
        else:
            pending += [branch for keyword in UNIONS for branch in flat.get(keyword, ())]
