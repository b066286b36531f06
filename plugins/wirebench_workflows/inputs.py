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
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.verbs import RunInput


def accepted(bench: Workbench, run: RunInput, machine: Machine, goal: str) -> JsonObject:
    """Check a run's inputs, fill in defaults and secrets, and convert them to the recorded types.

    A secret comes from the call, or else its variable, or else the login that this process keeps.
    """
    name, properties = run.protocol, machine.inputs.get("properties", {})
    login = Recorder.of(bench).logins.get((name, run.environment), {})
    inputs = {key: each["default"] for key, each in properties.items() if "default" in each}
    inputs |= login | run.inputs
    for key in secret_inputs(machine):
        is_set = key not in run.inputs and os.environ.get(secret_variable(name, key))
        if is_set or (key in machine.goals[goal] and key not in inputs):
            inputs[key] = secret_input(bench, name, key)
        elif len(secret := str(inputs.get(key, ""))) >= MIN_SECRET_LENGTH:
            bench.redactor.conceal(secret)
    schema = {**machine.inputs, "required": list(machine.goals[goal])}
    inputs = dict(_respelled(inputs, schema))
    if problems := Checker(schema, {}).problems(inputs):
        shown = bench.masker().finding
        found = " ".join(f"{each.path}: {shown(each.message, each.path)}" for each in problems[:8])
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
    """Convert between numbers and strings as the schema wants.

    An optional null counts as left out, unless the recordings had a null there too.
    """
    wanted, properties = schema.get("type"), schema.get("properties", {})
    if isinstance(value, dict):
        optional = properties.keys() - schema.get("required", ())
        never_null = {key for key in optional if "null" not in properties[key].get("type", "null")}
        kept = (key for key in value if value[key] is not None or key not in never_null)
        return {key: _respelled(value[key], properties.get(key, {})) for key in kept}
    if isinstance(value, list):
        return [_respelled(item, schema.get("items", {})) for item in value]
    if wanted == "string" and values.kind_of(value) == "number":
        return values.text_of(value)
    if isinstance(value, str) and wanted in ("number", "integer", "boolean", "array", "object"):
        parsed = jsontext.parse_or_text(value)
        return value if isinstance(parsed, str) else _respelled(parsed, schema)
    return value
