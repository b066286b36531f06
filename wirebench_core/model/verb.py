"""A verb is declared once, and every front serves it: the terminal, MCP, the page and Python."""

import inspect
import sys
from collections.abc import Callable
from types import SimpleNamespace, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    Literal,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

from msgspec import Meta, Struct, structs

from wirebench_core.model.base import Record
from wirebench_core.model.contract import Schema
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.controls import escape_json
from wirebench_core.toolbox.cutting import cut_to_size
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.workbench import Workbench

__all__ = ["Gate", "Input", "InputField", "Result", "Tool", "Verb", "about", "input_fields", "verb"]

Gate = Literal["send", "write"]
Audience = Literal["terminal", "person", "tool"]


class Input(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A verb's arguments. Describe each field with `Annotated[type, about(...)]`."""


class Result(Record, frozen=True, kw_only=True):
    """A verb's answer. Its JSON is what the tool returns, and what `--json` prints."""

    holds_response: ClassVar[bool] = False
    """A service chooses its size, so `--json` cuts it too. For an agent, every result is cut."""

    def to_json(self) -> JsonObject:
        """A field named `details` holds a protocol's own keys, which join the others."""
        fields: JsonObject = jsontext.plain(self)
        details = fields.pop("details", None)
        return {**fields, **details} if details else fields

    def to_text(self, limit: int = sys.maxsize) -> str:
        """The JSON as a tool returns it, in at most `limit` characters.

        Control characters are escaped, and a number that JavaScript would alter is a string.
        """
        value = self.to_json() if getattr(self, "details", None) else self
        text = escape_json(jsontext.portable(value).decode())
        return text if len(text) <= limit else self.cut(text, limit)

    def cut(self, text: str, limit: int) -> str:
        """Shorten this result's JSON text. Override it to choose what is left out first."""
        return cut_to_size(text, limit)

    def render(self) -> str:
        """The text for a terminal."""
        return jsontext.pretty(self.to_json())

    def exit_code(self) -> int:
        return 0


def about(
    description: str,
    *,
    positional: bool = False,
    flags: tuple[str, ...] = (),
    metavar: str | None = None,
    only: Audience | None = None,
) -> Meta:
    """Describe an input field, and how the terminal takes it.

    By default a field is the option `--field-name`. A bool is a flag, a tuple repeats, a
    `dict[str, str]` repeats as KEY=VALUE, and any other dict is JSON or @FILE. An agent can
    never set a field that is `only="terminal"` or `only="person"`. The page may set the latter.
    """
    return Meta(
        description=description,
        extra={"positional": positional, "flags": flags, "metavar": metavar, "only": only},
    )


class InputField(Struct, frozen=True, kw_only=True):
    """A field of a verb's input, as `about` described it."""

    name: str
    key: str
    """Its name as a tool's argument."""
    type: Any
    """Without annotations, and without `| None`."""
    required: bool
    description: str = ""
    positional: bool = False
    flags: tuple[str, ...] = ()
    metavar: str | None = None
    only: Audience | None = None


_FIELDS: dict[type[Input], list[InputField]] = {}


def input_fields(input_type: type[Input]) -> list[InputField]:
    """The fields of a verb's input. Every call asks for them, so they are read once."""
    if input_type in _FIELDS:
        return _FIELDS[input_type]
    described = []
    for field in structs.fields(input_type):
        bare, hints = field.type, {}
        while get_origin(bare) in (Annotated, Union, UnionType):
            bare, *others = get_args(bare)
            for meta in others:
                if isinstance(meta, Meta) and meta.extra:
                    hints = {"description": meta.description, **meta.extra}
        described.append(
            InputField(
                name=field.name, key=field.encode_name, type=bare, required=field.required, **hints
            )
        )
    return _FIELDS.setdefault(input_type, described)


_Input = TypeVar("_Input", bound=Input)
_Result = TypeVar("_Result", bound=Result)


class Verb(Struct, Generic[_Input, _Result], frozen=True, kw_only=True):
    command: str
    """The words that follow `wirebench`, such as `history list`."""
    tool: str | None
    """Its name over MCP; None keeps it from agents."""
    terminal: bool
    """False for a verb that makes sense only in a process that lives on, such as a server."""
    function: Callable[["Workbench", _Input], _Result]
    input: type[_Input]
    example: str
    gate: Gate | None
    locks: bool
    """It runs inside `Workbench.editing`. By default, a verb with the `write` gate does."""
    read_only: bool
    """It changes nothing, here or in a service."""
    listed: Callable[["Workbench"], bool] | None
    """Whether this server lists the tool; by default it does."""
    reads_requests: bool | Literal["item", "names"] = True
    """If false, a server skips the scan for edited requests that comes before each call.

    With `item`, it checks only the request that the argument of that name finds. With `names`,
    it checks only whether a file has come or gone. Any other edit is noticed within two seconds.
    """

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "")

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]


def verb(
    command: str,
    *,
    example: str,
    tool: str | None = None,
    terminal: bool = True,
    gate: Gate | None = None,
    locks: bool = True,
    read_only: bool | None = None,
    listed: Callable[["Workbench"], bool] | None = None,
    reads_requests: bool | Literal["item", "names"] = True,
) -> Callable[[Callable[["Workbench", _Input], _Result]], Verb[_Input, _Result]]:
    """Declare a function `(bench, arguments) -> result` as a verb; its docstring is the help.

    An input field named `project`, if it is positional, is another way to give `--project`.
    """

    def declare(function: Callable[["Workbench", _Input], _Result]) -> Verb[_Input, _Result]:
        return Verb(
            command=command,
            tool=tool,
            terminal=terminal,
            function=function,
            input=_input_type(function),
            example=example,
            gate=gate,
            locks=locks and gate == "write",
            read_only=gate is None if read_only is None else read_only,
            listed=listed,
            reads_requests=reads_requests,
        )

    return declare


def _input_type(function: Callable[["Workbench", _Input], object]) -> type[_Input]:
    """The type of the second parameter. The other annotations may name what is never imported."""
    parameters = list(inspect.signature(function).parameters.values())
    declared = parameters[1].annotation if len(parameters) > 1 else None
    holder = SimpleNamespace(__annotations__={"input": declared})
    found = get_type_hints(holder, inspect.unwrap(function).__globals__)["input"]
    if not (isinstance(found, type) and issubclass(found, Input)):
        raise TypeError(f"Annotate the second parameter of {function.__name__} with an Input type")
    return cast(type[_Input], found)


class Tool(Struct, frozen=True, kw_only=True):
    """An MCP tool that comes from the project's content, and calls a verb."""

    name: str
    description: str
    input_schema: Schema
    verb: str
    """The command of the verb that it calls."""
    arguments: Callable[[JsonObject], dict[str, Any]]
    """Turns the tool's arguments into the verb's."""
    read_only: bool = False
    idempotent: bool = False
