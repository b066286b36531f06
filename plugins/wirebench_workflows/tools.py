"""Makes each active driver an MCP tool whose arguments are the task's inputs."""

import re

from wirebench_core.model.verb import Tool
from wirebench_core.schemas.argument_names import safe_names
from wirebench_core.schemas.tool import tool_schema
from wirebench_core.toolbox.identifiers import TOOL_NAME_LENGTH, option_name
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.machine.driver import Driver


def tool_name(name: str) -> str:
    return ("workflow_" + re.sub(r"[^a-z0-9]+", "_", name.lower()))[:TOOL_NAME_LENGTH]


def tool_of(name: str, driver: Driver) -> Tool:
    machine = driver.machine
    inputs = machine.inputs.get("properties", {})
    own = {key: option_name(key, inputs) for key in ("goal", "environment")}
    properties = {
        **inputs,
        own["goal"]: {"type": "string", "enum": list(machine.goals)},
        own["environment"]: {"type": "string", "description": "Needed if the project has any."},
    }
    required = [*machine.inputs.get("required", ()), *[own["goal"]] * (len(machine.goals) > 1)]
    schema = {**machine.inputs, "properties": properties, "required": required}
    steps = ", ".join(machine.operations())
    keys = {safe: key for key, safe in safe_names(properties).items()}

    def arguments(given: JsonObject) -> JsonObject:
        task = {keys.get(key, key): given[key] for key in given if key not in own.values()}
        return {"protocol": name, "inputs": task, **{key: given.get(own[key]) for key in own}}

    return Tool(
        name=tool_name(name),
        description=(
            f"Run the learned workflow '{name}' as one call: {steps[:600]}. On anything unseen it "
            "stops with `escalated`, and `writes` lists what must not be repeated."
        ),
        input_schema=tool_schema(schema, {}),
        verb="workflow run",
        arguments=arguments,
        read_only=all(action.safe for action in machine.actions()),
    )
