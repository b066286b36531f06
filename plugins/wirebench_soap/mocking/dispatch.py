"""Tells which operation an envelope is for."""

from urllib.parse import unquote

from msgspec import Struct

from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox.media import media_type
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_soap.binding import Binding, Payload
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.model import Element, leaves

_ACTION = "addressing}Action"


class Candidate(Struct, frozen=True):
    operation: Operation
    binding: Binding
    tag: str
    """Of the Body's first element; empty if there is none, or any may stand there."""

    def answers_to(self, action: str) -> bool:
        return action in (unquote(self.binding.action), self.binding.addressing_action)


class Dispatcher:
    """The Body's element decides. The action helps only where that leaves a doubt."""

    def __init__(self, contract: Contract, operations: list[Operation]) -> None:
        self.candidates: list[Candidate] = []
        self.by_element: dict[str, list[Candidate]] = {}
        for operation in operations:
            binding = Binding.of(contract, operation)
            tag = _first_tag(binding.request, Catalog.of(contract))
            candidate = Candidate(operation, binding, tag)
            self.candidates.append(candidate)
            self.by_element.setdefault(local_name(tag), []).append(candidate)

    def find(self, envelope: Envelope, action: str) -> Candidate | None:
        tag = "" if (first := envelope.first) is None else str(first.tag)
        # By the local name, so that a wrong namespace is reported as just that.
        candidates = self.by_element.get(local_name(tag)) or [
            candidate for candidate in self.candidates if action and candidate.answers_to(action)
        ]
        return max(
            candidates,
            key=lambda candidate: (
                candidate.tag == tag,
                candidate.binding.version == envelope.version.number,
                candidate.answers_to(action),
            ),
            default=None,
        )


def action_of(message: Message, envelope: Envelope) -> str:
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
