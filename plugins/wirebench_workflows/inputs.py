"""Checks a run's inputs before anything is sent."""

import os

from wirebench_core.errors import UsageError
from wirebench_core.redaction import MIN_SECRET_LENGTH
from wirebench_core.schemas.check import Checker
from wirebench_core.sending.secrets import read_secret, variables_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Machine


def accepted(
    bench: Workbench, name: str, machine: Machine, goal: str, given: JsonObject, login: JsonObject
) -> JsonObject:
    """Check a run's inputs, fill in defaults and secrets, and convert them to the recorded types.

    `login` holds the secrets to use if neither the call nor a variable gives them.
    """
    unset = (key for key in login if not os.environ.get(secret_variable(name, key)))
    inputs: JsonObject = {**{key: login[key] for key in unset}, **given}
    properties = machine.inputs.get("properties", {})
    for key, schema in properties.items():
        if key not in inputs and "default" in schema:
            inputs[key] = schema["default"]
        elif key not in inputs and schema.get("writeOnly"):
            if key in machine.goals[goal] or os.environ.get(secret_variable(name, key)):
                inputs[key] = secret_input(bench, name, key)
        elif schema.get("writeOnly") and len(str(inputs[key])) >= MIN_SECRET_LENGTH:
            bench.redactor.conceal(str(inputs[key]))
    schema = {**machine.inputs, "required": list(machine.goals[goal])}
    inputs = dict(_respelled(inputs, schema))
    if problems := Checker(schema, {}).problems(inputs):
        masker = bench.masker()
        found = " ".join(
            f"{problem.path}: {masker.finding(problem.message, problem.path)}"
            for problem in problems[:8]
        )
        raise UsageError(
            "invalid-input",
            f"The inputs do not fit '{name}'. {found} It takes: {jsontext.dump(properties)}",
        )
    return inputs


def secret_inputs(machine: Machine) -> list[str]:
    properties = machine.inputs.get("properties", {})
    return [key for key, schema in properties.items() if schema.get("writeOnly")]


def secret_input(bench: Workbench, name: str, key: str) -> str:
    purpose = f"the input '{key}', which `inputs` leaves out"
    return read_secret([secret_variable(name, key)], purpose, bench.redactor)


def secret_variable(name: str, key: str) -> str:
    """The variable of a secret input. Its prefix keeps a recording from naming other secrets."""
    return variables_of(f"workflow_{name}_{key}", None)[0]


def _respelled(value: Json, schema: JsonObject) -> Json:
    """Convert between numbers and strings as the schema wants, and drop optional nulls."""
    wanted = schema.get("type")
    if isinstance(value, dict):
        properties = schema.get("properties", {})
        required = schema.get("required", ())
        return {
            key: _respelled(inner, properties.get(key, {}))
            for key, inner in value.items()
            if inner is not None or key in required or key not in properties
        }
    if isinstance(value, list):
        return [_respelled(item, schema.get("items", {})) for item in value]
    if wanted == "string" and values.kind_of(value) == "number":
        return values.text_of(value)
    if isinstance(value, str) and wanted in ("number", "integer", "boolean", "array", "object"):
        try:
            return _respelled(jsontext.parse(value), schema) if value[:1] != '"' else value
        except UsageError:
            return value
    return value
