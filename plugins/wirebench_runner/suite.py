"""Runs the units of one plan, each of them to its rows."""

import threading
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from wirebench_core.errors import WirebenchError
from wirebench_core.model.request import Request
from wirebench_core.redaction import MIN_SECRET_LENGTH
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.http import CookieJar
from wirebench_core.workbench import Workbench
from wirebench_runner import checks, rows
from wirebench_runner.jumps import Jumps
from wirebench_runner.options import RunOptions
from wirebench_runner.planning import Unit
from wirebench_runner.results import Row
from wirebench_runner.sender import RetryingSender

if TYPE_CHECKING:
    from wirebench_core.toolbox.http import CookieJar

_SAMPLE = "It may change data, and is still as import wrote it. Add an assertion, or name it."


class Suite:
    """Threads may share one, as long as the units that share cookies stay on one of them."""

    def __init__(
        self,
        bench: Workbench,
        options: RunOptions,
        cancelled: threading.Event | None = None,
        *,
        record: bool = False,
        terse: bool = False,
    ) -> None:
        self.environment = bench.pipeline.environment(options.environment)
        self.cancelled = cancelled or cancellation.get() or threading.Event()
        self._bench = bench
        self._options = options
        self._sender = RetryingSender(bench, options, self.cancelled)
        self._jars: dict[int | None, CookieJar] = {}
        self._memory: tuple[int | None, dict[object, Any]] = (None, {})
        self._jumps: dict[int | None, Jumps] = {}
        self._iterations = 1
        self._with_teardown: set[object] = set()
        self._sending = Sending(
            environment=options.environment,
            variables=options.var,
            timeout_ms=options.timeout,
            insecure=options.insecure,
            record=record,
            terse=terse,
        )
        self._conceal_credentials(options.var)

    @property
    def has_teardown(self) -> bool:
        return bool(self._with_teardown)

    def expect(self, units: list[Unit]) -> None:
        """Name the units of the whole run, among which scripts may jump."""
        self._iterations = max((unit.iteration or 1 for unit in units), default=1)
        requests: dict[int | None, list[Request]] = {}
        for unit in units:
            if isinstance(unit.runnable, Request) and not unit.is_sample:
                requests.setdefault(unit.iteration, []).append(unit.runnable)
        for iteration, held in requests.items():
            if any(request.scripted for request in held):
                self._jumps[iteration] = Jumps(held, iteration)

    def run(self, unit: Unit) -> list[Row]:
        if unit.is_sample or unit.obstacle:
            return skipped(unit, unit.obstacle or _SAMPLE)
        self._conceal_credentials(unit.data)
        sending = replace(
            self._sending, data=unit.data, iteration=((unit.iteration or 1) - 1, self._iterations)
        )
        if self._options.dry_run:
            from wirebench_runner.dry_run import rehearse

            return rehearse(self._bench, unit, sending)
        if isinstance(unit.runnable, Request):
            send = partial(self._run_request, iteration=unit.iteration, sending=sending)
            jumps = self._jumps.get(unit.iteration)
            return jumps.run(unit.runnable, send) if jumps else [send(unit.runnable)[0]]
        from wirebench_runner.sequences.runs import SequenceRun

        run = SequenceRun(self._bench, self._options, self._sender, sending)
        if unit.runnable.has_teardown:
            self._with_teardown.add(run)
        try:
            return run.run(unit.runnable, unit.iteration).rows
        except WirebenchError as error:  # A default of an input could not be filled.
            first, *others = skipped(unit, "Its inputs are not complete.")
            return [rows.errored(first, self._bench.shown_error(error)), *others]
        finally:
            self._with_teardown.discard(run)

    def _run_request(
        self, request: Request, iteration: int | None, sending: Sending
    ) -> tuple[Row, Sent | None]:
        options = self._options
        if self._memory[0] != iteration:
            self._memory = iteration, {}
        row = rows.unsent(request, iteration)
        if checks.checks_nothing(row, request, options, data=sending.data):
            return rows.errored(row, checks.nothing_asserted()), None
        sending = replace(
            sending,
            memory=self._memory[1],
            baseline=options.baseline,
            golden=checks.golden_in_use(request, data=sending.data) if options.baseline else None,
            cookies=self._jar(iteration) if request.spec.transport.send_cookies else None,
            also_check=partial(checks.default_sla, options.sla, request.spec.assertions),
        )
        attempts = self._sender.send(request, sending)
        row, sent = rows.filled(row, attempts), attempts.sent
        if sent and checks.checks_nothing(row, request, options, data=sending.data):
            row = rows.errored(row, checks.nothing_tested(), sent)
        elif sent and options.require_baseline:
            row = checks.with_baseline_required(row, sent)
        elif sent and options.update_baseline:
            row = checks.with_baseline_updated(row, sent, self._bench, data=sending.data)
        return row, sent

    def _jar(self, iteration: int | None) -> "CookieJar":
        """Each row of data may log in as someone else, so no cookie outlives its iteration."""
        if iteration not in self._jars:
            self._jars[iteration] = CookieJar()
        return self._jars[iteration]

    def _conceal_credentials(self, values: Mapping[str, str]) -> None:
        """A placeholder can put `--var password=...` where no name would give it away."""
        redactor = self._bench.redactor
        for name, value in values.items():
            if len(value) >= MIN_SECRET_LENGTH and redactor.names.is_field(name):
                redactor.conceal(value, permanent=values is self._options.var)


def skipped(unit: Unit, reason: str) -> list[Row]:
    if isinstance(unit.runnable, Request):
        return [rows.unsent(unit.runnable, unit.iteration, reason)]
    return [replace(row, reason=reason) for row in unit.runnable.unsent_rows(unit.iteration)]
