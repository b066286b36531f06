"""Runs jobs in turn and takes their medians. A job checks its own output, and returns its cost."""

import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: float = 0


@dataclass(frozen=True)
class Finished(Cost):
    output: str = ""

    def showing(self, expected):
        """Itself, if the output holds a text, or is JSON that satisfies a function."""
        holds = expected(json.loads(self.output)) if callable(expected) else expected in self.output
        assert holds, f"Unexpected output: {self.output[:2000]}"
        return self


def process(*command, exit_codes=(0,), **options):
    """Run a program to its end."""
    # A child's own rusage starts at its parent's peak memory, so a small parent must measure it.
    with tempfile.NamedTemporaryFile("r") as peak:
        measured = ["time", "--quiet", "--format=%M", f"--output={peak.name}", *map(str, command)]
        started = time.perf_counter()
        done = subprocess.run(measured, capture_output=True, text=True, **options)
        seconds = time.perf_counter() - started
        assert done.returncode in exit_codes, f"{command}: {done.stderr}{done.stdout[-2000:]}"
        return Finished(seconds, int(peak.read()) * 1024, done.stdout)


def timed(function, check):
    """Call a function here. The check of its result is outside the time."""
    started = time.perf_counter()
    result = function()
    seconds = time.perf_counter() - started
    assert check(result), f"Unexpected result: {str(result)[:2000]}"
    return Cost(seconds)


def median(costs):
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.peak_bytes for cost in costs),
    )


def repeated(job, times):
    """A job that is the median of several runs of a short one."""
    return lambda: median([job() for _ in range(times)])


def in_turn(rounds, *jobs, warm_up=True):
    """The median cost of each job. They alternate, so that load on the machine slows all alike."""
    if warm_up:
        for job in jobs:
            job()
    costs = [[job() for job in jobs] for _ in range(rounds)]
    return [median(of_one_job) for of_one_job in zip(*costs, strict=True)]


def memory_of(pid, field="VmRSS"):
    """The bytes that a running process holds; under `VmHWM`, the most that it has held."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024
