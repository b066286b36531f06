"""The assertions that work on any protocol, and the judging of a request's list of them."""

import re
from collections.abc import Callable, Iterable
from typing import Annotated

from msgspec import Meta, structs

from wirebench_core.checking.expectation import Expectation, Scalar
from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import AssertionResult, Outcome, Problem, Validation
from wirebench_core.model.shown import Entry
from wirebench_core.toolbox import query
from wirebench_core.toolbox.jsontext import Json

_STATUS = re.compile(r"[1-5](?:[0-9]{2}|xx|XX)|1[0-6]|[0-9]|[A-Z][A-Z_]+|.*\$\{.*")
_PROBLEMS_SHOWN = 5


class Status(Assertion, frozen=True, kw_only=True, tag="status"):
    """The status is a code, is in a class such as `4xx`, has a name, or is one of a list."""

    equals: Scalar | tuple[Scalar, ...]

    def __post_init__(self) -> None:
        if not self._allowed or not all(map(_STATUS.fullmatch, self._allowed)):
            raise ValueError(
                "equals takes a status such as 200, 4xx or NOT_FOUND, or a list of them"
            )

    @property
    def _allowed(self) -> tuple[str, ...]:
        return self.equals if isinstance(self.equals, tuple) else (str(self.equals),)

    @property
    def label(self) -> str:
        return f"status is {' or '.join(self._allowed)}"

    def check(self, subject: Subject) -> AssertionResult:
        allowed = [subject.expand(status) for status in self._allowed]
        status, text = subject.exchange.status, subject.exchange.status_text
        names = {str(status), text.upper().replace(" ", "_"), f"{status // 100}XX"}
        holds = any(each.upper() in names for each in allowed)
        return result(self, holds, expected=" or ".join(allowed), actual=str(status))


class _OfValue(Assertion, frozen=True, kw_only=True):
    equals: Scalar | None = None
    matches: str | None = None
    exists: bool | None = None

    def __post_init__(self) -> None:
        self.expectation.require_one_key()

    @property
    def expectation(self) -> Expectation:
        return Expectation(self.equals, self.matches, self.exists)


class Header(_OfValue, frozen=True, kw_only=True, tag="header"):
    """The first value of a response header, named in any case."""

    header: str

    @property
    def label(self) -> str:
        return f"header {self.header} {self.expectation}"

    def check(self, subject: Subject) -> AssertionResult:
        wanted = self.expectation.expanded(subject.expand)
        value = subject.exchange.response.header(self.header)
        if value is not None:
            return result(self, wanted.holds(value), expected=wanted.expected, actual=value)
        absent = f"The response has no {self.header} header."
        return result(self, wanted.exists is False, expected=wanted.expected, why=absent)


class Match(_OfValue, frozen=True, kw_only=True, tag="match"):
    """The text of the first thing that an expression finds in the body."""

    expression: str
    language: query.Language | None = None
    namespaces: dict[str, str] = {}

    @property
    def label(self) -> str:
        return f"{self.expression} {self.expectation}"

    def check(self, subject: Subject) -> AssertionResult:
        wanted = self.expectation.expanded(subject.expand)
        found = query.evaluate(
            self.expression,
            subject.exchange.response,
            language=self.language,
            namespaces=self.namespaces,
        )
        value = found.texts[0] if found.texts else None
        why = found.hint or ("The expression found nothing." if value is None else None)
        holds = wanted.holds(value, numeric=found.numeric)
        return result(self, holds, expected=wanted.expected, actual=value, why=why)


class Schema(Assertion, frozen=True, kw_only=True, tag="schema"):
    """The response keeps to its operation's contract."""

    @property
    def label(self) -> str:
        return "response fits its schema"

    def check(self, subject: Subject) -> AssertionResult:
        validation = subject.validate()
        errors = [problem for problem in validation.problems if problem.severity == "error"]
        if not (errors or validation.checked):
            cause = " ".join(validation.notes) or "The contract has no schema for this response."
            raise WirebenchError("not-checked", f"Nothing was checked. {cause}")
        shown = [_located(problem) for problem in errors[:_PROBLEMS_SHOWN]]
        if len(errors) > _PROBLEMS_SHOWN:
            shown.append("and more, which `wirebench validate` lists")
        return result(self, not errors, why="; ".join(shown))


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

    catch_url: Json = None
    within_ms: Json = None
    match: Json = None
    expect: Json = None

    def check(self, subject: Subject) -> AssertionResult:
        raise RefusedError(
            "unsupported-feature",
            "Callback assertions are not supported. Remove it, or poll with a sequence instead.",
        )


BUILT_IN: tuple[type[Assertion], ...] = (Status, Header, Match, Schema, Sla, Callback)


def judge(assertions: Iterable[Assertion], subject: Subject) -> list[AssertionResult]:
    """Evaluate every assertion, whatever became of the ones before it."""
    return [_judged(assertion, subject) for assertion in assertions]


def expect_failure(
    assertions: Iterable[Assertion], entry: Entry, expand: Callable[[str], str] = str
) -> bool:
    """Whether some assertion asks for the failure that an entry holds, and none for a success."""
    subject = Subject(entry.kind, _exchange_of(entry), lambda: Validation(checked=False), expand)
    verdicts = {_asks_for_failure(each, entry, subject) for each in assertions}
    return True in verdicts and False not in verdicts


def _asks_for_failure(assertion: Assertion, entry: Entry, subject: Subject) -> bool | None:
    """None for one that does not tell, such as a time limit, an absence or the status 200."""
    if isinstance(assertion, Status):
        holds = _judged(assertion, subject).outcome == "passed"
        return None if holds and entry.status // 100 == 2 else holds
    if isinstance(assertion, Match):
        holds = _judged(assertion, subject).outcome == "passed"
        return True if holds and assertion.exists is not False else None
    suggested = assertion.suggested(entry)
    return None if suggested is None else structs.replace(assertion, name=None) == suggested


def _exchange_of(entry: Entry) -> Exchange:
    return Exchange(
        method=entry.method,
        url=entry.url,
        request=entry.request.message(),
        response=entry.response.message(),
        status=entry.status,
        status_text=entry.status_text,
        duration_ms=entry.duration_ms,
        ok=entry.ok,
        broken=entry.broken,
    )


def outcome(results: Iterable[AssertionResult]) -> Outcome:
    """The worst of them: errored outranks failed."""
    outcomes = {judged.outcome for judged in results}
    if "errored" in outcomes:
        return "errored"
    return "failed" if "failed" in outcomes else "passed"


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


def _judged(assertion: Assertion, subject: Subject) -> AssertionResult:
    try:
        return assertion.check(subject)
    except WirebenchError as error:
        return AssertionResult(
            type=assertion.type_name,
            label=assertion.name or assertion.label,
            outcome="errored",
            message=error.message,
            code=error.code,
        )


def _located(problem: Problem) -> str:
    place = problem.path or (problem.line and f"line {problem.line}")
    return f"{place}: {problem.message}" if place else problem.message
