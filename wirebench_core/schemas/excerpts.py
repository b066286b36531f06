"""Fits a schema within a limit for a reader, and finds the parts that were left out."""

from wirebench_core.errors import UsageError, near_names
from wirebench_core.schemas.bundle import bundle
from wirebench_core.schemas.keywords import Definitions, Schema, name_of
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

__all__ = ["part_at", "size", "within"]

_LEFT_OUT: Schema = {"$comment": "left out"}


def size(value: object) -> int:
    return len(jsontext.dump(value))


def within(schema: Schema, definitions: Definitions, limit: int) -> tuple[Schema, bool]:
    """A valid, self-contained schema in about `limit` characters, and whether it was cut."""
    whole = bundle(schema, definitions)
    if size(whole) <= limit:
        return whole, False
    shown = _stand_ins(schema)
    room = limit - size({**schema, "$defs": shown})
    if room < 0:
        outline = tool_schema({"properties": {"it": schema}}, definitions, budget=limit)
        return outline["properties"].get("it", _LEFT_OUT), True
    # A bundle holds its definitions in order of distance, and the nearest matter most.
    for name, definition in whole["$defs"].items():
        if name in shown:
            reached = {key: _LEFT_OUT for key in _stand_ins(definition) if key not in shown}
            if (cost := size([definition, reached])) <= room:
                shown |= {**reached, name: definition}
                room -= cost
    return {**schema, "$defs": shown}, True


def _stand_ins(schema: Schema) -> dict[str, Schema]:
    """For each definition that a schema itself refers to."""
    return dict.fromkeys(bundle(schema, {}).get("$defs", ()), _LEFT_OUT)


def part_at(pointer: str, roots: dict[str, Schema], definitions: Definitions) -> Schema:
    """The schema at a pointer that starts with a root's key or a definition's name."""
    path = pointer.rpartition("$defs/")[2].strip("#/")
    first, *steps = map(jsontext.unescape_key, path.split("/"))
    found: Json = roots.get(first, definitions.get(first))
    if found is None:
        raise _no_part(pointer, near_names(first, [*roots, *definitions]))
    for step in steps:
        members = _members(found, definitions)
        if step not in members:
            raise _no_part(pointer, near_names(step, members))
        found = members[step]
    if not isinstance(found, dict):
        raise _no_part(pointer, "")
    return found


def _members(node: Json, definitions: Definitions) -> dict[str, Json]:
    """An outline writes references out, so a pointer may pass through one."""
    if isinstance(node, list):
        return {str(index): item for index, item in enumerate(node)}
    if not isinstance(node, dict):
        return {}
    referred = definitions.get(name_of(str(node.get("$ref"))), {})
    return {**referred, **node}


def _no_part(pointer: str, hint: str) -> UsageError:
    advice = " Give a name from $defs, or a pointer such as /inputSchema/properties/body."
    return UsageError("invalid-input", f"There is no schema at '{pointer}'.{hint or advice}")
