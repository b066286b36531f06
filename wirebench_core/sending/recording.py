"""Redacts an exchange, and keeps it in History."""

from base64 import b64encode
from collections.abc import Callable

from msgspec import UNSET, Struct

from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import Failure
from wirebench_core.model.shown import Entry, ShownMessage, Unexpanded
from wirebench_core.redaction import Masker
from wirebench_core.redaction.echoes import Found
from wirebench_core.toolbox.ids import new_id, timestamp
from wirebench_core.toolbox.jsontext import Json, map_scalars


class Recorded(Struct, frozen=True, kw_only=True):
    entry: Entry
    result: Json
    """The exchange's result, masked."""
    masker: Masker
    history_id: str | None
    notes: list[str]
    credentials: list[Found]
    """What was masked in the response, by its place in `result` where there is one."""


class Recorder(Struct, frozen=True):
    origin: str
    store: Callable[[Entry], str | None]
    """Adds an entry to History, or returns why it could not."""

    def record(
        self,
        item: str,
        kind: str,
        exchange: Exchange,
        masker: Masker,
        *,
        environment: str | None = None,
        before_expansion: Callable[[], Unexpanded] = lambda: Unexpanded(container=""),
        keep: bool = True,
        error: Failure | None = None,
    ) -> Recorded:
        url = masker.url(exchange.url)
        request = masker.message(exchange.request)
        unexpanded = before_expansion()
        result, response, credentials = _masked_answer(exchange, masker)
        entry = Entry(
            id=new_id(),
            at=timestamp(),
            item=item,
            kind=kind,
            method=exchange.method,
            url=url,
            status=None if error else exchange.status,
            error=error,
            status_text=masker.text(exchange.status_text),
            ok=exchange.ok,
            broken=exchange.broken,
            failure_key=exchange.failure_key,
            duration_ms=round(exchange.duration_ms, 1),
            tags=(self.origin,),
            environment=environment,
            request=request,
            response=response,
            unexpanded=unexpanded,
        )
        notes = [masker.finding(note) for note in exchange.notes]
        warning = self.store(entry) if keep else None
        return Recorded(
            entry=entry,
            result=result,
            masker=masker,
            history_id=entry.id if keep and not warning else None,
            notes=[*notes, warning] if warning else notes,
            credentials=credentials,
        )


def _masked_answer(exchange: Exchange, masker: Masker) -> tuple[Json, ShownMessage, list[Found]]:
    """The result, the response and their credentials. One that is repeated takes a second pass."""
    masker.expect_echoes()
    before_result = len(masker.found)
    result = UNSET if exchange.result is UNSET else masker.value(exchange.result)
    before_response = len(masker.found)
    response = masker.message(exchange.response)
    credentials = masker.found[before_result:before_response] + [
        each
        for each in masker.found[before_response:]
        if result is UNSET or each.path.startswith("header:")
    ]
    if credentials and masker.repeats(credentials, response):
        result = UNSET if exchange.result is UNSET else masker.value(exchange.result)
        response = masker.message(exchange.response)
    if response.binary and response.masks and result is not UNSET:
        result = masker.value(
            _with_masked_body(exchange.result, exchange.response.body, response.binary)
        )
    return result, response, credentials


def _with_masked_body(result: Json, sent: bytes, shown: bytes) -> Json:
    """A result may hold a binary body in base64, where no credential would be found by its name."""
    real, masked = b64encode(sent).decode(), b64encode(shown).decode()
    return map_scalars(result, lambda each: masked if each == real else each)
