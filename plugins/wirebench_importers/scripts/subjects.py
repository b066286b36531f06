"""What an expression of a script reads: a part of the response, a constant or a variable."""

import re
from typing import Literal

from msgspec import Struct

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_importers.scripts.syntax import Constant, Expression, NotPlainError

SCOPES = ("environment", "variables", "collectionVariables", "globals")

_GETTERS = ("getVar", "getEnvVar", "getEnvironmentVariable", "getGlobalVariable")


class Subject(Struct, frozen=True):
    part: Literal["status", "time", "header", "text", "json", "data"]
    """`data` is JSON if the body is that, and else its text."""
    path: tuple[str | int, ...] = ()
    """The header's name, or the way into the JSON."""

    @property
    def expression(self) -> str:
        def step(key: str | int) -> str:
            is_name = isinstance(key, str) and re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII)
            return f".{key}" if is_name else f"[{jsontext.dump(key)}]"

        return "$" + "".join(map(step, self.path)).replace("${", "$${")

    @property
    def parent(self) -> "Subject":
        return Subject("json", self.path[:-1])


class Template(str):
    """A text with `{{variables}}`, whose type is not known until it is filled."""


def subject_of(expression: Expression) -> Subject:
    match expression:
        case ["pm", "response", "code"] | ["responseCode", "code"]:
            return Subject("status")
        case ["res" | "response", "status"] | ["res", "getStatus", ()]:
            return Subject("status")
        case ["pm", "response", "responseTime"] | ["responseTime"]:
            return Subject("time")
        case ["res", "responseTime"] | ["res", "getResponseTime", ()]:
            return Subject("time")
        case ["pm", "response", "text", ()] | ["responseBody"]:
            return Subject("text")
        case (
            ["pm", "response", "headers", "get", (Constant(str(name)),)]
            | ["postman", "getResponseHeader", (Constant(str(name)),)]
            | ["response", "headers", "valueOf", (Constant(str(name)),)]
            | ["res", "getHeader", (Constant(str(name)),)]
            | ["res", "headers", str(name)]
        ):
            return Subject("header", (name,))
        case ["pm", "response", "json", (), *path]:
            return Subject("json", _keys(path))
        case ["JSON", "parse", (list(text),), *path] if subject_of(text).part == "text":
            return Subject("json", _keys(path))
        case ["res" | "response", "body", *path] | ["res", "getBody", (), *path]:
            return Subject("json" if path else "data", _keys(path))
    raise NotPlainError


def value_of(expression: Expression) -> Json:
    """A constant, or a `Template`."""
    match expression:
        case Constant(value) if "{{" not in jsontext.dump(value):
            return value
        case ["pm", scope, "get", (Constant(str(name)),)] if scope in SCOPES:
            return Template(f"{{{{{name}}}}}")
        case ["bru" | "postman", getter, (Constant(str(name)),)] if getter in _GETTERS:
            return Template(f"{{{{{name}}}}}")
        case ["bru", "interpolate", (Constant(str(text)),)] | ["operand", (Constant(str(text)),)]:
            return Template(text)
    raise NotPlainError


def _keys(path: list[object]) -> tuple[str | int, ...]:
    keys = tuple(key for key in path if isinstance(key, str) or (type(key) is int and key >= 0))
    if len(keys) != len(path) or "length" in keys[:-1]:
        raise NotPlainError
    return keys
