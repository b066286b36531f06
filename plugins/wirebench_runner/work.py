"""The units of a plan as work for a schedule, each with its own random values and row of data."""

import os
import secrets
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from wirebench_core.sending.generated import Draws
from wirebench_core.workbench import Workbench
from wirebench_runner import current_tally
from wirebench_runner.data.row import DataRow
from wirebench_runner.options import RunOptions
from wirebench_runner.planning import Unit, lanes
from wirebench_runner.results import Row
from wirebench_runner.suite import Suite, skipped

if TYPE_CHECKING:
    from wirebench_runner.against.reference import Reference
    from wirebench_runner.coverage import Tally

_SEED_BITS = 48
"""Enough that no two runs make the same ids, and few enough for any reader of JSON."""


class SuiteWork:
    def __init__(
        self, bench: Workbench, options: RunOptions, suite: Suite, units: list[Unit]
    ) -> None:
        self.cancelled = suite.cancelled
        self.units = units
        self.seed = secrets.randbits(_SEED_BITS) if options.seed is None else options.seed
        self.random_units: set[int] = set()
        """The indexes of those that made a random value."""
        self._bench = bench
        self._suite = suite
        suite.expect(units)
        self.reference: Reference | None = None
        self.tally: Tally | None = None
        if options.against is not None:
            from wirebench_runner.against import reference

            self.reference = reference.Reference(bench, options, suite)
            self.reference.require_work(units)
        if options.coverage:
            from wirebench_runner import coverage

            self.tally = coverage.Tally(bench)

    @property
    def has_teardown(self) -> bool:
        return self._suite.has_teardown

    def __len__(self) -> int:
        return len(self.units)

    def lanes(self) -> list[list[int]]:
        return lanes(self.units)

    def run(self, index: int, *, named: bool = False) -> list[Row]:
        """A sample is sent only if it is `named`."""
        unit = replace(self.units[index], is_sample=False) if named else self.units[index]
        run = partial(self._run, index, unit)
        found = self.reference.compared(unit, run) if self.reference else run(None)
        return _with_row_name(found, unit)

    def skipped(self, index: int, reason: str) -> list[Row]:
        return _with_row_name(skipped(self.units[index], reason), self.units[index])

    def _run(self, index: int, unit: Unit, second: Suite | None) -> list[Row]:
        """A `second` environment gets the same random values, and adds nothing to the coverage."""
        draws = self._draws(unit)
        token = current_tally.set(None if second else self.tally)
        try:
            with draws.applied():
                found = (second or self._suite).run(unit)
        finally:
            current_tally.reset(token)
        if draws.used:
            self.random_units.add(index)
        return found

    def _draws(self, unit: Unit) -> Draws:
        """They depend on no other unit, so jobs, shards and selectors do not change them."""
        file = str(unit.file).removeprefix(str(self._bench.project.root)).replace(os.sep, "/")
        return Draws(f"{self.seed}\0{file}\0{unit.iteration or 1}")


def row_name(unit: Unit) -> str | None:
    return unit.data.name if isinstance(unit.data, DataRow) else None


def _with_row_name(found: list[Row], unit: Unit) -> list[Row]:
    name = row_name(unit)
    return [replace(row, data_row=name) for row in found] if name else found
