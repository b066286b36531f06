"""The base of assertions. The kernel has the common ones, and `wirebench_assertions` adds more."""

from collections.abc import Callable
from typing import Self

from msgspec import Struct

from wirebench_core.model.base import Variant
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import AssertionResult, Validation
from wirebench_core.model.shown import Entry


class Subject(Struct, frozen=True):
    """What an assertion looks at."""

    kind: str
    exchange: Exchange
    validate: Callable[[], Validation]
    """Checks the response against its operation's contract. Raises if there is no contract."""
    expand: Callable[[str], str]
    """Fills the placeholders in an expected value."""


class Assertion(Variant, frozen=True, kw_only=True):
    """A check in a request's file. A subclass sets `tag` to its `type`."""

    name: str | None = None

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
