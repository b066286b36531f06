"""The checks that a run's flags add to a request's own."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from wirebench_core.checking import assertions
from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.findings import AssertionResult, Baseline
from wirebench_core.sending.options import Sent
from wirebench_core.workbench import Workbench
from wirebench_runner import rows
from wirebench_runner.results import Row


def default_sla(
    max_ms: int | None, own: Sequence[Assertion], subject: Subject
) -> list[AssertionResult]:
    if max_ms is None or any(isinstance(each, assertions.Sla) for each in own):
        return []
    return assertions.judge([assertions.Sla(max_ms=max_ms)], subject)


def nothing_asserted() -> RefusedError:
    return RefusedError(
        "assertions-required",
        "It checks nothing, so it was not sent. Add an assertion, or drop --require-assertions.",
    )


def with_baseline_required(row: Row, sent: Sent) -> Row:
    if not (isinstance(row.baseline, Baseline) and row.baseline.status == "missing"):
        return row
    missing = WirebenchError(
        "baseline-missing", "--require-baseline needs a golden. Save one, and commit the file."
    )
    return rows.errored(row, missing, sent)


def with_baseline_updated(row: Row, sent: Sent, bench: Workbench) -> Row:
    """Make the response the golden, unless it is not a good one."""
    from wirebench_core.checking import goldens

    request, root = sent.request, bench.project.root
    kind = request.container.kind
    if row.outcome != "passed" or not bench.plugins.protocol(kind).goldens:
        return row
    try:
        diff = partial(bench.pipeline.diff, kind)
        compared = goldens.baseline(request, root, sent.exchange.response, diff)
        if sent.entry.broken and compared.status != "matched" and not _is_expected(sent):
            raise goldens.response_failed(sent.entry)
        return replace(row, baseline=goldens.update(request, root, sent.entry.response, compared))
    except WirebenchError as error:
        error.message = sent.masker.finding(error.message)
        return rows.errored(row, error, sent)


def _is_expected(sent: Sent) -> bool:
    return assertions.expect_failure(sent.request.spec.assertions, sent.entry, sent.subject.expand)
