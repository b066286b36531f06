"""Follows a machine one request at a time. Runs, probes and the gates' replays all use it."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress

from msgspec import Struct, structs

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows import names
from wirebench_workflows.machine import values
from wirebench_workflows.machine.base import BaseSource, is_taken, situation
from wirebench_workflows.machine.composed import Each, Else, If, Pick, build
from wirebench_workflows.machine.computed import Call, Cut
from wirebench_workflows.machine.driver import (
    MAX_ROUNDS,
    START,
    TAKEN,
    Action,
    Machine,
    Outcome,
    Rule,
)
from wirebench_workflows.machine.memory import DataError, Memory, NotYetKnownError, UnseenError
from wirebench_workflows.machine.stored import Fresh, StepField
from wirebench_workflows.machine.values import ABSENT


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
        self,
        machine: Machine,
        goal: str,
        inputs: JsonObject,
        *,
        outdated: bool = False,
        ends: Collection[str] = (),
    ) -> None:
        self.machine = machine
        self.memory = Memory(goal=goal, inputs=inputs, loops=machine.loops, outdated=outdated)
        self.state = START
        self.ends = ends
        """States after which the caller stops, before the goal."""
        self._outcome = machine.states[START].outcomes[TAKEN]
        self._leading_to_goal = machine.leading_to(goal)
        self._visits: Counter[str] = Counter()
        self._max_visits = machine.caps.visits + sum(1 for _ in values.nodes(inputs))
        self._sent: dict[Hashable, tuple[int, bool]] = {}
        self._polled: set[Hashable] = set()
        """The requests whose count starts again at the next new write, as the task has moved on."""

    def resume(self, state: str, outcome: Outcome, memory: Memory) -> None:
        """Go on from another point of the same task."""
        self.state, self._outcome, self.memory = state, outcome, memory

    def next(self) -> PlannedRequest | None:
        """The request to send next; None once the goal is reached."""
        while name := next(self._rules(self.state, self._outcome, self.memory)).go:
            state, memory = self.machine.states[name], self._enter(name, self.memory, self._visits)
            if state.send:
                return self._plan(name, state.send)
            self.resume(name, state.outcomes.get(TAKEN, Outcome()), memory)
        return None

    def observe(
        self, planned: PlannedRequest, outcome: str, reply: JsonObject, *, ok: bool
    ) -> None:
        """Take in the reply to a request, and check it against the recorded ones."""
        self.state = planned.state
        self.memory = self.memory.after(planned.action.step, planned.arguments, reply, ok=ok)
        self._sent[planned.key] = (planned.repeat + 1, ok)
        if ok and (planned.action.safe or planned.action.repeats):
            self._polled.add(planned.key)
        while ok and self._polled and planned.key not in self._polled:
            del self._sent[self._polled.pop()]
        known = self.machine.states[planned.state].outcomes
        if outcome not in known:
            is_there_now = ok and all(key.startswith("404") for key in known)
            raise (DataError if is_there_now else UnseenError)(
                "unseen-outcome",
                f"{planned.action.ref} answered '{outcome}', and the recordings show only "
                f"{', '.join(map(repr, known))} here. It said: {values.shown(reply['body'], 300)}",
            )
        self._outcome = known[outcome]
        expect = self._outcome.expect
        shape, state = expect.difference(reply), expect.new_data(planned.arguments, reply)
        if shape or state:
            kind = DataError if planned.action.safe and not shape else UnseenError
            raise kind(
                "unseen-reply", f"The reply of {planned.action.ref} is new: {shape or state}."
            )

    def rehearse(self, planned: PlannedRequest) -> None:
        """Walk on from a request without sending it, and raise if every way would stop.

        What depends on a reply that is still to come is taken to go well.
        """
        pending = [(planned.state, self.memory, self._visits - Counter([planned.state]))]
        stops: list[UnseenError] = []
        seen: set[Hashable] = set()
        while pending:
            name, memory, visits = pending.pop()
            state = self.machine.states[name]
            try:
                memory = self._rehearsed(name, memory, visits)
                if name in self.ends or len(seen) > MAX_ROUNDS:
                    return
                if (key := (name, memory.positions, memory.awaited)) in seen:
                    continue
                seen.add(key)
            except UnseenError as error:
                stops.append(error)
                continue
            for outcome in state.outcomes.values():
                try:
                    for rule in self._rules(name, outcome, memory):
                        if rule.go is None:
                            return
                        pending.append((rule.go, memory, visits.copy()))
                except UnseenError as error:
                    stops.append(error)
        if stops:
            raise stops[0]

    def _rehearsed(self, name: str, memory: Memory, visits: Counter[str]) -> Memory:
        """What is known after a state, if no request is sent."""
        state = self.machine.states[name]
        with suppress(NotYetKnownError):
            memory = self._enter(name, memory, visits)
            if state.send is None:
                return memory
        if action := state.send:
            for path in action.arguments:
                with suppress(NotYetKnownError):
                    _arguments(action, [path], memory)
            _check(action, memory)
        passed = state.send.step if state.send else str(state.take)
        return structs.replace(memory, awaited=memory.awaited | {passed})

    def _rules(self, state: str, outcome: Outcome, memory: Memory) -> Iterator[Rule]:
        """The rule to follow. In a rehearsal, first those that a reply to come may select."""
        for rule in outcome.next:
            known: list[bool] = []
            for test in rule.when:
                with suppress(NotYetKnownError):
                    known.append(all(known) and test.holds(memory))
            if not all(known):
                continue
            if len(known) == len(rule.when):
                yield self._allowed(state, rule, memory)
                return
            with suppress(UnseenError):
                yield self._allowed(state, rule, memory)
        with suppress(NotYetKnownError):
            found = situation((test for rule in outcome.next for test in rule.when), memory)
            raise UnseenError("unseen-branch", f"No recording shows what to do where {found}.")

    def _allowed(self, state: str, rule: Rule, memory: Memory) -> Rule:
        if rule.goal != memory.goal and rule.go not in self._leading_to_goal:
            raise DataError(
                "no-path", f"What follows '{state}' here does not lead to '{memory.goal}'."
            )
        if skipped := [
            step for step in rule.after if step not in {*memory.requests, *memory.awaited}
        ]:
            raise DataError(
                "required-step",
                f"There is nothing to send {skipped[0]} for, and every recording sends it.",
            )
        return rule

    def _enter(self, name: str, memory: Memory, visits: Counter[str]) -> Memory:
        """Count a visit to a state, and take the next item if it is a loop's."""
        visits[name] += 1
        if visits[name] > self._max_visits:
            raise UnseenError("cap-reached", f"'{name}' comes more than {self._max_visits} times.")
        if (loop := self.machine.states[name].take) is None:
            return memory
        cursor = self.machine.loops[loop].upcoming(loop, memory)
        if cursor is None:
            raise UnseenError("unseen-branch", f"The loop '{loop}' has no item left.")
        return memory.moved(loop, cursor)

    def _plan(self, name: str, action: Action) -> PlannedRequest:
        arguments = _arguments(action, action.arguments, self.memory)
        _check(action, self.memory)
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


def _arguments(action: Action, paths: Collection[str], memory: Memory) -> JsonObject:
    arguments, missing = build({path: action.arguments[path] for path in paths}, memory)
    if missing:
        kind, cause = _cause(action.arguments[missing[0]], memory)
        needed = names.last_name(missing[0])
        raise kind("missing-value", f"{cause}, so {action.ref} has no '{needed}' to send.")
    return arguments


def _check(action: Action, memory: Memory) -> None:
    for test in action.requires:
        with suppress(NotYetKnownError):
            if not test.holds(memory):
                found = situation([test], memory)
                raise DataError("unseen-item", f"No recording sends {action.ref} where {found}.")


def _cause(source: BaseSource, memory: Memory) -> tuple[type[UnseenError], str]:
    """Why a source has no value, in the task's own terms."""
    if isinstance(source, Each) and isinstance(items := source.of.read(memory), list):
        held = (memory.holding(item) for item in items)
        return _cause(source.make, next(each for each in held if source.make.read(each) is ABSENT))
    if isinstance(source, If):
        is_first = is_taken(source.take, source.skip, memory)
        return _cause(source.of if is_first else source.otherwise, memory)
    if not isinstance(source, Else):
        for inner in (inner for inner in source.inner() if inner.read(memory) is ABSENT):
            return _cause(inner, memory)
    pick = source.of if isinstance(source, Else) else source
    if isinstance(pick, Pick) and pick.equals and isinstance(pick.of, StepField):
        thing, count = names.thing(pick.of.step, pick.of.path), len(pick.matches(memory))
        key = f"the {names.last_name(str(pick.by))} {values.shown(pick.equals.read(memory))}"
        return DataError, f"{'More than one' if count else 'No'} {thing} has {key}"
    if isinstance(pick, Pick) and len(pick.matches(memory)) > 1:
        raise DataError("unseen-item", f"No recording shows which of several rows is {pick}.")
    if isinstance(source, Cut | Call):
        text = values.shown(source.of.read(memory))
        if isinstance(source, Call):
            raise DataError("unseen-item", f"No recording shows what {source} is for {text}.")
        return UnseenError, f"No recording shows which part of {text} to take"
    is_row = isinstance(source, Pick) or re.search(r"\.-?[0-9]+\b", str(source))
    return DataError if is_row else UnseenError, f"There is no {source}"


def request_key(action: Action, arguments: JsonObject, memory: Memory) -> Hashable:
    """What a request and its retries share: the loops' positions, and all but fresh arguments."""
    stable = [
        values.or_null(values.at(arguments, path))
        for path, source in action.arguments.items()
        if not isinstance(source, Fresh)
    ]
    return jsontext.encode(stable), memory.positions
