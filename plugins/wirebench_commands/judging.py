"""Judges a response in History by assertions, as far as its masks and placeholders allow."""

import re
from collections.abc import Sequence
from functools import partial

import msgspec
from msgspec import structs

from wirebench_core.checking import assertions, goldens
from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.checks import Assertion
from wirebench_core.model.findings import AssertionResult, Validation
from wirebench_core.model.request import Request
from wirebench_core.model.shown import MASK, Entry
from wirebench_core.toolbox import templates
from wirebench_core.workbench import Workbench

UNKNOWN = "not-checked"
"""The code of a result that only a send can give."""


def judge(
    bench: Workbench, request: Request, entry: Entry, checks: Sequence[Assertion]
) -> list[AssertionResult]:
    from wirebench_core.redaction import shown_assertion

    subject = structs.replace(
        goldens.subject_of(request, entry),
        validate=partial(_validation, bench, entry),
        expand=partial(_expanded, _properties(bench, entry)),
    )
    masker, results = bench.masker(), []
    for check, result in zip(checks, assertions.evaluate(checks, subject), strict=True):
        if result.outcome != "passed" and _meets_mask(check, result, entry):
            masked = WirebenchError(UNKNOWN, "History keeps the value masked.")
            result = AssertionResult.of_error(check.type_name, result.label, masked)
        results.append(shown_assertion(result, masker))
    return results


def require_passing(bench: Workbench, request: Request, entry: Entry) -> list[str]:
    """Refuse a golden that its own request would fail. Returns notes on what is unknown."""
    results = judge(bench, request, entry, request.spec.assertions)
    if failed := [each for each in results if each.outcome != "passed" and each.code != UNKNOWN]:
        raise RefusedError(
            "response-failed",
            f"The response fails an assertion of its request, so it cannot be a golden: "
            f"{in_one_line(failed[0])} Send the request again, or correct the assertion.",
        )
    return [f"'{each.label}' was not checked. {each.message}" for each in results if each.code]


def in_one_line(result: AssertionResult) -> str:
    return "; ".join(result.render().partition(": ")[2].split("\n  ")).rstrip(".") + "."


def _meets_mask(check: Assertion, result: AssertionResult, entry: Entry) -> bool:
    """Whether it found a mask, or may have filtered by one."""
    condition = getattr(check, "expression", "").partition("[")[2]
    names = {mask.path.rpartition("/")[2].lstrip("@") for mask in entry.response.masks}
    in_filter = not names.isdisjoint(re.findall(r"[^\W\d][\w-]*", condition))
    return in_filter or MASK in f"{result.actual} {result.message}"


def _validation(bench: Workbench, entry: Entry) -> Validation:
    found = bench.invoke("validate", {"historyId": entry.id})
    return msgspec.convert(found, Validation)


def _properties(bench: Workbench, entry: Entry) -> dict[str, str]:
    used = [each for each in bench.project.environments if each.name == entry.environment]
    own = used[0].spec.enabled_properties if used else {}
    return {**bench.project.properties, **own}


def _expanded(properties: dict[str, str], text: str) -> str:
    """Only a plain property is known after the send. A secret, or a row of data, is not."""
    pieces = []
    for literal, name in templates.split(text):
        value = "" if name is None else properties.get(name)
        if value is None or "${" in value:
            raise WirebenchError(UNKNOWN, f"Only a send can fill ${{{name}}}.")
        pieces += [literal, value]
    return "".join(pieces)
