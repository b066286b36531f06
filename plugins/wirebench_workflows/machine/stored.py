"""Sources that are read as they are: constants, inputs, items, and earlier steps."""

import os
import re
import uuid
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal, Self, TypeAlias

from msgspec import Meta, structs

from wirebench_core.toolbox import ids
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.machine import values
from wirebench_workflows.machine.base import BaseSource, dotted
from wirebench_workflows.machine.memory import Memory, NotYetKnownError
from wirebench_workflows.machine.values import ABSENT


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
    outer: bool = False
    """It is of the list around the one that is being filtered or reshaped."""

    def __str__(self) -> str:
        return f"{'outer ' * self.outer}item{dotted(self.path)}"

    def root(self, memory: Memory) -> Json:
        return memory.outer if self.outer else memory.element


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
        return f"({self.step}{kind}){which}{dotted(path)}"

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

    make: Literal["uuid", "hex", "time", "date", "seconds", "milliseconds"]
    prefix: str = ""
    length: Annotated[int, Meta(ge=1, le=256)] = 32

    def __str__(self) -> str:
        return "today" if self.make == "date" else f"a new {self.make}"

    def read(self, memory: Memory) -> Json:
        now = datetime.now(UTC)
        if self.make in ("seconds", "milliseconds"):
            return int(now.timestamp() * (1 if self.make == "seconds" else 1000))
        if self.make in ("time", "date"):
            return ids.timestamp(now) if self.make == "time" else now.date().isoformat()
        made = str(uuid.uuid4()) if self.make == "uuid" else os.urandom(128).hex()[: self.length]
        return self.prefix + made


Stored: TypeAlias = Input | Element | Item | StepReply | StepFailure | StepRequest
