"""`snapshot ...`: a request's golden, kept from History. None of these sends anything."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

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

    def render(self) -> str:
        masked = f"\nSaved as <redacted>: {', '.join(self.redacted)}" if self.redacted else ""
        return f"{self.status}: {self.file}{masked}"


@verb("snapshot save", gate="write", example="wirebench snapshot save 'List orders'")
def save(bench: Workbench, arguments: EntryInput) -> Written:
    """Keep a response from History as the golden of its request."""
    return _write(bench, arguments)


@verb("snapshot update", gate="write", example="wirebench snapshot update 'List orders'")
def update(bench: Workbench, arguments: EntryInput) -> Written:
    """Replace a golden with a response from History, keeping its rules."""
    return _write(bench, arguments)


def _write(bench: Workbench, arguments: EntryInput) -> Written:
    from wirebench_core.checking import assertions, goldens

    request = _request(bench, arguments.item)
    entry = _entry(bench, request, arguments.history_id)
    if entry.broken and not assertions.expect_failure(request.spec.assertions, entry):
        raise goldens.response_failed(entry)
    written = goldens.update(request, bench.project.root, entry.response)
    if written.status == "skipped":
        raise RefusedError(
            "no-text-body",
            "This response has no text body to compare. Check it with assertions instead.",
        )
    return Written(
        item=request.path,
        status=written.status,
        file=written.file,
        history_id=entry.id,
        redacted=written.redacted,
    )


class Shown(Result, frozen=True, kw_only=True):
    item: str
    file: str
    saved_at: str
    content_type: str
    ignore: tuple[str, ...]
    compare: JsonObject = {}
    body: str

    def render(self) -> str:
        facts = [("saved", self.saved_at), ("content type", self.content_type)]
        facts += [("ignore", rule) for rule in self.ignore]
        facts += [(key, jsontext.dump(rules)) for key, rules in self.compare.items()]
        lines = [f"{name}: {value}" for name, value in facts if value]
        return "\n".join([self.file, *lines, "", self.body.rstrip("\n")])


@verb("snapshot show", example="wirebench snapshot show 'List orders'")
def show(bench: Workbench, arguments: ItemInput) -> Shown:
    """Show a request's golden and its rules."""
    from wirebench_core.checking import goldens

    request = _request(bench, arguments.item)
    golden = _golden(bench, request)
    return Shown(
        item=request.path,
        file=goldens.name_of(request, bench.project.root),
        saved_at=golden.saved_at,
        content_type=golden.content_type,
        ignore=golden.ignore,
        compare=jsontext.plain(golden.compare),
        body=bench.masker().message(golden.message()).text or "",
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
    from wirebench_core.redaction.findings import shown_baseline

    request = _request(bench, arguments.item)
    entry = _entry(bench, request, arguments.history_id)
    baseline = shown_baseline(_baseline(bench, request, entry.response.message()), bench.masker())
    return Compared(item=request.path, history_id=entry.id, baseline=baseline)


class IgnoreInput(ItemInput, frozen=True, kw_only=True):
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


@verb("snapshot ignore", gate="write", example="wirebench snapshot ignore 'List orders' //at")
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
    request = _request(bench, arguments.item)
    golden = _golden(bench, request)
    rules = given if arguments.replace else list(dict.fromkeys([*golden.ignore, *given]))
    goldens.set_ignore_rules(request, bench.project.root, rules)
    newest = bench.history.newest_of(request, bench.project.root)
    response = newest.response.message() if newest else golden.message()
    return Ignoring(
        item=request.path,
        file=goldens.name_of(request, bench.project.root),
        ignore=rules,
        warnings=_baseline(bench, request, response).warnings,
    )


@verb("snapshot delete", gate="write", example="wirebench snapshot delete 'List orders'")
def delete(bench: Workbench, arguments: ItemInput) -> Written:
    """Remove a request's golden, with its rules."""
    from wirebench_core.checking import goldens

    request = _request(bench, arguments.item)
    file = goldens.name_of(request, bench.project.root)
    try:
        (bench.project.root / file).unlink()
    except FileNotFoundError:
        raise _no_golden(request) from None
    except OSError as error:
        raise files.write_failed(bench.project.root / file, error) from None
    return Written(item=request.path, status="deleted", file=file)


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
            return newest
        raise UsageError(
            "history-entry-not-found",
            f"History has no response of '{request.path}'. Send it first with 'wirebench send'.",
        )
    entry = bench.history.get(history_id)
    sent = entry.unexpanded
    if (sent.container, sent.operation_key) != (request.container.slug, request.operation_key):
        raise UsageError(
            "invalid-input",
            f"{history_id} is a response of '{entry.item}', not of '{request.path}' or its "
            "operation. Find another with 'wirebench history list'.",
        )
    return entry


def _golden(bench: Workbench, request: Request) -> "Golden":
    from wirebench_core.checking import goldens

    if golden := goldens.read(request, bench.project.root):
        return golden
    raise _no_golden(request)


def _no_golden(request: Request) -> UsageError:
    return UsageError(
        "golden-not-found",
        f"No snapshot is saved for '{request.path}'. Send it, then use 'wirebench snapshot save'.",
    )


def _baseline(bench: Workbench, request: Request, response: Message) -> Baseline:
    from wirebench_core.checking import goldens
    from wirebench_core.sending.judging import diff

    compare_bodies = partial(diff, bench.plugins, request.container.kind)
    return goldens.baseline(request, bench.project.root, response, compare_bodies)
