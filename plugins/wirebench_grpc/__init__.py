"""gRPC: contracts from .proto files or by reflection, and calls in protobuf's JSON mapping."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wirebench_core.errors import missing_extra
from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_contract_diff.hookspecs import WireFormat
    from wirebench_contract_diff.wire import WireView
    from wirebench_core.model.contract import Contract, Operation, Source
    from wirebench_core.model.exchange import Exchange, Message
    from wirebench_core.model.files import Protocol
    from wirebench_core.model.findings import Direction, Validation
    from wirebench_core.model.request import Draft, Purpose
    from wirebench_core.model.send import Send
    from wirebench_core.toolbox.jsontext import JsonObject


@hookimpl
def wirebench_protocol() -> "Protocol":
    from wirebench_core.model.files import Protocol
    from wirebench_grpc.files import KIND, GrpcApiFile, GrpcRequestFile

    return Protocol(
        kind=KIND, container_file=GrpcApiFile, request_file=GrpcRequestFile, suffixes=(".proto",)
    )


@hookimpl
def wirebench_import(source: "Source") -> "Contract | None":
    from wirebench_grpc.contract.forms import form_of

    form = form_of(source)
    if form is None:
        return None
    with _extra():
        from wirebench_grpc.contract.importing import import_contract
    return import_contract(source, form)


@hookimpl
def wirebench_generate(
    contract: "Contract", operation: "Operation", arguments: "JsonObject", purpose: "Purpose"
) -> "Draft":
    from wirebench_grpc.drafting import draft

    return draft(contract, operation, arguments, purpose)


@hookimpl
def wirebench_send(send: "Send") -> "Exchange":
    with _extra():
        from wirebench_grpc.sending import send_request
    return send_request(send)


@hookimpl
def wirebench_wire_formats() -> "list[WireFormat]":
    from wirebench_contract_diff.hookspecs import WireFormat

    def view(contract: "Contract") -> "WireView":
        with _extra():
            from wirebench_grpc.wire_view import describe
        return describe(contract)

    return [WireFormat("grpc", view)]


@hookimpl
def wirebench_validate(
    contract: "Contract",
    operation: "Operation",
    message: "Message",
    direction: "Direction",
    status: int | None,
) -> "Validation":
    with _extra():
        from wirebench_grpc.validation import validate
    return validate(contract, operation, message, direction, status)


@contextmanager
def _extra() -> Iterator[None]:
    # grpcio would log on stderr each failure that a call already reports.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    try:
        yield
    except ModuleNotFoundError:
        raise missing_extra("unsupported-kind", "gRPC", "grpc") from None
