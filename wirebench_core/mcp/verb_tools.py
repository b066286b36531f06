"""The fixed tools: one for each verb that has a tool name."""

from functools import partial
from typing import Any, get_origin

import msgspec

from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.contract import Schema
from wirebench_core.model.verb import InputField, Tool, Verb, input_fields
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench


def verb_tools(bench: Workbench) -> list[Tool]:
    return [
        _tool(bench, verb, verb.tool)
        for verb in bench.plugins.verbs()
        if verb.tool and (verb.listed is None or verb.listed(bench))
    ]


def _tool(bench: Workbench, verb: Verb[Any, Any], name: str) -> Tool:
    fields = {field.key: field for field in input_fields(verb.input) if field.only != "terminal"}
    return Tool(
        name=name,
        description=" ".join(verb.description.split()),
        input_schema=_schema(list(fields.values())),
        verb=verb.command,
        arguments=partial(_accepted, name, fields),
        read_only=verb.read_only or (verb.gate == "send" and bench.gates.read_only),
    )


def _schema(fields: list[InputField]) -> Schema:
    schemas, definitions = msgspec.json.schema_components([field.type for field in fields])
    root = {
        "properties": {
            field.key: {**schema, "description": field.description}
            for field, schema in zip(fields, schemas, strict=True)
        },
        "required": [field.key for field in fields if field.required],
        "additionalProperties": False,
    }
    return tool_schema(root, definitions)


def _accepted(tool: str, fields: dict[str, InputField], arguments: JsonObject) -> JsonObject:
    """To an agent, a field that is only for the terminal does not exist."""
    for key in arguments.keys() - fields.keys():
        hint = near_names(key, fields) or f" It takes: {', '.join(fields) or 'none'}."
        raise UsageError("invalid-input", f"The tool '{tool}' has no argument '{key}'.{hint}")
    return {key: _unquoted(fields[key], value) for key, value in arguments.items()}


def _unquoted(field: InputField, value: Json) -> Json:
    """Some clients send an object or a list as JSON text."""
    if isinstance(value, str) and get_origin(field.type) in (dict, list, tuple):
        return jsontext.parse_or_text(value)
    return value
