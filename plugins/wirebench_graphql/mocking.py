"""Plays a GraphQL server: it runs each document against sample values."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

import graphql
from graphql import GraphQLError, GraphQLResolveInfo

from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.findings import Problem
from wirebench_core.model.mocking import Call, Incoming, Reply
from wirebench_core.model.request import Request
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import Format
from wirebench_graphql.documents import Parsed, problem_of, request_in
from wirebench_graphql.drafting import request_for
from wirebench_graphql.envelope import JSON, variables_file
from wirebench_graphql.files import NO_SUBSCRIPTIONS, GraphqlRequestFile
from wirebench_graphql.schemas import whole_schema
from wirebench_graphql.types import TYPENAME

_HEADERS = (("Content-Type", JSON),)
_SAMPLES: dict[str, Json] = {"Int": 1, "Float": 1.5, "String": "string", "Boolean": True, "ID": "1"}
_LAST_PAGE = {"hasNextPage": False, "hasPreviousPage": False}
_PARSED = "parsed"


class GraphqlService:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._schema = whole_schema(contract)

    def serves(self, key: str) -> bool:
        return True

    def route(self, request: Incoming) -> Call | Reply:
        """A document of several fields counts as a call of the first."""
        if request.method not in ("GET", "POST"):
            return _errors(405, "Send a GraphQL request by POST.", [("Allow", "GET, POST")])
        asked: JsonObject = request_in(request.message)
        if request.method == "GET":
            asked = dict(parse_qsl(request.query))
            asked["variables"] = jsontext.parse_or_text(asked.get("variables", "{}"))
        if not asked.get("query"):
            return _errors(400, "A GraphQL request has a document as `query`.")
        try:
            parsed = Parsed.of(asked)
        except GraphQLError as error:
            return _refusal([problem_of(error)])
        if parsed.kind == "subscription":
            return _errors(400, NO_SUBSCRIPTIONS)
        if parsed.kind == "mutation" and request.method == "GET":
            return _errors(405, "Send a mutation by POST.", [("Allow", "POST")])
        if key := next(filter(self._contract.operations.__contains__, parsed.keys), None):
            operation = self._contract.operations[key]
            return Call(operation, request, request.message, derived={_PARSED: parsed})
        problems = parsed.problems(self._contract)
        return _refusal(problems) if problems else self._run(parsed)

    def problems(self, call: Call) -> Sequence[Problem]:
        parsed: Parsed = call.derived[_PARSED]
        return parsed.problems(self._contract)

    def refusal(self, call: Call, problems: Sequence[Problem]) -> Reply:
        return _refusal(problems)

    def sample(self, call: Call) -> Reply:
        asked = call.request.preferences
        if asked.fault is not None or asked.code not in (None, 200):
            return _errors(asked.code or 200, asked.fault or "The mock was asked to fail.")
        return self._run(call.derived[_PARSED])

    def content_type(self, operation: Operation, body: Format) -> str:
        return JSON

    def status(self, operation: Operation, response: Message) -> int:
        return 200

    def required_headers(self, operation: Operation, status: int) -> Headers:
        return ()

    def request(self, operation: Operation, arguments: JsonObject) -> Incoming:
        return _posted(request_for(operation, arguments))

    def saved(self, request: Request, sibling: Callable[[str], str | None]) -> Call | None:
        spec = request.spec
        if not isinstance(spec, GraphqlRequestFile):
            return None
        file = variables_file(spec.variables)
        variables = jsontext.parse_or_text((sibling(file) if file else spec.variables) or "{}")
        asked = {
            "query": sibling(spec.document),
            "variables": variables if isinstance(variables, dict) else {},
        }
        named = {"operationName": spec.operation_name} if spec.operation_name else {}
        call = self.route(_posted(asked | named))
        return call if isinstance(call, Call) else None

    def _run(self, parsed: Parsed) -> Reply:
        result = graphql.execute_sync(
            self._schema,
            parsed.tree,
            variable_values=parsed.variables,
            operation_name=parsed.chosen.name.value if parsed.chosen.name else None,
            field_resolver=self._resolve,
        )
        return Reply(200, _HEADERS, jsontext.encode(result.formatted))

    def _resolve(
        self, parent: JsonObject | None, info: "GraphQLResolveInfo[Any]", /, **given: Any
    ) -> Any:
        """A scalar repeats the argument of its name, if a field above it had one that fits."""
        known = dict(parent or {})
        for argument in given.values():
            known |= argument if isinstance(argument, dict) else {}
        known |= given
        name, own = info.field_name, graphql.get_nullable_type(info.return_type)
        if name in _LAST_PAGE:
            return _LAST_PAGE[name]
        if isinstance(own, graphql.GraphQLList) and name.lower().endswith("errors"):
            return []
        if graphql.is_leaf_type(own) and known.get(name) is not None:
            with suppress(GraphQLError):
                own.serialize(known[name])
                return known[name]
        return self._value(own, known)

    def _value(self, of_type: Any, known: JsonObject) -> Json:
        of_type = graphql.get_nullable_type(of_type)
        if isinstance(of_type, graphql.GraphQLList):
            return [self._value(of_type.of_type, known)]
        if isinstance(of_type, graphql.GraphQLEnumType):
            return next(iter(of_type.values), None)
        if isinstance(of_type, graphql.GraphQLScalarType):
            name = of_type.name
            return _SAMPLES.get(name) or self._contract.definitions[name]["examples"][0]
        if graphql.is_abstract_type(of_type):
            members = self._schema.get_possible_types(of_type)
            return known | {TYPENAME: members[0].name} if members else None
        return known


def _posted(request: JsonObject) -> Incoming:
    return Incoming("POST", "/", "", Message(jsontext.encode(request), _HEADERS))


def _errors(status: int, message: str, headers: Headers = ()) -> Reply:
    return Reply(status, (*_HEADERS, *headers), jsontext.encode({"errors": [{"message": message}]}))


def _refusal(problems: Sequence[Problem]) -> Reply:
    errors = [
        {"message": each.message}
        | ({"locations": [{"line": each.line, "column": each.column}]} if each.line else {})
        for each in problems
    ]
    return Reply(400, _HEADERS, jsontext.encode({"errors": errors}))
