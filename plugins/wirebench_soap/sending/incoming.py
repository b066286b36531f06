"""Say what a response is, by its body: a result, a fault, or not SOAP at all."""

import re

from msgspec import UNSET, Struct

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.send import Send
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.binding import Binding
from wirebench_soap.checking.validation import Check
from wirebench_soap.codec import faults
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.messages import NIL, Content, read_message
from wirebench_soap.codec.reader import Reader
from wirebench_soap.sending.destination import binding_of
from wirebench_soap.xsd.catalog import Catalog

_WITHOUT_ANSWER = (202, 204)
_NAMES_SHOWN = 5
_OF_THE_SERVER = re.compile(r"(?:\S*:)?(?:Server|Receiver)\b")
_SUFFIX = re.compile("(?<=.)(?:Fault|Error|Exception)$")

Call = tuple[Contract, Operation]


class Outcome(Struct, frozen=True):
    ok: bool
    fault: JsonObject | None = None
    result: Json = UNSET
    notes: tuple[str, ...] = ()


def empty_outcome(send: Send, status: int) -> Outcome:
    """A response with no body is a failure if the contract promises one."""
    binding = None if status in _WITHOUT_ANSWER else binding_of(send)
    if binding and binding.response:
        return Outcome(False, notes=("The response has no body.",))
    return Outcome(200 <= status < 300)


def read_outcome(message: Message, status: int, call: Call | None) -> Outcome:
    succeeded = 200 <= status < 300
    try:
        envelope = Envelope.of(message)
    except UsageError as error:
        is_accepted = status in _WITHOUT_ANSWER and not _is_web_page(message)
        return Outcome(is_accepted, notes=(f"The response is not SOAP. {_cause(message, error)}",))
    if (fault := envelope.fault) is not None:
        return _fault(fault, call)
    if call is None or Binding.of(*call).response is None:
        return Outcome(succeeded)
    try:
        result, notes = _result(message, envelope, call)
    except UsageError as error:
        return Outcome(succeeded, notes=(f"The response is not turned into JSON. {error.message}",))
    return Outcome(succeeded, result=result, notes=notes)


def is_crash(send: Send, fault: JsonObject) -> bool:
    """Whether a fault blames the server, and names none of the operation's declared faults."""
    codes = " ".join([fault["code"], *fault.get("subcodes", ())])
    if not _OF_THE_SERVER.match(codes):
        return False
    contract, detail = send.contract, fault.get("detail")
    operation = contract and contract.operations.get(send.request.operation_key or "")
    named = {*(detail if isinstance(detail, dict) else ()), *re.split(r"\W", codes)}
    # Some servers name a declared fault only in its code, as in `Server.OutOfStock`.
    names = (key.removeprefix("fault:") for key in (operation.outputs if operation else ()))
    return not any({name, _SUFFIX.sub("", name)} & named for name in names)


def _cause(message: Message, error: UsageError) -> str:
    if message.text is None:
        return "It is binary, or not in the encoding that it claims."
    if _is_web_page(message):
        return "It is a web page, such as a login or an error page. Check the address and the auth."
    return error.message


def _is_web_page(message: Message) -> bool:
    return "<html" in (message.text or "")[:1000].lower()


def _fault(node: Node, call: Call | None) -> Outcome:
    fault = faults.summary(node)
    detail = faults.detail_of(node)
    if detail is None:
        return Outcome(False, fault)
    binding, catalog = (Binding.of(*call), Catalog.of(call[0])) if call else (None, Catalog({}))
    try:
        value = faults.read_detail(detail, binding, catalog)
    except UsageError as error:
        return Outcome(False, fault, notes=(f"The fault's detail is left out. {error.message}",))
    return Outcome(False, {**fault, "detail": value} if value else fault)


def _result(message: Message, envelope: Envelope, call: Call) -> tuple[Json, tuple[str, ...]]:
    contract = call[0]
    binding = Binding.of(*call)
    payload = binding.response
    assert payload is not None
    catalog = Catalog.of(contract)
    content = Content.of(envelope, payload, catalog)
    notes = []
    if len(message.body) <= limits.MESSAGE_BYTES:
        check = Check(contract, binding, envelope)
        check.content(payload, content)
        notes += [
            f"The response departs from the contract. {problem}"
            for problem in check.first_problems()
        ]
    else:
        notes.append("The response is too large to check against the contract.")
    reader = Reader(catalog, encoded=payload.encoded, is_valid=not notes)
    result = read_message(content, payload, reader)
    if reader.undeclared:
        listed = ", ".join(list(reader.undeclared)[:_NAMES_SHOWN])
        notes.append(f"What the contract does not declare is read generically: {listed}.")
    return None if result == NIL else result, tuple(notes)
