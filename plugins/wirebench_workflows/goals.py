"""What a run is asked to reach: a recorded goal, an alias of one, or a state on the way."""

from typing import NamedTuple

from wirebench_workflows import names
from wirebench_workflows.machine.driver import Machine
from wirebench_workflows.recording import DEFAULT_GOAL


class Aim(NamedTuple):
    goal: str
    stop_after: frozenset[str] = frozenset()
    """States whose success ends the run before the goal."""


def aim_of(machine: Machine, wanted: str) -> Aim | None:
    """None if no recording reached it, or if it could mean several things."""
    if wanted in machine.goals:
        return Aim(wanted)
    sending = {name: state.send for name, state in machine.states.items() if state.send}
    states = {wanted} & sending.keys() or {
        name for name, action in sending.items() if _did(action.operation, wanted)
    }
    if len(machine.goals) == 1:
        (only,) = machine.goals
        submits = wanted == "submitted" and (states or only == DEFAULT_GOAL)
        if submits or wanted in (DEFAULT_GOAL, "terminal"):
            return Aim(only)
    goals = [goal for goal in machine.goals if states & machine.leading_to(goal)]
    if not goals or len({sending[name].step for name in states}) > 1:
        return None
    return Aim(goals[0], frozenset(states))


def _did(operation: str, participle: str) -> bool:
    """Whether `validated` is what `VALIDATE` or `POST /orders/{id}/validate` has done."""
    words = names.words(operation.rpartition("/")[2])
    return any(participle in (f"{word}d", f"{word}ed", f"{word}{word[-1]}ed") for word in words)
