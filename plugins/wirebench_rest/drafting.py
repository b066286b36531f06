"""Turns an operation's arguments into a request, in the form in which it would be saved."""

import hashlib
from collections.abc import Container
from functools import partial
from urllib.parse import urlencode

from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.request import Draft, Purpose
from wirebench_core.schemas.keywords import CREDENTIAL
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.verbs.local_files import FileWantedError
from wirebench_rest.codecs import multipart, styles
from wirebench_rest.codecs.encoding import (
    Bytes,
    Encoded,
    Form,
    Parts,
    Text,
    encode,
    has_upload,
    unread_file,
)
from wirebench_rest.codecs.shapes import Shape, with_plain_integers
from wirebench_rest.files import Slot
from wirebench_rest.payloads import DEFAULT_TYPES
from wirebench_rest.rows import Rows, row_of
from wirebench_rest.wire import (
    GROUPS,
    OTHER_PARTS,
    PART_HEADERS,
    PATH_VARIABLE,
    SIMPLE,
    Media,
    Parameter,
    Wire,
    kind_of,
    matching,
    variable_name,
    wire_of,
)

_LANGUAGES = {usual: language for language, usual in DEFAULT_TYPES.items()}
_EXTENSIONS = {"json": "json", "xml": "xml", "text": "txt", "html": "html", "javascript": "js"}
_SAMPLE_FILE = "c2FtcGxl"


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
            named["headers"] = [row_of(*header) for header in given.headers]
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
            rows = [row_of(*pair) for pair in pairs]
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
    if purpose == "call":
        _add_undeclared(rows, wire, shape, given)
        if "body" in given and (
            url := unread_file(given["body"], _media(wire, given, shape), shape.member("body"))
        ):
            raise FileWantedError(url)
    body = _body(wire, filled, shape)
    url = _url(wire)
    own = jsontext.plain(list(_own_credentials(wire, given)))
    optional = {"server": wire.server, **wire.security, "ownCredentials": own}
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
    return request if body is None else with_body(request, body)


def on_the_wire(
    contract: Contract, operation: Operation, arguments: JsonObject
) -> tuple[str, dict[str, str], Encoded | None]:
    """The path with its query, the headers and the body of a call."""
    wire = wire_of(contract, operation)
    shape = input_shape(contract, operation)
    given = with_plain_integers(arguments, shape)
    rows = _rows(wire, shape, given, given, "call")
    return rows.target(_url(wire)), rows.header_values, _body(wire, given, shape)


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


def _add_undeclared(rows: Rows, wire: Wire, shape: Shape, given: JsonObject) -> None:
    """An unchecked call may have parameters that the contract lacks. None is dropped."""
    if strange := given.keys() - {*GROUPS.values(), "body", PART_HEADERS}:
        raise UsageError(
            "invalid-input",
            f"'{min(strange)}' has no place in a request. "
            "Put it in path, query, headers, cookies or body.",
        )
    if any(parameter.location == "querystring" for parameter in wire.parameters):
        given = {group: members for group, members in given.items() if group != "query"}
    for location, group in GROUPS.items():
        for name, value in given.get(group, {}).items():
            if name in shape.member(group).properties or (group, name) == ("headers", "Accept"):
                continue
            if not any(slot.holds(location, name) for slot in wire.credentials):
                rows.add_undeclared(location, name, value)


def _media(wire: Wire, arguments: JsonObject, shape: Shape) -> Media:
    headers = arguments.get("headers", {})
    if chosen := next((headers[name] for name in headers if name.lower() == "content-type"), ""):
        return matching(wire.bodies, str(chosen)) or Media(content_type=str(chosen))
    if len(wire.bodies) > 1 and has_upload(arguments["body"], shape.member("body")):
        alike = shape.member("headers").member("Content-Type").keyword("enum") or ()
        for body in wire.bodies:
            if body.kind == "multipart" and body.content_type in alike:
                return body
    return wire.bodies[0] if wire.bodies else Media(content_type="*/*")


def _body(wire: Wire, arguments: JsonObject, shape: Shape) -> Encoded | None:
    if "body" not in arguments:
        return None
    body = encode(arguments["body"], _media(wire, arguments, shape), shape.member("body"))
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
