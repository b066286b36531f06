"""Sends a saved request with an edited body, in which the page showed credentials as masks."""

import html
import re
from collections.abc import Callable, Sequence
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
_ESCAPES: dict[str, Callable[[str], str]] = {"json": jsontext.escape_string, "xml": html.escape}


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
    if not _MASK.search(edited):
        return edited
    saved = _credentials(bench, original)
    if not saved:
        return edited
    stem = new_id()
    marked = _MASK.sub(lambda mask: f"{stem}x{mask.start()}x", edited)
    markers = re.findall(rf"{stem}x\d+x", marked)
    typed = _credentials(bench, marked, markers)
    # With one added or removed, a place in a list could be another's.
    if _places(typed) != _places(saved):
        raise _lost()
    by_marker = {item.value: credential for item, credential in zip(typed, saved, strict=True)}
    if not by_marker.keys() >= set(markers):
        raise _lost()
    escape = _ESCAPES.get(media.format_of(marked), str)

    def put_back(marker: re.Match[str]) -> str:
        credential = by_marker[marker[2]]
        if credential.is_number:
            return credential.value
        # In a body that is not well-formed, all stands at "/", and is as it was written.
        written = credential.value if credential.path == "/" else escape(credential.value)
        return marker[1] + written + marker[1]

    body = re.sub(rf'("?)({stem}x\d+x)\1', put_back, marked)
    hidden = {item.value for item in _credentials(bench, body)}
    if any(by_marker[marker].value not in hidden for marker in markers):
        raise _lost()
    return body


def _credentials(bench: Workbench, text: str, markers: Sequence[str] = ()) -> list[Found]:
    """What is masked in a body. A marker counts wherever it stands."""
    masker = bench.masker()
    masker.sending_back([Found("", "known", marker) for marker in markers])
    masker.message(Message.of_text(text))
    return [found for found in masker.found if found.kind != "literal"]


def _places(credentials: list[Found]) -> list[tuple[str, str]]:
    return [(found.path, found.name) for found in credentials]


def _lost() -> UsageError:
    return UsageError(
        "invalid-input",
        "The edited body holds a <redacted> whose saved value cannot be put back. "
        "Type the value or a ${secret:name} there, or reset the body.",
    )
