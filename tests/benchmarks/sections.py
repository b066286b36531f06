"""The tables, in the order in which they are printed."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from tests.benchmarks import endurance, growth, report, versus, workflows
from tests.benchmarks.features import fronts, inspection
from tests.benchmarks.measuring import process


@dataclass(frozen=True)
class Section:
    name: str
    benchmarks: tuple[Callable, ...]
    headings: tuple[str, ...] = ()
    """With headings, a benchmark yields rows. Without, it yields the lines of its own table."""

    def chosen(self, names):
        if not names or self.name in names:
            return self.benchmarks
        return tuple(each for each in self.benchmarks if each.__name__ in names)

    def lines(self, lab, names):
        measured = (row for benchmark in self.chosen(names) for row in benchmark(lab))
        return report.table(self.headings, measured) if self.headings else measured


def protocols(lab):
    return process(sys.executable, "-m", "tests.benchmarks.bare_clients").output.splitlines()


def page(lab):
    # It exits with 1 for a missed goal, which its table shows. A crash prints no rows.
    done = process(sys.executable, "-m", "tests.benchmarks.page", exit_codes=(0, 1))
    return done.showing(" ms |").output.splitlines()


SECTIONS = (
    Section("peers", versus.BENCHMARKS, versus.HEADINGS),
    Section("commands", (fronts.commands,), fronts.HEADINGS),
    Section("tools", (fronts.tools,), fronts.HEADINGS),
    Section("fronts", (fronts.other_fronts,), fronts.HEADINGS),
    Section("inspection", (inspection.inspection,), inspection.HEADINGS),
    Section("workflows", workflows.BENCHMARKS, versus.HEADINGS),
    Section("protocols", (protocols,)),
    Section("page", (page,)),
    Section("growth", growth.BENCHMARKS, growth.HEADINGS),
    Section("endurance", endurance.BENCHMARKS, endurance.HEADINGS),
)
