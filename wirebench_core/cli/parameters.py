"""Turns the fields of a verb's input into click's parameters, and their values back."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

import click

from wirebench_core.errors import UsageError
from wirebench_core.model.verb import InputField
from wirebench_core.toolbox import files, jsontext
from wirebench_core.toolbox.jsontext import Json

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_PATH_METAVARS = frozenset({"DIR", "FILE", "NEW", "OLD", "PATH", "SOURCE"})


def parameter(field: InputField) -> click.Parameter:
    shape = get_origin(field.type)
    repeats = shape is tuple or field.type == dict[str, str]
    scalar = get_args(field.type)[0] if shape is tuple else field.type
    if field.positional:
        metavar = field.metavar or field.name.upper()
        shown = metavar if field.required else f"[{metavar}]"
        return click.Argument(
            [field.name],
            type=_click_type(scalar),
            required=field.required,
            nargs=-1 if repeats else 1,
            metavar=shown + "..." * repeats,
            shell_complete=_path_completion(metavar),
        )
    flags = list(field.flags)
    if not any(flag.startswith("--") for flag in flags):
        flags.append("--" + field.name.replace("_", "-"))
    if field.type is bool:
        return click.Option([*flags, field.name], is_flag=True, help=field.description)
    return click.Option(
        [*flags, field.name],
        type=_click_type(scalar),
        required=field.required,
        multiple=repeats,
        metavar=field.metavar,
        help=field.description,
        shell_complete=_path_completion(field.metavar or ""),
    )


def folder_option(flag: str, name: str, description: str) -> click.Option:
    return click.Option(
        [flag, name], metavar="DIR", help=description, shell_complete=_path_completion("DIR")
    )


def _path_completion(metavar: str) -> Callable[..., list["CompletionItem"]] | None:
    """Once a command has completion, the shell offers file names only where it is told to."""
    if _PATH_METAVARS.isdisjoint(metavar.split("|")):
        return None
    return click.Path().shell_complete


def _click_type(annotation: Any) -> Any:
    if get_origin(annotation) is Literal:
        return click.Choice(get_args(annotation))
    return annotation if annotation in (int, float) else str


def argument(field: InputField, typed: Any) -> Json:
    """What was typed, as the tool's argument; None if it was left out."""
    if typed is None or typed is False or typed == ():
        return None
    if field.type == dict[str, str]:
        return dict(map(_pair(field), typed))
    if get_origin(field.type) in (dict, list):
        return _json(typed)
    return typed


def _pair(field: InputField) -> Callable[[str], tuple[str, str]]:
    def split(text: str) -> tuple[str, str]:
        key, equals, value = text.partition("=")
        if not equals or not key:
            raise UsageError("invalid-input", f"Expected {field.metavar or 'KEY=VALUE'}, with '='.")
        return key, value

    return split


def standard_input() -> str:
    return files.decode(sys.stdin.buffer.read(), "The standard input")


def _json(text: str) -> Json:
    if text in ("-", "@-"):
        text = standard_input()
    elif text.startswith("@"):
        text = files.read_text(text[1:])
    try:
        value = jsontext.parse(text)
    except UsageError as error:
        raise UsageError(
            "invalid-input",
            f"""{error.message}. Pass JSON in quotes, as in '{{"id": 7}}', or @FILE.""",
        ) from None
    if value is None:
        raise UsageError("invalid-input", "The JSON is null. Pass an object, or leave it out.")
    return value
