"""SOAP: WSDL 1.1 contracts, and SOAP 1.1 and 1.2 over HTTP."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_auth.hookspecs import AuthSetup
    from wirebench_contract_diff.hookspecs import WireFormat
    from wirebench_contract_diff.wire import WireView
    from wirebench_core.model.checks import Assertion
    from wirebench_core.model.contract import Contract, Operation, Source
    from wirebench_core.model.exchange import Exchange, Message
    from wirebench_core.model.files import Protocol
    from wirebench_core.model.findings import Diff, Direction, Rules, Validation
    from wirebench_core.model.mocking import Service
    from wirebench_core.model.request import Draft, Form, Purpose
    from wirebench_core.model.send import Send
    from wirebench_core.toolbox.jsontext import JsonObject

_BEFORE_MARKUP = b"\xef\xbb\xbf\xfe\xff\0 \t\r\n"


@hookimpl
def wirebench_protocol() -> "Protocol":
    from wirebench_core.model.files import Protocol
    from wirebench_soap.files import SoapInterface, SoapRequest
    from wirebench_soap.layout import InterfaceLayout, WsdlUpdateRules

    return Protocol(
        kind="soap",
        container_file=SoapInterface,
        request_file=SoapRequest,
        assumed=True,
        suffixes=(".wsdl", ".xsd", ".xml"),
        own_layout=InterfaceLayout(),
        update_rules=WsdlUpdateRules(),
    )


@hookimpl
def wirebench_import(source: "Source") -> "Contract | None":
    if source.root is None or not source.root.content.lstrip(_BEFORE_MARKUP).startswith(b"<"):
        return None
    from wirebench_soap.wsdl.contract import compile_contract

    return compile_contract(source, source.root)


@hookimpl
def wirebench_generate(
    contract: "Contract", operation: "Operation", arguments: "JsonObject", purpose: "Purpose"
) -> "Draft":
    from wirebench_soap.drafting import draft

    return draft(contract, operation, arguments, purpose)


@hookimpl
def wirebench_send(send: "Send") -> "Exchange":
    from wirebench_soap.sending.steps import send_request

    return send_request(send)


@hookimpl
def wirebench_wire_formats() -> "list[WireFormat]":
    from wirebench_contract_diff.hookspecs import WireFormat

    def view(contract: "Contract") -> "WireView":
        from wirebench_soap.wire_view import describe

        return describe(contract)

    return [WireFormat("soap", view)]


@hookimpl
def wirebench_validate(
    contract: "Contract", operation: "Operation", message: "Message", direction: "Direction"
) -> "Validation":
    from wirebench_soap.checking.validation import validate

    return validate(contract, operation, message, direction)


@hookimpl
def wirebench_diff(expected: "Message", actual: "Message", rules: "Rules") -> "Diff":
    from wirebench_soap.checking.diffing import diff

    return diff(expected, actual, rules)


@hookimpl
def wirebench_mock(contract: "Contract", source: "Source", part: str | None) -> "Service | None":
    from wirebench_soap.mocking import SoapService

    return SoapService(contract, source, part) if contract.operations else None


@hookimpl
def wirebench_assertions() -> "Iterable[type[Assertion]]":
    from wirebench_soap.checking.assertion import SoapFault

    return [SoapFault]


@hookimpl
def wirebench_auth_setups() -> "Iterable[AuthSetup]":
    from wirebench_auth.hookspecs import AuthSetup
    from wirebench_soap.security.setup import WssOptions, plan_wss

    return [AuthSetup("wss", WssOptions, plan_wss)]


@hookimpl
def wirebench_forms() -> "Iterable[Form]":
    from wirebench_soap.form import FORM

    return [FORM]
