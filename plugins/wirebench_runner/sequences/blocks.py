"""One pass through a list of steps, from the first to wherever its branches lead."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from wirebench_core.checking.assertions import outcome
from wirebench_core.errors import WirebenchError
from wirebench_core.model.findings import AssertionResult
from wirebench_core.sending.options import Sent
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import counted
from wirebench_runner import rows
from wirebench_runner.results import Row
from wirebench_runner.sender import Attempts
from wirebench_runner.sequences.branches import holds
from wirebench_runner.sequences.files import Branch
from wirebench_runner.sequences.sends import Done
from wirebench_runner.sequences.steps import Position, Step

MAX_STEP_RUNS = 1000

RunStep = Callable[[Step, int], tuple[Attempts | None, list[Done]]]
"""Runs a step after a pause in milliseconds. A step that sent nothing itself has no attempts.

A `goto` whose `if` holds gives a row, and one whose `if` does not gives none.
"""


class _Visit(NamedTuple):
    done: list[Done]
    sent: Sent | None = None
    values: JsonObject = {}
    """The sequence's values when it was sent."""
    branched: bool = False

    def makes_up_for(self, earlier: "_Visit") -> bool:
        """Whether it asks again what an attempt that failed asked, as a poll does.

        The next page of a list does not: a page that failed its checks stays a failure.
        """
        if not (earlier.sent and self.sent) or earlier.sent.exchange.broken:
            return earlier.branched
        old, new = earlier.sent.exchange, self.sent.exchange
        is_same = (old.url, old.request.body) == (new.url, new.request.body)
        return earlier.branched and (is_same or earlier.values == self.values)


class Block:
    def __init__(
        self, steps: tuple[Step, ...], at: Position, values: JsonObject, *, stops: bool
    ) -> None:
        """`stops` ends it at the first step that does not pass."""
        self._steps, self._at, self._values, self._stops = steps, at, values, stops
        self._earlier: defaultdict[int, list[Done]] = defaultdict(list)
        self._latest: dict[int, _Visit] = {}
        self._sends: Counter[int] = Counter()
        self._fired: Counter[tuple[int, int]] = Counter()

    def run(self, run_step: RunStep, halted: Callable[[], str | None]) -> list[Done]:
        """A row for each attempt of each step, or else one that says why the step had none."""
        stopped_at, why = self._walk(run_step, halted)
        found: list[Done] = []
        for index, step in enumerate(self._steps):
            found += self._earlier[index]
            if index in self._latest:
                found += self._latest[index].done
            else:
                reason = why if index >= stopped_at else "A branch passed over it."
                found += map(Done, self._at.unsent([step], reason))
        return found

    def _walk(self, run_step: RunStep, halted: Callable[[], str | None]) -> tuple[int, str]:
        """Returns where it stopped, and why."""
        index, runs, pause_ms = 0, 0, 0
        while index < len(self._steps):
            step = self._steps[index]
            if reason := halted():
                return index, reason
            if not step.spec.enabled:
                index += 1
                continue
            if (runs := runs + 1) > MAX_STEP_RUNS:
                self._keep(index, _Visit([Done(rows.errored(self._at.row(step), _endless()))]))
                return index, "The sequence ran too long."
            values, branch = dict(self._values), None
            attempts, done = run_step(step, pause_ms)
            if step.spec.goto and done and not done[-1].row.went_wrong:
                self._keep(index, _Visit([]))
                index, pause_ms = self._index_of(step.spec.goto), 0
                continue
            if attempts and not attempts.cancelled and len(done) == 1:
                self._sends[index] += attempts.count
                done = [replace(done[0], row=replace(done[0].row, attempts=self._sends[index]))]
            if attempts and not attempts.cancelled:
                branch, row = self._branch(index, attempts, done[-1].row)
                done[-1] = replace(done[-1], row=row)
            self._keep(
                index, _Visit(done, attempts.sent if attempts else None, values, bool(branch))
            )
            wrong = next((each.row for each in done if each.row.went_wrong), None)
            if wrong and wrong.sequence and self._stops and not branch:
                return index, f"Step {wrong.sequence.step} did not pass."
            index, pause_ms = self._following(index, branch), branch.delay_ms if branch else 0
        return index, ""

    def _keep(self, index: int, visit: _Visit) -> None:
        """Make a visit the step's latest. Of the one before it, only a failure can count."""
        earlier = self._latest.get(index)
        if earlier and all(each.row.outcome == "skipped" for each in visit.done):
            return
        for each in earlier.done if earlier else ():
            row = replace(each.row, retried=True)
            is_mended = earlier is not None and visit.makes_up_for(earlier)
            if row.outcome != "skipped" and (not row.went_wrong or is_mended):
                reason = f"It {row.outcome} with {row.status or 'no response'}, and was sent again."
                row = replace(row, outcome="skipped", reason=reason, exchange=None, error=None)
            self._earlier[index].append(Done(row))
        self._latest[index] = visit

    def _branch(self, index: int, attempts: Attempts, row: Row) -> tuple[Branch | None, Row]:
        """Fire the first branch that holds and is under its `max`.

        One that holds at its `max` fails the step. One that cannot be checked errors the step,
        unless another fires.
        """
        spent: list[AssertionResult] = []
        unchecked: list[AssertionResult] = []
        for number, branch in enumerate(self._steps[index].spec.branches):
            check = partial(AssertionResult, type="branch", label=f"branch {number + 1} ends")
            try:
                if not holds(branch.when, attempts):
                    continue
            except WirebenchError as error:
                errored = check(outcome="errored", message=error.message, code=error.code)
                unchecked.append(errored.written_at(branch))
                continue
            if self._fired[index, number] != branch.max:
                self._fired[index, number] += 1
                return branch, _with_checks(row, attempts.sent, spent)
            why = (
                f"Its `when` still holds after firing {counted(branch.max or 0, 'time')}, which is "
                "its max. Raise `max`, or correct the condition."
            )
            spent.append(check(outcome="failed", message=why).written_at(branch))
        return None, _with_checks(row, attempts.sent, spent + unchecked)

    def _following(self, index: int, branch: Branch | None) -> int:
        if branch is None:
            return index + 1
        if branch.then == "goto":
            return self._index_of(branch.step)
        return index if branch.then == "repeat" else index + 2

    def _index_of(self, step_id: str | None) -> int:
        return next(at for at, step in enumerate(self._steps) if step.spec.id == step_id)


def _with_checks(row: Row, sent: Sent | None, results: list[AssertionResult]) -> Row:
    if not results:
        return row
    results = [*row.assertions, *results]
    if sent is None:
        return replace(row, assertions=results)
    return rows.answered(row, replace(sent, assertions=results, outcome=outcome(results)))


def _endless() -> WirebenchError:
    return WirebenchError(
        "sequence-step-limit",
        f"The sequence was stopped after {MAX_STEP_RUNS:,} step runs. "
        "Lower its branches' max, or correct the `if` of a goto.",
    )
