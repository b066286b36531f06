"""Sources that say something about a value, for a condition to test."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import machine
from wirebench_workflows.machine import values
from wirebench_workflows.machine.base import BaseSource, Derived, dotted
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import Element, Field
from wirebench_workflows.machine.values import ABSENT

Place = Literal["at its start", "at its end", "anywhere"]

NEARLY = "only in another case or spacing"
IN_A_WORD = "only inside a word"
"""Results between yes and no. Like any value, one that no recording had stops a run."""

_LETTERS = re.compile(r"[^\W\d_]+")
_SIGNS = {"less": "<", "greater": ">", "equal": "="}


class Present(Derived, frozen=True, kw_only=True, tag="present"):
    says = "{of} is filled"

    def read(self, memory: Memory) -> Json:
        return not values.is_empty(self.of.read(memory))


class Among(Derived, frozen=True, kw_only=True, tag="among"):
    """Whether two values are equal, one is in the other's list, or two lists share an item."""

    says = "{of} matches {within}"
    within: "machine.Source"

    def read(self, memory: Memory) -> Json:
        own, others = (values.scalars(each.read(memory)) for each in (self.of, self.within))
        if any(values.same(one, other) for one in own for other in others):
            return True
        return not _loose(own).isdisjoint(_loose(others)) and NEARLY


def _loose(items: list[Json]) -> set[str]:
    return {item.strip().casefold() for item in items if isinstance(item, str)}


class Repeated(Derived, frozen=True, kw_only=True, tag="repeated"):
    says = "{of} comes twice"
    within: "machine.Source"

    def read(self, memory: Memory) -> Json:
        return values.scalars(self.within.read(memory)).count(self.of.read(memory)) > 1


class Has(Derived, frozen=True, kw_only=True, tag="has"):
    """Whether a string has another in it."""

    says = "{of} has {part} {where}"
    part: "machine.Source"
    where: Place

    def read(self, memory: Memory) -> Json:
        text, part = self.of.read(memory), self.part.read(memory)
        if not isinstance(text, str) or not isinstance(part, str):
            return False
        if not _has(text, part, self.where):
            return _has(text.strip().casefold(), part.casefold(), self.where) and NEARLY
        return _has(_spaced(text), _spaced(part), self.where) or IN_A_WORD


def _has(text: str, part: str, where: Place) -> bool:
    if where == "anywhere":
        return part in text
    return text.startswith(part) if where == "at its start" else text.endswith(part)


def _spaced(text: str) -> str:
    """The text with a mark at each end of each word."""
    return _LETTERS.sub(r"\0\g<0>\0", text)


class Compared(Derived, frozen=True, kw_only=True, tag="compared"):
    says = "{of} against {to}"
    to: "machine.Source"

    def worded(self, among: Sequence[Json]) -> str:
        signs = "".join(sign for word, sign in _SIGNS.items() if word in among)
        lacking = ", or one is missing" * bool(signs and None in among)
        return f"{self.of} {signs or 'is not comparable to'} {self.to}{lacking}"

    def derive(self, value: Json, memory: Memory) -> Json:
        left, right = values.magnitude(value), values.magnitude(self.to.read(memory))
        if left is None or right is None:
            return ABSENT
        return "less" if left < right else "equal" if left == right else "greater"


class Band(Derived, frozen=True, kw_only=True, tag="band"):
    """Whether a number is at most `low`, at least `high`, or between them."""

    says = "{of} against {low} to {high}"
    low: Json
    high: Json

    def derive(self, value: Json, memory: Memory) -> Json:
        number, low, high = map(values.magnitude, (value, self.low, self.high))
        if number is None or low is None or high is None:
            return ABSENT
        return "low" if number <= low else "high" if number >= high else "between"


class Rank(Derived, frozen=True, kw_only=True, tag="rank"):
    """How many rows of a list come before the element, of those that are `alike` in a field."""

    order: values.Ordering
    alike: str | None = None

    def __str__(self) -> str:
        alike = "" if self.alike is None else f" with the same {self.alike[1:]}"
        return f"the count of earlier items{alike}{self.order} in ({self.of})"

    def read(self, memory: Memory) -> Json:
        """All ranks are worked out at once, and again only when what they rest on is new."""
        fields = (part for part in self.of.parts() if isinstance(part, Field))
        roots = [part.root(memory) for part in fields if not isinstance(part, Element)]
        if (key := (id(self), *map(id, roots))) not in memory.ranks:
            rows, groups = self.of.read(memory), defaultdict(list)
            for row in rows if isinstance(rows, list) else ():
                groups[self.alike is not None and repr(values.at(row, self.alike))].append(row)
            ordered = (self.order.apply(group) or [] for group in groups.values())
            ranks = {id(row): at for group in ordered for at, row in [*enumerate(group)][::-1]}
            memory.ranks[key] = ranks, (self, roots, rows)
        return memory.ranks[key][0].get(id(memory.element), ABSENT)


class NewField(Derived, frozen=True, kw_only=True, tag="new-field"):
    """The path of a filled field that a record, or one in a list, had in no recording."""

    known: tuple[str, ...]

    def worded(self, among: Sequence[Json]) -> str:
        new = next(filter(None, among), None)
        return f"{self.of} has {f'the new field {dotted(new)[1:]}' if new else 'no new field'}"

    def derive(self, value: Json, memory: Memory) -> Json:
        known = tuple(f"{path}/" for path in self.known)
        records = value if isinstance(value, list) else [value]
        held = (field for record in records for field in values.fields(record))
        filled = (path for path, each in held if path and not values.is_empty(each))
        return next((path for path in filled if not f"{path}/".startswith(known)), None)


class More(BaseSource, frozen=True, kw_only=True, tag="more"):
    """Whether a loop has another item."""

    says = "{loop} has more"
    loop: str

    def read(self, memory: Memory) -> Json:
        return memory.loops[self.loop].upcoming(self.loop, memory) is not None
