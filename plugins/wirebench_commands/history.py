"""`history list`, `show`, `diff` and `prune`."""

import re
from typing import Annotated

from msgspec import Meta

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Change, Rules
from wirebench_core.model.shown import (
    Entry,
    ShownEntry,
    Side,
    Summary,
)
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox.media import Format
from wirebench_core.toolbox.tables import counted, table
from wirebench_core.verbs.responses import readable
from wirebench_core.verbs.results import AsCurl, CurlCommand, curl_of_entry
from wirebench_core.workbench import Workbench

_MAX_LISTED = 200
_MASKS_NOT_COMPARED = (
    "Masked values were not compared: an entry is from an older version or from another machine."
)


class ListInput(Input, frozen=True, kw_only=True):
    item: Annotated[str, about("Only items that hold this, in any case.", metavar="TEXT")] = ""
    url: Annotated[str, about("Only URLs that hold this, in any case.", metavar="TEXT")] = ""
    status: Annotated[str | int, about("Only this status, as in 404 or 4xx.", metavar="CODE")] = ""
    failed: Annotated[bool, about("Only faults, error statuses and sends with no response.")] = (
        False
    )
    origin: Annotated[str, about("Only sends from cli, mcp, ui or python.", metavar="FRONT")] = ""
    tool: Annotated[str, about("Only this operation, by tool name or ref.", metavar="NAME")] = ""
    limit: Annotated[int, Meta(ge=1), about("How many: 20, or up to 200.", metavar="N")] = 20
    offset: Annotated[int, Meta(ge=0, lt=2**62), about("Entries to pass over.", metavar="N")] = 0


class Entries(Result, frozen=True, kw_only=True):
    entries: list[Summary]
    total: int
    notes: list[str] = []

    def render(self) -> str:
        rows = [
            (row.id, row.at, _status_of(row), f"{row.duration_ms:.0f} ms", row.tags[0], row.item)
            for row in self.entries
        ]
        heading = ("ID", "AT", "STATUS", "TIME", "FROM", "ITEM")
        lines = (
            [table(rows, heading), f"{len(rows)} of {self.total:,}"] if rows else ["No entries."]
        )
        return "\n".join(lines + self.notes)


def _status_of(summary: Summary) -> object:
    return summary.error.code if summary.error else summary.status


@verb(
    "history list",
    tool="history_list",
    reads_requests=False,
    example="wirebench history list --item orders --failed",
)
def list_entries(bench: Workbench, arguments: ListInput) -> Entries:
    """List recent sends, newest first, whoever made them."""
    from wirebench_core.history import Filter

    target = bench.catalog.find(arguments.tool) if arguments.tool else None
    wanted = Filter(
        item=arguments.item,
        url=arguments.url,
        statuses=_statuses(str(arguments.status)),
        failed=arguments.failed,
        origin=arguments.origin,
        operation=(target.container.slug, target.entry.key) if target else None,
    )
    limit = min(arguments.limit, _MAX_LISTED)
    entries, total = bench.history.newest(wanted, limit, arguments.offset)
    shown = arguments.offset + len(entries)
    more = f"{total - shown:,} more: go on from offset {shown}." if shown < total else None
    notes = list(filter(None, [more, bench.history.size_note()]))
    return Entries(entries=entries, total=total, notes=notes)


def _statuses(typed: str) -> range | None:
    if not typed:
        return None
    if not re.fullmatch(r"[1-5]xx|-?[0-9]{1,9}", code := typed.lower()):
        raise UsageError("invalid-input", f"'{typed}' is no status. Write one as 404, or as 4xx.")
    return range(int(code.replace("x", "0")), int(code.replace("x", "9")) + 1)


class ShowInput(Input, frozen=True, kw_only=True):
    id: Annotated[str, about("An id from `history list`.", positional=True)]
    as_curl: AsCurl = False


def _lines(side: Side) -> list[str]:
    body = f"({side.binary_bytes:,} bytes, not text)" if side.binary_bytes else side.body
    headers = [f"{name}: {value}" for name, value in side.headers.items()]
    return [*headers, "", readable(body)] if body else headers


class Shown(ShownEntry, Result, frozen=True, kw_only=True):
    def render(self) -> str:
        ending = f"{self.status} {self.status_text}"
        if self.error:
            ending = f"No response. {self.error.code}: {self.error.message}"
        phases = ", ".join(f"{phase[:-2]} {time:.1f}" for phase, time in self.timings.items())
        return "\n".join(
            [
                f"{self.item}  {self.at}  from {self.tags[0]}\n",
                f"{self.method} {self.url}",
                *_lines(self.request),
                "",
                *(f"{hop.status} redirect to {hop.url}" for hop in self.redirects),
                f"{ending}  {self.duration_ms:.0f} ms" + f" ({phases})" * bool(phases),
                *_lines(self.response),
            ]
        )


@verb("history show", example="wirebench history show 01JB2Z9XK4T7M3QW8R5N6V0HCD")
def show_entry(bench: Workbench, arguments: ShowInput) -> Shown | CurlCommand:
    """Show one send whole: its request and its response."""
    entry = bench.history.get(arguments.id)
    return curl_of_entry(entry) if arguments.as_curl else Shown.of(entry)


class DiffInput(Input, frozen=True, kw_only=True, rename={"earlier": "from", "later": "to"}):
    earlier: Annotated[str, about("A History id.", positional=True, metavar="FROM")]
    later: Annotated[str, about("A History id.", positional=True, metavar="TO")]
    ignore: Annotated[
        tuple[str, ...], about("Paths to overlook, such as /items/*/id or //ts.", metavar="PATH")
    ] = ()


class End(Record, frozen=True, kw_only=True):
    id: str
    at: str
    item: str
    status: int | None


class Compared(Result, frozen=True, kw_only=True, rename={"earlier": "from", "later": "to"}):
    holds_response = True

    earlier: End
    later: End
    format: Format
    changes: list[Change]
    ignored: int
    error: str | None = None
    truncated: bool
    warnings: tuple[str, ...] = ()

    def render(self) -> str:
        from wirebench_core.toolbox.diff import render_changes

        count = counted(len(self.changes), "difference") if self.changes else "No differences"
        lines = [count + f" ({self.ignored} ignored)" * bool(self.ignored)]
        if self.earlier.status != self.later.status:
            lines.append(f"The status went from {self.earlier.status} to {self.later.status}.")
        if self.changes:
            lines.append(render_changes(self.changes))
        if self.error:
            lines.append(f"Compared as text: {self.error}")
        return "\n".join(lines + [f"warning: {each}" for each in self.warnings])


@verb(
    "history diff",
    tool="history_diff",
    reads_requests=False,
    example="wirebench history diff ID1 ID2 --ignore //ts",
)
def diff_entries(bench: Workbench, arguments: DiffInput) -> Compared:
    """Compare two responses from History by meaning, not byte for byte."""
    from wirebench_core.redaction import put_fingerprints_in, shown_change, without_fingerprints

    entries = [bench.history.get(each).answered() for each in (arguments.earlier, arguments.later)]
    texts = [_body_text(entry) for entry in entries]
    told_apart = put_fingerprints_in(texts, [entry.response.fingerprints for entry in entries])
    earlier, later = map(_comparable, entries, told_apart or texts)
    found = bench.pipeline.diff(entries[0].kind, earlier, later, Rules(ignore=arguments.ignore))
    masker = bench.masker()
    changes = [shown_change(without_fingerprints(change), masker) for change in found.changes]
    ends = [End(id=each.id, at=each.at, item=each.item, status=each.status) for each in entries]
    return Compared(
        earlier=ends[0],
        later=ends[1],
        format=found.format,
        changes=changes,
        ignored=found.ignored,
        error=found.error,
        truncated=False,
        warnings=found.warnings if told_apart else (*found.warnings, _MASKS_NOT_COMPARED),
    )


def _body_text(entry: Entry) -> str:
    response = entry.response
    return response.binary.decode("latin-1") if response.text is None else response.text


def _comparable(entry: Entry, text: str) -> Message:
    """The body with no content type, so that its first character decides the format."""
    response = entry.response
    if response.text is None:
        import hashlib

        digest = hashlib.sha256(text.encode("latin-1")).hexdigest()
        return Message.of_text(f"{len(response.binary):,} bytes with SHA-256 {digest}")
    if len(response.text) > limits.MESSAGE_BYTES:
        raise UsageError("too-large", f"{entry.id} is over 16 MiB. Compare parts with `query`.")
    return Message.of_text(text)


class PruneInput(Input, frozen=True, kw_only=True):
    keep: Annotated[
        int, Meta(ge=0, lt=2**62), about("How many to keep. Default: 1000.", metavar="N")
    ] = 1000


class Pruned(Result, frozen=True, kw_only=True):
    removed: int

    def render(self) -> str:
        return f"Removed {counted(self.removed, 'send')} from History."


@verb("history prune", gate="write", locks=False, example="wirebench history prune --keep 100")
def prune(bench: Workbench, arguments: PruneInput) -> Pruned:
    """Delete all but the newest entries. Nothing else ever trims History."""
    return Pruned(removed=bench.history.prune(arguments.keep))
