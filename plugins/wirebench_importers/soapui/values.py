"""What one step of a test case reads of another, by an expansion or by a transfer step."""

import re

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui import paths
from wirebench_importers.soapui.config import children, is_enabled, text
from wirebench_importers.soapui.expansions import Expander
from wirebench_importers.soapui.outline import Case, Step
from wirebench_importers.soapui.properties import Flow, Property
from wirebench_importers.soapui.report import NoEquivalentError, Report, Scripts

_RESPONSES = ("response", "responseasxml")


class Values:
    def __init__(self, case: Case, report: Report) -> None:
        self._case = case
        self.flow = Flow()
        self.expander = Expander(report, Scripts(report), case.levels, self.flow, self)
        self.number = 0
        """Of the step that is being converted."""
        self.blanks: list[str] = []
        """The values that are empty if the response lacks them."""
        self._taken: dict[tuple[int, str, bool], str] = {}
        self._holders = [step for step in case.steps if step.kind == "properties"]

    def search(self, name: str) -> Property | None:
        """A name with no level is looked for in the steps before, the nearest first."""
        earlier = (step for step in reversed(self._holders) if step.number < self.number)
        return next(filter(None, (step.properties.get(name) for step in earlier)), None)

    def value(self, step: str, name: str, path: str, *, is_required: bool = False) -> str:
        source, holder = self._case.step(step), self._case.holder(step)
        if source and source.message:
            if name.lower() in _RESPONSES:
                return f"${{#Sequence#{self.take(source, path, is_required=is_required)}}}"
            message = source.message
            own = {"Request": message.body, "Endpoint": message.endpoint, **message.parameters}
            if name in own:
                return self.expander.fill(paths.text_at(own[name], path) if path else own[name])
        elif holder and (found := holder.get(name)):
            return self.expander.reference(found, path)
        raise NoEquivalentError(f"'{step}' gives no '{name}' here")

    def take(self, source: Step, path: str, *, is_required: bool) -> str:
        """Adds a transfer to a request's step, and returns the name of its value."""
        if not source.written or not is_enabled(source.element):
            raise NoEquivalentError(f"'{source.name}' has not been sent by then")
        if (key := (source.number, path, is_required)) in self._taken:
            return self._taken[key]
        path = self.expander.report.vault.without_known(self.expander.fill(path)).strip()
        how: JsonObject = {"regex": r"(?s)\A(.*)\Z"}
        of_json = None if source.kind == "request" else paths.jsonpath_of(path)
        if of_json or (path.startswith("$") and not path.startswith("${")):
            how = {"expression": of_json or paths.jsonpath(path), "language": "jsonpath"}
        elif path:
            how = {"expression": paths.xpath(path), "language": "xpath"}
        words = re.findall(r"[A-Za-z_][\w-]*+(?![:(])", paths.DECLARATION.sub("", path))
        last = words[-1] if words else "response"
        new = self._case.levels["Project"].properties.new(f"{source.name}.{last}", last)
        new.is_written = True
        transfer = {"name": new.key, "from": "body", **how}
        if not is_required:
            transfer["optional"] = True
            self.blanks.append(new.key)
        source.written.setdefault("transfers", []).append(transfer)
        self._taken[key] = new.key
        return new.key

    def transfers(self, step: Step) -> list[Element]:
        return list(filter(is_enabled, children(step.config, "transfers")))

    def transfer(self, given: Element) -> JsonObject | None:
        """Changes a later request, or returns the step that sets a property."""
        if any(given.get(key) == "true" for key in ("transferChildNodes", "useXQuery")):
            raise NoEquivalentError("it moves markup")
        is_lenient = "true" in (given.get("setNullOnMissingSource"), given.get("ignoreEmpty"))
        value = self.value(
            text(given, "sourceStep"),
            text(given, "sourceType"),
            _path(given, "source", "type"),
            is_required=given.get("failOnError") != "false" and not is_lenient,
        )
        name, path = text(given, "targetType"), _path(given, "target", "targetTransferType")
        receiver = self._case.step(text(given, "targetStep"))
        if receiver and receiver.message:
            self._put(receiver, name, path, self.expander.pin(value), given)
            return None
        holder = self._case.holder(text(given, "targetStep"))
        if holder is None or path:
            raise NoEquivalentError("its target is no whole property, and no request")
        target = holder.add(name)
        step: JsonObject = {}
        whole = re.fullmatch(r"\$\{#Sequence#([^}]+)\}", value)
        if whole and given.get("ignoreEmpty") == "true":
            self.flow.read(target)
            step["if"] = {"type": "match", "expression": f"$['{whole[1]}']", "matches": "(?s)."}
        filled = self.expander.complete(self.expander.pin(value), name)
        return {"set": {self.flow.write(target): filled}, **step}

    def _put(self, receiver: Step, name: str, path: str, pinned: str, given: Element) -> None:
        message = receiver.message
        if message is None or receiver.number < self.number:
            raise NoEquivalentError(f"it changes '{receiver.name}', which comes before it")
        if name == "Request" and path and given.get("transferTextContent") != "false":
            everywhere = given.get("transferToAll") == "true"
            message.body = paths.with_text_at(message.body, path, pinned, everywhere=everywhere)
        elif name == "Endpoint" and not path:
            message.endpoint = pinned
        elif receiver.kind != "request" and not path and name not in _OWN_PROPERTIES:
            message.parameters[name] = pinned
        else:
            raise NoEquivalentError(f"it sets the {name} of '{receiver.name}'")


_OWN_PROPERTIES = ("Request", "Username", "Password", "Domain")


def _path(transfer: Element, side: str, language_key: str) -> str:
    path = text(transfer, f"{side}Path").strip()
    languages = (text(transfer, key) for key in (language_key, f"{side}PathLanguage"))
    return paths.jsonpath(path) if path and "JSONPATH" in languages else path
