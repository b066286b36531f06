"""Checks a message, or a stream of them, against a method."""

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Direction, Problem, Validation
from wirebench_core.schemas.check import Checker
from wirebench_core.toolbox.jsontext import Json
from wirebench_grpc.codec import Codec, MismatchError
from wirebench_grpc.methods import Method


def validate(
    contract: Contract,
    operation: Operation,
    message: Message,
    direction: Direction,
    status: int | None,
) -> Validation:
    method = Method.of(operation)
    is_request = direction == "request"
    if status and not is_request and not method.streams_out:
        return Validation(checked=False, notes=("A call that failed has no message to check.",))
    try:
        value = message.json
    except UsageError as error:
        problem = Problem(severity="error", code=error.code, message=error.message)
        return Validation(checked=True, problems=(problem,))
    is_stream = method.streams_in if is_request else method.streams_out
    is_list = is_stream and isinstance(value, list)
    placed = {f"/{at}": item for at, item in enumerate(value)} if is_list else {"/": value}
    refusals = _refusals(Codec.of(contract), method.input if is_request else method.output, placed)
    if not refusals:
        return Validation(checked=True)
    # Protobuf's reader decides whether it is valid, but the schema locates a problem better.
    if is_request:
        schema = operation.input["properties"].get(method.argument, operation.input)
    else:
        schema = operation.outputs["0"]
    schema = schema["items"] if is_stream and not is_list else schema
    problems = Checker(schema, contract.definitions).problems(value)
    return Validation(checked=True, problems=tuple(problems or refusals))


def _refusals(codec: Codec, type_name: str, by_path: dict[str, Json]) -> list[Problem]:
    for path, value in by_path.items():
        try:
            codec.encode(type_name, value)
        except MismatchError as error:
            return [Problem(severity="error", code="protobuf", message=str(error), path=path)]
    return []
