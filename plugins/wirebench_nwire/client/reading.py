"""The tools that only read: the manifest, its slices, and the ring buffers."""

from msgspec import Struct

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_nwire import wire
from wirebench_nwire.client import replies, sizes
from wirebench_nwire.client.connection import connect
from wirebench_nwire.client.results import Listing, Manifest

_BUFFERS = {"events": wire.EVENTS, "records": wire.TELEMETRY}


class Wanted(Struct, frozen=True):
    """Which records of a ring buffer to show."""

    limit: int
    correlation_id: str | None = None
    name: str | None = None
    kind: str | None = None

    def matches(self, record: JsonObject) -> bool:
        return (
            self.correlation_id in (None, replies.correlation_of(record))
            and self.name in (None, replies.name_of(record))
            and self.kind in (None, record.get("kind"))
        )


def manifest(bench: Workbench, url: str | None) -> Manifest:
    app = connect(bench, url)
    graph = bench.redactor.result(app.manifest)
    if not sizes.fits(graph, bench.gates.max_result):
        graph = {
            "counts": {key: len(replies.slice_of(graph, key)) for key in replies.SLICES},
            "truncated": True,
            "notes": ["The manifest is too large. Read it with `list_actions` and its kin."],
        }
    return Manifest(details={**graph, "url": app.shown_root})


def listing(bench: Workbench, url: str | None, key: str, search: str) -> Listing:
    app = connect(bench, url)
    rows = [
        row
        for row in bench.redactor.result(replies.slice_of(app.manifest, key))
        if search.casefold() in f"{replies.name_of(row)} {row.get('module', '')}".casefold()
    ]
    shown = sizes.first_within(rows, bench.gates.max_result)
    note = f"These are {len(shown)} of {len(rows)}, without schemas. Narrow them with `search`."
    return _listing(app.shown_root, key, rows, shown, note)


def recent(bench: Workbench, url: str | None, key: str, wanted: Wanted) -> Listing:
    app = connect(bench, url)
    is_filtered = wanted != Wanted(wanted.limit)
    asked_for = wire.KEPT_RECORDS if is_filtered else min(wanted.limit, wire.KEPT_RECORDS)
    matching = list(filter(wanted.matches, app.recent(_BUFFERS[key], asked_for)))
    records = bench.masker().value(matching[-wanted.limit :])
    shown = sizes.newest_within(records, bench.gates.max_result)
    note = f"These are the newest {len(shown)} of {len(records)}, cut to size. Narrow the request."
    return _listing(app.shown_root, key, records, shown, note)


def _listing(
    url: str, key: str, rows: list[JsonObject], shown: list[JsonObject], note: str
) -> Listing:
    is_cut = shown != rows
    return Listing(
        url=url, details={key: shown}, total=len(rows), truncated=is_cut, notes=[note] * is_cut
    )
