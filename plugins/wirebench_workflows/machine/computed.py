"""Sources that work out a number or a text."""

from typing import Literal
from urllib.parse import unquote

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import machine
from wirebench_workflows.machine import functions, values
from wirebench_workflows.machine.base import BaseSource, Derived
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import Constant
from wirebench_workflows.machine.values import ABSENT


class Cut(Derived, frozen=True, kw_only=True, tag="cut"):
    """The part of a string that follows `after`, up to `until` or the end of the word."""

    says = "the part of {of} after {after}"
    after: str = ""
    last: bool = False
    until: str | None = ""
    """None for the end of the string."""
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
        for end in [self.until] if self.until else "" if self.until is None else " \n&":
            rest = rest.partition(end)[0]
        return (unquote(rest) if self.decode else rest) or ABSENT


class Call(Derived, frozen=True, kw_only=True, tag="call"):
    """A function of a value, and perhaps of others."""

    call: str
    given: tuple["machine.Source", ...] = ()

    def __post_init__(self) -> None:
        if len(functions.FUNCTIONS.get(self.call, [""])[0]) != 1 + len(self.given):
            raise ValueError(f"no function '{self.call}' takes these arguments")

    def __str__(self) -> str:
        return f"{self.call}({', '.join(map(str, self.inner()))})"

    def derive(self, value: Json, memory: Memory) -> Json:
        return functions.result(self.call, [value, *(each.read(memory) for each in self.given)])


def call(name: str, of: "machine.Source", *given: Json) -> Call:
    """A call whose further arguments are sources or constants."""
    sources: Json = (it if isinstance(it, BaseSource) else Constant(value=it) for it in given)
    return Call(call=name, of=of, given=tuple(sources))


class Plus(Derived, frozen=True, kw_only=True, tag="plus"):
    says = "{of} + {add}"
    add: int

    def derive(self, value: Json, memory: Memory) -> Json:
        number = values.number_of(value)
        return ABSENT if number is None else number + self.add


class Minus(Derived, frozen=True, kw_only=True, tag="minus"):
    says = "{of} - {less}"
    less: "machine.Source"
    signed: bool = False
    """A recording had a result below zero."""

    def derive(self, value: Json, memory: Memory) -> Json:
        left, right = values.number_of(value), values.number_of(self.less.read(memory))
        if left is None or right is None or (left < right and not self.signed):
            return ABSENT
        return left - right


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


class Converted(Derived, frozen=True, kw_only=True, tag="converted"):
    to: Literal["string", "number"]

    def derive(self, value: Json, memory: Memory) -> Json:
        converted = values.text_of(value) if self.to == "string" else values.number_of(value)
        return ABSENT if converted is None else converted


class Text(BaseSource, frozen=True, kw_only=True, tag="text"):
    pieces: tuple["str | machine.Source", ...]

    def __str__(self) -> str:
        return " + ".join(values.shown(p) if isinstance(p, str) else str(p) for p in self.pieces)

    def read(self, memory: Memory) -> Json:
        texts = [
            piece if isinstance(piece, str) else values.text_of(piece.read(memory))
            for piece in self.pieces
        ]
        return ABSENT if None in texts else "".join(map(str, texts))
