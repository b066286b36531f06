"""The checks that a run's flags add to a request's own."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from wirebench_core.checking import assertions
from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sent
from wirebench_core.workbench import Workbench
from wirebench_runner import rows
from wirebench_runner.data.row import DataRow
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Row


def default_sla(
    max_ms: int | None, own: Sequence[Assertion], subject: Subject
) -> list[AssertionResult]:
    if max_ms is None or any(isinstance(each, assertions.Sla) for each in own):
        return []
    return assertions.evaluate([assertions.Sla(max_ms=max_ms)], subject)


def nothing_asserted() -> RefusedError:
    return RefusedError(
        "assertions-required",
        "It checks nothing, so it was not sent. Add an assertion, or drop --require-assertions.",
    )


def nothing_tested() -> RefusedError:
    return RefusedError(
        "assertions-required", "Its scripts ran no test. Add one, or drop --require-assertions."
    )


def with_baseline_required(row: Row, sent: Sent) -> Row:
    if sent.baseline is None or sent.baseline.status != "missing":
        return row
    missing = WirebenchError(
        "baseline-missing", "--require-baseline needs a golden. Save one, and commit the file."
    )
    return rows.errored(row, missing, sent)


def with_baseline_updated(
    row: Row, sent: Sent, bench: Workbench, own: Path | None = None, data: Mapping[str, str] = {}
) -> Row:
    """Make the response the golden, unless it is not a good one or matches the one there is.

    A step passes the path of its `own` golden, and never replaces its request's. Nor does a row of
    `data` replace the golden that other rows share.
    """
    from wirebench_core.checking import goldens

    root, places = bench.project.root, _places(sent.request, own, data)
    if row.outcome != "passed" or not bench.plugins.protocol(row.protocol).goldens:
        return row
    try:
        with bench.writing():
            current = golden_in_use(sent.request, own, data)
            compared = bench.pipeline.compare(sent, current).baseline
            if compared and compared.status == "matched":
                update = goldens.Update(status="unchanged", file=goldens.name_of(current, root))
            else:
                model = golden_with_rules(sent.request, own, data)
                update = goldens.update(places[0], root, sent.entry, sent.subject, model)
    except WirebenchError as error:
        error.message = sent.masker.finding(error.message)
        return rows.errored(row, error, sent)
    return replace(row, baseline=update)


def golden_in_use(
    request: Request | None, own: Path | None = None, data: Mapping[str, str] = {}
) -> Path:
    """The golden of the row of data if there is one, else the step's `own`, else the request's."""
    places = _places(request, own, data)
    return next(filter(os.path.lexists, places), places[-1])


def golden_with_rules(
    request: Request, own: Path | None = None, data: Mapping[str, str] = {}
) -> Path:
    """The golden in use. A row that has none takes the rules of another row."""
    from wirebench_core.checking import goldens

    current = golden_in_use(request, own, data)
    if os.path.lexists(current) or not isinstance(data, DataRow):
        return current
    return next(iter(goldens.of_rows(own or current)), current)


def _places(request: Request | None, own: Path | None, data: Mapping[str, str]) -> list[Path]:
    """Where a golden may be, the most specific place first."""
    from wirebench_core.checking import goldens

    places = [own] if own else []
    if request and (request.file or not own):
        places.append(goldens.path_of(request))
    return (
        [goldens.row_path(places[0], data.slug), *places] if isinstance(data, DataRow) else places
    )


def checks_nothing(
    row: Row,
    request: Request,
    options: RunOptions,
    own: Path | None = None,
    data: Mapping[str, str] = {},
) -> bool:
    """Whether --require-assertions refuses it. Under --baseline, a golden counts as a check."""
    if not (options.require_assertions and row.unasserted):
        return False
    return not (options.baseline and golden_in_use(request, own, data).exists())
