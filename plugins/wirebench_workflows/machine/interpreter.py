"""Follows a machine one request at a time. Runs, probes and the gates' replays all use it."""

from collections import Counter
from collections.abc import Hashable

from msgspec import Struct

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import (
    START,
    TAKEN,
    Action,
    Machine,
    Outcome,
    Rule,
    all_hold,
)
from wirebench_workflows.machine.memory import Memory, UnseenError
from wirebench_workflows.machine.sources import Fresh, build


class PlannedRequest(Struct, frozen=True):
    """The request to send next."""

    state: str
    action: Action
    arguments: JsonObject
    repeat: int
    """How often this very request has been sent already."""
    key: Hashable


class Interpreter:
    """Follows a machine: call `next`, send that request, and give its reply to `observe`.

    Both raise `UnseenError` where the recordings do not show what to do.
    """

    def __init__(
        self, machine: Machine, goal: str, inputs: JsonObject, *, outdated: bool = False
    ) -> None:
        self.machine = machine
        self.memory = Memory(goal=goal, inputs=inputs, loops=machine.loops, outdated=outdated)
        self.state = START
        self._outcome = machine.states[START].outcomes[TAKEN]
        self._leading_to_goal = machine.leading_to(goal)
        self._visits: Counter[str] = Counter()
        self._max_visits = machine.caps.visits + sum(1 for _ in values.nodes(inputs))
        self._sent: dict[Hashable, tuple[int, bool]] = {}

    def resume(self, state: str, outcome: Outcome, memory: Memory) -> None:
        """Go on from another point of the same task."""
        self.state, self._outcome, self.memory = state, outcome, memory

    def next(self) -> PlannedRequest | None:
        """The request to send next; None once the goal is reached."""
        while (name := self._rule().go) is not None:
            state = self.machine.states[name]
            self._visits[name] += 1
            if self._visits[name] > self._max_visits:
                raise UnseenError(
                    "cap-reached", f"'{name}' has been reached {self._max_visits} times."
                )
            if state.send:
                return self._plan(name, state.send)
            memory = self._take_item(state.take) if state.take else self.memory
            self.resume(name, state.outcomes.get(TAKEN, Outcome()), memory)
        return None

    def observe(
        self, planned: PlannedRequest, outcome: str, reply: JsonObject, *, ok: bool
    ) -> None:
        """Take in the reply to a request, and check it against the recorded ones."""
        self.state = planned.state
        self.memory = self.memory.after(planned.action.step, planned.arguments, reply, ok=ok)
        self._sent[planned.key] = (planned.repeat + 1, ok)
        known = self.machine.states[planned.state].outcomes
        if outcome not in known:
            raise UnseenError(
                "unseen-outcome",
                f"{planned.action.ref} answered '{outcome}', and the recordings show only "
                f"{', '.join(map(repr, known))} here.",
            )
        self._outcome = known[outcome]
        if difference := self._outcome.expect.difference(reply):
            raise UnseenError(
                "unseen-reply", f"The reply of {planned.action.ref} is new: {difference}."
            )

    def _rule(self) -> Rule:
        memory = self.memory
        rule = next((rule for rule in self._outcome.next if all_hold(rule.when, memory)), None)
        if rule is None:
            raise UnseenError(
                "unseen-branch",
                f"No recording shows what follows '{self.state}' here.{self._situation()}",
            )
        if rule.goal != memory.goal and rule.go not in self._leading_to_goal:
            raise UnseenError(
                "no-path", f"What follows '{self.state}' here does not lead to '{memory.goal}'."
            )
        if skipped := [step for step in rule.after if step not in memory.requests]:
            raise UnseenError(
                "required-step",
                f"Going on from '{self.state}' would skip {skipped[0]}, which every recording has.",
            )
        return rule

    def _situation(self) -> str:
        """The values that the state's conditions looked at, for an error message."""
        seen = {}
        for condition in (test for rule in self._outcome.next for test in rule.when):
            seen[jsontext.dump(condition.value)] = values.or_null(condition.value.read(self.memory))
        return "".join(f" {source} is {jsontext.dump(value)}." for source, value in seen.items())

    def _take_item(self, loop: str) -> Memory:
        cursor = self.machine.loops[loop].upcoming(loop, self.memory)
        if cursor is None:
            raise UnseenError("unseen-branch", f"The loop '{loop}' has no item left.")
        return self.memory.moved(loop, cursor)

    def _plan(self, name: str, action: Action) -> PlannedRequest:
        arguments, missing = build(action.arguments, self.memory)
        if missing:
            source = jsontext.dump(action.arguments[missing[0]])
            raise UnseenError(
                "missing-value", f"{action.ref} needs {missing[0]}, and {source} has no value."
            )
        key = request_key(action, arguments, self.memory)
        repeat, succeeded = self._sent.get((name, key), (0, False))
        if succeeded and not (action.safe or action.repeats):
            raise UnseenError(
                "repeated-write", f"{action.ref} has succeeded, and no recording sends it twice."
            )
        caps = self.machine.caps
        if repeat >= (caps.polls if succeeded or action.safe else caps.retries):
            raise UnseenError(
                "cap-reached", f"{action.ref} has been sent {repeat} times with no way forward."
            )
        return PlannedRequest(name, action, arguments, repeat, (name, key))


def request_key(action: Action, arguments: JsonObject, memory: Memory) -> Hashable:
    """What a request and its retries share: the loops' positions, and all but fresh arguments."""
    stable = [
        values.or_null(values.at(arguments, path))
        for path, source in action.arguments.items()
        if not isinstance(source, Fresh)
    ]
    return jsontext.encode(stable), memory.positions
