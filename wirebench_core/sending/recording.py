"""Redacts an exchange, and keeps it in History."""

from base64 import b64encode
from collections.abc import Callable

from msgspec import UNSET, Struct, structs

from wirebench_core.contracts.cache import cache_folder
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import Failure
from wirebench_core.model.shown import Entry, Redirect, ShownMessage, Unexpanded
from wirebench_core.redaction import Found, Masker, fingerprints
from wirebench_core.toolbox.http import HttpResponse, Timings
from wirebench_core.toolbox.ids import new_id, timestamp
from wirebench_core.toolbox.jsontext import Json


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
        template: Callable[[], Unexpanded] = lambda: Unexpanded(container=""),
        keep: bool = True,
        error: Failure | None = None,
        http: HttpResponse | None = None,
        of_login: bool = False,
    ) -> Recorded:
        url, request = masker.request(exchange.url, exchange.request)
        unexpanded = template()
        result, response, in_body, credentials = _masked_answer(exchange, masker, of_login)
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
            redirects=tuple(
                Redirect(status=hop.status, url=masker.url(hop.url))
                for hop in (http.redirects if http else ())
            ),
            timings=_phases(http.timings) if http else {},
            unexpanded=unexpanded,
        )
        notes = [masker.finding(note) for note in exchange.notes]
        warning = self.store(_with_fingerprints(entry, in_body)) if keep else None
        return Recorded(
            entry=entry,
            result=result,
            masker=masker,
            history_id=entry.id if keep and not warning else None,
            notes=[*notes, warning] if warning else notes,
            credentials=credentials,
        )


def _phases(timings: Timings) -> dict[str, float]:
    return {
        "lookupMs": round(timings.lookup_ms, 1),
        "connectMs": round(timings.connect_ms, 1),
        "tlsMs": round(timings.tls_ms, 1),
        "firstByteMs": round(timings.first_byte_ms, 1),
    }


def _masked_answer(
    exchange: Exchange, masker: Masker, of_login: bool
) -> tuple[Json, ShownMessage, list[Found], list[Found]]:
    """The result, the response, what was masked in its body, and all that needs a handle."""
    has_result = exchange.result is not UNSET
    response, result, found, in_result = masker.response(
        exchange.response, exchange.result if has_result else None, of_login=of_login
    )
    in_headers = [item for item in found if item.path.startswith("header:")]
    in_body = found[len(in_headers) :]
    if not has_result:
        return UNSET, response, in_body, in_body + in_headers
    if response.binary and in_body:
        # A result may hold a binary body in base64, where no credential is found by its name.
        real, shown = (
            b64encode(body).decode() for body in (exchange.response.body, response.binary)
        )
        fields = exchange.result.items() if isinstance(exchange.result, dict) else ()
        for key in (key for key, value in fields if value == real):
            result = {**result, key: shown}
            in_result = [item for item in in_result if item.path != f"/{key}"]
            in_result.append(Found(f"/{key}", "known", real))
    return result, response, in_body, in_result + in_headers


def _with_fingerprints(entry: Entry, found: list[Found]) -> Entry:
    if not found:
        return entry
    listed = fingerprints.of((item.value for item in found), cache_folder() / "fingerprints.key")
    return structs.replace(entry, response=structs.replace(entry.response, fingerprints=listed))
