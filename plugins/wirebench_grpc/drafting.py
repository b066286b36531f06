"""Turns a method's arguments into a request as it would be saved."""

from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.request import Draft, Purpose
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_grpc.methods import Method

_FILE = "request.body.json"


def draft(
    contract: Contract, operation: Operation, arguments: JsonObject, purpose: Purpose
) -> Draft:
    method = Method.of(operation)
    if purpose == "import":
        from wirebench_core.schemas.sample import sample

        # Protobuf seldom requires a field, and `{}` would give a person nothing to fill in.
        arguments = sample(operation.input, contract.definitions, optional="all")
    body = jsontext.pretty(arguments[method.argument] if method.argument else arguments)
    return Draft(
        fields={**operation.listing, "message": _FILE},
        files={_FILE: body + "\n"},
        shown={**operation.listing, "headers": {}, "contentType": "application/json", "body": body},
    )
