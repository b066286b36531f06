"""`save`: a send from History becomes a request that a run can repeat and judge."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import structs

from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.model.checks import Assertion
from wirebench_core.model.request import Container, Draft
from wirebench_core.model.shown import Entry
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.sending.secrets import variable_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench

if TYPE_CHECKING:
    from wirebench_commands.drafts import References


class SaveInput(Input, frozen=True, kw_only=True):
    history_id: Annotated[
        str | None, about("The send to keep.", positional=True, metavar="HISTORY-ID")
    ] = None
    history_ids: Annotated[
        tuple[str, ...],
        about("Several sends, in order, to keep as a sequence.", positional=True, metavar="MORE"),
    ] = ()
    name: Annotated[str, about("The name of the new request or sequence.", metavar="N")]
    snapshot: Annotated[bool, about("Also keep the response as its golden.")] = False
    drop_failing: Annotated[
        bool, about("Leave out the request's assertions that this response fails.", only="person")
    ] = False


class Saved(Result, frozen=True, kw_only=True):
    item: str
    file: str
    assertions: list[JsonObject] = []
    wired: list[str] = []
    """For a sequence: each argument that takes its value from an earlier response."""
    golden: str | None = None
    redacted: tuple[str, ...] = ()
    """The paths that the golden holds as `<redacted>`."""
    secrets: list[str] = []
    """The variables that must be set before the request is sent."""
    notes: list[str] = []

    def render(self) -> str:
        checks = ", ".join(each["type"] for each in self.assertions)
        lines = [f"Saved '{self.item}' as {self.file}", *self.wired]
        if checks:
            lines.append(f"It asserts: {checks}")
        if self.golden:
            lines.append(f"Its golden is {self.golden}")
        if self.redacted:
            lines.append(f"Saved as <redacted>: {', '.join(self.redacted)}")
        return "\n".join(lines + [f"note: {note}" for note in self.notes])


@verb(
    "save",
    tool="save",
    gate="write",
    example="wirebench save 01JB2Z9XK4T7M3QW8R5N6V0HCD --name 'Add two numbers' --snapshot",
)
def save(bench: Workbench, arguments: SaveInput) -> Saved:
    """Keep a send from History as a saved request with assertions, so that `run` tests it.

    Several become a sequence, with ids and tokens wired from step to step. Any other credential
    becomes a reference to a secret. Nothing is sent.
    """
    ids = [*filter(None, [arguments.history_id]), *arguments.history_ids]
    if not ids:
        raise UsageError("invalid-input", "Give the History id of a send, or those of several.")
    entries = [bench.history.get(each).answered() for each in ids]
    if stray := next((each for each in entries if not each.unexpanded.container), None):
        raise UsageError("cannot-save", f"{stray.id} belongs to no interface or API. Save another.")
    if len(entries) == 1:
        return _save_request(bench, entries[0], arguments)
    from wirebench_commands.saved_sequences import save_sequence

    return save_sequence(bench, entries, arguments)


def _save_request(bench: Workbench, entry: Entry, arguments: SaveInput) -> Saved:
    from wirebench_commands.drafts import References
    from wirebench_commands.judging import require_passing
    from wirebench_core.checking import goldens
    from wirebench_core.project.selection import disk_path, item_name, refuse_broken
    from wirebench_core.project.writing import added_request, free_name

    container = bench.project.container(entry.unexpanded.container)
    references = References(container, entry, for_agent=bench.gates.agent)
    draft, folder = _draft(bench, entry, container, references)
    name = free_name(bench.project, container, folder, arguments.name)
    if arguments.snapshot and not bench.plugins.protocol(container.kind).goldens:
        raise RefusedError(
            "cannot-save",
            f"A {container.kind} request has no golden, so nothing was saved. Drop --snapshot.",
        )
    notes: list[str] = []
    own = draft.fields.get("assertions") if entry.unexpanded.body is None else None
    if own and arguments.drop_failing:
        assertions = _without_failing(bench, entry, container, own, notes)
    else:
        assertions = own or lasting_assertions(bench, entry, notes)
    draft = structs.replace(draft, fields={**draft.fields, "assertions": assertions})
    try:
        with added_request(bench.project, container, folder, name, draft, escaped=True) as file:
            bench.reload()
            project = bench.project
            (request,) = [
                each for each in project.listed_requests([container]) if each.file == file
            ]
            refuse_broken(project, name, [request])
            golden = None
            if arguments.snapshot:
                notes += require_passing(bench, request, entry) if own else []
                subject = goldens.subject_of(request, entry)
                golden = goldens.update(goldens.path_of(request), project.root, entry, subject)
    finally:
        bench.reload()
    secrets = list(map(variable_of, references.names))
    if secrets:
        notes.append(f"Credentials are not saved. Before a send, set {', '.join(secrets)}.")
    return Saved(
        item=item_name(project, request, project.listed_requests([container])),
        file=disk_path(project, request) + file.name.removeprefix(request.slug),
        assertions=assertions,
        golden=golden.file if golden else None,
        redacted=golden.redacted if golden else (),
        secrets=secrets,
        notes=notes,
    )


def _without_failing(
    bench: Workbench, entry: Entry, container: Container, own: list[JsonObject], notes: list[str]
) -> list[JsonObject]:
    """The sent request's own, if they hold for this response. Else it gets some that do."""
    from wirebench_commands.judging import UNKNOWN, judge

    draft = Draft(fields=entry.unexpanded.fields)
    stand_in = bench.pipeline.request_of(container, entry.item, draft)
    results = judge(bench, stand_in, entry, stand_in.spec.assertions)
    holds = [each.outcome == "passed" or each.code == UNKNOWN for each in results]
    if all(holds):
        return own
    failed = [each.label for each, is_kept in zip(results, holds, strict=True) if not is_kept]
    notes.append(f"Left out, as this response fails them: {'; '.join(failed)}.")
    kept = [each for each, is_kept in zip(own, holds, strict=True) if is_kept]
    types = {each["type"] for each in kept}
    return [it for it in lasting_assertions(bench, entry, notes) if it["type"] not in types] + kept


def _draft(
    bench: Workbench, entry: Entry, container: Container, references: "References"
) -> tuple[Draft, Path]:
    """The new request, and the folder that it belongs in."""
    from wirebench_commands import drafts
    from wirebench_core.project.writing import Placement

    sent = entry.unexpanded
    if sent.file is not None:
        file = bench.project.root / sent.file
        if not file.parent.is_dir():
            raise RefusedError(
                "cannot-save",
                f"The folder of '{entry.item}' is gone. Send it from where it is now.",
            )
        return drafts.draft_of_saved(sent, file, references), file.parent
    target = bench.catalog.by_key(container, sent.operation_key or "")

    def generate(arguments: JsonObject) -> Draft:
        try:
            arguments = arguments if sent.unchecked else target.checker.accept(arguments)
        except UsageError:
            if not references.names:  # What stands in for a secret need not fit its schema.
                raise
        return bench.plugins.generate(target.contract, target.operation, arguments, "call")

    draft = drafts.draft_of_call(sent.arguments or {}, references, generate)
    draft = structs.replace(draft, fields=draft.fields | sent.fields)
    placement = Placement(container.layout, container.folder, container.spec)
    return draft, placement.folders(target.operation)[0]


def lasting_assertions(bench: Workbench, entry: Entry, notes: list[str]) -> list[JsonObject]:
    """What held for this response, and should hold for the next: never a value or a time."""
    assertions: list[JsonObject] = [{"type": "status", "equals": entry.status}]
    for member in bench.plugins.variants(Assertion).values():
        if issubclass(member, Assertion) and (suggested := member.suggested(entry)):
            assertions.append(jsontext.plain(suggested))
    try:
        validated = bench.invoke("validate", {"historyId": entry.id})
    except WirebenchError:
        return assertions  # The request has no contract.
    if not validated["valid"]:
        notes.append("It has no schema assertion, as this response departs from the contract.")
    elif validated["checked"]:
        assertions.append({"type": "schema"})
    return assertions
