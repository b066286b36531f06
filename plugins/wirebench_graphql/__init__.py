"""GraphQL: contracts from SDL or by introspection, with each root field as an operation."""

from typing import TYPE_CHECKING

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_contract_diff.hookspecs import WireFormat
    from wirebench_core.model.contract import Contract, Operation, Source
    from wirebench_core.model.exchange import Exchange, Message
    from wirebench_core.model.files import Protocol
    from wirebench_core.model.findings import Direction, Validation
    from wirebench_core.model.mocking import Service
    from wirebench_core.model.request import Container, Draft, Request
    from wirebench_core.model.send import Send
    from wirebench_core.toolbox.jsontext import JsonObject


@hookimpl
def wirebench_protocol() -> "Protocol":
    from wirebench_core.model.files import Protocol
    from wirebench_graphql.files import KIND, SUFFIXES, GraphqlApiFile, GraphqlRequestFile
    from wirebench_graphql.sources import introspect

    return Protocol(
        kind=KIND,
        container_file=GraphqlApiFile,
        request_file=GraphqlRequestFile,
        suffixes=(*SUFFIXES, ".json"),
        ask_for_contract=introspect,
    )


@hookimpl
def wirebench_import(source: "Source") -> "Contract | None":
    from wirebench_graphql.sources import format_of

    if source.root is None or not (form := format_of(source.root)):
        return None
    from wirebench_graphql.importing import import_contract

    return import_contract(source.root, form)


@hookimpl
def wirebench_generate(
    contract: "Contract", operation: "Operation", arguments: "JsonObject"
) -> "Draft":
    from wirebench_graphql.drafting import draft

    return draft(contract, operation, arguments)


@hookimpl
def wirebench_send(send: "Send") -> "Exchange":
    from wirebench_graphql.sending import send_request

    return send_request(send)


@hookimpl
def wirebench_validate(
    contract: "Contract", operation: "Operation", message: "Message", direction: "Direction"
) -> "Validation":
    if direction == "request":
        from wirebench_graphql.documents import check_request

        return check_request(contract, message)
    from wirebench_graphql.replies import check_reply

    return check_reply(contract, operation, message)


@hookimpl
def wirebench_wire_formats() -> "list[WireFormat]":
    from wirebench_contract_diff.hookspecs import WireFormat
    from wirebench_graphql.wire_view import describe

    def calls(container: "Container", contract: "Contract", request: "Request") -> set[str]:
        from wirebench_graphql.usage import names_used

        return names_used(container, contract, request)

    return [WireFormat("graphql", describe, calls)]


@hookimpl
def wirebench_mock(contract: "Contract") -> "Service":
    from wirebench_graphql.mocking import GraphqlService

    return GraphqlService(contract)
