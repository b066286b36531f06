"""One `run`, from its arguments to its reports."""

from msgspec.structs import replace

from wirebench_core.model.findings import Failure
from wirebench_core.workbench import Workbench
from wirebench_runner.execution import Execution
from wirebench_runner.options import RunOptions
from wirebench_runner.planning import plan
from wirebench_runner.reporters.wording import Wording
from wirebench_runner.results import Report
from wirebench_runner.suite import Suite
from wirebench_runner.work import SuiteWork

_NOTHING_TO_SEND = Failure(
    code="empty-selection",
    message="Nothing was sent: each request is a sample that may change data. "
    "Add an assertion to those that should run, or name one.",
)


def run_suite(bench: Workbench, options: RunOptions) -> Report:
    execution = Execution(bench, options, Wording(options))
    suite = Suite(bench, options)
    planned = plan(bench, options)
    work = SuiteWork(bench, options, suite, planned.units)
    report = replace(
        execution.run(work),
        environment=suite.environment.name if suite.environment else None,
        seed=work.seed if work.random_units else None,
        error=None if planned.has_work else _NOTHING_TO_SEND,
    )
    return execution.finish(report)
