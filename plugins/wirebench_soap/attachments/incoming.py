"""A multipart response, as its envelope and its attachments."""

import hashlib
from functools import cache

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Attachment, Message
from wirebench_core.toolbox import media, xmltext
from wirebench_soap import names
from wirebench_soap.attachments import mime, xop
from wirebench_soap.attachments.mime import MimePart

INLINE_BYTES = 64 * 1024
"""A part up to this size is put back in the envelope as base64."""


def unpack(response: Message, *, inline_all: bool) -> tuple[Message, tuple[Attachment, ...]]:
    parameters = media.media_type(response.content_type).parameters
    if not parameters.get("boundary"):
        raise mime.malformed("its Content-Type names no boundary")
    parts = mime.split(response.body, parameters["boundary"])
    start = parameters.get("start", "").strip("<> ")
    root = next((part for part in parts if start and part.content_id == start), parts[0])
    others = [part for part in parts if part is not root]
    envelope = Message(root.content, response.headers, _envelope_type(root, parameters))
    attachments = tuple(
        Attachment(
            part.file_name or part.content_id or f"part-{number}",
            part.content_type or "application/octet-stream",
            part.content,
        )
        for number, part in enumerate(others, 1)
    )
    return _resolved(envelope, others, inline_all), attachments


def _envelope_type(root: MimePart, package: dict[str, str]) -> str:
    """The type that the envelope would have had without MTOM."""
    name, parameters = media.media_type(root.content_type or package.get("type", "text/xml"))
    if name == xop.MEDIA_TYPE:
        name = (parameters.get("type") or package.get("start-info") or "text/xml").split(";")[0]
    return f"{name}; charset={parameters['charset']}" if "charset" in parameters else name


def _resolved(envelope: Message, parts: list[MimePart], inline_all: bool) -> Message:
    """Content ids are random, so a part that is not inlined is referred to by its digest.

    Either way, a golden of the envelope changes just when the bytes do.
    """
    try:
        root = xmltext.parse(envelope.text or envelope.body)
    except UsageError:
        return envelope
    includes = list(root.iterdescendants(names.XOP_INCLUDE))
    if not includes:
        return envelope
    contents = {part.content_id: part.content for part in parts}
    digest = cache(lambda key: hashlib.sha256(contents[key]).hexdigest())
    # Many elements may refer to one part, so what is inlined has a limit of its own.
    room = limits.RESPONSE_BYTES if inline_all else limits.MESSAGE_BYTES // 2
    for include in includes:
        href = include.get("href", "")
        key = next((spelling for spelling in xop.spellings(href) if spelling in contents), None)
        if key is None:
            raise mime.malformed(f"the envelope refers to {href!r}, and there is no such part")
        size, holder = len(contents[key]), include.getparent()
        if holder is not None and size <= room and (inline_all or size <= INLINE_BYTES):
            room -= size
            xop.inline(holder, contents[key])
        else:
            include.set("href", f"cid:sha256-{digest(key)}")
    name = media.media_type(envelope.content_type).name
    return Message.of_text(xmltext.dump(root), f"{name}; charset=utf-8", envelope.headers)
