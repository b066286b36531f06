"""The keys of a condition, which assertions, branches, a step's `if` and mocks share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Literal, NamedTuple, Self, TypeAlias

from msgspec import UNSET, Meta, Struct, UnsetType, field, structs

from wirebench_core.checking import comparisons
from wirebench_core.checking.comparisons import Found, JsonType
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.toolbox.diff.values import number_in
from wirebench_core.toolbox.jsontext import Json

__all__ = ["Expectation", "Expected", "Scalar", "Verdict", "Which"]

Scalar = Annotated[str, Meta(extra_json_schema={"type": ["string", "number", "boolean"]})]
"""One value in a condition. An unquoted number or boolean keeps the text that was typed."""

Expected: TypeAlias = Scalar | list[Json] | dict[str, Json]
"""The type of an `equals` key."""

Which = Literal["all", "first", "any"]

_BOUNDS = {"greater_than": (1,), "at_least": (0, 1), "less_than": (-1,), "at_most": (-1, 0)}
"""How a result may stand to each bound."""

_RANGES = [[low, high] for low in ("greater_than", "at_least") for high in ("less_than", "at_most")]

_WORDS = {
    "equals": ("equals", "does not equal", ""),
    "matches": ("matches", "does not match", ""),
    "contains": ("contains", "does not contain", "something that contains "),
    "greater_than": ("is greater", "is not greater", "> "),
    "at_least": ("is at least", "is not at least", ">= "),
    "less_than": ("is less", "is not less", "< "),
    "at_most": ("is at most", "is not at most", "<= "),
    "one_of": ("is one of a list", "is none of a list", ""),
    "is_": ("has the type", "does not have the type", "the type "),
    "count": ("has the count", "does not have the count", "a count of "),
    "exists": ("exists", "is absent", ""),
}
"""For each key: its words in a label, the same under `not`, and what goes before its value."""


class Verdict(NamedTuple):
    holds: bool
    actual: str | None = None
    why: str | None = None
    unchecked: WirebenchError | None = None
    """Why `actual` could not be checked. The condition then neither holds nor fails."""


class Expectation(Struct, frozen=True, rename="camel", omit_defaults=True):
    """What a value must be. All the keys that are set must hold; with none, it must exist.

    A file type takes these keys by subclassing it. A condition that cannot be checked raises.
    """

    equals: Expected | None = None
    """The same text, so `007` is not `7`, unless the result is a number.

    Objects and lists are equal by meaning.
    """
    matches: str | None = None
    """A regular expression, in the dialect of Python's `regex` package, is found in it."""
    exists: bool | None = None
    contains: Expected | None = None
    """It has that text in it. A list must have that item, and an object those fields."""
    greater_than: Scalar | None = None
    """This and the next three compare numbers or dates, exactly.

    A date is ISO 8601 or an HTTP date, in UTC if it has no zone. Any other result errors.
    """
    at_least: Scalar | None = None
    less_than: Scalar | None = None
    at_most: Scalar | None = None
    one_of: tuple[Expected, ...] | None = None
    is_: JsonType | UnsetType = field(name="is", default=UNSET)
    """Text from XML or a header is a string, and also whatever it spells."""
    count: Scalar | None = None
    """There are that many results. A list is one result, so count its items with `$.items[*]`."""
    inverted: bool = field(name="not", default=False)

    @classmethod
    def of(cls, record: object) -> "Expectation":
        """The condition in a record that has some of these fields, and another base class."""
        names = Expectation.__struct_fields__
        return Expectation(
            **{name: getattr(record, name) for name in names if hasattr(record, name)}
        )

    @property
    def given(self) -> list[str]:
        """The fields that are set, apart from `not`."""
        return [key for key in _WORDS if (it := getattr(self, key)) is not None and it is not UNSET]

    def require_one_key(self) -> None:
        """For the `__post_init__` of a file type that takes exactly one, or else a range."""
        given = self.given
        if len(given) != 1 and given not in _RANGES:
            raise ValueError(
                "Give exactly one of equals, matches, exists, contains, greaterThan, lessThan, "
                "atLeast, atMost, oneOf, is and count, or a lower and an upper bound "
                "(a null goes in quotes)"
            )
        self.require_sound_values()

    def require_sound_values(self) -> None:
        """For the `__post_init__` of a file type. A value with a placeholder has to wait."""
        for bound in (self.greater_than, self.at_least, self.less_than, self.at_most):
            if bound is not None and "${" not in bound and not comparisons.is_ordered(bound):
                raise ValueError(f"'{bound}' is no number, and no date such as 2030-01-31T09:30Z")
        if self.count is not None and "${" not in self.count and not self.count.isdecimal():
            raise ValueError("count takes a whole number")
        if self.one_of == ():
            raise ValueError("oneOf takes a list of at least one value")

    def expanded(self, expand: Callable[[str], str]) -> Self:
        names = (name for name in self.given if name not in ("exists", "is_", "one_of"))
        values = {name: comparisons.filled(getattr(self, name), expand) for name in names}
        if self.one_of:
            values["one_of"] = tuple(comparisons.filled(each, expand) for each in self.one_of)
        if values.get("matches") == "":
            raise UsageError(
                "invalid-pattern", "The pattern is empty, so anything would match. Give it a value."
            )
        return structs.replace(self, **values)

    def holds(self, value: str | None, *, numeric: bool = False) -> bool:
        """`value` is None if nothing was found. A `numeric` one equals any spelling of itself."""
        if value is None:
            return self.holds_among([])
        number = number_in(value) if numeric else None
        return self.holds_among([Found(value, UNSET if number is None else number)])

    def holds_for(self, value: Json) -> bool:
        """Decide on a JSON value, or on UNSET for none. `count` counts a list's items."""
        if self.count is not None and isinstance(value, list):
            return self.holds_among([Found.of(item) for item in value])
        return self.holds_among([] if value is UNSET else [Found.of(value)])

    def holds_among(self, results: Sequence[Found], which: Which = "all") -> bool:
        """Decide between two ways, as a branch or a mock does: `not` gives the other way."""
        verdict = self._judge(results, which)
        if verdict.unchecked:
            raise verdict.unchecked
        return verdict.holds != self.inverted

    def judge(self, results: Sequence[Found], which: Which = "all") -> Verdict:
        """Judge as an assertion does. Under `not`, there must be results, and none may meet it."""
        if not self.inverted:
            return self._judge(results, which)
        if self.exists is not None or self.count is not None:
            verdict = self._judge(results, which)
            first = results[0].text if results else None
            actual = first if self.count is None else str(len(results))
            return verdict._replace(holds=not verdict.holds, actual=actual, why=None)
        verdict = self._judge(results, "first" if which == "first" else "any")
        return verdict._replace(holds=bool(results) and not verdict.holds, why=None)

    def _judge(self, results: Sequence[Found], which: Which) -> Verdict:
        if self.count is not None:
            if not self.count.isdecimal():
                raise UsageError(
                    "invalid-input", f"count takes a whole number, not '{self.count}'."
                )
            if number_in(self.count) != len(results):
                return Verdict(False, str(len(results)), _about_a_list(results))
        if not results:
            return Verdict(self.exists is False or self.given == ["count"])
        if self.exists is False:
            return Verdict(False, results[0].text)
        results = results[:1] if which == "first" else results
        misfits, unchecked = [], None
        for found in results:
            try:
                if not all(self._tests(found)):
                    misfits.append(found.text)
                elif which == "any":
                    return Verdict(True, found.text)
            except WirebenchError as error:
                if error.code != "not-checked":
                    raise
                unchecked = unchecked or Verdict(False, found.text, unchecked=error)
        if unchecked or not misfits:
            return unchecked or Verdict(True, results[0].text)
        why = f"{len(misfits):,} of {len(results):,} results do not meet it."
        if len(misfits) < len(results):
            why += " If one is enough, add `which: any` or `which: first`."
        return Verdict(False, misfits[0], why if len(results) > 1 else None)

    def _tests(self, found: Found) -> Iterator[bool]:
        if self.inverted:
            comparisons.require_comparable(self.equals, self.contains, found)
        if self.equals is not None:
            yield comparisons.equal(self.equals, found)
        if self.matches is not None:
            yield comparisons.matches(self.matches, found)
        if self.contains is not None:
            yield comparisons.contains(self.contains, found)
        if self.one_of is not None:
            yield any(comparisons.equal(each, found) for each in self.one_of)
        if self.is_ is not UNSET:
            yield comparisons.has_type(self.is_, found)
        for name, allowed in _BOUNDS.items():
            if (bound := getattr(self, name)) is not None:
                yield comparisons.order(found, bound) in allowed

    @property
    def expected(self) -> str:
        """What a report shows as the expected value."""
        parts = [self._expected(name) for name in self.given if name != "exists"]
        if not parts:
            return "absent" if self._asks_for_absence else "present"
        return "not " * self.inverted + " and ".join(parts)

    def _expected(self, name: str) -> str:
        if name == "matches":
            return f"/{self.matches}/"
        if name == "one_of":
            return " or ".join(map(comparisons.shown, self.one_of or ()))
        return _WORDS[name][2] + comparisons.shown(getattr(self, name))

    @property
    def _asks_for_absence(self) -> bool:
        return (self.exists is False) != self.inverted

    def __str__(self) -> str:
        """Without the value, which a label would show in spite of a credential's name."""
        given = self.given or ["exists"]
        if given in _RANGES:
            return "is out of a range" if self.inverted else "is in a range"
        return _WORDS[given[0]][self._asks_for_absence if given == ["exists"] else self.inverted]


def _about_a_list(results: Sequence[Found]) -> str | None:
    if len(results) != 1 or type(results[0].json) is not list:
        return None
    return f"The one result is a list of {len(results[0].json):,}. To count its items, add [*]."
