"""A request as it stood before expansion, redacted, for History."""

from wirebench_core.model.exchange import Message
from wirebench_core.model.request import Request
from wirebench_core.model.shown import Unexpanded
from wirebench_core.redaction import Masker
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject

_NOT_THE_REQUEST = ("id", "name", "order", "kind", "orphaned", "sampleDigest")


def of_call(request: Request, arguments: JsonObject, masker: Masker) -> Unexpanded:
    return Unexpanded(
        container=request.container.slug,
        operation_key=request.operation_key,
        arguments=masker.arguments(arguments),
    )


def of_saved(
    request: Request, file: str, siblings: dict[str, str], body: str | None, masker: Masker
) -> Unexpanded:
    def shown(text: str) -> str:
        return masker.message(Message.of_text(text)).text or ""

    fields = jsontext.plain(request.spec)
    kept = {key: value for key, value in fields.items() if key not in _NOT_THE_REQUEST}
    return Unexpanded(
        container=request.container.slug,
        operation_key=request.operation_key,
        file=file,
        fields=masker.settings(kept),
        files={name: shown(text) for name, text in siblings.items()},
        body=body and shown(body),
    )
