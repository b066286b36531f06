"""Redacts an exchange, and keeps it in History."""

from base64 import b64encode
from collections.abc import Callable, Iterable

from msgspec import UNSET, Struct, structs

from wirebench_core.contracts.cache import cache_folder
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import Failure
from wirebench_core.model.shown import Entry, Redirect, ShownMessage, Unexpanded
from wirebench_core.redaction import Found, Masker, fingerprints
from wirebench_core.redaction.handles import Handles
from wirebench_core.toolbox.http import HttpResponse, Timings, origin
from wirebench_core.toolbox.ids import new_id, timestamp
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.lazy import lazy


class Recorded(Struct, frozen=True, kw_only=True):
    entry: Entry
    result: Json
    """The exchange's result, masked."""
    fault: JsonObject | None
    details: JsonObject
    masker: Masker
    history_id: str | None
    notes: list[str]
    credentials: list[Found]
    """What was masked in the response, by its place in `result` where there is one."""

    def masked(self, exchange: Exchange) -> Exchange:
        """The exchange that this was made from, with masks in place of its credentials."""
        return structs.replace(
            exchange,
            url=self.entry.url,
            request=self.entry.request.message(),
            response=self.entry.response.message(),
            status_text=self.entry.status_text,
            result=self.result,
            fault=self.fault,
            details=self.details,
        )


class Recording:
    """Redacts an exchange when something of it is first asked for."""

    def __init__(self, exchange: Exchange, record: Callable[[], Recorded]) -> None:
        self._exchange = exchange
        self._record = record

    @lazy
    def recorded(self) -> Recorded:
        return self._record()

    def masked(self) -> Exchange:
        return self._masked

    @lazy
    def _masked(self) -> Exchange:
        return self.recorded.masked(self._exchange)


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
        fault = _masked_part("fault", exchange.fault, masker, credentials)
        details = _masked_part("details", exchange.details, masker, credentials)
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
            fault=fault,
            details=details,
            masker=masker,
            history_id=entry.id if keep and not warning else None,
            notes=[*notes, warning] if warning else notes,
            credentials=credentials,
        )


def handles_of(entry: Entry, handles: Handles) -> list[str | None]:
    """For each mask in the body of a recorded response, its handle if one still works."""
    if not entry.response.fingerprints:
        return []
    issued = handles.by_value(origin(entry.url))
    by_fingerprint = dict(zip(fingerprints_of(issued), issued.values(), strict=True))
    return [by_fingerprint.get(fingerprint) for fingerprint in entry.response.fingerprints]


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


def _masked_part(name: str, part: Json, masker: Masker, credentials: list[Found]) -> Json:
    """Mask what a protocol says beside the result. Its handles get keys such as `fault:/code`."""
    first = len(masker.found)
    shown = part and masker.value(part)
    credentials += (item._replace(path=f"{name}:{item.path}") for item in masker.found[first:])
    return shown


def fingerprints_of(values: Iterable[str]) -> tuple[str, ...]:
    return fingerprints.of(values, cache_folder() / "fingerprints.key")


def _with_fingerprints(entry: Entry, found: list[Found]) -> Entry:
    if not found:
        return entry
    listed = fingerprints_of(item.value for item in found)
    return structs.replace(entry, response=structs.replace(entry.response, fingerprints=listed))
