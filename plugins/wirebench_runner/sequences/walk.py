"""One run of a sequence, from its first step to wherever its branches lead."""

from collections import Counter

from msgspec.structs import replace

from wirebench_core.errors import WirebenchError
from wirebench_core.model.checks import Subject
from wirebench_core.model.findings import AssertionResult
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox.http import new_cookie_jar
from wirebench_core.workbench import Workbench
from wirebench_runner import checks, rows
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Row
from wirebench_runner.sender import Sender, Tried
from wirebench_runner.sequences.branches import holds
from wirebench_runner.sequences.files import Branch
from wirebench_runner.sequences.loading import Sequence, Step
from wirebench_runner.sequences.transfers import Transfers

MOST_STEP_RUNS = 1000


class Walk:
    def __init__(
        self,
        sequence: Sequence,
        iteration: int | None,
        sender: Sender,
        bench: Workbench,
        options: RunOptions,
    ) -> None:
        self._steps = sequence.steps
        self._settings = sequence.spec.settings
        self._sender = sender
        self._bench = bench
        self._options = options
        self._unsent = sequence.unsent_rows(iteration)
        self._done: dict[int, Row] = {}
        self._values: dict[str, str] = {}
        self._attempts: Counter[int] = Counter()
        self._fired: Counter[tuple[int, int]] = Counter()

    def run(self, sending: Sending) -> list[Row]:
        """A row for each step: its last attempt, or why it had none."""
        sending = replace(
            sending,
            sequence=self._values,
            cookies=new_cookie_jar(),
            timeout_ms=sending.timeout_ms or self._settings.step_timeout_ms,
        )
        stopped_at, why = self._walk(sending)
        reasons = [why if at >= stopped_at else "A branch passed over it." for at in self._indexes]
        return [
            self._done.get(index)
            or replace(row, reason=reasons[index] if step.spec.enabled else "It is disabled.")
            for index, (step, row) in enumerate(zip(self._steps, self._unsent, strict=True))
        ]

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
            if (runs := runs + 1) > MOST_STEP_RUNS:
                self._done[index] = rows.errored(self._unsent[index], _endless())
                return index, "The sequence ran too long."
            tried = self._send(index, sending, pause_ms)
            if tried.cancelled:
                return index, rows.INTERRUPTED
            branch = self._branch(index, tried)
            if not branch and tried.outcome != "passed" and self._settings.stop_on_failure:
                return index, f"Step {index + 1} did not pass."
            index, pause_ms = self._following(index, branch), branch.delay_ms if branch else 0
        return index, ""

    def _send(self, index: int, sending: Sending, pause_ms: int) -> Tried:
        step = self._steps[index]
        transfers = Transfers(step.spec.transfers, self._bench.redactor)
        tried = self._try(step, transfers, sending, pause_ms)
        if tried.cancelled:
            self._done.pop(index, None)
            return tried
        transfers.withdraw(self._values)
        shown = transfers.hand_on(self._values, tried.sent.masker) if tried.sent else None
        self._attempts[index] += tried.attempts
        row = rows.filled(self._unsent[index], tried)
        self._done[index] = replace(row, transfers=shown or None, attempts=self._attempts[index])
        return tried

    def _try(self, step: Step, transfers: Transfers, sending: Sending, pause_ms: int) -> Tried:
        assert step.request is not None, "an enabled step has a request"
        if self._options.require_assertions and not step.assertions:
            return Tried(checks.nothing_asserted())

        def also_check(subject: Subject) -> list[AssertionResult]:
            slow = checks.default_sla(self._options.sla, step.assertions, subject)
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

    def _branch(self, index: int, tried: Tried) -> Branch | None:
        """Fire the first branch that holds and is under its `max`."""
        fired, notes = None, list(self._done[index].notes)
        for number, branch in enumerate(self._steps[index].spec.branches):
            if not holds(branch.when, tried, self._bench.project.reader, notes):
                continue
            if self._fired[index, number] == branch.max:
                notes.append(f"Branch {number + 1} still holds, but has reached its max.")
                continue
            self._fired[index, number] += 1
            fired = branch
            break
        self._done[index] = replace(self._done[index], notes=tuple(notes))
        return fired

    def _following(self, index: int, branch: Branch | None) -> int:
        if branch is None:
            return index + 1
        if branch.then == "goto":
            return next(at for at in self._indexes if self._steps[at].spec.id == branch.step)
        return index if branch.then == "repeat" else index + 2


def _endless() -> WirebenchError:
    return WirebenchError(
        "sequence-step-limit",
        f"The sequence was stopped after {MOST_STEP_RUNS:,} step runs. Lower its branches' max.",
    )
