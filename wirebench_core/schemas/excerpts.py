"""Fits a schema within a limit for a reader, and finds the parts that were left out."""

from collections.abc import Iterator
from decimal import Decimal

from wirebench_core.errors import UsageError, near_names
from wirebench_core.schemas.bundle import bundle
from wirebench_core.schemas.keywords import Definitions, Schema, Subschema, name_of
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.schemas.tool_shapes import shape_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

__all__ = ["outline", "part_at", "size", "within"]

_LEFT_OUT: Schema = {"$comment": "left out"}
_DATA = ("const", "default", "enum", "example", "examples")
_BY_NAME = ("$defs", "dependentSchemas", "patternProperties", "properties")
_OUTLINES = ((4, True), (3, True), (2, True), (2, False), (1, True), (1, False))
"""From the fullest down: how many levels of fields, and whether each has its type."""


def size(value: object) -> int:
    return len(jsontext.dump(value))


def within(schema: Schema, definitions: Definitions, limit: int) -> tuple[Schema, bool]:
    """A valid, self-contained schema in about `limit` characters, and whether it was cut."""
    whole: Schema = _portable(bundle(schema, definitions))
    if size(whole) <= limit:
        return whole, False
    schema = _portable(schema)
    shown = _stand_ins(schema)
    room = limit - size({**schema, "$defs": shown})
    if room < 0:
        top = tool_schema({"properties": {"it": schema}}, definitions, budget=limit)
        return top["properties"].get("it", _LEFT_OUT), True
    # A bundle holds its definitions in order of distance, and the nearest matter most.
    for name, definition in whole["$defs"].items():
        if name in shown:
            reached = {key: _LEFT_OUT for key in _stand_ins(definition) if key not in shown}
            if (cost := size([definition, reached])) <= room:
                shown |= {**reached, name: definition}
                room -= cost
    return {**schema, "$defs": shown}, True


def _portable(node: Json) -> Json:
    """A result writes a number that a double would alter as a string, which no bound may be.

    So such a keyword moves, with its exact value, to a comment.
    """
    if isinstance(node, list):
        return [_portable(each) for each in node]
    if not isinstance(node, dict):
        return node
    kept, moved = {}, []
    for key, value in node.items():
        if key in _BY_NAME and isinstance(value, dict):
            kept[key] = {name: _portable(member) for name, member in value.items()}
        elif key not in _DATA and not isinstance(value, int | Decimal):
            kept[key] = _portable(value)
        elif jsontext.portable({key: value}) == jsontext.encode({key: value}):
            kept[key] = value
        else:
            moved.append(f"{key}: {jsontext.dump(value)}")
    return {**kept, "$comment": ", ".join(moved)} if moved else kept


def outline(schema: Schema, definitions: Definitions, limit: int) -> str:
    """The names in a value, as in `{id: integer, tags: [string]}`, in `limit` characters."""
    text = ""
    for levels, with_types in _OUTLINES:
        text = ""
        for piece in _pieces(schema, definitions, levels, with_types, 0):
            if len(text := text + piece) > limit:
                break
        else:
            return text
    return text[: max(limit - 5, 0)].rpartition(", ")[0] + ", ..."


def _pieces(
    schema: Subschema, definitions: Definitions, levels: int, with_types: bool, wrappers: int
) -> Iterator[str]:
    """`wrappers` counts the lists and unions around it, which may hold themselves."""
    flat = shape_of(schema, definitions).flat
    types = [name for name in flat["type"] if name != "null"]
    if fields := flat.get("properties"):
        yield "{" if levels else "{..."
        for at, (name, member) in enumerate(fields.items() if levels else ()):
            yield ", " * bool(at) + name
            inside = _pieces(member, definitions, levels - 1, with_types, 0)
            if first := next(inside):
                yield f": {first}"
                yield from inside
        yield "}"
    elif types == ["array"] and wrappers < len(_OUTLINES):
        yield "["
        yield from _pieces(flat.get("items", {}), definitions, levels, with_types, wrappers + 1)
        yield "]"
    elif flat.get("anyOf") and levels and with_types and not wrappers:
        for at, branch in enumerate(flat["anyOf"]):
            yield " | " if at else "("
            yield from _pieces(branch, definitions, levels, with_types, wrappers + 1)
        yield ")"
    else:
        yield ("|".join(types) if 0 < len(types) < 4 else "any") * with_types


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
