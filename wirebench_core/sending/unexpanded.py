"""A request as it stood before expansion, redacted, for History."""

from pathlib import Path

from wirebench_core.model.exchange import Message
from wirebench_core.model.request import Draft, Request
from wirebench_core.model.shown import Unexpanded
from wirebench_core.project.layout import REQUEST_SUFFIX
from wirebench_core.project.writing import literal
from wirebench_core.redaction import Masker
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject

_NOT_THE_REQUEST = ("id", "name", "order", "kind", "orphaned", "sampleDigest")


def of_call(request: Request, arguments: JsonObject, masker: Masker, unchecked: bool) -> Unexpanded:
    return Unexpanded(
        container=request.container.slug,
        operation_key=request.operation_key,
        arguments=masker.arguments(arguments),
        unchecked=unchecked,
    )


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
