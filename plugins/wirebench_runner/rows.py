"""Makes the rows of a report."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec.structs import replace

from wirebench_core.errors import WirebenchError
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Failure
from wirebench_core.model.request import Request
from wirebench_core.model.shown import ShownMessage
from wirebench_core.sending.options import Sent
from wirebench_runner.results import ReportedExchange, ReportedMessage, Row
from wirebench_runner.sender import Attempts

BODY_CHARACTERS = 16_384

INTERRUPTED = "The run was interrupted."


_kept: ContextVar[list[Sent] | None] = ContextVar("kept", default=None)


@contextmanager
def kept_sends() -> Iterator[list[Sent]]:
    """Keep the send behind each row that this thread makes. A row itself holds no true response."""
    sends: list[Sent] = []
    token = _kept.set(sends)
    try:
        yield sends
    finally:
        _kept.reset(token)


def unsent(request: Request, iteration: int | None, reason: str | None = None) -> Row:
    """A skipped row. The functions below fill it in with what happened."""
    return Row(
        path=request.path,
        group=request.group,
        name=request.name,
        protocol=request.container.kind,
        outcome="skipped",
        unasserted=not (request.spec.assertions or request.scripted),
        assertions=(),
        iteration=iteration,
        reason=reason,
    )


def filled(row: Row, attempts: Attempts) -> Row:
    if attempts.cancelled:
        return replace(row, reason=INTERRUPTED)
    if not isinstance(sent := attempts.answer, Sent):
        if sent.code == "script-skipped":
            return replace(row, reason=sent.message)
        return errored(replace(row, attempts=attempts.count), sent)
    return answered(replace(row, attempts=attempts.count), sent)


def answered(row: Row, sent: Sent) -> Row:
    if (kept := _kept.get()) is not None:
        row = replace(row, kept_send=len(kept))
        kept.append(sent)
    return replace(
        row,
        outcome=sent.outcome,
        unasserted=sent.unasserted if sent.request.scripted else row.unasserted,
        status=sent.exchange.status,
        duration_ms=round(sent.exchange.duration_ms, 1),
        assertions=sent.assertions,
        baseline=sent.baseline,
        error=sent.failure,
        exchange=None if sent.outcome == "passed" else _exchange(sent),
        notes=tuple(sent.notes),
    )


def failed(row: Row, sent: Sent) -> Row:
    """After a further check that did not hold. An error outranks it."""
    outcome = row.outcome if row.went_wrong else "failed"
    return replace(row, outcome=outcome, exchange=_exchange(sent))


def errored(row: Row, error: WirebenchError, sent: Sent | None = None) -> Row:
    return replace(
        row,
        outcome="errored",
        error=Failure(code=error.code, message=error.message),
        exchange=sent and _exchange(sent),
        reason=None,
    )


def _exchange(sent: Sent) -> ReportedExchange:
    entry = sent.entry
    request = _message(entry.request, sent.exchange.request)
    response = _message(entry.response, sent.exchange.response)
    return ReportedExchange(
        request=replace(request, method=entry.method, url=entry.url),
        response=replace(response, status=entry.status, status_text=entry.status_text),
    )


def _message(shown: ShownMessage, original: Message) -> ReportedMessage:
    body = f"({len(original.body):,} bytes, not text)" if shown.text is None else shown.text
    return ReportedMessage(
        headers=shown.header_map(),
        body=body[:BODY_CHARACTERS],
        body_truncated=len(body) > BODY_CHARACTERS,
    )
