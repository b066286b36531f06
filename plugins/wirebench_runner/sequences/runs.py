"""One run of a sequence, from its first step to wherever its branches lead."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from wirebench_core.checking.assertions import outcome
from wirebench_core.errors import WirebenchError
from wirebench_core.model.checks import Subject
from wirebench_core.model.findings import AssertionResult
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.toolbox.http import CookieJar
from wirebench_core.toolbox.tables import counted
from wirebench_core.workbench import Workbench
from wirebench_runner import checks, rows
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Row
from wirebench_runner.sender import Attempts, RetryingSender
from wirebench_runner.sequences.branches import holds
from wirebench_runner.sequences.files import Branch
from wirebench_runner.sequences.loading import Sequence
from wirebench_runner.sequences.transfers import Transfers

MAX_STEP_RUNS = 1000


class _Attempt(NamedTuple):
    row: Row
    sent: Sent | None = None
    values: dict[str, str] = {}
    """The sequence's values when it was sent."""
    branched: bool = False

    def makes_up_for(self, earlier: "_Attempt") -> bool:
        """Whether it asks again what an attempt that failed asked, as a poll does.

        The next page of a list does not: a page that failed its checks stays a failure.
        """
        if not (earlier.sent and self.sent) or earlier.sent.exchange.broken:
            return earlier.branched
        old, new = earlier.sent.exchange, self.sent.exchange
        is_same = (old.url, old.request.body) == (new.url, new.request.body)
        return earlier.branched and (is_same or earlier.values == self.values)


class SequenceRun:
    def __init__(
        self,
        sequence: Sequence,
        iteration: int | None,
        sender: RetryingSender,
        bench: Workbench,
        options: RunOptions,
    ) -> None:
        self._sequence = sequence
        self._steps = sequence.steps
        self._settings = sequence.spec.settings
        self._sender = sender
        self._bench = bench
        self._options = options
        self._unsent = sequence.unsent_rows(iteration)
        self._earlier: defaultdict[int, list[Row]] = defaultdict(list)
        self._latest: dict[int, _Attempt] = {}
        self.values: dict[str, str] = {}
        self._sends: Counter[int] = Counter()
        self._fired: Counter[tuple[int, int]] = Counter()

    def run(self, sending: Sending) -> list[Row]:
        """A row for each attempt of each step, or else one that says why the step had none."""
        sending = replace(
            sending,
            sequence=self.values,
            cookies=CookieJar() if sending.cookies is None else sending.cookies,
            timeout_ms=sending.timeout_ms or self._settings.step_timeout_ms,
        )
        stopped_at, why = self._walk(sending)
        found: list[Row] = []
        for index, step in enumerate(self._steps):
            found += self._earlier[index]
            if index in self._latest:
                found.append(self._with_golden(index, sending.data))
                continue
            reason = why if index >= stopped_at else "A branch passed over it."
            found.append(
                replace(
                    self._unsent[index], reason=reason if step.spec.enabled else "It is disabled."
                )
            )
        return found

    @property
    def _indexes(self) -> range:
        return range(len(self._steps))

    def _walk(self, sending: Sending) -> tuple[int, str]:
        """Returns where it stopped, and why."""
        index, runs, pause_ms = 0, 0, 0
        while index < len(self._steps):
            if not self._steps[index].spec.enabled:
                index += 1
                continue
            if (runs := runs + 1) > MAX_STEP_RUNS:
                self._keep(index, _Attempt(rows.errored(self._unsent[index], _endless())))
                return index, "The sequence ran too long."
            values = dict(self.values)
            attempts, row = self._send(index, sending, pause_ms)
            if attempts.cancelled:
                self._keep(index, _Attempt(row))
                return index, rows.INTERRUPTED
            branch, row = self._branch(index, attempts, row)
            self._keep(index, _Attempt(row, attempts.sent, values, branched=branch is not None))
            if not branch and row.went_wrong and self._settings.stop_on_failure:
                return index, f"Step {index + 1} did not pass."
            index, pause_ms = self._following(index, branch), branch.delay_ms if branch else 0
        return index, ""

    def _keep(self, index: int, attempt: _Attempt) -> None:
        """Make an attempt the step's latest. Of the one before it, only a failure can count."""
        if earlier := self._latest.get(index):
            row = replace(earlier.row, retried=True)
            if not row.went_wrong or attempt.makes_up_for(earlier):
                reason = f"It {row.outcome} with {row.status or 'no response'}, and was sent again."
                row = replace(row, outcome="skipped", reason=reason, exchange=None, error=None)
            self._earlier[index].append(row)
        self._latest[index] = attempt

    def _send(self, index: int, sending: Sending, pause_ms: int) -> tuple[Attempts, Row]:
        transfers = Transfers(self._steps[index].spec.transfers, self._bench.redactor)
        attempts = self._try(index, transfers, sending, pause_ms)
        transfers.withdraw(self.values)
        shown = transfers.hand_on(self.values, attempts.sent.masker) if attempts.sent else None
        self._sends[index] += attempts.count
        row = rows.filled(self._unsent[index], attempts)
        return attempts, replace(row, transfers=shown or None, attempts=self._sends[index])

    def _try(self, index: int, transfers: Transfers, sending: Sending, pause_ms: int) -> Attempts:
        step, options = self._steps[index], self._options
        assert step.request is not None, "an enabled step has a request"
        golden = self._sequence.golden_of(index) if options.baseline else None
        if checks.checks_nothing(self._unsent[index], step.request, options, golden, sending.data):
            return Attempts(checks.nothing_asserted())

        def also_check(subject: Subject) -> list[AssertionResult]:
            slow = checks.default_sla(options.sla, step.assertions, subject)
            return slow + transfers.take(subject)

        refuses_cookies = step.request.spec.transport.send_cookies is False
        sending = replace(
            sending,
            cookies=None if refuses_cookies else sending.cookies,
            own_assertions=step.spec.request_assertions,
            assertions=step.spec.assertions,
            also_check=also_check,
        )
        return self._sender.send(step.request, sending, pause_ms / 1000)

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
                unchecked.append(check(outcome="errored", message=error.message, code=error.code))
                continue
            if self._fired[index, number] != branch.max:
                self._fired[index, number] += 1
                return branch, _with_checks(row, attempts.sent, spent)
            why = (
                f"Its `when` still holds after firing {counted(branch.max or 0, 'time')}, which is "
                "its max. Raise `max`, or correct the condition."
            )
            spent.append(check(outcome="failed", message=why))
        return None, _with_checks(row, attempts.sent, spent + unchecked)

    def _with_golden(self, index: int, data: Mapping[str, str]) -> Row:
        """Only a step's last attempt meets its golden, so a difference stops no later step."""
        row, sent, options = self._latest[index].row, self._latest[index].sent, self._options
        if sent is None or not (options.baseline or options.update_baseline):
            return row
        own = self._sequence.golden_of(index)
        if options.update_baseline:
            return checks.with_baseline_updated(row, sent, self._bench, own, data)
        golden = checks.golden_in_use(sent.request, own, data)
        sent = self._bench.pipeline.compare(replace(sent, assertions=list(row.assertions)), golden)
        row = rows.answered(row, replace(sent, outcome=outcome(sent.assertions)))
        if row.sequence and golden.is_relative_to(own.parent):
            name = golden.relative_to(self._bench.project.root).as_posix()
            row = replace(row, sequence=replace(row.sequence, golden=name))
        return checks.with_baseline_required(row, sent) if options.require_baseline else row

    def _following(self, index: int, branch: Branch | None) -> int:
        if branch is None:
            return index + 1
        if branch.then == "goto":
            return next(at for at in self._indexes if self._steps[at].spec.id == branch.step)
        return index if branch.then == "repeat" else index + 2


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
        f"The sequence was stopped after {MAX_STEP_RUNS:,} step runs. Lower its branches' max.",
    )
