"""`history list`, `show`, `diff` and `prune`."""

from typing import Annotated

from msgspec import Meta

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Change, Rules
from wirebench_core.model.shown import Entry, Mask, ShownMessage, Summary
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.media import Format
from wirebench_core.toolbox.tables import counted, table
from wirebench_core.verbs.responses import readable
from wirebench_core.workbench import Workbench

_MOST_LISTED = 200
_MASKS_NOT_COMPARED = (
    "Masked values were not compared: an entry is from an older version or from another machine."
)


class ListInput(Input, frozen=True, kw_only=True):
    item: Annotated[str, about("Only items that hold this, in any case.", metavar="TEXT")] = ""
    limit: Annotated[int, Meta(ge=1), about("How many: 20, or up to 200.", metavar="N")] = 20


class Entries(Result, frozen=True, kw_only=True):
    entries: list[Summary]
    total: int

    def render(self) -> str:
        rows = [
            (each.id, each.at, each.status, f"{each.duration_ms:.0f} ms", each.tags[0], each.item)
            for each in self.entries
        ]
        if not rows:
            return "No entries."
        heading = ("ID", "AT", "STATUS", "TIME", "FROM", "ITEM")
        return table(rows, heading) + f"\n{len(rows)} of {self.total:,}"


@verb("history list", tool="history_list", example="wirebench history list --item orders")
def list_entries(bench: Workbench, arguments: ListInput) -> Entries:
    """List recent sends, newest first, whoever made them."""
    entries, total = bench.history.newest(arguments.item, min(arguments.limit, _MOST_LISTED))
    return Entries(entries=entries, total=total)


class ShowInput(Input, frozen=True, kw_only=True):
    id: Annotated[str, about("An id from `history list`.", positional=True)]


class Side(Record, frozen=True, kw_only=True):
    headers: dict[str, str]
    body: str
    binary_bytes: int | None = None
    masks: tuple[Mask, ...] = ()

    @classmethod
    def of(cls, message: ShownMessage) -> "Side":
        return cls(
            headers=message.header_map(),
            body=message.text or "",
            binary_bytes=len(message.binary) or None,
            masks=message.masks,
        )

    def lines(self) -> list[str]:
        body = f"({self.binary_bytes:,} bytes, not text)" if self.binary_bytes else self.body
        headers = [f"{name}: {value}" for name, value in self.headers.items()]
        return [*headers, "", readable(body)] if body else headers


class Shown(Result, frozen=True, kw_only=True):
    id: str
    at: str
    item: str
    kind: str
    method: str
    url: str
    status: int
    status_text: str
    ok: bool
    duration_ms: float
    tags: tuple[str, ...]
    environment: str | None = None
    request: Side
    response: Side

    def render(self) -> str:
        return "\n".join(
            [
                f"{self.item}  {self.at}  from {self.tags[0]}\n",
                f"{self.method} {self.url}",
                *self.request.lines(),
                f"\n{self.status} {self.status_text}  {self.duration_ms:.0f} ms",
                *self.response.lines(),
            ]
        )


@verb("history show", example="wirebench history show 01JB2Z9XK4T7M3QW8R5N6V0HCD")
def show_entry(bench: Workbench, arguments: ShowInput) -> Shown:
    """Show one send whole: its request and its response."""
    entry = bench.history.get(arguments.id)
    fields = {name: getattr(entry, name) for name in Shown.__struct_fields__}
    fields.update(request=Side.of(entry.request), response=Side.of(entry.response))
    return Shown(**fields)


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
    status: int


class Compared(Result, frozen=True, kw_only=True, rename={"earlier": "from", "later": "to"}):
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


@verb("history diff", tool="history_diff", example="wirebench history diff ID1 ID2 --ignore //ts")
def diff_entries(bench: Workbench, arguments: DiffInput) -> Compared:
    """Compare two responses from History by meaning, not byte for byte."""
    from wirebench_core.redaction import fingerprints
    from wirebench_core.redaction.findings import shown_change
    from wirebench_core.sending.judging import diff

    entries = [bench.history.get(each) for each in (arguments.earlier, arguments.later)]
    texts = [_body_text(entry) for entry in entries]
    told_apart = fingerprints.put_in(texts, [entry.response.fingerprints for entry in entries])
    earlier, later = map(_comparable, entries, told_apart or texts)
    found = diff(bench.plugins, entries[0].kind, earlier, later, Rules(ignore=arguments.ignore))
    masker = bench.masker()
    shown = (shown_change(fingerprints.taken_out(change), masker) for change in found.changes)
    changes = jsontext.leading(shown, bench.gates.max_result)
    ends = [End(id=each.id, at=each.at, item=each.item, status=each.status) for each in entries]
    return Compared(
        earlier=ends[0],
        later=ends[1],
        format=found.format,
        changes=changes,
        ignored=found.ignored,
        error=found.error,
        truncated=len(changes) < len(found.changes),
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


@verb("history prune", gate="write", example="wirebench history prune --keep 100")
def prune(bench: Workbench, arguments: PruneInput) -> Pruned:
    """Delete all but the newest entries. Nothing else ever trims History."""
    return Pruned(removed=bench.history.prune(arguments.keep))
