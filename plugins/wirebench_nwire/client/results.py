"""What the tools return, and how a terminal shows it."""

from msgspec import UNSET, structs

from wirebench_core.model.verb import Result
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.cutting import cut_to_size
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.tables import table
from wirebench_nwire.client import replies

_CELL_CHARACTERS = 100
_NOT_IN_A_CELL = ("name", "kind", "ts", "appName", "envelope")


class Manifest(Result, frozen=True, kw_only=True):
    holds_response = True

    details: JsonObject

    def cut(self, text: str, limit: int) -> str:
        counts = {key: len(replies.slice_of(self.details, key)) for key in replies.SLICES}
        summary = Manifest(details={"counts": counts, "url": self.details["url"]})
        advice = "Read the manifest in parts, with `list_actions` and the other lists."
        return cut_to_size(summary.to_text(), limit, advice=advice)


class Listing(Result, frozen=True, kw_only=True):
    holds_response = True

    url: str
    details: dict[str, list[JsonObject]]
    """One list, under the name of what it holds."""
    total: int
    truncated: bool
    notes: list[str] = []

    def cut(self, text: str, limit: int) -> str:
        """Names matter most in a listing, so schemas go before any row does."""
        details = {key: list(map(_brief, rows)) for key, rows in self.details.items()}
        advice = "Schemas are left out. Narrow the list with `search`."
        return cut_to_size(structs.replace(self, details=details).to_text(), limit, advice=advice)

    def render(self) -> str:
        ((key, rows),) = self.details.items()
        lines = table(map(_cells, rows)) if rows else f"No {key} at {self.url}"
        return "\n".join([lines, *(f"note: {note}" for note in self.notes)])


class Recent(Listing, frozen=True, kw_only=True):
    def cut(self, text: str, limit: int) -> str:
        details = {key: _each_within(rows, limit) for key, rows in self.details.items()}
        text = structs.replace(self, details=details).to_text()
        advice = "These are the newest. Narrow the request."
        return cut_to_size(text, limit, advice=advice, keep_last=details)


class Dispatched(Result, frozen=True, kw_only=True):
    holds_response = True

    action: str
    url: str
    status: int
    ok: bool
    duration_ms: float
    correlation_id: str | None = None
    result: Json = UNSET
    events: list[JsonObject]
    truncated: bool
    notes: list[str]
    history_id: str | None = None

    def cut(self, text: str, limit: int) -> str:
        text = structs.replace(self, events=_each_within(self.events, limit // 2)).to_text()
        advice = f"Use `query` with historyId {self.history_id}." if self.history_id else ""
        return cut_to_size(
            text, limit, advice=advice, as_text={"result": "body"}, keep_last=["events"]
        )

    def render(self) -> str:
        lines = [
            f"{self.status}  {self.duration_ms:.0f} ms  {self.action}",
            jsontext.pretty(self.result),
            table(("event:", *_cells(event)) for event in self.events),
            *(f"note: {note}" for note in self.notes),
            f"history: {self.history_id}" if self.history_id else "",
        ]
        return "\n".join(filter(None, lines))


def _each_within(records: list[JsonObject], room: int) -> list[JsonObject]:
    """A record that is too large even alone loses its payload."""
    return [record if len(jsontext.dump(record)) < room else _brief(record) for record in records]


def _brief(row: JsonObject) -> JsonObject:
    return {
        key: value
        for key, value in row.items()
        if key == "envelope" or not (key == "payload" or isinstance(value, dict | list))
    }


def _cells(row: JsonObject) -> tuple[Json, ...]:
    """What the row is, and a glimpse of the rest. A schema is left to `--json`."""
    is_record = "ts" in row
    shown = {
        key: value
        for key, value in row.items()
        if key not in _NOT_IN_A_CELL and (is_record or not isinstance(value, dict))
    }
    rest = "  ".join(f"{key}={jsontext.as_text(value)}" for key, value in shown.items())
    if len(rest) > _CELL_CHARACTERS:
        rest = rest[:_CELL_CHARACTERS] + "…"
    title = row.get("name") or row.get("kind")
    return (f"{row['ts']}  {title}" if is_record else title), rest
