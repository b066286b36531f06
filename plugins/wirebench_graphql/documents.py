"""Checks a request's document and variables against the schema."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import graphql
from graphql import GraphQLError, GraphQLSchema

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.contract import Contract
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Problem, Validation
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_graphql.envelope import objects_in
from wirebench_graphql.files import NO_SUBSCRIPTIONS
from wirebench_graphql.schemas import schema_for, whole_schema

_SHOWN = 5


class Parsed(NamedTuple):
    text: str
    tree: graphql.DocumentNode
    chosen: graphql.OperationDefinitionNode
    variables: JsonObject

    @classmethod
    def of(cls, request: JsonObject) -> "Parsed":
        """Raises `GraphQLError`."""
        text, variables = request.get("query"), request.get("variables")
        if not isinstance(text, str) or not isinstance(variables, dict | None):
            raise GraphQLError("A request has a document as `query`, and an object as `variables`.")
        try:
            tree = graphql.parse(text)
        except RecursionError:
            raise GraphQLError("The document is nested too deeply.") from None
        chosen = graphql.get_operation_ast(tree, request.get("operationName") or None)
        if chosen is None:
            raise GraphQLError("It must have one operation, or `operationName` must name one.")
        # graphql-core takes a float, and not the Decimal that keeps a number exact.
        return cls(text, tree, chosen, json.loads(jsontext.dump(variables or {})))

    @property
    def kind(self) -> str:
        return self.chosen.operation.value

    @property
    def keys(self) -> list[str]:
        """Those of the contract's operations that it calls."""
        names = (name for name in self._root_fields() if not name.startswith("__"))
        return [f"{self.kind}.{name}" for name in dict.fromkeys(names)]

    def _root_fields(self) -> Iterator[str]:
        fragments = [
            each
            for each in self.tree.definitions
            if isinstance(each, graphql.FragmentDefinitionNode)
        ]
        pending, spread = list(self.chosen.selection_set.selections), set[str]()
        for node in pending:
            if isinstance(node, graphql.FieldNode):
                yield node.name.value
            elif isinstance(node, graphql.InlineFragmentNode):
                pending += node.selection_set.selections
            elif isinstance(node, graphql.FragmentSpreadNode) and node.name.value not in spread:
                spread.add(node.name.value)
                for fragment in fragments:
                    if fragment.name.value == node.name.value:
                        pending += fragment.selection_set.selections

    def problems(self, contract: Contract) -> list[Problem]:
        """Only the whole schema can say what is wrong, and suggest a name."""
        if not self._errors(schema_for(contract, self.text)):
            return []
        return [problem_of(error) for error in self._errors(whole_schema(contract))]

    def _declared_names(self) -> set[str]:
        """In any operation, since those of one document share their variables."""
        return {
            declaration.variable.name.value
            for each in self.tree.definitions
            if isinstance(each, graphql.OperationDefinitionNode)
            for declaration in each.variable_definitions or ()
        }

    def _errors(self, schema: GraphQLSchema) -> list[GraphQLError]:
        if schema.get_root_type(self.chosen.operation) is None:
            return [GraphQLError(f"The schema has no {self.kind} type.", self.chosen)]
        if errors := graphql.validate(schema, self.tree):
            return errors
        if unknown := self.variables.keys() - self._declared_names():
            return [GraphQLError(f"The variable '{min(unknown)}' is given, but not declared.")]
        declared = self.chosen.variable_definitions or ()
        coerced = graphql.get_variable_values(schema, declared, self.variables)
        return coerced if isinstance(coerced, list) else []


def problem_of(error: GraphQLError) -> Problem:
    line, column = error.locations[0] if error.locations else (None, None)
    return Problem(
        severity="error", code="graphql", message=error.message, line=line, column=column
    )


def request_in(message: Message) -> JsonObject:
    """A message is a request's JSON, or a bare document."""
    return next(iter(objects_in(message)), {"query": message.text})


def check_request(contract: Contract, message: Message) -> Validation:
    request = request_in(message)
    try:
        parsed = Parsed.of(request)
    except GraphQLError as error:
        return Validation(checked=True, problems=(problem_of(error),))
    if not objects_in(message):  # A bare document comes without the values of its variables.
        errors = graphql.validate(whole_schema(contract), parsed.tree)
        return Validation(checked=True, problems=tuple(map(problem_of, errors)))
    return Validation(checked=True, problems=tuple(parsed.problems(contract)))


def require_sendable(
    contract: Contract | None, request: JsonObject, allowed: str, what: str, *, placed: bool = True
) -> None:
    """Refuse a request that breaks the schema, or does more than the gates were told.

    `allowed` is a request's `operation`. `placed` is false for a document that is in no file.
    """
    try:
        parsed = Parsed.of(request)
    except GraphQLError as error:
        raise _invalid(what, [problem_of(error)], placed) from None
    if parsed.kind == "subscription":
        raise RefusedError("unsupported-feature", NO_SUBSCRIPTIONS)
    is_one_field = "." in allowed
    does = (parsed.keys or [parsed.kind]) if is_one_field else [parsed.kind]
    if allowed and does != [allowed]:
        raise UsageError(
            "invalid-input",
            f"{what} calls {', '.join(does)}, but the request is for {allowed}. "
            f"For that, save a request with `operation: {parsed.kind}`.",
        )
    if contract and (problems := parsed.problems(contract)):
        raise _invalid(what, problems, placed)


def _invalid(what: str, problems: list[Problem], placed: bool) -> UsageError:
    lines = [
        f"line {each.line}, column {each.column}: {each.message}"
        if each.line and placed
        else each.message
        for each in problems[:_SHOWN]
    ]
    return UsageError(
        "invalid-input", f"{what} is not valid, so nothing was sent: {' '.join(lines)}"
    )
