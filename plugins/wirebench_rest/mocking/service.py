"""An OpenAPI contract as a mock's `Service`, which checks each request against its operation."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import filterfalse
from typing import cast
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from msgspec import UNSET
from msgspec.structs import replace

from wirebench_core import limits
from wirebench_core.errors import near_names
from wirebench_core.model.contract import Contract, Operation, Source
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.files import Row
from wirebench_core.model.findings import Problem
from wirebench_core.model.mocking import Call, Incoming, Reply, sentence
from wirebench_core.model.request import Request
from wirebench_core.schemas.check import Checker
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.media import FORM, Format
from wirebench_rest.codecs.decoding import Pairs, assignments, from_pairs, from_text, read_form
from wirebench_rest.codecs.encoding import as_bytes
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.drafting import input_shape, on_the_wire
from wirebench_rest.files import FormBody, RawBody, RestRequestFile
from wirebench_rest.mocking import documents
from wirebench_rest.mocking.responses import Responses
from wirebench_rest.mocking.routes import Route, Routes
from wirebench_rest.payloads import DEFAULT_TYPES
from wirebench_rest.response_headers import lines_of
from wirebench_rest.urls import encode_row
from wirebench_rest.validation import check_body
from wirebench_rest.wire import GROUPS, PATH_VARIABLE, Parameter, kind_of, variable_name, wire_of

_BASE = re.compile(r"^(?:[a-z]+://[^/?]*|\$\{[^}]*\}(?=/))?/?")
MEDIA_TYPE = "media-type"
"""The code of the problem that a body of an undeclared type is."""


class RestService:
    def __init__(self, contract: Contract, source: Source) -> None:
        self._contract = contract
        self._routes = Routes(contract.operations)
        paths = (urlsplit(server["url"]).path for server in contract.settings.get("servers", ()))
        self._base_paths = sorted({path.rstrip("/") + "/" for path in paths} - {"/"}, reverse=True)
        self._operation = cache(lambda key: contract.operations[key])
        self._checker = cache(lambda key: RequestChecker(contract, self._operation(key)))
        self._responses = cache(lambda key: Responses(contract, self._operation(key)))
        self._published = cache(lambda base_url: documents.Published(source, base_url))

    def serves(self, key: str) -> bool:
        return key in self._contract.operations

    def route(self, request: Incoming) -> Call | Reply:
        if document := self._document(request):
            return document
        methods: set[str] = set()
        for path in self._spellings(request.path):
            for routes, values in self._routes.find(path):
                if calls := self._calls(routes, values, request):
                    # Of operations with paths of one shape, the first that the request fits.
                    fitting = filterfalse(self.problems, calls if len(calls) > 1 else ())
                    return next(fitting, calls[0])
                methods.update(route.method for route in routes)
        if methods and request.method not in methods:
            allowed = ", ".join(sorted(methods))
            message = f"{request.path} takes {allowed}, not {request.method}."
            return Reply.error(405, "method-not-allowed", message, [("Allow", allowed)])
        wanted = f"{request.method} {request.path}"
        hint = near_names(wanted, self._contract.operations) or " See /openapi.json."
        return Reply.error(404, "operation-not-found", f"The contract has no {wanted}.{hint}")

    def problems(self, call: Call) -> Sequence[Problem]:
        return self._checker(call.operation.key).problems(call)

    def refusal(self, call: Call, problems: Sequence[Problem]) -> Reply:
        status = 415 if all(problem.code == MEDIA_TYPE for problem in problems) else 400
        listed = problems[: limits.PROBLEMS]
        message = f"The request does not fit {call.operation.key}. {sentence(listed[0])}"
        return Reply.error(status, "invalid-request", message, problems=listed)

    def sample(self, call: Call) -> Reply:
        header = call.message.header
        return self._responses(call.operation.key).reply(header("accept"), header("prefer"))

    def content_type(self, operation: Operation, body: Format) -> str:
        responses = wire_of(self._contract, operation).responses
        successes = (media for key in responses if key[0] == "2" for media in responses[key])
        fitting = (media.content_type for media in successes if media.kind == body)
        return next((name for name in fitting if "*" not in name), DEFAULT_TYPES[body])

    def status(self, operation: Operation, response: Message) -> int:
        return self._responses(operation.key).likely_status(response)

    def required_headers(self, operation: Operation, status: int) -> Headers:
        return self._responses(operation.key).headers(status, only_required=True)

    def request(self, operation: Operation, arguments: JsonObject) -> Incoming:
        target, headers, body = on_the_wire(self._contract, operation, arguments)
        content = b""
        if body is not None:
            headers["Content-Type"], content = as_bytes(body)
        path, _, query = target.partition("?")
        method = wire_of(self._contract, operation).method
        return Incoming(method, path, query, Message(content, list(headers.items())))

    def saved(self, request: Request, sibling: Callable[[str], str | None]) -> Call | None:
        call = self.route(_request_of_file(cast(RestRequestFile, request.spec), sibling))
        return call if isinstance(call, Call) else None

    def _document(self, request: Incoming) -> Reply | None:
        """The reply with a document of the contract, unless the contract has that path itself."""
        path = request.path
        is_ours = path in documents.ROOTS or path.startswith(documents.PARTS)
        if not is_ours or request.method != "GET" or f"GET {path}" in self._contract.operations:
            return None
        return self._published(request.base_url).reply(path)

    def _spellings(self, path: str) -> Iterator[str]:
        """The paths to try: with or without a final `/`, and without a server's base path."""
        yield path
        yield _with_other_ending(path)
        for base_path in self._base_paths:
            if (path + "/").startswith(base_path):
                rest = "/" + path[len(base_path) :]
                yield from (rest, _with_other_ending(rest))

    def _calls(self, routes: list[Route], values: tuple[str, ...], request: Incoming) -> list[Call]:
        method = request.method
        if method == "HEAD" and all(route.method != method for route in routes):
            method = "GET"
        calls, query = [], set(parse_qsl(request.query, keep_blank_values=True))
        for route in routes:
            if route.method == method and route.fixed_query <= query:
                named = dict(zip(route.variables, values, strict=True))
                calls.append(Call(self._operation(route.key), request, request.message, named))
        return calls


def _with_other_ending(path: str) -> str:
    return path[:-1] if path.endswith("/") else path + "/"


def _request_of_file(spec: RestRequestFile, sibling: Callable[[str], str | None]) -> Incoming:
    values = {name: encode_row(value) for name, value in _enabled(spec.path_params)}
    url = PATH_VARIABLE.sub(lambda found: values.get(found[1], found[0]), spec.url.strip())
    path, _, inline = _BASE.sub("/", url).partition("?")
    rows = urlencode(_enabled(spec.query), safe="%", quote_via=quote)
    message = Message()
    if isinstance(spec.body, RawBody):
        message = Message.of_text(sibling(spec.body.file) or "")
    elif isinstance(spec.body, FormBody):
        message = Message.of_text(urlencode(_enabled(spec.body.fields)), FORM)
    return Incoming(spec.method.upper(), path, "&".join(filter(None, (inline, rows))), message)


def _enabled(rows: tuple[Row, ...]) -> list[tuple[str, str]]:
    return [(row.name, row.value) for row in rows if row.enabled]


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

    def problems(self, call: Call) -> list[Problem]:
        problems = self._checker.request_problems(self._parameters(call)) if self._located else []
        problems += self._of_body(call) if self._wire.bodies else []
        return [problem for problem in problems if problem.severity == "error"]

    def _of_body(self, call: Call) -> list[Problem]:
        verdict = check_body(self._contract, call.operation, call.message, None)
        if verdict.outcome == "unmatched":
            message = verdict.notes[0]
            return [Problem(severity="error", code=MEDIA_TYPE, message=message, path="/body")]
        return [replace(found, path=f"/body{found.path}".rstrip("/")) for found in verdict.problems]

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
        return parse_qsl(call.request.query, keep_blank_values=True)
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
