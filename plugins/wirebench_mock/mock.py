"""One mock: what it answers to a request."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.model.findings import Problem
from wirebench_core.model.mocking import Call, DataService, Incoming, Preferences, Reply, Service
from wirebench_core.schemas.engine import Engine
from wirebench_core.workbench import Workbench
from wirebench_mock import examples, goldens
from wirebench_mock.echo import Echo
from wirebench_mock.files import LONGEST_DELAY_MS
from wirebench_mock.fingerprints import fingerprints
from wirebench_mock.live import LiveFiles
from wirebench_mock.plans import Plan
from wirebench_mock.state import State
from wirebench_mock.values import RequestValues

REFUSED = "refused"

_ECHOES = 1024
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


class Mock:
    """One mock. It answers from its files, else a golden, else its state, else the contract."""

    def __init__(
        self, bench: Workbench, plan: Plan, service: Service, *, from_goldens: bool, stateful: bool
    ) -> None:
        self.plan = plan
        self.name = plan.spec.name
        self.service = service
        self._bench = bench
        self._files = LiveFiles(bench, plan, service)
        self._goldens = (
            goldens.replies(bench.project, plan.container, service) if from_goldens else {}
        )
        # A saved example would hide the records that a client has just changed.
        self._examples = {} if stateful else examples.replies(bench, plan.container, service)
        self._failed: set[str] = set()
        self._data = service if isinstance(service, DataService) else None
        definitions = bench.catalog.contract(plan.container).definitions
        # One engine compiles each definition once, however many shapes reach it.
        engine = Engine(definitions, stepwise=True, formats=True)
        self._echo = lru_cache(_ECHOES)(lambda sample: Echo(sample, engine))
        self._state = State(self._data, engine) if stateful and self._data else None
        if from_goldens and not self._goldens:
            bench.console.warn(f"{self.name} has no goldens. Save some with 'wirebench snapshot'.")
        if stateful and not self._state:
            bench.console.warn(f"{self.name} keeps no state: its protocol's plugin cannot.")

    async def answer(self, request: Incoming) -> MockResult:
        try:
            if request.message.header("prefer") is not None:
                request = replace(request, preferences=Preferences.of(request.message))
            asked = request.preferences
            if (asked.delay_ms or 0) > LONGEST_DELAY_MS:
                raise UsageError("invalid-input", f"Ask for a delay of {LONGEST_DELAY_MS} at most.")
            answer, delay_ms = self._answer(request, asked)
        except Exception as failure:
            error = self._bench.shown_error(failure)
            is_ours = error.code == "internal-error"
            return MockResult(Reply.error(500 if is_ours else 400, error.code, error.message))
        if delay_ms := delay_ms if asked.delay_ms is None else asked.delay_ms:
            await asyncio.sleep(delay_ms / 1000)
        return answer

    def _answer(self, request: Incoming, asked: Preferences) -> tuple[MockResult, int]:
        """The result, and its delay."""
        call = self.service.route(request)
        if isinstance(call, Reply):
            return MockResult(call), 0
        self._files.refresh()
        validation = self._files.validation
        problems = () if validation == "off" else self.service.problems(call)
        if problems and validation == "reject":
            reply, origin, delay_ms = self.service.refusal(call, problems), REFUSED, 0
        else:
            reply, origin, delay_ms = self._written(call, asked) or (*self._made(call), 0)
        reply = self._data.finished(call, reply) if self._data else reply
        return MockResult(reply, call, origin, problems), delay_ms

    def _written(self, call: Call, asked: Preferences) -> tuple[Reply, str, int] | None:
        """The answer of a mock file, a golden or an example, if it has the status asked for."""
        key = call.operation.key
        if asked.fault is not None:
            return None
        if dispatcher := self._files.dispatchers.get(key):
            if dispatcher.strategy == "script":
                return _NO_SCRIPTS, "script", 0
            values = RequestValues(call, self._warn_once)
            if template := dispatcher.pick(values, asked.code, fingerprints(self.service, call)):
                spec = template.spec
                reply = template.reply({name: values.at(at) for name, at in spec.values.items()})
                return reply, f"response '{spec.name}'", spec.delay_ms
        for origin, saved in (("golden", self._goldens), ("example", self._examples)):
            if fitting := [
                it for it in saved.get(key, ()) if asked.code in (None, it.reply.status)
            ]:
                nearest = goldens.nearest(fitting, call)
                return nearest.reply, f"{origin} '{nearest.name}'", 0
        return None

    def _made(self, call: Call) -> tuple[Reply, str]:
        if self._data and (sample := self._data.data(call)):
            echo, given = self._echo(sample), self._data.given(call)
            if self._state and (reply := self._state.reply(call, echo, given)):
                return reply, "state"
            if reply := echo.reply(given):
                return reply, "contract"
        return self.service.sample(call), "contract"

    def _warn_once(self, name: str, cause: str) -> None:
        if name not in self._failed:
            self._failed.add(name)
            self._bench.console.warn(f"{self.name}: '{name}' finds nothing. {cause}")
