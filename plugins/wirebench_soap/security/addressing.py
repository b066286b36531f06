"""The WS-Addressing headers of a request."""

import uuid

from lxml import etree

from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import address_of
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.binding import Binding
from wirebench_soap.files import Addressing
from wirebench_soap.security.markup import header_of, soap_name

_NAMESPACES = {
    "2005/08": "http://www.w3.org/2005/08/addressing",
    "2004/08": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
}
_ENDPOINTS = ("ReplyTo", "From", "FaultTo")


def add_addressing(send: Send, root: Element, wsa: Addressing, url: str) -> None:
    """Add the WS-Addressing headers that the envelope does not have yet."""
    namespace = _NAMESPACES[wsa.version or "2005/08"]
    header = header_of(root)
    for name, value in _values(send, wsa, url).items():
        written = (header.find(f"{{{uri}}}{name}") for uri in _NAMESPACES.values())
        if not value or any(found is not None for found in written):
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

    if send.call:
        action = Binding.of(*send.call).addressing_action
    else:
        action = send.expand(send.request.spec.soap_action or "")
    # The older version has no default for where the reply goes.
    anonymous = f"{_NAMESPACES['2004/08']}/role/anonymous" if wsa.version == "2004/08" else ""
    return {
        "Action": chosen(wsa.action, action, wsa.add_default_action),
        "MessageID": chosen(wsa.message_id, uuid.uuid4().urn, wsa.generate_message_id),
        "To": chosen(wsa.to, address_of(url).url, wsa.add_default_to),
        "ReplyTo": chosen(wsa.reply_to, anonymous),
        "From": chosen(wsa.from_),
        "FaultTo": chosen(wsa.fault_to),
        "RelatesTo": chosen(wsa.relates_to),
    }
