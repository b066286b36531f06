"""What the results of `call` and `send` share: a body cut to size, and attachments."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Attachment
from wirebench_core.model.verb import about
from wirebench_core.toolbox import files, jsontext, media
from wirebench_core.toolbox.cutting import cut_to_size
from wirebench_core.toolbox.slugs import Slugs

if TYPE_CHECKING:
    from wirebench_core.sending.options import Sent

__all__ = ["AttachmentRow", "EnvironmentName", "readable"]

EnvironmentName = Annotated[
    str | None,
    about(
        "The environment to use; needed if the project has any.",
        flags=("-e", "--env", "--environment"),
        metavar="ENV",
    ),
]
Verbose = Annotated[
    bool, about("Keep routine headers, and notes that were given before.", only="tool")
]
AttachmentFolder = Annotated[
    str | None,
    about(
        "Save the response's attachments, or a binary body, here.", metavar="DIR", only="terminal"
    ),
]


class AttachmentRow(Record, frozen=True, kw_only=True):
    name: str
    content_type: str
    size: int
    file: str | None = None

    @classmethod
    def of(cls, attachment: Attachment, file: str | None = None) -> Self:
        name, size = attachment.name, len(attachment.content)
        return cls(name=name, content_type=attachment.content_type, size=size, file=file)


def shown_body(sent: "Sent", limit: int, notes: list[str]) -> tuple[str, bool]:
    """The redacted body, and whether it is cut. No more is copied than a result could hold."""
    response = sent.entry.response
    if response.text is None:
        kind = response.content_type or "of no stated type"
        notes.append(f"The body is not text: {len(sent.exchange.response.body):,} bytes, {kind}.")
        return "", False
    return response.text[:limit], len(response.text) > limit


def cut_response(text: str, limit: int, history_id: str | None, advice: str = "") -> str:
    """Cut the result of `call` or `send`, with a note that says how to get the rest."""
    if history_id:
        advice = f"Read parts with `query` and historyId {history_id}. {advice}"
    return cut_to_size(
        text, limit, advice=advice, as_text={"result": "body"}, flags={"body": "bodyTruncated"}
    )


def attachment_rows(sent: "Sent", folder: str | None) -> list[AttachmentRow]:
    """List the attachments, saving each in `folder` under a name that replaces nothing."""
    response = sent.exchange.response
    attachments = sent.exchange.attachments
    if folder and not attachments and response.text is None:
        attachments = (Attachment("body", response.content_type, response.body),)
    return [
        AttachmentRow.of(each, _save(Path(folder), each.name, each.content) if folder else None)
        for each in attachments
    ]


def _save(folder: Path, name: str, content: bytes) -> str:
    stem, dot, extension = name.rpartition(".")
    if not (stem and extension.isalnum() and len(extension) < 12):
        stem, dot, extension = name, "", ""
    taken = Slugs(path.name.removesuffix(dot + extension) for path in folder.glob("*"))
    path = folder / (taken.claim(stem) + dot + extension)
    files.write_atomically(path, content)
    return str(path)


def readable(body: str) -> str:
    """A body laid out for a terminal. One that is too large to read there is left as it is."""
    if len(body) > limits.MESSAGE_BYTES:
        return body
    if media.format_of(body) == "json" and "\n" not in body.strip():
        try:
            return jsontext.pretty(jsontext.parse(body))
        except UsageError:
            return body
    return body.rstrip()


def trailer(
    notes: list[str], attachments: list[AttachmentRow], history_id: str | None
) -> list[str]:
    lines = [
        f"attachment: {each.file or each.name} ({each.content_type}, {each.size:,} bytes)"
        for each in attachments
    ]
    lines += [f"note: {note}" for note in notes]
    return [*lines, f"history: {history_id}"] if history_id else lines
