"""One mock: what it answers to a request."""

import asyncio
from collections.abc import Sequence

from msgspec import Struct

from wirebench_core.model.findings import Problem
from wirebench_core.model.mocking import Call, Incoming, Reply, Service
from wirebench_core.workbench import Workbench
from wirebench_mock import dispatch, goldens
from wirebench_mock.files import Origin
from wirebench_mock.plans import Plan
from wirebench_mock.values import RequestValues

REFUSED = "refused"

_NO_SCRIPTS = Reply.error(
    501, "unsupported-feature", "This operation is dispatched by a script, and scripts are not run."
)


class MockResult(Struct, frozen=True):
    """A mock's reply to a request, with what its log and its inspector say about it."""

    reply: Reply
    call: Call | None = None
    origin: str = ""
    """Where the reply came from, as the log says it."""
    problems: Sequence[Problem] = ()
    delay_ms: int = 0


class Mock:
    """One mock. It answers from its files, else from a golden, else from the contract."""

    def __init__(self, bench: Workbench, plan: Plan, service: Service, from_goldens: bool) -> None:
        self.plan = plan
        self.name = plan.spec.name
        self.service = service
        self._bench = bench
        self._dispatchers = dispatch.dispatchers(bench, plan, service)
        self._goldens = (
            goldens.replies(bench.project, plan.container, service) if from_goldens else {}
        )
        self._failed: set[str] = set()
        if from_goldens and not self._goldens:
            bench.console.warn(f"{self.name} has no goldens. Save some with 'wirebench snapshot'.")

    async def answer(self, request: Incoming) -> MockResult:
        try:
            answer = self._answer(request)
        except Exception as failure:
            error = self._bench.shown_error(failure)
            is_ours = error.code == "internal-error"
            return MockResult(Reply.error(500 if is_ours else 400, error.code, error.message))
        if answer.delay_ms:
            await asyncio.sleep(answer.delay_ms / 1000)
        return answer

    def _answer(self, request: Incoming) -> MockResult:
        call = self.service.route(request)
        if isinstance(call, Reply):
            return MockResult(call)
        validation = self.plan.spec.validation
        problems = () if validation == "off" else self.service.problems(call)
        if problems and validation == "reject":
            return MockResult(self.service.refusal(call, problems), call, REFUSED, problems)
        key = call.operation.key
        if dispatcher := self._dispatchers.get(key):
            if dispatcher.strategy == "script":
                return MockResult(_NO_SCRIPTS, call, "script", problems)
            values = RequestValues(call, self._warn_once)
            if template := dispatcher.pick(values):
                spec = template.spec
                reply = template.reply({name: values.at(at) for name, at in spec.values.items()})
                return MockResult(reply, call, f"response '{spec.name}'", problems, spec.delay_ms)
        if key in self._goldens:
            golden = goldens.nearest(self._goldens[key], call)
            return MockResult(golden.reply, call, f"golden '{golden.name}'", problems)
        return MockResult(self.service.sample(call), call, "contract", problems)

    def _warn_once(self, origin: Origin, cause: str) -> None:
        if origin.expression not in self._failed:
            self._failed.add(origin.expression)
            self._bench.console.warn(f"{self.name}: '{origin.expression}' finds nothing. {cause}")
