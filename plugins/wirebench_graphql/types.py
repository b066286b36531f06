"""A contract's `parts`: each named type as introspection describes it, and their JSON Schemas."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from wirebench_core.model.contract import Schema
from wirebench_core.toolbox.jsontext import Json, JsonObject

Types: TypeAlias = Mapping[str, Json]

HEAD = "__schema"
"""The part that holds the names of the root types, and the directives."""
TYPENAME = "__typename"

_SCALARS: dict[str, Schema] = {
    "Int": {"type": "integer", "minimum": -(2**31), "maximum": 2**31 - 1},
    "Float": {"type": "number"},
    "String": {"type": "string"},
    "Boolean": {"type": "boolean"},
    "ID": {"type": ["string", "integer"]},
}
_EXAMPLES: dict[str, Json] = {
    "datetime": "2024-01-15T09:30:00Z",
    "date": "2024-01-15",
    "time": "09:30:00",
    "uuid": "3fa85f64-5717-4562-b3fc-2c963f66afa6",
    "url": "https://example.com/",
    "uri": "https://example.com/",
    "decimal": "1.5",
    "bigint": "1",
    "json": {},
    "jsonobject": {},
}
"""For the usual custom scalars. A schema says nothing of their form, so nothing is enforced."""


def named(reference: JsonObject) -> JsonObject:
    """The type inside any lists and non-nulls."""
    while reference.get("ofType"):
        reference = reference["ofType"]
    return reference


def spelled(reference: JsonObject) -> str:
    """As in `[ID!]!`."""
    if reference["kind"] == "NON_NULL":
        return spelled(reference["ofType"]) + "!"
    return f"[{spelled(reference['ofType'])}]" if reference["kind"] == "LIST" else reference["name"]


def is_leaf(field: JsonObject) -> bool:
    return named(field["type"])["kind"] in ("SCALAR", "ENUM")


def is_required(argument: JsonObject) -> bool:
    return argument["type"]["kind"] == "NON_NULL" and argument.get("defaultValue") is None


def fields_of(types: Types, name: str) -> dict[str, JsonObject]:
    return {field["name"]: field for field in types[name].get("fields") or ()}


def possible_names(described: JsonObject) -> list[str]:
    return [each["name"] for each in described.get("possibleTypes") or ()]


def ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def schema_of(reference: JsonObject) -> Schema:
    is_nullable = reference["kind"] != "NON_NULL"
    inner = reference if is_nullable else reference["ofType"]
    if inner["kind"] == "LIST":
        schema: Schema = {"type": "array", "items": schema_of(inner["ofType"])}
    else:
        schema = _SCALARS.get(inner["name"]) or ref(inner["name"])
    if not is_nullable:
        return schema
    if own := schema.get("type"):
        return schema | {"type": [*([own] if isinstance(own, str) else own), "null"]}
    return {"anyOf": [schema, {"type": "null"}]}


def input_schema(arguments: Iterable[JsonObject]) -> Schema:
    """Of a field's arguments, or of the fields of an input type."""
    by_name = {each["name"]: each for each in arguments}
    return {
        "type": "object",
        "properties": {name: _member(each) for name, each in by_name.items()},
        "required": [name for name, each in by_name.items() if is_required(each)],
        "additionalProperties": False,
    }


def definition_of(described: JsonObject) -> Schema | None:
    """None for a built-in type. No field of an output is required, as a document picks them."""
    name, kind = described["name"], described["kind"]
    if name in _SCALARS or name.startswith("__"):
        return None
    schema: Schema
    if kind == "SCALAR":
        schema = {"examples": [_EXAMPLES.get(name.lower(), "string")]}
    elif kind == "ENUM":
        schema = {"type": "string", "enum": [each["name"] for each in described["enumValues"]]}
    elif described.get("isOneOf"):
        fields = described["inputFields"]
        schema = input_schema(
            each | {"type": {"kind": "NON_NULL", "ofType": each["type"]}} for each in fields
        )
        schema |= {"required": [], "minProperties": 1, "maxProperties": 1}
    elif kind == "INPUT_OBJECT":
        schema = input_schema(described["inputFields"])
    else:
        properties = {each["name"]: _member(each) for each in described.get("fields") or ()}
        properties[TYPENAME] = {"type": "string", "enum": possible_names(described) or [name]}
        schema = {"type": "object", "properties": properties}
    return schema | _said_of(described)


def _member(member: JsonObject) -> Schema:
    return schema_of(member["type"]) | _said_of(member)


def _said_of(member: JsonObject) -> Schema:
    said = {"description": member.get("description"), "deprecated": member.get("isDeprecated")}
    default = {"default": member["default"]} if member.get("default") is not None else {}
    return {key: value for key, value in said.items() if value} | default
