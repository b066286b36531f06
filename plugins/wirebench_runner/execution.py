"""What `run` shares with any command that tests a service: jobs, progress and reports."""

import time
from importlib.metadata import version

from wirebench_core.toolbox.ids import timestamp
from wirebench_core.workbench import Workbench
from wirebench_runner.options import Reporting
from wirebench_runner.reporters import destinations
from wirebench_runner.reporters.terminal import Terminal
from wirebench_runner.reporters.wording import Wording
from wirebench_runner.results import FORMAT_VERSION, Report, Row, Summary, Tool
from wirebench_runner.scheduling import Schedule, Work


class Execution:
    """Make one before the work is planned: it checks `--reporter`, and removes earlier reports."""

    def __init__(self, bench: Workbench, options: Reporting, wording: Wording) -> None:
        self._started_at, self._started = timestamp(), time.perf_counter()
        self._bench = bench
        self._options = options
        self._wanted = destinations.parse(options.reporter, bench, wording)
        out = bench.console.out if all(each.file for each in self._wanted) else None
        self._terminal = Terminal(out, bench.console.clean, options, wording)

    @property
    def is_terse(self) -> bool:
        """Whether no output names the checks that passed. Only a command prints no report."""
        is_named = self._options.verbose or any(each.names_passes for each in self._wanted)
        return bool(self._bench.single_command and self._bench.console.out and not is_named)

    def run(self, work: Work) -> Report:
        """Run the units, and print their rows as they end. Pass the report on to `finish`."""
        self._terminal.start(len(work))
        schedule = Schedule(work, self._terminal.show, bail=self._options.bail)
        schedule.run(self._options.jobs)
        return Report(
            format_version=FORMAT_VERSION,
            tool=Tool(name="wirebench", version=version("wirebench-toolkit")),
            started_at=self._started_at,
            summary=Summary.of(schedule.rows, (time.perf_counter() - self._started) * 1000),
            requests=schedule.rows,
            interrupted=schedule.interrupted,
            warnings=tuple(self._bench.console.warnings),
        )

    def show(self, rows: list[Row]) -> None:
        """Print rows that were run elsewhere."""
        self._terminal.show(rows)

    def finish(self, report: Report) -> Report:
        """Print the totals, and write the reports."""
        # A secret that a late request read may have stood in an early response.
        report = self._bench.redactor.result(report)
        self._terminal.finish(report)
        destinations.write(self._wanted, report, self._bench)
        return report
