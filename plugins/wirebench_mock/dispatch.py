"""Ties a mock's operation files to its contract, and picks a written response for a request."""

import random
from collections.abc import Iterable

from wirebench_core.errors import near_names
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
        self._recorded = {mark for reply in responses for mark in reply.spec.recorded_for}
        self._next: dict[str, int] = {}
        """Where the sequence goes on: for each recorded request, and under "" for any other."""

    def pick(
        self, values: RequestValues, status: int | None, fingerprints: Iterable[str]
    ) -> ResponseTemplate | None:
        """Pick a response and advance its scenario. None leaves the answer to the contract."""
        due = (reply for reply in self._responses if self._is_due(reply))
        fitting = [one for one in due if status in (None, one.spec.status)]
        known = [mark for mark in fingerprints if mark in self._recorded] if self._recorded else []
        picked = self._among(fitting, values, known[-1] if known else "")
        if not picked and self._default and status in (None, self._default.spec.status):
            picked = self._default
        if picked and (scenario := picked.spec.scenario) and scenario.next:
            self._states[scenario.name] = scenario.next
        return picked

    def _is_due(self, response: ResponseTemplate) -> bool:
        scenario = response.spec.scenario
        if scenario is None or not scenario.state:
            return True
        return self._states.get(scenario.name, FIRST_STATE) == scenario.state

    def _among(
        self, due: list[ResponseTemplate], values: RequestValues, mark: str
    ) -> ResponseTemplate | None:
        if not due:
            return None
        if self.strategy == "match":
            return next((reply for reply in due if all(map(values.hold, reply.spec.match))), None)
        if self.strategy == "random":
            return random.choice(due)
        due = [reply for reply in due if mark in reply.spec.recorded_for] or due
        later = self._responses[self._next.get(mark, 0) :]
        picked = next((reply for reply in later if reply in due), due[0])
        self._next[mark] = self._responses.index(picked) + 1
        return picked


def dispatchers(
    bench: Workbench, plan: Plan, stubs: list[Stub], service: Service, states: dict[str, str]
) -> dict[str, Dispatcher]:
    """A dispatcher for each operation that the mock has files for, by the operation's key."""
    found: dict[str, Dispatcher] = {}
    keys = {stub.spec.operation.strip() for stub in stubs}
    for stub in stubs:
        _warn_of_unused_parts(bench, stub)
        name, operations = stub.spec.operation.strip(), plans.operations(bench, plan, stub)
        if not operations:
            listed = bench.catalog.operations(plan.container)
            hint = near_names(name, (known.entry.key for known in listed))
            problem = f"The contract has no '{name}', so this is unused.{hint}"
            _warn(bench, stub, "operation", problem)
        for operation in operations:
            if len(operations) > 1 and operation.key in keys - {name}:
                continue  # Another folder is for this binding alone.
            if operation.key in found:
                _warn(bench, stub, "operation", f"An earlier folder answers {operation.key}.")
                continue
            responses = [
                ResponseTemplate(response, operation, service) for response in stub.responses
            ]
            found[operation.key] = Dispatcher(stub.spec, responses, states)
    return found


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
