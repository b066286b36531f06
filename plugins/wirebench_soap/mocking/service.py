"""A WSDL as a mock's `Service`, which checks each request against its operation."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import filterfalse
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.contract import Contract, Operation, Source
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.findings import Problem, Validation
from wirebench_core.model.mocking import (
    Access,
    Call,
    Given,
    Incoming,
    Reply,
    Sample,
    sentence,
)
from wirebench_core.model.request import Request
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.media import Format, media_type
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_soap.attachments.incoming import unpack
from wirebench_soap.binding import Binding, Payload
from wirebench_soap.checking.validation import validate
from wirebench_soap.checking.violations import UNDECLARED
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.messages import Content, read_message
from wirebench_soap.codec.reader import Reader
from wirebench_soap.drafting import draft
from wirebench_soap.mocking.addressing import addressed
from wirebench_soap.mocking.documents import ROOT_QUERY, published
from wirebench_soap.mocking.replies import ACCEPTED, Replies
from wirebench_soap.mocking.resources import accesses
from wirebench_soap.versions import VERSIONS, Number
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.content import HEADERS
from wirebench_soap.xsd.model import Element, leaves

_ACTION = "addressing}Action"
_FAULT_PROBLEMS = 8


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
        self._replies = cache(lambda key: Replies(contract, self._served[key].operation))
        self._accesses = cache(
            lambda: accesses([one.operation for one in self._served.values()], contract.definitions)
        )
        self._published = cache(lambda url: published(source, url))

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
        if found := self._by_element.get(element) or list(by_action):
            best = max(map(fit, found))
            calls = [Call(one.operation, request, message) for one in found if fit(one) == best]
            # Overloads differ only in their parts, so the first that the request fits answers.
            return next(filterfalse(self.problems, calls if len(calls) > 1 else ()), calls[0])
        hint = near_names(element, self._by_element)
        held = f"the element '{element}'" if element else "an empty Body"
        fault = self._fault(envelope.version.number, f"No operation takes {held}.{hint}")
        return addressed(fault, envelope, None)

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
        replies: Replies = self._replies(call.operation.key)
        asked = call.request.preferences
        if asked.fault is not None:
            return replies.asked_fault(asked.fault, asked.code)
        if asked.code and asked.code >= 400:
            version = Envelope.of(call.message).version.number
            return replies.fault(version, f"The request asked for {asked.code}.", asked.code)
        return replace(replies.usual[0], status=asked.code) if asked.code else replies.usual[0]

    def given(self, call: Call) -> Given:
        payload = self._served[call.operation.key].binding.request
        catalog = Catalog.of(self._contract)
        try:
            content = Content.of(Envelope.of(call.message), payload, catalog)
            value = read_message(content, payload, Reader(catalog, encoded=payload.encoded))
        except UsageError:
            return Given()
        value.pop(HEADERS, None)
        access = self.access(call)
        return Given(value, key_name=access.key_name if access else "")

    def data(self, call: Call) -> Sample | None:
        asked = call.request.preferences
        replies: Replies = self._replies(call.operation.key)
        return replies.usual[1] if asked.fault is None and asked.code in (None, 200) else None

    def access(self, call: Call) -> Access | None:
        return self._accesses().get(call.operation.key)

    def failure(self, call: Call, status: int, message: str) -> Reply:
        replies: Replies = self._replies(call.operation.key)
        return replies.failure(status, message)

    def finished(self, call: Call, reply: Reply) -> Reply:
        binding = self._served[call.operation.key].binding
        return addressed(reply, Envelope.of(call.message), binding)

    def check(self, operation: Operation, reply: Reply) -> Validation:
        message, binding = Message(reply.body, reply.headers), Binding.of(self._contract, operation)
        if media_type(message.content_type).name == "multipart/related":
            message = unpack(message, inline_all=True)[0]
            wanted = media_type(message.content_type).name
        else:
            wanted = VERSIONS[binding.version].media_type
        found = validate(self._contract, operation, message, "response")
        problems = [problem for problem in found.problems if problem.code != UNDECLARED]
        if envelope := Envelope.within(message):
            if (envelope.fault is None) != (reply.status < 300):
                held = "a result, which needs 200" if envelope.fault is None else "a fault"
                text = f"The status is {reply.status}, but the Body holds {held}."
                problems.append(Problem(severity="error", code="status", message=text))
            if (name := media_type(message.content_type).name) != wanted:
                text = f"The body is {name}, but SOAP {binding.version} is {wanted}."
                problems.append(Problem(severity="error", code="media-type", message=text))
        return replace(found, problems=tuple(problems))

    def content_type(self, operation: Operation, body: Format) -> str:
        if body != "xml":
            return "application/json" if body == "json" else "text/plain"
        version = VERSIONS[Binding.of(self._contract, operation).version]
        return f"{version.media_type}; charset=utf-8"

    def status(self, operation: Operation, response: Message) -> int:
        if envelope := Envelope.within(response):
            return 200 if envelope.fault is None else 500
        return 200 if response.body else ACCEPTED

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
        query = ROOT_QUERY if request.path.endswith(".wsdl") else request.query.lower()
        if request.method in ("GET", "HEAD"):
            url = request.base_url + "/" * (request.base_url.count("/") == 2)
            if document := self._published(url).get(query.removesuffix("=")):
                return document
        message = f"POST an envelope here, or GET the contract at {request.base_url}?wsdl"
        return Reply.error(405, "method-not-allowed", message, [("Allow", "POST")])

    def _fault(self, version: Number, reason: str) -> Reply:
        replies: Replies = self._replies(next(iter(self._served)))
        return replies.fault(version, reason)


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
