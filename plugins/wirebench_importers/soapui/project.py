"""A whole SoapUI project as a collection."""

from collections.abc import Iterator
from urllib.parse import unquote

from msgspec.structs import replace

from wirebench_core.model.collection import CollectedEnvironment, Collection
from wirebench_core.model.contract import Document
from wirebench_core.toolbox.xmltext import Element
from wirebench_core.workbench import Workbench
from wirebench_importers.conversion.credentials import Vault
from wirebench_importers.conversion.suite import agents_suffix
from wirebench_importers.soapui import config
from wirebench_importers.soapui.cases import Cases
from wirebench_importers.soapui.config import children, name_of, text
from wirebench_importers.soapui.confinement import confined
from wirebench_importers.soapui.expansions import Expander
from wirebench_importers.soapui.mocks import Mock
from wirebench_importers.soapui.outline import Outline
from wirebench_importers.soapui.properties import Properties, Property
from wirebench_importers.soapui.report import Report, Scripts
from wirebench_importers.soapui.rest import Service
from wirebench_importers.soapui.security import Security
from wirebench_importers.soapui.soap import Interface
from wirebench_importers.soapui.suites import Sequences

_LEFT_OUT = {
    "databaseConnectionContainer/databaseConnection": "The database '{}' was left out.",
}


def read(bench: Workbench, document: Document) -> Collection:
    root = config.parse(document, unquote(document.location.rpartition("/")[2].partition("?")[0]))
    suffix = agents_suffix(bench, repr(document.content))
    report = Report(Vault(bench.masker, name_of(root), suffix))
    with report.at(name_of(root)):
        collection = _Project(bench, root, report).collection()
    return confined(collection, suffix) if suffix else collection


class _Project:
    def __init__(self, bench: Workbench, root: Element, report: Report) -> None:
        self._bench, self._root, self._report, self._vault = bench, root, report, report.vault
        self._properties = Properties()
        self._own = self._properties.holder(root, "", is_shared=True)
        for row in children(root, "environment/property"):
            self._own.add(text(row, "name"))
        self._outline = Outline(root, self._own)
        self._expander = Expander(report, Scripts(report), {"Project": self._own})

    def collection(self) -> Collection:
        root, report, expander = self._root, self._report, self._expander
        # Credentials come first, so that each is known wherever else it stands.
        for each in self._properties.by_key.values():
            if "${" not in each.value and self._vault.is_credential(each.value, each.name):
                each.secret = self._vault.secret(each.name, each.value)
        security = Security(expander, root)
        interfaces, services = self._interfaces(security)
        http = Service(f"{name_of(root)} HTTP", security, root)
        cases = Cases(self._outline, report, interfaces, services, http)
        files = [*security.files, *Sequences(cases, root).files()]
        containers = [each.container() for each in interfaces.values()]
        containers += [each.container(expander) for each in services.values()]
        containers += [each for each in [http.container(expander)] if each.items]
        for service in children(root, "mockService"):
            with report.at(name_of(service)):
                files += Mock(report, service, self._own).of_soap(interfaces)
        for service in children(root, "restMockService"):
            with report.at(name_of(service)):
                container, mock = Mock(report, service, self._own).of_rest(self._bench)
            containers.append(container)
            files.append(mock)
        for path, message in _LEFT_OUT.items():
            for element in children(root, path):
                report.lose(message.format(name_of(element)))
        properties = dict(self._stored())
        environments = list(self._environments({each.name for each in containers}))
        if containers:
            containers[0] = replace(containers[0], files=expander.scripts.files("groovy"))
        notes = ["Run its test cases with: wirebench run . sequences"] if cases.done else []
        if environments:
            notes.append("Each send now needs -e. 'Default' has the requests' own endpoints.")
        return Collection(
            format="soapui",
            containers=containers,
            properties=properties,
            environments=environments,
            files=files,
            secrets=self._vault.secrets,
            problems=list(report.losses()),
            notes=notes,
        )

    def _interfaces(self, security: Security) -> tuple[dict[str, Interface], dict[str, Service]]:
        interfaces: dict[str, Interface] = {}
        services: dict[str, Service] = {}
        for element in children(self._root, "interface"):
            name = wanted = name_of(element)
            while name in interfaces or name in services:
                name += "+"  # Steps find the first of that name.
            with self._report.at(wanted):
                if element.get("type") == "rest" or children(element, "resource"):
                    services[name] = Service(wanted, security, self._root, element)
                    services[name].add_saved(self._expander)
                else:
                    interfaces[name] = Interface(self._bench, self._expander, security, element)
                    interfaces[name].add_saved()
        return interfaces, services

    def _stored(self) -> Iterator[tuple[str, str]]:
        """What a step sets before anything reads it is left over from a run, and is not kept."""
        in_place_of_one = self._vault.variables_as_credentials(self._report.sent)
        for each in list(self._properties.by_key.values()):
            if each.is_written and not each.is_needed:
                continue
            if each.depends_on_reader and not each.is_written:
                if not each.is_needed:
                    self._report.lose(f"Nothing reads '{each.key}', which has an expansion.")
                continue
            is_credential = {each.key, f"#Sequence#{each.key}"} & in_place_of_one
            if is_credential and each.value and "${" not in each.value:
                each.secret = self._vault.secret(each.name, each.value)
            yield each.key, self._value(each, each.value)

    def _value(self, found: Property, written: str) -> str:
        if found.secret and written:
            return f"${{secret:{found.secret}}}"
        return self._expander.text(written, found.name)

    def _environments(self, containers: set[str]) -> Iterator[CollectedEnvironment]:
        environments = children(self._root, "environment")
        if environments:
            yield CollectedEnvironment(name="Default")
        for environment in environments:
            with self._report.at(f"Environments/{name_of(environment)}"):
                rows = [
                    (text(e, "name"), text(e, "value")) for e in children(environment, "property")
                ]
                values = {self._own.add(n).key: self._value(self._own.add(n), v) for n, v in rows}
                endpoints = dict(self._endpoints(environment, containers))
            yield CollectedEnvironment(
                name=name_of(environment), properties=values, endpoints=endpoints
            )

    def _endpoints(self, environment: Element, containers: set[str]) -> Iterator[tuple[str, str]]:
        for service in children(environment, "service"):
            endpoint = config.child(service, "endpoint")
            if endpoint is None or name_of(service) not in containers:
                continue
            if endpoint.get("username") or text(endpoint, "authProfile") not in (
                "",
                "No Authorization",
            ):
                self._report.lose(f"The credentials for '{name_of(service)}' were left out.")
            url = "".join([endpoint.text or "", *(each.tail or "" for each in endpoint)]).strip()
            if url:
                yield name_of(service), self._expander.text(url, place="url")
