"""The `status` assertion."""

import re
from collections.abc import Callable

from wirebench_core.checking.expectation import Expectation, Scalar
from wirebench_core.checking.results import result
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.findings import AssertionResult
from wirebench_core.toolbox.lazy import lazy

_STATUS = re.compile(r"[1-5](?:xx|XX)|-?[0-9]+|[A-Z][A-Z_]+|.*\$\{.*")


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

    @lazy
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
