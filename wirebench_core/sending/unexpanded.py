"""A request as it stood before expansion, redacted, for History."""

import re
from collections.abc import Iterator
from pathlib import Path

from wirebench_core.model.exchange import Message
from wirebench_core.model.request import Draft, Request
from wirebench_core.model.shown import MASK, Unexpanded
from wirebench_core.project.layout import REQUEST_SUFFIX
from wirebench_core.project.writing import literal
from wirebench_core.redaction import Masker
from wirebench_core.sending.recording import fingerprints_of
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

_SCHEME = re.compile(r"(?i)(?:bearer|token|jwt) ")
_NOT_THE_REQUEST = ("id", "name", "order", "kind", "orphaned", "sampleDigest")


def of_call(request: Request, arguments: JsonObject, masker: Masker, unchecked: bool) -> Unexpanded:
    shown = masker.arguments(arguments)
    return Unexpanded(
        container=request.container.slug,
        operation_key=request.operation_key,
        arguments=shown,
        fingerprints={} if shown == arguments else dict(_fingerprinted(shown, arguments, ())),
        unchecked=unchecked,
    )


def _fingerprinted(shown: Json, real: Json, keys: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """By these, `save` tells that an argument was a token from an earlier response."""
    if isinstance(shown, dict) and isinstance(real, dict):
        for key in shown.keys() & real.keys():
            yield from _fingerprinted(shown[key], real[key], (*keys, key))
    elif isinstance(shown, list) and isinstance(real, list):
        for at, pair in enumerate(zip(shown, real, strict=False)):
            yield from _fingerprinted(*pair, (*keys, str(at)))
    elif isinstance(shown, str) and shown != real and shown.count(MASK) == 1:
        before, _, after = shown.partition(MASK)
        text = jsontext.as_text(real)
        if not before and (scheme := _SCHEME.match(text)):
            before = scheme[0]
        (fingerprint,) = fingerprints_of([text.removeprefix(before).removesuffix(after)])
        yield jsontext.pointer(keys), f"{before}redacted-{fingerprint}{after}"


def of_draft(request: Request, draft: Draft, root: Path, masker: Masker) -> Unexpanded:
    """As the saved request that it would be. History keeps no attachments to save it with."""
    container = request.container
    folders = container.layout.request_folders(container.folder, container.spec)
    folder = next((each.path for each in folders if each.operation_key is None), None)
    if folder is None or draft.attachments:
        return Unexpanded(container=container.slug)
    return Unexpanded(
        container=container.slug,
        file=(folder / (draft.stem + REQUEST_SUFFIX)).relative_to(root).as_posix(),
        fields=literal(masker.settings(draft.fields)),
        files={name: literal(_shown(text, masker)) for name, text in draft.files.items()},
    )


def of_saved(
    request: Request, file: str, siblings: dict[str, str], body: str | None, masker: Masker
) -> Unexpanded:
    fields = jsontext.plain(request.spec)
    kept = {key: value for key, value in fields.items() if key not in _NOT_THE_REQUEST}
    return Unexpanded(
        container=request.container.slug,
        operation_key=request.operation_key,
        file=file,
        fields=masker.settings(kept),
        files={name: _shown(text, masker) for name, text in siblings.items()},
        body=body and _shown(body, masker),
    )


def _shown(text: str, masker: Masker) -> str:
    return masker.message(Message.of_text(text)).text or ""
