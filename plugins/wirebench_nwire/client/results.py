"""What the tools return, and how a terminal shows it."""

from msgspec import UNSET

from wirebench_core.model.verb import Result
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.tables import table

_CELL_CHARACTERS = 100
_NOT_IN_A_CELL = ("name", "kind", "ts", "appName", "envelope")


class Manifest(Result, frozen=True, kw_only=True):
    details: JsonObject


class Listing(Result, frozen=True, kw_only=True):
    url: str
    details: dict[str, list[JsonObject]]
    """One list, under the name of what it holds."""
    total: int
    truncated: bool
    notes: list[str] = []

    def render(self) -> str:
        ((key, rows),) = self.details.items()
        lines = table(map(_cells, rows)) if rows else f"No {key} at {self.url}"
        return "\n".join([lines, *(f"note: {note}" for note in self.notes)])


class Dispatched(Result, frozen=True, kw_only=True):
    action: str
    url: str
    status: int
    ok: bool
    duration_ms: float
    correlation_id: str | None = None
    result: Json = UNSET
    body: str | None = None
    """The start of a result that is too large."""
    events: list[JsonObject]
    truncated: bool
    notes: list[str]
    history_id: str | None = None

    def render(self) -> str:
        lines = [
            f"{self.status}  {self.duration_ms:.0f} ms  {self.action}",
            self.body or jsontext.pretty(self.result),
            table(("event:", *_cells(event)) for event in self.events),
            *(f"note: {note}" for note in self.notes),
            f"history: {self.history_id}" if self.history_id else "",
        ]
        return "\n".join(filter(None, lines))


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
