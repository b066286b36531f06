"""`merge`: one report from the JSON reports of several shards or runs."""

from collections import defaultdict
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from wirebench_core import limits
from wirebench_core.checking.goldens import Update
from wirebench_core.errors import UsageError
from wirebench_core.model.findings import Baseline
from wirebench_core.toolbox import files
from wirebench_core.workbench import Workbench
from wirebench_runner.coverage import merged
from wirebench_runner.execution import Execution
from wirebench_runner.options import MergeOptions
from wirebench_runner.reporters.wording import Wording
from wirebench_runner.results import (
    ALL_SKIPPED,
    FORMAT_VERSION,
    Against,
    Report,
    Row,
    Summary,
)

_REPORT_BYTES = 1024 * limits.MIB


class _StoredRow(Row, frozen=True, kw_only=True):
    baseline: Any = None
    """Only its keys tell a comparison from an update."""


class _StoredReport(Report, frozen=True, kw_only=True):
    requests: list[_StoredRow]  # type: ignore[assignment]


def merge_reports(bench: Workbench, options: MergeOptions) -> Report:
    # Read first: an output may replace one of the inputs.
    reports = [_read(name) for name in options.reports]
    _require_every_shard(reports)
    execution = Execution(bench, options, Wording())
    reports.sort(key=lambda each: each.shard.number if each.shard else 0)
    rows = [row for each in reports for row in each.requests]
    environments = {each.environment for each in reports if each.environment}
    seeds = {each.seed for each in reports if each.seed is not None}
    second = next((each.against.environment for each in reports if each.against), None)
    covered = [each.coverage for each in reports if each.coverage]
    summary = Summary.of(rows, max(each.summary.duration_ms for each in reports))
    error = next((each.error for each in reports if each.error), None)
    report = replace(
        reports[0],
        started_at=min(each.started_at for each in reports),
        environment=", ".join(sorted(environments)) or None,
        seed=seeds.pop() if len(seeds) == 1 else None,
        shard=None,
        summary=summary,
        requests=rows,
        against=Against.of(second, rows) if second else None,
        coverage=merged(covered) if len(covered) == len(reports) else None,
        interrupted=any(each.interrupted for each in reports),
        error=error or (ALL_SKIPPED if summary.skipped == summary.total else None),
        warnings=tuple(dict.fromkeys(said for each in reports for said in each.warnings)),
    )
    execution.show(rows)
    return execution.finish(report)


def _read(name: str) -> Report:
    text = files.read_text(files.typed_path(name), _REPORT_BYTES)
    try:
        stored = msgspec.json.decode(text, type=_StoredReport)
        rows = [Row(**{**asdict(row), "baseline": _baseline(row)}) for row in stored.requests]
    except msgspec.DecodeError as error:
        raise UsageError(
            "invalid-input",
            f"{name} is no JSON report: {error}. Write it with --reporter json=FILE.",
        ) from None
    if stored.format_version > FORMAT_VERSION:
        raise UsageError("invalid-input", f"A newer Wirebench wrote {name}. Upgrade this one.")
    return Report(**{**asdict(stored), "requests": rows})


def _baseline(row: _StoredRow) -> Baseline | Update | None:
    if row.baseline is None:
        return None
    if "file" in row.baseline:
        return msgspec.convert(row.baseline, Update)
    return msgspec.convert(row.baseline, Baseline)


def _require_every_shard(reports: list[Report]) -> None:
    """A machine that died leaves no report, and its failures must not vanish with it."""
    numbers: defaultdict[tuple[str, int, str | None], list[int]] = defaultdict(list)
    for report in reports:
        if shard := report.shard:
            numbers[shard.suite, shard.of, report.environment].append(shard.number)
    for (_, count, _), given in numbers.items():
        for number in range(1, count + 1):
            if (times := given.count(number)) != 1:
                fault = "is given twice" if times else "is missing"
                if len(numbers) > 1 and not times:
                    fault += ", or ran other requests or another environment"
                raise UsageError(
                    "shards-incomplete",
                    f"The report of shard {number}/{count} {fault}. Name one for each shard.",
                )
