"""The machine that is saved: with preconditions, and without what explains outdated recordings."""

from contextlib import suppress
from typing import Any

from msgspec import structs

from wirebench_core.model.base import Record
from wirebench_workflows.learning.dataflow import LEFT_OUT
from wirebench_workflows.learning.learner import Learned
from wirebench_workflows.learning.preconditions import with_preconditions
from wirebench_workflows.machine.base import Condition
from wirebench_workflows.machine.composed import Formerly, Maybe
from wirebench_workflows.machine.driver import START, Caps, Machine, Rule
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.machine.stored import Outdated


def current_machine(learned: Learned) -> Machine:
    machine: Machine = _current(learned.machine)
    kept = {START, *machine.reachable(START)}
    states = {name: state for name, state in machine.states.items() if name in kept}
    machine = structs.replace(machine, states=states)
    with suppress(UnseenError):  # It cannot follow its own recordings, so a gate has failed.
        with_preconditions(machine, learned.states)
    return machine


def _current(part: Any) -> Any:
    """A part of a machine, with today's sources and rules."""
    match part:
        case Maybe(of=Formerly(now=now)):
            return now
        case Record() if not isinstance(part, Caps):
            return structs.replace(
                part, **{key: _current(field) for key, field in structs.asdict(part).items()}
            )
        case dict():
            return {key: now for key, old in part.items() if (now := _current(old)) != LEFT_OUT}
        case tuple():
            return tuple(_current(each) for each in part if not _is_dated(each))
    return part


def _is_dated(part: object) -> bool:
    """Whether it is a test for the change, or a rule that held only before it."""
    if isinstance(part, Rule):
        return any(_is_dated(test) and False not in test.among for test in part.when)
    return isinstance(part, Condition) and part.value == Outdated()
