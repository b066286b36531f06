"""The second environment: what may go there, and what its replies mean for a run's rows."""

from collections import defaultdict, deque
from collections.abc import Callable

from msgspec.structs import replace

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sent
from wirebench_core.toolbox.tables import counted
from wirebench_core.workbench import Workbench
from wirebench_runner import checks, rows
from wirebench_runner.against import replies
from wirebench_runner.options import RunOptions
from wirebench_runner.planning import Unit
from wirebench_runner.results import Comparison, Row
from wirebench_runner.suite import Suite

_Answer = tuple[Row, Sent | None]


class Reference:
    """It has a suite of its own, so no cookie, login or transferred value crosses over."""

    def __init__(self, bench: Workbench, options: RunOptions, first: Suite) -> None:
        environment = bench.pipeline.environment(options.against) if options.against else None
        if environment is None or first.environment in (None, environment):
            raise UsageError(
                "invalid-input", "--against compares two environments. Name another than -e does."
            )
        plain = replace(
            options,
            environment=options.against,
            baseline=False,
            require_baseline=False,
            require_assertions=False,
            sla=None,
        )
        self.name = environment.name
        self._bench = bench
        self._options = options
        self._suite = Suite(bench, plain, first.cancelled)

    def require_work(self, units: list[Unit]) -> None:
        """Refuse before anything is sent, if nothing could be compared."""
        reasons = [self._obstacle(unit) for unit in units]
        if reasons and all(reasons) and self._options.shard is None:
            raise UsageError(
                "empty-selection",
                f"--against has nothing to compare. {units[0].title}: {reasons[0]} "
                "Select a safe request, or name the tag of those that only read with --safe-tag.",
            )

    def compared(self, unit: Unit, run: Callable[[Suite | None], list[Row]]) -> list[Row]:
        """`run` runs the unit: in the given suite, or else in the first environment's."""
        if obstacle := self._obstacle(unit):
            return [_not_compared(row, obstacle) for row in run(None)]
        own = _answers(lambda: run(None))
        others: defaultdict[object, deque[_Answer]] = defaultdict(deque)
        if any(sent for _, sent in own):
            for row, sent in _answers(lambda: run(self._suite)):
                others[_place(row)].append((row, sent))
        found = []
        for row, sent in own:
            waiting = others[_place(row)]
            other = waiting.popleft() if waiting and row.outcome != "skipped" else None
            if sent is None or row.retried:
                found.append(_not_compared(row, "It got no response."))
            else:
                found.append(self._judged(unit, row, sent, other))
        if self._suite.cancelled.is_set() or any(row.went_wrong for row, _ in own):
            return found
        left = (answer for waiting in others.values() for answer in waiting)
        return found + [self._surplus(row) for row, sent in left if sent and not row.retried]

    def _surplus(self, row: Row) -> Row:
        """A page, an item or a step that only the second environment has."""
        verdict = AssertionResult(
            type="against",
            label=f"matches {self.name}",
            outcome="failed",
            message=f"The sequence sent this only in {self.name}.",
        )
        return Row(
            path=row.path,
            group=row.group,
            name=row.name,
            protocol=row.protocol,
            outcome="failed",
            unasserted=row.unasserted,
            assertions=[verdict],
            against=Comparison(status="differs"),
            iteration=row.iteration,
            sequence=row.sequence,
        )

    def _obstacle(self, unit: Unit) -> str | None:
        """After a write in one environment alone, the steps of a sequence would differ anyway."""
        runnable = unit.runnable
        if isinstance(runnable, Request):
            if not self._bench.plugins.protocol(runnable.container.kind).goldens:
                return "This kind of request has no reply to compare."
            return None if self._is_safe(runnable) else "It may change data."
        steps = list(runnable.every_step())
        calls_are_safe = all(step.target.operation.safe for step in steps if step.target)
        if calls_are_safe and all(self._is_safe(step.request) for step in steps if step.request):
            return None
        return "A step of its sequence may change data."

    def _is_safe(self, request: Request) -> bool:
        spec = request.spec
        is_tagged = not set(spec.tags).isdisjoint(self._options.safe_tag)
        return is_tagged or (spec.safe and spec.repeatable is not False)

    def _judged(self, unit: Unit, row: Row, sent: Sent, other: _Answer | None) -> Row:
        if self._suite.cancelled.is_set() and not (other and other[1]):
            return _not_compared(row, rows.INTERRUPTED)
        try:
            reply = self._reply(other)
            if replies.is_same_request(sent, reply):
                return _not_compared(row, "Both environments send it to the same address.")
            name = row.sequence and row.sequence.golden
            own = self._bench.project.root / name if name else None
            rules = checks.golden_with_rules(sent.request, own, unit.data)
            found = replies.compare(self._bench, sent, reply, rules, self._options.ignore)
        except WirebenchError as error:
            error.message = sent.masker.finding(error.message)
            return _not_compared(row if row.error else rows.errored(row, error), error.message)
        differs = found.status == "differs"
        count = "More than " * found.truncated + counted(len(found.changes), "difference")
        verdict = AssertionResult(
            type="against",
            label=f"matches {self.name}" + f" ({found.ignored} ignored)" * bool(found.ignored),
            outcome="failed" if differs else "passed",
            message=count if differs else None,
        )
        row = replace(row, against=found, assertions=[*row.assertions, verdict])
        return rows.failed(row, sent) if differs else row

    def _reply(self, other: _Answer | None) -> Sent:
        row, sent = other or (None, None)
        if sent is None:
            why = row and (f"{row.error.code}: {row.error.message}" if row.error else row.reason)
            raise WirebenchError(
                "not-compared",
                f"There is no reply from {self.name}. {why or 'The sequence took another way.'}",
            )
        return sent


def _answers(run: Callable[[], list[Row]]) -> list[_Answer]:
    with rows.kept_sends() as sends:
        found = run()
    return [
        (replace(row, kept_send=None), None if row.kept_send is None else sends[row.kept_send])
        for row in found
    ]


def _place(row: Row) -> object:
    """Rows of one place pair up in order. Of a poll, the last attempts do."""
    return row.path, row.sequence and row.sequence.step, row.retried


def _not_compared(row: Row, reason: str) -> Row:
    if row.outcome == "skipped":
        return row
    return replace(row, against=Comparison(status="not-compared", reason=reason))
