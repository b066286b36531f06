"""One `run`, from its arguments to its reports."""

import time
from importlib.metadata import version

from wirebench_core.model.findings import Failure
from wirebench_core.toolbox.ids import timestamp
from wirebench_core.workbench import Workbench
from wirebench_runner.options import RunOptions
from wirebench_runner.planning import plan
from wirebench_runner.reporters import destinations
from wirebench_runner.reporters.terminal import Terminal
from wirebench_runner.reporters.wording import Wording
from wirebench_runner.results import FORMAT_VERSION, Report, Summary, Tool
from wirebench_runner.scheduling import Schedule
from wirebench_runner.suite import Suite

_NOTHING_TO_SEND = Failure(
    code="empty-selection",
    message="Nothing was sent: each request is a sample that may change data. "
    "Add an assertion to those that should run, or name one.",
)


def run_suite(bench: Workbench, options: RunOptions) -> Report:
    started_at, started = timestamp(), time.perf_counter()
    wording = Wording(options)
    wanted = destinations.parse(options.reporter, bench, wording)
    suite = Suite(bench, options)
    planned = plan(bench, options)
    units = planned.units
    out = bench.console.out if all(each.file for each in wanted) else None
    terminal = Terminal(out, bench.console.clean, options, wording, len(units))
    schedule = Schedule(suite, units, terminal.show, bail=options.bail)
    schedule.run(options.jobs)
    report = Report(
        format_version=FORMAT_VERSION,
        tool=Tool(name="wirebench", version=version("wirebench-toolkit")),
        started_at=started_at,
        environment=suite.environment.name if suite.environment else None,
        summary=Summary.of(schedule.rows, (time.perf_counter() - started) * 1000),
        requests=schedule.rows,
        interrupted=schedule.interrupted,
        error=None if planned.has_work else _NOTHING_TO_SEND,
        warnings=tuple(bench.console.warnings),
    )
    # A secret that a late request read may have stood in an early response.
    report = bench.redactor.result(report)
    terminal.finish(report)
    destinations.write(wanted, report, bench)
    return report
