"""Sends a saved request with an edited body, in which the page showed credentials as masks."""

import html
import re
from urllib.parse import quote

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.shown import MASK, MASK_IN_XML
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.project.selection import find_item
from wirebench_core.redaction import Found
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.ids import new_id
from wirebench_core.workbench import Workbench

_MASK = re.compile(f"{MASK}|{MASK_IN_XML}|{quote(MASK)}", re.IGNORECASE)
_UNPARSED = "/"
"""Where a credential is found in a body that is not well-formed. It is then as it was written."""


class EditedInput(Input, frozen=True, kw_only=True):
    item: str
    environment: str | None = None
    body: str


@verb("send edited", terminal=False, gate="send", example="POST /api/send/edited")
def send_edited(bench: Workbench, arguments: EditedInput) -> Result:
    """Send as if the request's file held this body. A mask stands for the saved credential."""
    saved = find_item(bench.project, arguments.item)
    file = saved.spec.body_file(saved.slug)
    original = bench.project.sibling(saved, file) if file else None
    body = _unmasked(bench, arguments.body, original or "")
    return bench.run("send", {**jsontext.plain(arguments), "body": body, "expand": True})


def _unmasked(bench: Workbench, edited: str, original: str) -> str:
    """A credential goes back only to its own place, so that no edit can bring it into view."""
    if not _MASK.search(edited) or original == _shown(bench, original):
        return edited
    stem = new_id()
    marked = _MASK.sub(lambda mask: f"{stem}x{mask.start()}x", edited)
    marks, saved = _credentials(bench, marked), _credentials(bench, original)
    true_values = {}
    # With one added or removed, a place in a list could be another's.
    if [(mark.path, mark.name) for mark in marks] == [(item.path, item.name) for item in saved]:
        true_values = {
            mark.value: written
            for mark, credential in zip(marks, saved, strict=True)
            if (written := _as_written(credential, original))
        }
    try:
        return re.sub(rf"{stem}x\d+x", lambda mark: true_values[mark[0]], marked)
    except KeyError:
        raise UsageError(
            "invalid-input",
            "The edited body holds a <redacted> whose saved value cannot be put back. "
            "Type the value or a ${secret:name} there, or reset the body.",
        ) from None


def _shown(bench: Workbench, text: str) -> str | None:
    return bench.masker().message(Message.of_text(text)).text


def _credentials(bench: Workbench, text: str) -> list[Found]:
    """The values under a credential's name."""
    masker = bench.masker()
    masker.message(Message.of_text(text))
    return [found for found in masker.found if found.kind in ("name", "secret")]


def _as_written(credential: Found, body: str) -> str | None:
    """None if it was no plain JSON string, as the quotes of its mask would then change it."""
    path, value = credential.path, credential.value
    if path == _UNPARSED:
        return value
    if media.format_of(body) == "xml":
        return html.escape(value)
    quoted = jsontext.dump(value)
    return quoted[1:-1] if quoted in body else None
