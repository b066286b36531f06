"""Makes the result of an assertion."""

from wirebench_core.model.checks import Assertion
from wirebench_core.model.findings import AssertionResult


def result(
    assertion: Assertion,
    holds: bool,
    *,
    expected: str | None = None,
    actual: str | None = None,
    why: str | None = None,
) -> AssertionResult:
    """The result of any assertion. One that holds shows no values."""
    label = assertion.name or assertion.label
    if holds:
        return AssertionResult(type=assertion.type_name, label=label, outcome="passed")
    return AssertionResult(
        type=assertion.type_name,
        label=label,
        outcome="failed",
        expected=expected,
        actual=actual,
        message=why,
    )
