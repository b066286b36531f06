"""Plays a recording's replies to a machine, which must rebuild the recording's requests."""

from typing import NamedTuple

from msgspec import structs

from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Machine
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.machine.sources import Fresh
from wirebench_workflows.machine.walk import Move, Walk
from wirebench_workflows.recording import Recording, Step


class Miss(NamedTuple):
    step: int
    """The place of the step at which the machine left the recording."""
    code: str
    message: str
    move: Move | None = None
    """What the machine would have sent instead."""
    path: str | None = None


def replay(machine: Machine, recording: Recording) -> Miss | None:
    return follow(walk_of(machine, recording), recording, 0)


def walk_of(machine: Machine, recording: Recording) -> Walk:
    return Walk(machine, recording.goal, recording.inputs, outdated=recording.outdated)


def follow(walk: Walk, recording: Recording, start: int) -> Miss | None:
    index = start
    try:
        for index in range(start, len(recording.steps) + 1):
            move = walk.next()
            step = recording.steps[index] if index < len(recording.steps) else None
            if move is None and step is None:
                return None
            if move is None or step is None or move.action.ref != step.ref:
                chosen = f"sends {move.action.ref}" if move else "stops"
                recorded = f"sends {step.ref}" if step else "stops"
                return Miss(
                    index,
                    "wrong-step",
                    f"The driver {chosen} where the recording {recorded}.",
                    move,
                )
            if path := _differing(move, step):
                return Miss(
                    index, "wrong-value", f"The driver gets {path} of {step.ref} wrong.", move, path
                )
            sent = structs.replace(move, arguments=step.arguments)
            walk.observe(sent, step.outcome, step.reply, ok=step.ok)
    except UnseenError as error:
        return Miss(index, error.code, error.message)
    return None


def _differing(move: Move, step: Step) -> str | None:
    if move.arguments == step.arguments:
        return None
    built, recorded = (
        {path: value for path, value in values.fields(arguments) if value != {}}
        for arguments in (move.arguments, step.arguments)
    )
    for path in {**recorded, **built}:
        made_up = isinstance(move.action.arguments.get(path), Fresh) and path in recorded
        if not made_up and not values.same(built.get(path), recorded.get(path)):
            return path
    return None
