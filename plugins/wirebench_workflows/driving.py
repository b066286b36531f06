"""Sends what a machine asks for, until it reaches its goal or meets something unseen."""

from collections.abc import Callable

from msgspec import Struct

from wirebench_core.errors import SendError, WirebenchError
from wirebench_core.model.findings import Failure
from wirebench_core.model.shown import MASK
from wirebench_core.model.targets import Command
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import pause
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.machine.walk import Move, Walk
from wirebench_workflows.recording import CREDENTIAL, Step
from wirebench_workflows.targets.conversation import Conversation

DRIFT = frozenset({"unseen-outcome", "unseen-reply", "unseen-branch", "missing-value"})
"""Reasons to stop which suggest that the service has changed."""

_GROWTH = 1.11
_LONGEST_PAUSE_SECONDS = 30


class Stop(Struct, frozen=True):
    reason: Failure
    unanswered: Move | None = None
    """A request that the service may have acted on, though no reply came."""


def drive(
    walk: Walk,
    conversation: Conversation,
    *,
    before: Callable[[Move], bool] = lambda move: True,
    enough: Callable[[Move, Step], bool] = lambda move, step: False,
) -> Stop | None:
    """None if it came to its end. `before` may decline a move, and `enough` end the run after one.

    An error before anything can have been sent is raised; any later one is a `Stop`.
    """
    move = None
    try:
        while (move := walk.next()) and before(move):
            _refuse_masks(move)
            if move.repeat:
                _pause(walk, move, conversation.answers[-1].step)
            action = move.action
            step = conversation.send(action.target, Command(action.operation, move.arguments)).step
            walk.observe(move, step.outcome, step.reply, ok=step.ok)
            if enough(move, step):
                break
    except UnseenError as error:
        return Stop(Failure(code=error.code, message=error.message))
    except WirebenchError as error:
        delivered = isinstance(error, SendError) and error.delivered
        if not delivered and not conversation.answers:
            raise
        return Stop(Failure(code=error.code, message=error.message), move if delivered else None)
    return None


def _refuse_masks(move: Move) -> None:
    text = jsontext.dump(move.arguments)
    if MASK in text or CREDENTIAL.search(text):
        raise UnseenError("missing-value", f"{move.action.ref} needs a credential that is masked.")


def _pause(walk: Walk, move: Move, last: Step) -> None:
    asked = values.number_of(values.at(last.reply, "/headers/retry-after")) or 0
    if asked > _LONGEST_PAUSE_SECONDS:
        raise UnseenError("cap-reached", f"The service asks for a wait of {asked} seconds.")
    grown = walk.machine.caps.pause_ms / 1000 * _GROWTH ** min(move.repeat - 1, 100)
    pause(max(float(asked), min(grown, _LONGEST_PAUSE_SECONDS)))
