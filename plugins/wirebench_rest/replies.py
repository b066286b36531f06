"""The result of a call: the response as JSON, and where it departs from the contract."""

import base64
import hashlib

from msgspec import UNSET

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.schemas.check import Checker
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import format_of
from wirebench_rest.codecs.decoding import decode
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.codecs.streams import with_json_data
from wirebench_rest.validation import check_message
from wirebench_rest.wire import kind_of

INLINE_BYTES = 16 * 1024
"""The largest binary response that a result holds, as base64."""

EVENTS = 200
"""The most events that a result holds."""

_NOTED_PROBLEMS = 5
_ANYTHING = Shape([], {})


def read_result(
    contract: Contract, operation: Operation, message: Message, status: int
) -> tuple[Json, tuple[str, ...]]:
    """The result, or `UNSET` if the body is shown in its place, and notes."""
    verdict = check_message(contract, operation, message, status)
    notes = tuple(
        f"The response departs from the contract at {problem.path}: {problem.message}"
        for problem in verdict.problems[:_NOTED_PROBLEMS]
    )
    if len(verdict.problems) > _NOTED_PROBLEMS:
        notes += ("There are more departures; 'validate' lists them.",)
    if verdict.outcome in ("unmatched", "skipped"):
        notes += verdict.notes
    notes += verdict.unchecked[:_NOTED_PROBLEMS]
    if not message.body:
        return UNSET, notes
    kind = kind_of(message.content_type)
    try:
        result = _undeclared(message) if verdict.value is UNSET else verdict.value
    except UsageError as error:
        result = UNSET
        if kind == "multipart" and not verdict.problems:
            notes += (error.message,)
    if result is UNSET and message.text is None:
        result = _binary_summary(message)
    elif isinstance(result, str) and kind != "json":
        result = UNSET  # Plain text is shown as the body, which is cut when it is long.
    elif isinstance(result, list) and kind == "events":
        if len(result) > EVENTS:
            notes += (f"These are the first {EVENTS} of {len(result)} events; History has all.",)
        result = with_json_data(result[:EVENTS])
    return result, notes


def argument_notes(contract: Contract, operation: Operation, arguments: JsonObject) -> list[str]:
    """The formats that a call's arguments violate. They are sent all the same."""
    checker = contract.once(
        (Checker, operation.key), lambda: Checker(operation.input, contract.definitions)
    )
    return [
        f"The argument at {problem.path} departs from the contract, and was sent as it is: "
        + problem.message
        for problem in checker.request_problems(arguments)
        if problem.severity == "warning"
    ][:_NOTED_PROBLEMS]


def _binary_summary(message: Message) -> JsonObject:
    summary = {
        "contentType": message.content_type,
        "size": len(message.body),
        "sha256": hashlib.sha256(message.body).hexdigest(),
    }
    if len(message.body) <= INLINE_BYTES:
        summary["base64"] = base64.b64encode(message.body).decode()
    return summary


def _undeclared(message: Message) -> Json:
    """Read a body that no schema speaks of. XML and text stay as they are."""
    if kind_of(message.content_type) in ("json", "events", "lines", "multipart"):
        return decode(message, message.content_type, _ANYTHING, {})
    return message.json if format_of(message.text or "") == "json" else UNSET
