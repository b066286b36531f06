"""`snapshot ...`: a request's golden, kept from History. None of these sends anything."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import structs

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Baseline
from wirebench_core.model.request import Request
from wirebench_core.model.shown import Entry
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox import files, jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench

if TYPE_CHECKING:
    from wirebench_core.checking.golden_file import Golden


class ItemInput(Input, frozen=True, kw_only=True):
    item: Annotated[str, about("A saved request's path, or its name if unique.", positional=True)]


class GoldenInput(Input, frozen=True, kw_only=True):
    item: Annotated[
        str, about("A saved request, or a golden's path in the project.", positional=True)
    ]


class EntryInput(ItemInput, frozen=True, kw_only=True, rename={"history_id": "from"}):
    history_id: Annotated[
        str | None,
        about(
            "The History entry to use. Default: the request's newest.",
            flags=("--from",),
            metavar="HISTORY-ID",
        ),
    ] = None


class Written(Result, frozen=True, kw_only=True):
    item: str
    status: Literal["created", "updated", "unchanged", "deleted"]
    file: str
    history_id: str | None = None
    redacted: tuple[str, ...] = ()
    """The paths that were saved as `<redacted>`."""
    notes: list[str] = []

    def render(self) -> str:
        masked = f"\nSaved as <redacted>: {', '.join(self.redacted)}" if self.redacted else ""
        notes = "".join(f"\nnote: {note}" for note in self.notes)
        return f"{self.status}: {self.file}{masked}{notes}"


@verb("snapshot save", gate="write", example="wirebench snapshot save 'List orders'")
def save(bench: Workbench, arguments: EntryInput) -> Written:
    """Keep a response from History as the golden of its request, with any rules that it has.

    This accepts its differences from the old golden. It must pass the request's assertions.
    """
    from wirebench_commands.judging import require_passing
    from wirebench_core.checking import goldens

    request = _request(bench, arguments.item)
    entry = _entry(bench, request, arguments.history_id)
    notes = require_passing(bench, request, entry)
    subject = goldens.subject_of(request, entry)
    written = goldens.update(goldens.path_of(request), bench.project.root, entry, subject)
    return Written(
        item=request.path,
        status=written.status,
        file=written.file,
        history_id=entry.id,
        redacted=written.redacted,
        notes=notes,
    )


update = structs.replace(
    save,
    command="snapshot update",
    tool="snapshot_update",
    example="wirebench snapshot update 'List orders'",
)


class Shown(Result, frozen=True, kw_only=True):
    item: str
    file: str
    saved_at: str
    status: int | None = None
    content_type: str
    sha256: str = ""
    ignore: tuple[str, ...]
    compare: JsonObject = {}
    body: str

    def render(self) -> str:
        facts = [("saved", self.saved_at), ("status", self.status)]
        facts += [("content type", self.content_type), ("SHA-256", self.sha256)]
        facts += [("ignore", rule) for rule in self.ignore]
        facts += [(key, jsontext.dump(rules)) for key, rules in self.compare.items()]
        lines = [f"{name}: {value}" for name, value in facts if value]
        return "\n".join([self.file, *lines, "", self.body.rstrip("\n")])


@verb("snapshot show", example="wirebench snapshot show 'List orders'")
def show(bench: Workbench, arguments: GoldenInput) -> Shown:
    """Show a golden and its rules."""
    from wirebench_core.checking import goldens

    item, path, _ = _locate(bench, arguments.item)
    golden = _golden(bench, item, path)
    return Shown(
        item=item,
        file=goldens.name_of(path, bench.project.root),
        saved_at=golden.saved_at,
        status=golden.status,
        sha256=golden.sha256,
        content_type=golden.content_type,
        ignore=golden.ignore,
        compare=jsontext.plain(golden.compare),
        body=bench.masker().message(Message.of_text(golden.body, golden.content_type)).text or "",
    )


class Compared(Result, frozen=True, kw_only=True):
    item: str
    history_id: str
    baseline: Baseline

    def render(self) -> str:
        from wirebench_core.checking.verdicts import explain

        return explain(self.baseline, self.item)

    def exit_code(self) -> int:
        return {"matched": 0, "differs": 1}.get(self.baseline.status, 3)


@verb("snapshot compare", example="wirebench snapshot compare 'List orders'")
def compare(bench: Workbench, arguments: EntryInput) -> Compared:
    """Compare a response from History with the golden of its request."""
    from wirebench_core.redaction import shown_baseline

    request = _request(bench, arguments.item)
    entry = _entry(bench, request, arguments.history_id)
    baseline = shown_baseline(_baseline(bench, request, entry), bench.masker())
    return Compared(item=request.path, history_id=entry.id, baseline=baseline)


class IgnoreInput(GoldenInput, frozen=True, kw_only=True):
    rules: Annotated[
        tuple[str, ...],
        about("Paths such as /items/*/id or //requestId.", positional=True, metavar="RULE"),
    ] = ()
    replace: Annotated[bool, about("Keep only these rules; with none, remove all.")] = False


class Ignoring(Result, frozen=True, kw_only=True):
    item: str
    file: str
    ignore: list[str]
    warnings: tuple[str, ...] = ()

    def render(self) -> str:
        rules = [f"  {rule}" for rule in self.ignore] or ["  nothing"]
        warnings = [f"warning: {warning}" for warning in self.warnings]
        return "\n".join([f"{self.file} ignores:", *rules, *warnings])


@verb(
    "snapshot ignore",
    tool="snapshot_ignore",
    gate="write",
    example="wirebench snapshot ignore 'List orders' //at",
)
def ignore(bench: Workbench, arguments: IgnoreInput) -> Ignoring:
    """Leave paths that vary, such as timestamps, out of the comparison with a golden."""
    from wirebench_core.checking import goldens

    given = [line.strip() for rule in arguments.rules for line in rule.split("\n") if line.strip()]
    if not (given or arguments.replace):
        raise UsageError("invalid-input", "Give at least one rule, such as //timestamp.")
    if wrong := next((rule for rule in given if rule.startswith(("$.", "$["))), None):
        raise UsageError(
            "invalid-input", f"'{wrong}' is JSONPath. Write a rule with slashes, as in /items/*/id."
        )
    item, shared, request = _locate(bench, arguments.item)
    of_rows = goldens.of_rows(shared)
    paths = of_rows if of_rows and not shared.exists() else [*of_rows, shared]
    for path, golden in [(each, _golden(bench, item, each)) for each in paths]:
        rules = given if arguments.replace else list(dict.fromkeys([*golden.ignore, *given]))
        goldens.set_ignore_rules(path, golden, rules)
    newest = request and bench.history.newest_of(request, bench.project.root)
    response = newest.response.message() if newest and not newest.error else golden.message()
    kind = request.container.kind if request else ""
    found = goldens.compare(
        path, bench.project.root, None, response, partial(bench.pipeline.diff, kind)
    )
    file = goldens.name_of(path, bench.project.root)
    return Ignoring(item=item, file=file, ignore=rules, warnings=found.warnings)


@verb("snapshot delete", gate="write", example="wirebench snapshot delete 'List orders'")
def delete(bench: Workbench, arguments: GoldenInput) -> Written:
    """Remove a golden, with its rules."""
    from wirebench_core.checking import goldens

    item, path, _ = _locate(bench, arguments.item)
    try:
        path.unlink()
    except FileNotFoundError:
        raise _no_golden(item) from None
    except OSError as error:
        raise files.write_failed(path, error) from None
    return Written(item=item, status="deleted", file=goldens.name_of(path, bench.project.root))


def _locate(bench: Workbench, item: str) -> tuple[str, Path, Request | None]:
    """A golden's name, file and request. That of a sequence's step is named by its file."""
    from wirebench_core.checking import goldens
    from wirebench_core.project.layout import GOLDEN_SUFFIX

    if item.endswith(GOLDEN_SUFFIX):
        root = bench.project.root
        return item, files.inside(root, (root / item).parent).resolve() / Path(item).name, None
    request = _request(bench, item)
    return request.path, goldens.path_of(request), request


def _request(bench: Workbench, item: str) -> Request:
    from wirebench_core.project.selection import find_item

    request = find_item(bench.project, item)
    if not bench.plugins.protocol(request.container.kind).goldens:
        raise RefusedError(
            "unsupported-kind",
            f"A {request.container.kind} request has no golden. Check it with assertions instead.",
        )
    return request


def _entry(bench: Workbench, request: Request, history_id: str | None) -> Entry:
    if history_id is None:
        if newest := bench.history.newest_of(request, bench.project.root):
            if bench.console.out:  # `run` writes no History, so it may be older than one thinks.
                bench.console.note(f"Using the send of {newest.at}.")
            return newest.answered()
        raise UsageError(
            "history-entry-not-found",
            f"History has no response of '{request.path}'. Send it first with 'wirebench send'.",
        )
    entry = bench.history.get(history_id).answered()
    sent = entry.unexpanded
    if (sent.container, sent.operation_key) != (request.container.slug, request.operation_key):
        raise UsageError(
            "invalid-input",
            f"{history_id} is a response of '{entry.item}', not of '{request.path}' or its "
            "operation. Find another with 'wirebench history list'.",
        )
    return entry


def _golden(bench: Workbench, item: str, path: Path) -> "Golden":
    from wirebench_core.checking import goldens

    if golden := goldens.read(path, bench.project.root):
        return golden
    raise _no_golden(item)


def _no_golden(item: str) -> UsageError:
    return UsageError(
        "golden-not-found",
        f"No snapshot is saved for '{item}'. Send it, then use 'wirebench snapshot save'.",
    )


def _baseline(bench: Workbench, request: Request, entry: Entry) -> Baseline:
    from wirebench_core.checking import goldens

    diff = partial(bench.pipeline.diff, request.container.kind)
    path, response = goldens.path_of(request), entry.response.message()
    return goldens.compare(path, bench.project.root, entry.status, response, diff)
