"""The assertions that work on any protocol, and the checking of a request's list of them."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated

from msgspec import UNSET, Meta, UnsetType, field, structs

from wirebench_core.checking.comparisons import Found, JsonType, found_in
from wirebench_core.checking.expectation import Expectation, Expected, Scalar, Which
from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import AssertionResult, Outcome, Problem
from wirebench_core.toolbox import media, query
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.lazy import lazy

__all__ = ["Header", "Match", "Sla", "Status", "evaluate", "outcome", "result"]

_STATUS = re.compile(r"[1-5](?:xx|XX)|-?[0-9]+|[A-Z][A-Z_]+|.*\$\{.*")
_HEADER_NAME = re.compile(r":?[^\s:]+")
_NAME = re.compile(r"[^\W\d][\w-]*+(?![:(])")
"""A name in an expression, other than a prefix or a function."""
_PROBLEMS_SHOWN = 5


class Status(Assertion, frozen=True, kw_only=True, tag="status"):
    """The status is a code, is in a class such as `4xx`, has a name, or is in a list or a range."""

    applies_not = True

    equals: Scalar | tuple[Scalar, ...] | None = None
    one_of: tuple[Scalar, ...] | None = None
    greater_than: Scalar | None = None
    at_least: Scalar | None = None
    less_than: Scalar | None = None
    at_most: Scalar | None = None

    def __post_init__(self) -> None:
        condition = Expectation.of(self)
        if not condition.given or () in (self.equals, self.one_of) or not self._are_statuses:
            raise ValueError(
                "equals takes a status such as 200, 4xx or NOT_FOUND, or a list of them"
            )
        condition.require_one_key()

    @property
    def _are_statuses(self) -> bool:
        return all(map(_STATUS.fullmatch, self._allowed))

    @property
    def _allowed(self) -> tuple[str, ...]:
        listed = self.one_of or () if self.equals is None else self.equals
        return listed if isinstance(listed, tuple) else (str(listed),)

    @property
    def label(self) -> str:
        return f"status is {self._expected(str)}"

    def check(self, subject: Subject) -> AssertionResult:
        status = subject.exchange.status
        holds = self._allows(status, subject.exchange.status_text, subject)
        return result(self, holds, expected=self._expected(subject.expand), actual=str(status))

    def _expected(self, expand: Callable[[str], str]) -> str:
        if self._allowed:
            return "not " * self.inverted + " or ".join(map(expand, self._allowed))
        return Expectation.of(self).expanded(expand).expected

    def _allows(self, status: int, text: str, subject: Subject) -> bool:
        if not self._allowed:
            return Expectation.of(self).expanded(subject.expand).holds_for(status)
        names = {str(status), text.upper().replace(" ", "_"), f"{status // 100}XX"}
        return any(subject.expand(each).upper() in names for each in self._allowed) != self.inverted

    def expects_failure(self, subject: Subject) -> bool | None:
        """A range or a `not` must aim at the failure: `atLeast: 200` and `not 404` ask for none."""
        status = subject.exchange.status
        if self.check(subject).outcome != "passed":
            return False
        if 100 <= status < 300:
            return None
        if self._allowed and not self.inverted:
            return True
        if status >= 500:
            return None if self.inverted or self._allows(499, "", subject) else True
        is_capped = not (self.inverted or self._allows(500, "", subject))
        return (status >= 300 and (is_capped or not self._allows(200, "OK", subject))) or None


class _OfText(Assertion, frozen=True, kw_only=True):
    """Has the fields of `Expectation`, since a Struct cannot inherit fields from two bases."""

    applies_not = True

    equals: Expected | None = None
    matches: str | None = None
    exists: bool | None = None
    contains: Expected | None = None
    greater_than: Scalar | None = None
    at_least: Scalar | None = None
    less_than: Scalar | None = None
    at_most: Scalar | None = None
    one_of: tuple[Expected, ...] | None = None
    is_: JsonType | UnsetType = field(name="is", default=UNSET)

    def __post_init__(self) -> None:
        self.expectation.require_one_key()

    @lazy
    def expectation(self) -> Expectation:
        return Expectation.of(self)

    def _judged(
        self, subject: Subject, results: Sequence[Found], nothing: str, which: Which = "all"
    ) -> AssertionResult:
        """`nothing` is what to say if there are no results."""
        wanted = self.expectation.expanded(subject.expand)
        holds, actual, why, unchecked = wanted.judge(results, which)
        if unchecked:
            errored = AssertionResult.of_error(self.type_name, self.name or self.label, unchecked)
            return structs.replace(errored, expected=wanted.expected, actual=actual)
        if holds:
            return result(self, True)
        why = why if results else nothing
        return result(self, False, expected=wanted.expected, actual=actual, why=why)


class Body(_OfText, frozen=True, kw_only=True, tag="body"):
    """The whole text of the response."""

    @property
    def label(self) -> str:
        return f"body {self.expectation}"

    def check(self, subject: Subject) -> AssertionResult:
        response = subject.exchange.response
        if self.exists is not None:
            present = [Found(response.text or "(binary)")] if response.body else []
            return self._judged(subject, present, "The response has no body.")
        if response.text is None:
            raise WirebenchError(
                "not-checked",
                "The body is not text. Compare it with a golden.",
            )
        found = Found(response.text)
        if (self.equals or self.one_of) and media.format_of(response.text) == "json":
            with suppress(UsageError):
                found = Found(response.text, response.json)
        return self._judged(subject, [found], "")


class Header(_OfText, frozen=True, kw_only=True, tag="header"):
    """The first value of a response header, named in any case. Under `not`, each of its values."""

    header: str
    count: Scalar | None = None

    @property
    def label(self) -> str:
        return f"header {self.header} {self.expectation}"

    def check(self, subject: Subject) -> AssertionResult:
        if not _HEADER_NAME.fullmatch(name := subject.expand(self.header)):
            raise UsageError("invalid-input", f"No header can be named '{name}'. Correct it.")
        headers, name = subject.exchange.response.headers, name.lower()
        values = [Found(value) for key, value in headers if key.lower() == name]
        absent = f"The response has no {self.header} header."
        return self._judged(subject, values, absent, "all" if self.inverted else "first")


class Match(_OfText, frozen=True, kw_only=True, tag="match"):
    """What an expression finds in the body."""

    expression: str
    language: query.Language | None = None
    namespaces: dict[str, str] = {}
    which: Which = "all"
    """Which of several results must meet the condition."""
    count: Scalar | None = None

    @property
    def label(self) -> str:
        return f"{self.expression} {self.expectation}"

    def check(self, subject: Subject) -> AssertionResult:
        found = subject.find(self.expression, self.language, self.namespaces)
        if found.computed and (self.exists is not None or self.count is not None):
            raise UsageError(
                "query-failed",
                f"{self.expression} computes a value, so it always has a result. Write "
                + _instead_of_exists(found.texts[0], self.exists),
            )
        nothing = found.hint or "The expression found nothing."
        return self._judged(subject, found_in(found), nothing, self.which)

    def expects_failure(self, subject: Subject) -> bool | None:
        """Any error page meets an absence or `$[*]`, so only a value found by name counts."""
        if set(_NAME.findall(self.expression)) <= {"len", *subject.exchange.wrapper_names}:
            return None
        telling = {"equals", "one_of"}
        if self.language != "html":  # Every error page has a title and a heading.
            telling |= {"matches", "exists", "contains", "count"}
        if self.inverted or telling.isdisjoint(self.expectation.given):
            return None
        if (subject.exchange.failure_key or "") not in self.expression:
            return None
        if self.check(subject).outcome != "passed":
            return None
        found = subject.find(self.expression, self.language, self.namespaces)
        return None if found.vacuous or not found.texts else True


def _instead_of_exists(value: str, exists: bool | None) -> str:
    if exists is not None and value in ("true", "false"):
        return f"`equals: {str(exists).lower()}` in place of `exists`."
    key = "count" if exists is None else "exists"
    return f"the path alone as the expression, or `equals` in place of `{key}`."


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
