"""A request as scripts see it, whatever its protocol, and the way back from their edits."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from wirebench_core.errors import RefusedError
from wirebench_core.model.files import Row
from wirebench_core.model.request import Request
from wirebench_core.model.send import Place
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import media
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench

_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*://|\$\{")


class Editable:
    """`parts` has `method`, `url`, `query`, `headers`, `body`, `form` and `soapAction`.

    Its texts have placeholders. A part that the request cannot have is None, and rows are pairs.
    """

    def __init__(
        self, bench: Workbench, request: Request, sending: Sending, endpoint: str | None
    ) -> None:
        self._bench, self._request, self._sending = bench, request, sending
        spec: Any = request.spec
        self._headers_key = "metadata" if hasattr(spec, "metadata") else "headers"
        self._has_url = hasattr(spec, "url") and hasattr(spec, "path_params")
        self._file = spec.body_file(request.slug)
        self._edited: set[str] = set()
        own = _pairs(getattr(spec, self._headers_key, ()))
        taken = {name.lower() for name, _ in own}
        shared = [pair for pair in _pairs(request.headers) if pair[0].lower() not in taken]
        base = next(iter(request.container.spec.addresses(endpoint)), "")
        fields = getattr(getattr(spec, "body", None), "fields", None)
        body = sending.body
        if body is None and self._file:
            body = sending.edits.get(self._file, bench.project.sibling(request, self._file))
        as_text: Callable[[Json], Json] = _escaped if request.draft else lambda node: node
        self.parts: JsonObject = {
            "method": getattr(spec, "method", "POST"),
            "url": _url(base, as_text(spec.url), spec) if self._has_url else base,
            "query": as_text(_pairs(spec.query)) if self._has_url else None,
            "headers": as_text(own) + shared,
            "body": as_text(body) if sending.body is None else _escaped(body),
            "form": None if fields is None else as_text(_pairs(fields)),
            "soapAction": as_text(getattr(spec, "soap_action", None)),
        }

    def place_of(self, part: str) -> Place:
        kind = media.format_of(self.parts["body"] or "") if part == "body" else part
        places: dict[str, Place] = {"json": "json", "xml": "xml"}
        return places.get(kind, "text")

    def edit(self, changes: JsonObject) -> None:
        for part in changes.keys() & {"method", "url", "query", "form"}:
            if not self._has_url:
                raise RefusedError(
                    "script-unsupported",
                    f"A script cannot change the {part} of this kind of request.",
                )
        self.parts |= changes
        self._edited.update(changes)

    def sendable(self, sending: Sending) -> tuple[Request, Sending]:
        request = self._request
        parts = {part: self.parts[part] for part in self._edited}
        if request.draft:  # Nothing fills the placeholders of a call later.
            expand = self._bench.pipeline.expander(sending, self._bench.redactor)
            parts = map_texts(parts, expand)
        fields: JsonObject = {key: parts[key] for key in ("method", "url") if key in parts}
        if "url" in parts:
            fields["pathParams"] = []
        if "query" in parts:
            fields["query"] = _rows(parts["query"])
        if "headers" in parts:
            fields[self._headers_key] = _rows(parts["headers"])
            request = replace(request, headers=())
        if "soapAction" in parts:
            fields["soapAction"] = parts["soapAction"]
        if parts.get("form") is not None:
            fields["body"] = {"kind": "form", "fields": _rows(parts["form"])}
        elif "body" in parts:
            file, text = self._file or "script.body", parts["body"] or ""
            sending = replace(sending, body=None, edits={**sending.edits, file: text})
            if not self._file:
                language = "json" if media.format_of(text) == "json" else "text"
                fields["body"] = {"kind": "raw", "language": language, "file": file}
        return self._with_fields(request, fields), sending

    def _with_fields(self, request: Request, fields: JsonObject) -> Request:
        """The protocol's own type checks them. A method that changes may no longer be safe."""
        if not fields:
            return request
        spec = request.spec
        names = dict(zip(spec.__struct_encode_fields__, spec.__struct_fields__, strict=True))
        required = {key: getattr(spec, key) for key in ("url", "service", "method") if key in names}
        new = self._bench.project.reader.convert(required | fields, type(spec))
        changed = {names[key]: getattr(new, names[key]) for key in fields}
        return replace(request, spec=replace(spec, **changed))


def map_texts(node: Json, change: Callable[[str], str]) -> Json:
    if isinstance(node, dict):
        return {key: map_texts(each, change) for key, each in node.items()}
    if isinstance(node, list):
        return [map_texts(each, change) for each in node]
    return change(node) if isinstance(node, str) else node


def _escaped(node: Json) -> Json:
    return map_texts(node, lambda text: text.replace("${", "$${"))


def _url(base: str, own: str, spec: Any) -> str:
    url = own if _ABSOLUTE.match(own) else f"{base.rstrip('/')}/{own.lstrip('/')}"
    for name, value in _pairs(spec.path_params):
        url = re.sub(rf"(?<!\$)\{{{re.escape(name)}\}}", value.replace("\\", "\\\\"), url)
    return url


def _pairs(rows: Iterable[Row] | None) -> list[list[str]]:
    return [[row.name, row.value] for row in rows or () if row.enabled and row.name]


def _rows(pairs: list[list[str]]) -> list[JsonObject]:
    return [{"name": name, "value": value} for name, value in pairs]
