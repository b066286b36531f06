"""The eight tools, which are also the commands of `wirebench nwire`."""

from functools import partial
from typing import Annotated

from msgspec import Meta

from wirebench_core.model.base import Record
from wirebench_core.model.verb import Input, about, verb
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_nwire.client import replies
from wirebench_nwire.client.addresses import are_named
from wirebench_nwire.client.results import Dispatched, Listing, Manifest, Recent
from wirebench_nwire.wire import EVENTS, KEPT_RECORDS, TELEMETRY

_verb = partial(verb, listed=are_named, reads_requests=False)


class AppInput(Input, frozen=True, kw_only=True):
    url: Annotated[
        str | None,
        about(
            "The app's address. Default: NWIRE_INSPECT_URL, else a port in NWIRE_PORT_HINT.",
            metavar="URL",
            only="terminal",
        ),
    ] = None


class SliceInput(AppInput, frozen=True, kw_only=True):
    search: Annotated[
        str, about("Only those whose name or module holds this, in any case.", metavar="TEXT")
    ] = ""


class RecentInput(AppInput, frozen=True, kw_only=True):
    limit: Annotated[
        Annotated[int, Meta(ge=1)], about(f"How many: 50, or up to {KEPT_RECORDS}.", metavar="N")
    ] = 50
    correlation_id: Annotated[
        str | None, about("Only those of one dispatch or request.", metavar="ID")
    ] = None


class EventsInput(RecentInput, frozen=True, kw_only=True):
    name: Annotated[str | None, about("Only events of this name.", metavar="NAME")] = None


class TelemetryInput(RecentInput, frozen=True, kw_only=True):
    kind: Annotated[str | None, about("Only this kind, such as action.failed.", metavar="KIND")] = (
        None
    )


class User(Record, frozen=True, kw_only=True):
    id: str | int
    roles: tuple[str, ...] = ()


class DispatchInput(AppInput, frozen=True, kw_only=True):
    action: Annotated[str, about("A name from `list_actions`.", positional=True)]
    input: Annotated[JsonObject, about("The action's input.", metavar="JSON|@FILE")] = {}
    user: Annotated[
        User | None, about("Who is calling. Only the id reaches the app.", only="tool")
    ] = None
    user_id: Annotated[
        str | None, about("Who is calling.", flags=("--user",), metavar="ID", only="terminal")
    ] = None
    tenant: Annotated[str | None, about("The tenant to act for.", metavar="NAME")] = None


@_verb("nwire manifest", tool="manifest", example="wirebench nwire manifest")
def manifest(bench: Workbench, arguments: AppInput) -> Manifest:
    """Show the running app's whole graph: modules, actions, events, hooks and plugins."""
    from wirebench_nwire.client.connection import connect

    app = connect(bench, arguments.url)
    return Manifest(details={**app.manifest, "url": app.shown_root})


@_verb(
    "nwire list-actions",
    tool="list_actions",
    example="wirebench nwire list-actions --search posts --json",
)
def list_actions(bench: Workbench, arguments: SliceInput) -> Listing:
    """List the running app's actions, each with its module and the schema of its input."""
    return _slice(bench, arguments, "actions")


@_verb("nwire list-events", tool="list_events", example="wirebench nwire list-events")
def list_events(bench: Workbench, arguments: SliceInput) -> Listing:
    """List the events that the running app can emit, each with the schema of its payload."""
    return _slice(bench, arguments, "events")


@_verb("nwire list-hooks", tool="list_hooks", example="wirebench nwire list-hooks")
def list_hooks(bench: Workbench, arguments: SliceInput) -> Listing:
    """List the running app's hooks, each with its number of steps."""
    return _slice(bench, arguments, "hooks")


@_verb("nwire list-plugins", tool="list_plugins", example="wirebench nwire list-plugins")
def list_plugins(bench: Workbench, arguments: SliceInput) -> Listing:
    """List the running app's plugins, and what each contributes."""
    return _slice(bench, arguments, "plugins")


@_verb(
    "nwire recent-events",
    tool="recent_events",
    example="wirebench nwire recent-events --name post.published --limit 5",
)
def recent_events(bench: Workbench, arguments: EventsInput) -> Listing:
    """Show the events that the running app emitted last, oldest first."""
    return _recent(bench, arguments, "events", name=arguments.name)


@_verb(
    "nwire recent-telemetry",
    tool="recent_telemetry",
    example="wirebench nwire recent-telemetry --kind action.failed",
)
def recent_telemetry(bench: Workbench, arguments: TelemetryInput) -> Listing:
    """Show which actions the running app started, completed or failed last, oldest first."""
    return _recent(bench, arguments, "records", kind=arguments.kind)


@_verb(
    "nwire dispatch-action",
    tool="dispatch_action",
    gate="send",
    example="""wirebench nwire dispatch-action publish --input '{"title": "Hi"}' --user ada""",
)
def dispatch_action(bench: Workbench, arguments: DispatchInput) -> Dispatched:
    """Run an action in the running app, and get its result and the events that it caused.

    It takes the same way through the app as a request over HTTP, and has the same effects.
    """
    from wirebench_nwire.client.dispatching import dispatch

    asked: JsonObject = {"action": arguments.action, "input": arguments.input}
    user_id = arguments.user.id if arguments.user else arguments.user_id
    if user_id is not None:
        asked["user"] = {"id": str(user_id)}
    if arguments.tenant is not None:
        asked["tenant"] = arguments.tenant
    return dispatch(bench, arguments.url, asked)


def _slice(bench: Workbench, arguments: SliceInput, key: str) -> Listing:
    from wirebench_nwire.client.connection import connect

    app, search = connect(bench, arguments.url), arguments.search.casefold()
    rows = [
        row
        for row in bench.redactor.result(replies.slice_of(app.manifest, key))
        if search in f"{replies.name_of(row)} {row.get('module', '')}".casefold()
    ]
    return Listing(url=app.shown_root, details={key: rows}, total=len(rows), truncated=False)


def _recent(
    bench: Workbench,
    wanted: RecentInput,
    key: str,
    name: str | None = None,
    kind: str | None = None,
) -> Listing:
    from wirebench_nwire.client.connection import connect

    app = connect(bench, wanted.url)
    is_filtered = (wanted.correlation_id, name, kind) != (None, None, None)
    asked_for = KEPT_RECORDS if is_filtered else min(wanted.limit, KEPT_RECORDS)
    matching = [
        record
        for record in app.recent(EVENTS if key == "events" else TELEMETRY, asked_for)
        if wanted.correlation_id in (None, replies.correlation_of(record))
        and name in (None, replies.name_of(record))
        and kind in (None, record.get("kind"))
    ]
    records = bench.masker().value(matching[-wanted.limit :])
    return Recent(url=app.shown_root, details={key: records}, total=len(records), truncated=False)


VERBS = (
    manifest,
    list_actions,
    list_events,
    list_hooks,
    list_plugins,
    recent_events,
    recent_telemetry,
    dispatch_action,
)
