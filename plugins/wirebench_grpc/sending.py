"""Sends a saved request, or the draft of a call."""

import time
from contextlib import suppress

from grpc import StatusCode
from msgspec import UNSET

from wirebench_core.errors import ProjectError, RefusedError, SendError, UsageError, near_names
from wirebench_core.model.contract import Contract
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.send import Send, sibling_text
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.http import Tls
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_grpc.channels import Caller, CallResult, Channels, Metadata, Route, Server, server_at
from wirebench_grpc.codec import Codec, MismatchError
from wirebench_grpc.files import GrpcApiFile, GrpcRequestFile
from wirebench_grpc.metadata import as_headers, metadata_of
from wirebench_grpc.methods import Method

_JSON = "application/json"


def send_request(send: Send[GrpcRequestFile, GrpcApiFile]) -> Exchange:
    spec = send.request.spec
    server = _server(send, spec)
    url = f"{server.origin}/{spec.operation_key}"
    text = _message_text(send, spec)
    credentials = send.aim(url)
    metadata = metadata_of(send, credentials)
    tls = send.tls() if server.secure else Tls()
    caller = Caller(
        send.once(Channels, Channels), Route(server, tls, send.max_bytes), send.deadline
    )
    contract = send.call[0] if send.call else send.contract or _reflected(send, caller, metadata)
    method, codec = _method(contract, spec), Codec.of(contract)
    sent = _encoded(codec, method, text)

    started = time.perf_counter()
    answer = caller.call(f"/{method.key}", method.kind, sent, metadata)
    duration_ms = (time.perf_counter() - started) * 1000
    if answer.code == StatusCode.UNAUTHENTICATED and credentials.rejected:
        credentials.rejected()

    notes: set[str] = set()
    fault = _fault(codec, answer, notes)
    result = _decoded(codec, method, answer, notes)
    status = answer.code.value[0]
    headers = [*as_headers(answer.metadata), ("grpc-status", str(status))]
    if fault and answer.reason:
        headers.append(("grpc-message", answer.reason))
    return Exchange(
        method=method.name,
        url=url,
        request=Message.of_text(text, _JSON, as_headers(metadata)),
        response=Message(jsontext.encode(fault if result is UNSET else result), headers, _JSON),
        status=status,
        status_text=answer.code.name,
        duration_ms=duration_ms,
        ok=not fault,
        broken=bool(fault),
        crashed=answer.code in (StatusCode.UNKNOWN, StatusCode.INTERNAL, StatusCode.DATA_LOSS),
        fault=fault,
        result=result if send.call else UNSET,
        notes=tuple(sorted(notes)),
    )


def _server(send: Send[GrpcRequestFile, GrpcApiFile], spec: GrpcRequestFile) -> Server:
    container = send.request.container
    api = container.spec
    if spec.settings.bind_address:
        raise RefusedError(
            "unsupported-feature", "grpcio cannot choose a local address. Remove bindAddress."
        )
    target = send.setting(send.endpoint or api.target, "url")
    if not target.strip():
        raise RefusedError(
            "no-endpoint",
            f"{container.name} has no server. Set `target` in its api.yaml, or run: "
            f"wirebench env set NAME --endpoint '{container.slug}=HOST:PORT'",
        )
    return server_at(target, secure=api.tls is not False)


def _message_text(send: Send, spec: GrpcRequestFile) -> str:
    if send.body is not None or spec.message is None:
        return send.body or "{}"
    return send.expand(sibling_text(send, spec.message), "json").strip() or "{}"


def _reflected(
    send: Send[GrpcRequestFile, GrpcApiFile], caller: Caller, metadata: Metadata
) -> Contract:
    """An API with no contract in the project asks its server, once for each bench."""
    from wirebench_grpc.contract.compiler import compile_descriptors
    from wirebench_grpc.contract.reflection import reflect

    container = send.request.container
    definition = container.spec.definition
    if definition and definition.kind == "proto":
        raise ProjectError(
            "definition-cache-missing",
            f"The project has no copy of the .proto files of {container.name}. "
            f"Run: wirebench import SOURCE --update --name '{container.name}'",
        )
    known = send.once((Contract, "reflected"), dict[Server, Contract])
    server = caller.route.server
    if server not in known:
        found = reflect(caller, metadata, definition.reflection_version if definition else "auto")
        known[server] = compile_descriptors(found.descriptors, found.roots, container.name)
    return known[server]


def _method(contract: Contract, spec: GrpcRequestFile) -> Method:
    key = spec.operation_key
    if key not in contract.operations:
        raise UsageError(
            "operation-gone",
            f"The contract has no method '{key}'."
            + (near_names(key, contract.operations) or " Import it again with --update."),
        )
    return Method.of(contract.operations[key])


def _encoded(codec: Codec, method: Method, text: str) -> list[bytes]:
    try:
        value = jsontext.parse(text)
        values = value if method.streams_in and isinstance(value, list) else [value]
        return [codec.encode(method.input, item) for item in values]
    except (UsageError, MismatchError) as error:
        raise UsageError(
            "invalid-input", f"The message is not a {method.input}, so nothing was sent: {error}"
        ) from None


def _decoded(codec: Codec, method: Method, answer: CallResult, notes: set[str]) -> Json:
    try:
        values = [codec.decode(method.output, content, notes) for content in answer.messages]
    except MismatchError as error:
        raise SendError(
            "invalid-response",
            f"The response is not a {method.output}: {error}. "
            "Import the server's current contract with --update.",
        ) from None
    return values if method.streams_out else next(iter(values), UNSET)


def _fault(codec: Codec, answer: CallResult, notes: set[str]) -> JsonObject | None:
    if answer.code == StatusCode.OK:
        return None
    fault: JsonObject = {"code": answer.code.name, "reason": answer.reason}
    if isinstance(rich := dict(answer.metadata).get("grpc-status-details-bin"), bytes):
        with suppress(MismatchError):  # The header still holds it.
            fault["detail"] = codec.decode("google.rpc.Status", rich, notes).get("details", [])
    return fault
