"""Turns a method's arguments into a request as it would be saved."""

from collections.abc import Mapping

from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.request import Draft, Purpose
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_grpc.methods import Method

_FILE = "request.body.json"
_OUTLINED_LEVELS = 2


def draft(
    contract: Contract, operation: Operation, arguments: JsonObject, purpose: Purpose
) -> Draft:
    method = Method.of(operation)
    if purpose == "import":
        arguments = _outline(operation.input, contract.definitions)
    body = jsontext.pretty(arguments[method.argument] if method.argument else arguments)
    shown = {**operation.listing, "headers": {}, "contentType": "application/json", "body": body}
    if not arguments and operation.input["properties"]:
        shown["note"] = "No field is required. With optional set to all, the sample has them all."
    return Draft(
        fields={**operation.listing, "message": _FILE},
        files={_FILE: body + "\n"},
        shown=shown,
    )


def _outline(schema: Schema, definitions: Mapping[str, Schema]) -> JsonObject:
    """Sample arguments with optional fields too, as `{}` would give a person nothing to fill in.

    Only the nearest messages show all their fields: the rest may be the whole contract.
    """
    from wirebench_core.schemas.bundle import bundle
    from wirebench_core.schemas.sample import sample

    near: dict[str, Schema] = {}
    pending = [(schema, 0)]
    for referrer, level in pending:
        for name in bundle(referrer, {}).get("$defs", ()):
            if name not in near:
                whole = definitions[name]
                near[name] = whole if level < _OUTLINED_LEVELS else _required_part(whole)
                pending.append((near[name], level + 1))
    outline: JsonObject = sample(schema, near, optional="all")
    return outline


def _required_part(schema: Schema) -> Schema:
    if "properties" not in schema:
        return schema
    required = schema.get("required", [])
    properties = {name: schema["properties"][name] for name in required}
    return {"type": "object", "properties": properties, "required": required}
