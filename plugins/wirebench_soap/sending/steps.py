"""The steps of one send."""

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import HttpRequest
from wirebench_soap import wrapping
from wirebench_soap.checking.validation import request_problems
from wirebench_soap.files import SoapInterface, SoapRequest
from wirebench_soap.sending.destination import destination_of
from wirebench_soap.sending.incoming import read_outcome
from wirebench_soap.sending.outgoing import envelope_of, headers_of

_NO_DUMP = (
    "dumpFile is not written, since it would hold unmasked secrets. History has the response."
)


def send_request(send: Send[SoapRequest, SoapInterface]) -> Exchange:
    spec, interface = send.request.spec, send.request.container.spec
    destination = destination_of(send, spec, interface)
    url = send.setting(destination.url, "url")
    headers = headers_of(send, spec)
    envelope = envelope_of(send, spec, headers)
    # The XSD has the last word: it knows what JSON Schema cannot say, such as a date's form.
    if send.call and (problems := request_problems(*send.call, envelope)):
        raise UsageError(
            "invalid-input",
            f"The arguments do not fit the contract's XML Schema. {' '.join(problems)} "
            "The describe tool and 'call --schema' show the whole schema.",
        )

    wrapped = wrapping.wrap(send, envelope, url)
    others = [(name, value) for name, value in headers if name.lower() != "content-type"]
    headers = [("Content-Type", wrapped.wire.content_type), *others]
    request = HttpRequest("POST", url, headers, wrapped.wire.body)
    response = send.http(request, destination.auth, destination.transport)
    packed = Message(response.body, response.headers)
    received, attachments, security_notes = wrapped.unwrap(packed, response.status)

    outcome = read_outcome(received, response.status, send.call)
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
        fault=outcome.fault,
        result=outcome.result,
        notes=(*notes, _NO_DUMP) if spec.properties.dump_file else notes,
        attachments=attachments,
    )
