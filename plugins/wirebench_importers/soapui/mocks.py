"""A mock service as a mock. A REST one has no contract, so it gets one that lists its paths."""

import re
from collections.abc import Iterator

from wirebench_core.model.collection import CollectedContainer, CollectedFiles
from wirebench_core.model.contract import Document
from wirebench_core.redaction import MASK
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import Slugs
from wirebench_core.toolbox.xmltext import Element
from wirebench_core.workbench import Workbench
from wirebench_importers.soapui import config, paths
from wirebench_importers.soapui.config import children, name_of, number, present, text
from wirebench_importers.soapui.properties import Holder
from wirebench_importers.soapui.report import Report, Scripts
from wirebench_importers.soapui.soap import Interface

_EXPANSION = re.compile(r"\$\{([^{}]*)\}")
_SCRIPTS = ("startScript", "stopScript", "onRequestScript", "afterRequestScript")
_EXTENSIONS = {"json": "json", "xml": "xml", "text": "txt"}


class Mock:
    def __init__(self, report: Report, service: Element, project: Holder) -> None:
        self._report, self._service, self._project = report, service, project
        rows = children(service, "properties/property")
        self._properties = {text(row, "name"): text(row, "value") for row in rows}

    def of_soap(self, interfaces: dict[str, Interface]) -> Iterator[CollectedFiles]:
        """One mock for each interface that the service answers for."""
        groups: dict[str, list[Element]] = {}
        for each in children(self._service, "mockOperation"):
            groups.setdefault(each.get("interface", ""), []).append(each)
        for name, operations in groups.items():
            if not ((interface := interfaces.get(name)) and interface.contract):
                self._report.lose(f"The mock of '{name}' was left out: it needs the WSDL.")
                continue
            source = {"container": interface.id, "binding": interface.binding}
            named = [(each.get("operation") or name_of(each), each) for each in operations]
            yield self._files(source, named, f" - {name}" * (len(groups) > 1))

    def of_rest(self, bench: Workbench) -> tuple[CollectedContainer, CollectedFiles]:
        name, named = name_of(self._service), []
        routes: JsonObject = {}
        for action in children(self._service, "restMockAction"):
            path = "/" + action.get("resourcePath", "").partition("?")[0].lstrip("/")
            method = action.get("method", "GET").lower()
            variables = [
                {"name": each, "in": "path", "required": True, "schema": {"type": "string"}}
                for each in re.findall(r"\{([^{}]+)\}", path)
            ]
            operation = {"parameters": variables, "responses": {"default": {"description": "Any"}}}
            if routes.setdefault(path, {}).setdefault(method, operation) is operation:
                named.append((f"{method} {path}", action))
            else:
                self._report.lose(f"A second action for {method.upper()} {path} was left out.")
        document = {"openapi": "3.0.3", "info": {"title": name, "version": "1"}, "paths": routes}
        held = Document("file:///openapi.json", jsontext.pretty(document).encode())
        container = CollectedContainer(
            kind="rest", name=name, id=new_id(), items=(), contract=bench.opener.embedded([held])
        )
        return container, self._files({"container": container.id}, named, "")

    def _files(
        self, source: JsonObject, operations: list[tuple[str, Element]], suffix: str
    ) -> CollectedFiles:
        name, port = name_of(self._service) + suffix, number(self._service.get("port")) or 0
        path = "/" + self._service.get("path", "").strip("/")
        head = {"name": name, "source": source, "port": port if port < 65536 else 0, "path": path}
        files: dict[str, JsonObject | str] = {"/mock.yaml": head | {"validation": "off"}}
        scripts, folders = Scripts(self._report), Slugs()
        for key in _SCRIPTS:
            if code := config.script(self._service, key):
                self._report.lose(f"The Groovy in {scripts.keep(key, code)} is not run.")
        for key, operation in operations:
            folder = f"/operations/{folders.claim(key.replace(' /', ' ').replace('/', ' '))}/"
            with self._report.at(f"{name}/{key}"):
                files |= {folder + f: v for f, v in self._operation(key, operation, scripts)}
        return CollectedFiles(folder="mocks", name=name, files=files | scripts.files("/groovy"))

    def _operation(
        self, key: str, operation: Element, scripts: Scripts
    ) -> Iterator[tuple[str, JsonObject | str]]:
        style, default = text(operation, "dispatchStyle"), None
        responses, stems = children(operation, "response"), Slugs()
        dispatch = {"RANDOM": "random", "XPATH": "match", "QUERY_MATCH": "match"}.get(style)
        code = config.script(operation, "dispatchPath") if style == "SCRIPT" else ""
        if code:
            file = scripts.keep(f"{name_of(operation)} dispatch", code)
            self._report.lose(f"The Groovy in {file} is not run, so the operation answers 501.")
        if style == "SCRIPT":
            dispatch = "script" if code else "match"
        for order, response in enumerate(responses):
            stem = stems.claim(name_of(response))
            is_default = name_of(response) == text(operation, "defaultResponse")
            default = stem if is_default else default
            conditions = _conditions(style, operation, name_of(response))
            if dispatch == "match" and not (conditions or is_default):
                conditions = [{"from": "header", "name": "X-Response", "equals": stem}]
            if code := config.script(response, "script"):
                self._report.lose(f"The Groovy in {scripts.keep(stem, code)} is not run.")
            keys, body = self._response(response)
            keys |= present(id=stem, order=order, match=[self._known(c) for c in conditions])
            yield f"{stem}.response.yaml", keys
            if body:
                yield f"{stem}.body.{_EXTENSIONS[keys['body']]}", body
        yield "operation.yaml", present(operation=key, dispatch=dispatch, default=default)

    def _known(self, condition: JsonObject) -> JsonObject:
        return condition | {"equals": self._report.vault.masked(condition["equals"])}

    def _response(self, response: Element) -> tuple[JsonObject, str]:
        values: JsonObject = {}
        body = self._filled(config.message(response, "responseContent"), values)
        rows = [(text(each, "name"), text(each, "value")) for each in children(response, "header")]
        kind = response.get("mediaType")
        if kind and not any(name.lower() == "content-type" for name, _ in rows):
            rows.append(("Content-Type", kind))
        if children(response, "attachment"):
            self._report.lose(f"The attachments of '{name_of(response)}' were left out.")
        language = str(media.format_of(body)) if body else None
        status = number(response.get("httpResponseStatus"))
        is_fault = kind is None and re.search(r"<(?:[\w-]+:)?Fault[\s>]", body)
        headers = [{"name": n, "value": self._filled(v, values, n)} for n, v in rows if n]
        keys = present(
            status=status if status and 200 <= status < 600 else 500 if is_fault else None,
            headers=headers,
            body=language if language in (None, "json", "xml") else "text",
            delayMs=number(config.setting(response, "response-delay")) or None,
            values=values,
        )
        return keys, body

    def _filled(self, written: str, values: JsonObject, name: str = "") -> str:
        """A mock has no properties, so their values are written in."""

        def fill(expansion: re.Match[str]) -> str:
            level, key, path = (*expansion[1].removeprefix("#").split("#", 2), "", "")[:3]
            if (level, key) == ("MockResponse", "Request") and path:
                values[own := f"value{len(values) + 1}"] = _in_body(path)
                return f"{{{{{own}}}}}"
            shared = self._project.get(key) if level == "Project" else None
            value = shared.value if shared else self._properties.get(key or level)
            if value is not None and not self._report.vault.is_credential(value, key or level):
                return value
            self._report.lose(f"${{{expansion[1][:80]}}} in a response is sent as it is written.")
            return expansion[0]

        filled, vault = _EXPANSION.sub(fill, written), self._report.vault
        is_credential = name and vault.is_credential(filled, name)
        shown = "redacted" if is_credential else vault.masked(filled).replace(MASK, "redacted")
        if shown != filled:
            self._report.lose("A credential in a response became the word 'redacted'.")
        return shown


def _in_body(path: str) -> JsonObject:
    return {"from": "body", "language": "xpath", "expression": paths.xpath(path)}


def _conditions(style: str, operation: Element, response: str) -> list[JsonObject]:
    """With XPATH, the expression gives the name of the response."""
    if style == "XPATH" and (path := text(operation, "dispatchPath").strip()):
        return [_in_body(path) | {"equals": response}]
    queries = children(operation, "dispatchConfig/query") if style == "QUERY_MATCH" else []
    own = [
        e for e in queries if text(e, "response") == response and not config.is_on(e, "disabled")
    ]
    if len(own) > 1:
        tests = (f"({paths.DECLARATION.sub('', text(e, 'query'))}) = {_quoted(e)}" for e in own)
        prolog = "".join(
            found[0] for e in own for found in paths.DECLARATION.finditer(text(e, "query"))
        )
        return [_in_body(prolog + " or ".join(tests)) | {"equals": "true"}]
    return [_in_body(text(each, "query")) | {"equals": text(each, "match")} for each in own]


def _quoted(query: Element) -> str:
    return "'" + text(query, "match").replace("'", "''") + "'"
