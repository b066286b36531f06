"""Every send takes this way, whether it comes from `call`, `send`, `run` or a workflow."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from wirebench_core.checking import assertions
from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import RefusedError, SendError, UsageError, WirebenchError, crashed
from wirebench_core.model.caller import caller
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Baseline, Diff, Direction, Failure, Rules, Validation
from wirebench_core.model.request import Container, Draft, Request
from wirebench_core.model.send import Send
from wirebench_core.model.shown import Entry, Unexpanded
from wirebench_core.project.layout import REQUEST_SUFFIX, Environment
from wirebench_core.project.requests import Ancestry
from wirebench_core.project.selection import disk_path
from wirebench_core.redaction import Masker
from wirebench_core.redaction.findings import shown_assertion, shown_baseline
from wirebench_core.redaction.handles import Handles, refuse_masks, refuse_stand_ins
from wirebench_core.redaction.redactor import SECRET_PREFIX
from wirebench_core.schemas.argument_names import with_own_names, with_unlisted
from wirebench_core.sending import operation_hints, unexpanded, validation
from wirebench_core.sending.active_send import ActiveSend
from wirebench_core.sending.concluding import conclude
from wirebench_core.sending.container_send import ContainerSend
from wirebench_core.sending.context import SendContext
from wirebench_core.sending.gates import choose_environment, excluded_at
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.sending.placeholders import Expander, escaped
from wirebench_core.sending.recording import Recorder, handles_of
from wirebench_core.sending.secret_sources import fetched_secrets
from wirebench_core.sending.secrets import Concealer, SecretUse
from wirebench_core.toolbox import media
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.toolbox.http.curl import Curl

__all__ = ["Pipeline"]

_Scripted = Callable[[Request, Sending, Callable[[Request, Sending], Sent]], Sent | None]


class Pipeline:
    """Safe to share between threads. A send with no response raises a `WirebenchError`."""

    def __init__(
        self, context: SendContext, handles: Handles, recorder: Recorder, scripted: _Scripted
    ) -> None:
        self._scripted = scripted
        self._context = context
        self._plugins = context.plugins
        self._handles = handles
        self._recorder = recorder

    def environment(self, name: str | None) -> Environment | None:
        """The environment that a send would use, once the gates allow it."""
        return choose_environment(self._context.project, self._context.gates, name)

    def send(self, request: Request, sending: Sending) -> Sent:
        """Send a saved request, or one from `request_of`, and check it by its assertions."""
        environment = self._pass_gates(request.path, request.spec.safe, sending)
        masker = self._masker(sending)
        masker.mark(operation_hints.marks_of_request(self._context.catalog, request))
        if request.draft:
            return self._send_draft(request, request.draft, sending, environment, masker)
        real, origins = sending, set[str]()
        for edited in sending.edits.values():
            refuse_masks(edited)
        if sending.body is not None:
            _refuse_placeholders(sending.body)
            escape = partial(escaped, place=media.format_of(sending.body))
            body, origins = self._handles.swap(sending.body, masker, escape)
            real = structs.replace(sending, body=body)
        send = ActiveSend(
            self._context, request, real, environment, masker, None, frozenset(origins)
        )

        def template() -> Unexpanded:
            if not sending.record:
                return Unexpanded(container=request.container.slug)
            file = disk_path(self._context.project, request) + REQUEST_SUFFIX
            return unexpanded.of_saved(request, file, send.siblings, sending.body, masker)

        return self._deliver(send, template)

    def call(self, operation: str | Target, arguments: JsonObject, sending: Sending) -> Sent:
        """Call an operation, named by its ref or its tool, with JSON arguments."""
        self._context.gates.require("send")
        target = self.find(operation) if isinstance(operation, str) else operation
        environment = self._pass_gates(target.ref, target.operation.safe, sending)
        masker = self._masker(sending)
        masker.mark(operation_hints.marks_of(target))
        real, origins = self._handles.swap(arguments, masker)
        masker.learn(real)
        try:
            accepted, request = self._drafted(target, real, checked=sending.check_arguments)
        except WirebenchError as error:
            error.message = masker.finding(error.message)
            raise
        send = ActiveSend(
            self._context, request, sending, environment, masker, target, frozenset(origins)
        )
        unchecked = not sending.check_arguments
        return self._deliver(
            send, partial(unexpanded.of_call, request, accepted, masker, unchecked)
        )

    def compare(self, sent: Sent, golden: Path | None = None) -> Sent:
        """Add the comparison with a golden to a send's checks. Default: its request's golden."""
        from wirebench_core.checking import goldens, verdicts

        kind, exchange = sent.request.container.kind, sent.exchange
        if not self._plugins.protocol(kind).goldens:
            return structs.replace(sent, baseline=Baseline(status="unsupported"))
        baseline = goldens.compare(
            golden or goldens.path_of(sent.request),
            self._context.project.root,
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

    def keep(self, sent: Sent, fields: JsonObject) -> str | None:
        """Add a call that was not recorded to History. `save` gives its request these `fields`."""
        template = structs.replace(sent.entry.unexpanded, fields=fields)
        warning = self._recorder.store(structs.replace(sent.entry, unexpanded=template))
        return None if warning else sent.entry.id

    def handles_of(self, entry: Entry) -> list[str | None]:
        """For each mask in the body of a recorded response, its handle if one still works."""
        return handles_of(entry, self._handles)

    def find(self, operation: str) -> Target:
        """An operation that the gates let this caller reach."""
        return self._context.catalog.find(operation, self._context.gates.tools)

    def excluded_at(self, url: str, sent: Sent) -> str | None:
        """What the gates exclude that this send would call at another URL, in words."""
        catalog, tools = self._context.catalog, self._context.gates.tools
        return excluded_at(url, sent.request, sent.exchange.url, catalog, tools)

    def target_of(self, request: Request) -> Target | None:
        """The operation that a saved request sends, if its container's contract has one."""
        try:
            return self._context.catalog.of_request(request)
        except WirebenchError:
            return None

    def request_for(self, target: Target, accepted: JsonObject) -> Request:
        """Have the protocol build a request of arguments that the target's checker accepted."""
        draft = self._plugins.generate(target.contract, target.operation, accepted, "call")
        return self._request_of(target.container, target.entry.key, draft)

    def request_of(self, container: Container, name: str, draft: Draft) -> Request:
        """A request that is neither saved nor made from an operation's arguments, for `send`."""
        request = self._request_of(container, name, draft)
        return structs.replace(request, operation_key=request.spec.operation_key)

    def approve(self, what: str, safe: bool, environment: Environment | None) -> None:
        """Under `--ask`, have a person allow a send. The pipeline does so for its own sends."""
        is_protected = bool(environment and environment.spec.protected)
        if is_protected or not safe:
            place = f" to the environment '{environment.name}'" if environment else ""
            why = ["That one is protected."] * is_protected + ["It may change data."] * (not safe)
            self._context.gates.approve(f"send '{what}'{place}? {' '.join(why)}", once=safe)

    def open(self, container: Container, sending: Sending) -> Send:
        """A container's address, auth and TLS, for a connection that outlives one exchange."""
        self._context.gates.require("send")
        request = self._request_of(container, "connection", Draft(fields={}))
        _refuse_scripts(request)
        environment = self.environment(sending.environment)
        masker = self._context.redactor.masker()
        send = ActiveSend(self._context, request, sending, environment, masker)
        self._approve(send, safe=False)
        send.take_additions()
        return send

    def on_behalf_of(self, container: Container, environment: Environment | None) -> ContainerSend:
        """A container's auth and TLS, for a send that is none of its requests."""
        self._context.gates.require("send")
        sending = Sending(environment=environment.name if environment else None)
        return ContainerSend(self._context, container, sending, environment)

    def expand(self, text: str, environment: Environment | None) -> str:
        """Fill the placeholders of a setting that belongs to no request."""
        scopes = self._context.scopes(environment, Sending())
        return Expander(scopes, self._context.redactor, escape=False).expand(text, "text")

    def expander(
        self, sending: Sending, concealer: Concealer, *, escape: bool = False
    ) -> Callable[..., str]:
        """Fills placeholders as one send would, for a caller that builds a call's arguments.

        With `escape`, it escapes each value for the `place` that is passed with a text.
        """
        scopes = self._context.scopes(self.environment(sending.environment), sending)
        return partial(Expander(scopes, concealer, escape=escape).expand, place="text")

    def destination(self, request: Request, sending: Sending) -> str:
        """Where a send would go, as in `GET https://host/path`, masked. Nothing is sent."""
        from wirebench_core.sending.rehearsal import Destination, rehearse

        environment = self._pass_gates(request.path, request.spec.safe, sending)
        send = Destination(self._context, request, sending, environment, self._masker(sending))
        return str(rehearse(self._plugins, send))

    def as_curl(
        self, what: Request | Target, sending: Sending, arguments: JsonObject | None = None
    ) -> "Curl":
        """A request, or a call of an operation, as curl would send it. Nothing is sent."""
        from wirebench_core.sending.as_curl import CurlRehearsal
        from wirebench_core.sending.rehearsal import rehearse

        masker, target = self._masker(sending), None
        if isinstance(what, Request):
            masker.mark(operation_hints.marks_of_request(self._context.catalog, request := what))
        else:
            masker.mark(operation_hints.marks_of(target := what))
            _, request = self._drafted(what, arguments or {}, checked=sending.check_arguments)
        environment = self.environment(sending.environment)
        send = CurlRehearsal(self._context, request, sending, environment, masker, target)
        send.take_additions()
        curl: Curl = rehearse(self._plugins, send)
        return curl

    def secrets_of(
        self, request: Request, environment: Environment | None, sending: Sending
    ) -> list[SecretUse]:
        """The secrets that a send would read. Nothing is sent."""
        from wirebench_core.sending.secret_use import secrets_of

        return secrets_of(self._context, request, environment, sending)

    def known_secrets(self) -> dict[str, str]:
        """The secrets that are set or were fetched, by variable, to keep them from a script."""
        given = {name: text for name, text in os.environ.items() if name.startswith(SECRET_PREFIX)}
        return fetched_secrets(self._context.cache) | given

    def validate(
        self, target: Target, message: Message, direction: Direction, status: int | None
    ) -> Validation:
        return validation.validate(self._plugins, target, message, direction, status)

    def diff(self, kind: str, expected: Message, actual: Message, rules: Rules) -> Diff:
        return validation.diff(self._plugins, kind, expected, actual, rules)

    def _drafted(
        self, target: Target, arguments: JsonObject, *, checked: bool
    ) -> tuple[JsonObject, Request]:
        """The arguments as they are sent, and their request."""
        if checked:
            accepted = target.checker.accept(arguments)
            return accepted, self.request_for(target, accepted)
        given = with_own_names(arguments, with_unlisted(target.operation.input))
        try:
            return given, self.request_for(target, given)
        except (LookupError, TypeError, AttributeError, ValueError):
            target.checker.accept(arguments)  # It names what the protocol had no way to write.
            raise

    def _send_draft(
        self,
        request: Request,
        draft: Draft,
        sending: Sending,
        environment: Environment | None,
        masker: Masker,
    ) -> Sent:
        for content in draft.attachments.values():
            refuse_stand_ins(content)
        fields, origins = self._handles.swap(draft.fields, masker)
        files = {}
        for name, text in draft.files.items():
            escape = partial(escaped, place=media.format_of(text))
            files[name], more = self._handles.swap(text, masker, escape)
            origins |= more
        real = structs.replace(draft, fields=fields, files=files)
        request = self.request_of(request.container, request.name, real)
        send = ActiveSend(
            self._context, request, sending, environment, masker, None, frozenset(origins)
        )
        if not sending.record:
            return self._deliver(send, partial(Unexpanded, container=request.container.slug))
        root = self._context.project.root
        return self._deliver(send, partial(unexpanded.of_draft, request, draft, root, masker))

    def _approve(self, send: ActiveSend, *, safe: bool) -> None:
        if self._context.gates.ask:
            self.approve(send.request.path, safe, send.environment)
            send.deadline = Deadline(send.deadline.milliseconds)  # It starts with the answer.

    def _request_of(self, container: Container, key: str, draft: Draft) -> Request:
        request_file = self._plugins.protocol(container.kind).request_file
        spec = self._context.project.reader.convert(draft.fields, request_file)
        ancestry = Ancestry.of(container).down(key, spec, container.file)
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
            scripts=ancestry.scripts,
            headers=ancestry.headers,
        )

    def _masker(self, sending: Sending) -> Masker:
        masker = self._context.redactor.masker()
        for secret in sending.secrets:
            masker.conceal(secret)
        return masker

    def _pass_gates(self, what: str, safe: bool, sending: Sending) -> Environment | None:
        self._context.gates.require("send")
        self._context.gates.require_safe(safe, f"'{what}'")
        return self.environment(sending.environment)

    def _deliver(self, send: ActiveSend, template: Callable[[], Unexpanded]) -> Sent:
        def deliver(request: Request, sending: Sending) -> Sent:
            if request.spec.safe != send.request.spec.safe:  # A script has changed its method.
                self._context.gates.require_safe(request.spec.safe, f"'{request.path}'")
                if send.call:  # Any other send is approved as it now is.
                    self.approve(request.path, request.spec.safe, send.environment)
            return self._perform(send.changed(request, sending), template)

        if send.request.scripts or send.sending.memory:
            if sent := self._scripted(send.request, send.sending, deliver):
                return sent
            _refuse_scripts(send.request)
        return self._perform(send, template)

    def _perform(self, send: ActiveSend, template: Callable[[], Unexpanded]) -> Sent:
        self._approve(send, safe=send.call[1].safe if send.call else send.request.spec.safe)
        if front := caller.get():
            front.report(f"Sending {send.request.path}")
        record = partial(
            self._recorder.record,
            send.request.path,
            send.request.container.kind,
            masker=send.masker,
            environment=send.environment.name if send.environment else None,
            template=template,
            keep=send.sending.record,
        )
        try:
            exchange = send.perform()
        except Exception as error:
            shown = error if isinstance(error, WirebenchError) else crashed(error, "The protocol")
            shown.message = send.masker.finding(shown.message)
            if isinstance(error, SendError) or send.response:  # It may have had an effect.
                failure = Failure(code=shown.code, message=shown.message)
                if history_id := record(send.unanswered(), error=failure).history_id:
                    shown.message += f" It is in History as {history_id}."
            raise
        record = partial(record, exchange, http=send.response)
        sent = conclude(self._context, send, exchange, record, self._handles)
        return self.compare(sent, send.sending.golden) if send.sending.baseline else sent


def _refuse_scripts(request: Request) -> None:
    if request.scripted:
        raise RefusedError(
            "unsupported-feature",
            f"'{request.path}' or what holds it has scripts, which are not run here. "
            "Replace them with placeholders, transfers and assertions.",
        )


def _refuse_placeholders(body: str) -> None:
    """A saved body has placeholders, so whoever replaces it may expect them to be filled."""
    if "${" in body:
        raise UsageError(
            "invalid-input",
            "A body that replaces the saved one is sent as written, so it cannot hold '${'. "
            "Pass the value.",
        )
