"""A verb is declared once, and every front serves it: the terminal, MCP, the page and Python."""

from collections.abc import Callable
from types import UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Generic,
    Literal,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from msgspec import Meta, Struct, structs

from wirebench_core.model.base import Record
from wirebench_core.model.contract import Schema
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.workbench import Workbench

Gate = Literal["send", "write"]


class Input(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A verb's arguments. Describe each field with `Annotated[type, about(...)]`."""


class Result(Record, frozen=True, kw_only=True):
    """A verb's answer. Its JSON is what the tool returns, and what `--json` prints."""

    def to_json(self) -> JsonObject:
        """A field named `details` holds a protocol's own keys, which join the others."""
        fields: JsonObject = jsontext.plain(self)
        details = fields.pop("details", None)
        return {**fields, **details} if details else fields

    def to_text(self) -> str:
        """The JSON as a tool returns it: a number that JavaScript would alter is a string."""
        return jsontext.portable(
            self.to_json() if getattr(self, "details", None) else self
        ).decode()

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
    only: Literal["terminal", "tool"] | None = None,
) -> Meta:
    """Describe an input field, and how the terminal takes it.

    By default a field is the option `--field-name`. A bool is a flag, a tuple repeats, a
    `dict[str, str]` repeats as KEY=VALUE, and any other dict is JSON or @FILE. An agent can
    never set a field that is `only="terminal"`.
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
    only: Literal["terminal", "tool"] | None = None


def input_fields(input_type: type[Input]) -> list[InputField]:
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
    return described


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

    @property
    def description(self) -> str:
        from inspect import cleandoc

        return cleandoc(self.function.__doc__ or "")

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
            input=function.__annotations__["arguments"],
            example=example,
            gate=gate,
            locks=locks and gate == "write",
            read_only=gate is None if read_only is None else read_only,
            listed=listed,
        )

    return declare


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
