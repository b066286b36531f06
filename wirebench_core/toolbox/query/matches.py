"""A query, what it found, and the ways in which it fails."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

Language = Literal["xpath", "xquery", "jsonpath", "html"]

FOUND_CHARACTERS = 128 * limits.MIB
"""Nested results repeat each other's content, so they can outgrow their message many times."""


class Query(Struct, frozen=True):
    language: Language
    expression: str
    namespaces: dict[str, str]


class Matches(Struct, frozen=True, kw_only=True):
    language: Language
    values: list[str]
    """Each result: a node as markup, a JSON string bare, other JSON compact."""
    texts: list[str]
    """The same, but with an element's text in place of its markup."""
    json: list[Json] = []
    """The exact values, for JSONPath only."""
    numeric: bool = False
    """The first result is a number, not text that looks like one."""
    hint: str | None = None
    """The likely reason that nothing was found, such as a namespace."""
    is_mistaken: bool = False
    """The hint is of a mistake in the expression, so that its result proves nothing."""
    computed: bool = False
    """The result is one that any document gives, such as a count or a boolean."""
    vacuous: bool = False
    """It was computed from nothing, as `not(//Error)` is where there is no Error."""

    def is_number(self, index: int) -> bool:
        return type(self.json[index]) in (int, Decimal) if self.json else self.numeric


def json_matches(found: list[Json], hint: str | None = None) -> Matches:
    values = list(bounded(map(jsontext.as_text, found)))
    numeric = bool(found) and type(found[0]) in (int, Decimal)
    return Matches(
        language="jsonpath", values=values, texts=values, json=found, numeric=numeric, hint=hint
    )


def bounded(results: Iterable[str]) -> Iterable[str]:
    room = FOUND_CHARACTERS
    for result in results:
        room -= len(result)
        if room < 0:
            raise failed(
                f"The results are over {FOUND_CHARACTERS // limits.MIB} Mi characters. Select less."
            )
        yield result


def failed(message: str) -> UsageError:
    return UsageError("query-failed", message)


def too_slow() -> UsageError:
    return failed(
        f"The expression was stopped after {limits.EXPRESSION_SECONDS:g} seconds. "
        "Name the path to the value, so that less is searched."
    )
