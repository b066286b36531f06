"""Decides what a run sends, and in which order. All that can be wrong beforehand shows here."""

import zlib
from collections.abc import Iterable, Mapping
from itertools import chain, cycle, islice, repeat
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sending
from wirebench_core.workbench import Workbench
from wirebench_runner.data.row import DataRow, named_rows
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Shard
from wirebench_runner.selection import Runnable, choose, is_unasked_write, split

MAX_UNITS = 1_000_000


class Unit(Struct, frozen=True):
    """A request or a sequence, in one iteration."""

    runnable: Runnable
    iteration: int | None
    """From 1; None if the run has no --data and no --iterations."""
    data: Mapping[str, str]
    shares_cookies: bool
    is_sample: bool = False
    """It may write and is still as `import` wrote it, so it is sent only if it is named."""
    obstacle: str | None = None
    """Why it is skipped: an input has no value, or it needs another sequence's teardown."""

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
    """False if no shard has anything that is sent."""
    shard: Shard | None


def plan(bench: Workbench, options: RunOptions) -> Plan:
    options.refuse_conflicts()
    number, shards = options.part()
    rows = _data_rows(bench, options)
    chosen = choose(bench, options, rows[0])
    count = options.iterations or len(rows)
    if options.data and options.data_overrun == "stop":
        count = min(count, len(rows))
    if count < len(rows):
        bench.console.warn(f"--iterations leaves out the last {len(rows) - count:,} of the rows.")
    own_rows = {id(each): _own_rows(bench, each, options) for each in chosen}
    size = sum(len(each) or 1 for each in own_rows.values())
    _refuse_iterations(count, len(rows), size, options)
    is_numbered = options.data is not None or count > 1
    ordered = {
        each.container.file
        for each in chosen
        if isinstance(each, Request) and each.spec.transport.send_cookies
    }
    # Any request may read what a script has set.
    has_scripts = any(isinstance(each, Request) and each.scripted for each in chosen)
    samples = {id(each) for each in chosen if is_unasked_write(bench, each, options.selectors)}
    units = []
    turns = cycle(rows) if options.data_overrun == "wrap" else chain(rows, repeat(rows[-1]))
    for iteration, row in enumerate(islice(turns, count), start=1):
        for each in chosen:
            shares_cookies = isinstance(each, Request) and (
                has_scripts or each.container.file in ordered
            )
            unit = Unit(
                each, iteration if is_numbered else None, row, shares_cookies, id(each) in samples
            )
            if not (own := own_rows[id(each)]):
                units.append(unit)
            elif options.data is None or iteration == 1:
                numbered = enumerate(own, start=(iteration - 1) * len(own) + 1)
                units += [replace(unit, iteration=at, data=data) for at, data in numbered]
    units = _with_inputs_checked(bench, options, units)
    has_work = any(not (unit.is_sample or unit.obstacle) for unit in units)
    kept = sorted(index for lane in lanes(units)[number - 1 :: shards] for index in lane)
    if not kept:
        bench.console.warn(f"Shard {options.shard} is empty: the other shards hold every request.")
    shard = Shard(number=number, of=shards, suite=_digest(units)) if options.shard else None
    return Plan([units[index] for index in kept], has_work, shard)


def _digest(units: list[Unit]) -> str:
    return f"{zlib.crc32(ascii([unit.title for unit in units]).encode()):08x}"


def _with_inputs_checked(bench: Workbench, options: RunOptions, units: list[Unit]) -> list[Unit]:
    """Refuse an input that does not fit. A sequence that lacks one is skipped, unless named."""
    if all(isinstance(unit.runnable, Request) for unit in units):
        return units
    from wirebench_runner.sequences import inputs
    from wirebench_runner.sequences.parts import needing_a_teardown
    from wirebench_runner.sequences.wiring import check_properties

    names = split(bench.project, options)[1]
    is_named = bool(names) and "*" not in names
    parts = {} if is_named else needing_a_teardown(bench, [unit.runnable for unit in units])
    checked, seen = [], set()
    for unit in units:
        sequence, obstacle = unit.runnable, None
        if not isinstance(sequence, Request):
            sending = Sending(
                environment=options.environment, variables=options.var, data=unit.data
            )
            expand = bench.pipeline.expander(sending, bench.redactor)
            obstacle = inputs.check_offered(sequence, sending, expand)
            if obstacle and is_named:
                raise UsageError("input-missing", f"{unit.title}: {obstacle}")
            if not obstacle and (user := parts.get(sequence.file)):
                obstacle = (
                    f"It may change data, and only '{user}' cleans up. Name it to run it alone."
                )
            if not obstacle and sequence.file not in seen:
                seen.add(sequence.file)
                check_properties(sequence, sending, expand)
        checked.append(replace(unit, obstacle=obstacle))
    return checked


def _own_rows(bench: Workbench, runnable: Runnable, options: RunOptions) -> list[DataRow]:
    """A sequence's `data` takes the place of `--data`."""
    if isinstance(runnable, Request) or runnable.spec.data is None:
        return []
    from wirebench_runner.data.rows import read_rows

    try:
        path = bench.project.reader.inside(runnable.file.parent / runnable.spec.data)
        return named_rows(read_rows(str(path), options.data_encoding), bench.redactor)
    except WirebenchError as error:
        raise runnable.source.invalid(("data",), error.message) from None


def lanes(units: Iterable[Unit]) -> list[list[int]]:
    """The units' indexes, in groups that can run apart: those that share cookies are one."""
    groups: dict[int | None, list[int]] = {}
    for index, unit in enumerate(units):
        groups.setdefault(None if unit.shares_cookies else index, []).append(index)
    return list(groups.values())


def _data_rows(bench: Workbench, options: RunOptions) -> list[Mapping[str, str]]:
    if options.data is None:
        return [{}]
    from wirebench_runner.data.rows import read_rows

    rows = named_rows(read_rows(options.data, options.data_encoding), bench.redactor)
    environment = bench.pipeline.environment(options.environment)
    properties = {
        *options.var,
        *bench.project.properties,
        *(environment.spec.enabled_properties if environment else ()),
    }
    for name in sorted(name for name in properties if name in rows[0]):
        bench.console.warn(
            f"'{name}' is both a property and a column of {options.data}. "
            f"${{{name}}} reads the property; write ${{#Data#{name}}} for the column."
        )
    return [*rows]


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
