"""A request's newest response, whoever sent it, with what only the send itself could know."""

import threading
from contextlib import suppress

from msgspec import Struct, convert, structs

from wirebench_core import limits
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.exchange import Attachment, Message
from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.shown import Entry, ShownEntry
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.sending.options import Sent
from wirebench_core.toolbox import jsontext
from wirebench_core.verbs.responses import AttachmentRow
from wirebench_core.workbench import Workbench
from wirebench_ui.editing import ItemInput
from wirebench_ui.edits import SavedRequest
from wirebench_ui.failed_runs import FailedRuns
from wirebench_ui.wording import reworded

KEPT_SENDS = 200
KEPT_BYTES = 128 * limits.MIB


class _Outcome(Struct, frozen=True):
    checks: str
    """The assertions that the request had."""
    results: list[AssertionResult]
    notes: list[str]
    attachments: tuple[Attachment, ...]


class _Outcomes:
    """What History does not keep of the page's newest sends."""

    def __init__(self) -> None:
        self.by_id: dict[str, _Outcome] = {}
        self._lock = threading.Lock()

    def add(self, entry_id: str, outcome: _Outcome) -> None:
        with self._lock:
            self.by_id[entry_id] = outcome
            while len(self.by_id) > KEPT_SENDS or (len(self.by_id) > 1 and self._size > KEPT_BYTES):
                del self.by_id[next(iter(self.by_id))]

    @property
    def _size(self) -> int:
        return sum(len(file.content) for each in self.by_id.values() for file in each.attachments)


class Answer(Result, frozen=True, kw_only=True):
    id: str | None = None
    """None if the request was never sent."""
    exchange: ShownEntry | None = None
    """None too if it is the one that the page has."""
    as_saved: bool = True
    """It answers the request as its files now are."""
    failed_since: bool = False
    """The request has failed in a later run."""
    assertions: list[AssertionResult] = []
    notes: list[str] = []
    attachments: list[AttachmentRow] = []


def answer_of_send(bench: Workbench, saved: SavedRequest, sent: Sent) -> Answer:
    checks = jsontext.dump(saved.request.spec.assertions)
    outcome = _Outcome(checks, sent.assertions, sent.notes, sent.exchange.attachments)
    bench.once(_Outcomes, _Outcomes).add(sent.entry.id, outcome)
    return _answer(bench, saved, sent.entry, outcome, sent.assertions)


class NewestInput(ItemInput, frozen=True, kw_only=True):
    shown: str | None = None
    """The entry that the page has, whose body need not be sent again."""


@verb("response newest", terminal=False, example="POST /api/response/newest")
def newest(bench: Workbench, arguments: NewestInput) -> Answer:
    """Show a request's newest response, judged by the assertions that it has now."""
    saved, entry = SavedRequest(bench, arguments.item), None
    with suppress(WirebenchError):  # A damaged History never stops a send.
        entry = bench.history.newest_of(saved.request, bench.project.root)
    if entry is None:
        return Answer()
    outcome, checks = bench.once(_Outcomes, _Outcomes).by_id.get(entry.id), saved.request.spec
    results = []
    if outcome and outcome.checks == jsontext.dump(checks.assertions):
        results = outcome.results
    elif checks.assertions and not entry.error:
        judged = bench.invoke("assertions check", {"item": arguments.item, "historyId": entry.id})
        results = convert(judged["results"], list[AssertionResult])
    answer = _answer(bench, saved, entry, outcome, results)
    return structs.replace(answer, exchange=None) if entry.id == arguments.shown else answer


def _answer(
    bench: Workbench,
    saved: SavedRequest,
    entry: Entry,
    outcome: _Outcome | None,
    results: list[AssertionResult],
) -> Answer:
    return Answer(
        id=entry.id,
        exchange=ShownEntry.of(entry),
        as_saved=_is_as_saved(saved, entry),
        failed_since=FailedRuns.of(bench).has_failed_since(saved.request.path, entry.at),
        assertions=results,
        notes=[reworded(bench, note) for note in outcome.notes] if outcome else [],
        attachments=[*map(AttachmentRow.of, outcome.attachments if outcome else ())],
    )


def _is_as_saved(saved: SavedRequest, entry: Entry) -> bool:
    """History keeps the request masked, so the file is masked in the same way."""
    sent, masker = entry.unexpanded, saved.masks.masker()
    now = masker.settings(jsontext.plain(saved.request.spec))
    keys = {*saved.fields, *saved.settings} - {"description", "tags", "orphaned", "examples"}
    return (
        sent.body is None
        and all(now.get(key) == sent.fields.get(key) for key in keys)
        and all(
            masker.message(Message.of_text(saved.sibling(name))).text == text
            for name, text in sent.files.items()
        )
    )


class BytesInput(Input, frozen=True, kw_only=True):
    id: str
    side: str = "response"
    attachment: int | None = None


class Content(Result, frozen=True, kw_only=True):
    content: bytes


@verb("response bytes", terminal=False, example="POST /api/response/bytes")
def content(bench: Workbench, arguments: BytesInput) -> Content:
    """Read a body that is not text, or an attachment."""
    if arguments.attachment is None:
        entry = bench.history.get(arguments.id)
        return Content(
            content=(entry.request if arguments.side == "request" else entry.response).binary
        )
    outcome = bench.once(_Outcomes, _Outcomes).by_id.get(arguments.id)
    if not (outcome and 0 <= arguments.attachment < len(outcome.attachments)):
        raise UsageError(
            "no-response", "That attachment is no longer kept. Send the request again."
        )
    return Content(content=outcome.attachments[arguments.attachment].content)
