"""Reads the parts of a request. Postman accepts most of them in several forms."""

import json

from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_importers.postman.model import Auth, Body, Field, Pair, Request, Url, Variable


class ShapeError(Exception):
    """A value has a type that Postman never writes there."""

    def __init__(self, place: str, wanted: str) -> None:
        super().__init__(f"{place} must be {wanted}")


def text(value: Json) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def mapping(value: Json, place: str) -> JsonObject:
    if value and not isinstance(value, dict):
        raise ShapeError(place, "an object")
    return value or {}


def objects(value: Json, place: str) -> list[JsonObject]:
    if value and not isinstance(value, list):
        raise ShapeError(place, "a list")
    rows = enumerate(value or ())
    return [mapping(row, f"{place}/{index}") for index, row in rows if row is not None]


def is_disabled(row: JsonObject) -> bool:
    return bool(row.get("disabled")) or row.get("enabled") is False


def variables(rows: Json, place: str) -> tuple[Variable, ...]:
    return tuple(
        Variable(
            key=key, value=row.get("value"), type=text(row.get("type")), disabled=is_disabled(row)
        )
        for row in _rows(rows, place)
        if (key := text(row.get("key", row.get("id"))))
    )


def auth(value: Json, place: str) -> Auth | None:
    block = mapping(value, place)
    kind = text(block.get("type"))
    if kind in ("", "inherit"):
        return None
    rows = _rows(block.get(kind), f"{place}/{kind}")
    return Auth(type=kind, parameters={text(row.get("key")): row.get("value") for row in rows})


def request(value: Json, place: str) -> Request:
    fields = {"url": value} if isinstance(value, str) else mapping(value, place)
    method = text(fields.get("method")) or "GET"
    return Request(
        method=method if "{{" in method else method.upper(),
        url=_url(fields.get("url"), f"{place}/url"),
        headers=_headers(fields.get("header"), f"{place}/header"),
        body=_body(mapping(fields.get("body"), f"{place}/body"), f"{place}/body"),
    )


def _rows(value: Json, place: str) -> list[JsonObject]:
    """Rows of `key` and `value`, from a list of them or from an object."""
    if isinstance(value, dict):
        return [{"key": key, "value": each} for key, each in value.items()]
    return objects(value, place)


def _pairs(value: Json, place: str, absent: str | None = "") -> tuple[Pair, ...]:
    return tuple(
        Pair(
            key=text(row.get("key", row.get("id"))),
            value=absent if row.get("value") is None else text(row["value"]),
            disabled=is_disabled(row),
        )
        for row in _rows(value, place)
    )


def _split_pairs(query: str) -> tuple[Pair, ...]:
    fields = (field.partition("=") for field in query.split("&"))
    return tuple(Pair(key=key, value=value if equals else None) for key, equals, value in fields)


def _headers(value: Json, place: str) -> tuple[Pair, ...]:
    if not isinstance(value, str):
        return _pairs(value, place)
    lines = (line.strip().partition(":") for line in value.splitlines() if line.strip())
    return tuple(
        Pair(key=key.removeprefix("//").strip(), value=rest.strip(), disabled=key.startswith("//"))
        for key, _, rest in lines
    )


def _url(value: Json, place: str) -> Url:
    """Postman sends the parts of a URL. Its `raw` counts only where there are none."""
    fields = {"raw": value} if isinstance(value, str) else mapping(value, place)
    listed = fields.get("query")
    query = _split_pairs(listed) if isinstance(listed, str) else None
    query = query or _pairs(listed, f"{place}/query", None)
    if fields.get("host") or fields.get("path"):
        base = _joined(fields, place)
    else:
        base, mark, inline = text(fields.get("raw")).lstrip().partition("#")[0].partition("?")
        query = query or (_split_pairs(inline) if mark else ())
    named = _pairs(fields.get("variable"), f"{place}/variable")
    return Url(base=base, query=query, variables=named)


def _joined(url: JsonObject, place: str) -> str:
    host, path = url.get("host"), url.get("path")
    base = ".".join(map(text, host)) if isinstance(host, list) else text(host)
    if login := mapping(url.get("auth"), f"{place}/auth"):
        base = f"{text(login.get('user'))}:{text(login.get('password'))}@{base}"
    if protocol := text(url.get("protocol")):
        base = f"{protocol.removesuffix('://')}://{base}"
    if port := text(url.get("port")):
        base += f":{port}"
    if isinstance(path, list):
        segments = (each.get("value") if isinstance(each, dict) else each for each in path)
        return base + "/" + "/".join(map(text, segments))
    return f"{base}/{text(path).removeprefix('/')}" if path else base


def _body(body: JsonObject, place: str) -> Body | None:
    mode, disabled = body.get("mode"), is_disabled(body)
    content = body.get(text(mode))
    place = f"{place}/{mode}"
    if mode == "raw":
        options = mapping(mapping(body.get("options"), place).get("raw"), place)
        language = text(options.get("language"))
        return Body(mode="raw", text=text(content), language=language, disabled=disabled)
    if mode == "urlencoded" and isinstance(content, str):
        content = [{"key": pair.key, "value": pair.value} for pair in _split_pairs(content)]
    if mode in ("urlencoded", "formdata"):
        return Body(mode=mode, fields=tuple(map(_field, _rows(content, place))), disabled=disabled)
    if mode == "file":
        path = content.get("src") if isinstance(content, dict) else content
        return Body(mode="file", text=text(path), disabled=disabled)
    if mode == "graphql":
        content = mapping(content, place)
        return Body(
            mode="graphql",
            text=text(content.get("query")),
            variables=text(content.get("variables")),
            operation_name=text(content.get("operationName")),
            disabled=disabled,
        )
    return None


def _field(row: JsonObject) -> Field:
    source = row.get("src")
    paths = tuple(filter(None, map(text, source if isinstance(source, list) else [source])))
    return Field(
        key=text(row.get("key")),
        value=text(row.get("value")),
        disabled=is_disabled(row),
        files=paths if row.get("type") == "file" else None,
        content_type=text(row.get("contentType")),
        file_name=text(row.get("fileName")) or None,
    )
