"""The result of a call: the response as JSON, and where it departs from the contract."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import UNSET

from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Problem
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.keywords import SUBTYPES
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import format_of, media_type
from wirebench_rest.codecs.decoding import decode
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.codecs.streams import with_json_data
from wirebench_rest.drafting import input_shape
from wirebench_rest.validation import check_message
from wirebench_rest.wire import kind_of, wire_of

INLINE_BYTES = 16 * 1024
"""The largest binary response that a result holds, as base64."""

EVENTS = 200
"""The most events that a result holds."""

_NOTED_PROBLEMS = 5
_ITEMS_SEARCHED = 50
_INDEX = re.compile(r"/\d+(?=/|$)")
_ANYTHING = Shape([], {})


def read_result(
    contract: Contract, operation: Operation, message: Message, status: int, as_outline: bool
) -> tuple[Json, tuple[str, ...]]:
    """The result, or `UNSET` if the body is shown in its place, and notes."""
    verdict = check_message(contract, operation, message, status)
    notes = _drift_notes(verdict.problems)
    if verdict.outcome in ("unmatched", "skipped"):
        notes += verdict.notes
    notes += verdict.unchecked[:_NOTED_PROBLEMS]
    result, said = result_of(
        message, verdict.value, is_faulted=bool(verdict.problems), as_outline=as_outline
    )
    return result, notes + said


def is_stray_page(contract: Contract, operation: Operation, message: Message, status: int) -> bool:
    """Whether HTML came where the contract has only JSON, such as a login form."""
    if media_type(message.content_type).name != "text/html":
        return False
    wire = wire_of(contract, operation)
    declared = wire.responses.get(wire.response_key(status) or "") or ()
    is_markup = (message.text or "").lstrip().startswith("<")
    return is_markup and {media_type(each.content_type).is_json for each in declared} == {True}


def result_of(
    message: Message, declared: Json = UNSET, *, is_faulted: bool = False, as_outline: bool = False
) -> tuple[Json, tuple[str, ...]]:
    """The same with no check. `declared` is the body as its schema reads it, if it has one."""
    notes: tuple[str, ...] = ()
    if not message.body:
        return UNSET, notes
    kind = kind_of(message.content_type)
    try:
        result = _undeclared(message, as_outline) if declared is UNSET else declared
    except UsageError as error:
        result = UNSET
        if kind == "multipart" and not is_faulted:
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


def argument_notes(
    contract: Contract, operation: Operation, arguments: JsonObject, shared_headers: Sequence[str]
) -> list[str]:
    """How a call's arguments depart from the contract. They were sent all the same."""
    checker = contract.once(
        (Checker, operation.key, *shared_headers),
        lambda: Checker(operation.input_beside(shared_headers), contract.definitions),
    )
    problems = checker.request_problems(arguments)
    body = input_shape(contract, operation).member("body")
    is_refusable = any(problem.severity == "error" for problem in problems)
    strange = () if is_refusable else _strange_keys(arguments.get("body"), body, "/body")
    departures = [
        f"The argument at {problem.path} departs from the contract, and was sent as it is: "
        + problem.message
        for problem in problems
    ]
    return [*islice(strange, _NOTED_PROBLEMS), *departures][:_NOTED_PROBLEMS]


def _strange_keys(value: Json, shape: Shape, path: str) -> Iterator[str]:
    """Most services ignore a key that they do not know, so a misspelt one would go unseen."""
    if isinstance(value, list):
        for at, item in enumerate(value[:_ITEMS_SEARCHED]):
            yield from _strange_keys(item, shape.item(at), f"{path}/{at}")
    elif isinstance(value, dict) and (known := shape.properties):
        takes_others = shape.keyword("additionalProperties") not in (None, False)
        is_open = takes_others or shape.keyword("patternProperties") or shape.keyword(SUBTYPES)
        for at, (key, member) in enumerate(value.items()):
            if key in known:
                yield from _strange_keys(member, known[key], f"{path}/{key}")
            elif at < _ITEMS_SEARCHED:
                hint = near_names(key, known.keys() - value.keys(), 0.8 if is_open else 0.6)
                if hint or not is_open:
                    yield f"The contract has no '{key}' in {path}; it was sent as it is.{hint}"


def _drift_notes(problems: Sequence[Problem]) -> tuple[str, ...]:
    """A departure that each item of a list repeats is told once."""
    distinct: dict[tuple[str, str], Problem] = {}
    for problem in problems:
        distinct.setdefault((_INDEX.sub("", problem.path or ""), problem.message), problem)
    notes = tuple(
        f"The response departs from the contract at {problem.path}: {problem.message}"
        for problem in islice(distinct.values(), _NOTED_PROBLEMS)
    )
    if len(distinct) > _NOTED_PROBLEMS:
        notes += ("There are more departures; 'validate' lists them.",)
    return notes


def _binary_summary(message: Message) -> JsonObject:
    summary = {
        "contentType": message.content_type,
        "size": len(message.body),
        "sha256": hashlib.sha256(message.body).hexdigest(),
    }
    if len(message.body) <= INLINE_BYTES:
        summary["base64"] = base64.b64encode(message.body).decode()
    return summary


def _undeclared(message: Message, as_outline: bool) -> Json:
    """Read a body that no schema speaks of. XML and text stay as they are."""
    kind = kind_of(message.content_type)
    if kind in ("events", "lines", "multipart"):
        return decode(message, message.content_type, _ANYTHING, {})
    if kind != "json" and format_of(message.text or "") != "json":
        return UNSET
    return message.outline if as_outline else message.json
