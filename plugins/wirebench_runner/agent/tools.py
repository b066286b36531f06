"""Makes each sequence that has inputs a tool, `sequence_<name>`."""

import hashlib

from wirebench_core.model.verb import Tool
from wirebench_core.schemas.argument_names import safe_names
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox.identifiers import TOOL_NAME_LENGTH, option_name, snake
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner.sequences.loading import Library
from wirebench_runner.sequences.steps import SUFFIX, Sequence
from wirebench_runner.sequences.values import placeholders_in

_DESCRIPTION_CHARACTERS = 800
_DIGEST = 6


def named(bench: Workbench) -> dict[str, Sequence]:
    """By their tools' names. A digest tells apart those whose names would be alike, or too long."""
    tools: dict[str, Sequence] = {}
    for sequence in Library(bench).usable():
        if sequence.spec.inputs:
            name = f"sequence_{snake(sequence.spec.name)}"
            if name in tools or name == "sequence_" or len(name) > TOOL_NAME_LENGTH:
                digest = hashlib.sha256(sequence.file.name.encode()).hexdigest()[:_DIGEST]
                name = f"{name[: TOOL_NAME_LENGTH - _DIGEST - 1].rstrip('_')}_{digest}"
            tools[name] = sequence
    return tools


def tool_of(bench: Workbench, name: str, sequence: Sequence) -> Tool:
    spec = sequence.spec
    option = option_name("environment", spec.inputs)
    properties = {key: _offered(bench, key, schema) for key, schema in spec.inputs.items()}
    properties[option] = {"type": "string", "description": "Needed if the project has any."}
    required = [key for key, schema in spec.inputs.items() if "default" not in schema]
    keys = {safe: key for key, safe in safe_names(properties).items()}

    def arguments(given: JsonObject) -> JsonObject:
        return {
            "sequence": sequence.file.name,
            "inputs": {keys.get(key, key): value for key, value in given.items() if key != option},
            "environment": given.get(option),
        }

    sends = [step for step in sequence.every_step() if step.target or step.request]
    steps = ", ".join(dict.fromkeys(step.name for step in sends))
    about = spec.description or f"Run '{sequence.file.name.removesuffix(SUFFIX)}': {steps}."
    gives = f" Gives: {', '.join(spec.outputs)}." if spec.outputs else ""
    schema = {"properties": properties, "required": required, "additionalProperties": False}
    return Tool(
        name=name,
        description=about.strip()[:_DESCRIPTION_CHARACTERS] + gives,
        input_schema=tool_schema(schema, {}),
        verb="run-sequence",
        arguments=arguments,
        read_only=all(step.request.spec.safe for step in sends if step.request)
        and all(step.target.operation.safe for step in sends if step.target),
    )


def _offered(bench: Workbench, name: str, schema: JsonObject) -> JsonObject:
    """A client may send a default back as it stands, and one may be a password."""
    default = {name: schema.get("default")}
    if any(placeholders_in(default)) or bench.masker().value(default) != default:
        return {key: value for key, value in schema.items() if key != "default"}
    return schema
