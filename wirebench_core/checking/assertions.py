"""The assertions that work on any protocol, and the checking of a request's list of them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Meta

from wirebench_core.checking.expectation import Expectation, Scalar
from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.findings import AssertionResult, Outcome, Problem
from wirebench_core.toolbox import query
from wirebench_core.toolbox.jsontext import Json

__all__ = ["Header", "Match", "Sla", "Status", "evaluate", "outcome", "result"]

_STATUS = re.compile(r"[1-5](?:xx|XX)|-?[0-9]+|[A-Z][A-Z_]+|.*\$\{.*")
_HEADER_NAME = re.compile(r":?[^\s:]+")
_NAME = re.compile(r"[^\W\d][\w-]*+(?![:(])")
"""A name in an expression, other than a prefix or a function."""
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

    def expects_failure(self, subject: Subject) -> bool | None:
        if self.check(subject).outcome != "passed":
            return False
        return None if 100 <= subject.exchange.status < 300 else True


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
        if not _HEADER_NAME.fullmatch(name := subject.expand(self.header)):
            raise UsageError("invalid-input", f"No header can be named '{name}'. Correct it.")
        value = subject.exchange.response.header(name)
        if value is not None:
            return result(self, wanted.holds(value), expected=wanted.expected, actual=value)
        absent = f"The response has no {self.header} header."
        return result(self, wanted.exists is False, expected=wanted.expected, why=absent)


class Match(_OfValue, frozen=True, kw_only=True, tag="match"):
    """The text of what an expression finds in the body."""

    expression: str
    language: query.Language | None = None
    namespaces: dict[str, str] = {}
    which: Literal["all", "first", "any"] = "all"
    """Which of several results must meet the condition."""

    @property
    def label(self) -> str:
        return f"{self.expression} {self.expectation}"

    def check(self, subject: Subject) -> AssertionResult:
        wanted = self.expectation.expanded(subject.expand)
        found = subject.find(self.expression, self.language, self.namespaces)
        if found.computed and self.exists is not None:
            raise UsageError(
                "query-failed",
                f"{self.expression} computes a value, so it always has a result. Write "
                + _instead_of_exists(found.texts[0], self.exists),
            )
        if not found.texts:
            nothing = found.hint or "The expression found nothing."
            return result(self, wanted.holds(None), expected=wanted.expected, why=nothing)
        texts = found.texts[:1] if self.which == "first" else found.texts
        misfits = [
            text
            for index, text in enumerate(texts)
            if not wanted.holds(text, numeric=found.is_number(index))
        ]
        some_hold = len(misfits) < len(texts)
        if not misfits or (some_hold and self.which == "any"):
            return result(self, True)
        why = None
        if len(texts) > 1 and self.exists is None:
            why = f"{len(misfits):,} of {len(texts):,} results do not meet it."
            why += " If one is enough, add `which: any` or `which: first`." * some_hold
        return result(self, False, expected=wanted.expected, actual=misfits[0], why=why)

    def expects_failure(self, subject: Subject) -> bool | None:
        """Any error page meets an absence or `$[*]`, so only a value found by name counts."""
        if set(_NAME.findall(self.expression)) <= {"len", *subject.exchange.wrapper_names}:
            return None
        if self.exists is False or (subject.exchange.failure_key or "") not in self.expression:
            return None
        if self.check(subject).outcome != "passed":
            return None
        found = subject.find(self.expression, self.language, self.namespaces)
        return None if found.vacuous else True


def _instead_of_exists(value: str, exists: bool) -> str:
    if value in ("true", "false"):
        return f"`equals: {str(exists).lower()}` in place of `exists`."
    return "the path alone as the expression, or `equals` in place of `exists`."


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
            raise WirebenchError("not-checked", f"The response could not be checked. {cause}")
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


BUILT_IN: tuple[type[Assertion], ...] = (Status, Header, Match, Schema, Sla, Callback)


def evaluate(assertions: Iterable[Assertion], subject: Subject) -> list[AssertionResult]:
    """Check every assertion, whatever became of the ones before it."""
    return [_evaluate(assertion, subject) for assertion in assertions]


def check_response(subject: Subject) -> list[AssertionResult]:
    """Check a response by its assertions. A failure that none of them expects fails it too."""
    results, exchange = evaluate(subject.assertions, subject), subject.exchange
    if not exchange.broken or outcome(results) != "passed" or expect_failure(subject):
        return results
    reason = (exchange.fault or {}).get("reason")
    way = f"a `match` on `{exchange.failure_key}`" if exchange.failure_key else "an assertion"
    unexpected = AssertionResult(
        type="default",
        label="no fault and no error status",
        outcome="failed",
        actual=f"{exchange.status} {reason or exchange.status_text}".strip(),
        message=f"If this response is the expected one, say so with {way}.",
    )
    return [*results, unexpected]


def expect_failure(subject: Subject) -> bool:
    """Whether some assertion asks for the response's failure, and none asks for something else."""
    verdicts = set()
    for assertion in subject.assertions:
        with suppress(Exception):  # Its own check reports whatever is wrong with it.
            verdicts.add(assertion.expects_failure(subject))
    return True in verdicts and False not in verdicts


def outcome(results: Iterable[AssertionResult]) -> Outcome:
    """The worst of them: errored outranks failed."""
    outcomes = {checked.outcome for checked in results}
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


def _evaluate(assertion: Assertion, subject: Subject) -> AssertionResult:
    try:
        checked = assertion.check(subject)
        if not isinstance(checked, AssertionResult):
            raise TypeError(f"check returned {type(checked).__name__}, not an AssertionResult")
        return checked
    except (Exception, SystemExit) as error:
        label = assertion.name or assertion.label
        return AssertionResult.of_error(assertion.type_name, label, error)


def _located(problem: Problem) -> str:
    place = problem.path or (problem.line and f"line {problem.line}")
    return f"{place}: {problem.message}" if place else problem.message
