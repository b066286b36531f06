"""The assertions that keep SoapUI's meaning where no built-in one has it."""

import re
from typing import Literal

from wirebench_core.checking.assertions import result
from wirebench_core.errors import RefusedError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.findings import AssertionResult


class Todo(Assertion, frozen=True, kw_only=True, tag="todo"):
    """Stands for a check that has yet to be written, and errors until then."""

    reason: str

    def check(self, subject: Subject) -> AssertionResult:
        raise RefusedError("unsupported-feature", f"{self.reason} Replace or remove the assertion.")


class AnyResponse(Assertion, frozen=True, kw_only=True, tag="any-response"):
    """A fault or an error status fails the request only if another assertion does."""

    @property
    def label(self) -> str:
        return "a response came, of any status"

    def check(self, subject: Subject) -> AssertionResult:
        return result(self, True)

    def expects_failure(self, subject: Subject) -> bool:
        return True


class SoapUiContains(Assertion, frozen=True, kw_only=True, tag="soapui-contains"):
    """The body has the text, with line endings of any kind."""

    text: str
    ignore_case: bool = False

    def check(self, subject: Subject) -> AssertionResult:
        response, wanted = subject.exchange.response, subject.expand(self.text)
        body = response.text or response.body.decode("latin-1")
        token, whole = (each.replace("\r\n", "\n") for each in (wanted, body))
        holds = token.upper() in whole.upper() if self.ignore_case else token in whole
        return result(self, holds, expected=wanted, actual=body)


class SoapUiMatch(Assertion, frozen=True, kw_only=True, tag="soapui-match"):
    """One result of the expression is the text or the markup in `equals`."""

    expression: str
    equals: str
    language: Literal["xpath", "xquery", "jsonpath"] = "xpath"
    wildcards: bool = False
    """A `*` in `equals` stands for any text."""
    ignore_prefixes: bool = False
    counts: bool = False
    """`equals` is the size of the list that a JSONPath finds."""

    @property
    def label(self) -> str:
        return f"{re.sub(r'declare namespace[^;]*;', '', self.expression).strip()} equals"

    def check(self, subject: Subject) -> AssertionResult:
        from wirebench_importers.soapui.matching import compare

        wanted = subject.expand(self.equals)
        holds, actual = compare(self, wanted, subject)
        why = "The expression found nothing." if actual is None else None
        return result(self, holds, expected=wanted, actual=actual, why=why)


TYPES: tuple[type[Assertion], ...] = (Todo, AnyResponse, SoapUiContains, SoapUiMatch)
