"""Sums a run up in few words: its totals, and what did not pass."""

from collections import Counter, defaultdict

from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sent
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner import rows
from wirebench_runner.agent.verbs import Brief, Miss
from wirebench_runner.results import Row, Verdict
from wirebench_runner.selection import Runnable

_MISSES = 20
_SKIPPED = 3
_CHECKS = 5
_CHARACTERS = 400


class Briefing:
    def __init__(self, bench: Workbench) -> None:
        self._root = bench.project.root
        self._totals = Counter[str]()
        self._goldens = Counter[str]()
        self._misses: list[Miss] = []
        self._skipped: defaultdict[str, list[str]] = defaultdict(list)

    @property
    def went_wrong(self) -> bool:
        return bool(self._misses)

    def add(self, runnable: Runnable, found: list[Row], sends: list[Sent]) -> None:
        for row in found:
            if row.retried and not row.went_wrong:
                continue
            self._totals[row.outcome] += 1
            if row.baseline:
                self._goldens[row.baseline.status] += 1
            if row.outcome == "skipped":
                self._skipped[row.reason or ""].append(row.path)
            elif row.went_wrong and len(self._misses) < _MISSES:
                sent = None if row.kept_send is None else sends[row.kept_send]
                self._misses.append(self._miss(runnable, row, sent))

    def brief(self) -> Brief:
        totals, notes = self._totals, []
        outcome: Verdict = "passed" if totals["passed"] else "skipped"
        if totals["errored"] or rows.INTERRUPTED in self._skipped:
            outcome = "errored"
        elif totals["failed"]:
            outcome = "failed"
        if more := totals["failed"] + totals["errored"] - len(self._misses):
            notes.append(f"{more:,} more did not pass. Name fewer `items` to see them.")
        if self._goldens:
            counts = ", ".join(f"{count:,} {status}" for status, count in self._goldens.items())
            notes.append(f"Goldens: {counts}.")
        return Brief(
            outcome=outcome,
            totals=dict(totals),
            notes=notes,
            not_passed=self._misses,
            skipped={reason: _first(paths) for reason, paths in self._skipped.items()},
        )

    def _miss(self, runnable: Runnable, row: Row, sent: Sent | None) -> Miss:
        checks = [each for each in row.assertions if each.outcome != "passed"]
        return Miss(
            item=row.path + (f" [{row.iteration}]" if row.iteration else ""),
            outcome=row.outcome,
            status=row.status,
            history_id=sent.history_id if sent else None,
            at=self._place(runnable, row),
            error=None if any(each.outcome == "errored" for each in checks) else row.error,
            checks=list(map(_check, checks[:_CHECKS])),
        )

    def _place(self, runnable: Runnable, row: Row) -> str | None:
        if isinstance(runnable, Request) or row.sequence is None:
            return runnable.file.relative_to(self._root).as_posix() if runnable.file else None
        step = (*runnable.steps, *runnable.teardown)[row.sequence.step - 1]
        file, line = runnable.source.locator(self._root)(step.keys)
        return f"{file}:{line}"


def _check(result: AssertionResult) -> JsonObject:
    fields = jsontext.plain(result)
    texts = {key: fields.get(key) for key in ("label", "expected", "actual", "message")}
    shown = {
        key: text[:_CHARACTERS] + "..." * (len(text) > _CHARACTERS)
        for key, text in texts.items()
        if text is not None
    }
    return shown | ({"at": f"{result.file}:{result.line}"} if result.file else {})


def _first(paths: list[str]) -> list[str]:
    more = len(paths) - _SKIPPED
    return paths[:_SKIPPED] + [f"and {more:,} more"] * (more > 0)
