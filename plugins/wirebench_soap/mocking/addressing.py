"""The WS-Addressing headers of a reply, which a client that sent its own insists on."""

from uuid import uuid4

from lxml import etree

from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Reply
from wirebench_core.toolbox.xmlnames import qualified
from wirebench_soap.binding import Binding
from wirebench_soap.codec.envelope import Envelope, rewritten
from wirebench_soap.codec.faults import detail_of

_NEW = "http://www.w3.org/2005/08/addressing"
_OLD = "http://schemas.xmlsoap.org/ws/2004/08/addressing"
_ANONYMOUS = {_NEW: f"{_NEW}/anonymous", _OLD: f"{_OLD}/role/anonymous"}
_ANY_FAULT = {_NEW: f"{_NEW}/soap/fault", _OLD: f"{_OLD}/fault"}


def addressed(reply: Reply, request: Envelope, binding: Binding | None) -> Reply:
    """Headers that a written reply has are kept, but for `RelatesTo`, which would be stale."""
    sent = {node.tag: (node.text or "").strip() for node in request.headers}
    namespace = next((name for name in _ANONYMOUS if qualified(name, "Action") in sent), None)
    if namespace is None:
        return reply
    message = Message(reply.body, reply.headers)
    if (envelope := Envelope.within(message)) is None:
        return reply
    holder = envelope.root.find(envelope.version.tag("Header"))
    if holder is None:
        holder = etree.Element(envelope.version.tag("Header"))
        envelope.body.addprevious(holder)
    values = {
        "To": _ANONYMOUS[namespace],
        "Action": _action(envelope, binding) or _ANY_FAULT[namespace],
        "MessageID": uuid4().urn,
        "RelatesTo": sent.get(qualified(namespace, "MessageID")),
    }
    for name, text in values.items():
        node = holder.find(tag := qualified(namespace, name))
        if text and node is None:
            etree.SubElement(holder, tag, nsmap={"wsa": namespace}).text = text
        elif text and node is not None and name == "RelatesTo":
            node.text = text
    changed = rewritten(message, envelope.root)
    others = [header for header in reply.headers if header[0].lower() != "content-type"]
    return Reply(reply.status, [("Content-Type", changed.content_type), *others], changed.body)


def _action(reply: Envelope, binding: Binding | None) -> str | None:
    if binding is None:
        return None
    if reply.fault is None:
        return binding.reply_action
    detail = detail_of(reply.fault)
    tags = [] if detail is None else [node.tag for node in detail]
    return next((fault.action for fault in binding.declared_faults if fault.tag in tags), None)
