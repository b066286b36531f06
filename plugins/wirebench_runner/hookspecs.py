"""The hook through which a plugin adds a kind of report to `run`."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from wirebench_core.hookspecs import hookspec

if TYPE_CHECKING:
    from wirebench_runner.results import Report

__all__ = ["Reporter", "wirebench_reporters"]


class Reporter(NamedTuple):
    name: str
    """What `--reporter NAME=FILE` calls it."""
    document: "Callable[[Report], bytes]"
    """The report has the fields of the JSON report, in snake case, and is already masked."""


@hookspec
def wirebench_reporters() -> Iterable[Reporter] | None:
    """Add kinds of report. Called once for each run that asks for a report."""
