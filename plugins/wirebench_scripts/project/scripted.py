"""One send, between its scripts."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

from msgspec import UNSET
from msgspec.structs import replace

from wirebench_core.checking import assertions
from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.checks import Subject
from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.request import Request
from wirebench_core.redaction import MASK, MIN_SECRET_LENGTH
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.sending.secrets import variable_of
from wirebench_core.toolbox import jsontext, query
from wirebench_core.toolbox.http import CookieJar, address_of
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.templates import PLACEHOLDER
from wirebench_core.workbench import Workbench
from wirebench_scripts.exchanges import Courier, response_of
from wirebench_scripts.project import origins
from wirebench_scripts.project.messages import Editable, map_texts
from wirebench_scripts.project.sources import Source, sources_of
from wirebench_scripts.project.values import Values, with_braces
from wirebench_scripts.sandbox import Ran
from wirebench_scripts.session import SKIPPED, Findings

Deliver = Callable[[Request, Sending], Sent]

MAX_QUERIES = 100

_READS_STATUS = re.compile(r"(?i)status|\.code\b|\.be\.(?:notFound|badRequest|unauth|forb|client)")
_PROCESS = re.compile(r"""(?:getProcessEnv\(\s*["'`]|process\.env\.)(\w+)""")


class ScriptedSend:
    def __init__(self, bench: Workbench, request: Request, sending: Sending) -> None:
        self._bench, self._request, self._sending = bench, request, sending
        self._sources = sources_of(bench.project, request)
        memory = {} if sending.memory is None else sending.memory
        self._values: Values = memory.get(Values) or memory.setdefault(
            Values, Values(bench, sending)
        )
        self._values.take_transfers(sending.sequence)
        environment = self._values.environment
        endpoint = environment.spec.endpoints.get(request.container.slug) if environment else None
        self._editable = Editable(bench, request, sending, endpoint)
        self._jar = sending.cookies or CookieJar()
        self._found = Findings()

    def send(self, deliver: Deliver) -> Sent:
        found, saved_url = self._found, self._editable.parts["url"]
        for source in self._sources["pre"]:
            self._before(source)
            if found.errors:
                raise RefusedError(found.errors[0].code, found.errors[0].message)
            if found.output.get("skip"):
                if wrong := next((test for test in found.tests if test.outcome != "passed"), None):
                    raise RefusedError("script-error", f"The test '{wrong.label}' did not pass.")
                raise RefusedError("script-skipped", SKIPPED)
        request, sending = self._editable.sendable(self._values.laid_over(self._sending))
        self._require_origin(saved_url, sending)
        sent = deliver(request, replace(sending, also_check=self._after))
        return self._concluded(sent)

    def _require_origin(self, saved_url: str, sending: Sending) -> None:
        """A person's script may supply an address that the project leaves open."""
        usual = origins.origin_of(self._bench, saved_url, self._sending)
        chosen = origins.origin_of(self._bench, saved_url, sending)
        edited = origins.origin_of(self._bench, self._editable.parts["url"], sending)
        if edited != chosen and (chosen or self._bench.gates.agent):
            raise origins.changed_origin(edited)
        is_open = usual is None and not self._bench.gates.agent
        if chosen and chosen != usual and not is_open and chosen not in self._named:
            raise origins.changed_origin(chosen)

    @cached_property
    def _named(self) -> frozenset[str]:
        return origins.named_origins(self._bench, self._values.properties, self._sending)

    def _before(self, source: Source) -> None:
        granted = [name.upper() for name in source.settings.secrets]
        shown, kept = self._shown(source)
        ran = self._run(source, {"request": shown})
        changes = ran.output.get("edits", {})
        if source.settings.api != "wirebench":
            saved = partial(self._values.as_saved, kept=kept, granted=granted)
        else:
            saved = partial(_literal, kept=kept)
            # The script may have signed a generated value, which must then be the one sent.
            parts = self._editable.parts
            changes = {k: shown[k] for k in parts if "${$" in jsontext.dump(parts[k])} | changes
        self._editable.edit(map_texts(changes, saved))

    def _shown(self, source: Source) -> tuple[JsonObject, dict[str, str]]:
        """The request for a script, and the placeholders that are left in it, by their text."""
        parts, values = self._editable.parts, self._values
        names = {name for name in PLACEHOLDER.findall(jsontext.dump(parts)) if name}
        if source.settings.api != "wirebench":
            kept = {with_braces(f"${{{name}}}"): f"${{{name}}}" for name in names}
            return map_texts(parts, with_braces), kept
        escape = self._request.spec.transport.escape_properties is not False
        sending = values.laid_over(self._sending)
        expand = self._bench.pipeline.expander(sending, self._bench.redactor, escape=escape)
        for name in [name for name in names if not values.secrets_behind(name)]:
            with suppress(WirebenchError):
                expand(f"${{{name}}}")
                names.remove(name)

        def filled(part: str, text: str) -> str:
            held = PLACEHOLDER.sub(lambda used: "$" * (used[1] in names) + used[0], text)
            return expand(held, place=self._editable.place_of(part))

        shown = {part: map_texts(node, partial(filled, part)) for part, node in parts.items()}
        return shown, {f"${{{name}}}": f"${{{name}}}" for name in names}

    def _after(self, subject: Subject) -> list[AssertionResult]:
        further = self._sending.also_check(subject) if self._sending.also_check else []
        exchange, found = subject.exchange, self._found
        for source in self._sources["post"]:
            sent: JsonObject = {"url": exchange.url, "query": [], "body": exchange.request.text}
            response = response_of(exchange, self._jar) | {"fault": exchange.fault}
            response["result"] = None if exchange.result is UNSET else exchange.result
            given = {"request": self._shown(source)[0] | sent, "response": response}
            known, granted = self._bench.pipeline.known_secrets(), source.settings.secrets
            given = map_texts(given, partial(_without_secrets, known=known, granted=granted))
            try:
                self._run(source, given, subject)
            except WirebenchError as error:
                found.add_error(error)
        errors = (WirebenchError(each.code, each.message) for each in found.errors)
        return [
            *found.tests,
            *(AssertionResult.of_error("script", "script", e) for e in errors),
            *further,
        ]

    def _run(self, source: Source, given: JsonObject, subject: Subject | None = None) -> Ran:
        request, environment = self._request, self._values.environment
        given |= {
            "kind": request.container.kind,
            "name": request.name,
            "owner": source.owner,
            "location": request.path.split("/"),
            "tags": request.spec.tags,
            "environmentName": environment and environment.name,
            "iteration": self._sending.iteration,
            "secrets": self._secrets(source),
            "process": self._process_variables(source),
            "cookies": [cookie._asdict() | {"expires": None} for cookie in self._jar.listed()],
            "answers": {},
        }
        self._values.show_data(source.settings.api)
        run = partial(self._values.sandbox.run, f"project/{source.settings.api}", source.script)
        ran = run(given, self._answer, source.limits)
        # A script cannot call Python, so it asks for an XPath and is run again with the answer.
        while subject and (asked := ran.output.get("select")):
            if len(given["answers"]) >= MAX_QUERIES:
                raise RefusedError("script-error", f"A script may select {MAX_QUERIES} times.")
            expression, namespaces = jsontext.parse(asked)
            response = subject.exchange.response
            matches = query.evaluate(expression, response, language="xpath", namespaces=namespaces)
            given["answers"][asked] = list(matches.texts)
            ran = run(given, self._answer, source.limits)
        for value in ran.output.get("conceal", ()):
            self._bench.redactor.conceal(value)
        self._store(ran.output.get("cookies", ()))
        self._values.take(ran.changes, [name.upper() for name in source.settings.secrets])
        self._found.add_script(ran)
        return ran

    def _secrets(self, source: Source) -> JsonObject:
        """Null for one that is not set, which is an error only if it is read."""
        expand = self._bench.pipeline.expander(self._sending, self._bench.redactor)
        secrets: JsonObject = {}
        for name in source.settings.secrets:
            try:
                secrets[name.upper()] = expand(f"${{secret:{name}}}")
            except RefusedError as error:
                if error.code != "secret-missing":
                    raise
                secrets[name.upper()] = None
        return secrets

    def _process_variables(self, source: Source) -> JsonObject:
        """Null for one that the user has not allowed."""
        expand = self._bench.pipeline.expander(self._sending, self._bench.redactor)
        held = " ".join(self._values.properties.values())
        found: JsonObject = {}
        for name in {*_PROCESS.findall(source.script.source), *re.findall(r"#System#(\w+)", held)}:
            try:
                found[name] = expand(f"${{#System#{name}}}")
            except WirebenchError as error:
                found |= {name: None} if error.code == "variable-not-allowed" else {}
        return found

    def _answer(self, asked: JsonObject) -> JsonObject:
        if "file" in asked:
            raise RefusedError(
                "script-unsupported", "bru.runRequest is not supported in a project."
            )
        own = self._sending
        sending = Sending(
            environment=own.environment,
            timeout_ms=own.timeout_ms,
            insecure=own.insecure,
            cookies=self._jar,
            record=own.record,
        )
        courier = Courier(self._bench, sending, self._named if self._bench.gates.agent else None)
        self._store(asked.get("cookies", ()))
        return courier.answer(asked.get("outgoing", asked), asked.get("settings"))

    def _store(self, cookies: list[list[str]]) -> None:
        for url, set_cookie in cookies:
            self._jar.store(address_of(url), [set_cookie])

    def _concluded(self, sent: Sent) -> Sent:
        found, results = self._found, sent.assertions
        if self._expects(sent.exchange.status):
            results = [each for each in results if each.type != "default"]
        notes = [sent.masker.finding(note) for note in found.notes]
        notes += [
            f"The scripts of '{it.name}' are off." for it in self._request.scripts if not it.enabled
        ]
        return replace(
            sent,
            request=self._request,
            assertions=results,
            outcome=assertions.outcome(results),
            unasserted=sent.unasserted and not found.tests,
            notes=sent.notes + notes,
            next_request=None if found.output.get("stop") else found.output.get("next", UNSET),
        )

    def _expects(self, status: int) -> bool:
        """Whether the tests ask for an error status. They must name it, if it is a server's."""
        code = "\n".join(source.script.source for source in self._sources["post"])
        if not self._found.tests or status < 300:
            return bool(self._found.tests) and "fault" in code
        return str(status) in code or (status < 500 and bool(_READS_STATUS.search(code)))


def _literal(text: str, kept: dict[str, str]) -> str:
    return re.sub(r"\$\{(?:[^{}]{0,256}\})?", lambda m: kept.get(m[0], "$" + m[0]), text)


def _without_secrets(text: str, known: dict[str, str], granted: tuple[str, ...]) -> str:
    """A response may echo a secret that the script was not granted."""
    allowed = {variable_of(name) for name in granted}
    for variable, value in known.items():
        if len(value) >= MIN_SECRET_LENGTH and variable.partition("__")[0] not in allowed:
            text = text.replace(value, MASK)
    return text
