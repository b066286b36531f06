"""Masks what checks say, and only then cuts it to size."""

from msgspec import structs

from wirebench_core.model.findings import AssertionResult, Baseline, Change
from wirebench_core.redaction.masker import Masker

BASELINE_CHANGES = 100
_VALUE_CHARACTERS = 1000


def shown_assertion(result: AssertionResult, masker: Masker) -> AssertionResult:
    from wirebench_core.toolbox.diff import from_difference

    def masked(text: str | None) -> str | None:
        return text and masker.finding(text, about=result.label)

    def cut(text: str | None) -> str | None:
        return text[:_VALUE_CHARACTERS] + "…" if text and len(text) > _VALUE_CHARACTERS else text

    expected, actual = from_difference(
        masked(result.expected), masked(result.actual), _VALUE_CHARACTERS
    )
    return structs.replace(
        result,
        label=cut(masked(result.label)),
        expected=cut(expected),
        actual=cut(actual),
        message=cut(masked(result.message)),
    )


def shown_change(change: Change, masker: Masker) -> Change:
    from wirebench_core.toolbox.diff import clip

    masked = structs.replace(
        change,
        path=masker.finding(change.path),
        expected=change.expected and masker.finding(change.expected, change.path),
        actual=change.actual and masker.finding(change.actual, change.path),
    )
    return clip(masked)


def shown_baseline(baseline: Baseline, masker: Masker) -> Baseline:
    if baseline.error:
        baseline = structs.replace(baseline, error=masker.finding(baseline.error))
    if not baseline.changes:
        return baseline
    return structs.replace(
        baseline,
        changes=tuple(
            shown_change(change, masker) for change in baseline.changes[:BASELINE_CHANGES]
        ),
        truncated=len(baseline.changes) > BASELINE_CHANGES or None,
    )
