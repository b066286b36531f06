"""Turns a script that only asserts or captures into assertions and transfers. It runs nothing."""

import re

from msgspec import Struct

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_importers.conversion.variables import VARIABLE
from wirebench_importers.scripts.conditions import FILLERS, check, of_chain
from wirebench_importers.scripts.subjects import SCOPES, Subject, subject_of, value_of
from wirebench_importers.scripts.syntax import (
    Chain,
    Comparison,
    Constant,
    Expression,
    Function,
    NotPlainError,
    Statement,
    parse,
)

_SETTERS = ("setVar", "setEnvVar", "setEnvironmentVariable", "setGlobalVariable")
_BOUNDS = {"<": "lessThan", "<=": "atMost", ">": "greaterThan", ">=": "atLeast"}
_STATUSES = {
    "ok": 200,
    "accepted": 202,
    "badRequest": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "notFound": 404,
    "success": "2xx",
    "clientError": "4xx",
    "serverError": "5xx",
}
_IS_JSON = {"type": "match", "expression": "$", "language": "jsonpath", "count": 1}


class Plain(Struct, frozen=True):
    assertions: list[JsonObject]
    transfers: list[JsonObject]

    @property
    def sets(self) -> set[str]:
        return {transfer["name"] for transfer in self.transfers}

    @property
    def reads(self) -> set[str]:
        return set(VARIABLE.findall(jsontext.dump(self.assertions)))


def plain_of(code: str) -> Plain | None:
    """None if the script does anything else."""
    plain = Plain([], [])
    try:
        statements = parse(code)
        _translate(statements, plain, None)
    except NotPlainError:
        return None
    uses_json = any("expression" in each for each in (*plain.assertions, *plain.transfers))
    if not uses_json and any(map(_parses_json, statements)):
        plain.assertions.append({**_IS_JSON, "name": "The body is JSON"})
    unique = dict.fromkeys(jsontext.dump(_as_saved(each)) for each in plain.assertions)
    return Plain([jsontext.parse(text) for text in unique], plain.transfers)


def _as_saved(check: JsonObject) -> JsonObject:
    """A condition's value is a text, unless it is a list or an object."""

    def saved(key: str, value: Json) -> Json:
        if key == "oneOf":
            return [saved("", each) for each in value]
        if isinstance(value, str):
            return str(value)
        is_kept = key in ("exists", "not", "maxMs") or isinstance(value, list | dict)
        return value if is_kept else jsontext.dump(value)

    return {key: saved(key, value) for key, value in check.items()}


def _parses_json(statement: Statement) -> bool:
    """In Postman, that alone fails on any other body."""
    match statement.value:
        case ["pm", "response", "json", *_] | ["JSON", "parse", *_]:
            return True
        case [*_, (_, Function(inner))]:
            return any(map(_parses_json, inner))
    return False


def _translate(statements: list[Statement], plain: Plain, test: str | None) -> None:
    for statement in statements:
        checks, name = [], test
        match statement.target, statement.value:
            case [], value:
                checks = _of_reading(value)
            case ["tests", str(name)], value:
                checks = _of_truth(value)
            case None, ["console" | "client", "log" | "info", tuple(arguments)]:
                checks = [each for argument in arguments for each in _of_reading(argument)]
            case None, (
                ["pm" | "client", "test", (Constant(str(title)), Function(inner))]
                | ["test", (Constant(str(title)), Function(inner))]
            ) if test is None and "{{" not in title:
                _translate(inner, plain, title)
            case None, (
                ["pm", "expect", (value,) | (value, Constant()), *chain]
                | ["expect", (value,) | (value, Constant()), *chain]
            ):
                checks = of_chain(subject_of(value), chain)
            case None, ["pm", "response", "to", *chain]:
                checks = _of_response(chain)
            case None, ["client", "assert", (value,) | (value, Constant())]:
                checks = _of_truth(value)
            case None, ["pm", scope, "set", (Constant(str(key)), value)] if scope in SCOPES:
                plain.transfers.append(_transfer(key, value))
            case None, ["bru" | "postman", setter, (Constant(str(key)), value)] if (
                setter in _SETTERS
            ):
                plain.transfers.append(_transfer(key, value))
            case None, ["client", "global", "set", (Constant(str(key)), value)]:
                plain.transfers.append(_transfer(key, value))
            case _:
                raise NotPlainError
        plain.assertions.extend({**each, "name": name} if name else each for each in checks)


def _of_reading(expression: Expression) -> list[JsonObject]:
    """To read a field of what is missing fails a script, even if nothing uses the value."""
    try:
        value_of(expression)
    except NotPlainError:
        if len((subject := subject_of(expression)).path) > 1:
            return of_chain(subject.parent, ["exist"])
    return []


def _of_truth(expression: Expression) -> list[JsonObject]:
    match expression:
        case ["responseBody", "has", (value,)]:
            return check(Subject("text"), "contains", value_of(value))
        case Comparison(left, sign, right):
            subject = subject_of(left)
            if sign in ("==", "!=") and subject.part != "status":  # These convert types.
                raise NotPlainError
            return check(subject, _BOUNDS.get(sign, "same"), value_of(right), sign.startswith("!"))
    raise NotPlainError


def _of_response(chain: Chain) -> list[JsonObject]:
    negated = "not" in chain
    match [step for step in chain if step not in (*FILLERS, "not")]:
        case ["status", (code,)] if type(value_of(code)) is int:
            return check(Subject("status"), "equals", value_of(code), negated)
        case [str(word)] if word in _STATUSES:
            return [
                {"type": "status", "equals": _STATUSES[word]} | ({"not": True} if negated else {})
            ]
        case ["json"] | ["jsonBody", ()] if not negated:
            return [_IS_JSON]
        case ["withBody"] | ["body", ()] if not negated:
            return [{"type": "body", "matches": "(?s)."}]
        case ["header", (Constant(str(name)),)]:
            return [{"type": "header", "header": name, "exists": not negated}]
        case ["header", (Constant(str(name)), value)] if not negated:
            return check(Subject("header", (name,)), "same", value_of(value))
        case ["body", (text,)] if isinstance(value_of(text), str):
            return check(Subject("text"), "same", value_of(text), negated)
    raise NotPlainError


def _transfer(name: str, value: Expression) -> JsonObject:
    subject = subject_of(value)
    # A dot in a sequence's value reads a field.
    if not re.fullmatch(r"[\w-]+", name) or subject.path[-1:] == ("length",):
        raise NotPlainError
    match subject.part:
        case "json":
            return {"name": name, "from": "body", "expression": subject.expression}
        case "header":
            return {"name": name, "from": "header", "header": subject.path[0]}
        case "status":
            return {"name": name, "from": "status"}
        case "text":
            return {"name": name, "from": "body", "regex": "(?s)(.*)"}
    raise NotPlainError
