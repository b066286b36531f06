"""The contract tools: one for each operation, all of which run the verb `call`."""

from functools import partial
from textwrap import shorten

from wirebench_core.contracts.catalog import Listed, Target
from wirebench_core.errors import WirebenchError
from wirebench_core.model.contract import Schema
from wirebench_core.model.verb import Tool
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox.identifiers import option_name
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_mcp.verb_tools import as_list

_DESCRIPTION_CHARACTERS = 800
_ENVIRONMENTS_NAMED = 8
_OPTIONS: dict[str, Schema] = {
    "select": {"type": "string", "description": "A JSONPath or XPath: return only its matches."},
    "fields": {"type": "array", "items": {"type": "string"}},
    "pages": {"type": "integer"},
    "saveTo": {"type": "string"},
    "overwrite": {"type": "boolean"},
    "unchecked": {"type": "boolean"},
    "verbose": {"type": "boolean"},
}
"""Those of `call`, whose tool describes them: a hundred tools would each repeat the words."""


def operation_tools(bench: Workbench, operations: list[Listed]) -> list[Tool]:
    options = {"environment": _environment_schema(bench), **_OPTIONS}
    return [
        _tool(bench.catalog.load(listed), listed.tool, options)
        for listed in operations
        if listed.tool
    ]


def _tool(target: Target, name: str, options: dict[str, Schema]) -> Tool:
    operation = target.operation
    schema = tool_schema(target.input, target.contract.definitions)
    own = {*schema["properties"], *operation.input.get("properties", ())}
    keys = {option: option_name(option, own) for option in options}
    schema["properties"] |= {key: options[option] for option, key in keys.items()}
    return Tool(
        name=name,
        description=_description(target),
        input_schema=schema,
        verb="call",
        arguments=partial(_call_arguments, name, keys),
        read_only=operation.safe,
        idempotent=operation.idempotent,
    )


def _call_arguments(name: str, keys: dict[str, str], arguments: JsonObject) -> JsonObject:
    own = dict(arguments)
    options = {option: own.pop(key, None) for option, key in keys.items()}
    if isinstance(options["fields"], str):
        options["fields"] = as_list(options["fields"])
    return {"operation": name, "arguments": own, **options}


def _description(target: Target) -> str:
    summary, description = target.operation.summary.strip(), target.operation.description.strip()
    if summary and not description.startswith(summary):
        description = f"{summary.rstrip('.')}. {description}"
    text = shorten(description[: 2 * _DESCRIPTION_CHARACTERS], _DESCRIPTION_CHARACTERS)
    return f"{text} ({target.ref})" if text else f"Call {target.ref}."


def _environment_schema(bench: Workbench) -> Schema:
    names = (environment.name for environment in bench.project.environments)
    usable = [name for name in names if _may_use(bench, name)]
    if not usable:
        return {"type": "string", "description": "The environment, if the project has any."}
    schema: Schema = {"type": "string", "description": "The environment to send to. Required."}
    return {**schema, "enum": usable} if len(usable) <= _ENVIRONMENTS_NAMED else schema


def _may_use(bench: Workbench, name: str) -> bool:
    try:
        bench.pipeline.environment(name)
    except WirebenchError:
        return False
    return True
