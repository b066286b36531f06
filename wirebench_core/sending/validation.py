"""Checks messages against contracts and against each other, through each protocol's hooks."""

from wirebench_core import limits
from wirebench_core.contracts.catalog import Catalog, Target
from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.findings import Diff, Direction, Problem, Rules, Validation
from wirebench_core.model.request import Request
from wirebench_core.plugins import Plugins


def validate(
    plugins: Plugins, target: Target, message: Message, direction: Direction, status: int | None
) -> Validation:
    if len(message.body) > limits.MESSAGE_BYTES:
        note = f"The body is over {limits.MESSAGE_BYTES // limits.MIB} MiB."
        return Validation(checked=False, notes=(note,), details={"contract": "skipped"})
    found = plugins.validate(target.contract, target.operation, message, direction, status)
    return found or _validate_as_json(target, message, direction, status)


def of_response(
    plugins: Plugins, catalog: Catalog, request: Request, exchange: Exchange
) -> Validation:
    target = catalog.of_request(request)
    return validate(plugins, target, exchange.response, "response", exchange.status)


def _validate_as_json(
    target: Target, message: Message, direction: Direction, status: int | None
) -> Validation:
    from wirebench_core.schemas.check import Checker

    outputs = target.operation.outputs
    output = outputs.get(str(status), next(iter(outputs.values()), None))
    schema = target.operation.input if direction == "request" else output
    if schema is None:
        return Validation(checked=False, notes=("The contract declares no response.",))
    try:
        problems = Checker(schema, target.contract.definitions).problems(message.json)
    except UsageError as error:
        problems = [Problem(severity="error", code=error.code, message=error.message)]
    return Validation(checked=True, problems=tuple(problems))


def diff(plugins: Plugins, kind: str, expected: Message, actual: Message, rules: Rules) -> Diff:
    from wirebench_core.toolbox.diff import compare

    return plugins.diff(kind, expected, actual, rules) or compare(expected, actual, rules)
