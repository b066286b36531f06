"""The assertions that put a condition to a response: `body`, `header` and `match`."""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec import UNSET, UnsetType, field, structs

from wirebench_core.checking.comparisons import Found, JsonType, found_in
from wirebench_core.checking.expectation import Expectation, Expected, Scalar, Which
from wirebench_core.checking.results import result
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.findings import AssertionResult
from wirebench_core.toolbox import media, query
from wirebench_core.toolbox.lazy import lazy

_HEADER_NAME = re.compile(r":?[^\s:]+")
_NAME = re.compile(r"[^\W\d][\w-]*+(?![:(])")
"""A name in an expression, other than a prefix or a function."""
_SEVERAL = re.compile(r"[*?:,]|\.\.")
"""In a JSONPath, what may select more than one value."""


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
        judged = self._judged(subject, results := found_in(found), nothing, self.which)
        if self.count is not None and judged.outcome == "passed":
            self._refuse_count_of_a_list(subject, results)
        return judged

    def _refuse_count_of_a_list(self, subject: Subject, results: Sequence[Found]) -> None:
        """`$.items` has the count 1 even if the list is empty."""
        if (
            len(results) != 1
            or type(results[0].json) is not list
            or _SEVERAL.search(self.expression)
        ):
            return
        items = [Found.of(item) for item in results[0].json]
        if self._judged(subject, items, "").outcome != "passed":
            raise UsageError(
                "query-failed",
                f"{self.expression} is one result, a list of {len(items):,}. To count its items, "
                f"write {self.expression}[*]",
            )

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
