"""Sends one step: once, until its condition holds, or for every page."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.checking.assertions import outcome
from wirebench_core.errors import WirebenchError
from wirebench_core.model.checks import Subject
from wirebench_core.model.findings import AssertionResult
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.sending.paging import Pager
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import counted
from wirebench_core.workbench import Workbench
from wirebench_runner import checks, rows
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Row
from wirebench_runner.sender import Attempts, RetryingSender, may_repeat, may_retry, uninterrupted
from wirebench_runner.sequences.arguments import retyped, retyped_unchecked
from wirebench_runner.sequences.sealing import look_up_masked
from wirebench_runner.sequences.steps import Position, Step
from wirebench_runner.sequences.transfers import Transfers, look_up

POLL_MS = 60_000
_FIRST_INTERVAL_MS = 100
_LONGEST_INTERVAL_MS = 2000
_SHORTEST_SEND_MS = 1000
"""The last poll gets this long, however little of the step's time is left."""
_USUAL_SEND_MS = 30_000


class Done(Struct, frozen=True):
    """A row, with what its golden needs."""

    row: Row
    sent: Sent | None = None
    golden: Path | None = None


class StepSend:
    def __init__(
        self,
        bench: Workbench,
        options: RunOptions,
        sender: RetryingSender,
        step: Step,
        arguments: JsonObject,
        sending: Sending,
        *,
        has_teardown: bool,
    ) -> None:
        self._bench, self._options, self._sender = bench, options, sender
        self._step, spec = step, step.spec
        self._arguments = arguments
        # Cut off, a write may still take effect, and the teardown would not learn what it made.
        self._must_finish = has_teardown and bool(spec.transfers) and not self._is_harmless
        if step.target and spec.unchecked:
            self._arguments = retyped_unchecked(step.target, arguments, spec.arguments)
        elif step.target:
            self._arguments = retyped(step.target, arguments)
        self._transfers = Transfers(
            spec.transfers,
            bench.redactor,
            paged=spec.pages,
            finder=partial(look_up_masked, bench) if sending.masked else look_up,
        )
        own_timeout_ms = None if spec.until else spec.timeout_ms
        refuses_cookies = step.request and step.request.spec.transport.send_cookies is False
        self._sending = replace(
            sending,
            cookies=None if refuses_cookies else sending.cookies,
            timeout_ms=options.timeout or own_timeout_ms or sending.timeout_ms,
            own_assertions=False,
            assertions=step.assertions,
            also_check=self._also_check,
            check_arguments=not spec.unchecked,
        )

    def run(self, at: Position, values: JsonObject, pause_ms: int) -> tuple[Attempts, list[Done]]:
        """How it ended, and a row for each page. What it transfers goes into `values`."""
        step = self._step
        first = at.round(step, "page", 1) if step.spec.pages else at
        if self._checks_nothing(first):
            attempts = Attempts(checks.nothing_asserted())
        elif step.spec.pages:
            return self._pages(at, values, pause_ms / 1000)
        elif step.spec.until:
            attempts = self._poll(pause_ms / 1000)
        else:
            attempts = self._sender.repeat(self._send, self._is_harmless, pause_ms / 1000)
        self._transfers.withdraw(values)
        return attempts, [self._done(at, attempts, values)]

    @property
    def _is_harmless(self) -> bool:
        request, target = self._step.request, self._step.target
        return target.operation.safe if target else bool(request and may_repeat(request))

    def _checks_nothing(self, at: Position) -> bool:
        step, options, data = self._step, self._options, self._sending.data
        if not (options.require_assertions and not step.assertions):
            return False
        golden = checks.golden_in_use(step.request, at.golden(step), data)
        return not (options.baseline and golden.exists())

    def _also_check(self, subject: Subject) -> list[AssertionResult]:
        slow = checks.default_sla(self._options.sla, self._step.assertions, subject)
        return slow + self._transfers.take(subject)

    def _send(self, timeout_ms: int | None = None) -> Sent:
        sending = replace(self._sending, timeout_ms=timeout_ms or self._sending.timeout_ms)
        with uninterrupted() if self._must_finish else nullcontext():
            if self._step.target:
                return self._bench.pipeline.call(self._step.target, self._arguments, sending)
            assert self._step.request is not None, "an enabled step is tied"
            return self._bench.pipeline.send(self._step.request, sending)

    def _done(self, at: Position, attempts: Attempts, values: JsonObject) -> Done:
        sent = attempts.sent
        kept = {} if sent and self._made_nothing(sent) else values
        shown = self._transfers.hand_on(kept, sent.masker) if sent else None
        row = replace(rows.filled(at.row(self._step), attempts), transfers=shown or None)
        if row.sequence and self._options.against:
            # Its rules apply to the comparison.
            name = at.golden(self._step).relative_to(self._bench.project.root).as_posix()
            row = replace(row, sequence=replace(row.sequence, golden=name))
        needs_it = self._options.baseline or self._options.update_baseline
        return Done(row, sent if needs_it else None, at.golden(self._step))

    def _made_nothing(self, sent: Sent) -> bool:
        """A 409 may give the id of the record that was there before, which no teardown may get."""
        is_refused = sent.exchange.status // 100 == 4 and sent.outcome != "passed"
        return self._must_finish and is_refused and not self._step.spec.branches

    def _poll(self, pause: float) -> Attempts:
        """Only the last response counts. While there is none, the service may be starting."""
        spec, place = self._step.spec, len(self._step.assertions) - 1
        limit_ms = spec.timeout_ms or POLL_MS
        ends, polls = time.monotonic() + pause + limit_ms / 1000, 0
        while True:
            left_ms = max(int((ends - time.monotonic()) * 1000), _SHORTEST_SEND_MS)
            cut = left_ms if left_ms < (self._sending.timeout_ms or _USUAL_SEND_MS) else None
            answer = self._sender.attempt(partial(self._send, cut), pause)
            polls += 1
            if isinstance(answer, Sent):
                until = answer.assertions[place]
                if until.outcome == "passed" or (until.code or "").startswith("placeholder-"):
                    return Attempts(answer, polls)
            elif not may_retry(self._is_harmless, answer):
                return Attempts(answer, polls)
            if (left := ends - time.monotonic()) <= 0:
                break
            growing = min(_FIRST_INTERVAL_MS << min(polls - 1, 8), _LONGEST_INTERVAL_MS)
            pause = min((spec.interval_ms or growing) / 1000, left)
        gave_up = f"`until` did not hold within {limit_ms:,} ms and {counted(polls, 'poll')}."
        if not isinstance(answer, Sent):
            answer.message = f"{gave_up} {answer.message}"
            return Attempts(answer, polls)
        results = list(answer.assertions)
        message = f"{gave_up} {results[place].message or ''}".strip()
        results[place] = replace(results[place], message=message)
        return Attempts(replace(answer, assertions=results), polls)

    def _pages(self, at: Position, values: JsonObject, pause: float) -> tuple[Attempts, list[Done]]:
        step, done = self._step, list[Done]()
        last = Attempts(checks.nothing_asserted())

        def around(send: Callable[[], Sent]) -> Sent:
            nonlocal last
            last = self._sender.repeat(send, self._is_harmless, 0 if done else pause)
            if isinstance(last.answer, WirebenchError):
                raise last.answer
            return last.answer

        what = step.target or step.request
        assert what is not None, "an enabled step is tied"
        taken: JsonObject = {}
        ending = last
        try:
            for _ in Pager(self._bench.pipeline, what, self._sending, self._arguments, around):
                done.append(self._done(at.round(step, "page", len(done) + 1), last, taken))
                ending = last
        except WirebenchError as error:
            ending = Attempts(self._bench.shown_error(error))
            done.append(self._done(at.round(step, "page", len(done) + 1), ending, taken))
        if ending.sent and (absent := self._transfers.absent_from(taken)):
            results = [*ending.sent.assertions, *absent]
            sent = replace(ending.sent, assertions=results, outcome=outcome(results))
            ending, done[-1] = (
                Attempts(sent),
                replace(done[-1], row=rows.answered(done[-1].row, sent)),
            )
        self._transfers.withdraw(values)
        values.update(taken)
        return ending, done
