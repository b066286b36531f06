"""A step's assertions. One with no equivalent becomes a `todo`, which errors."""

import re

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui import config, constructors, paths
from wirebench_importers.soapui.config import is_on, present, text
from wirebench_importers.soapui.expansions import Expander
from wirebench_importers.soapui.report import NoEquivalentError
from wirebench_importers.soapui.soap import Interface

_ENVELOPE = (
    "boolean(/*[local-name() = 'Envelope'][contains(namespace-uri(), 'soap')]"
    "/*[local-name() = 'Body'])"
)
_FAULT = "boolean(/*/*[local-name() = 'Body']/*[local-name() = 'Fault'])"
_FAULTS = {"SOAP Fault Assertion": "none", "Not SOAP Fault Assertion": "present"}
"""SoapUI's ids for these two are the reverse of what it shows."""
_LAST_NAME = re.compile(r"([A-Za-z_][\w-]*)['\"\]]*(?:\[\d+\])?(?:/text\(\))?\s*$")


def assertions_of(request: Element, expander: Expander, soap: Interface | None) -> list[JsonObject]:
    found = []
    for each in config.children(request, "assertion"):
        name, kind = expander.report.vault.masked(config.name_of(each)), each.get("type", "")
        if not config.is_enabled(each):
            expander.scripts.keep_all(name, each)
            expander.report.lose(f"The assertion '{name}' was disabled, and is left out.")
            continue
        try:
            made = _Reader(expander, config.child(each, "configuration"), soap).read(kind, name)
        except NoEquivalentError as reason:
            expander.report.lose(f"The assertion '{name}' errors: {reason}.")
            made = {"type": "todo", "reason": f"Not imported: {reason}.".replace("${", "$${")}
        if made:
            found.append(made | ({"name": name} if name != kind or "reason" in made else {}))
    # In SoapUI, only an assertion can fail a step that got a response.
    if not any(e["type"] in ("status", "soap-fault") and "not" not in e for e in found):
        found.append({"type": "any-response"})
    return found


class _Reader:
    def __init__(self, expander: Expander, given: Element | None, soap: Interface | None) -> None:
        self._expander, self._given, self._soap = expander, given, soap

    def read(self, kind: str, name: str) -> JsonObject:
        """Empty for one that checks nothing."""
        match kind:
            case "Valid HTTP Status Codes" | "Invalid HTTP Status Codes":
                return self._status(is_invalid=kind.startswith("Invalid"))
            case "Simple Contains" | "Simple NotContains":
                made = self._contains()
                return made | {"not": True} if made and "Not" in kind else made
            case "XPath Match" | "XQuery Match":
                return self._xml_match(kind.split()[0].lower())
            case "JsonPath Match" | "JsonPath Count":
                return self._json_match(counts=kind.endswith("Count"))
            case "JsonPath Existence Match" | "JsonPath RegEx Match":
                return self._json_test(is_pattern="RegEx" in kind)
            case "SOAP Fault Assertion" | "Not SOAP Fault Assertion" if self._soap:
                return {"type": "soap-fault", "expect": _FAULTS[kind]}
            case "SOAP Fault Assertion" | "Not SOAP Fault Assertion":
                return _boolean(_FAULT, _FAULTS[kind] == "present") | {"name": "SOAP fault"}
            case "SOAP Response":
                return _boolean(_ENVELOPE, True) | {"name": kind}
            case "Schema Compliance":
                return self._schema()
            case "Response SLA Assertion":
                limit = self._known(text(self._given, "SLA") or "200")
                if (milliseconds := config.number(limit)) is None:
                    raise NoEquivalentError("its limit is not known before the run")
                return {"type": "sla", "maxMs": milliseconds}
            case "GroovyScriptAssertion":
                if not (source := config.script(self._given, "scriptText")):
                    return {}
                file = self._expander.scripts.keep(name, source)
                raise NoEquivalentError(f"the Groovy in {file} is not run")
        raise NoEquivalentError(f"a '{kind}' assertion has no equivalent")

    def _known(self, written: str) -> str:
        found = self._expander.named(written) if "${" in written else None
        return found.value if found else written

    def _path(self) -> str:
        if not (path := text(self._given, "path").strip()):
            raise NoEquivalentError("it has no expression")
        return self._expander.report.vault.without_known(self._expander.fill(path))

    def _expected(self, path: str) -> str:
        name = _LAST_NAME.search(path)
        return self._expander.text(text(self._given, "content"), name[1] if name else "")

    def _status(self, *, is_invalid: bool) -> JsonObject:
        written = self._known(text(self._given, "codes")).split(",")
        codes = [config.number(code) for code in written if code.strip()]
        if is_invalid and not codes:
            return {}
        if not codes or None in codes:
            raise NoEquivalentError("its codes are no list of numbers")
        equals = codes[0] if len(codes) == 1 else codes
        return {"type": "status", "equals": equals} | ({"not": True} if is_invalid else {})

    def _contains(self) -> JsonObject:
        token = self._expander.text(text(self._given, "token"))
        ignores_case = is_on(self._given, "ignoreCase")
        if not token:
            return {}
        if is_on(self._given, "useRegEx"):
            return {"type": "body", "matches": f"(?s{'i' * ignores_case}){_pattern(token)}"}
        if ignores_case or "\n" in token:
            return present(type="soapui-contains", text=token, ignoreCase=ignores_case or None)
        return {"type": "body", "contains": token}

    def _xml_match(self, language: str) -> JsonObject:
        path = paths.xpath(self._path())
        if language == "xquery":
            constructors.as_text(path)
        expected = self._expected(path)
        wildcards = is_on(self._given, "allowWildcards") and bool(re.search(r"[*$]", expected))
        made = {"type": "match", "expression": path, "language": language, "equals": expected}
        if (
            self._soap
            and language == "xpath"
            and not (wildcards or expected.lstrip().startswith("<"))
        ):
            return made | {"which": "any"}
        return made | present(
            type="soapui-match",
            wildcards=wildcards or None,
            ignorePrefixes=is_on(self._given, "ignoreNamspaceDifferences") or None,
        )

    def _json_match(self, *, counts: bool) -> JsonObject:
        path = paths.jsonpath(self._path())
        expected = self._expected("" if counts else path)
        wildcards = is_on(self._given, "allowWildcards") and bool(re.search(r"[*$]", expected))
        made = {"type": "match", "expression": path, "language": "jsonpath", "equals": expected}
        if paths.is_definite(path) and not (counts or wildcards or expected.startswith(("[", "{"))):
            return made
        return made | present(
            type="soapui-match", wildcards=wildcards or None, counts=counts or None
        )

    def _json_test(self, *, is_pattern: bool) -> JsonObject:
        path, wanted = paths.jsonpath(self._path()), text(self._given, "content").strip().lower()
        if wanted not in ("true", "false"):
            raise NoEquivalentError("it expects neither true nor false")
        made: JsonObject = {"type": "match", "expression": path, "language": "jsonpath"}
        if is_pattern:
            pattern = _pattern(self._expander.text(text(self._given, "regEx")))
            made["matches"] = rf"\A(?:{pattern})\Z"
            return made | ({} if wanted == "true" else {"not": True})
        if wanted == "true" and paths.is_definite(path):
            return made | {"is": "null", "not": True}  # To SoapUI, a null is not there.
        return made | {"exists": wanted == "true"}

    def _schema(self) -> JsonObject:
        if self._soap is None:
            raise NoEquivalentError("a WADL's schemas are not read")
        if text(self._given, "definition").strip() not in ("", self._soap.definition):
            raise NoEquivalentError("it checks against another WSDL than its interface's")
        return {"type": "schema"}


def _boolean(expression: str, value: bool) -> JsonObject:
    return {"type": "match", "expression": expression, "language": "xpath", "equals": value}


def _pattern(java: str) -> str:
    return re.sub(r"(?s)\\Q(.*?)(?:\\E|\Z)", lambda quoted: re.escape(quoted[1]), java)
