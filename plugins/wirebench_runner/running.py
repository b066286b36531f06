"""One `run`, from its arguments to its reports."""

from msgspec.structs import replace

from wirebench_core.model.findings import Failure
from wirebench_core.workbench import Workbench
from wirebench_runner.execution import Execution
from wirebench_runner.options import RunOptions
from wirebench_runner.planning import plan
from wirebench_runner.reporters.wording import Wording
from wirebench_runner.results import ALL_SKIPPED, Against, Report
from wirebench_runner.suite import Suite
from wirebench_runner.work import SuiteWork

_NOTHING_TO_SEND = Failure(
    code="empty-selection",
    message="Nothing was sent: each request is a sample that may change data, and no sequence has "
    "its inputs. Add an assertion to those that should run, or name one.",
)
_NOTHING_COMPARED = Failure(
    code="not-compared",
    message="Nothing was compared. Give each environment its own address, and select a safe "
    "request that both answer.",
)


def run_suite(bench: Workbench, options: RunOptions) -> Report:
    execution = Execution(bench, options, Wording(options))
    if bench.root is None:
        from wirebench_runner.collection_work import run_collection

        if ran := run_collection(bench, options, execution):
            return ran
    suite = Suite(bench, options, terse=execution.is_terse)
    planned = plan(bench, options)
    work = SuiteWork(bench, options, suite, planned.units)
    report = replace(
        execution.run(work),
        environment=suite.environment.name if suite.environment else None,
        seed=work.seed if work.random_units else None,
        shard=planned.shard,
        error=None if planned.has_work else _NOTHING_TO_SEND,
        coverage=work.tally.result() if work.tally else None,
    )
    is_whole = not (options.dry_run or options.shard or report.interrupted or report.error)
    if is_whole and report.summary.skipped == report.summary.total:
        report = replace(report, error=ALL_SKIPPED)
    if work.reference:
        against = Against.of(work.reference.name, report.requests)
        is_idle = against.not_compared and not (against.matched or against.differs)
        error = report.error or (_NOTHING_COMPARED if is_idle else None)
        report = replace(report, against=against, error=error)
    return execution.finish(report)
