"""How one operation travels: what its `Operation.wire` holds."""

import re

import msgspec
from msgspec import Struct

from wirebench_core.model.contract import Contract, Operation
from wirebench_soap.security.protection import Protection
from wirebench_soap.versions import Number
from wirebench_soap.xsd.model import Element

PARTS = "parts/"
"""The start of the name of a type that is made up to hold a message's parts."""


class Port(Struct, frozen=True):
    id: str
    name: str
    url: str

    @property
    def transport(self) -> str:
        """The address's scheme, if it has one that is not HTTP's."""
        scheme = re.match(r"(?i)(?!https?:|localhost:)([a-z][a-z0-9.+-]*):(?!\d)", self.url)
        return scheme[1] if scheme else ""


class MimePart(Struct, frozen=True):
    """A part of a message that travels beside the envelope."""

    name: str
    content_type: str


class Demands(Struct, frozen=True, omit_defaults=True):
    """What a binding's policies ask of a client."""

    addressing: str | None = None
    """The version of WS-Addressing."""
    mtom: bool = False
    security: tuple[Protection, ...] = ()
    """The alternatives that are supported; or else those that are not."""


class Payload(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One direction of an operation."""

    parts: str
    """The name of a type whose elements are the message's parts."""
    wrapper: str | None = None
    """In rpc style, the element that holds the parts. Otherwise the Body holds them."""
    sole: Element | None = None
    """The only part, if its children are the arguments."""
    encoding: str | None = None
    """The namespace of its SOAP encoding; None if it is literal."""
    headers: tuple[Element, ...] = ()
    attachments: tuple[MimePart, ...] = ()

    @property
    def encoded(self) -> bool:
        return self.encoding is not None

    @property
    def root(self) -> Element:
        """What holds the arguments. It has no tag if that is the Body itself."""
        return self.sole or Element(self.wrapper or "", "", self.parts)


class DeclaredFault(Struct, frozen=True):
    name: str
    tag: str
    """Of the element in its detail; empty if it has none."""
    action: str
    """Its Action header, if WS-Addressing is on."""


class Binding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    version: Number
    action: str
    addressing_action: str
    """The Action header of a request, if WS-Addressing is on."""
    reply_action: str = ""
    """That of a response."""
    declared_faults: tuple[DeclaredFault, ...] = ()
    demands: Demands = Demands()
    """Those of its first port."""
    port_demands: dict[str, Demands] = {}
    """By id, for the ports whose own differ."""
    transport: str = ""
    """What it travels over, if that is not HTTP."""
    request: Payload
    response: Payload | None = None
    """None for a one-way operation."""
    faults: tuple[Element, ...] = ()
    """The elements that the detail of a declared fault holds."""
    header_faults: tuple[Element, ...] = ()
    """The headers in which a fault may say what is wrong with a header."""
    ports: tuple[Port, ...] = ()
    uses_default_port: bool = False

    @property
    def has_policy(self) -> bool:
        return any(each.security for each in (self.demands, *self.port_demands.values()))

    @property
    def obstacles(self) -> tuple[bool, bool]:
        """Sorts the bindings of one operation, from the one that can be used."""
        return bool(self.transport), any(each.unsupported for each in self.demands.security)

    @classmethod
    def of(cls, contract: Contract, operation: Operation) -> "Binding":
        return contract.once((cls, operation.key), lambda: msgspec.convert(operation.wire, cls))
