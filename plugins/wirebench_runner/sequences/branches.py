"""Decides whether a branch's condition holds."""

from wirebench_core.checking.assertions import judge
from wirebench_core.errors import WirebenchError
from wirebench_core.model.checks import Assertion
from wirebench_core.project.reading import Reader
from wirebench_core.redaction import shown_assertion
from wirebench_runner.sender import Tried
from wirebench_runner.sequences.files import Condition, WhenFault, WhenOutcome


def holds(when: Condition, tried: Tried, reader: Reader, notes: list[str]) -> bool:
    """A condition that cannot be checked never holds, inverted or not. A note says why."""
    if isinstance(when, WhenOutcome):
        outcomes = (when.equals,) if isinstance(when.equals, str) else when.equals
        return (tried.outcome in outcomes) != when.inverted
    if tried.sent is None:
        return False
    try:
        (result,) = judge([_as_assertion(when, reader)], tried.sent.subject)
    except WirebenchError:
        notes.append(f"A branch was not checked: no active plugin judges '{when.type_name}'.")
        return False
    if result.outcome == "errored":
        message = shown_assertion(result, tried.sent.masker).message
        notes.append(f"A branch was not checked: {message}")
        return False
    return (result.outcome == "passed") != when.inverted


def _as_assertion(when: Assertion | WhenFault, reader: Reader) -> Assertion:
    if isinstance(when, WhenFault):
        return reader.convert({"type": when.type_name, "expect": when.expect}, Assertion)
    return when
