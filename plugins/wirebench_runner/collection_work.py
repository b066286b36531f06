"""Another tool's collection as work for a schedule. Its scripts may change the order as it runs."""

import threading
from itertools import islice
from pathlib import Path

from msgspec import structs

from wirebench_core.errors import SendError, UsageError
from wirebench_core.model.findings import Failure
from wirebench_core.redaction import shown_assertion
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.workbench import Workbench
from wirebench_runner import rows
from wirebench_runner.execution import Execution
from wirebench_runner.hookspecs import CollectionRun, Step, wirebench_collection_formats
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Report, Row

_APPLICABLE = frozenset(
    {"project", "environment", "var", "folder", "global_var", "data", "data_encoding", "iterations"}
    | {"bail", "timeout", "timeout_script", "delay", "insecure"}
    | {"reporter", "quiet", "verbose", "no_color"}
)
_NOTHING_SENT = Failure(
    code="empty-selection", message="Nothing was sent: each request was skipped, or there is none."
)


def run_collection(bench: Workbench, options: RunOptions, execution: Execution) -> Report | None:
    """None if no plugin knows the bench's path as a collection."""
    if bench.gates.agent or not bench.gates.terminal_fields:
        return None  # A collection sends wherever it likes, so only a person may start one.
    path = bench.folder or Path()
    formats = bench.plugins.collect(wirebench_collection_formats)
    opened = next(filter(None, (each.open(bench, path, options) for each in formats)), None)
    if opened is None:
        return None
    _refuse_inapplicable(options, _APPLICABLE.union(opened.further_options))
    bench.use_blank_project(path.resolve().parent, opened.name)
    try:
        report = execution.run(CollectionWork(bench, opened, bail=options.bail))
        is_idle = report.summary.skipped == report.summary.total and not report.interrupted
        error = _NOTHING_SENT if is_idle else None
        report = structs.replace(report, environment=opened.environment, error=error)
        return execution.finish(report)
    finally:
        bench.reload()  # The blank project is for this run alone.


def _refuse_inapplicable(options: RunOptions, applicable: frozenset[str]) -> None:
    defaults = structs.asdict(RunOptions())
    for name, value in structs.asdict(options).items():
        if name not in applicable and value != defaults[name]:
            flag = "A selector" if name == "selectors" else "--" + name.replace("_", "-")
            raise UsageError(
                "invalid-input",
                f"{flag} is not for this collection. Leave it out, or import the collection. "
                "To run a part of a collection, pass --folder NAME.",
            )


class CollectionWork:
    """A unit is the next step, whichever that is. The last unit takes all that remain."""

    has_teardown = False

    def __init__(self, bench: Workbench, run: CollectionRun, *, bail: bool) -> None:
        self.cancelled = cancellation.get() or threading.Event()
        self._bench = bench
        self._run = run
        self._bail = bail

    def __len__(self) -> int:
        return len(self._run.planned)

    def lanes(self) -> list[list[int]]:
        return [list(range(len(self)))]

    def run(self, index: int) -> list[Row]:
        found = []
        try:
            for step in islice(self._run.steps, 1 if index + 1 < len(self) else None):
                found.append(self._row(step))
                if self._bail and found[-1].went_wrong:
                    break
        except SendError as error:
            if error.code != "cancelled":
                raise
            found += self.skipped(index, rows.INTERRUPTED)
        return found

    def skipped(self, index: int, reason: str) -> list[Row]:
        return [self._row(self._run.planned[index]._replace(reason=reason))]

    def _row(self, step: Step) -> Row:
        sent = step.sent
        masker = sent.masker if sent else self._bench.masker()
        results = [shown_assertion(each, masker) for each in step.assertions]
        outcomes = {each.outcome for each in results}
        row = Row(
            path=f"{step.group}/{step.name}",
            group=step.group,
            name=step.name,
            protocol="rest",
            outcome="passed" if sent else "skipped",
            status=sent.entry.status if sent else None,
            duration_ms=sent.entry.duration_ms if sent else None,
            unasserted=not results,
            assertions=results,
            reason=step.reason,
            iteration=step.iteration,
            notes=(*(sent.notes if sent else ()), *map(masker.finding, step.notes)),
        )
        if "failed" in outcomes:
            row = rows.failed(row, sent) if sent else structs.replace(row, outcome="failed")
        errors = (Failure(code=r.code, message=r.message or "") for r in results if r.code)
        if error := step.error or next(errors, None):
            row = rows.errored(row, UsageError(error.code, masker.finding(error.message)), sent)
        return row
