"""An OpenAPI contract as a mock's `Service`, which checks each request against its operation."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from http import HTTPStatus
from itertools import filterfalse
from typing import cast
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from wirebench_core import limits
from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.contract import Contract, Operation, Source
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.files import Row
from wirebench_core.model.findings import Problem, Validation
from wirebench_core.model.mocking import (
    Access,
    Call,
    Given,
    Incoming,
    Reply,
    Sample,
    sentence,
)
from wirebench_core.model.request import Request
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.media import FORM, Format
from wirebench_rest.codecs.encoding import as_bytes
from wirebench_rest.drafting import on_the_wire
from wirebench_rest.files import FormBody, RawBody, RestRequestFile
from wirebench_rest.mocking import documents
from wirebench_rest.mocking.requests import KEPT_URL_LENGTH, MEDIA_TYPE, RequestChecker
from wirebench_rest.mocking.resources import Resources
from wirebench_rest.mocking.responses import Answer, Responses
from wirebench_rest.payloads import DEFAULT_TYPES
from wirebench_rest.routes import READINGS, Readings, Route, Routes
from wirebench_rest.urls import encode_row
from wirebench_rest.validation import check_message
from wirebench_rest.wire import PATH_VARIABLE, wire_of

_BASE = re.compile(r"^(?:[a-z]+://[^/?]*|\$\{[^}]*\}(?=/))?/?")

_Reading = tuple[Operation, dict[str, str]]
"""An operation that a URL may be for, with the values in its path."""


class RestService:
    def __init__(self, contract: Contract, source: Source) -> None:
        self._contract = contract
        self._routes = Routes(contract.operations)
        paths = (urlsplit(server["url"]).path for server in contract.settings.get("servers", ()))
        self._base_paths = sorted({path.rstrip("/") + "/" for path in paths} - {"/"}, reverse=True)
        self._operation = cache(lambda key: contract.operations[key])
        self._checker = cache(lambda key: RequestChecker(contract, self._operation(key)))
        self._responses = cache(lambda key: Responses(contract, self._operation(key)))
        self._find_recent = lru_cache(maxsize=1024)(self._find)
        self._resources = cache(lambda: Resources(contract))
        self._published = cache(lambda base_url: documents.Published(source, base_url))

    def serves(self, key: str) -> bool:
        return key in self._contract.operations

    def route(self, request: Incoming) -> Call | Reply:
        if request.method == "GET" and (document := self._document(request)):
            return document
        is_short = len(request.path) + len(request.query) <= KEPT_URL_LENGTH
        find = self._find_recent if is_short else self._find
        found = find(request.method, request.path, request.query)
        if isinstance(found, Reply):
            return found
        calls = [Call(operation, request, request.message, values) for operation, values in found]
        if len(calls) == 1:
            return calls[0]
        # Of the ways to read a path, the first that the request fits.
        if fitting := next(filterfalse(self.problems, calls), None):
            return fitting
        key, ways = Counter(call.operation.key for call in calls).most_common(1)[0]
        if ways > READINGS:
            message = (
                f"The path can be parted among the variables of {key} in over {READINGS} ways, and "
                "the request fits none of those tried. Percent-encode the separators in its values."
            )
            return Reply.error(400, "ambiguous-path", message)
        return calls[0]

    def _find(self, method: str, path: str, query: str) -> list[_Reading] | Reply:
        methods: set[str] = set()
        for spelling in self._spellings(path):
            for routes, readings in self._routes.find(spelling):
                if found := self._readings(routes, readings, method, query):
                    return found
                methods.update(route.method for route in routes)
        if methods and method not in methods:
            allowed = ", ".join(sorted(methods))
            message = f"{path} takes {allowed}, not {method}."
            return Reply.error(405, "method-not-allowed", message, [("Allow", allowed)])
        wanted = f"{method} {path}"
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
        return self._answer(call).reply

    def given(self, call: Call) -> Given:
        return self._checker(call.operation.key).given(call)

    def data(self, call: Call) -> Sample | None:
        return self._answer(call).sample

    def access(self, call: Call) -> Access | None:
        return self._resources().access(call)

    def failure(self, call: Call, status: int, message: str) -> Reply:
        if wire_of(self._contract, call.operation).response_key(status) is None:
            return Reply.error(status, HTTPStatus(status).name.lower().replace("_", "-"), message)
        responses: Responses = self._responses(call.operation.key)
        return responses.answer(call.message.header("accept"), status).reply

    def finished(self, call: Call, reply: Reply) -> Reply:
        return reply

    def check(self, operation: Operation, reply: Reply) -> Validation:
        message = Message(reply.body, reply.headers)
        verdict = check_message(self._contract, operation, message, reply.status)
        problems, notes = verdict.problems, verdict.unchecked
        wire = wire_of(self._contract, operation)
        key = wire.response_key(reply.status)
        if verdict.outcome == "unmatched" or (reply.body and key and not wire.responses[key]):
            code = MEDIA_TYPE if key else "status"
            problems += (Problem(severity="error", code=code, message=verdict.notes[0]),)
        elif reply.body and verdict.outcome in ("skipped", "not-checked"):
            notes += verdict.notes
        return Validation(checked=not notes, problems=problems, notes=notes)

    def _answer(self, call: Call) -> Answer:
        asked = call.request.preferences
        if asked.fault is not None:
            raise UsageError("invalid-input", "Faults are SOAP's. Ask with 'Prefer: code=500'.")
        responses: Responses = self._responses(call.operation.key)
        return responses.answer(call.message.header("accept"), asked.code)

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
        if not is_ours or f"GET {path}" in self._contract.operations:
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

    def _readings(
        self, routes: list[Route], readings: Readings, method: str, query: str
    ) -> list[_Reading]:
        if method == "HEAD" and all(route.method != method for route in routes):
            method = "GET"
        pairs = set(parse_qsl(query, keep_blank_values=True) if query else ())
        return [
            (self._operation(route.key), dict(zip(route.variables, values, strict=True)))
            for route in routes
            if route.method == method and route.fixed_query <= pairs
            for values in readings
        ]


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
