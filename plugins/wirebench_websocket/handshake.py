"""The address and the headers with which a socket is opened."""

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

from websockets.typing import Subprotocol

from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Credentials
from wirebench_core.model.send import Send, expand_headers, shared_headers
from wirebench_core.toolbox.http import Address, HttpRequest, address_of, assemble
from wirebench_core.toolbox.media import TOKEN
from wirebench_websocket.files import Settings, WebSocketApiFile, WebSocketRequestFile

_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
_SUBPROTOCOLS = "sec-websocket-protocol"
_NOT_GENERATED = ("User-Agent", "Accept", "Accept-Encoding")
_THE_LIBRARY_SETS = frozenset(
    {"host", "upgrade", "connection", "sec-websocket-key", "sec-websocket-version", _SUBPROTOCOLS}
)


class Handshake(NamedTuple):
    address: Address
    headers: list[tuple[str, str]]
    subprotocols: list[Subprotocol]
    settings: Settings
    credentials: Credentials


def handshake_of(
    send: Send[WebSocketRequestFile, WebSocketApiFile], subprotocols: Iterable[str]
) -> Handshake:
    spec = send.request.spec
    api = send.request.container.spec
    url = _url(send, spec, api)
    credentials = send.aim(url)
    if credentials.handshake:
        raise RefusedError(
            "unsupported-feature",
            "A WebSocket handshake cannot answer a challenge or be signed. Use an auth that sets "
            "a header or a query parameter, such as basic, bearer, api-key or oauth2.",
        )
    address = address_of(url)
    if credentials.query:
        address = address.with_query(credentials.query)
    typed = expand_headers(send, spec.headers, shared_headers(send))
    request = HttpRequest("GET", url, typed, None, _NOT_GENERATED)
    headers = assemble(request, address, credentials.headers)
    offered = list(subprotocols)
    for name, value in headers:
        if name.lower() == _SUBPROTOCOLS:
            offered += value.split(",")
    return Handshake(
        address,
        [header for header in headers if header[0].lower() not in _THE_LIBRARY_SETS],
        [_subprotocol(name.strip()) for name in offered],
        spec.settings,
        credentials,
    )


def _url(send: Send, spec: WebSocketRequestFile, api: WebSocketApiFile) -> str:
    url = send.expand(spec.url, "url").strip().partition("#")[0]
    if "://" not in url.partition("?")[0]:
        url = _joined(send.setting(send.endpoint or api.url, "url").strip(), url, send)
    scheme, _, rest = url.partition("://")
    if scheme.lower() not in _SCHEMES:
        raise RefusedError("invalid-url", "A WebSocket URL starts with ws:// or wss://.")
    fields = [
        "=".join(quote(send.expand(text), safe="") for text in (row.name, row.value) if text)
        for row in spec.query
        if row.enabled and row.name
    ]
    return _with_fields(f"{_SCHEMES[scheme.lower()]}://{rest}", fields)


def _joined(base: str, relative: str, send: Send) -> str:
    if not base:
        container = send.request.container
        raise RefusedError(
            "no-endpoint",
            f"{container.name} has no address. Set `url` in its api.yaml, or run: "
            f"wirebench env set NAME --endpoint '{container.slug}=ws://HOST:PORT'",
        )
    start, _, base_query = base.partition("?")
    path, _, query = relative.partition("?")
    url = f"{start.rstrip('/')}/{path.lstrip('/')}" if path else start
    return _with_fields(url, [part for part in (base_query, query) if part])


def _with_fields(url: str, fields: list[str]) -> str:
    return url + ("&" if "?" in url else "?") + "&".join(fields) if fields else url


def _subprotocol(name: str) -> Subprotocol:
    if not TOKEN.fullmatch(name):
        raise RefusedError(
            "invalid-header", "A subprotocol is one word, such as graphql-ws. List each by itself."
        )
    return Subprotocol(name)
