"""Checks a message against what the contract declares for its status and media type."""

from typing import Literal, NamedTuple

from msgspec import UNSET

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Direction, Problem, Validation
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.engine import unchecked_rules
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.media import format_of, media_type
from wirebench_rest.codecs.decoding import decode
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.response_headers import header_problems
from wirebench_rest.wire import Media, Wire, kind_of, matching, wire_of

_WITHOUT_BODY = (204, 205, 304)


class Verdict(NamedTuple):
    outcome: Literal["ok", "violation", "unmatched", "no-schema", "skipped", "not-checked"]
    notes: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    value: Json = UNSET
    """The body as JSON, if it had to be read."""
    unchecked: tuple[str, ...] = ()
    """The rules that the message meets, and that the contract states too faultily to check."""
    undeclared: Literal["status", "media-type"] | None = None


def validate(
    contract: Contract,
    operation: Operation,
    message: Message,
    direction: Direction,
    status: int | None,
) -> Validation:
    status = (status or 200) if direction == "response" else None
    verdict = check_message(contract, operation, message, status)
    if_valid = "not-checked" if verdict.unchecked else "ok"
    outcome: str = if_valid if verdict.outcome == "ok" else verdict.outcome
    if any(problem.severity == "error" for problem in verdict.problems):
        outcome = "violation"
    return Validation(
        checked=outcome in ("ok", "violation") and not verdict.unchecked,
        problems=verdict.problems,
        notes=verdict.notes + verdict.unchecked,
        undeclared=verdict.undeclared,
        details={"contract": outcome} | ({"status": status} if status else {}),
        details_if_valid={"contract": if_valid} if outcome == "violation" else {},
    )


def check_message(
    contract: Contract, operation: Operation, message: Message, status: int | None
) -> Verdict:
    """The verdict on the body, with the problems of a response's headers and what is unchecked."""
    with unchecked_rules() as unchecked:
        verdict = check_body(contract, operation, message, status)
        of_headers = header_problems(contract, operation, message, status) if status else ()
    return verdict._replace(problems=of_headers + verdict.problems, unchecked=tuple(unchecked))


def check_body(
    contract: Contract, operation: Operation, message: Message, status: int | None
) -> Verdict:
    """Check the body of a response, or with no status of a request."""
    wire = wire_of(contract, operation)
    declared = (
        wire.bodies if status is None else wire.responses.get(wire.response_key(status) or "")
    )
    if declared is None:
        known = ", ".join(wire.responses) or "none"
        note = f"The contract declares no status {status}, only {known}."
        return Verdict("unmatched", (note,), undeclared="status")
    if not declared:
        return Verdict("no-schema", ("The contract declares no body here.",))
    if len(message.body) > limits.MESSAGE_BYTES:
        size = limits.MESSAGE_BYTES // limits.MIB
        return Verdict("skipped", (f"The body is over {size} MiB, so it is not checked.",))
    if not message.body:
        return _check_absence(operation, wire, declared, status)
    content_type = message.content_type or _likely_type(message, declared)
    media = matching(declared, content_type)
    if media is None:
        names = " or ".join(media.content_type for media in declared)
        note = f"The body is {media_type(content_type).name}, but the contract declares {names}."
        return Verdict("unmatched", (note,), undeclared="media-type")
    if media.schema is None:
        return Verdict("no-schema", (f"The contract has no schema for {media.content_type}.",))
    schema, definitions = media.schema, contract.definitions
    shape, checker = contract.once(
        ("body", operation.key, status, media.content_type),
        lambda: (Shape([schema], definitions), Checker(schema, definitions)),
    )
    try:
        value = decode(message, content_type, shape, media.encodings)
    except UsageError as error:
        return _violation(error.code, f"The body is not {media.content_type}: {error.message}")
    is_sequence = kind_of(content_type) in ("events", "lines")
    if value is UNSET or (is_sequence and isinstance(value, list) and "array" not in shape.types):
        note = f"The schema does not describe a whole body of {media_type(content_type).name}."
        return Verdict("not-checked", (note,), value=value)
    check = checker.request_problems if status is None else checker.problems
    try:
        problems = () if shape.is_bytes else tuple(check(value))
    except UsageError as error:
        return Verdict("skipped", (error.message,))
    is_violated = any(problem.severity == "error" for problem in problems)
    return Verdict("violation" if is_violated else "ok", problems=problems, value=value)


def _check_absence(
    operation: Operation, wire: Wire, declared: tuple[Media, ...], status: int | None
) -> Verdict:
    if status is None:
        is_due = "body" in operation.input.get("required", ())
    else:
        has_none = wire.method == "HEAD" or status in _WITHOUT_BODY
        is_typed = all(media.schema and media.kind in ("json", "xml") for media in declared)
        is_due = is_typed and not has_none
    if not is_due:
        return Verdict("not-checked", ("The body is empty.",))
    return _violation("required", "The body is empty, but the contract declares one.")


def _likely_type(message: Message, declared: tuple[Media, ...]) -> str:
    """A file or a text comes without a Content-Type."""
    looks = format_of(message.text or "")
    named = [media for media in declared if "*" not in media.content_type]
    fitting = [media for media in named if media.kind == looks] or named
    if fitting:
        return fitting[0].content_type
    return "application/xml" if looks == "xml" else "application/json"


def _violation(code: str, message: str) -> Verdict:
    problem = Problem(severity="error", code=code, message=message, path="/")
    return Verdict("violation", problems=(problem,))
