"""One mock: what it answers to a request."""

import asyncio
from collections.abc import Sequence

from msgspec import Struct

from wirebench_core.model.findings import Problem
from wirebench_core.model.mocking import Call, Incoming, Reply, Service
from wirebench_core.workbench import Workbench
from wirebench_mock import goldens, stubs
from wirebench_mock.files import Origin
from wirebench_mock.loading import Plan
from wirebench_mock.values import Values

REFUSED = "refused"

_NO_SCRIPTS = Reply.error(
    501, "unsupported-feature", "This operation is dispatched by a script, and scripts are not run."
)


class Answer(Struct, frozen=True):
    reply: Reply
    call: Call | None = None
    origin: str = ""
    """Where the reply is from, in the log's words."""
    problems: Sequence[Problem] = ()
    delay_ms: int = 0


class Mock:
    """It answers from its files, else from a golden, else from the contract."""

    def __init__(self, bench: Workbench, plan: Plan, service: Service, from_goldens: bool) -> None:
        self.plan = plan
        self.name = plan.spec.name
        self.service = service
        self._bench = bench
        self._dispatchers = stubs.dispatchers(bench, plan, service)
        self._recordings = (
            goldens.recordings(bench.project, plan.container, service) if from_goldens else {}
        )
        self._failed: set[str] = set()
        if from_goldens and not self._recordings:
            bench.console.warn(f"{self.name} has no goldens. Save some with 'wirebench snapshot'.")

    async def answer(self, request: Incoming) -> Answer:
        try:
            answer = self._answer(request)
        except Exception as failure:
            error = self._bench.shown_error(failure)
            is_ours = error.code == "internal-error"
            return Answer(Reply.error(500 if is_ours else 400, error.code, error.message))
        if answer.delay_ms:
            await asyncio.sleep(answer.delay_ms / 1000)
        return answer

    def _answer(self, request: Incoming) -> Answer:
        call = self.service.route(request)
        if isinstance(call, Reply):
            return Answer(call)
        validation = self.plan.spec.validation
        problems = () if validation == "off" else self.service.problems(call)
        if problems and validation == "reject":
            return Answer(self.service.refusal(call, problems), call, REFUSED, problems)
        key = call.operation.key
        if dispatcher := self._dispatchers.get(key):
            if dispatcher.way == "script":
                return Answer(_NO_SCRIPTS, call, "script", problems)
            values = Values(call, self._warn_once)
            if written := dispatcher.pick(values):
                spec = written.spec
                reply = written.reply({name: values.at(at) for name, at in spec.values.items()})
                return Answer(reply, call, f"response '{spec.name}'", problems, spec.delay_ms)
        if key in self._recordings:
            recording = goldens.nearest(self._recordings[key], call)
            return Answer(recording.reply, call, f"golden '{recording.name}'", problems)
        return Answer(self.service.sample(call), call, "contract", problems)

    def _warn_once(self, origin: Origin, cause: str) -> None:
        if origin.expression not in self._failed:
            self._failed.add(origin.expression)
            self._bench.console.warn(f"{self.name}: '{origin.expression}' finds nothing. {cause}")
