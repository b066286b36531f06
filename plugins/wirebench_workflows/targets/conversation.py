"""The sends of one recording or one run, with their own cookies and connections."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import UNSET, Struct, structs

from wirebench_core.errors import RefusedError, UsageError, near_names
from wirebench_core.model.shown import ShownMessage
from wirebench_core.model.targets import Command, Connection, Target
from wirebench_core.redaction import ANY_MASK
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.sending.paging import Pager, links
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows import pages
from wirebench_workflows.machine.memory import DataError
from wirebench_workflows.outcomes import outcome_of
from wirebench_workflows.recording import Step
from wirebench_workflows.targets import directory
from wirebench_workflows.targets.credentials import typed_in

if TYPE_CHECKING:
    from wirebench_core.toolbox.http import CookieJar

_TRANSPORT_HEADERS = frozenset(
    {"content-encoding", "content-length", "content-type", "transfer-encoding"}
    | {"connection", "date", "keep-alive", "server", "vary"}
)
_MORE_PAGES = "{} may have more pages, and no recording shows whether or how to read them."


class Answer(Struct, frozen=True, kw_only=True):
    step: Step
    """Its reply holds handles. Its arguments are as they were given, a password included."""
    command: str
    status: int | str
    shown_arguments: JsonObject
    handles: dict[str, str]
    history_id: str | None = None
    xml: ShownMessage | None = None
    """The response, if XPath can read it."""


class Conversation:
    def __init__(self, bench: Workbench, environment: str | None) -> None:
        self.bench = bench
        self.environment = environment
        self.typed: dict[str, None] = {}
        """The credentials that the caller gave itself."""
        self.answers: list[Answer] = []
        self._connections: dict[str, Connection] = {}

    def resolve(
        self, target: str | None, command: str, arguments: JsonObject
    ) -> tuple[str, Command]:
        """A step as it was typed: a target's command, or an operation's ref, key or tool name."""
        if target in self._targets:
            return str(target), self._targets[str(target)].read(command, arguments)
        project = self.bench.project
        container = project.find_container(target) if target else None
        if target and container is None:
            known = [*self._targets, *(api.name for api in project.containers)]
            hint = near_names(target, known) or f" There are: {', '.join(known)}."
            raise UsageError("target-not-found", f"There is no target '{target}'.{hint}")
        own = self.bench.catalog.operations(container) if container else []
        keyed = (op.ref for op in own if command in (op.entry.key, *op.entry.aliases))
        found = self.bench.pipeline.find(next(keyed, command))
        return found.container.name, Command(found.entry.key, arguments)

    def permit(self, target: str, operation: str) -> bool:
        """Pass the gates for an operation without sending it. Returns whether it is safe."""
        gates, ref = self.bench.gates, f"{target}/{operation}"
        gates.require("send")
        own = self._targets.get(target)
        if own:
            directory.require_selected(self.bench, own)
        safe = operation in own.safe if own else self.bench.pipeline.find(ref).entry.safe
        gates.require_safe(safe, f"'{ref}'")
        if not (own and own.sandbox):
            self.bench.pipeline.environment(self.environment)
        return safe

    def send(
        self, target: str, command: Command, policy: Callable[[Step], pages.Policy] = lambda _: None
    ) -> Answer:
        """Send a command. `policy` says, given the reply, what to do about further pages."""
        if own := self._targets.get(target):
            self.answers.append(first := self._exchange(own, command))
            if policy(first.step) and pages.goes_on(first.step):
                raise DataError("more-pages", _MORE_PAGES.format(first.command))
            return first
        found = self.bench.pipeline.find(f"{target}/{command.operation}")
        sending = Sending(environment=self.environment, cookies=self._cookies, handles=True)
        pager = Pager(self.bench.pipeline, found, sending, command.arguments)
        answers = (self._answer(target, command, sent, safe=found.entry.safe) for sent in pager)
        self.answers.append(first := next(answers))
        wanted = pager.more and policy(first.step)
        if wanted == "stop" and pager.more and (pager.more.is_certain or pager.more.page):
            raise DataError("more-pages", _MORE_PAGES.format(first.command))
        if wanted == "page" and (rest := list(answers)):
            whole = pages.joined([answer.step for answer in (first, *rest)])
            self.answers[-1] = structs.replace(first, step=whole)
            if not rest[-1].step.ok:
                failed = f"Page {len(rest) + 1} of {first.command} answered '{rest[-1].status}'."
                raise DataError("more-pages", f"{failed} The list is not whole.")
        return self.answers[-1]

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    @cached_property
    def _targets(self) -> dict[str, Target]:
        return directory.all_targets(self.bench)

    @cached_property
    def _cookies(self) -> "CookieJar":
        from wirebench_core.toolbox.http import CookieJar

        return CookieJar()

    def _answer(self, target: str, command: Command, sent: Sent, *, safe: bool) -> Answer:
        ref = f"{target}/{command.operation}"
        self.typed |= typed_in(command.arguments, sent.masker.found)
        for check in sent.assertions:
            if check.outcome != "passed" and check.type != "default":  # A plugin's check.
                self.bench.console.warn(f"{ref} {check.render()}")
        entry = sent.entry
        reply = {"headers": self._headers(sent), "body": self._body(sent)}
        return Answer(
            step=_step(target, command, str(entry.status), reply, entry.ok, safe),
            command=ref,
            status=sent.exchange.status,
            shown_arguments=sent.masker.arguments(command.arguments),
            handles=sent.handles,
            history_id=sent.history_id,
            xml=entry.response if (entry.response.text or "").startswith("<") else None,
        )

    def _body(self, sent: Sent) -> Json:
        prefix = "fault:" if sent.fault else "/"
        handles = [handle for key, handle in sent.handles.items() if key.startswith(prefix)]
        if sent.fault or sent.result is not UNSET:
            return _with_handles(sent.fault or sent.result, handles)
        return _with_handles(sent.entry.response.text, handles) or None

    def _headers(self, sent: Sent) -> JsonObject:
        headers: JsonObject = {}
        for name, shown in sent.entry.response.header_map().items():
            if name == "set-cookie":
                headers[name] = sent.handles.get("header:set-cookie", shown)
            elif name not in _TRANSPORT_HEADERS:
                keys = (key for key in sent.handles if key.partition("#")[0] == f"header:{name}")
                headers[name] = _with_handles(shown, [sent.handles[key] for key in keys])
        if "link" in headers:
            headers["link"] = links([("link", headers["link"])])
        return headers

    def _exchange(self, target: Target, command: Command) -> Answer:
        safe = self.permit(target.name, command.operation)
        where = f" in {self.environment}" if self.environment else ""
        origin = f"the target '{target.name}'{where}"
        masker = self.bench.masker()
        real, origins = self.bench.handles.swap(command.arguments, masker)
        if strangers := origins - {origin}:
            raise RefusedError(
                "handle-origin",
                f"A handle from {min(strangers)} cannot be sent to {origin}. Log in there first.",
            )
        shown_arguments = masker.value(command.arguments)
        self.typed |= typed_in(command.arguments, masker.found)
        if self.bench.gates.ask:
            pipeline = self.bench.pipeline
            environment = None if target.sandbox else pipeline.environment(self.environment)
            pipeline.approve(f"{target.name}/{command.operation}", safe, environment)
        if target.name not in self._connections:
            self._connections[target.name] = target.connect(self.environment)
        reply = self._connections[target.name].send(Command(command.operation, real))
        first = len(masker.found)
        shown = masker.value({"headers": reply.headers, "body": reply.body})
        handles = self.bench.handles.issue(masker.found[first:], origin)
        held = _with_handles(shown, list(handles.values()))
        return Answer(
            step=_step(target.name, command, reply.status, held, reply.ok, safe),
            command=command.operation,
            status=reply.status,
            shown_arguments=shown_arguments,
            handles={path.removeprefix("/body"): handle for path, handle in handles.items()},
        )


def _with_handles(shown: Json, handles: list[str]) -> Json:
    """A masked value with each of its handles, given in their order, in the place of its mask."""
    text = jsontext.dump(shown) if handles else ""
    if not handles or len(ANY_MASK.findall(text)) != len(handles):
        return shown
    remaining = iter(handles)
    return jsontext.parse(ANY_MASK.sub(lambda mask: next(remaining), text))


def _step(
    target: str, command: Command, status: str, reply: JsonObject, ok: bool, safe: bool
) -> Step:
    outcome, ok = outcome_of(status, reply["body"], ok=ok)
    return Step(
        target=target,
        operation=command.operation,
        arguments=command.arguments,
        outcome=outcome,
        ok=ok,
        safe=safe,
        reply=reply,
        at=int(time.time()),
    )
