"""Sources that build lists and objects, choose from them, or choose between sources."""

from typing import Literal

from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows import machine
from wirebench_workflows.machine import values
from wirebench_workflows.machine.base import BaseSource, Condition, Derived, dotted, is_taken
from wirebench_workflows.machine.memory import DataError, Memory
from wirebench_workflows.machine.stored import StepReply
from wirebench_workflows.machine.values import ABSENT


class Pick(Derived, frozen=True, kw_only=True, tag="pick"):
    """The one item of a list whose field `by` equals a value, or is the least or the most.

    With no `by`, it is the list's only item, or its first.
    """

    by: str | None = None
    equals: "machine.Source | None" = None
    extreme: Literal["least", "most", "only", "first"] = "least"
    path: str = ""

    def __str__(self) -> str:
        wanted = self.equals or f"the {self.extreme}"
        rows = f"({self.of})" if isinstance(self.of, Derived) else self.of
        where = "" if self.by is None else f"where {dotted(self.by)} is "
        return f"{rows}[{where}{wanted}]{dotted(self.path)}"

    def derive(self, value: Json, memory: Memory) -> Json:
        found = self.matches(memory)
        is_one = found and all(item == found[0] for item in found)
        return values.at(found[0], self.path) if is_one else ABSENT

    def matches(self, memory: Memory) -> list[Json]:
        if not isinstance(value := self.of.read(memory), list):
            return []
        if self.by is None:
            return value[:1] if self.extreme == "first" else value
        keys = [values.at(item, self.by) for item in value]
        if self.equals is not None:
            wanted = self.equals.read(memory)
        else:
            sized = [key for key in keys if values.magnitude(key) is not None]
            choose = min if self.extreme == "least" else max
            wanted = choose(sized, key=lambda key: values.magnitude(key) or 0, default=ABSENT)
        return [item for item, key in zip(value, keys, strict=True) if values.same(key, wanted)]


class Else(Derived, frozen=True, kw_only=True, tag="else"):
    """What was found or given; if there is none, another value, such as what was then created."""

    says = "{of}, or else {otherwise}"
    otherwise: "machine.Source"

    def read(self, memory: Memory) -> Json:
        value = self.first(memory)
        is_ambiguous = isinstance(self.of, Pick) and self.of.matches(memory)
        return self.otherwise.read(memory) if value is ABSENT and not is_ambiguous else value

    def first(self, memory: Memory) -> Json:
        value = self.of.read(memory)
        if isinstance(self.of, StepReply) and self.of.step in memory.refused:
            return ABSENT  # The last reply is about an earlier item.
        return ABSENT if value is None else value


class Filtered(Derived, frozen=True, kw_only=True, tag="filtered"):
    says = "{of} where {take}"
    take: tuple[Condition, ...]
    skip: tuple[Condition, ...]

    def derive(self, value: Json, memory: Memory) -> Json:
        if not isinstance(value, list):
            return [] if value is None else ABSENT
        return [item for item in value if is_taken(self.take, self.skip, memory.holding(item))]


class Sorted(Derived, frozen=True, kw_only=True, tag="sorted"):
    says = "{of} sorted{order}"
    order: values.Ordering

    def derive(self, value: Json, memory: Memory) -> Json:
        items = self.order.apply(value) if isinstance(value, list) else None
        return ABSENT if items is None else items


class If(Derived, frozen=True, kw_only=True, tag="if"):
    says = "({of} if {take}, else {otherwise})"
    take: tuple[Condition, ...]
    skip: tuple[Condition, ...]
    otherwise: "machine.Source"

    def read(self, memory: Memory) -> Json:
        return (self.of if is_taken(self.take, self.skip, memory) else self.otherwise).read(memory)


class Entry(Derived, frozen=True, kw_only=True, tag="entry"):
    """The value that an object holds under a key that is only known during the run."""

    says = "{of}[{key}]"
    key: "machine.Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        key = values.text_of(self.key.read(memory))
        return value.get(key, ABSENT) if isinstance(value, dict) else ABSENT


class Each(Derived, frozen=True, kw_only=True, tag="each"):
    """A list, with each element reshaped."""

    says = "[{make} for each item of {of}]"
    make: "machine.Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        if not isinstance(value, list):
            return [] if value is None else ABSENT
        made = [self.make.read(memory.holding(element)) for element in value]
        return ABSENT if ABSENT in made else made


class Maybe(Derived, frozen=True, kw_only=True, tag="maybe"):
    """A field that is left out of the request when its value is missing."""

    says = "{of} if any"
    keep_empty: bool = False

    def derive(self, value: Json, memory: Memory) -> Json:
        return ABSENT if values.is_empty(value) and not self.keep_empty else value


class Agreed(Derived, frozen=True, kw_only=True, tag="agreed"):
    """A value with several possible sources. The run escalates if they give different values."""

    says = "{of} (must equal {rivals})"
    rivals: tuple["machine.Source", ...]

    def derive(self, value: Json, memory: Memory) -> Json:
        for rival in self.rivals:
            other = rival.read(memory)
            # A row that may be meant by its name is not there, so no other row stands in for it.
            is_gone = isinstance(rival, Pick) and rival.equals and not rival.matches(memory)
            if isinstance(rival, Pick) and rival.of.read(memory) is ABSENT:
                is_gone = is_gone and rival.equals != getattr(self.of, "equals", None)
            if is_gone or (other is not ABSENT and not values.same(value, other)):
                raise DataError(
                    "ambiguous-value",
                    f"The recordings do not tell whether to send {values.shown(value)} "
                    f"({self.of}) or {values.shown(other)} ({rival}).",
                )
        return value


class Formerly(BaseSource, frozen=True, kw_only=True, tag="formerly"):
    """One source for today, and another for outdated recordings. Never saved."""

    says = "{now}"
    now: "machine.Source"
    before: "machine.Source"

    def read(self, memory: Memory) -> Json:
        return (self.before if memory.outdated else self.now).read(memory)


class Array(BaseSource, frozen=True, kw_only=True, tag="array"):
    says = "[{items}]"
    items: tuple["machine.Source", ...]

    def read(self, memory: Memory) -> Json:
        items = [item.read(memory) for item in self.items]
        return ABSENT if ABSENT in items else items


class Object(BaseSource, frozen=True, kw_only=True, tag="object"):
    says = "{{{fields}}}"
    fields: dict[str, "machine.Source"]

    def read(self, memory: Memory) -> Json:
        built, missing = build(self.fields, memory)
        return ABSENT if missing else built


def build(fields: dict[str, "machine.Source"], memory: Memory) -> tuple[JsonObject, list[str]]:
    """An object from the sources of its fields, and the paths of those that have no value."""
    built: JsonObject = {}
    missing = []
    for path, source in fields.items():
        value = source.read(memory)
        if value is not ABSENT:
            values.put(built, path, value)
        elif not isinstance(source, Maybe):
            missing.append(path)
    return built, missing
