"""The fixed tools: one for each verb that has a tool name."""

from functools import partial
from typing import Any, get_origin

import msgspec

from wirebench_core.model.arguments import offered_fields
from wirebench_core.model.contract import Schema
from wirebench_core.model.verb import InputField, Tool, Verb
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
    fields = offered_fields(verb.input, bench.gates)
    return Tool(
        name=name,
        description=" ".join(verb.description.split()),
        input_schema=_schema(list(fields.values())),
        verb=verb.command,
        arguments=partial(_unquoted, fields),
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


def _unquoted(fields: dict[str, InputField], arguments: JsonObject) -> JsonObject:
    """Read the objects and lists that some clients send as JSON text."""
    read = dict(arguments)
    for key, value in arguments.items():
        if isinstance(value, str) and key in fields:
            if fields[key].type == tuple[str, ...]:
                read[key] = as_list(value)
            elif get_origin(fields[key].type) in (dict, list, tuple):
                read[key] = jsontext.parse_or_text(value)
    return read


def as_list(text: str) -> Json:
    """A list of texts that came as JSON text, or as its one item."""
    value = jsontext.parse_or_text(text)
    return value if isinstance(value, list) else [text]
