"""Sources: where a value comes from. A source gives ABSENT when the run has no such value."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal, Self, TypeAlias
from urllib.parse import unquote

from msgspec import Meta, structs

from wirebench_core.model.base import Record
from wirebench_core.toolbox import ids
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import DataError, Memory, NotYetKnownError
from wirebench_workflows.machine.values import ABSENT

_SIGNS = {"less": "<", "greater": ">", "equal": "="}


class BaseSource(Record, frozen=True, kw_only=True, tag_field="from", forbid_unknown_fields=True):
    says: ClassVar[str] = "{of}"
    """How an outline or a message words it, as a format of its fields."""

    def __str__(self) -> str:
        fields = structs.asdict(self)
        return self.says.format_map({key: _worded(key, field) for key, field in fields.items()})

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


def _worded(key: str, field: object) -> str:
    if key in ("path", "by"):
        return str(field).replace("/*", "[]").replace("/", ".")
    if isinstance(field, dict) and key == "fields":
        return ", ".join(f"{path[1:]}: {source}" for path, source in field.items())
    if isinstance(field, tuple):
        return (" and " if key == "take" else ", ").join(map(str, field))
    return values.shown(field) if key in ("value", "after", "separator") else str(field)


class Condition(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A test that a source gives one of the listed values."""

    value: "Source"
    among: tuple[Json, ...]
    """Null stands for an absent value too."""

    def __str__(self) -> str:
        if not self.among:
            return "(unexplained)"
        if isinstance(self.value, Among | Has | Present | More | Repeated) and len(self.among) == 1:
            return str(self.value) if self.among[0] else f"not ({self.value})"
        if isinstance(self.value, Compared) and _SIGNS.keys() >= set(self.among):
            signs = "".join(sign for word, sign in _SIGNS.items() if word in self.among)
            return f"{self.value.of} {signs} {self.value.to}"
        return f"{self.value} is {' or '.join(map(values.shown, self.among))}"

    def holds(self, memory: Memory) -> bool:
        return values.or_null(self.value.read(memory)) in self.among


def all_hold(conditions: Iterable[Condition], memory: Memory) -> bool:
    return all(condition.holds(memory) for condition in conditions)


def situation(conditions: Iterable[Condition], memory: Memory) -> str:
    """What the conditions found, for a message."""
    tests = (test.value for test in conditions if test.among)
    found = (Condition(value=test, among=(test.read(memory),)) for test in tests)
    return " and ".join(dict.fromkeys(map(str, found))) or "nothing tells what is next"


def is_taken(take: Sequence[Condition], skip: Sequence[Condition], memory: Memory) -> bool:
    """Whether a filter takes the element. One that meets neither test makes the run escalate."""
    if (taken := all_hold(take, memory)) or (skip and all_hold(skip, memory)):
        return taken
    raise DataError(
        "unseen-item",
        f"No recording shows what to do where {situation(take, memory)}: "
        f"{values.shown(memory.element)}",
    )


class Constant(BaseSource, frozen=True, kw_only=True, tag="constant"):
    says = "{value}"
    value: Json

    def read(self, memory: Memory) -> Json:
        return self.value


class Goal(BaseSource, frozen=True, kw_only=True, tag="goal"):
    says = "the goal"

    def read(self, memory: Memory) -> Json:
        return memory.goal


class Outdated(BaseSource, frozen=True, kw_only=True, tag="outdated"):
    """Whether the recording being replayed is from before the service changed. Never saved."""

    says = "outdated"

    def read(self, memory: Memory) -> Json:
        return memory.outdated


class Formerly(BaseSource, frozen=True, kw_only=True, tag="formerly"):
    """One source for today, and another for outdated recordings. Never saved."""

    says = "{now}"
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
    says = "input{path}"

    def root(self, memory: Memory) -> Json:
        return memory.inputs


class Element(Field, frozen=True, kw_only=True, tag="element"):
    says = "item{path}"

    def root(self, memory: Memory) -> Json:
        return memory.element


class Item(Field, frozen=True, kw_only=True, tag="item"):
    says = "{loop}[i]{path}"
    loop: str

    def root(self, memory: Memory) -> Json:
        memory.require(self.loop)
        cursor = memory.cursors.get(self.loop)
        return cursor.items[cursor.position] if cursor else ABSENT


class StepField(Field, frozen=True, kw_only=True):
    """A field of the `nth` request, reply or failure of a step, or of all of them."""

    memory_field: ClassVar[str]

    step: str
    nth: int | Literal["all"] = -1

    def __str__(self) -> str:
        path = re.sub(r"^(/\*)?/body", r"\1", self.path)
        which = "" if self.nth in (-1, "all") else f"[{self.nth}]"
        kind = "" if isinstance(self, StepReply) else f" {self.__struct_config__.tag}"
        return f"({self.step}{kind}){which}{_worded('path', path)}"

    def root(self, memory: Memory) -> Json:
        memory.require(self.step)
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

    says = "the newest {name}"
    name: str

    def read(self, memory: Memory) -> Json:
        if memory.awaited:
            raise NotYetKnownError
        ending = values.child("", self.name)
        for reply in reversed(memory.history):
            found = [value for path, value in values.fields(reply) if path.endswith(ending)]
            if found:
                return found[0] if len(found) == 1 else ABSENT
        return ABSENT


class Position(BaseSource, frozen=True, kw_only=True, tag="position"):
    says = "the position in {loop}"
    loop: str

    def read(self, memory: Memory) -> Json:
        memory.require(self.loop)
        cursor = memory.cursors.get(self.loop)
        return cursor.position if cursor else ABSENT


class Fresh(BaseSource, frozen=True, kw_only=True, tag="fresh"):
    """A value that is made anew for each request: a random id, or the time."""

    says = "a new {make}"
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

    says = "the part of {of} after {after}"
    after: str = ""
    last: bool = False
    until: str = ""
    decode: bool = False
    once: tuple[str, ...] = ()
    """The marks that no recording had twice, so that none shows at which to cut."""

    def derive(self, value: Json, memory: Memory) -> Json:
        if not isinstance(value, str) or self.after not in value:
            return ABSENT
        if any(value.count(mark) > 1 for mark in self.once):
            return ABSENT
        start = value.rindex(self.after) if self.last else value.index(self.after)
        rest = value[start + len(self.after) :]
        for end in [self.until] if self.until else " \n&":
            rest = rest.partition(end)[0]
        return (unquote(rest) if self.decode else rest) or ABSENT


class Plus(Derived, frozen=True, kw_only=True, tag="plus"):
    says = "{of} + {add}"
    add: int

    def derive(self, value: Json, memory: Memory) -> Json:
        number = values.number_of(value)
        return ABSENT if number is None else number + self.add


class Minus(Derived, frozen=True, kw_only=True, tag="minus"):
    says = "{of} - {less}"
    less: "Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        left, right = values.number_of(value), values.number_of(self.less.read(memory))
        return ABSENT if left is None or right is None or left < right else left - right


class Count(Derived, frozen=True, kw_only=True, tag="count"):
    says = "the count of {of}"

    def derive(self, value: Json, memory: Memory) -> Json:
        return len(value) if isinstance(value, list) else ABSENT


class Sum(Derived, frozen=True, kw_only=True, tag="sum"):
    says = "the sum of {of}"

    def derive(self, value: Json, memory: Memory) -> Json:
        numbers = [values.number_of(item) for item in value] if isinstance(value, list) else [None]
        return ABSENT if None in numbers else sum(filter(None, numbers))


class Joined(Derived, frozen=True, kw_only=True, tag="joined"):
    says = "{of} joined by {separator}"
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

    def __str__(self) -> str:
        wanted = self.equals or f"the {self.extreme}"
        return f"{self.of}[where {_worded('by', self.by)} is {wanted}]{_worded('path', self.path)}"

    def derive(self, value: Json, memory: Memory) -> Json:
        found = self.matches(memory)
        is_one = found and all(item == found[0] for item in found)
        return values.at(found[0], self.path) if is_one else ABSENT

    def matches(self, memory: Memory) -> list[Json]:
        if not isinstance(value := self.of.read(memory), list):
            return []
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
    otherwise: "Source"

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
            return ABSENT
        return [item for item in value if is_taken(self.take, self.skip, memory.holding(item))]


class Chained(Derived, frozen=True, kw_only=True, tag="chained"):
    says = "{of} + {then}"
    then: "Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        more = self.then.read(memory)
        return value + more if isinstance(value, list) and isinstance(more, list) else ABSENT


class Entry(Derived, frozen=True, kw_only=True, tag="entry"):
    """The value that an object holds under a key that is only known during the run."""

    says = "{of}[{key}]"
    key: "Source"

    def derive(self, value: Json, memory: Memory) -> Json:
        key = values.text_of(self.key.read(memory))
        return value.get(key, ABSENT) if isinstance(value, dict) else ABSENT


class Each(Derived, frozen=True, kw_only=True, tag="each"):
    """A list, with each element reshaped."""

    says = "[{make} for each item of {of}]"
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

    says = "{of} if any"
    keep_empty: bool = False

    def derive(self, value: Json, memory: Memory) -> Json:
        return ABSENT if values.is_empty(value) and not self.keep_empty else value


class Agreed(Derived, frozen=True, kw_only=True, tag="agreed"):
    """A value with several possible sources. The run escalates if they give different values."""

    says = "{of} (must equal {rivals})"
    rivals: tuple["Source", ...]

    def derive(self, value: Json, memory: Memory) -> Json:
        for rival in self.rivals:
            other = rival.read(memory)
            # A row that may be meant by its name is not there, so no other row stands in for it.
            is_gone = isinstance(rival, Pick) and rival.equals and not rival.matches(memory)
            if is_gone or (other is not ABSENT and not values.same(value, other)):
                raise DataError(
                    "ambiguous-value",
                    f"The recordings do not tell whether to send {values.shown(value)} "
                    f"({self.of}) or {values.shown(other)} ({rival}).",
                )
        return value


class Text(BaseSource, frozen=True, kw_only=True, tag="text"):
    pieces: tuple["str | Source", ...]

    def __str__(self) -> str:
        return " + ".join(values.shown(p) if isinstance(p, str) else str(p) for p in self.pieces)

    def read(self, memory: Memory) -> Json:
        texts = [
            piece if isinstance(piece, str) else values.text_of(piece.read(memory))
            for piece in self.pieces
        ]
        return ABSENT if None in texts else "".join(map(str, texts))


class Array(BaseSource, frozen=True, kw_only=True, tag="array"):
    says = "[{items}]"
    items: tuple["Source", ...]

    def read(self, memory: Memory) -> Json:
        items = [item.read(memory) for item in self.items]
        return ABSENT if ABSENT in items else items


class Object(BaseSource, frozen=True, kw_only=True, tag="object"):
    says = "{{{fields}}}"
    fields: dict[str, "Source"]

    def read(self, memory: Memory) -> Json:
        built, missing = build(self.fields, memory)
        return ABSENT if missing else built


class Present(Derived, frozen=True, kw_only=True, tag="present"):
    says = "{of} is filled"

    def read(self, memory: Memory) -> Json:
        return not values.is_empty(self.of.read(memory))


class Among(Derived, frozen=True, kw_only=True, tag="among"):
    """Whether two values are equal, one is in the other's list, or two lists share an item."""

    says = "{of} matches {within}"
    within: "Source"

    def read(self, memory: Memory) -> Json:
        own, others = (values.scalars(each.read(memory)) for each in (self.of, self.within))
        return any(values.same(one, other) for one in own for other in others)


class Repeated(Derived, frozen=True, kw_only=True, tag="repeated"):
    says = "{of} comes twice"
    within: "Source"

    def read(self, memory: Memory) -> Json:
        return values.scalars(self.within.read(memory)).count(self.of.read(memory)) > 1


class Has(Derived, frozen=True, kw_only=True, tag="has"):
    """Whether a string has another in it."""

    says = "{of} has {part} {where}"
    part: "Source"
    where: Literal["at its start", "at its end", "anywhere", "in any case"]

    def read(self, memory: Memory) -> Json:
        text, part = self.of.read(memory), self.part.read(memory)
        if not isinstance(text, str) or not isinstance(part, str):
            return False
        if self.where.startswith("at"):
            return text.startswith(part) if self.where == "at its start" else text.endswith(part)
        return part in text if self.where == "anywhere" else part.casefold() in text.casefold()


class Compared(Derived, frozen=True, kw_only=True, tag="compared"):
    says = "{of} against {to}"
    to: "Source"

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


class More(BaseSource, frozen=True, kw_only=True, tag="more"):
    """Whether a loop has another item."""

    says = "{loop} has more"
    loop: str

    def read(self, memory: Memory) -> Json:
        return memory.loops[self.loop].upcoming(self.loop, memory) is not None


Source: TypeAlias = (
    Constant | Goal | Input | Element | Item | StepReply | StepFailure | StepRequest | Newest
    | Position | Fresh | Cut | Plus | Count | Sum | Joined | Pick | Entry | Each | Converted
    | Maybe | Agreed | Text | Array | Object | Present | Compared | Band | More | Minus | Outdated
    | Formerly | Else | Filtered | Chained | Among | Has | Repeated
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
