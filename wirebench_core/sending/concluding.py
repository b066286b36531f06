"""Checks the true response of a send, and then redacts all that is said of it."""

from collections.abc import Callable
from functools import partial

from msgspec import structs

from wirebench_core.checking import assertions, labels
from wirebench_core.model.checks import Subject
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.request import Request
from wirebench_core.redaction.findings import shown_assertion
from wirebench_core.redaction.handles import Handles
from wirebench_core.sending import operation_hints, validation
from wirebench_core.sending.active_send import ActiveSend
from wirebench_core.sending.context import SendContext
from wirebench_core.sending.options import Sent
from wirebench_core.sending.recording import Recorded, Recording


def conclude(
    context: SendContext,
    send: ActiveSend,
    exchange: Exchange,
    record: Callable[..., Recorded],
    handles: Handles,
) -> Sent:
    request, sending = send.request, send.sending
    checks = (request.spec.assertions if sending.own_assertions else ()) + sending.assertions
    subject = Subject(
        request.container.kind,
        exchange,
        partial(validation.of_response, context.plugins, context.catalog, request, exchange),
        send.setting,
        checks,
        send.response,
        masked=sending.masked,
    )
    also_check = sending.also_check or (lambda _: [])
    # Checks come first, since one may read a secret that the response must then not show.
    results = [] if sending.masked else assertions.check_response(subject)
    further = [] if sending.masked else also_check(subject)
    of_plugins = context.plugins.after_send(send, exchange)

    recording = Recording(exchange, partial(_record, record, request, exchange))
    subject = structs.replace(subject, shown=recording.masked)
    if sending.masked or any(check.masked for check in checks):
        results = assertions.check_response(subject)
    results += (also_check(subject) if sending.masked else further) + of_plugins
    sent = Sent(
        request=request,
        subject=subject,
        recording=recording,
        outcome=assertions.outcome(results),
        unasserted=not checks,
        assertions=[],
    )
    is_needed = sending.record or sending.handles or exchange.notes
    is_unseen = sending.terse and sent.outcome == "passed" and not is_needed
    if is_unseen and not operation_hints.may_issue(request, exchange):
        return structs.replace(sent, assertions=list(map(_unlabelled, results)))
    return _told(sent, send, results, of_plugins, handles)


def _record(record: Callable[..., Recorded], request: Request, exchange: Exchange) -> Recorded:
    return record(of_login=operation_hints.logs_in(request, exchange))


def _unlabelled(result: AssertionResult) -> AssertionResult:
    return AssertionResult(type=result.type, label=result.type, outcome=result.outcome)


def _told(
    sent: Sent,
    send: ActiveSend,
    results: list[AssertionResult],
    of_plugins: list[AssertionResult],
    handles: Handles,
) -> Sent:
    """Add the texts. They can be masked only once the exchange's credentials are known."""
    recorded, masker = sent.recording.recorded, sent.masker
    # A call shows no assertions, so what a plugin found would be lost there.
    found = [check for check in of_plugins if send.call and check.outcome != "passed"]
    issued = {}
    if send.sending.handles and send.origin and recorded.credentials:
        issued = handles.issue(recorded.credentials, send.origin)
    return structs.replace(
        sent,
        history_id=recorded.history_id,
        assertions=[
            labels.filled(shown_assertion(each, masker), sent.subject, masker) for each in results
        ],
        notes=recorded.notes + [shown_assertion(check, masker).render() for check in found],
        handles=issued,
    )
