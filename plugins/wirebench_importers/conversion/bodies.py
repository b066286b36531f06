"""Turns a body into the `body` key of a saved request, its sibling files and its attachments."""

from pathlib import PureWindowsPath

from wirebench_core.model.request import Draft
from wirebench_core.toolbox import media
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_importers.conversion.context import Context, without_empty
from wirebench_importers.saved import Body, Part

_LANGUAGES = {
    "json": ("json", "application/json"),
    "xml": ("xml", "application/xml"),
    "html": ("html", "text/html"),
    "javascript": ("js", "application/javascript"),
    "text": ("txt", "text/plain"),
}
"""Each with its file's ending, and the type that is sent by default."""


def body_of(context: Context, body: Body, typed: str | None) -> Draft:
    """`typed` is the request's own Content-Type header."""
    attachments: dict[str, bytes] = {}
    files: dict[str, str] = {}
    fields: JsonObject
    if body.kind == "form":
        fields = {"kind": "form", "fields": context.rows(body.parts, "body")}
    elif body.kind == "multipart":
        parts = [_part(context, part, attachments) for part in body.parts if part.name]
        fields = {"kind": "multipart", "parts": parts}
    elif body.kind == "graphql":
        files[file := "request.body.graphql"] = context.text(body.text)
        variables = context.text(body.variables.strip())
        fields = without_empty(
            kind="graphql", file=file, variables=variables, operationName=body.operation_name
        )
    elif body.kind == "file":
        source = context.attached(body.text, attachments)
        fields = without_empty(kind="binary", source=source, contentType=body.content_type)
    else:
        content_type = typed or body.content_type or ""
        language = next((each for each in _LANGUAGES if each in content_type), "text")
        ending, usual = _LANGUAGES[language]
        is_form = content_type.startswith(media.FORM)
        text = context.text(body.text, place="url" if is_form else "body")
        files[file := f"request.body.{ending}"] = text
        own = None if typed or body.content_type == usual else body.content_type
        fields = without_empty(kind="raw", language=language, file=file, contentType=own)
    return Draft(fields={"body": fields}, files=files, attachments=attachments)


def _part(context: Context, part: Part, attachments: dict[str, bytes]) -> JsonObject:
    shared = without_empty(enabled=None if part.enabled else False, contentType=part.content_type)
    name = context.text(part.name)
    if not part.is_file:
        value = context.text(part.value, part.name)
        return {"kind": "text", "name": name, "value": value, **shared}
    file_name = context.text(part.file_name or PureWindowsPath(part.value).name)
    source = context.attached(part.value, attachments)
    return {**without_empty(kind="file", name=name, source=source, fileName=file_name), **shared}
