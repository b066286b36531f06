"""Fills the placeholders in the labels of assertions, so that a report says what was checked."""

from contextlib import suppress

from msgspec import structs

from wirebench_core.errors import WirebenchError
from wirebench_core.model.checks import Subject
from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.shown import MASK
from wirebench_core.redaction import Masker
from wirebench_core.toolbox.templates import split

_VALUE_CHARACTERS = 200


def filled(result: AssertionResult, subject: Subject, masker: Masker) -> AssertionResult:
    """Only a label that the project wrote is filled. Any other may quote a response."""
    label = result.label
    if "${" not in label or all(label != (each.name or each.label) for each in subject.assertions):
        return result
    parts = (text + (_value(name, subject, masker) if name else "") for text, name in split(label))
    return structs.replace(result, label=masker.finding("".join(parts)))


def _value(name: str, subject: Subject, masker: Masker) -> str:
    """Its name can tell that a value is a credential, however short that is."""
    if name.startswith(("secret:", "#System#")):
        return MASK
    with suppress(WirebenchError):  # The assertion itself reports a name with no value.
        value = masker.finding(subject.expand(f"${{{name}}}"), "/" + name.rpartition("#")[2])
        return value[:_VALUE_CHARACTERS] + "…" * (len(value) > _VALUE_CHARACTERS)
    return f"${{{name}}}"
