"""The base of assertions. The kernel has the common ones, and `wirebench_assertions` adds more."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, ClassVar, Self

from msgspec import UNSET, Struct, field, structs

from wirebench_core.errors import UsageError
from wirebench_core.model.base import Variant
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.findings import AssertionResult, Validation
from wirebench_core.model.shown import Entry
from wirebench_core.toolbox import jsontext, media, query, templates

if TYPE_CHECKING:
    from wirebench_core.toolbox.http import HttpResponse

__all__ = ["Assertion", "Subject"]


class Subject(Struct, frozen=True):
    """What an assertion looks at."""

    kind: str
    exchange: Exchange
    validate: Callable[[], Validation]
    """Checks the response against its operation's contract. Raises if there is no contract."""
    expand: Callable[[str], str]
    """Fills the placeholders in an expected value."""
    assertions: tuple["Assertion", ...] = ()
    """All that are checked on this response."""
    http: "HttpResponse | None" = None
    """The response as it came over HTTP, with the redirects that led to it."""
    shown: Callable[[], Exchange] | None = None
    """The exchange with its credentials masked, once that is known."""
    masked: bool = False
    """Every assertion is judged as if it were `masked`."""

    def with_masks(self) -> "Subject":
        if self.shown is None:
            raise UsageError("not-checked", "There is no masked response here. Drop `masked`.")
        return structs.replace(self, exchange=self.shown(), http=None)

    def find(
        self, expression: str, language: query.Language | None, namespaces: Mapping[str, str]
    ) -> query.Matches:
        """Query the response's body. A placeholder in the expression stands for a value.

        One that can find nothing, as for want of a namespace, raises `query-failed`.
        """
        parts = [
            (text, name and self.expand(f"${{{name}}}"))
            for text, name in templates.split(expression)
        ]
        message, result = self.exchange.response, self.exchange.result
        is_jsonpath = language == "jsonpath" or (
            not language and expression.startswith(("$.", "$["))
        )
        if (
            (is_jsonpath or expression == "$")
            and result is not UNSET
            and media.format_of(message.text or "") == "xml"
        ):
            message = Message.of_text(jsontext.dump(result))  # As `call` shows it.
        found = query.evaluate_bound(parts, message, language, namespaces)
        if found.is_mistaken:
            raise UsageError("query-failed", str(found.hint))
        return found


class Assertion(Variant, frozen=True, kw_only=True, dict=True):
    """A check in a request's file. A subclass sets `tag` to its `type`."""

    applies_not: ClassVar[bool] = False
    """Its own `check` and `expects_failure` heed `not`. Otherwise the kernel turns the outcome."""

    name: str | None = None
    """What reports call it."""
    inverted: bool = field(name="not", default=False)
    """There is a result, and none meets the condition.

    On `exists` and `count`, and in a branch or an `if`, it is the plain opposite.
    """
    masked: bool = False
    """It sees the response with its credentials masked. An agent's assertions have this."""

    @classmethod
    def suggested(cls, entry: Entry) -> Self | None:
        """The assertion of this type that `save` gives a request made from a History entry."""
        return None

    @property
    def label(self) -> str:
        """What a report calls it when it has no name."""
        return self.type_name

    def check(self, subject: Subject) -> AssertionResult:
        """Judge the true response. A `WirebenchError` makes the assertion `errored`."""
        raise NotImplementedError

    def expects_failure(self, subject: Subject) -> bool | None:
        """Whether it asks for the failure that the response reports, so that the request may pass.

        False overrules the other assertions. None is for one that does not tell, as a time limit.
        """
        return None
