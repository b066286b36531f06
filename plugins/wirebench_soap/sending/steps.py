"""The steps of one send, with what happens to an envelope on the way to the wire and back.

A plain send passes through untouched, and imports none of the parts that do this work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.exchange import Attachment, Exchange, Message
from wirebench_core.model.send import Send
from wirebench_core.toolbox import media, xmltext
from wirebench_core.toolbox.http import HttpRequest
from wirebench_soap.checking.validation import request_problems
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.files import Addressing, SoapInterface, SoapRequest
from wirebench_soap.security.configurations import SAML_KINDS
from wirebench_soap.security.protection import Protection
from wirebench_soap.sending.destination import Destination, binding_of, destination_of, require_http
from wirebench_soap.sending.incoming import empty_outcome, is_crash, read_outcome
from wirebench_soap.sending.outgoing import envelope_of, headers_of, own_tree

if TYPE_CHECKING:
    from wirebench_soap.security.incoming import Inspector

_NO_DUMP = (
    "dumpFile is not written, since it would hold unmasked secrets. History has the response."
)


def send_request(send: Send[SoapRequest, SoapInterface]) -> Exchange:
    spec, interface = send.request.spec, send.request.container.spec
    destination = destination_of(send, spec, interface)
    url = send.setting(destination.url, "url")
    require_http(url)
    headers = headers_of(send, spec)
    envelope = envelope_of(send, spec, headers)
    # The XSD has the last word: it knows what JSON Schema cannot say, such as a date's form.
    if send.call and send.checks_arguments and (problems := request_problems(*send.call, envelope)):
        raise UsageError(
            "invalid-input",
            f"The arguments do not fit the contract's XML Schema. {' '.join(problems)} "
            "The describe tool and 'call --schema' show the whole schema.",
        )

    wrapped = _wrap(send, envelope, url, _policy(send, destination, envelope))
    others = [(name, value) for name, value in headers if name.lower() != "content-type"]
    headers = [("Content-Type", wrapped.wire.content_type), *others]
    request = HttpRequest("POST", url, headers, wrapped.wire.body)
    response = send.http(request, destination.auth, destination.transport)
    packed = Message(response.body, response.headers)
    received, attachments, security_notes = wrapped.unwrap(packed, response.status)

    if received.body.strip():
        outcome = read_outcome(received, response.status, send.call)
    else:
        outcome = empty_outcome(send, response.status)
    notes = (*response.notes, *security_notes, *outcome.notes)
    return Exchange(
        method="POST",
        url=response.url,
        request=Message(wrapped.envelope.body, response.sent_headers, envelope.content_type),
        response=received,
        status=response.status,
        status_text=response.reason,
        duration_ms=response.duration_ms,
        ok=outcome.ok,
        broken=not outcome.ok,
        crashed=bool(outcome.fault and is_crash(send, outcome.fault)),
        wrapper_names=("Envelope", "Header", "Body"),
        fault=outcome.fault,
        result=outcome.result,
        notes=(*notes, _NO_DUMP) if spec.properties.dump_file else notes,
        attachments=attachments,
    )


class _Wrapped(Struct, frozen=True):
    envelope: Message
    """With its added headers, as History keeps it."""
    wire: Message
    inspector: "Inspector | None"
    inline_all: bool

    def unwrap(
        self, response: Message, status: int
    ) -> tuple[Message, tuple[Attachment, ...], tuple[str, ...]]:
        """The envelope of a response, its attachments, and notes on its security."""
        if not (response.body and response.content_type.lower().startswith("multipart/")):
            envelope, notes = self._inspected(response, status)
            return envelope, (), notes
        from wirebench_soap.attachments.incoming import as_attachments, unpack, with_digests

        envelope, parts, beside = unpack(response, inline_all=self.inline_all)
        envelope, notes = self._inspected(envelope, status)
        return with_digests(envelope, beside), as_attachments(parts), notes

    def _inspected(self, envelope: Message, status: int) -> tuple[Message, tuple[str, ...]]:
        return self.inspector.inspect(envelope, status) if self.inspector else (envelope, ())


def _policy(
    send: Send[SoapRequest, SoapInterface], destination: Destination, envelope: Message
) -> tuple[Protection, ...]:
    """The alternatives to choose from. A Security header that someone wrote is left to them."""
    request, interface = send.request.spec, send.request.container.spec
    binding = binding_of(send) if request.follows_policy(interface) else None
    if binding is None:
        return ()
    parsed = None if request.outgoing_ref(interface) else Envelope.within(envelope)
    if parsed and parsed.root.find("{*}Header/{*}Security") is not None:
        return ()
    return binding.port_demands.get(destination.endpoint_id or "", binding.demands).security


def _wrap(
    send: Send[SoapRequest, SoapInterface],
    envelope: Message,
    url: str,
    policy: tuple[Protection, ...],
) -> _Wrapped:
    request, interface = send.request.spec, send.request.container.spec
    properties = request.properties
    refs = (request.outgoing_ref(interface), request.incoming_ref(interface))
    plan = inspector = None
    if policy or any(refs) or properties.wss_password_type or properties.wss_time_to_live:
        from wirebench_soap.security.plan import plan_of

        plan = plan_of(send, policy, url)
    if plan and plan.incoming:
        from wirebench_soap.security.incoming import Inspector

        inspector = Inspector(send, plan.incoming, plan.policy)
    entries = plan.outgoing.entries if plan else ()
    wsa = _addressing(send, request, interface)
    mtom = properties.enable_mtom or properties.force_mtom or interface.enable_mtom
    packed = bool(mtom or request.attachments or properties.enable_inline_files)
    wire = envelope
    if wsa.enabled or entries or packed:
        from wirebench_soap.attachments.outgoing import Package
        from wirebench_soap.security.addressing import add_addressing
        from wirebench_soap.security.outgoing import secure

        why = "Headers and attachments need a well-formed envelope."
        root, package = own_tree(envelope.text or envelope.body, why), Package(mtom)
        if plan and any(entry.kind in SAML_KINDS for entry in entries):
            from wirebench_soap.security.tokens import with_saml_tokens

            with _as_xml():
                root = with_saml_tokens(send, root, plan.outgoing, url)
        if packed:
            package.fill(send, root, request)
        with _as_xml():
            if wsa.enabled:
                add_addressing(send, root, wsa, url)
            if plan:
                last = plan.policy.timestamp_last
                signatures = secure(send, root, plan.outgoing, timestamp_last=last)
                if inspector:
                    inspector.sent_signatures = signatures
        package.take_out(root)
        charset = media.media_type(envelope.content_type).parameters.get("charset", "UTF-8")
        text = f'<?xml version="1.0" encoding="{charset}"?>\n{xmltext.dump(root)}'
        body = text.encode(media.codec_of(charset), "xmlcharrefreplace")
        envelope = Message(body, envelope.headers, envelope.content_type)
        wire = package.pack(envelope, properties)
    if inspector:
        inspector.awaits_reply = _awaits_reply(send, envelope)
    # A signature covers the bytes of each XOP part, as base64 in its element.
    expands = properties.inline_response_attachments or properties.expand_mtom_attachments
    return _Wrapped(envelope, wire, inspector, expands or inspector is not None)


def _awaits_reply(send: Send, envelope: Message) -> bool:
    """A two-way operation does, unless WS-Addressing sends its reply to another address."""
    binding = binding_of(send)
    if binding is None or binding.response is None:
        return False
    parsed = Envelope.within(envelope)
    address = parsed.root.findtext("{*}Header/{*}ReplyTo/{*}Address", "") if parsed else ""
    return not address.strip() or address.strip().endswith("/anonymous")


@contextmanager
def _as_xml() -> Iterator[None]:
    try:
        yield
    except ValueError:
        raise RefusedError(
            "invalid-header",
            "A user name, password or address for a SOAP header holds a character that XML "
            "cannot carry. Remove it.",
        ) from None


def _addressing(send: Send, request: SoapRequest, interface: SoapInterface) -> Addressing:
    """A request's keys beat its interface's, except for a call, whose keys only the WSDL chose."""
    weaker, stronger = interface.wsa, request.wsa
    if weaker is None or stronger is None:
        return weaker or stronger or Addressing()
    if send.call:
        weaker, stronger = stronger, weaker
    chosen = {key: value for key, value in structs.asdict(stronger).items() if value is not None}
    return structs.replace(weaker, **chosen)
