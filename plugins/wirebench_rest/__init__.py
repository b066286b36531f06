"""REST: OpenAPI contracts, and requests over plain HTTP."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_auth.hookspecs import AuthOffer
    from wirebench_contract_diff.hookspecs import WireFormat
    from wirebench_core.model.contract import Contract, Document, Operation, Source
    from wirebench_core.model.exchange import Exchange, Message
    from wirebench_core.model.files import Protocol
    from wirebench_core.model.findings import Defect, Diff, Direction, Rules, Validation
    from wirebench_core.model.mocking import Service
    from wirebench_core.model.request import Draft, Form, Purpose
    from wirebench_core.model.send import Send
    from wirebench_core.model.verb import Verb
    from wirebench_core.toolbox.jsontext import JsonObject


@hookimpl
def wirebench_protocol() -> "Protocol":
    from wirebench_core.model.files import Protocol
    from wirebench_rest.files import ApiFile, RestRequestFile
    from wirebench_rest.updating import OpenApiUpdateRules
    from wirebench_rest.webhooks import WEBHOOKS

    return Protocol(
        kind="rest",
        container_file=ApiFile,
        request_file=RestRequestFile,
        assumed=True,
        suffixes=(".json", ".yaml", ".yml"),
        update_rules=OpenApiUpdateRules(),
        singles=(WEBHOOKS,),
    )


@hookimpl
def wirebench_verbs() -> "Iterable[Verb[Any, Any]]":
    from wirebench_rest.request_verb import request

    return (request,)


@hookimpl
def wirebench_import(source: "Source") -> "Contract | None":
    from wirebench_rest.openapi.compiler import Compiler, open_documents

    documents = open_documents(source)
    return Compiler(documents).compile() if documents else None


@hookimpl
def wirebench_find_contract(source: "Source") -> "Document | None":
    from wirebench_rest.openapi.viewers import document_behind

    return document_behind(source)


@hookimpl
def wirebench_auth_offers(kind: str, source: "Source") -> "Iterable[AuthOffer] | None":
    from wirebench_auth.hookspecs import AuthOffer
    from wirebench_rest.openapi.compiler import open_documents
    from wirebench_rest.openapi.security import declared_schemes

    documents = open_documents(source) if kind == "rest" else None
    return [AuthOffer(*each) for each in declared_schemes(documents)] if documents else None


@hookimpl
def wirebench_generate(
    contract: "Contract", operation: "Operation", arguments: "JsonObject", purpose: "Purpose"
) -> "Draft":
    from wirebench_rest.drafting import draft

    return draft(contract, operation, arguments, purpose)


@hookimpl
def wirebench_send(send: "Send") -> "Exchange":
    from wirebench_rest.sending import send_request

    return send_request(send)


@hookimpl
def wirebench_wire_formats() -> "list[WireFormat]":
    from wirebench_contract_diff.hookspecs import WireFormat
    from wirebench_rest.changes.callers import called_operations
    from wirebench_rest.changes.view import describe

    return [WireFormat("rest", describe, called_operations)]


@hookimpl
def wirebench_validate(
    contract: "Contract",
    operation: "Operation",
    message: "Message",
    direction: "Direction",
    status: int | None,
) -> "Validation":
    from wirebench_rest.validation import validate

    return validate(contract, operation, message, direction, status)


@hookimpl
def wirebench_diff(expected: "Message", actual: "Message", rules: "Rules") -> "Diff | None":
    from wirebench_rest.diffing import diff

    return diff(expected, actual, rules)


@hookimpl
def wirebench_lint(source: "Source") -> "Iterable[Defect] | None":
    from wirebench_rest.openapi.compiler import open_documents

    documents = open_documents(source)
    if documents is None:
        return None
    from wirebench_rest.linting import lint

    return lint(documents)


@hookimpl
def wirebench_mock(contract: "Contract", source: "Source") -> "Service":
    from wirebench_rest.mocking.service import RestService

    return RestService(contract, source)


@hookimpl
def wirebench_forms() -> "Iterable[Form]":
    from wirebench_rest.form import FORM

    return [FORM]
