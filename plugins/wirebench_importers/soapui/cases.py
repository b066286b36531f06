"""A test case as a sequence. A step with no equivalent becomes a `todo`, which errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import Slugs
from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui import config
from wirebench_importers.soapui.assertions import assertions_of
from wirebench_importers.soapui.config import children, present, text
from wirebench_importers.soapui.outline import Case, Outline, Step, returned_names
from wirebench_importers.soapui.properties import Flow, Property
from wirebench_importers.soapui.report import NoEquivalentError, Report, Scripts
from wirebench_importers.soapui.rest import Method, Service
from wirebench_importers.soapui.soap import Interface
from wirebench_importers.soapui.values import Values

_MAX_WAIT_MS = 3_600_000
_MAX_NESTING = 12


@dataclass
class Converted:
    keys: JsonObject
    """Of its file."""
    flow: Flow
    outputs: list[Property]
    scripts: Scripts


@dataclass
class Cases:
    """Converts each case once, and one that is run by another before that other."""

    outline: Outline
    report: Report
    interfaces: dict[str, Interface]
    services: dict[str, Service]
    http: Service
    done: dict[Case, Converted] = field(default_factory=dict)
    open: list[Case] = field(default_factory=list)

    def converted(self, case: Case) -> Converted:
        if case in self.open or len(self.open) > _MAX_NESTING:
            raise NoEquivalentError(f"'{case.name}' runs itself, or runs nest too deep")
        if case not in self.done:
            self.open.append(case)
            with self.report.at(case.where):
                self.done[case] = _Conversion(self, case).run()
            self.open.pop()
        return self.done[case]


def script_step(report: Report, scripts: Scripts, name: str, source: str) -> JsonObject:
    file = scripts.keep(name, source)
    report.lose(f"The Groovy in {file} is not run, so its step errors.")
    return {"name": name, "todo": f"The Groovy in {file} is not run."}


def inputs_of(flow: Flow) -> JsonObject:
    return {each.key: {"default": f"${{{each.key}}}"} for each in flow.inputs}


class _Conversion:
    def __init__(self, cases: Cases, case: Case) -> None:
        self._cases, self._case, self._report = cases, case, cases.report
        self._values = Values(case, cases.report)
        self._flow, self._expander = self._values.flow, self._values.expander
        self._steps: list[JsonObject] = []
        self._last_request: Step | None = None
        targets = (
            case.step(text(condition, "targetStep"))
            for step in case.steps
            for condition in children(step.config, "condition")
        )
        slugs = Slugs()
        self._ids = {step: slugs.claim(step.name) for step in dict.fromkeys(targets) if step}

    def run(self) -> Converted:
        element = self._case.element
        self._steps += self._script("setupScript", "Set-up script")
        for step in self._case.steps:
            with self._report.at(f"{self._case.where}/{step.name}"):
                self._add(step)
        self._report_losses()
        for each in self._case.returned:
            self._flow.read(each)
        shared = (each for each in self._flow.written if each.is_shared)
        outputs = [*self._case.returned, *shared]
        keys = present(
            description=self._report.vault.masked(text(element, "description")),
            settings={
                "ownsRequests": True,
                "stopOnFailure": element.get("failOnError") != "false",
                "cookies": element.get("keepSession") == "true",
            },
            inputs=inputs_of(self._flow) | {key: {"default": ""} for key in self._values.blanks},
            steps=self._steps,
            **{"finally": self._script("tearDownScript", "Tear-down script")},
            outputs={each.key: f"${{#Sequence#{each.key}}}" for each in outputs},
        )
        return Converted(keys, self._flow, outputs, self._expander.scripts)

    def _script(self, key: str, name: str) -> list[JsonObject]:
        source = config.script(self._case.element, key)
        return [script_step(self._report, self._expander.scripts, name, source)] if source else []

    def _report_losses(self) -> None:
        element = self._case.element
        for key, kind in (("loadTest", "load test"), ("securityTest", "security test")):
            for each in children(element, key):
                self._report.lose(f"The {kind} '{config.name_of(each)}' was left out.")
        if element.get("failTestCaseOnErrors") == "false":
            self._report.lose("SoapUI passes this case even if a step fails. Here it fails.")
        if limit := config.number(element.get("timeout")):
            self._report.lose(f"The limit of {limit} ms on the whole case was left out.")

    def _add(self, step: Step) -> None:
        first, self._values.number = len(self._steps), step.number
        written, is_enabled = dict(self._flow.written), config.is_enabled(step.element)
        if is_enabled or step.kind != "transfer":
            with self._or_todo(step.name):
                self._convert(step)
        if not is_enabled:
            self._flow.written = written
            for each in self._steps[first:]:
                each["enabled"] = False
        if step in self._ids:
            if len(self._steps) == first:
                self._steps.append({"name": step.name, "wait": 0})
            self._steps[first]["id"] = self._ids[step]

    @contextmanager
    def _or_todo(self, name: str) -> Iterator[None]:
        try:
            yield
        except NoEquivalentError as reason:
            self._report.lose(f"The step errors: {reason}.")
            todo = self._report.vault.masked(f"Not imported: {reason}.")
            self._steps.append({"name": name, "todo": todo})

    def _convert(self, step: Step) -> None:
        given = step.config
        match step.kind:
            case "request" | "restrequest" | "httprequest":
                self._request(step)
            case "transfer":
                for each in self._values.transfers(step):
                    with self._or_todo(name := f"{step.name}: {text(each, 'name')}"):
                        if made := self._values.transfer(each):
                            self._steps.append({"name": name, **made})
            case "delay":
                self._delay(step)
            case "goto":
                for each in children(given, "condition"):
                    self._goto(step, each)
            case "calltestcase":
                self._call(step)
            case "properties":
                if source := text(given, "source").strip():
                    raise NoEquivalentError(f"it loads properties from the file {source}")
                if target := text(given, "target").strip():
                    self._report.lose(f"Properties are not written to the file {target}.")
            case "groovy":
                if source := config.script(given, "script"):
                    scripts = self._expander.scripts
                    self._steps.append(script_step(self._report, scripts, step.name, source))
            case _:
                self._expander.scripts.keep_all(step.name, step.element)
                raise NoEquivalentError(f"a '{step.kind}' step has no equivalent")

    def _request(self, step: Step) -> None:
        case, given, message = self._case, step.config, step.message
        if message is None or given is None:
            raise NoEquivalentError("it has no request")
        if self._expander.fill(message.endpoint).startswith("${#Sequence#"):
            self._report.lose("A step sets its endpoint, which may not change a request's host.")
        soap, folder = None, (config.name_of(case.suite), case.name)
        if step.kind == "request":
            if not (soap := self._cases.interfaces.get(text(given, "interface").strip())):
                raise NoEquivalentError(f"there is no interface '{text(given, 'interface')}'")
            name = f"{case.name} - {step.name}"
            own = soap.add(name, text(given, "operation"), message, self._expander)
        else:
            service, method = self._method(step, given)
            own = service.add(folder, step.name, method, message, self._expander)
        checks = assertions_of(message.element, self._expander, soap)
        step.written |= {"name": step.name, "request": own, "assertions": checks}
        self._steps.append(step.written)
        if config.is_enabled(step.element):
            self._last_request = step

    def _method(self, step: Step, given: Element) -> tuple[Service, Method]:
        if step.kind == "httprequest":
            parameters = children(given, "parameters/parameter")
            return self._cases.http, Method(given.get("method", "GET"), "", parameters)
        service = self._cases.services.get(given.get("service", "").strip())
        path, name = given.get("resourcePath", ""), given.get("methodName", "").strip()
        if not (service and (method := service.method(path, name))):
            raise NoEquivalentError(f"there is no method '{name}' of {path}")
        return service, method

    def _delay(self, step: Step) -> None:
        written = text(step.config, "delay") or "1000"
        found = self._expander.named(written) if "${" in written else None
        milliseconds = config.number(found.value if found else written)
        if milliseconds is None or milliseconds > _MAX_WAIT_MS:
            raise NoEquivalentError("its delay is not known before the run, or is over an hour")
        self._steps.append({"name": step.name, "wait": milliseconds})

    def _goto(self, step: Step, condition: Element) -> None:
        """A condition looks at the response of the last request before it."""
        target = self._case.step(text(condition, "targetStep"))
        expression = text(condition, "expression").strip()
        if target is None or not expression:
            return  # SoapUI passes over it too.
        if self._last_request is None:
            raise NoEquivalentError("no request comes before it")
        made: JsonObject = {"name": step.name, "goto": self._ids[target]}
        if expression != "true()":
            key = self._values.take(self._last_request, expression, is_required=False)
            made["if"] = {"type": "match", "expression": f"$['{key}']", "equals": True}
        self._steps.append(made)

    def _call(self, step: Step) -> None:
        if not (target := self._cases.outline.target(step)):
            raise NoEquivalentError("the test case that it runs is not in the project")
        used, local = self._cases.converted(target), target.levels["TestCase"]
        returned = [(step.properties.add(n), local.add(n)) for n in returned_names(step)]
        skips_empty = step.config is not None and step.config.get("ignoreEmptyProperties") == "true"
        given = {}
        for each in used.flow.inputs:
            own = step.properties.get(each.name) if local.get(each.name) is each else None
            if each.is_shared:
                given[each.key] = self._flow.read(each)
            elif own and (own, each) not in returned and (own.value or not skips_empty):
                pinned = self._expander.pin(self._expander.reference(own))
                given[each.key] = self._expander.complete(pinned, each.name)
        self._steps.append(present(name=step.name, use=target.id, **{"with": given}))
        for each in used.outputs:
            self._flow.write(each)
        if values := {self._flow.write(own): self._flow.read(theirs) for own, theirs in returned}:
            self._steps.append({"name": step.name, "set": values})
