"""The hooks through which a plugin adds to `run`: a kind of report, or another tool's files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from wirebench_core.hookspecs import hookspec

if TYPE_CHECKING:
    from pathlib import Path

    from wirebench_core.model.findings import AssertionResult, Failure
    from wirebench_core.sending.options import Sent
    from wirebench_core.workbench import Workbench
    from wirebench_runner.options import RunOptions
    from wirebench_runner.results import Report

__all__ = [
    "CollectionFormat",
    "CollectionRun",
    "Reporter",
    "Step",
    "wirebench_collection_formats",
    "wirebench_reporters",
]


class Reporter(NamedTuple):
    name: str
    """What `--reporter NAME=FILE` calls it."""
    document: "Callable[[Report], bytes]"
    """The report has the fields of the JSON report, in snake case, and is already masked."""


@hookspec
def wirebench_reporters() -> Iterable[Reporter] | None:
    """Add kinds of report. Called once for each run that asks for a report."""


class Step(NamedTuple):
    """What became of one request of a collection. The runner masks it."""

    group: str
    name: str
    iteration: int | None = None
    sent: "Sent | None" = None
    """Only `assertions` judge it, so a 404 with no test passes."""
    assertions: "Sequence[AssertionResult]" = ()
    error: "Failure | None" = None
    reason: str | None = None
    """Why it was not sent."""
    notes: Sequence[str] = ()


class CollectionRun(NamedTuple):
    name: str
    environment: str | None
    planned: "Sequence[Step]"
    """The steps that there are if no script changes the order. Only their names are set."""
    steps: "Iterator[Step]"
    """Sends a request as each is asked for. The runner stops asking for `--bail` and Ctrl-C."""
    further_options: Sequence[str] = ()
    """The fields of the options that it heeds, besides those that any collection must."""


class CollectionFormat(NamedTuple):
    name: str
    open: "Callable[[Workbench, Path, RunOptions], CollectionRun | None]"
    """Reads and checks the files, and sends nothing. None if the path is not of this format."""


@hookspec
def wirebench_collection_formats() -> Iterable[CollectionFormat] | None:
    """Let `run` take another tool's files as they are. Called when its PATH is no project."""
