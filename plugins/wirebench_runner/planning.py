"""Decides what a run sends, and in which order. All that can be wrong beforehand shows here."""

from collections.abc import Iterable, Mapping
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct

from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.request import Request
from wirebench_core.project.project import Project, find_root
from wirebench_core.project.selection import is_named, select
from wirebench_core.toolbox.files import typed_path
from wirebench_core.workbench import Workbench
from wirebench_runner.options import RunOptions, Selection

if TYPE_CHECKING:
    from wirebench_runner.sequences.loading import Sequence

MAX_UNITS = 1_000_000
_SLIP_SIMILARITY = 0.75

Runnable: TypeAlias = "Request | Sequence"


class Unit(Struct, frozen=True):
    """A request or a sequence, in one iteration."""

    runnable: Runnable
    iteration: int | None
    """From 1; None if the run has no --data and no --iterations."""
    data: Mapping[str, str]
    shares_cookies: bool
    is_sample: bool = False
    """It may write and is still as `import` wrote it, so it is sent only if it is named."""

    @property
    def title(self) -> str:
        path = self.runnable.path
        return f"{path} [{self.iteration}]" if self.iteration else path

    @property
    def file(self) -> Path | None:
        return self.runnable.file

    @property
    def tags(self) -> tuple[str, ...]:
        return self.runnable.spec.tags


class Plan(Struct, frozen=True):
    units: list[Unit]
    """Those of this shard, in the order of the report."""
    has_work: bool
    """False if no shard has anything but samples."""


def is_unasked_write(bench: Workbench, runnable: Runnable, selectors: Iterable[str]) -> bool:
    """Whether it is an unedited sample that may change data, and that no selector names."""
    if not isinstance(runnable, Request) or runnable.spec.safe or runnable.spec.assertions:
        return False
    if any(is_named(bench.project, runnable, selector) for selector in selectors):
        return False
    return bench.catalog.is_sample(runnable)


def choose(project: Project, selection: Selection, *, everything: bool = False) -> list[Runnable]:
    """Requests, then sequences. Sequences are left out unless named, or with `everything`."""
    if selection.project and find_root(typed_path(selection.project)) != project.root:
        raise UsageError(
            "invalid-input", f"{selection.project} is not the open project. Open a Workbench on it."
        )
    chosen: list[Runnable] = []
    if selection.selectors or not selection.sequence:
        chosen += select(project, selection.selectors)
    if selection.sequence or everything:
        from wirebench_runner.sequences.loading import choose_sequences

        chosen += choose_sequences(project, selection.sequence)
    _check_tags(project, chosen, (*selection.tag, *selection.skip_tag))
    wanted, unwanted = set(selection.tag), set(selection.skip_tag)
    tagged = [
        each
        for each in chosen
        if (not wanted or wanted & set(each.spec.tags)) and not _is_held(project, each, unwanted)
    ]
    if not chosen:
        raise UsageError(
            "empty-selection",
            f"{project.root} has no saved request. Add some with 'wirebench import' or 'save'.",
        )
    if not tagged:
        known = ", ".join(sorted({tag for each in chosen for tag in each.spec.tags})) or "none"
        raise UsageError(
            "empty-selection",
            f"--tag and --skip-tag leave nothing to run. The tags in the selection: {known}.",
        )
    return tagged


def _is_held(project: Project, runnable: Runnable, tags: set[str]) -> bool:
    """Whether it has one of the tags, or is a sequence that sends a request which has.

    A request that only works in a sequence is tagged to keep it from running alone.
    """
    if tags.intersection(runnable.spec.tags):
        return True
    steps = () if isinstance(runnable, Request) else runnable.steps
    for request in (step.request for step in steps if step.spec.enabled and step.request):
        if tags.intersection(request.spec.tags) and not _reads_transfer(project, request):
            project.reader.warn(f"--skip-tag leaves out {runnable.path}: it sends {request.path}.")
            return True
    return False


def _reads_transfer(project: Project, request: Request) -> bool:
    body = request.spec.body_file(request.slug)
    return "${#Sequence#" in f"{request.spec!r}{body and project.sibling(request, body)}"


def _check_tags(project: Project, chosen: list[Runnable], typed: tuple[str, ...]) -> None:
    """A mistyped --skip-tag would send the very requests that it was meant to hold back."""
    known = (
        {tag for item in (*project.requests(), *chosen) for tag in item.spec.tags}
        if typed
        else set()
    )
    for tag in (tag for tag in typed if tag not in known):
        if known.intersection(part.strip() for part in tag.split(",")):
            raise UsageError("invalid-input", f"'{tag}' is no tag. Repeat the option for each tag.")
        if hint := near_names(tag, known, cutoff=_SLIP_SIMILARITY):
            raise UsageError("invalid-input", f"Nothing has the tag '{tag}'.{hint}")
        project.reader.warn(f"Nothing has the tag '{tag}'.")


def plan(bench: Workbench, options: RunOptions, *, everything: bool = False) -> Plan:
    options.refuse_conflicts()
    number, shards = options.part()
    chosen = choose(bench.project, options, everything=everything)
    rows = _data_rows(bench, options)
    count = options.iterations or len(rows)
    if count < len(rows):
        bench.console.warn(f"--iterations leaves out the last {len(rows) - count:,} of the rows.")
    _refuse_iterations(count, len(rows), len(chosen), options)
    is_numbered = options.data is not None or count > 1
    ordered = {
        each.container.file
        for each in chosen
        if isinstance(each, Request) and each.spec.transport.send_cookies
    }
    samples = {id(each) for each in chosen if is_unasked_write(bench, each, options.selectors)}
    units = [
        Unit(
            each,
            iteration if is_numbered else None,
            row,
            isinstance(each, Request) and each.container.file in ordered,
            id(each) in samples,
        )
        for iteration, row in enumerate(islice(cycle(rows), count), start=1)
        for each in chosen
    ]
    has_work = len(samples) < len(chosen)
    kept = sorted(index for lane in lanes(units)[number - 1 :: shards] for index in lane)
    if not kept:
        bench.console.warn(f"Shard {options.shard} is empty: the other shards hold every request.")
    return Plan([units[index] for index in kept], has_work)


def lanes(units: Iterable[Unit]) -> list[list[int]]:
    """The units' indexes, in groups that can run apart: those that share cookies are one."""
    groups: dict[int | None, list[int]] = {}
    for index, unit in enumerate(units):
        groups.setdefault(None if unit.shares_cookies else index, []).append(index)
    return list(groups.values())


def _data_rows(bench: Workbench, options: RunOptions) -> list[Mapping[str, str]]:
    if options.data is None:
        return [{}]
    from wirebench_runner.data.row import named_rows
    from wirebench_runner.data.rows import read_rows

    rows = read_rows(options.data, options.data_encoding)
    environment = bench.pipeline.environment(options.environment)
    properties = {
        *options.var,
        *bench.project.spec.enabled_properties,
        *(environment.spec.enabled_properties if environment else ()),
    }
    for name in sorted(properties & rows[0].keys()):
        bench.console.warn(
            f"'{name}' is both a property and a column of {options.data}. "
            f"${{{name}}} reads the property; write ${{#Data#{name}}} for the column."
        )
    return [*named_rows(rows, bench.redactor)]


def _refuse_iterations(count: int, rows: int, size: int, options: RunOptions) -> None:
    if count > rows and options.update_baseline:
        raise UsageError(
            "invalid-input",
            "A request has one golden for each row of data, so --update-baseline takes no "
            "further iterations. Leave out --iterations.",
        )
    if count * size > MAX_UNITS:
        raise UsageError(
            "too-large",
            f"{count:,} iterations of {size:,} are over {MAX_UNITS:,} runs. "
            "Select less, or split the data.",
        )
