"""Ties a mock's operation files to its contract, and picks a written response for a request."""

import random

from wirebench_core.errors import near_names
from wirebench_core.model.contract import Operation
from wirebench_core.model.mocking import Service
from wirebench_core.workbench import Workbench
from wirebench_mock import plans
from wirebench_mock.files import OperationFile
from wirebench_mock.plans import Plan, Stub
from wirebench_mock.responses import ResponseTemplate
from wirebench_mock.values import RequestValues

FIRST_STATE = "Started"


class Dispatcher:
    def __init__(
        self, spec: OperationFile, responses: list[ResponseTemplate], states: dict[str, str]
    ) -> None:
        """`states` holds the state of each scenario, and all operations of a mock share it."""
        self.strategy = spec.dispatch
        self._responses = responses
        self._default = next((reply for reply in responses if reply.spec.id == spec.default), None)
        if self.strategy == "match" and self._default and self._default.spec.is_for_all:
            # A default with no conditions would match every request, and hide those after it.
            self._responses = [reply for reply in responses if reply is not self._default]
        self._states = states
        self._next = 0

    def pick(self, values: RequestValues) -> ResponseTemplate | None:
        """Pick a response and advance its scenario. None leaves the answer to the contract."""
        picked = self._among([reply for reply in self._responses if self._is_due(reply)], values)
        picked = picked or self._default
        if picked and (scenario := picked.spec.scenario) and scenario.next:
            self._states[scenario.name] = scenario.next
        return picked

    def _is_due(self, response: ResponseTemplate) -> bool:
        scenario = response.spec.scenario
        if scenario is None or not scenario.state:
            return True
        return self._states.get(scenario.name, FIRST_STATE) == scenario.state

    def _among(self, due: list[ResponseTemplate], values: RequestValues) -> ResponseTemplate | None:
        if not due:
            return None
        if self.strategy == "match":
            return next((reply for reply in due if all(map(values.hold, reply.spec.match))), None)
        if self.strategy == "random":
            return random.choice(due)
        picked = next((reply for reply in self._responses[self._next :] if reply in due), due[0])
        self._next = self._responses.index(picked) + 1
        return picked


def dispatchers(bench: Workbench, plan: Plan, service: Service) -> dict[str, Dispatcher]:
    """A dispatcher for each operation that the mock has files for, by the operation's key."""
    found: dict[str, Dispatcher] = {}
    states: dict[str, str] = {}
    for stub in plans.stubs(bench.project, plan):
        _warn_of_unused_parts(bench, stub)
        for operation in _operations(bench, plan, stub):
            if operation.key in found:
                _warn(bench, stub, "operation", f"An earlier folder answers {operation.key}.")
                continue
            responses = [
                ResponseTemplate(response, operation, service) for response in stub.responses
            ]
            found[operation.key] = Dispatcher(stub.spec, responses, states)
    return found


def _operations(bench: Workbench, plan: Plan, stub: Stub) -> list[Operation]:
    """The operations that a stub names. It may be several, as for a WSDL with two bindings."""
    name = stub.spec.operation.strip()
    listed = bench.catalog.operations(plan.container)
    named = [
        bench.catalog.load(known).operation
        for known in listed
        if name in (known.entry.key, known.entry.name, *known.entry.aliases)
    ]
    if not named:
        hint = near_names(name, (known.entry.key for known in listed))
        _warn(bench, stub, "operation", f"The contract has no '{name}', so this is unused.{hint}")
    return named


def _warn_of_unused_parts(bench: Workbench, stub: Stub) -> None:
    specs = [response.spec for response in stub.responses]
    contenders = [spec for spec in specs if spec.id != stub.spec.default or not spec.is_for_all]
    open_to_all = [spec for spec in contenders[:-1] if spec.is_for_all]
    if stub.spec.dispatch == "script":
        problem = "Scripts are not run, so this operation answers 501. Use 'match'."
    elif stub.spec.dispatch == "match" and open_to_all:
        problem = (
            f"'{open_to_all[0].name}' has no conditions, so no later response is ever given. "
            "Make it the 'default', or give it a higher 'order'."
        )
    elif stub.spec.dispatch != "match" and any(spec.match for spec in specs):
        problem = "The responses have conditions, which only 'dispatch: match' reads."
    else:
        return
    _warn(bench, stub, "dispatch", problem)


def _warn(bench: Workbench, stub: Stub, key: str, problem: str) -> None:
    bench.console.warn(f"{plans.place(bench.project, stub.file, key)}: {problem}")
