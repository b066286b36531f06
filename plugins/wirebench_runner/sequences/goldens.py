"""Compares a run's responses with their goldens, or writes those, once every step has run."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from wirebench_core.checking import goldens
from wirebench_core.checking.assertions import outcome
from wirebench_core.model.findings import AssertionResult
from wirebench_core.project.layout import GOLDEN_SUFFIX
from wirebench_core.workbench import Workbench
from wirebench_runner import checks, rows
from wirebench_runner.data.row import DataRow
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Row
from wirebench_runner.sequences.sends import Done
from wirebench_runner.sequences.steps import beside

_OF_A_LATER_PAGE = re.compile(r"\.page-(?!1\.)\d+\.")
_OF_A_ROUND = re.compile(r"\.(item|page)-\d+$")


def with_goldens(
    done: list[Done], folder: Path, bench: Workbench, options: RunOptions, data: Mapping[str, str]
) -> list[Row]:
    found = [_with_golden(each, bench, options, data) for each in done]
    if any(each.row.went_wrong or each.row.reason == rows.INTERRUPTED for each in done):
        return found
    surplus = list(_surplus(folder, {each.golden for each in done if each.sent}, data))
    names = ", ".join(goldens.name_of(path, bench.project.root) for path in surplus[:3])
    names += f" and {len(surplus) - 3:,} more" * (len(surplus) > 3)
    if surplus and options.update_baseline:
        with bench.writing():
            for path in surplus:
                bench.project.reader.inside(path).unlink()
        found[-1] = replace(found[-1], notes=(*found[-1].notes, f"Removed {names}."))
    elif surplus:
        fewer = AssertionResult(
            type="goldens",
            label="each page and item with a golden came",
            outcome="failed",
            message=f"No response came for {names}. If that is right, pass --update-baseline.",
        )
        found.append(replace(beside(found[-1], "goldens"), outcome="failed", assertions=[fewer]))
    return found


def _with_golden(done: Done, bench: Workbench, options: RunOptions, data: Mapping[str, str]) -> Row:
    row, sent, own = done.row, done.sent, done.golden
    if sent is None or own is None:
        return row
    if options.update_baseline:
        return checks.with_baseline_updated(row, sent, bench, own, data)
    golden = checks.golden_in_use(sent.request, own, data)
    if _OF_A_LATER_PAGE.search(own.name) and not golden.is_relative_to(own.parent):
        golden = own  # The request's golden is of the first page.
    sent = bench.pipeline.compare(replace(sent, assertions=list(row.assertions)), golden)
    row = rows.answered(row, replace(sent, outcome=outcome(sent.assertions)))
    if row.sequence and golden.is_relative_to(own.parent):
        name = goldens.name_of(golden, bench.project.root)
        row = replace(row, sequence=replace(row.sequence, golden=name))
    return checks.with_baseline_required(row, sent) if options.require_baseline else row


def _surplus(folder: Path, met: set[Path | None], data: Mapping[str, str]) -> Iterator[Path]:
    """The goldens of pages and items that did not come: a list that shrank has changed too."""
    names = (path.name.removesuffix(GOLDEN_SUFFIX) for path in folder.glob("*"))
    for stem in sorted({name.removesuffix(".goldens") for name in names}):
        own = folder / (stem + GOLDEN_SUFFIX)
        path = goldens.row_path(own, data.slug) if isinstance(data, DataRow) else own
        if _OF_A_ROUND.search(stem) and own not in met and path.is_file():
            yield path
