"""What a send would read besides the request's own keys, found without sending."""

from collections.abc import Iterator
from contextlib import suppress

from wirebench_core.errors import RefusedError
from wirebench_core.model.send import Send
from wirebench_soap.files import SoapInterface, SoapRequest
from wirebench_soap.security.configurations import Incoming, Outgoing, find
from wirebench_soap.sending.destination import destination_of


def settings_of(send: Send[SoapRequest, SoapInterface], spec: SoapRequest) -> Iterator[object]:
    interface = send.request.container.spec
    yield send.sibling(spec.body_file(send.request.slug))
    yield interface.wsa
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
