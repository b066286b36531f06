"""`operations`: what can be called."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from wirebench_core.errors import WirebenchError
from wirebench_core.model.request import Container
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import table
from wirebench_core.workbench import Workbench

if TYPE_CHECKING:
    from wirebench_commands.saved_listing import SavedListing
    from wirebench_core.contracts.catalog import Listed

_PAGE = 100
_SEARCH_PAGE = 5
_SUMMARY_CHARACTERS = 100
_BROKEN_SHOWN = 10
_AROUND_ROWS = 120
"""Characters for the total, and for the note on the next page."""


class OperationsInput(Input, frozen=True, kw_only=True):
    container: Annotated[str | None, about("Only this interface or API.", positional=True)] = None
    search: Annotated[
        str | None, about("Rank by these words, such as 'create an order'.", metavar="TEXT")
    ] = None
    limit: Annotated[Annotated[int, Meta(ge=1)] | None, about("The most rows.", metavar="N")] = None
    offset: Annotated[int, Meta(ge=0), about("Rows to pass over.", metavar="N")] = 0


class Operations(Result, frozen=True, kw_only=True):
    operations: list[JsonObject]
    total: int
    notes: list[str]

    def render(self) -> str:
        rows = [
            (row["ref"], row.get("tool"), row.get("summary", "")[:60]) for row in self.operations
        ]
        listed = table(rows, ("OPERATION", "TOOL", "")) if rows else "No operations."
        return "\n".join([listed, *self.notes])


@verb(
    "operations",
    tool="operations",
    reads_requests="names",
    example="wirebench operations --search 'create order'",
)
def operations(bench: Workbench, arguments: OperationsInput) -> Operations:
    """List or search the project's operations.

    Each row has the `ref` and `tool` that name the operation elsewhere, and under `items` the
    saved requests that `send` takes.
    """
    from wirebench_commands.saved_listing import SavedListing

    project = bench.project
    containers = (
        [project.container(arguments.container)] if arguments.container else project.containers
    )
    notes: list[str] = []
    saved = {each.file: SavedListing.of(bench, project, each) for each in containers}
    listed = [_listed(bench, each, saved[each.file], notes) for each in containers]
    found = [each for operations in listed for each in operations]
    if arguments.search:
        from wirebench_commands.search.ranking import ranked

        found = ranked(bench.catalog, listed, arguments.search)
    limit = arguments.limit
    if limit is None and bench.gates.agent:
        limit = _SEARCH_PAGE if arguments.search else _PAGE
    page = found[arguments.offset :][:limit]
    rows = _rows(bench, page, saved)
    if arguments.search and bench.gates.agent:
        rows = list(map(_short_row, page, rows))
    broken = [each for listing in saved.values() for each in listing.broken]
    notes += [f"'{each.path}' is broken: {each.error.message}" for each in broken[:_BROKEN_SHOWN]]
    if len(broken) > _BROKEN_SHOWN:
        notes.append(f"{len(broken) - _BROKEN_SHOWN:,} more saved requests are broken.")
    if bench.gates.agent:
        # A page ends at a whole row, so that the note can say where the next one starts.
        room = bench.gates.max_result - len(jsontext.dump(notes)) - _AROUND_ROWS
        rows = jsontext.leading(rows, room) or rows[:1]
    if (shown := arguments.offset + len(rows)) < len(found):
        notes.append(f"{len(found) - shown:,} more: search, or go on from offset {shown}.")
    return Operations(operations=rows, total=len(found), notes=notes)


def _listed(
    bench: Workbench, container: Container, saved: "SavedListing", notes: list[str]
) -> list["Listed"]:
    """A container's operations. Without a contract, its saved requests stand in for them."""
    if container.kind not in bench.plugins.protocols:
        notes.append(f"{container.name}: no active plugin serves the kind '{container.kind}'.")
        return []
    if bench.catalog.has_contract(container):
        try:
            return bench.catalog.operations(container)
        except WirebenchError as error:
            notes.append(f"{container.name}: {error}")
    else:
        notes.append(f"{container.name} has no contract in the project; these are its requests.")
    return saved.stand_ins


def _short_row(listed: "Listed", row: JsonObject) -> JsonObject:
    """Without what the ref already says. A saved request's ref says little, so its row stays."""
    from wirebench_commands.search.cards import headline

    if "items" in listed.entry.listing:
        return row
    row = {**row, "summary": headline(listed.entry)[:_SUMMARY_CHARACTERS]}
    return {key: row[key] for key in ("ref", "summary", "tool", "items") if row.get(key)}


def _rows(
    bench: Workbench, page: list["Listed"], saved: dict[Path, "SavedListing"]
) -> list[JsonObject]:
    rows = []
    for each in page:
        container, entry = each.container, each.entry
        row = {"kind": container.kind, "container": container.name, "ref": each.ref}
        keys = dict.fromkeys((entry.key, *entry.aliases))
        items = [path for key in keys for path in saved[container.file].items.get(key, ())]
        tool = each.tool if each.is_selected(bench.gates.tools) else None
        optional = {"tool": tool, "summary": entry.summary}
        present = {key: value for key, value in optional.items() if value}
        rows.append({**row, "items": items, **entry.listing, **present})
    return rows
