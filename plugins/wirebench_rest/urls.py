"""Percent-encoding, and the URL of a saved request."""

import re
from collections.abc import Iterable
from functools import partial
from urllib.parse import quote, unquote

from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import address_of
from wirebench_core.toolbox.templates import PLACEHOLDER
from wirebench_rest.files import ApiFile, RestRequestFile, origin_of
from wirebench_rest.wire import PATH_VARIABLE

_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_DELIMITERS = "/?:@!$&'()*+,;="

escape_value = partial(quote, safe="", errors="replace")


def encode_row(text: str, safe: str = ",") -> str:
    """Encode the text of a row. A valid `%XX` stays, and so does the comma of a list."""
    return quote(_STRAY_PERCENT.sub("%25", text), safe=safe + "%", errors="replace")


def escape_but_reserved(text: str) -> str:
    """For `allowReserved`. What would end the value or change its meaning is still escaped."""
    return encode_row(text, "/?:@!$'()*,;=")


def escape_within_segment(text: str) -> str:
    """For `allowReserved` in a path, where a value must not start another segment or the query."""
    return encode_row(text, ":@!$&'()*+,;=")


def as_row(encoded: str) -> str | None:
    """The most readable text that `encode_row` turns into this; None if there is none."""
    return next((text for text in (unquote(encoded), encoded) if encode_row(text) == encoded), None)


def query_text(pairs: Iterable[tuple[str, str]]) -> str:
    return "&".join(f"{name}={value}" if value else name for name, value in pairs)


def url_of(send: Send, spec: RestRequestFile, api: ApiFile) -> str:
    encode = encode_row if spec.settings.encode_url else lambda text, safe="": text
    path, _, inline = _expanded(send, spec, api).strip().partition("#")[0].partition("?")
    if origin := _ABSOLUTE.match(path):
        base, path, base_query = origin[0], path[origin.end() :], ""
    else:
        base, _, base_query = _base_url(send, spec, api).partition("?")
        if path:
            base, path = base.rstrip("/"), "/" + path.lstrip("/")
    rows = [row for row in reversed(spec.path_params) if row.enabled]
    values = {row.name: encode(send.expand(row.value, "url-part")) for row in rows}
    path = "/".join(_segment(segment, values, spec.url) for segment in path.split("/"))
    inline = PATH_VARIABLE.sub(lambda found: values.get(found[1], found[0]), inline)
    pairs = [
        (encode(send.expand(row.name, "url-part")), encode(send.expand(row.value, "url-part")))
        for row in spec.query
        if row.enabled and row.name
    ]
    parts = (base_query, encode(inline, _DELIMITERS), query_text(pairs))
    query = "&".join(filter(None, parts))
    return base + encode(path, _DELIMITERS) + "?" * bool(query) + query


def _expanded(send: Send, spec: RestRequestFile, api: ApiFile) -> str:
    """A response may give the whole URL, as in a `next` link, if that is on the API's origin."""
    try:
        return send.expand(spec.url, "url")
    except RefusedError as error:
        first = PLACEHOLDER.match(spec.url.strip())
        if error.code != "origin-from-response" or not first:
            raise
        given = send.expand(first[0]).strip()
        base = _ABSOLUTE.match(_base_url(send, spec, api))
        origin = _ABSOLUTE.match(given)
        if not (base and origin and _is_same_origin(origin[0], base[0])):
            raise
        target = quote(given[origin.end() :], safe=_DELIMITERS + "%#") + first.string[first.end() :]
        return send.expand(f"{base[0]}/{target.removeprefix('/')}", "url")


def _is_same_origin(given: str, own: str) -> bool:
    try:
        return not address_of(given).login and address_of(given).origin == address_of(own).origin
    except WirebenchError:
        return False


def _base_url(send: Send, spec: RestRequestFile, api: ApiFile) -> str:
    # A base URL that the user changed is where the whole API now is.
    is_declared = not api.base_url or any(server.url == api.base_url for server in api.servers)
    own = spec.server if is_declared and not send.endpoint else None
    if own and origin_of(own) in api.unconfirmed_servers:
        raise RefusedError(
            "no-endpoint",
            f"An update of the contract moved this operation to {own}. To send it there, with the "
            "API's credentials, remove that server from 'unconfirmedServers' in api.yaml.",
        )
    base = send.setting(send.endpoint or own or api.base_url, "url").strip()
    if not _ABSOLUTE.match(base) or PATH_VARIABLE.search(base):
        slug = send.request.container.slug
        found = f"only '{base}' for an address" if base else "no address"
        raise RefusedError(
            "no-endpoint",
            f"{send.request.container.name} has {found}. Set baseUrl in its api.yaml, "
            f"or run: wirebench env set NAME --endpoint '{slug}=URL'",
        )
    return base


def _segment(template: str, values: dict[str, str], url: str) -> str:
    def fill(found: re.Match[str]) -> str:
        if value := values.get(found[1]):
            return value
        if template.endswith("$", 0, found.start()) and found[1] not in values:
            return found[0]
        raise RefusedError(
            "invalid-input", f"The path parameter '{found[1]}' has no value. Give it one."
        )

    segment = PATH_VARIABLE.sub(fill, template)
    if unquote(segment) in (".", "..") and segment not in url.split("/"):
        raise RefusedError(
            "invalid-input",
            f"'{unquote(segment)}' as a segment of {url} would select another path. "
            "Give the parameter another value.",
        )
    return segment
