"""A WSDL interface, and the SOAP requests that belong to it."""

import re
from collections import Counter
from pathlib import PureWindowsPath
from urllib.parse import quote

from wirebench_core.errors import WirebenchError
from wirebench_core.model.collection import CollectedContainer, CollectedContract, CollectedRequest
from wirebench_core.model.contract import Document
from wirebench_core.model.request import Draft
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import Slugs
from wirebench_core.toolbox.xmltext import Element
from wirebench_core.workbench import Workbench
from wirebench_importers.soapui import config
from wirebench_importers.soapui.config import child, children, number, present, setting, text
from wirebench_importers.soapui.expansions import Expander
from wirebench_importers.soapui.messages import Message, source_of
from wirebench_importers.soapui.security import Security, auth_of, password_auth

_SWITCHES = {
    "skip_soap_action": "skipSoapAction",
    "enable_mtom": "enableMtom",
    "force_mtom": "forceMtom",
    "inline_response_attachments": "inlineResponseAttachments",
    "expand_mtom_attachments": "expandMtomAttachments",
    "encode_attachments": "encodeAttachments",
    "enable_inline_files": "enableInlineFiles",
    "remove_empty_content": "removeEmptyContent",
    "strip-whitespaces": "stripWhitespaces",
    "follow-redirects": "followRedirects",
}
_ADDRESSING = "action to messageID replyTo from faultTo relatesTo relationshipType"
_PASSWORD_TYPES = {"PasswordText": "text", "PasswordDigest": "digest"}
_PART_TYPES = ("XOP", "MIME", "SWAREF", "CONTENT")


class Interface:
    def __init__(
        self, bench: Workbench, expander: Expander, security: Security, element: Element
    ) -> None:
        self._expander, self._security, self._element = expander, security, element
        self._project = element.getroottree().getroot()
        self.name, self.id = config.name_of(element), new_id()
        self.binding = element.get("bindingName", "")
        self.definition = element.get("definition", "")
        self.contract = self._cached_contract(bench)
        given = self.contract.compiled.settings if self.contract else {}
        self._rows: list[JsonObject] = list(given.get("operations", ()))
        self._keys = {r["name"]: r["slug"] for r in self._rows if r["bindingName"] == self.binding}
        self._slugs = Slugs(row["slug"] for row in self._rows)
        self._operations = {config.name_of(each): each for each in children(element, "operation")}
        self._requests: list[CollectedRequest] = []
        self._urls = [each.text or "" for each in children(element, "endpoints/endpoint")]

    def add_saved(self) -> None:
        for name, operation in self._operations.items():
            for call in children(operation, "call"):
                with self._expander.report.at(f"{self.name}/{name}/{config.name_of(call)}"):
                    self.add(config.name_of(call), name, Message.of(call), self._expander)

    def key(self, operation: str) -> str:
        """An operation that the cached WSDL lacks gets a folder all the same."""
        known = self._operations.get(operation)
        name = operation if known is None else known.get("bindingOperationName") or operation
        if name not in self._keys:
            self._keys[name] = self._slugs.claim(name)
            self._rows.append({"name": name, "bindingName": self.binding, "slug": self._keys[name]})
        return str(self._keys[name])

    def add(self, name: str, operation: str, message: Message, expander: Expander) -> str:
        """Returns the request's id."""
        request, known, markup = message.element, self._operations.get(operation), expander.markup
        body = expander.text(message.body)
        properties = _properties(request, escapes=expander.markup == markup)
        defaults = self._endpoint_defaults(message.endpoint)
        user, password, domain = (defaults.get(k, "") for k in ("username", "password", "domain"))
        auth = auth_of(expander, request, self._project)
        if user and (not auth or defaults.get("mode") == "OVERRIDE"):
            auth = password_auth(expander, "", user, password, domain)
        kind = request.get("wssPasswordType") or defaults.get("wssType", "")
        properties |= present(
            wssPasswordType=_PASSWORD_TYPES.get(kind),
            sslKeystoreRef=self._security.ref("keystore", request.get("sslKeystore")),
        )
        if request.get("useWsReliableMessaging") == "true":
            expander.report.lose("WS-ReliableMessaging is not supported, and was left out.")
        action = "" if known is None else known.get("action", "")
        stored: dict[str, bytes] = {}
        refs = {
            f"wss{way.title()}Ref": self._security.ref(
                way, request.get(f"{way}Wss") or defaults.get(f"{way}Wss")
            )
            for way in ("outgoing", "incoming")
        }
        fields = present(
            description=expander.report.vault.masked(text(request, "description")),
            soapVersion="1.2" if self._element.get("soapVersion") == "1_2" else "1.1",
            soapAction=expander.text(action),
            endpointUrl=expander.text(message.endpoint, place="url"),
            headers=message.header_rows(expander),
            auth=auth,
            properties=properties,
            wsa=_addressing(expander, request),
            attachments=[_part(expander, e, stored) for e in children(request, "attachment")],
            **refs,
        )
        draft = Draft(fields=fields, files={"request.xml": body}, attachments=stored)
        new = CollectedRequest(
            name=name, draft=draft, id=new_id(), operation=self.key(operation), is_sample=True
        )
        self._requests.append(new)
        return new.id

    def container(self) -> CollectedContainer:
        """Its default endpoint is the one that most requests go to."""
        used = Counter(each.draft.fields.get("endpointUrl", "") for each in self._requests)
        listed = [self._expander.text(url, place="url") for url in self._urls]
        urls = [url for url, _ in used.most_common() if "${#Sequence#" not in url] + listed
        ids = {url: f"endpoint-{n}" for n, url in enumerate(dict.fromkeys(filter(None, urls)), 1)}
        for fields in (each.draft.fields for each in self._requests):
            if fields.get("endpointUrl") in ids:
                own = ids[fields.pop("endpointUrl")]
                fields |= {} if own == "endpoint-1" else {"endpointId": own}
        settings = present(
            endpoints=[{"id": own, "url": url} for url, own in ids.items()],
            defaultEndpointId="endpoint-1" if ids else None,
            operations=self._rows,
        )
        if self.contract and self.contract.compiled.settings.get("followPolicy"):
            settings["followPolicy"] = False  # SoapUI sends only what a request configures.
        return CollectedContainer(
            kind="soap",
            name=self.name,
            id=self.id,
            items=self._requests,
            settings=settings,
            contract=self.contract,
        )

    def _endpoint_defaults(self, url: str) -> dict[str, str]:
        rows = children(self._project, "endpointStrategy/endpoint")
        found = (dict(row.items()) for row in rows if (row.text or "").strip() == url.strip())
        return next(found, {})

    def _cached_contract(self, bench: Workbench) -> CollectedContract | None:
        cache, report = child(self._element, "definitionCache"), self._expander.report
        root = "" if cache is None else cache.get("rootPart", "")
        parts = sorted(children(cache, "part"), key=lambda part: text(part, "url") != root)
        why = "The project holds no copy of its WSDL."
        try:
            if parts:
                contract = bench.opener.embedded([_document(part) for part in parts])
                for problem in contract.compiled.problems:
                    report.lose(f"In the cached WSDL: {problem.message}")
                return contract
        except WirebenchError as error:
            why = f"Its cached WSDL cannot be read. {error.message}"
        report.lose(f"{why} Requests are sent, but a schema assertion errors, and no mock starts.")
        return None


def _document(part: Element) -> Document:
    """The text was decoded once already, so the encoding that it declares is no longer true."""
    held = child(part, "content")
    inline = [] if held is None else held.findall("*")
    content = xmltext.dump(inline[0]) if inline else text(part, "content")
    url = re.sub(r"(?<=://)[^/@]*@", "", text(part, "url").strip().replace("\\", "/"))
    if not re.match(r"(?i)https?://", url):
        url = "file:///" + quote(url.removeprefix("file:").lstrip("/"), safe="/:%")
    return Document(url, re.sub(r"\A\s*<\?xml[^>]*>", "", content).encode())


def _properties(request: Element, *, escapes: bool) -> JsonObject:
    encoding = text(request, "encoding").strip()
    switches = {ours: True for key, ours in _SWITCHES.items() if setting(request, key) == "true"}
    return switches | present(
        encoding=None if encoding.upper() == "UTF-8" else encoding,
        timeoutMs=number(request.get("timeout")) or None,
        wssTimeToLive=number(setting(request, "wss-time-to-live")),
        entitizeProperties=None
        if escapes or setting(request, "entitizeProperties") == "true"
        else False,
    )


def _addressing(expander: Expander, request: Element) -> JsonObject:
    given = child(request, "wsaConfig")
    if given is None or request.get("useWsAddressing") != "true":
        return {"enabled": False}
    values = {k.replace("ID", "Id"): expander.text(given.get(k, "")) for k in _ADDRESSING.split()}
    if given.get("generateMessageId") == "true":
        del values["messageId"]
    switches = ("addDefaultAction", "addDefaultTo", "generateMessageId")
    return present(
        enabled=True,
        version="2004/08" if given.get("version") == "200408" else "2005/08",
        mustUnderstand={"TRUE": "true", "FALSE": "false"}.get(given.get("mustUnderstand", "")),
        **values,
        **{key: given.get(key) == "true" for key in switches},
    )


def _part(expander: Expander, attachment: Element, stored: dict[str, bytes]) -> JsonObject:
    kind, part = text(attachment, "type"), text(attachment, "part")
    return present(
        name=PureWindowsPath(text(attachment, "name")).name,
        contentType=text(attachment, "contentType"),
        contentId=text(attachment, "contentId").strip("<>") or part,
        part=part,
        type=kind if kind in _PART_TYPES else None,
        source=source_of(expander, attachment, stored),
    )
