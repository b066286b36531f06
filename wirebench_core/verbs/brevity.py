"""What a result spares an agent, which pays for each character. History keeps it all."""

import re

from wirebench_core.model.caller import caller
from wirebench_core.model.shown import Entry, ShownMessage
from wirebench_core.workbench import Workbench

IMAGE_BYTES = 750_000
"""The largest image that is shown. As base64 it stays under the 1 MB that clients take."""

_DRIFT = "The response departs from the contract"
_MORE_DRIFT = "There are more departures"
_INDEX = r"/\d+(?=[/:,])|\[\d+\]"
_DRIFT_KEPT = 10_000
_ROUTINE = (
    *("accept-ranges", "access-control-", "age", "alt-svc", "cache-control", "cf-", "connection"),
    *("content-encoding", "content-language", "content-length", "content-security-policy"),
    *("cross-origin-", "date", "expires", "keep-alive", "nel", "permissions-policy", "pragma"),
    *("referrer-policy", "report-to", "server", "server-timing", "strict-transport-security"),
    *("transfer-encoding", "vary", "via", "x-cache", "x-content-type-options", "x-frame-options"),
    *("x-dns-prefetch-control", "x-download-options", "x-permitted-cross-domain-policies"),
    *("x-powered-by", "x-runtime", "x-served-by", "x-xss-protection"),
)
_ROUTINE_STARTS = tuple(name for name in _ROUTINE if name.endswith("-"))
_IMAGES = {
    "png": (0, b"\x89PNG"),
    "jpeg": (0, b"\xff\xd8\xff"),
    "gif": (0, b"GIF8"),
    "webp": (8, b"WEBP"),
}


def telling_headers(entry: Entry) -> dict[str, str]:
    """Without those that every response has, unless headers are what was asked for."""
    headers = entry.response.header_map()
    if entry.method in ("HEAD", "OPTIONS"):
        return headers
    if entry.ok:
        headers.pop("allow", None)
    return {
        name: value
        for name, value in headers.items()
        if name not in _ROUTINE and not name.startswith(_ROUTINE_STARTS)
    }


def without_repeats(notes: list[str]) -> list[str]:
    """Each note once. Drift in several items of a list is one."""
    first: dict[str, str] = {}
    for note in notes:
        first.setdefault(_gist(note), note)
    return list(first.values())


def news(bench: Workbench, container: str, notes: list[str], *, in_short: bool) -> list[str]:
    """The notes, without drift that this server has told of. `in_short` only says there is some."""
    drift = [note for note in notes if note.startswith(_DRIFT)]
    if not drift:
        return notes
    told = bench.once(news, set[tuple[str, str, bool]])
    if len(told) > _DRIFT_KEPT:
        told.clear()
    others = [note for note in notes if not note.startswith((_DRIFT, _MORE_DRIFT))]
    new = [note for note in drift if (container, _gist(note), in_short) not in told]
    if not new:
        return others
    # What is told in full need not be told in short, but the reverse does not hold.
    told.update((container, _gist(note), short) for note in new for short in (True, in_short))
    if in_short:
        return [*others, f"{_DRIFT}."]
    return [note for note in notes if note in new or note not in drift]


def _gist(note: str) -> str:
    return re.sub(_INDEX, "", note) if note.startswith(_DRIFT) else note


def show_image(response: ShownMessage) -> bool:
    """Hand a small image to the front, if it can show one. Its bytes say what it is."""
    front, content = caller.get(), response.binary
    if front and 0 < len(content) <= IMAGE_BYTES:
        for kind, (offset, signature) in _IMAGES.items():
            if content.startswith(signature, offset):
                front.show(f"image/{kind}", content)
                return True
    return False
