"""How the page edits a SOAP request: as its envelope, or as the arguments that `call` takes."""

from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.request import Form
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_soap.binding import Binding
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.messages import Content, read_message
from wirebench_soap.codec.reader import Reader
from wirebench_soap.xsd.catalog import Catalog


def read_arguments(contract: Contract, operation: Operation, envelope: str) -> JsonObject:
    payload, catalog = Binding.of(contract, operation).request, Catalog.of(contract)
    content = Content.of(Envelope.of(Message.of_text(envelope)), payload, catalog)
    return read_message(content, payload, Reader(catalog, encoded=payload.encoded, is_valid=False))


FORM = Form(kind="soap", read_arguments=read_arguments)
