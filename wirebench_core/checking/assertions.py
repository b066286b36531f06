"""The assertions that work on any protocol, and the checking of a request's list of them."""

from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated

from msgspec import UNSET, Meta, structs

from wirebench_core.checking.contents import Body, Header, Match
from wirebench_core.checking.discretion import seen_by
from wirebench_core.checking.results import result
from wirebench_core.checking.status import Status
from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import AssertionResult, Outcome, Problem
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject

__all__ = ["Body", "Header", "Match", "Sla", "Status", "evaluate", "outcome", "result"]

_PROBLEMS_SHOWN = 5


class Schema(Assertion, frozen=True, kw_only=True, tag="schema"):
    """The response keeps to its operation's contract, or else to the JSON Schema given here."""

    schema: JsonObject | None = None

    def __post_init__(self) -> None:
        if self.schema is not None:
            from wirebench_core.checking import inline_schemas

            inline_schemas.require_sound(self.schema)

    @property
    def label(self) -> str:
        return "response fits its schema"

    def check(self, subject: Subject) -> AssertionResult:
        errors = _against(self.schema, subject) if self.schema else _against_contract(subject)
        shown = [_located(problem) for problem in errors[:_PROBLEMS_SHOWN]]
        if len(errors) > _PROBLEMS_SHOWN:
            shown.append("and more" + ("" if self.schema else ", which `wirebench validate` lists"))
        return result(self, not errors, why="; ".join(shown))


def _against_contract(subject: Subject) -> list[Problem]:
    validation = subject.validate()
    errors = [problem for problem in validation.problems if problem.severity == "error"]
    if not (errors or validation.checked):
        cause = " ".join(validation.notes) or "The contract has no schema for this response."
        raise WirebenchError("not-checked", f"The response could not be checked. {cause}")
    return errors


def _against(schema: JsonObject, subject: Subject) -> list[Problem]:
    from wirebench_core.checking import inline_schemas

    try:
        value = subject.exchange.response.json
    except UsageError as error:
        if (value := subject.exchange.result) is UNSET:
            raise WirebenchError(
                "not-checked", f"A JSON Schema needs a JSON body. {error.message}"
            ) from None
    return inline_schemas.problems(schema, value)


class Sla(Assertion, frozen=True, kw_only=True, tag="sla"):
    """The response came in time."""

    max_ms: Annotated[int, Meta(ge=0)]

    @property
    def label(self) -> str:
        return f"responds within {self.max_ms} ms"

    def check(self, subject: Subject) -> AssertionResult:
        took = subject.exchange.duration_ms
        return result(
            self, took <= self.max_ms, expected=f"<= {self.max_ms} ms", actual=f"{took:.1f} ms"
        )


class Callback(Assertion, frozen=True, kw_only=True, tag="callback"):
    """Read so that its project opens, and never passed over in silence."""

    is_stub = True

    catch_url: Json = None
    within_ms: Json = None
    match: Json = None
    expect: Json = None

    def check(self, subject: Subject) -> AssertionResult:
        raise RefusedError(
            "unsupported-feature",
            "Callback assertions are not supported. Remove it, or poll with a sequence instead.",
        )


BUILT_IN: tuple[type[Assertion], ...] = (Status, Header, Body, Match, Schema, Sla, Callback)


def evaluate(assertions: Iterable[Assertion], subject: Subject) -> list[AssertionResult]:
    """Check every assertion, whatever became of the ones before it."""
    return [_evaluate(assertion, subject) for assertion in assertions]


def check_response(subject: Subject) -> list[AssertionResult]:
    """Check a response by its assertions. A failure that none of them expects fails it too."""
    results, exchange = evaluate(subject.assertions, subject), subject.exchange
    if not (subject.assertions or exchange.broken):
        return _unreadable(exchange)
    if not exchange.broken or outcome(results) != "passed" or expect_failure(subject):
        return results
    reason = (exchange.fault or {}).get("reason")
    way = (
        f"a `match` on `{exchange.failure_key}`"
        if exchange.failure_key
        else "an assertion that names it"
    )
    unexpected = AssertionResult(
        type="default",
        label="no fault and no error status",
        outcome="failed",
        actual=f"{exchange.status} {reason or exchange.status_text}".strip(),
        message=f"If this response is the expected one, say so with {way}.",
    )
    return [*results, unexpected]


def _unreadable(exchange: Exchange) -> list[AssertionResult]:
    """With no assertion, a reply must at least be the JSON that it claims and starts to be."""
    response = exchange.response
    is_whole = exchange.status != HTTPStatus.PARTIAL_CONTENT
    if is_whole and media.media_type(response.content_type).is_json:
        if response.text and jsontext.is_well_formed(response.body):
            return []
        try:
            _ = response.body[:80].lstrip().startswith((b"{", b"[", b"<")) and response.json
        except UsageError as error:
            if error.code == "invalid-json":
                why = f"{error.message} If this response is the expected one, add an assertion."
                label = "well-formed JSON"
                return [AssertionResult(type="default", label=label, outcome="failed", message=why)]
    return []


def expect_failure(subject: Subject) -> bool:
    """Whether some assertion asks for the response's failure, and none asks for something else."""
    verdicts = set()
    for assertion in subject.assertions:
        with suppress(Exception):  # Its own check reports whatever is wrong with it.
            if assertion.applies_not or not assertion.inverted:
                verdicts.add(assertion.expects_failure(seen_by(assertion, subject)))
    return True in verdicts and False not in verdicts


def outcome(results: Iterable[AssertionResult]) -> Outcome:
    """The worst of them: errored outranks failed."""
    outcomes = {checked.outcome for checked in results}
    if "errored" in outcomes:
        return "errored"
    return "failed" if "failed" in outcomes else "passed"


def _evaluate(assertion: Assertion, subject: Subject) -> AssertionResult:
    try:
        checked = assertion.check(seen_by(assertion, subject))
        if not isinstance(checked, AssertionResult):
            raise TypeError(f"check returned {type(checked).__name__}, not an AssertionResult")
    except (Exception, SystemExit) as error:
        label = assertion.name or assertion.label
        checked = AssertionResult.of_error(assertion.type_name, label, error)
    if assertion.inverted and not assertion.applies_not:
        checked = _inverted(assertion, checked)
    return checked if checked.outcome == "passed" else checked.written_at(assertion)


def _inverted(assertion: Assertion, checked: AssertionResult) -> AssertionResult:
    if checked.outcome != "errored":
        checked = result(assertion, checked.outcome == "failed", why="It holds, and should not.")
    return structs.replace(checked, label=assertion.name or f"not: {assertion.label}")


def _located(problem: Problem) -> str:
    place = problem.path or (problem.line and f"line {problem.line}")
    return f"{place}: {problem.message}" if place else problem.message
