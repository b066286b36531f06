"""The server's side of a WSDL, for `wirebench mock`: its operations, and its own documents."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Literal
from urllib.parse import unquote

from lxml import etree
from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.console import printable
from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.contract import Contract, Document, Operation, Source
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.findings import Problem
from wirebench_core.model.mocking import Call, Incoming, Links, Reply, sentence
from wirebench_core.model.request import Request
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.media import Format, media_type
from wirebench_core.toolbox.xmlnames import local_name, qualified
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.attachments.incoming import unpack
from wirebench_soap.binding import Binding, Payload
from wirebench_soap.checking.validation import validate
from wirebench_soap.checking.violations import UNDECLARED
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.faults import write_fault
from wirebench_soap.codec.messages import write_message
from wirebench_soap.drafting import draft
from wirebench_soap.sampling import keeping_identities
from wirebench_soap.versions import VERSIONS, Number
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Element, leaves

_ACTION = "addressing}Action"
_FAULT_PROBLEMS = 8
_ACCEPTED = 202
_SENDER_FAULT = {"1.1": 500, "1.2": 400}
_ROOT_QUERY = "wsdl"
_PORT = qualified(names.WSDL, "port")


class Candidate(Struct, frozen=True):
    operation: Operation
    binding: Binding
    tag: str
    """Of the Body's first element; empty if there is none, or any may stand there."""

    def answers_to(self, action: str) -> bool:
        return action in (unquote(self.binding.action), self.binding.addressing_action)


def _action_of(message: Message, envelope: Envelope) -> str:
    """From the header of either SOAP version, or else from WS-Addressing; empty if none."""
    parameters = media_type(message.content_type).parameters
    given = message.header("soapaction") or parameters.get("action")
    addressed = (node.text for node in envelope.headers if str(node.tag).endswith(_ACTION))
    return unquote((given or "").strip('" ')) or (next(addressed, None) or "").strip()


def _first_tag(payload: Payload, catalog: Catalog) -> str:
    if payload.wrapper:
        return payload.wrapper
    parts = catalog.structure(payload.parts).content
    first = payload.sole or (parts and next(leaves(parts), None))
    return first.tag if isinstance(first, Element) else ""


class SoapService:
    def __init__(self, contract: Contract, source: Source, binding_name: str | None) -> None:
        self._contract = contract
        self._served: dict[str, Candidate] = {}
        self._by_element: dict[str, list[Candidate]] = {}
        for operation in _operations(contract, binding_name):
            binding = Binding.of(contract, operation)
            tag = _first_tag(binding.request, Catalog.of(contract))
            served = self._served[operation.key] = Candidate(operation, binding, tag)
            self._by_element.setdefault(local_name(tag), []).append(served)
        self._sample = cache(self._make_sample)
        self._published = cache(lambda url: _published(source, url))

    def serves(self, key: str) -> bool:
        return key in self._served

    def route(self, request: Incoming) -> Call | Reply:
        if request.method != "POST":
            return self._document(request)
        message = request.message
        try:
            if media_type(message.content_type).name == "multipart/related":
                message = unpack(message, inline_all=True)[0]
            envelope = Envelope.of(message)
        except UsageError as error:
            is_new = media_type(message.content_type).name == VERSIONS["1.2"].media_type
            return self._fault("1.2" if is_new else "1.1", f"This is not SOAP. {error.message}")
        tag = "" if envelope.first is None else str(envelope.first.tag)
        action, element = _action_of(request.message, envelope), local_name(tag)

        def fit(served: Candidate) -> tuple[bool, ...]:
            has_version = served.binding.version == envelope.version.number
            return served.tag == tag, has_version, served.answers_to(action)

        # The Body's element decides, and the action helps only where that leaves a doubt. The
        # local name is enough, so that a wrong namespace is reported as just that.
        by_action = (one for one in self._served.values() if action and one.answers_to(action))
        if found := max(self._by_element.get(element) or by_action, key=fit, default=None):
            return Call(found.operation, request, message)
        hint = near_names(element, self._by_element)
        held = f"the element '{element}'" if element else "an empty Body"
        return self._fault(envelope.version.number, f"No operation takes {held}.{hint}")

    def problems(self, call: Call) -> Sequence[Problem]:
        found = validate(self._contract, call.operation, call.message, "request").problems
        problems = [problem for problem in found if problem.code != UNDECLARED]
        served = self._served[call.operation.key]
        action = _action_of(call.request.message, Envelope.of(call.message))
        if action and served.binding.action and not served.answers_to(action):
            message = f"The action is '{action}', but the binding says '{served.binding.action}'."
            return (Problem(severity="error", code="action", message=message), *problems)
        return problems

    def refusal(self, call: Call, problems: Sequence[Problem]) -> Reply:
        causes = " ".join(map(sentence, problems[:_FAULT_PROBLEMS]))
        reason = f"The request does not fit {call.operation.name}. {causes}"
        return self._fault(Envelope.of(call.message).version.number, reason)

    def sample(self, call: Call) -> Reply:
        return self._sample(call.operation.key)

    def content_type(self, operation: Operation, body: Format) -> str:
        if body != "xml":
            return "application/json" if body == "json" else "text/plain"
        version = VERSIONS[Binding.of(self._contract, operation).version]
        return f"{version.media_type}; charset=utf-8"

    def status(self, operation: Operation, response: Message) -> int:
        if envelope := Envelope.within(response):
            return 200 if envelope.fault is None else 500
        return 200 if response.body else _ACCEPTED

    def required_headers(self, operation: Operation, status: int) -> Headers:
        return ()

    def request(self, operation: Operation, arguments: JsonObject) -> Incoming:
        shown = draft(self._contract, operation, arguments, "call").shown
        message = Message(shown["body"].encode(), [*shown["headers"].items()])
        return Incoming("POST", "/", "", message)

    def saved(self, request: Request, sibling: Callable[[str], str | None]) -> Call | None:
        served = self._served.get(request.operation_key or "")
        if served is None:
            return None
        message = Message.of_text(sibling(f"{request.slug}.xml") or "")
        return Call(served.operation, Incoming("POST", "/", "", message), message)

    def _document(self, request: Incoming) -> Reply:
        query = _ROOT_QUERY if request.path.endswith(".wsdl") else request.query.lower()
        if request.method in ("GET", "HEAD"):
            url = request.base_url + "/" * (request.base_url.count("/") == 2)
            if document := self._published(url).get(query.removesuffix("=")):
                return document
        message = f"POST an envelope here, or GET the contract at {request.base_url}?wsdl"
        return Reply.error(405, "method-not-allowed", message, [("Allow", "POST")])

    def _make_sample(self, key: str) -> Reply:
        """XML Schema forbids more than its JSON form can, so a full sample may have to shrink."""
        served = self._served[key]
        payload = served.binding.response
        if payload is None:
            return Reply(_ACCEPTED)
        with suppress(UsageError):
            full = self._envelope(served, payload, "all")
            message = Message(full.body, full.headers)
            if not validate(self._contract, served.operation, message, "response").problems:
                return full
        return self._envelope(served, payload, "required")

    def _envelope(
        self, served: Candidate, payload: Payload, optional: Literal["required", "all"]
    ) -> Reply:
        contract, version = self._contract, served.binding.version
        value = sample(served.operation.outputs["result"], contract.definitions, optional=optional)
        catalog = Catalog.of(contract)
        value = keeping_identities(catalog, VERSIONS[version], payload, value)
        text = write_message(catalog, VERSIONS[version], payload, value)
        return _reply(200, version, text)

    def _fault(self, version: Number, reason: str) -> Reply:
        """A fault is in the client's version, so that the client can read it."""
        binding = replace(next(iter(self._served.values())).binding, version=version)
        catalog = Catalog.of(self._contract)
        text = write_fault(catalog, binding, printable(reason), {}, blames_sender=True)
        return _reply(_SENDER_FAULT[version], version, text)


def _reply(status: int, version: Number, envelope: str) -> Reply:
    return Reply(status, [*VERSIONS[version].headers(None, "utf-8").items()], envelope.encode())


def _operations(contract: Contract, binding_name: str | None) -> list[Operation]:
    by_binding: dict[str, list[Operation]] = {}
    for operation in contract.operations.values():
        by_binding.setdefault(operation.listing["binding"], []).append(operation)
    if binding_name is None:
        return list(contract.operations.values())
    if (wanted := local_name(binding_name)) not in by_binding:
        known = ", ".join(by_binding)
        message = f"{contract.name} has no binding '{wanted}'. Name one of: {known}."
        raise UsageError("binding-not-found", message)
    return by_binding[wanted]


def _published(source: Source, url: str) -> dict[str, Reply]:
    """Each document, by the query that asks for it."""
    links = Links(source)
    replies = {}
    for number, document in enumerate(links.documents):
        try:
            root = xmltext.parse(document.content)
        except UsageError:
            continue
        _relink(root, document, links, url)
        for port in root.iter(_PORT):
            for address in port.iterchildren("{*}address"):
                address.set("location", url)
            for address in port.iterfind("{*}EndpointReference/{*}Address"):
                address.text = url
        content = etree.tostring(root, encoding="utf-8", xml_declaration=True)
        replies[_query(number)] = _reply(200, "1.1", content.decode())
    return replies


def _relink(root: Node, document: Document, links: Links, url: str) -> None:
    for node in root.iter("{*}import", "{*}include", "{*}redefine"):
        key = "schemaLocation" if "schemaLocation" in node.attrib else "location"
        reference = node.get(key, "").strip().partition("#")[0]
        if reference and (number := links.number(reference, document)) is not None:
            node.set(key, f"{url}?{_query(number)}")


def _query(number: int) -> str:
    return f"document={number}" if number else _ROOT_QUERY
