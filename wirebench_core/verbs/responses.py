"""What the results of `call` and `send` share: a body cut to size, and attachments."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Attachment
from wirebench_core.model.verb import about
from wirebench_core.toolbox import files, jsontext, media
from wirebench_core.toolbox.slugs import Slugs

if TYPE_CHECKING:
    from wirebench_core.sending.options import Sent

EnvironmentName = Annotated[
    str | None,
    about(
        "The environment to use; needed if the project has any.",
        flags=("-e", "--env"),
        metavar="ENV",
    ),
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


def cut_body(sent: "Sent", limit: int, notes: list[str]) -> tuple[str, bool]:
    """The redacted body within a limit, and whether it was cut. A note says how to get the rest."""
    response = sent.entry.response
    if response.text is None:
        kind = response.content_type or "of no stated type"
        notes.append(f"The body is not text: {len(sent.exchange.response.body):,} bytes, {kind}.")
        return "", False
    if len(response.text) > limit:
        notes.append(cut_note(sent, len(response.text)))
    return response.text[:limit], len(response.text) > limit


def cut_note(sent: "Sent", size: int) -> str:
    how = (
        f"Read parts of it with `query` and historyId {sent.history_id}." if sent.history_id else ""
    )
    return f"The response has {size:,} characters, and is cut here. {how}".strip()


def attachment_rows(sent: "Sent", folder: str | None) -> list[AttachmentRow]:
    """List the attachments, saving each in `folder` under a name that replaces nothing."""
    response = sent.exchange.response
    attachments = sent.exchange.attachments
    if folder and not attachments and response.text is None:
        attachments = (Attachment("body", response.content_type, response.body),)
    rows = []
    for each in attachments:
        file = _save(Path(folder), each.name, each.content) if folder else None
        rows.append(
            AttachmentRow(
                name=each.name, content_type=each.content_type, size=len(each.content), file=file
            )
        )
    return rows


def _save(folder: Path, name: str, content: bytes) -> str:
    stem, dot, extension = name.rpartition(".")
    if not (stem and extension.isalnum() and len(extension) < 12):
        stem, dot, extension = name, "", ""
    taken = Slugs(path.name.removesuffix(dot + extension) for path in folder.glob("*"))
    path = folder / (taken.claim(stem) + dot + extension)
    files.write_atomically(path, content)
    return str(path)


def readable(body: str) -> str:
    """A body laid out for a terminal."""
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
