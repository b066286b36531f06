"""Reads a request to a mock as JSON, and checks it against its operation."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from msgspec import UNSET
from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.findings import Problem
from wirebench_core.model.mocking import Call, Given
from wirebench_core.schemas.check import Checker
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_rest.codecs.decoding import Pairs, assignments, from_pairs, from_text, read_form
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.drafting import input_shape
from wirebench_rest.mocking.resources import key_name_of
from wirebench_rest.response_headers import lines_of
from wirebench_rest.validation import Verdict, check_body
from wirebench_rest.wire import GROUPS, Parameter, kind_of, variable_name, wire_of

MEDIA_TYPE = "media-type"
"""The code of the problem that a body of an undeclared type is."""

KEPT_URL_LENGTH = 512
"""What was read from a longer URL is not kept for the next request."""

_KEPT_URLS = 64
_NO_BODY = Verdict("no-schema")


class _Parameters(NamedTuple):
    in_url: JsonObject
    errors: tuple[Problem, ...]


class RequestChecker:
    """What the contract does not declare, such as an extra query parameter, is let through."""

    def __init__(self, contract: Contract, operation: Operation) -> None:
        self._contract = contract
        self._wire = wire_of(contract, operation)
        self._shape = input_shape(contract, operation)
        self._located: dict[str, dict[str, Parameter]] = {}
        for parameter in self._wire.parameters:
            self._located.setdefault(parameter.location, {})[parameter.name] = parameter
        groups = {**operation.input["properties"], "body": True}
        self._checker = Checker({"properties": groups}, contract.definitions)
        self._reads_headers = not self._located.keys().isdisjoint(("header", "cookie"))
        self._recent: dict[tuple[str, ...], _Parameters] = {}
        self._key_name = key_name_of(self._wire.path)

    def problems(self, call: Call) -> Sequence[Problem]:
        parameters, body = self._read(call)
        if body.outcome == "unmatched":
            wrong = Problem(severity="error", code=MEDIA_TYPE, message=body.notes[0], path="/body")
            return (*parameters.errors, wrong)
        if not body.problems:
            return parameters.errors
        errors = (problem for problem in body.problems if problem.severity == "error")
        moved = (replace(found, path=f"/body{found.path}".rstrip("/")) for found in errors)
        return (*parameters.errors, *moved)

    def given(self, call: Call) -> Given:
        try:
            parameters, body = self._read(call)
        except UsageError:
            return Given()
        return Given(None if body.value is UNSET else body.value, parameters.in_url, self._key_name)

    def _read(self, call: Call) -> tuple[_Parameters, Verdict]:
        read: tuple[_Parameters, Verdict] | None = call.derived.get("read")
        if read is None:
            body = _NO_BODY
            if self._wire.bodies:
                body = check_body(self._contract, call.operation, call.message, None)
            read = call.derived["read"] = self._recent_parameters(call), body
        return read

    def _recent_parameters(self, call: Call) -> _Parameters:
        """Clients ask for the same URLs again and again."""
        path, query = call.request.path, call.request.query
        if self._reads_headers or len(path) + len(query) > KEPT_URL_LENGTH:
            return self._checked_parameters(call)
        key = (query, *call.path_values.values())
        if (parameters := self._recent.get(key)) is None:
            if len(self._recent) >= _KEPT_URLS:
                self._recent.clear()
            parameters = self._recent[key] = self._checked_parameters(call)
        return parameters

    def _checked_parameters(self, call: Call) -> _Parameters:
        groups = self._parameters(call)
        problems = self._checker.request_problems(groups) if groups else ()
        query = groups.get("query")
        return _Parameters(
            (query if isinstance(query, dict) else {}) | groups.get("path", {}),
            tuple(problem for problem in problems if problem.severity == "error"),
        )

    def _parameters(self, call: Call) -> JsonObject:
        arguments = {}
        for location, declared in self._located.items():
            group = GROUPS.get(location, "query")
            shape = self._shape.member(group)
            if location == "querystring":
                parameter, query = next(iter(declared.values())), call.request.query
                if kind_of(parameter.content_type or "") == "form":
                    arguments[group] = read_form(_pairs(call, "query"), shape, {})
                else:
                    arguments[group] = from_text("", unquote(query), parameter, shape)
            elif location in ("path", "header"):
                arguments[group] = _from_texts(call, declared, shape)
            else:
                arguments[group] = _from_pairs(_pairs(call, location), declared, shape)
        return arguments


def _pairs(call: Call, location: str) -> Pairs:
    if location == "query":
        return parse_qsl(call.request.query, keep_blank_values=True) if call.request.query else []
    cookies = ";".join(lines_of(call.message, "cookie")).split(";")
    return [(name, unquote(value)) for name, value in assignments(cookies) if name]


def _from_texts(call: Call, declared: dict[str, Parameter], shape: Shape) -> JsonObject:
    values = {}
    for name, parameter in declared.items():
        if parameter.location == "header":
            texts = lines_of(call.message, name)
        elif text := call.path_values.get(name) or call.path_values.get(variable_name(name)):
            texts = [text]
        else:
            # The path's template has this variable in a query, as in `/find?id={id}`.
            texts = [text for key, text in _pairs(call, "query") if key == name]
        if texts:
            values[name] = from_text(name, ",".join(texts), parameter, shape.member(name))
    return values


def _from_pairs(pairs: Pairs, declared: dict[str, Parameter], shape: Shape) -> JsonObject:
    if not pairs and not shape.keyword("required"):
        return {}
    given = dict(pairs)
    others = [pair for pair in pairs if pair[0] not in declared]
    # An empty object, exploded, leaves no trace, so no request can be said to lack one.
    values: JsonObject = {
        name: {}
        for name in shape.keyword("required") or ()
        if (style := declared[name]).style == "form" and style.explode and not style.content_type
        if shape.member(name).types == {"object"}
    }
    for name, parameter in declared.items():
        # An operation may declare dozens, of which a request gives a few.
        if name not in given and not others:
            continue
        value = from_pairs(name, pairs, parameter, shape.member(name), others)
        if value is not UNSET:
            values[name] = value
    return values
