"""Argument names that every MCP client takes, and the way back to the contract's own."""

import re
from collections.abc import Collection, Iterable

from wirebench_core.errors import UsageError
from wirebench_core.schemas.keywords import ANY_CASE, UNLISTED, Schema
from wirebench_core.toolbox.jsontext import JsonObject

__all__ = ["own_spellings", "safe_names"]

_LENGTH = 64
_SAFE = re.compile(rf"[a-zA-Z0-9_.-]{{1,{_LENGTH}}}")
_UNSAFE_RUN = re.compile(r"[^a-zA-Z0-9_.-]+")
_SIGNS = {"<=": "_lte", ">=": "_gte", "!=": "_ne", "<": "_lt", ">": "_gt"}
_SIGN = re.compile("|".join(_SIGNS))


def safe_names(names: Collection[str]) -> dict[str, str]:
    """Map each name that cannot be a tool's argument to a distinct one that can."""
    taken = set(names)
    renamed = {}
    for name in sorted(name for name in names if not _SAFE.fullmatch(name)):
        worded = _SIGN.sub(lambda sign: _SIGNS[sign[0]], name)
        stem = _UNSAFE_RUN.sub("_", worded).strip("_") or "argument"
        safe = stem[:_LENGTH]
        number = 1
        while safe in taken:
            number += 1
            safe = f"{stem[: _LENGTH - 1 - len(str(number))]}_{number}"
        taken.add(safe)
        renamed[name] = safe
    return renamed


def with_unlisted(schema: Schema) -> Schema:
    """The schema, with the members that it takes without showing them."""
    if UNLISTED not in schema:
        return schema
    properties = dict(schema["properties"])
    for name, members in schema[UNLISTED].items():
        holder = properties.get(name, {"type": "object", "additionalProperties": False})
        added = {member: {"type": "string"} for member in members}
        properties[name] = {ANY_CASE: name not in properties, **holder}
        properties[name]["properties"] = holder.get("properties", {}) | added
    return {**schema, "properties": properties}


def with_own_names(arguments: JsonObject, schema: Schema) -> JsonObject:
    """The arguments under the schema's names: as before a tool renamed them, and in its case."""
    properties = schema.get("properties", {})
    if arguments.keys() <= properties.keys():
        renamed = dict(arguments)
    else:
        renamed = _renamed(arguments, {safe: own for own, safe in safe_names(properties).items()})
    for name, value in renamed.items():
        member = properties.get(name)
        if isinstance(value, dict) and isinstance(member, dict) and member.get(ANY_CASE):
            renamed[name] = _renamed(value, own_spellings(value, member["properties"]))
    return renamed


def own_spellings(names: Iterable[str], own_names: Iterable[str]) -> dict[str, str]:
    """Map each name to the own name that differs from it only in case, if there is one."""
    own = {name.lower(): name for name in own_names}
    return {name: own[name.lower()] for name in names if name.lower() in own}


def _renamed(members: JsonObject, own_names: dict[str, str]) -> JsonObject:
    given_as: dict[str, str] = {}
    for name in members:
        if (first := given_as.setdefault(own_names.get(name, name), name)) != name:
            raise UsageError(
                "invalid-input", f"'{first}' and '{name}' are the same argument. Give only one."
            )
    return {own: members[name] for own, name in given_as.items()}
