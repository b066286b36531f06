"""Every send takes this way, whether it comes from `call`, `send`, `run` or a workflow."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import structs

from wirebench_core.checking import assertions
from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import RefusedError, SendError, UsageError, WirebenchError
from wirebench_core.model.checks import Subject
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.findings import Baseline, Diff, Direction, Failure, Rules, Validation
from wirebench_core.model.request import Container, Draft, Request
from wirebench_core.model.send import Send
from wirebench_core.model.shown import Unexpanded
from wirebench_core.plugins import Plugins
from wirebench_core.project.layout import REQUEST_SUFFIX, Environment
from wirebench_core.project.requests import Ancestry
from wirebench_core.project.selection import disk_path
from wirebench_core.redaction import Masker
from wirebench_core.redaction.findings import shown_assertion, shown_baseline
from wirebench_core.redaction.handles import Handles, refuse_masks
from wirebench_core.sending import judging, operation_hints, unexpanded
from wirebench_core.sending.environments import choose_environment
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.sending.placeholders import Expander, escaped
from wirebench_core.sending.recording import Recorder
from wirebench_core.sending.secrets import SecretUse
from wirebench_core.sending.session import Session, Surroundings
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import JsonObject


class Pipeline:
    """Safe to share between threads. A send with no response raises a `WirebenchError`."""

    def __init__(
        self, around: Surroundings, plugins: Plugins, handles: Handles, recorder: Recorder
    ) -> None:
        self._around = around
        self._plugins = plugins
        self._handles = handles
        self._recorder = recorder

    def environment(self, name: str | None) -> Environment | None:
        """The environment that a send would use, once the gates allow it."""
        return choose_environment(self._around.project, self._around.gates, name)

    def send(self, request: Request, sending: Sending) -> Sent:
        """Send a saved request, and judge the response by its assertions."""
        environment = self._pass_gates(request.path, request.spec.safe, sending)
        masker = self._around.redactor.masker()
        masker.mark(operation_hints.marks_of_request(self._around.catalog, request))
        real, origins = sending, set[str]()
        for edited in sending.edits.values():
            refuse_masks(edited)
        if sending.body is not None:
            _refuse_placeholders(sending.body, "A body that replaces the saved one")
            escape = partial(escaped, place=media.format_of(sending.body))
            body, origins = self._handles.swap(sending.body, masker, escape)
            real = structs.replace(sending, body=body)
        session = Session(
            self._around, request, real, environment, masker, None, frozenset(origins)
        )

        def before_expansion() -> Unexpanded:
            if not sending.record:
                return Unexpanded(container=request.container.slug)
            file = disk_path(self._around.project, request) + REQUEST_SUFFIX
            return unexpanded.of_saved(request, file, session.siblings, sending.body, masker)

        exchange = self._exchange(session, sending, masker, before_expansion)
        return self._conclude(session, exchange, sending, masker, before_expansion)

    def call(self, operation: str | Target, arguments: JsonObject, sending: Sending) -> Sent:
        """Call an operation, named by its ref or its tool, with JSON arguments."""
        self._around.gates.require("send")
        target = self.find(operation) if isinstance(operation, str) else operation
        environment = self._pass_gates(target.ref, target.operation.safe, sending)
        _refuse_placeholders(jsontext.dump(arguments), "An argument")
        masker = self._around.redactor.masker()
        masker.mark(operation_hints.marks_of(target))
        real, origins = self._handles.swap(arguments, masker)
        masker.learn(real)
        try:
            accepted = target.checker.accept(real)
            request = self.request_for(target, accepted)
            session = Session(
                self._around, request, sending, environment, masker, target, frozenset(origins)
            )
            before_expansion = partial(unexpanded.of_call, request, accepted, masker)
            exchange = self._exchange(session, sending, masker, before_expansion)
        except WirebenchError as error:
            error.message = masker.finding(error.message)
            raise
        return self._conclude(session, exchange, sending, masker, before_expansion)

    def compare(self, sent: Sent, golden: Path | None = None) -> Sent:
        """Add the comparison with a golden to a send's checks. Default: its request's golden."""
        from wirebench_core.checking import goldens, verdicts

        kind, exchange = sent.request.container.kind, sent.exchange
        if not self._plugins.protocol(kind).goldens:
            return structs.replace(sent, baseline=Baseline(status="unsupported"))
        baseline = goldens.compare(
            golden or goldens.path_of(sent.request),
            self._around.project.root,
            exchange.status,
            exchange.response,
            partial(self.diff, kind),
        )
        results = list(sent.assertions)
        if verdict := verdicts.as_assertion(baseline):
            results.append(shown_assertion(verdict, sent.masker))
        shown = shown_baseline(baseline, sent.masker)
        outcome = assertions.outcome(results)
        return structs.replace(sent, baseline=shown, assertions=results, outcome=outcome)

    def find(self, operation: str) -> Target:
        """An operation that the gates let this caller reach."""
        return self._around.catalog.find(operation, self._around.gates.tools)

    def request_for(self, target: Target, accepted: JsonObject) -> Request:
        """Have the protocol build a request of arguments that the target's checker accepted."""
        draft = self._plugins.generate(target.contract, target.operation, accepted, "call")
        return self._request_of(target.container, target.entry.key, draft)

    def open(self, container: Container, sending: Sending) -> Send:
        """A container's address, auth and TLS, for a connection that outlives one exchange."""
        self._around.gates.require("send")
        request = self._request_of(container, "connection", Draft(fields={}))
        _refuse_scripts(request)
        environment = self.environment(sending.environment)
        return Session(self._around, request, sending, environment, self._around.redactor.masker())

    def expand(self, text: str, environment: Environment | None) -> str:
        """Fill the placeholders of a setting that belongs to no request."""
        scopes = self._around.scopes(environment, Sending())
        return Expander(scopes, self._around.redactor, escape=False).expand(text, "text")

    def secrets_of(
        self, request: Request, environment: Environment | None, sending: Sending
    ) -> list[SecretUse]:
        """The secrets that a send would read. Nothing is sent."""
        from wirebench_core.sending.secret_use import secrets_of

        return secrets_of(self._around, request, environment, sending)

    def validate(
        self, target: Target, message: Message, direction: Direction, status: int | None
    ) -> Validation:
        return judging.validate(self._plugins, target, message, direction, status)

    def diff(self, kind: str, expected: Message, actual: Message, rules: Rules) -> Diff:
        return judging.diff(self._plugins, kind, expected, actual, rules)

    def _request_of(self, container: Container, key: str, draft: Draft) -> Request:
        request_file = self._plugins.protocol(container.kind).request_file
        spec = self._around.project.reader.convert(draft.fields, request_file)
        ancestry = Ancestry.of(container).down(key, spec)
        return Request(
            id=ancestry.path,
            name=key,
            slug=draft.stem,
            path=ancestry.path,
            container=container,
            spec=spec,
            auth=ancestry.auth,
            operation_key=key,
            draft=draft,
            scripted=ancestry.scripted,
        )

    def _pass_gates(self, what: str, safe: bool, sending: Sending) -> Environment | None:
        self._around.gates.require("send")
        self._around.gates.require_safe(safe, f"'{what}'")
        return self.environment(sending.environment)

    def _exchange(
        self,
        session: Session,
        sending: Sending,
        masker: Masker,
        before_expansion: Callable[[], Unexpanded],
    ) -> Exchange:
        """With no response it is still recorded: it may have had effect."""
        _refuse_scripts(session.request)
        try:
            return self._plugins.send(session)
        except WirebenchError as error:
            error.message = masker.finding(error.message)
            if isinstance(error, SendError) and sending.record:
                recorded = self._recorder.record(
                    session.request.path,
                    session.request.container.kind,
                    session.unanswered(),
                    masker,
                    environment=session.environment.name if session.environment else None,
                    before_expansion=before_expansion,
                    error=Failure(code=error.code, message=error.message),
                )
                if recorded.history_id:
                    error.message += f" It is in History as {recorded.history_id}."
            raise

    def _conclude(
        self,
        session: Session,
        exchange: Exchange,
        sending: Sending,
        masker: Masker,
        before_expansion: Callable[[], Unexpanded],
    ) -> Sent:
        """Check the true response, then redact all that is said of it, and record it."""
        request = session.request
        checks = (request.spec.assertions if sending.own_assertions else ()) + sending.assertions
        subject = Subject(
            request.container.kind,
            exchange,
            partial(self._validate_response, request, exchange),
            session.setting,
            checks,
        )
        results = assertions.check_response(subject)
        if sending.also_check:
            results += sending.also_check(subject)

        recorded = self._recorder.record(
            request.path,
            request.container.kind,
            exchange,
            masker,
            environment=session.environment.name if session.environment else None,
            before_expansion=before_expansion,
            keep=sending.record,
            of_login=operation_hints.logs_in(request, exchange),
        )
        handles = {}
        if sending.handles and session.origin and recorded.credentials:
            handles = self._handles.issue(recorded.credentials, session.origin)
        sent = Sent(
            request=request,
            subject=subject,
            masker=masker,
            entry=recorded.entry,
            history_id=recorded.history_id,
            outcome=assertions.outcome(results),
            unasserted=not checks,
            assertions=[shown_assertion(each, masker) for each in results],
            result=recorded.result,
            fault=exchange.fault and masker.value(exchange.fault),
            details=exchange.details and masker.value(exchange.details),
            notes=recorded.notes,
            handles=handles,
        )
        return self.compare(sent) if sending.baseline else sent

    def _validate_response(self, request: Request, exchange: Exchange) -> Validation:
        target = self._around.catalog.of_request(request)
        return self.validate(target, exchange.response, "response", exchange.status)


def _refuse_scripts(request: Request) -> None:
    if request.scripted:
        raise RefusedError(
            "unsupported-feature",
            f"'{request.path}' or what holds it has scripts, which are not run here. "
            "Replace them with placeholders, transfers and assertions.",
        )


def _refuse_placeholders(text: str, what: str) -> None:
    if "${" in text:
        raise UsageError(
            "invalid-input", f"{what} is sent as written, so it cannot hold '${{'. Pass the value."
        )
