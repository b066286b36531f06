"""What all sources share, and the conditions that test them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from msgspec import structs

from wirebench_core.model.base import Record
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import machine
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import DataError, Memory
from wirebench_workflows.machine.values import ABSENT


class BaseSource(Record, frozen=True, kw_only=True, tag_field="from", forbid_unknown_fields=True):
    says: ClassVar[str] = "{of}"
    """How an outline or a message words it, as a format of its fields."""

    def __str__(self) -> str:
        fields = structs.asdict(self)
        return self.says.format_map({key: _shown(key, field) for key, field in fields.items()})

    def worded(self, among: Sequence[Json]) -> str:
        """How a test for some of its values is worded."""
        if len(among) == 1 and isinstance(among[0], bool):
            return str(self) if among[0] else f"not ({self})"
        return f"{self} is {' or '.join(map(values.shown, among))}"

    def read(self, memory: Memory) -> Json:
        raise NotImplementedError

    def inner(self) -> Iterator["BaseSource"]:
        """The sources that it is made of."""
        for field in structs.astuple(self):
            parts = field.values() if isinstance(field, dict) else field
            for part in parts if isinstance(field, dict | tuple) else [field]:
                if isinstance(part, BaseSource | Condition):
                    yield part.value if isinstance(part, Condition) else part

    def parts(self) -> Iterator["BaseSource"]:
        """This source, and all that it is made of, at any depth."""
        yield self
        yield from (part for source in self.inner() for part in source.parts())


def dotted(path: str) -> str:
    return path.replace("/*", "[]").replace("/", ".")


def _shown(key: str, field: object) -> str:
    if key in ("path", "by"):
        return dotted(str(field))
    if isinstance(field, dict) and key == "fields":
        return ", ".join(f"{path[1:]}: {source}" for path, source in field.items())
    if isinstance(field, tuple):
        return (" and " if key == "take" else ", ").join(map(str, field))
    return values.shown(field) if key in ("value", "after", "separator") else str(field)


class Derived(BaseSource, frozen=True, kw_only=True):
    """A value that is worked out from another."""

    of: "machine.Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        raise NotImplementedError

    def read(self, memory: Memory) -> Json:
        value = self.of.read(memory)
        return ABSENT if value is ABSENT else self.derive(value, memory)


class Condition(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A test that a source gives one of the listed values."""

    value: "machine.Source"
    among: tuple[Json, ...]
    """Null stands for an absent value too."""

    def __str__(self) -> str:
        return self.value.worded(self.among) if self.among else "(unexplained)"

    def holds(self, memory: Memory) -> bool:
        return values.or_null(self.value.read(memory)) in self.among


def situation(conditions: Iterable[Condition], memory: Memory) -> str:
    """What the conditions found, for a message."""
    tests = (test.value for test in conditions if test.among)
    found = (Condition(value=test, among=(test.read(memory),)) for test in tests)
    return " and ".join(dict.fromkeys(map(str, found))) or "nothing tells what is next"


def is_taken(take: Sequence[Condition], skip: Sequence[Condition], memory: Memory) -> bool:
    """Whether a filter takes the element. One that meets neither test makes the run escalate."""
    taken = all(test.holds(memory) for test in take)
    if taken or (skip and all(test.holds(memory) for test in skip)):
        return taken
    raise DataError(
        "unseen-item",
        f"No recording shows what to do where {situation(take, memory)}"
        + ("." if memory.element is ABSENT else f": {values.shown(memory.element)}"),
    )
