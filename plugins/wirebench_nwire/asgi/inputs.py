"""Maps an action's input, which is one object, to the parts of a request, and back."""

import re
from http.cookies import SimpleCookie
from typing import NamedTuple
from urllib.parse import urlencode

from wirebench_core.errors import near_names
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.bundle import bundle
from wirebench_core.schemas.keywords import name_of
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject, as_text
from wirebench_nwire.asgi.routes import (
    PATH_PARAMETER,
    Parameter,
    RouteMethod,
    parameters_of,
)
from wirebench_nwire.serving.surface import invalid

_BODY = "body"
_JSON = "application/json"
_FORM = "application/x-www-form-urlencoded"
_WITHOUT_BODY = ("GET", "DELETE")
_HEADER_VALUE = re.compile(r"[\t -~\xa0-\xff]*")


class RequestParts(NamedTuple):
    path: str
    """Not percent-encoded, as ASGI has it."""
    query: str
    headers: list[tuple[str, str]]
    body: bytes


class Inputs:
    """The input of one route: its parameters and the fields of its body, side by side.

    If their names clash, the body is under the key `body`. A parameter whose name is taken gets its
    place as a prefix, as in `query_id`.
    """

    def __init__(self, endpoint: RouteMethod, document: JsonObject) -> None:
        path_item = document.get("paths", {}).get(endpoint.own_path, {})
        operation = path_item.get(endpoint.method.lower(), {})
        components = document.get("components", {})
        contents = operation.get("requestBody", {}).get("content", {})
        self._endpoint = endpoint
        self._is_described = bool(operation)  # Of a plain Starlette route, only the path is known.
        self._definitions = components.get("schemas", {})
        self._needs_body = operation.get("requestBody", {}).get("required", False)
        self._content_type: str = next(iter(contents), "")
        body = contents.get(self._content_type, {}).get("schema", {})
        self._body = self._definitions.get(name_of(body["$ref"]), {}) if "$ref" in body else body

        parameters = parameters_of(endpoint, operation, components.get("securitySchemes", {}))
        fields = self._body.get("properties", {})
        clashes = any(parameter.key in fields for parameter in parameters)
        self._wraps_body = bool(self._content_type) and (clashes or not fields)
        self._parameters: dict[str, Parameter] = {}
        for parameter in parameters:
            key = parameter.key
            while key in self._parameters or (self._wraps_body and key == _BODY):
                key = f"{parameter.place}_{key}"
            self._parameters[key] = parameter

    def schema(self) -> Schema:
        body = self._body
        if self._wraps_body:
            body = {"properties": {_BODY: body}, "required": [_BODY] * self._needs_body}
        parameters = self._parameters.items()
        root = {
            "type": "object",
            "properties": {key: param.schema for key, param in parameters}
            | body.get("properties", {}),
            "required": [key for key, param in parameters if param.required]
            + body.get("required", []),
        }
        return bundle(root, self._definitions)

    def parts(self, given: JsonObject) -> RequestParts:
        """Build the request. Only what cannot be sent is refused; the app checks the rest."""
        placed: dict[str, JsonObject] = {"path": {}, "query": {}, "header": {}, "cookie": {}}
        for key, parameter in self._parameters.items():
            if given.get(key) is not None:
                placed[parameter.place][parameter.name] = given[key]
            elif parameter.place == "path":
                raise invalid(f"{key}: Field required")
        others = {key: value for key, value in given.items() if key not in self._parameters}
        if not self._is_described and self._endpoint.method in _WITHOUT_BODY:
            placed["query"], others = others, {}
        headers = _headers(placed["header"], placed["cookie"])
        content_type, body = self._content(others)
        if content_type:
            headers += [("content-type", content_type), ("content-length", str(len(body)))]
        path = PATH_PARAMETER.sub(lambda at: as_text(placed["path"][at[1]]), self._endpoint.path)
        return RequestParts(path, urlencode(_pairs(placed["query"])), headers, body)

    def field_at(self, location: list[Json]) -> str:
        """The input's name for a place that FastAPI reports, such as `["body", "tags", 0]`."""
        place, *steps = map(str, location or [_BODY])
        for key, parameter in self._parameters.items():
            if [parameter.place, parameter.name] == [place, *steps[:1]]:
                return ".".join([key, *steps[1:]])
        is_flat = place != _BODY or not self._wraps_body
        return ".".join(steps if steps and is_flat else [place, *steps])

    def _content(self, others: JsonObject) -> tuple[str, bytes]:
        """The type and the bytes of the body, from what no parameter took."""
        has_no_body = not self._content_type and self._endpoint.method in _WITHOUT_BODY
        if self._wraps_body or has_no_body:
            known = [*self._parameters, *[_BODY] * self._wraps_body]
            for key in others.keys() - known:
                hint = near_names(key, known) or f" It takes: {', '.join(known) or 'nothing'}."
                raise invalid(f"{key}: The action has no such field.{hint}")
        if not others and (self._wraps_body or not self._needs_body):
            return "", b""
        value = others[_BODY] if self._wraps_body else others
        kind = media.media_type(self._content_type or _JSON)
        if kind.is_json:
            return kind.name, jsontext.encode(value)
        if kind.name in (_FORM, "multipart/form-data") and isinstance(value, dict):
            return _FORM, urlencode(_pairs(value)).encode()
        return self._content_type, as_text(value).encode()


def _headers(values: JsonObject, cookies: JsonObject) -> list[tuple[str, str]]:
    for name, value in _pairs(values) + _pairs(cookies):
        if not _HEADER_VALUE.fullmatch(value):
            raise invalid(f"{name}: A header or a cookie holds one line of Latin-1 text.")
    headers = [(name.lower(), value) for name, value in _pairs(values)]
    if cookies:
        # Starlette reads a cookie's value as the standard library writes it.
        pairs = (f"{name}={SimpleCookie().value_encode(text)[1]}" for name, text in _pairs(cookies))
        headers.append(("cookie", "; ".join(pairs)))
    return headers


def _pairs(values: JsonObject) -> list[tuple[str, str]]:
    return [
        (name, as_text(item))
        for name, value in values.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
