"""Sends an `Outgoing` through the pipeline, and words the response for a script."""

import base64
import hashlib
from collections.abc import Callable
from http.client import responses
from typing import Any
from urllib.parse import unquote

import msgspec

from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.request import Container, Draft, Request
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.toolbox.deadline import pause
from wirebench_core.toolbox.http import CookieJar, address_of
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_scripts.logins import auth_of
from wirebench_scripts.outgoing import FileReader, Outgoing, encoded_url, payload

_KIND = "rest"


def no_files(path: str) -> bytes:
    raise RefusedError(
        "script-unsupported", f"A script cannot have the file {path} sent. Send its content."
    )


class Courier:
    """`sending` applies to each request. With `origins`, none goes anywhere else."""

    def __init__(
        self,
        bench: Workbench,
        sending: Sending,
        origins: frozenset[str] | None = None,
        is_public: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._is_public = is_public
        self._bench = bench
        self._sending = msgspec.structs.replace(sending, own_assertions=False)
        self._origins = origins

    def answer(self, request: JsonObject, settings: JsonObject | None = None) -> JsonObject:
        """The sandbox's `Sender`."""
        return self.response_of(self.send(Outgoing.of(request), "a script's request", settings))

    def send(
        self,
        outgoing: Outgoing,
        name: str,
        settings: JsonObject | None = None,
        read: FileReader = no_files,
        *,
        keeps_cookies: bool = True,
    ) -> Sent:
        """`settings` are those of a saved REST request."""
        pause()
        request = self._request(outgoing, name, settings or {}, read)
        sending = self._sending
        if not keeps_cookies:
            sending = msgspec.structs.replace(sending, cookies=None)
        return self._bench.pipeline.send(request, sending)

    def response_of(self, sent: Sent) -> JsonObject:
        return response_of(sent.exchange, self._sending.cookies)

    def _request(
        self, outgoing: Outgoing, name: str, settings: JsonObject, read: FileReader
    ) -> Request:
        url = self._checked(encoded_url(outgoing.url))
        headers = [(header.key, header.value) for header in outgoing.headers if header.key]
        if auth := auth_of(outgoing.auth, self._bench.plugins):
            if not auth.scheme and self._is_public(auth.secret):
                auth = msgspec.structs.replace(auth, secret="")
            # The auth takes the place of a row of the same name.
            taken = {key.lower() for key, _ in auth.given.headers}
            headers = [header for header in headers if header[0].lower() not in taken]
            for key, _ in auth.given.query:
                url = _without_parameter(url, key)
        scheme, _, authority, target = url.split("/", 3)
        base, url = f"{scheme}//{authority}", f"{scheme}//{authority.rpartition('@')[2]}/{target}"
        fields: JsonObject = {"method": outgoing.method, "url": url}
        settings = {"encodeUrl": False, "followRedirects": True, **settings}
        if self._origins is not None:
            settings["followRedirects"] = False  # A redirect could lead to any origin.
        attachments = {}
        content, content_type = payload(outgoing.body, read) if outgoing.body else (b"", "")
        if content:
            digest = hashlib.sha256(content).hexdigest()
            attachments[digest] = content
            if content_type.startswith("multipart/"):
                typed = next((value for key, value in headers if _lacks_boundary(key, value)), "")
                headers = [header for header in headers if not _lacks_boundary(*header)]
                if typed.startswith("multipart/"):
                    content_type = f"{typed};{content_type.partition(';')[2]}"
            source = {"kind": "cache", "sha256": digest}
            fields["body"] = {"kind": "binary", "source": source, "contentType": content_type}
        rows = [{"name": key, "value": value} for key, value in headers]
        fields |= {"headers": rows, "settings": settings}
        draft = Draft(fields=fields, attachments=attachments)
        return self._bench.pipeline.request_of(self._container(base, auth), name, draft)

    def _checked(self, url: str) -> str:
        authority = url.split("/")[2].rpartition("@")[2]
        if "{{" in authority:
            raise RefusedError(
                "variable-missing",
                f"The address '{authority}' has a variable with no value. Choose an environment "
                "with -e, or pass the value with --env-var NAME=VALUE.",
            )
        if not authority:
            raise RefusedError("invalid-url", f"'{url}' has no host. Give it one.")
        if self._origins is not None and (origin := address_of(url).origin) not in self._origins:
            raise RefusedError(
                "script-origin-change",
                f"A script may not send to {origin}, which the project does not name.",
            )
        return url

    def _container(self, base: str, auth: Auth | None) -> Container:
        """One that is on no disk, so the project's contracts, auth and headers do not apply."""
        api: Any = self._bench.plugins.protocol(_KIND).container_file
        file = self._bench.project.root / ".scripts" / "api.yaml"
        # A base URL is a setting, in which a placeholder could read a secret.
        spec = api(base_url=base.replace("{", "%7B"), auth=auth)
        return Container(kind=_KIND, id="", name="scripts", slug=".scripts", file=file, spec=spec)


def response_of(exchange: Exchange, jar: CookieJar | None) -> JsonObject:
    """What `js/postman/response.js` takes."""
    message = exchange.response
    response = {
        "code": exchange.status,
        "status": exchange.status_text or responses.get(exchange.status, ""),
        "header": [{"key": key, "value": value} for key, value in message.headers],
        "text": message.text or message.body.decode(errors="replace"),
        "url": exchange.url,
        "size": len(message.body),
        "responseTime": max(1, round(exchange.duration_ms)),
        "cookies": _cookies(jar, exchange.url),
    }
    if message.text is None:
        response["base64"] = base64.b64encode(message.body).decode()
    return response


def _lacks_boundary(name: str, value: str) -> bool:
    return name.lower() == "content-type" and "boundary=" not in value


def _without_parameter(url: str, name: str) -> str:
    path, _, query = url.partition("?")
    kept = "&".join(each for each in query.split("&") if unquote(each.partition("=")[0]) != name)
    return f"{path}?{kept}" if kept else path


def _cookies(jar: CookieJar | None, url: str) -> list[JsonObject]:
    header = jar.header(address_of(url)) if jar else ""
    pairs = (cookie.partition("=") for cookie in header.split("; ") if cookie)
    return [{"key": name, "name": name, "value": value} for name, _, value in pairs]
