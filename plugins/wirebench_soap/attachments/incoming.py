"""A multipart response, as its envelope and its attachments."""

import hashlib
from functools import cache
from urllib.parse import quote

from lxml import etree

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Attachment, Message
from wirebench_core.toolbox import media, xmltext
from wirebench_soap import names
from wirebench_soap.attachments import mime
from wirebench_soap.attachments.mime import MimePart
from wirebench_soap.codec.envelope import Envelope, rewritten

INLINE_BYTES = 64 * 1024
"""A part up to this size is put back in the envelope as base64."""
_OURS = "urn:wirebench"


def unpack(
    response: Message, *, inline_all: bool
) -> tuple[Message, list[MimePart], list[MimePart]]:
    """The envelope, all the other parts, and those of them that no `xop:Include` stands for."""
    parameters = media.media_type(response.content_type).parameters
    if not parameters.get("boundary"):
        raise mime.malformed("its Content-Type names no boundary")
    parts = mime.split(response.body, parameters["boundary"])
    start = parameters.get("start", "").strip("<> ")
    root = next((part for part in parts if start and part.content_id == start), parts[0])
    others = [part for part in parts if part is not root]
    envelope = Message(root.content, response.headers, _envelope_type(root, parameters))
    envelope, included = _resolved(envelope, others, inline_all)
    return envelope, others, [part for part in others if part.content_id not in included]


def as_attachments(parts: list[MimePart]) -> tuple[Attachment, ...]:
    return tuple(
        Attachment(
            part.file_name or part.content_id or f"part-{number}",
            part.content_type or "application/octet-stream",
            part.content,
        )
        for number, part in enumerate(parts, 1)
    )


def with_digests(envelope: Message, parts: list[MimePart]) -> Message:
    """List parts after the Body, so that goldens and assertions see them. Their ids are random."""
    if not parts or Envelope.within(envelope) is None:
        return envelope
    root = xmltext.parse(envelope.text or envelope.body)
    for part in parts:
        facts = {
            "fileName": quote(part.file_name, " ", errors="replace"),
            "contentType": quote(media.media_type(part.content_type).name, "/+", errors="replace"),
            "sha256": hashlib.sha256(part.content).hexdigest(),
        }
        etree.SubElement(root, f"{{{_OURS}}}attachment", facts, {"wirebench": _OURS})
    return rewritten(envelope, root)


def _envelope_type(root: MimePart, package: dict[str, str]) -> str:
    """The type that the envelope would have had without MTOM."""
    name, parameters = media.media_type(root.content_type or package.get("type", "text/xml"))
    if name == mime.XOP_TYPE:
        name = (parameters.get("type") or package.get("start-info") or "text/xml").split(";")[0]
    return f"{name}; charset={parameters['charset']}" if "charset" in parameters else name


def _resolved(
    envelope: Message, parts: list[MimePart], inline_all: bool
) -> tuple[Message, set[str]]:
    """The envelope with its XOP parts in place, and the content ids of those.

    Content ids are random, so a part that is not inlined is referred to by its digest.
    Either way, a golden of the envelope changes just when the bytes do.
    """
    try:
        root = xmltext.parse(envelope.text or envelope.body)
    except UsageError:
        return envelope, set()
    includes = list(root.iterdescendants(names.XOP_INCLUDE))
    included = set()
    contents = {part.content_id: part.content for part in parts}
    digest = cache(lambda key: hashlib.sha256(contents[key]).hexdigest())
    # Many elements may refer to one part, so what is inlined has a limit of its own.
    room = limits.RESPONSE_BYTES if inline_all else limits.MESSAGE_BYTES // 2
    for include in includes:
        href = include.get("href", "")
        key = next((spelling for spelling in mime.content_ids(href) if spelling in contents), None)
        if key is None:
            raise mime.malformed(f"the envelope refers to {href!r}, and there is no such part")
        included.add(key)
        size, holder = len(contents[key]), include.getparent()
        if holder is not None and size <= room and (inline_all or size <= INLINE_BYTES):
            room -= size
            mime.inline_part(holder, contents[key])
        else:
            include.set("href", f"cid:sha256-{digest(key)}")
    return rewritten(envelope, root) if includes else envelope, included
