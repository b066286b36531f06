"""A project's requests and sequences, for a test framework that picks and runs them one by one."""

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import terminate_as_interrupt
from wirebench_core.workbench import Workbench
from wirebench_runner.options import RunOptions
from wirebench_runner.planning import plan
from wirebench_runner.reporters.wording import Wording, headline, repeat_hint
from wirebench_runner.results import Verdict
from wirebench_runner.suite import Suite
from wirebench_runner.work import SuiteWork

_WORST_FIRST: tuple[Verdict, ...] = ("errored", "failed", "passed", "skipped")


class SingleTests:
    def __init__(self, bench: Workbench, options: RunOptions) -> None:
        suite = Suite(bench, options)
        self._wording = Wording(options)
        self._clean = bench.console.clean
        planned = plan(bench, options)
        self.units = {str(number): unit for number, unit in enumerate(planned.units, start=1)}
        self._work = SuiteWork(bench, options, suite, planned.units)

    @staticmethod
    def of(bench: Workbench, options: RunOptions) -> "SingleTests":
        key = (SingleTests, jsontext.dump(options))
        return bench.once(key, lambda: SingleTests(bench, options))

    def run(self, test_id: str, *, named: bool) -> tuple[Verdict, str]:
        """Its outcome, and the text that explains it. A sample is sent only if it is `named`."""
        if test_id not in self.units:
            raise UsageError("item-not-found", f"There is no test '{test_id}'. See `list-tests`.")
        index = int(test_id) - 1
        with terminate_as_interrupt():
            rows = self._work.run(index, named=named)
        lines = []
        for row in rows:
            lines.append(f"{row.outcome}: {headline(row)}")
            lines += [f"    {line}" for line in self._wording.lines(row, verbose=True)]
        if index in self._work.random_units:
            lines.append(repeat_hint(self._work.seed, "--wirebench-seed"))
        outcomes = {row.outcome for row in rows}
        outcome = next((each for each in _WORST_FIRST if each in outcomes), _WORST_FIRST[-1])
        return outcome, self._clean("\n".join(lines))
