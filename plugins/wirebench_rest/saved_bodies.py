"""An encoded body in the form in which a request saves it: the reverse of `payloads`."""

import hashlib

from wirebench_core.model.request import Draft
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_rest.codecs import multipart
from wirebench_rest.codecs.encoding import Bytes, Encoded, Form, Parts, Text
from wirebench_rest.payloads import DEFAULT_TYPES
from wirebench_rest.wire import kind_of

_EXTENSIONS = {"json": "json", "xml": "xml", "text": "txt", "html": "html", "javascript": "js"}


def with_body(request: Draft, body: Encoded) -> Draft:
    fields = dict(request.fields)
    files = {}
    attachments = {}

    def source(content: bytes) -> JsonObject:
        digest = hashlib.sha256(content).hexdigest()
        attachments[digest] = content
        return {"kind": "cache", "sha256": digest}

    def part(given: multipart.FormPart) -> JsonObject:
        named = {"name": given.name} | _unless(None, given.content_type)
        if given.headers:
            named["headers"] = [{"name": name, "value": value} for name, value in given.headers]
        if given.file_name is None:
            return {"kind": "text", **named, "value": given.content.decode()}
        return {
            "kind": "file",
            **named,
            "fileName": given.file_name,
            "source": source(given.content),
        }

    match body:
        case Text(content_type, text):
            language = _language(content_type)
            name = f"{request.stem}.body.{_EXTENSIONS[language]}"
            files[name] = text
            fields["body"] = {"kind": "raw", "language": language, "file": name}
            fields["body"] |= _unless(DEFAULT_TYPES[language], content_type)
        case Bytes(content_type, content):
            fields["body"] = {
                "kind": "binary",
                "source": source(content),
                "contentType": content_type,
            }
        case Form(_, pairs):
            rows = [{"name": name, "value": value} for name, value in pairs]
            fields["body"] = {"kind": "form"} | ({"fields": rows} if rows else {})
        case Parts(content_type, parts):
            fields["body"] = {"kind": "multipart", "parts": list(map(part, parts))}
            fields["body"] |= _unless("multipart/form-data", content_type)
    return Draft(fields=fields, files=files, attachments=attachments, shown=request.shown)


def _unless(usual: str | None, content_type: str | None) -> JsonObject:
    return {} if content_type == usual else {"contentType": content_type}


def _language(content_type: str) -> str:
    if (kind := kind_of(content_type)) in ("json", "xml"):
        return kind
    return next((name for name, usual in DEFAULT_TYPES.items() if usual == content_type), "text")
