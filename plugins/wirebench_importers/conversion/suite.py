"""Turns a whole suite into what `import` writes."""

import hashlib
from collections.abc import Iterator

from wirebench_core.errors import WirebenchError
from wirebench_core.model.collection import CollectedContainer, CollectedFiles, Collection
from wirebench_core.model.contract import Source
from wirebench_core.model.findings import Defect
from wirebench_core.project.project import Project
from wirebench_core.sending.generated import generate
from wirebench_core.toolbox.http import SAFE_METHODS
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import counted
from wirebench_core.toolbox.templates import PLACEHOLDER
from wirebench_core.workbench import Workbench
from wirebench_importers.conversion.auth import SECRET_KEYS, AuthConverter, folded
from wirebench_importers.conversion.context import Context
from wirebench_importers.conversion.credentials import REFERENCE, Vault, secret_name
from wirebench_importers.conversion.items import ItemConverter
from wirebench_importers.conversion.properties import credentials_in, properties_of
from wirebench_importers.conversion.variables import VARIABLE, Variables
from wirebench_importers.saved import Request, Suite, loss
from wirebench_importers.scripts.plan import Plan


def convert(bench: Workbench, source: Source, suite: Suite) -> Collection:
    conversion = _Conversion(bench, source, suite)
    collection = conversion.collection()
    # A credential that turned up late may also stand, under no telling name, in an earlier item.
    return conversion.collection() if conversion.vault.holds_values else collection


class _Conversion:
    def __init__(self, bench: Workbench, source: Source, suite: Suite) -> None:
        self._bench = bench
        self._source = source
        self._suite = suite
        self.vault = Vault(bench.masker, suite.root.name, agents_suffix(bench, repr(suite)))
        self._plan = Plan(suite)
        self._has_requests = bool(suite.root.items)
        self._defined = [
            *suite.root.variables,
            *(variable for each in suite.environments for variable in each.variables),
        ]
        self._credentials = set(
            map(secret_name, self.vault.variables_as_credentials(self._texts()))
        )
        self._credentials.update(secret_name(each.name) for each in self._defined if each.secret)
        if bench.root and not self._has_requests:
            self._credentials |= credentials_in(bench.project, self.vault)

    def collection(self) -> Collection:
        suite, vault = self._suite, self.vault
        variables = Variables(is_live=suite.is_traffic, suffix=vault.suffix)
        context = Context(self._source, vault, variables, self._credentials)
        vault.where = suite.root.name
        notes = self._rename_clashes(context)
        if suite.is_traffic:  # Nothing defines a shell's variables, so a credential is named here.
            used = (name for _, text in self._texts() for name in PLACEHOLDER.findall(text))
            for name in used:
                if secret_name(name) in self._credentials and ":" not in name:
                    variables.renamed[name] = f"secret:{secret_name(name)}"
        own = properties_of(context, "", suite.root.variables)
        environments = []
        for each in suite.environments:
            vault.where = f"the environment {each.name}"
            environments.append(properties_of(context, each.name, each.variables))
        properties = dict(own.properties)
        containers, sequences = [], []
        if self._has_requests:
            computed = {each.name for each in self._defined if VARIABLE.search(each.value)}
            auth = AuthConverter(context, computed | self._plan.assigned)
            values = {each.name: each.value for each in self._defined if each.value}
            items = ItemConverter(context, suite, self._plan, auth, values)
            containers.append(container := items.container())
            if context.variables.captured:
                sequences.append(self._sequence(container, items.steps))
                notes.append("Requests that pass values on now run in order, as a sequence.")
            notes += self._advice(context)
        if "dollar" in context.read:
            properties["dollar"] = "$"
        for name in context.read:
            if secret := REFERENCE.fullmatch(f"${{{name}}}"):
                vault.secrets.setdefault(secret[1], context.read[name])
        losses = [*suite.losses, *context.losses, *self._unknown_generators(context)]
        return Collection(
            format=suite.format,
            containers=containers,
            properties=properties,
            disabled=own.disabled,
            environments=environments,
            files=sequences,
            secrets=vault.secrets,
            problems=[
                loss(vault.masked(each.message), vault.masked(each.where or ""))
                for each in dict.fromkeys(losses)
            ],
            notes=notes,
        )

    def _texts(self) -> Iterator[tuple[str, str]]:
        """What is sent, under its name, with placeholders."""
        fill = Variables(is_live=self._suite.is_traffic).fill
        for level in self._suite.root.levels():
            rows = [*level.headers]
            values = folded(level.auth) if level.auth else {}
            yield from (("password", fill(values.get(key, ""))) for key in SECRET_KEYS)
            if isinstance(level, Request):
                yield "", fill(level.url)
                if level.body:
                    yield "", fill(level.body.text)
                    rows += level.body.parts
            yield from ((row.name, fill(row.value)) for row in rows)

    def _rename_clashes(self, context: Context) -> list[str]:
        """Another collection's `baseUrl` must not send this one's requests to its own host."""
        if not (self._bench.root and self._has_requests):
            return []
        held, renamed = self._bench.project.spec.properties, context.variables.renamed
        by_environment = {row.name for each in self._suite.environments for row in each.variables}
        for row in self._suite.root.variables:
            value = context.variables.fill(row.value)
            if held.get(row.name, value) != value and row.name not in by_environment:
                renamed[row.name] = f"{secret_name(self._suite.root.name).lower()}_{row.name}"
        if self.vault.suffix:
            for name in _holders_of_secrets(self._bench.project):
                renamed[name] = name + self.vault.suffix
            return []
        return [
            f"The project has another '{old}', so this collection's is now '{new}'."
            for old, new in renamed.items()
        ]

    def _sequence(self, container: CollectedContainer, steps: list[JsonObject]) -> CollectedFiles:
        def marked(transfer: JsonObject) -> JsonObject:
            name = transfer["name"]
            is_secret = secret_name(name) in self._credentials
            is_secret |= self._bench.redactor.names.is_field(name)
            return {**transfer, "secret": True} if is_secret else transfer

        for step in steps:
            if "transfers" in step:
                step["transfers"] = [marked(each) for each in step["transfers"]]
        document = {
            "kind": "sequence",
            "name": container.name,
            "settings": {"stopOnFailure": False, "ownsRequests": True},
            "steps": steps,
        }
        files = {".sequence.yaml": document}
        return CollectedFiles(folder="sequences", name=container.name, files=files)

    def _advice(self, context: Context) -> Iterator[str]:
        known = {"dollar", *context.variables.renamed.values(), *self._plan.assigned}
        known.update(each.name for each in self._defined)
        if self._bench.root:
            project = self._bench.project
            known.update(
                project.spec.properties, *(e.spec.properties for e in project.environments)
            )
        plain = (name for name in context.read if not name.startswith(("$", "#", "secret:")))
        if unset := [name for name in plain if name not in known]:
            yield (
                f"These have no value yet: {', '.join(unset)}. Import their environment, or use "
                "'wirebench env set'."
            )
        if system := [name.removeprefix("#System#") for name in context.read if "#System#" in name]:
            yield f"To let it read its process variables, pass --allow-env {','.join(system)}."
        if context.scripted:
            scripts = counted(context.scripted, "item")
            yield f"The scripts of {scripts} do more than assert or capture, so they stay."
        if self._suite.is_traffic and any(
            r.method not in SAFE_METHODS for r in self._suite.root.requests()
        ):
            yield "`run` skips a write of these until you name it, edit it or add an assertion."

    def _unknown_generators(self, context: Context) -> Iterator[Defect]:
        for name, where in context.read.items():
            if name.startswith("$") and not _is_generated(self._bench, name):
                yield loss(f"Nothing here generates {{{{{name}}}}}. Give a value instead.", where)


def agents_suffix(bench: Workbench, content: str) -> str:
    """A digest of what an agent imports. No secret that is set for anything else ends in it."""
    digest = hashlib.sha256(content.encode(errors="replace")).hexdigest()[:12].upper()
    return f"_{digest}" if bench.gates.agent else ""


def _holders_of_secrets(project: Project) -> Iterator[str]:
    """The properties whose value is, or may lead to, a secret."""
    for held in (project.spec.properties, *(each.spec.properties for each in project.environments)):
        yield from (name for name, value in held.items() if "${" in value)


def _is_generated(bench: Workbench, name: str) -> bool:
    try:
        return generate(name, bench.plugins.generated_value) is not None
    except WirebenchError:
        return False
