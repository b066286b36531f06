"""A REST service, or the project's plain HTTP steps, and the requests that belong to it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from wirebench_core.model.collection import (
    CollectedContainer,
    CollectedFolder,
    CollectedRequest,
    Item,
)
from wirebench_core.model.request import Draft
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui import config
from wirebench_importers.soapui.config import children, number, present, setting, text
from wirebench_importers.soapui.expansions import Expander
from wirebench_importers.soapui.messages import Message, row, source_of
from wirebench_importers.soapui.security import Security, auth_of

_WITH_A_BODY = ("POST", "PUT", "PATCH", "DELETE", "PROPFIND", "LOCK")
_EXTENSIONS = {"json": "json", "xml": "xml", "text": "txt"}


@dataclass
class Method:
    verb: str
    path: str = ""
    parameters: list[Element] = field(default_factory=list)
    """Those of its resources, then its own."""


class Service:
    def __init__(
        self, name: str, security: Security, project: Element, element: Element | None = None
    ) -> None:
        self.name, self._security, self._project, self._element = name, security, project, element
        self._methods = {} if element is None else dict(_methods(element, "", []))
        self._base_path = "" if element is None else element.get("basePath", "")
        self._folders: dict[tuple[str, ...], list[Item]] = {(): []}
        self._addresses: list[tuple[JsonObject, str]] = []
        """Each request's keys, with its endpoint."""

    def add_saved(self, expander: Expander) -> None:
        for (_, name), (element, method) in self._methods.items():
            for request in children(element, "request"):
                own = config.name_of(request)
                with expander.report.at(f"{self.name}/{name}/{own}"):
                    self.add((name,), own, method, Message.of(request), expander)

    def method(self, path: str, name: str) -> Method | None:
        """A step's path may or may not start with the service's base path."""
        for each in (path, path.removeprefix(self._base_path)):
            if found := self._methods.get((each.strip("/"), name)):
                return found[1]
        return None

    def add(
        self,
        folder: tuple[str, ...],
        name: str,
        method: Method,
        message: Message,
        expander: Expander,
    ) -> str:
        """Returns the request's id."""
        request, markup = message.element, expander.markup
        rows = _rows(method, message, expander)
        path = _joined(self._base_path, method.path)
        path = re.sub(r"(?<!\$)\{\s*([\w.-]+)\s*:[^{}]*\}", r"{\1}", path)
        matrix = "".join(f";{each['name']}={each['value']}" for each in rows["MATRIX"])
        files: dict[str, str] = {}
        stored: dict[str, bytes] = {}
        body = _body(method, message, expander, rows, files, stored)
        endpoint = expander.text(message.endpoint, place="url")
        if endpoint and "://" not in endpoint and not endpoint.startswith("${"):
            endpoint = f"http://{endpoint}"
        escapes = expander.markup == markup or setting(request, "entitizeProperties") == "true"
        fields = {"method": method.verb.upper(), "url": expander.text(path, place="url") + matrix}
        fields |= present(
            description=expander.report.vault.masked(text(request, "description")),
            pathParams=rows["TEMPLATE"],
            query=rows["QUERY"],
            headers=rows["HEADER"] + message.header_rows(expander),
            auth=auth_of(expander, request, self._project),
            body=body,
            settings=present(
                timeoutMs=number(request.get("timeout")) or None,
                followRedirects=False if setting(request, "follow-redirects") == "false" else None,
                escapeProperties=None if escapes or not files else False,
                sslKeystoreRef=self._security.ref("keystore", request.get("sslKeystore")),
            ),
        )
        draft = Draft(fields=fields, files=files, attachments=stored)
        new = CollectedRequest(name=name, draft=draft, id=new_id(), is_sample=True)
        self._folder(folder).append(new)
        self._addresses.append((fields, endpoint))
        return new.id

    def container(self, expander: Expander) -> CollectedContainer:
        """Its base URL is the endpoint that most requests go to. Any other has a whole URL."""
        used = Counter(url for _, url in self._addresses if url and "${#Sequence#" not in url)
        listed = expander.text(text(self._element, "endpoints/endpoint"), place="url")
        base = "" if self._element is None else next(iter(used.most_common(1)), (listed,))[0]
        for fields, endpoint in self._addresses:
            if endpoint and endpoint != base:
                fields["url"] = _joined(endpoint, fields["url"], is_url=True)
            fields["url"] = fields["url"] or "/"
        return CollectedContainer(
            kind="rest", name=self.name, items=self._folders[()], settings=present(baseUrl=base)
        )

    def _folder(self, names: tuple[str, ...]) -> list[Item]:
        if names not in self._folders:
            items = self._folders[names] = []
            self._folder(names[:-1]).append(CollectedFolder(name=names[-1], items=items))
        return self._folders[names]


def _joined(first: str, second: str, *, is_url: bool = False) -> str:
    whole = f"{first.rstrip('/')}/{second.lstrip('/')}" if first and second else first + second
    return whole if is_url or not whole or whole.startswith("/") else f"/{whole}"


def _methods(
    parent: Element, path: str, inherited: list[Element]
) -> Iterator[tuple[tuple[str, str], tuple[Element, Method]]]:
    for resource in children(parent, "resource"):
        own = _joined(path, resource.get("path", ""))
        parameters = inherited + children(resource, "parameters/parameter")
        for each in children(resource, "method"):
            every = parameters + children(each, "parameters/parameter")
            method = Method(each.get("method", "GET"), own, every)
            yield (own.strip("/"), config.name_of(each)), (each, method)
        yield from _methods(resource, own, parameters)


def _rows(method: Method, message: Message, expander: Expander) -> dict[str, list[JsonObject]]:
    """By style. SoapUI sends an empty parameter only if it is required."""
    rows: dict[str, list[JsonObject]] = {s: [] for s in ("TEMPLATE", "QUERY", "HEADER", "MATRIX")}
    for name, each in {text(each, "name"): each for each in method.parameters}.items():
        value = message.parameters.get(name, text(each, "value")) or text(each, "default")
        style = text(each, "style").strip() or "QUERY"
        is_sent = value or style == "TEMPLATE" or each.get("required") == "true"
        if name and style in rows and (is_sent or style != "MATRIX"):
            rows[style].append(row(expander, name, value) | ({} if is_sent else {"enabled": False}))
    return rows


def _body(
    method: Method,
    message: Message,
    expander: Expander,
    rows: dict[str, list[JsonObject]],
    files: dict[str, str],
    stored: dict[str, bytes],
) -> JsonObject:
    """Takes the query's rows if they are posted, and adds to `files` and `stored`."""
    if method.verb.upper() not in _WITH_A_BODY:
        return {}
    request = message.element
    kind, attachments = request.get("mediaType", "application/xml"), children(request, "attachment")
    posted: list[JsonObject] = []
    if request.get("postQueryString") == "true":
        posted, rows["QUERY"] = rows["QUERY"], []
    if kind.startswith("multipart/") or (attachments and (message.body or len(attachments) > 1)):
        parts = [{"kind": "text", **each} for each in posted]
        if message.body:
            parts.append({"kind": "text", "name": "body", "value": expander.text(message.body)})
            expander.report.lose("The multipart body's own text became a part named 'body'.")
        parts += [_file_part(expander, each, stored) for each in attachments]
        own = kind if kind.startswith("multipart/") else "multipart/mixed"
        return {"kind": "multipart", "parts": parts, "contentType": own}
    if attachments:
        source = source_of(expander, attachments[0], stored)
        return {"kind": "binary", "source": source, "contentType": kind}
    if posted:
        return {"kind": "form", "fields": posted}
    if not message.body:
        return {}
    language = next((each for each in ("json", "xml") if each in kind), "text")
    files[name := f"request.body.{_EXTENSIONS[language]}"] = expander.text(message.body)
    return present(kind="raw", file=name, language=language, contentType=expander.text(kind))


def _file_part(expander: Expander, attachment: Element, stored: dict[str, bytes]) -> JsonObject:
    name = PureWindowsPath(text(attachment, "name")).name or "attachment"
    return present(
        kind="file",
        name=text(attachment, "contentId").strip("<>") or name,
        fileName=name,
        contentType=text(attachment, "contentType"),
        source=source_of(expander, attachment, stored),
    )
