"""Picks one of an operation's written responses for a request."""

import random

from wirebench_mock.files import OperationFile
from wirebench_mock.responses import Written
from wirebench_mock.values import Values

FIRST_STATE = "Started"


class Dispatcher:
    def __init__(
        self, spec: OperationFile, responses: list[Written], states: dict[str, str]
    ) -> None:
        """`states` holds the state of each scenario, and all operations of a mock share it."""
        self.way = spec.dispatch
        self._responses = responses
        self._default = next((each for each in responses if each.spec.id == spec.default), None)
        if self.way == "match" and self._default and self._default.spec.is_for_all:
            # In its own place, it would take every request from the responses after it.
            self._responses = [each for each in responses if each is not self._default]
        self._states = states
        self._next = 0

    def pick(self, values: Values) -> Written | None:
        """Picking a response moves its scenario on. None leaves the answer to the contract."""
        picked = self._among([each for each in self._responses if self._is_due(each)], values)
        picked = picked or self._default
        if picked and (scenario := picked.spec.scenario) and scenario.next:
            self._states[scenario.name] = scenario.next
        return picked

    def _is_due(self, response: Written) -> bool:
        scenario = response.spec.scenario
        if scenario is None or not scenario.state:
            return True
        return self._states.get(scenario.name, FIRST_STATE) == scenario.state

    def _among(self, due: list[Written], values: Values) -> Written | None:
        if not due:
            return None
        if self.way == "match":
            return next((each for each in due if all(map(values.hold, each.spec.match))), None)
        if self.way == "random":
            return random.choice(due)
        picked = next((each for each in self._responses[self._next :] if each in due), due[0])
        self._next = self._responses.index(picked) + 1
        return picked
