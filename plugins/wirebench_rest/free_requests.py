"""Turns a method, a path and a body into a request that no operation describes."""

import re
from typing import TYPE_CHECKING, Any

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.request import Container, Draft, Request
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.verbs.local_files import data_url, is_file_url, with_contents
from wirebench_core.workbench import Workbench
from wirebench_rest.codecs.encoding import Encoded, Text, encode
from wirebench_rest.codecs.shapes import Shape, json_or_text
from wirebench_rest.drafting import with_body
from wirebench_rest.files import origin_of
from wirebench_rest.payloads import DEFAULT_TYPES
from wirebench_rest.rows import Rows
from wirebench_rest.wire import PATH_VARIABLE, Media, kind_of

if TYPE_CHECKING:
    from wirebench_rest.request_verb import RequestInput

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_DATA_URL = re.compile(r"data:[^,]{,1000};base64,")
_METHOD_IN_QUERY = re.compile(r"[?&](_|%5f)method=", re.IGNORECASE)


def free_request(bench: Workbench, container: Container[Any], asked: "RequestInput") -> Request:
    method = asked.method.strip().upper()
    if not method.isalpha() or not method.isascii() or method in ("CONNECT", "TRACE"):
        raise UsageError("invalid-input", f"'{asked.method}' is not sent. Use GET, POST or such.")
    url = _url(bench, container, asked)
    rows = Rows()
    if _METHOD_IN_QUERY.search(url):
        rows.add_undeclared("query", "_method", "")
    for location, members in (("query", asked.query), ("header", asked.headers)):
        for name, value in members.items():
            rows.add_undeclared(location, name, value)
    headers = {name.lower(): value for name, value in rows.header_values.items()}
    fields = {"method": method, "url": url, **rows.fields(), **_link(bench, container, method, url)}
    if "authorization" in headers:
        fields["ownCredentials"] = [{"name": "Authorization"}]
    draft = Draft(fields=fields)
    if asked.body is not None:
        draft = with_body(draft, _body(bench, asked.body, headers.get("content-type", "")))
    # The name is shown and stored as it is, and a URL may hold a credential.
    shown = bench.masker().url(url).partition("?")[0]
    return bench.pipeline.request_of(container, f"{method} {shown}", draft)


def _url(bench: Workbench, container: Container[Any], asked: "RequestInput") -> str:
    """Relative to the base URL where it can be, so that a saved copy follows the environment."""
    environment = bench.pipeline.environment(asked.environment)
    endpoint = environment.spec.endpoints.get(container.slug) if environment else None
    base = bench.pipeline.expand(endpoint or container.spec.base_url, environment)
    base = base.partition("?")[0].strip().rstrip("/")
    path = asked.path.strip()
    if not _URL.match(path):
        path = "/" + path.lstrip("/")
    for start in (base, base.removeprefix(origin_of(base))):
        if start and path.startswith(start) and path[len(start) :][:1] in ("", "/", "?"):
            return "/" + path[len(start) :].removeprefix("/")
    return path


def _link(bench: Workbench, container: Container[Any], method: str, url: str) -> JsonObject:
    """The operation at this path, if there is one: its contract says which values to mask."""
    try:
        keys = [listed.entry.key for listed in bench.catalog.operations(container)]
    except WirebenchError:
        return {}
    wanted = f"{method} {url.partition('?')[0]}"
    alike = (key for key in keys if key.count("/") == wanted.count("/"))
    for key in sorted(alike, key=lambda key: key.count("{")):
        literals = PATH_VARIABLE.split(key)[::2]
        if all(literal in wanted for literal in literals) and re.fullmatch(
            "[^/]+".join(map(re.escape, literals)), wanted
        ):
            return {"contract": {"method": method.lower(), "path": key.partition(" ")[2]}}
    return {}


def _body(bench: Workbench, body: Json, content_type: str) -> Encoded:
    def read(value: Json) -> Json:
        return data_url(bench, value) if is_file_url(value) else value

    kind = kind_of(content_type)
    body = read(with_contents(bench, body))
    if isinstance(body, str) and _DATA_URL.match(body):
        return encode(body, Media(content_type="*/*"), Shape([], {}))
    if kind in ("form", "multipart"):
        body = json_or_text(body)  # The terminal gives text, and so do some clients.
    if isinstance(body, str):
        return Text(content_type or DEFAULT_TYPES[media.format_of(body)], body)
    if kind == "multipart":
        body = jsontext.map_scalars(body, read)
    return encode(body, Media(content_type=content_type or DEFAULT_TYPES["json"]), Shape([], {}))
