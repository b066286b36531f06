"""Where a request goes, with which auth, and what else a send of it would read."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct, structs

from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth, Inherit, secret_fields
from wirebench_core.model.files import Transport
from wirebench_core.model.send import Send
from wirebench_soap.binding import Binding, Port
from wirebench_soap.files import Endpoint, SoapInterface, SoapRequest
from wirebench_soap.security.configurations import Incoming, Outgoing, find


class Destination(Struct, frozen=True):
    url: str
    """Not yet expanded."""
    auth: Auth | None = None
    """None leaves it to the request and its interface."""
    transport: Transport | None = None
    endpoint_id: str | None = None


def destination_of(send: Send, spec: SoapRequest, interface: SoapInterface) -> Destination:
    """An endpoint's own auth and trust never follow a request to some other address."""
    if url := send.endpoint or spec.endpoint_url:
        return Destination(url, endpoint_id=spec.endpoint_id or interface.default_endpoint_id)
    endpoint = _endpoint(send, spec, interface)
    transport = None
    if endpoint.trust_invalid:
        transport = structs.replace(spec.transport, trust_invalid=True)
    return Destination(endpoint.url, _auth(endpoint, spec.auth), transport, endpoint.id)


def binding_of(send: Send) -> Binding | None:
    """For a saved request this reads the contract, which a plain send has no need of."""
    if send.call:
        return Binding.of(*send.call)
    contract = send.contract
    operation = contract and contract.operations.get(send.request.operation_key or "")
    return Binding.of(contract, operation) if contract and operation else None


def require_http(url: str) -> None:
    if not url.startswith("http") and (scheme := Port("", "", url).transport):
        raise RefusedError(
            "unsupported-feature",
            f"This would travel over {scheme}, and only HTTP is supported. Use the operation of "
            "an HTTP binding (see `wirebench operations`), or an endpoint with an HTTP address.",
        )


def _endpoint(send: Send, spec: SoapRequest, interface: SoapInterface) -> Endpoint:
    by_id = {endpoint.id: endpoint for endpoint in interface.endpoints}
    if spec.endpoint_id in by_id:
        return by_id[spec.endpoint_id]
    if spec.endpoint_id and send.call:
        # Another program gave this project's endpoints their ids.
        for port in Binding.of(*send.call).ports:
            for endpoint in interface.endpoints:
                if endpoint.url == port.url or endpoint.name == port.name:
                    return endpoint
    if interface.default_endpoint_id in by_id:
        return by_id[interface.default_endpoint_id]
    if interface.endpoints:
        return interface.endpoints[0]
    slug = send.request.container.slug
    raise RefusedError(
        "no-endpoint",
        f"{send.request.container.name} has no address. Give it one with: "
        f"wirebench env set NAME --endpoint '{slug}=URL'",
    )


def _auth(endpoint: Endpoint, own: Auth | None) -> Auth | None:
    shared = endpoint.auth
    if shared is None or isinstance(shared, Inherit):
        return None
    if endpoint.auth_mode == "override" or own is None or isinstance(own, Inherit):
        return shared
    if type(own) is not type(shared):
        return own
    given = {name: value for name, value in structs.asdict(own).items() if value not in (None, "")}
    # A secret's two keys come from one side, or the endpoint's could beat the request's.
    for secret in secret_fields(own):
        given |= {key: getattr(own, key) for key in secret.fields if hasattr(own, key)}
    return structs.replace(shared, **given)


def settings_of(send: Send[SoapRequest, SoapInterface], spec: SoapRequest) -> Iterator[object]:
    interface = send.request.container.spec
    yield send.sibling(spec.body_file(send.request.slug))
    yield interface.wsa
    yield interface.soap_headers
    auth = None
    # Without an address, a request still has its secrets.
    with suppress(RefusedError):
        destination = destination_of(send, spec, interface)
        auth = destination.auth
        yield destination.url
    yield auth or send.request.auth
    if outgoing := spec.outgoing_ref(interface):
        yield find(send, Outgoing, outgoing)
    if incoming := spec.incoming_ref(interface):
        yield find(send, Incoming, incoming)
