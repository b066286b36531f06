"""What the Snapshot tab needs beyond the `snapshot` verbs: none of it acts on a stale view."""

from msgspec import convert, structs

from wirebench_core.checking import goldens
from wirebench_core.checking.golden_file import Golden
from wirebench_core.errors import RefusedError
from wirebench_core.model.findings import Baseline
from wirebench_core.model.verb import Result, verb
from wirebench_core.project.selection import find_item
from wirebench_core.toolbox.diff import rules_to_hide
from wirebench_core.workbench import Workbench
from wirebench_ui.editing import ItemInput


class EntryInput(ItemInput, frozen=True, kw_only=True):
    id: str


class Review(Result, frozen=True, kw_only=True):
    baseline: Baseline
    saved_at: str | None
    """None if there is no golden that can be read."""
    ignore: tuple[str, ...]
    wider: dict[str, str]
    """For the path of a change in a list, the rule that covers every item."""


@verb("golden review", terminal=False, example="POST /api/golden/review")
def review(bench: Workbench, arguments: EntryInput) -> Review:
    """Compare a response with its golden, whose body may be megabytes and is left out."""
    compared = bench.invoke("snapshot compare", {"item": arguments.item, "from": arguments.id})
    baseline = convert(compared["baseline"], Baseline)
    golden = None if baseline.status == "unreadable" else _golden(bench, arguments.item)
    wider = {
        change.path: rule
        for change in baseline.changes or ()
        for rule in rules_to_hide([structs.replace(change, kind="changed")])
        if rule != change.path
    }
    return Review(
        baseline=baseline,
        saved_at=golden.saved_at if golden else None,
        ignore=golden.ignore if golden else (),
        wider=wider,
    )


@verb("golden keep", terminal=False, gate="write", example="POST /api/golden/keep")
def keep(bench: Workbench, arguments: EntryInput) -> Result:
    """Keep a response as the golden, unless there is a newer response or a newer golden."""
    request = find_item(bench.project, arguments.item)
    newest = bench.history.newest_of(request, bench.project.root)
    if newest is None or newest.id != arguments.id:
        raise RefusedError("stale-response", "There is a newer response. Look at that one first.")
    golden = _golden(bench, arguments.item)
    if golden and golden.saved_at[:1].isdigit() and golden.saved_at > newest.at:
        raise RefusedError(
            "stale-response", "The snapshot is newer than this response. Send the request again."
        )
    return bench.run("snapshot save", {"item": arguments.item, "from": arguments.id})


class RuleInput(ItemInput, frozen=True, kw_only=True):
    rule: str


@verb("golden unignore", terminal=False, gate="write", example="POST /api/golden/unignore")
def unignore(bench: Workbench, arguments: RuleInput) -> Result:
    """Remove one ignore rule, and keep any that were added elsewhere meanwhile."""
    golden = _golden(bench, arguments.item)
    rules = [rule for rule in (golden.ignore if golden else ()) if rule != arguments.rule]
    return bench.run("snapshot ignore", {"item": arguments.item, "rules": rules, "replace": True})


def _golden(bench: Workbench, item: str) -> Golden | None:
    return goldens.read(goldens.path_of(find_item(bench.project, item)), bench.project.root)
