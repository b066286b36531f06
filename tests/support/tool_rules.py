"""The rules that every MCP tool's input schema must meet, checked with none of our own code."""

import json
import re

from jsonschema import Draft202012Validator

_MAX_BYTES = 16_000
_ARGUMENT_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_OLD_OR_LINKED = ("$ref", "$defs", "$dynamicRef", "definitions", "nullable", "discriminator")
_META = Draft202012Validator(
    Draft202012Validator.META_SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER
)


def violations(tool_schema):
    """Every rule that the schema breaks, in words; empty if it breaks none."""
    try:
        text = json.dumps(tool_schema, allow_nan=False, separators=(",", ":"), ensure_ascii=False)
    except (TypeError, ValueError) as error:
        return [f"is not plain JSON: {error}"]
    found = [f"{e.json_path} is not 2020-12: {e.message}" for e in _META.iter_errors(tool_schema)]
    if found:
        return found
    if len(text.encode()) > _MAX_BYTES:
        found.append(f"has {len(text.encode())} bytes")
    if tool_schema.get("type") != "object" or "properties" not in tool_schema:
        found.append("the root is not an object with properties")
    found += [
        f"the root has {key}"
        for key in ("anyOf", "oneOf", "allOf", "not", "enum")
        if key in tool_schema
    ]
    found += [
        f"the argument name {name!r} is not allowed"
        for name in tool_schema.get("properties", {})
        if not _ARGUMENT_NAME.fullmatch(name)
    ]
    return found + list(_inner_violations(tool_schema, ""))


def _inner_violations(schema, where):
    if not isinstance(schema, dict):
        return
    yield from (f"{where}/ has {key}" for key in _OLD_OR_LINKED if key in schema)
    types = schema.get("type", [])
    if "array" in types and "items" not in schema:
        yield f"{where}/ is an array without items"
    if types == "object" and "properties" not in schema:
        yield f"{where}/ is an object without properties"
    for name, member in schema.get("properties", {}).items():
        if not isinstance(member, dict) or "type" not in member:
            yield f"{where}/{name} has no type"
        yield from _inner_violations(member, f"{where}/{name}")
    for key in ("items", "additionalProperties", "not", "if", "then", "else", "contains"):
        yield from _inner_violations(schema.get(key), f"{where}/{key}")
    for key in ("anyOf", "oneOf", "allOf", "prefixItems"):
        for index, member in enumerate(schema.get(key, [])):
            yield from _inner_violations(member, f"{where}/{key}/{index}")
