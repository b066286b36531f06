"""The sends of one recording or one run, with their own cookies and connections."""

import threading
import time
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

from msgspec import UNSET, Struct, structs

from wirebench_core.errors import RefusedError, UsageError, near_names
from wirebench_core.model.shown import ShownMessage
from wirebench_core.model.targets import Command, Connection, Target
from wirebench_core.redaction import ANY_MASK, Found
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.sending.paging import Pager, links
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.http import CookieJar
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.verbs.narrowing import Narrowing
from wirebench_core.workbench import Workbench
from wirebench_workflows import pages
from wirebench_workflows.machine.memory import DataError
from wirebench_workflows.outcomes import outcome_of
from wirebench_workflows.recording import Step
from wirebench_workflows.targets import all_targets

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
    typed: list[str]
    """The credentials that the caller put in the arguments itself."""
    handles: dict[str, str]
    history_id: str | None = None
    xml: ShownMessage | None = None
    """The response, if XPath can read it."""

    def response(self, narrowing: Narrowing, notes: list[str]) -> Json:
        return narrowing.apply(self.step.reply["body"], notes, ok=self.step.ok, response=self.xml)


class Conversation:
    def __init__(self, bench: Workbench, environment: str | None) -> None:
        self.bench, self.environment = bench, environment
        self.goal: str | None = None
        self.inputs: JsonObject = {}
        """The goal and the inputs, if it began as a run."""
        self.answers: list[Answer] = []
        self.lock = threading.Lock()
        self._targets, self._cookies = all_targets(bench), CookieJar()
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
        gates, ref, own = self.bench.gates, f"{target}/{operation}", self._targets.get(target)
        gates.require("send")
        is_limited = own and not own.sandbox and gates.tools is not None
        if is_limited and not any(fnmatchcase(target, each) for each in gates.tools or ()):
            raise RefusedError(
                "operation-not-allowed",
                f"'{target}' is outside this server's --tools. Restart it with a wider list.",
            )
        safe = operation in own.safe if own else self.bench.pipeline.find(ref).entry.safe
        gates.require_safe(safe, f"'{ref}'")
        if not (own and own.sandbox):
            self.bench.pipeline.environment(self.environment)
        return safe

    def send(
        self,
        target: str,
        command: Command,
        policy: Callable[[Step], pages.Policy] = lambda _: None,
        *,
        unchecked: bool = False,
    ) -> Answer:
        """Send a command. `policy` says, given the reply, what to do about further pages."""
        if own := self._targets.get(target):
            self.answers.append(first := self._exchange(own, command))
            if policy(first.step) and pages.stops_short([each.step for each in self.answers]):
                raise DataError("more-pages", _MORE_PAGES.format(first.command))
            return first
        found = self.bench.pipeline.find(f"{target}/{command.operation}")
        sending = Sending(
            environment=self.environment,
            cookies=self._cookies,
            handles=True,
            check_arguments=not unchecked,
        )
        pager = Pager(self.bench.pipeline, found, sending, command.arguments)
        answers = (self._answer(target, command, sent, safe=found.entry.safe) for sent in pager)
        first = next(answers)
        first = structs.replace(first, step=structs.replace(first.step, unchecked=unchecked))
        self.answers.append(first)
        wanted = pager.more and policy(first.step)
        if wanted == "stop" and pager.more and (pager.more.is_certain or pager.more.page):
            raise DataError("more-pages", _MORE_PAGES.format(first.command))
        if wanted == "page" and (rest := [answer.step for answer in answers]):
            self.answers[-1] = structs.replace(first, step=pages.whole([first.step, *rest]))
        return self.answers[-1]

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def _answer(self, target: str, command: Command, sent: Sent, *, safe: bool) -> Answer:
        ref, entry = f"{target}/{command.operation}", sent.entry
        for check in sent.assertions:
            if check.outcome != "passed" and check.type != "default":  # A plugin's check.
                self.bench.console.warn(f"{ref} {check.render()}")
        return Answer(
            step=_step(target, command, str(entry.status), _reply(sent), entry.ok, safe),
            command=ref,
            status=sent.exchange.status,
            typed=typed_in(command.arguments, sent.masker.found),
            shown_arguments=sent.masker.arguments(command.arguments),
            handles=sent.handles,
            history_id=sent.history_id,
            xml=entry.response if (entry.response.text or "").startswith("<") else None,
        )

    def _exchange(self, target: Target, command: Command) -> Answer:
        safe, masker = self.permit(target.name, command.operation), self.bench.masker()
        origin = f"the target '{target.name}'" + f" in {self.environment}" * bool(self.environment)
        real, origins = self.bench.handles.swap(command.arguments, masker)
        if strangers := origins - {origin}:
            raise RefusedError(
                "handle-origin",
                f"A handle from {min(strangers)} cannot be sent to {origin}. Log in there first.",
            )
        shown_arguments, of_request = masker.value(command.arguments), len(masker.found)
        if self.bench.gates.ask:
            pipeline = self.bench.pipeline
            environment = None if target.sandbox else pipeline.environment(self.environment)
            pipeline.approve(f"{target.name}/{command.operation}", safe, environment)
        if target.name not in self._connections:
            self._connections[target.name] = target.connect(self.environment)
        reply = self._connections[target.name].send(Command(command.operation, real))
        shown = masker.value({"headers": reply.headers, "body": reply.body})
        handles = self.bench.handles.issue(masker.found[of_request:], origin)
        held = _with_handles(shown, list(handles.values()))
        return Answer(
            step=_step(target.name, command, reply.status, held, reply.ok, safe),
            command=command.operation,
            status=reply.status,
            typed=typed_in(command.arguments, masker.found[:of_request]),
            shown_arguments=shown_arguments,
            handles={path.removeprefix("/body"): handle for path, handle in handles.items()},
        )


def typed_in(arguments: Json, found: Iterable[Found]) -> list[str]:
    """The credentials that the caller gave itself, such as a password."""
    given = jsontext.dump(arguments)
    values = (
        item.value.rpartition(" ")[2] if item.path.endswith("authorization") else item.value
        for item in found
        if item.kind in ("name", "secret")
    )
    return [value for value in values if value and jsontext.escape_string(value) in given]


def _reply(sent: Sent) -> JsonObject:
    """The headers and the body of an operation's response, with a handle for each credential."""
    headers: JsonObject = {}
    for name, shown in sent.entry.response.header_map().items():
        if name == "set-cookie":
            headers[name] = sent.handles.get("header:set-cookie", shown)
        elif name not in _TRANSPORT_HEADERS:
            keys = (key for key in sent.handles if key.partition("#")[0] == f"header:{name}")
            headers[name] = _with_handles(shown, [sent.handles[key] for key in keys])
    if "link" in headers:
        headers["link"] = links([("link", headers["link"])])
    body = (sent.entry.response.text or None) if sent.result is UNSET else sent.result
    prefix = "fault:" if sent.fault else "/"
    handles = [handle for key, handle in sent.handles.items() if key.startswith(prefix)]
    return {"headers": headers, "body": _with_handles(sent.fault or body, handles)}


def _with_handles(shown: Json, handles: list[str]) -> Json:
    """A masked value with each of its handles, given in their order, in the place of its mask."""
    if not handles or len(ANY_MASK.findall(text := jsontext.dump(shown))) != len(handles):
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
