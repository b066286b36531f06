"""Gives a sequence's inputs their values, in the types that their schemas ask for."""

from collections.abc import Callable, Mapping
from decimal import Decimal

from wirebench_core.checking import inline_schemas
from wirebench_core.errors import UsageError, WirebenchError, near_names
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_runner.sequences.steps import Sequence
from wirebench_runner.sequences.values import UNRESOLVED, Values, placeholders_in


def require_sound(name: str, schema: JsonObject) -> None:
    try:
        if schema:
            inline_schemas.require_sound(schema)
    except ValueError as error:
        raise UsageError("invalid-input", str(error)) from None
    if "default" in schema and not any(placeholders_in(schema["default"])):
        typed(name, schema, schema["default"])


def require_declared(sequence: Sequence, name: str) -> None:
    if name not in (declared := sequence.spec.inputs):
        hint = near_names(name, declared) or f" It has: {', '.join(declared) or 'none'}."
        raise UsageError("invalid-input", f"'{sequence.spec.name}' has no input '{name}'.{hint}")


def typed(name: str, schema: JsonObject, value: Json) -> Json:
    """The value if it fits. Else a text is read as JSON, and a number is taken as text."""
    if not (problems := inline_schemas.problems(schema, value)):
        return value
    if isinstance(value, str | int | Decimal):
        other = jsontext.parse_or_text(value) if isinstance(value, str) else jsontext.dump(value)
        if not (remaining := inline_schemas.problems(schema, other)):
            return other
        if "is not of type" in problems[0].message:
            problems = remaining
    place = "" if problems[0].path == "/" else f" at {problems[0].path}"
    raise UsageError(
        "invalid-input",
        f"The input '{name}' does not fit its schema{place}: {problems[0].message}.",
    )


def offered(sequence: Sequence, sending: Sending, expand: Callable[[str], str]) -> JsonObject:
    """What a run has for the inputs: a `--var`, else a column, else a property if no default."""
    found = {}
    for name, schema in sequence.spec.inputs.items():
        if name in sending.variables:
            found[name] = expand(f"${{#Env#{name}}}")
        elif name in sending.data:
            found[name] = sending.data[name]
        elif "default" not in schema and not sequence.spec.masked:
            try:
                found[name] = expand(f"${{{name}}}")
            except WirebenchError as error:
                if error.code != UNRESOLVED:
                    raise
    return found


def check_offered(sequence: Sequence, sending: Sending, expand: Callable[[str], str]) -> str | None:
    """Refuse, with its line, an input whose value does not fit. Returns what is `missing`."""
    given = offered(sequence, sending, expand)
    for name, value in given.items():
        try:
            typed(name, sequence.spec.inputs[name], value)
        except UsageError as error:
            place = sequence.source.place(("inputs", name))
            raise UsageError("invalid-input", f"{place}: {error.message}") from None
    return missing(sequence, given)


def missing(sequence: Sequence, given: Mapping[str, Json]) -> str | None:
    """What to tell the user if an input has no value."""
    inputs = sequence.spec.inputs.items()
    names = [name for name, schema in inputs if name not in given and "default" not in schema]
    if not names:
        return None
    return f"It needs a value for {', '.join(names)}. Pass --var {names[0]}=VALUE."


def start(sequence: Sequence, given: Mapping[str, Json], expand: Callable[[str], str]) -> Values:
    """The values with which a run begins. A default may read the inputs above it."""
    if problem := missing(sequence, given):
        raise UsageError("input-missing", f"{sequence.path}: {problem}")
    values = Values(sequence.names)
    for name, schema in sequence.spec.inputs.items():
        earlier = Values(values.typed.keys())
        earlier.typed = values.typed
        value = given[name] if name in given else earlier.fill(schema["default"], expand)
        values.typed[name] = typed(name, schema, value)
    return values
