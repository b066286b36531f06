"""The rows and the body of a saved request, made from an operation's arguments."""

import hashlib
from urllib.parse import quote

from msgspec.structs import replace

from wirebench_core.model.request import Draft
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.codecs import multipart, styles
from wirebench_rest.codecs.encoding import Bytes, Encoded, Form, Parts, Text, form_fields
from wirebench_rest.payloads import DEFAULT_TYPES
from wirebench_rest.urls import as_row, escape_but_reserved, escape_value, query_text
from wirebench_rest.wire import PATH_VARIABLE, Parameter, kind_of

_COOKIE_SIGNS = "!#$&'()*+/:<=>?@[]^`{|}"
_EXTENSIONS = {"json": "json", "xml": "xml", "text": "txt", "html": "html", "javascript": "js"}


class Rows:
    def __init__(self) -> None:
        self.path: list[JsonObject] = []
        self.query: list[JsonObject] = []
        """These two hold their text as it goes on the wire, percent-encoded."""
        self._headers: list[JsonObject] = []
        self._cookies: dict[bool, list[str]] = {}

    def add(self, parameter: Parameter, value: Json, *, enabled: bool) -> None:
        name = parameter.name
        match parameter.location:
            case "path":
                self.path.append(_row(name, styles.single(name, value, parameter, escape_value)))
            case "query":
                escape = escape_but_reserved if parameter.allow_reserved else escape_value
                pairs = styles.pairs(name, value, parameter, escape)
                # An empty value gets its `=`, as some servers read a bare name as null.
                self.query += [
                    _row(key if text else f"{key}=", text, enabled) for key, text in pairs
                ]
            case "querystring":
                self.query += [_row(*pair, enabled) for pair in _whole_query(parameter, value)]
            case "cookie":
                pairs = styles.pairs(name, value, parameter, _escape_cookie)
                self._cookies.setdefault(enabled, []).extend(map("=".join, pairs))
            case "header" if value is not None:
                self.add_header(name, styles.single(name, value, parameter, str), enabled=enabled)

    def add_header(self, name: str, value: str, *, enabled: bool = True) -> None:
        self._headers.append(_row(name, value, enabled))

    @property
    def headers(self) -> list[JsonObject]:
        cookies = [(enabled, pairs) for enabled, pairs in self._cookies.items() if pairs]
        return self._headers + [_row("Cookie", "; ".join(pairs), on) for on, pairs in cookies]

    @property
    def header_values(self) -> dict[str, str]:
        return {row["name"]: row["value"] for row in self.headers}

    def target(self, url: str) -> str:
        """A URL with its path variables filled, and the query."""
        values = {row["name"]: row["value"] for row in self.path}
        url = PATH_VARIABLE.sub(lambda found: values.get(found[1], found[0]), url)
        query = query_text((row["name"], row["value"]) for row in self.query)
        return url + ("&" if "?" in url else "?") + query if query else url

    def fields(self) -> JsonObject:
        """The keys of the request's file. Rows stay encoded only if a style needs them to."""
        path = [{**row, "value": as_row(row["value"])} for row in self.path]
        query = [
            {**row, "name": as_row(row["name"]), "value": as_row(row["value"])}
            for row in self.query
        ]
        fields: JsonObject = {"pathParams": path, "query": query, "headers": self.headers}
        if any(None in row.values() for row in (*path, *query)):
            fields.update(pathParams=self.path, query=self.query, settings={"encodeUrl": False})
        return {key: rows for key, rows in fields.items() if rows}


def _row(name: str, value: str, enabled: bool = True) -> JsonObject:
    return {"name": name, "value": value} | ({} if enabled else {"enabled": False})


def _escape_cookie(text: str) -> str:
    """Escape a cookie's value only if it must be, since a server may have set it as it is."""
    is_legal = quote(text, _COOKIE_SIGNS + "%", errors="replace") == text
    return text if is_legal else quote(text, _COOKIE_SIGNS, errors="replace")


def _whole_query(parameter: Parameter, value: Json) -> list[tuple[str, str]]:
    if kind_of(parameter.content_type or "") == "form" and isinstance(value, dict):
        return [(escape_value(name), escape_value(text)) for name, text in form_fields(value, {})]
    return [(styles.single("", value, parameter, escape_value), "")]


def with_body(request: Draft, body: Encoded) -> Draft:
    files = {}
    attachments = {}

    def source(content: bytes) -> JsonObject:
        digest = hashlib.sha256(content).hexdigest()
        attachments[digest] = content
        return {"kind": "cache", "sha256": digest}

    def part(given: multipart.FormPart) -> JsonObject:
        named = {"name": given.name} | _unless(None, given.content_type)
        if given.headers:
            named["headers"] = [_row(*header) for header in given.headers]
        if given.file_name is None:
            return {"kind": "text", **named, "value": given.content.decode()}
        file = {"fileName": given.file_name, "source": source(given.content)}
        return {"kind": "file", **named, **file}

    keys: JsonObject
    match body:
        case Text(content_type, text):
            language = _language(content_type)
            name = f"{request.stem}.body.{_EXTENSIONS[language]}"
            files[name] = text
            keys = {"kind": "raw", "language": language, "file": name}
            keys |= _unless(DEFAULT_TYPES[language], content_type)
        case Bytes(content_type, content):
            keys = {"kind": "binary", "source": source(content), "contentType": content_type}
        case Form(_, pairs):
            rows = [_row(*pair) for pair in pairs]
            keys = {"kind": "form"} | ({"fields": rows} if rows else {})
        case Parts(content_type, parts):
            keys = {"kind": "multipart", "parts": list(map(part, parts))}
            keys |= _unless("multipart/form-data", content_type)
    fields = {**request.fields, "body": keys}
    return replace(request, fields=fields, files=files, attachments=attachments)


def _unless(usual: str | None, content_type: str | None) -> JsonObject:
    return {} if content_type == usual else {"contentType": content_type}


def _language(content_type: str) -> str:
    if (kind := kind_of(content_type)) in ("json", "xml"):
        return kind
    return next((name for name, usual in DEFAULT_TYPES.items() if usual == content_type), "text")
