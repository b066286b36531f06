"""The WS-Addressing headers of a request."""

import uuid

from lxml import etree

from wirebench_core.errors import RefusedError
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import address_of
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.files import Addressing
from wirebench_soap.security.markup import header_of, soap_name
from wirebench_soap.sending.destination import binding_of

NAMESPACES = {
    "2005/08": "http://www.w3.org/2005/08/addressing",
    "2004/08": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
}
ANONYMOUS = f"{NAMESPACES['2005/08']}/anonymous"
_ENDPOINTS = ("ReplyTo", "From", "FaultTo")


def add_addressing(send: Send, root: Element, wsa: Addressing, url: str) -> None:
    """Add the WS-Addressing headers that the envelope does not have yet."""
    namespace = NAMESPACES[wsa.version or "2005/08"]
    header = header_of(root)
    for name, value in _values(send, wsa, url).items():
        written = (header.find(f"{{{uri}}}{name}") for uri in NAMESPACES.values())
        if any(found is not None for found in written):
            continue
        if name == "Action" and value == "":
            raise RefusedError(
                "invalid-header",
                "WS-Addressing needs an Action, and neither the request nor a contract gives one. "
                "Set the request's soapAction or wsa.action.",
            )
        if not value:
            continue
        element = etree.SubElement(header, f"{{{namespace}}}{name}", nsmap={"wsa": namespace})
        if name in _ENDPOINTS:
            etree.SubElement(element, f"{{{namespace}}}Address").text = value
        else:
            element.text = value
        if name == "RelatesTo" and wsa.relationship_type:
            element.set("RelationshipType", wsa.relationship_type)
        if wsa.must_understand in ("true", "false"):
            element.set(soap_name(root, "mustUnderstand"), str(int(wsa.must_understand == "true")))


def _values(send: Send, wsa: Addressing, url: str) -> dict[str, str | None]:
    def chosen(written: str | None, default: str = "", wanted: bool | None = None) -> str | None:
        if written:
            return send.setting(written)
        return None if wanted is False else default

    # The older version has no default for where the reply goes.
    anonymous = f"{NAMESPACES['2004/08']}/role/anonymous" if wsa.version == "2004/08" else ""
    return {
        "Action": chosen(
            wsa.action, "" if wsa.action else _default_action(send), wsa.add_default_action
        ),
        "MessageID": chosen(wsa.message_id, uuid.uuid4().urn, wsa.generate_message_id),
        "To": chosen(wsa.to, address_of(url).url, wsa.add_default_to),
        "ReplyTo": chosen(wsa.reply_to, anonymous),
        "From": chosen(wsa.from_),
        "FaultTo": chosen(wsa.fault_to),
        "RelatesTo": chosen(wsa.relates_to),
    }


def _default_action(send: Send) -> str:
    """The SOAP action, or the one that the contract gives the operation if that is empty."""
    if not send.call and (stated := send.expand(send.request.spec.soap_action or "").strip()):
        return stated
    binding = binding_of(send)
    return binding.addressing_action if binding else ""
