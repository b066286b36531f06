"""Reads the requests of a HAR file. Responses are left out."""

from base64 import b64decode
from binascii import Error as Base64Error
from typing import Any
from urllib.parse import unquote_plus, urlencode

from wirebench_core.model.findings import Defect
from wirebench_core.toolbox import media
from wirebench_core.toolbox.jsontext import Json
from wirebench_importers import traffic
from wirebench_importers.saved import Body, Part, Request, Row, Settings, Suite, broken, loss
from wirebench_importers.shapes import Shape, shaped, text


class _Pair(Shape, frozen=True, kw_only=True):
    name: str = ""
    value: Any = ""
    file_name: str | None = None
    content_type: str | None = None


class _PostData(Shape, frozen=True, kw_only=True):
    mime_type: str = ""
    text: str = ""
    encoding: str = ""
    params: list[_Pair] = []


class _Request(Shape, frozen=True, kw_only=True):
    method: str = "GET"
    url: str
    headers: list[_Pair] = []
    cookies: list[_Pair] = []
    query_string: list[_Pair] = []
    post_data: _PostData = _PostData()
    body_size: float = 0


class _Entry(Shape, frozen=True, kw_only=True):
    request: _Request


class _Log(Shape, frozen=True, kw_only=True):
    entries: list[_Entry]


class _Archive(Shape, frozen=True, kw_only=True):
    log: _Log


def read_archive(document: Json, name: str) -> Suite:
    requests, losses = [], list[Defect]()
    for number, entry in enumerate(shaped(document, _Archive, name).log.entries, 1):
        own, place = entry.request, f"entry {number}"
        scheme = own.url.partition(":")[0].lower()
        if scheme not in ("http", "https") or own.method == "CONNECT":
            losses.append(loss(f"A {own.method} of a {scheme[:20]}: URL.", place))
            continue
        body = _body(own.post_data)
        if body is None and (own.body_size > 0 or own.post_data.text):
            losses.append(loss("Its body, which the file does not hold as text.", place))
            body = Body(kind="file", text=f"entry-{number}.bin")
        requests.append(_request(own, body))
    if not requests:
        raise broken(name, "It holds no HTTP request")
    return traffic.suite_of("har", requests, losses)


def _request(own: _Request, body: Body | None) -> Request:
    pairs = [(each.name, text(each.value)) for each in own.headers]
    # HTTP/2 sends each cookie in a header of its own.
    cookies = [value for name, value in pairs if name.lower() == "cookie"]
    cookies = cookies or [f"{each.name}={text(each.value)}" for each in own.cookies]
    # A body that is built anew gets a boundary of its own.
    left_out = ("cookie", "content-type") if body and body.kind == "multipart" else ("cookie",)
    pairs = [pair for pair in pairs if pair[0].lower() not in left_out]
    pairs += [("Cookie", "; ".join(cookies))] if cookies else []
    url = own.url.partition("#")[0]
    if own.query_string and "?" not in url:
        url += "?" + urlencode([(each.name, text(each.value)) for each in own.query_string])
    return Request(
        name="",
        method=own.method.upper(),
        url=_literal(url),
        headers=[Row(_literal(name), _literal(value)) for name, value in pairs],
        body=body,
        # Where a redirect led is an entry of its own.
        settings=Settings(follow_redirects=False),
    )


def _body(data: _PostData) -> Body | None:
    content: str | None = data.text
    if data.encoding == "base64":
        try:
            content = media.text_of(b64decode(data.text), data.mime_type)
        except (Base64Error, ValueError):
            content = None
    has_files = any(each.file_name for each in data.params)
    if content and not has_files:
        return Body(kind="raw", text=_literal(content), content_type=data.mime_type or None)
    if not data.params:
        return None
    if data.mime_type.startswith("multipart/"):
        return Body(kind="multipart", parts=[_part(each) for each in data.params])
    fields = ((each.name, text(each.value)) for each in data.params)
    parts = [Part(_literal(unquote_plus(n)), _literal(unquote_plus(v))) for n, v in fields]
    return Body(kind="form", parts=parts)


def _part(pair: _Pair) -> Part:
    value = pair.file_name or _literal(text(pair.value))
    is_file = bool(pair.file_name)
    return Part(_literal(pair.name), value, is_file=is_file, content_type=pair.content_type)


def _literal(value: str) -> str:
    return value.replace("${", "$${")
