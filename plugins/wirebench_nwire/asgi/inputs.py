"""An action's input is one object. This maps it to the parts of a request, and back."""

import re
from http.cookies import SimpleCookie
from typing import NamedTuple
from urllib.parse import urlencode

from wirebench_core.errors import near_names
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.bundle import bundle
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_nwire.asgi.routes import Endpoint
from wirebench_nwire.asgi.signatures import PATH_PARAMETER, Parameter, Signature
from wirebench_nwire.serving.outcomes import invalid

_BODY = "body"
_JSON = "application/json"
_FORM = "application/x-www-form-urlencoded"
_WITHOUT_BODY = ("GET", "DELETE")
_HEADER_VALUE = re.compile(r"[\t -~\xa0-\xff]*")


class Parts(NamedTuple):
    path: str
    """Not percent-encoded, as ASGI has it."""
    query: str
    headers: list[tuple[str, str]]
    body: bytes


class Inputs:
    """The parameters and the fields of the body stand side by side, if their names allow it.

    Otherwise the body is the key `body`, and a parameter whose name is taken gets its place
    before it, as in `query_id`.
    """

    def __init__(self, endpoint: Endpoint, declared: Signature) -> None:
        self._endpoint = endpoint
        self._declared = declared
        fields = declared.body.get("properties", {})
        clashes = any(each.key in fields for each in declared.parameters)
        self._wraps_body = bool(declared.content_type) and (clashes or not fields)
        self._parameters: dict[str, Parameter] = {}
        for each in declared.parameters:
            key = each.key
            while key in self._parameters or (self._wraps_body and key == _BODY):
                key = f"{each.place}_{key}"
            self._parameters[key] = each

    def schema(self) -> Schema:
        body = self._declared.body
        if self._wraps_body:
            body = {"properties": {_BODY: body}, "required": [_BODY] * self._declared.needs_body}
        parameters = self._parameters.items()
        root = {
            "type": "object",
            "properties": {key: each.schema for key, each in parameters}
            | body.get("properties", {}),
            "required": [key for key, each in parameters if each.required]
            + body.get("required", []),
        }
        return bundle(root, self._declared.definitions)

    def parts(self, given: JsonObject) -> Parts:
        """Only what cannot be sent is refused here. The app checks the rest, as it always does."""
        placed: dict[str, JsonObject] = {"path": {}, "query": {}, "header": {}, "cookie": {}}
        for key, each in self._parameters.items():
            if given.get(key) is not None:
                placed[each.place][each.name] = given[key]
            elif each.place == "path":
                raise invalid(f"{key}: Field required")
        others = {key: value for key, value in given.items() if key not in self._parameters}
        if not self._declared.is_complete and self._endpoint.method in _WITHOUT_BODY:
            placed["query"], others = others, {}
        headers = _headers(placed["header"], placed["cookie"])
        content_type, body = self._content(others)
        if content_type:
            headers += [("content-type", content_type), ("content-length", str(len(body)))]
        path = PATH_PARAMETER.sub(lambda at: _text(placed["path"][at[1]]), self._endpoint.path)
        return Parts(path, urlencode(_pairs(placed["query"])), headers, body)

    def field_at(self, location: list[Json]) -> str:
        """The input's name for a place that FastAPI reports, such as `["body", "tags", 0]`."""
        place, *steps = map(str, location or [_BODY])
        for key, each in self._parameters.items():
            if [each.place, each.name] == [place, *steps[:1]]:
                return ".".join([key, *steps[1:]])
        is_flat = place != _BODY or not self._wraps_body
        return ".".join(steps if steps and is_flat else [place, *steps])

    def _content(self, others: JsonObject) -> tuple[str, bytes]:
        """The type and the bytes of the body, from what no parameter took."""
        has_no_body = not self._declared.content_type and self._endpoint.method in _WITHOUT_BODY
        if self._wraps_body or has_no_body:
            known = [*self._parameters, *[_BODY] * self._wraps_body]
            for key in others.keys() - known:
                hint = near_names(key, known) or f" It takes: {', '.join(known) or 'nothing'}."
                raise invalid(f"{key}: The action has no such field.{hint}")
        if not others and (self._wraps_body or not self._declared.needs_body):
            return "", b""
        value = others[_BODY] if self._wraps_body else others
        kind = media.media_type(self._declared.content_type or _JSON)
        if kind.is_json:
            return kind.name, jsontext.encode(value)
        if kind.name in (_FORM, "multipart/form-data") and isinstance(value, dict):
            return _FORM, urlencode(_pairs(value)).encode()
        return self._declared.content_type, _text(value).encode()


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
        (name, _text(item))
        for name, value in values.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]


def _text(value: Json) -> str:
    return value if isinstance(value, str) else jsontext.dump(value)
