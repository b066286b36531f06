"""The tools that only read: the manifest, its slices, and the ring buffers."""

from wirebench_core.workbench import Workbench
from wirebench_nwire import wire
from wirebench_nwire.client import replies
from wirebench_nwire.client.connection import connect
from wirebench_nwire.client.results import Listing, Manifest, Recent
from wirebench_nwire.client.verbs import RecentInput

_BUFFERS = {"events": wire.EVENTS, "records": wire.TELEMETRY}


def manifest(bench: Workbench, url: str | None) -> Manifest:
    app = connect(bench, url)
    return Manifest(details={**app.manifest, "url": app.shown_root})


def listing(bench: Workbench, url: str | None, key: str, search: str) -> Listing:
    app = connect(bench, url)
    rows = [
        row
        for row in bench.redactor.result(replies.slice_of(app.manifest, key))
        if search.casefold() in f"{replies.name_of(row)} {row.get('module', '')}".casefold()
    ]
    return Listing(url=app.shown_root, details={key: rows}, total=len(rows), truncated=False)


def recent(
    bench: Workbench,
    wanted: RecentInput,
    key: str,
    name: str | None = None,
    kind: str | None = None,
) -> Listing:
    app = connect(bench, wanted.url)
    is_filtered = (wanted.correlation_id, name, kind) != (None, None, None)
    asked_for = wire.KEPT_RECORDS if is_filtered else min(wanted.limit, wire.KEPT_RECORDS)
    matching = [
        record
        for record in app.recent(_BUFFERS[key], asked_for)
        if wanted.correlation_id in (None, replies.correlation_of(record))
        and name in (None, replies.name_of(record))
        and kind in (None, record.get("kind"))
    ]
    records = bench.masker().value(matching[-wanted.limit :])
    return Recent(url=app.shown_root, details={key: records}, total=len(records), truncated=False)
