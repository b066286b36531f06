"""Turns an operation's arguments into a request, in the form in which it would be saved."""

import hashlib
from collections.abc import Container
from functools import partial
from urllib.parse import quote, urlencode

from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.request import Draft, Purpose
from wirebench_core.schemas.keywords import CREDENTIAL
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.codecs import multipart, styles
from wirebench_rest.codecs.encoding import Bytes, Encoded, Form, Parts, Text, encode, form_fields
from wirebench_rest.codecs.shapes import Shape, with_plain_integers
from wirebench_rest.files import Slot
from wirebench_rest.payloads import DEFAULT_TYPES
from wirebench_rest.urls import as_row, escape_but_reserved, escape_value, query_text
from wirebench_rest.wire import (
    GROUPS,
    OTHER_PARTS,
    PART_HEADERS,
    PATH_VARIABLE,
    SIMPLE,
    Parameter,
    Wire,
    kind_of,
    matching,
    variable_name,
    wire_of,
)

_COOKIE_SIGNS = "!#$&'()*+/:<=>?@[]^`{|}"
_LANGUAGES = {usual: language for language, usual in DEFAULT_TYPES.items()}
_EXTENSIONS = {"json": "json", "xml": "xml", "text": "txt", "html": "html", "javascript": "js"}
_SAMPLE_FILE = "c2FtcGxl"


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


def _with_body(request: Draft, body: Encoded) -> Draft:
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
            kind = kind_of(content_type)
            language = kind if kind in ("json", "xml") else _LANGUAGES.get(content_type, "text")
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


def draft(
    contract: Contract, operation: Operation, arguments: JsonObject, purpose: Purpose
) -> Draft:
    wire = wire_of(contract, operation)
    shape = input_shape(contract, operation)
    given = with_plain_integers(arguments, shape)
    filled = given if purpose == "call" else _filled_out(contract, operation, given, purpose, shape)
    rows = _rows(wire, shape, given, filled, purpose)
    body = _body(wire, filled, shape.member("body"))
    url = _url(wire)
    own = jsontext.plain(list(_own_credentials(wire, given)))
    optional = {"server": wire.server, "auth": wire.auth, "ownCredentials": own}
    shown: JsonObject = {}
    if purpose == "generate":
        shown = {"method": wire.method, "path": wire.path, "url": rows.target(url)}
        shown |= {"headers": rows.header_values} | (_shown_body(body) if body else {})
    request = Draft(
        fields={
            "method": wire.method,
            "url": url,
            "contract": {"method": wire.method.lower(), "path": wire.path},
            **{key: value for key, value in optional.items() if value},
            **rows.fields(),
        },
        shown=shown,
        arguments=arguments if purpose == "call" else None,
    )
    return request if body is None else _with_body(request, body)


def on_the_wire(
    contract: Contract, operation: Operation, arguments: JsonObject
) -> tuple[str, dict[str, str], Encoded | None]:
    """The path with its query, the headers and the body of a call."""
    wire = wire_of(contract, operation)
    shape = input_shape(contract, operation)
    given = with_plain_integers(arguments, shape)
    rows = _rows(wire, shape, given, given, "call")
    return rows.target(_url(wire)), rows.header_values, _body(wire, given, shape.member("body"))


def input_shape(contract: Contract, operation: Operation) -> Shape:
    make = partial(Shape, [operation.input], contract.definitions)
    return contract.once(("input", operation.key), make)


def _filled_out(
    contract: Contract, operation: Operation, given: JsonObject, purpose: Purpose, shape: Shape
) -> JsonObject:
    """Add what a person would want to see: a body that is not marked required, and spare rows."""
    from wirebench_core.schemas.sample import sample

    def spare(schema: Schema) -> Json:
        """Hundreds of operations may share one parameter, and so one schema."""
        return contract.once(("sample", id(schema)), lambda: sample(schema, contract.definitions))

    filled = dict(given)
    for group, schema in operation.input["properties"].items():
        if group == "body":
            body = given[group] if group in given else sample(schema, contract.definitions)
            if body == {} and wire_of(contract, operation).bodies[0].kind == "multipart":
                body = sample(schema, contract.definitions, optional="all")  # It needs a part.
            filled[group] = with_sample_files(body, shape.member(group))
        elif group == PART_HEADERS:
            needed = {part: spare(group) for part, group in schema["properties"].items()}
            filled[group] = needed | given.get(group, {})
        elif purpose == "import" and isinstance(members := given.get(group, {}), dict):
            declared = schema.get("properties", {}).items()
            filled[group] = members | {
                name: spare(member)
                for name, member in declared
                if name not in members and CREDENTIAL not in member
            }
    return filled


def with_sample_files(value: Json, shape: Shape) -> Json:
    """An author's example of a file is its name, or a remark, and seldom base64."""
    if isinstance(value, dict):
        return {name: with_sample_files(value[name], shape.member(name)) for name in value}
    if isinstance(value, list):
        return [with_sample_files(item, shape.items) for item in value]
    return _SAMPLE_FILE if isinstance(value, str) and shape.is_bytes else value


def _rows(
    wire: Wire, shape: Shape, given: JsonObject, filled: JsonObject, purpose: Purpose
) -> Rows:
    rows = Rows()
    for parameter in wire.parameters:
        group, name = GROUPS.get(parameter.location), parameter.name
        if group is None and "query" in filled:
            rows.add(parameter, filled["query"], enabled="query" in given)
        elif group and name in filled.get(group, ()):
            is_spare = purpose == "import" and group in ("headers", "cookies")
            enabled = name in given.get(group, ()) and not is_spare
            value = filled[group][name]
            if purpose == "call" and group in ("query", "cookies") and value in ([], {}):
                value = _empty(parameter, value, shape.member(group).keyword("required") or ())
            rows.add(parameter, value, enabled=enabled)
    for slot, value in _own_credentials(wire, given).items():
        rows.add(Parameter(name=slot.name, location=slot.location), value or None, enabled=True)
    if purpose != "import" and all(row["name"].lower() != "accept" for row in rows.headers):
        accept = given.get("headers", {}).get("Accept") or _preferred_type(wire)
        if accept:
            rows.add_header("Accept", accept)
    return rows


def _empty(parameter: Parameter, value: Json, required: Container[str]) -> Json:
    """What is sent for an empty list or object. Exploded, it has no spelling."""
    if parameter.content_type:
        return value
    if not parameter.explode and parameter.style != "deepObject":
        return ""
    if value == [] and parameter.name in required:
        raise UsageError(
            "invalid-input",
            f"The required parameter '{parameter.name}' is sent once for each item, so an empty "
            "list would leave it out. Give it an item.",
        )
    return value


def _preferred_type(wire: Wire) -> str | None:
    """Ask for JSON where the service could answer in something else."""
    successes = (contents for key, contents in wire.responses.items() if key[0] == "2")
    offered = next(filter(None, successes), ())
    as_json = next((content.content_type for content in offered if content.kind == "json"), None)
    return f"{as_json}, */*;q=0.1" if as_json and len(offered) > 1 else None


def _own_credentials(wire: Wire, arguments: JsonObject) -> dict[Slot, str]:
    return {
        slot: value
        for slot in wire.credentials
        if (value := arguments.get(GROUPS[slot.location], {}).get(slot.name)) is not None
    }


def _body(wire: Wire, arguments: JsonObject, shape: Shape) -> Encoded | None:
    if "body" not in arguments:
        return None
    chosen = arguments.get("headers", {}).get("Content-Type")
    declared = matching(wire.bodies, str(chosen)) if chosen else None
    body = encode(arguments["body"], declared or wire.bodies[0], shape)
    if isinstance(body, Parts) and (by_part := arguments.get(PART_HEADERS)):
        return body._replace(parts=[_with_headers(part, by_part) for part in body.parts])
    return body


def _with_headers(part: multipart.FormPart, by_part: JsonObject) -> multipart.FormPart:
    given = by_part.get(part.name) or by_part.get(OTHER_PARTS, {})
    headers = [
        (name, styles.single(name, value, SIMPLE, str))
        for name, value in given.items()
        if value is not None
    ]
    return part._replace(headers=headers)


def _url(wire: Wire) -> str:
    """A path always stays under the base URL. After a `#`, it only tells operations apart."""
    names = {parameter.name for parameter in wire.parameters if parameter.location == "path"}
    path = PATH_VARIABLE.sub(
        lambda found: found[0] if found[1] in names else f"{{{variable_name(found[1])}}}",
        wire.path.partition("#")[0],
    )
    return "/" + path.removeprefix("/")


def _shown_body(body: Encoded) -> JsonObject:
    match body:
        case Text(content_type, text):
            return {"contentType": content_type, "body": text}
        case Form(_, pairs):
            return {"contentType": media.FORM, "body": urlencode(pairs)}
        case Parts(content_type, parts):
            joined = media.text_of(multipart.join(parts, "boundary")[0])
            note = "To call it, give each part as a member of 'body', and a file as base64."
            return {"contentType": content_type, "body": joined, "note": note}
    note = "The body is a file. To call it, give the bytes as base64 in 'body'."
    return {"contentType": body.content_type, "note": note}
