"""Sources: where a value comes from. A source gives ABSENT when the run has no such value."""

import os
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal, Self, TypeAlias
from urllib.parse import unquote

from msgspec import Meta, structs

from wirebench_core.model.base import Record
from wirebench_core.toolbox import ids
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import Memory, UnseenError
from wirebench_workflows.machine.values import ABSENT


class BaseSource(Record, frozen=True, kw_only=True, tag_field="from", forbid_unknown_fields=True):
    def read(self, memory: Memory) -> Json:
        raise NotImplementedError

    def parts(self) -> Iterator["BaseSource"]:
        """This source, and every source that it is made of."""
        yield self
        for field in structs.astuple(self):
            inner = field.values() if isinstance(field, dict) else field
            for part in inner if isinstance(field, dict | tuple) else [field]:
                if isinstance(part, BaseSource):
                    yield from part.parts()


class Constant(BaseSource, frozen=True, kw_only=True, tag="constant"):
    value: Json

    def read(self, memory: Memory) -> Json:
        return self.value


class Goal(BaseSource, frozen=True, kw_only=True, tag="goal"):
    def read(self, memory: Memory) -> Json:
        return memory.goal


class Outdated(BaseSource, frozen=True, kw_only=True, tag="outdated"):
    """Whether the recording being replayed is from before the service changed. Never saved."""

    def read(self, memory: Memory) -> Json:
        return memory.outdated


class Formerly(BaseSource, frozen=True, kw_only=True, tag="formerly"):
    """One source for today, and another for outdated recordings. Never saved."""

    now: "Source"
    before: "Source"

    def read(self, memory: Memory) -> Json:
        return (self.before if memory.outdated else self.now).read(memory)


class Field(BaseSource, frozen=True, kw_only=True):
    """A value at a path in a document, which `root` finds in the run's memory."""

    path: str = ""

    def root(self, memory: Memory) -> Json:
        raise NotImplementedError

    def read(self, memory: Memory) -> Json:
        return values.at(self.root(memory), self.path)

    def at(self, path: str) -> Self:
        """The source of another path in the same document."""
        return structs.replace(self, path=path)


class Input(Field, frozen=True, kw_only=True, tag="input"):
    def root(self, memory: Memory) -> Json:
        return memory.inputs


class Element(Field, frozen=True, kw_only=True, tag="element"):
    def root(self, memory: Memory) -> Json:
        return memory.element


class Item(Field, frozen=True, kw_only=True, tag="item"):
    loop: str

    def root(self, memory: Memory) -> Json:
        cursor = memory.cursors.get(self.loop)
        return cursor.items[cursor.position] if cursor else ABSENT


class StepField(Field, frozen=True, kw_only=True):
    """A field of the `nth` request, reply or failure of a step, or of all of them."""

    memory_field: ClassVar[str]

    step: str
    nth: int | Literal["all"] = -1

    def root(self, memory: Memory) -> Json:
        kept = getattr(memory, self.memory_field).get(self.step, ())
        if self.nth == "all":
            return kept
        return kept[self.nth] if -len(kept) <= self.nth < len(kept) else ABSENT


class StepReply(StepField, frozen=True, kw_only=True, tag="reply"):
    memory_field = "replies"

    def across(self, path: str) -> Self:
        """The source of a list with the value at `path` in each of the step's replies."""
        return structs.replace(self, nth="all", path=f"/*{path}")


class StepFailure(StepField, frozen=True, kw_only=True, tag="failure"):
    memory_field = "failures"


class StepRequest(StepField, frozen=True, kw_only=True, tag="request"):
    memory_field = "requests"


class Newest(BaseSource, frozen=True, kw_only=True, tag="newest"):
    """The field of this name in the last reply that had one, such as a version or an ETag."""

    name: str

    def read(self, memory: Memory) -> Json:
        ending = values.child("", self.name)
        for reply in reversed(memory.history):
            found = [value for path, value in values.fields(reply) if path.endswith(ending)]
            if found:
                return found[0] if len(found) == 1 else ABSENT
        return ABSENT


class Position(BaseSource, frozen=True, kw_only=True, tag="position"):
    loop: str

    def read(self, memory: Memory) -> Json:
        cursor = memory.cursors.get(self.loop)
        return cursor.position if cursor else ABSENT


class Fresh(BaseSource, frozen=True, kw_only=True, tag="fresh"):
    """A value that is made anew for each request: a random id, or the time."""

    make: Literal["uuid", "hex", "time", "date", "seconds", "milliseconds"]
    prefix: str = ""
    length: Annotated[int, Meta(ge=1, le=256)] = 32

    def read(self, memory: Memory) -> Json:
        now = datetime.now(UTC)
        if self.make in ("seconds", "milliseconds"):
            return int(now.timestamp() * (1 if self.make == "seconds" else 1000))
        if self.make in ("time", "date"):
            return ids.timestamp(now) if self.make == "time" else now.date().isoformat()
        made = str(uuid.uuid4()) if self.make == "uuid" else os.urandom(128).hex()[: self.length]
        return self.prefix + made


class Derived(BaseSource, frozen=True, kw_only=True):
    """A value that is worked out from another."""

    of: "Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        raise NotImplementedError

    def read(self, memory: Memory) -> Json:
        value = self.of.read(memory)
        return ABSENT if value is ABSENT else self.derive(value, memory)


class Cut(Derived, frozen=True, kw_only=True, tag="cut"):
    """The part of a string that follows `after`, up to `until` or the end of the word."""

    after: str = ""
    last: bool = False
    until: str = ""
    decode: bool = False

    def derive(self, value: Json, memory: Memory) -> Json:
        if not isinstance(value, str) or self.after not in value:
            return ABSENT
        start = value.rindex(self.after) if self.last else value.index(self.after)
        rest = value[start + len(self.after) :]
        for end in [self.until] if self.until else " \n&":
            rest = rest.partition(end)[0]
        return (unquote(rest) if self.decode else rest) or ABSENT


class Plus(Derived, frozen=True, kw_only=True, tag="plus"):
    add: int

    def derive(self, value: Json, memory: Memory) -> Json:
        number = values.number_of(value)
        return ABSENT if number is None else number + self.add


class Minus(Derived, frozen=True, kw_only=True, tag="minus"):
    less: "Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        left, right = values.number_of(value), values.number_of(self.less.read(memory))
        return ABSENT if left is None or right is None or left <= right else left - right


class Count(Derived, frozen=True, kw_only=True, tag="count"):
    def derive(self, value: Json, memory: Memory) -> Json:
        return len(value) if isinstance(value, list) else ABSENT


class Sum(Derived, frozen=True, kw_only=True, tag="sum"):
    def derive(self, value: Json, memory: Memory) -> Json:
        numbers = [values.number_of(item) for item in value] if isinstance(value, list) else [None]
        return ABSENT if None in numbers else sum(filter(None, numbers))


class Joined(Derived, frozen=True, kw_only=True, tag="joined"):
    separator: str

    def derive(self, value: Json, memory: Memory) -> Json:
        texts = [values.text_of(item) for item in value] if isinstance(value, list) else [None]
        return ABSENT if None in texts else self.separator.join(map(str, texts))


class Pick(Derived, frozen=True, kw_only=True, tag="pick"):
    """The one item of a list whose field `by` equals a value, or is the least or the most."""

    by: str
    equals: "Source | None" = None
    extreme: Literal["least", "most"] = "least"
    path: str = ""

    def derive(self, value: Json, memory: Memory) -> Json:
        if not isinstance(value, list) or not value:
            return ABSENT
        keys = [values.at(item, self.by) for item in value]
        if self.equals is not None:
            wanted = self.equals.read(memory)
        else:
            numbers = [number for key in keys if (number := values.number_of(key)) is not None]
            wanted = (min if self.extreme == "least" else max)(numbers, default=ABSENT)
        found = [item for item, key in zip(value, keys, strict=True) if values.same(key, wanted)]
        return values.at(found[0], self.path) if len(found) == 1 else ABSENT


class Entry(Derived, frozen=True, kw_only=True, tag="entry"):
    """The value that an object holds under a key that is only known during the run."""

    key: "Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        key = values.text_of(self.key.read(memory))
        return value.get(key, ABSENT) if isinstance(value, dict) else ABSENT


class Each(Derived, frozen=True, kw_only=True, tag="each"):
    """A list, with each element reshaped."""

    make: "Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        if not isinstance(value, list):
            return ABSENT
        made = [self.make.read(memory.holding(element)) for element in value]
        return ABSENT if ABSENT in made else made


class Converted(Derived, frozen=True, kw_only=True, tag="converted"):
    to: Literal["string", "number"]

    def derive(self, value: Json, memory: Memory) -> Json:
        converted = values.text_of(value) if self.to == "string" else values.number_of(value)
        return ABSENT if converted is None else converted


class Maybe(Derived, frozen=True, kw_only=True, tag="maybe"):
    """A field that is left out of the request when its value is missing."""

    keep_empty: bool = False

    def derive(self, value: Json, memory: Memory) -> Json:
        return ABSENT if values.is_empty(value) and not self.keep_empty else value


class Agreed(Derived, frozen=True, kw_only=True, tag="agreed"):
    """A value with several possible sources. The run escalates if they give different values."""

    rivals: tuple["Source", ...]

    def derive(self, value: Json, memory: Memory) -> Json:
        for rival in self.rivals:
            other = rival.read(memory)
            if other is not ABSENT and not values.same(value, other):
                raise UnseenError(
                    "ambiguous-value",
                    f"The recordings do not tell whether to send {value} or {other} here.",
                )
        return value


class Text(BaseSource, frozen=True, kw_only=True, tag="text"):
    pieces: tuple["str | Source", ...]

    def read(self, memory: Memory) -> Json:
        texts = [
            piece if isinstance(piece, str) else values.text_of(piece.read(memory))
            for piece in self.pieces
        ]
        return ABSENT if None in texts else "".join(map(str, texts))


class Array(BaseSource, frozen=True, kw_only=True, tag="array"):
    items: tuple["Source", ...]

    def read(self, memory: Memory) -> Json:
        items = [item.read(memory) for item in self.items]
        return ABSENT if ABSENT in items else items


class Object(BaseSource, frozen=True, kw_only=True, tag="object"):
    fields: dict[str, "Source"]

    def read(self, memory: Memory) -> Json:
        built, missing = build(self.fields, memory)
        return ABSENT if missing else built


class Present(Derived, frozen=True, kw_only=True, tag="present"):
    def read(self, memory: Memory) -> Json:
        return not values.is_empty(self.of.read(memory))


class Compared(Derived, frozen=True, kw_only=True, tag="compared"):
    to: "Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        left, right = values.number_of(value), values.number_of(self.to.read(memory))
        if left is None or right is None:
            return ABSENT
        return "less" if left < right else "equal" if left == right else "greater"


class Band(Derived, frozen=True, kw_only=True, tag="band"):
    """Whether a number is at most `low`, at least `high`, or between them."""

    low: Json
    high: Json

    def derive(self, value: Json, memory: Memory) -> Json:
        number, low, high = map(values.number_of, (value, self.low, self.high))
        if number is None or low is None or high is None:
            return ABSENT
        return "low" if number <= low else "high" if number >= high else "between"


class More(BaseSource, frozen=True, kw_only=True, tag="more"):
    """Whether a loop has another item."""

    loop: str

    def read(self, memory: Memory) -> Json:
        return memory.loops[self.loop].upcoming(self.loop, memory) is not None


Source: TypeAlias = (
    Constant | Goal | Input | Element | Item | StepReply | StepFailure | StepRequest | Newest
    | Position | Fresh | Cut | Plus | Count | Sum | Joined | Pick | Entry | Each | Converted
    | Maybe | Agreed | Text | Array | Object | Present | Compared | Band | More | Minus | Outdated
    | Formerly
)  # fmt: skip
Stored: TypeAlias = Input | Element | Item | StepReply | StepFailure | StepRequest


def build(fields: dict[str, Source], memory: Memory) -> tuple[JsonObject, list[str]]:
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
