"""The `equals`, `matches` and `exists` keys, which assertions, branches and mocks share."""

from collections.abc import Callable
from decimal import Decimal
from typing import Annotated

from msgspec import Meta, Struct

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import patterns
from wirebench_core.toolbox.diff.values import number_in

__all__ = ["Expectation"]

Scalar = Annotated[str, Meta(extra_json_schema={"type": ["string", "number", "boolean"]})]
"""The type of an `equals` key. An unquoted number or boolean keeps the text that was typed."""


class Expectation(Struct, frozen=True):
    """What a value must be. All the keys that are set must hold; with none, it must exist."""

    equals: str | None = None
    matches: str | None = None
    exists: bool | None = None

    def require_one_key(self) -> None:
        """For the `__post_init__` of a file type that takes exactly one."""
        if [self.equals, self.matches, self.exists].count(None) != 2:
            raise ValueError(
                "Give exactly one of equals, matches and exists (a null goes in quotes)"
            )

    def expanded(self, expand: Callable[[str], str]) -> "Expectation":
        pattern = self.matches and expand(self.matches)
        if pattern == "":
            raise UsageError(
                "invalid-pattern", "The pattern is empty, so anything would match. Give it a value."
            )
        return Expectation(self.equals and expand(self.equals), pattern, self.exists)

    def holds(self, value: str | None, *, numeric: bool = False) -> bool:
        """`value` is None if nothing was found. A `numeric` one equals any spelling of itself."""
        if value is None or self.exists is False:
            return value is None and self.exists is False
        if self.equals is not None and not _equal(self.equals, value, numeric):
            return False
        return self.matches is None or patterns.search(self.matches, value)

    @property
    def expected(self) -> str:
        """What a report shows as the expected value."""
        if self.equals is not None:
            return self.equals
        if self.matches is not None:
            return f"/{self.matches}/"
        return "absent" if self.exists is False else "present"

    def __str__(self) -> str:
        """Without the value, which a label would show in spite of a credential's name."""
        if self.equals is not None:
            return "equals"
        if self.matches is not None:
            return "matches"
        return "is absent" if self.exists is False else "exists"


def _equal(expected: str, actual: str, numeric: bool) -> bool:
    number: Decimal | None = number_in(expected) if numeric else None
    return expected == actual or (number is not None and number == number_in(actual))
