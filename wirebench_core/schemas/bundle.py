"""Make a schema self-contained."""

from wirebench_core.schemas.keywords import (
    SUBTYPES,
    Definitions,
    Schema,
    Subschema,
    name_of,
    subschemas,
    well_formed,
)
from wirebench_core.schemas.subtypes import Subtypes

__all__ = ["bundle"]


def bundle(schema: Schema, definitions: Definitions) -> Schema:
    """Return the schema with every definition that it reaches under `$defs`."""
    reached: dict[str, Schema] = {}
    pending: list[Subschema] = [schema]
    for found in pending:
        current = well_formed(found)
        pending.extend(subschemas(current))
        references = [current["$ref"]] if "$ref" in current else []
        if SUBTYPES in current:
            references += Subtypes.of(current).references()
        for name in map(name_of, references):
            if name not in reached:
                reached[name] = definitions.get(name, {})
                pending.append(reached[name])
    return {**schema, "$defs": reached} if reached else schema
