"""Decides whether a branch's condition holds."""

from msgspec.structs import replace

from wirebench_core.checking.assertions import evaluate
from wirebench_core.errors import WirebenchError
from wirebench_core.redaction import shown_assertion
from wirebench_runner.sender import Attempts
from wirebench_runner.sequences.files import Condition, WhenOutcome


def holds(when: Condition, attempts: Attempts) -> bool:
    """Raises an error that is fit to show if the condition cannot be checked.

    A branch picks one of two ways, so `not` fires exactly when the condition alone would not.
    """
    if isinstance(when, WhenOutcome):
        outcomes = (when.equals,) if isinstance(when.equals, str) else when.equals
        return (attempts.outcome in outcomes) != when.inverted
    if attempts.sent is None:
        return False
    (result,) = evaluate([replace(when, inverted=False)], attempts.sent.subject)
    if result.outcome == "errored":
        message = shown_assertion(result, attempts.sent.masker).message
        raise WirebenchError(result.code or "not-checked", message or result.label)
    return (result.outcome == "passed") != when.inverted
