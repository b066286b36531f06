"""Runs the active driver. If it must stop, the result holds what its caller needs to go on."""

from collections.abc import Callable

from msgspec import UNSET, Struct, structs

from wirebench_core.errors import SendError, UsageError, WirebenchError, near_names
from wirebench_core.model.findings import Failure
from wirebench_core.model.shown import MASK
from wirebench_core.model.targets import Command
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import pause
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows import inputs as run_inputs
from wirebench_workflows import names
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Driver, Machine
from wirebench_workflows.machine.interpreter import Interpreter, PlannedRequest
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.recorder import OpenRecording, Recorder
from wirebench_workflows.recording import CREDENTIAL, DEFAULT_GOAL, Step
from wirebench_workflows.results import Ran, RunStep
from wirebench_workflows.store import Store, driver_names
from wirebench_workflows.targets.conversation import Conversation
from wirebench_workflows.verbs import RunInput

DRIFT = frozenset({"unseen-outcome", "unseen-reply", "unseen-branch", "missing-value"})
"""Reasons to stop which suggest that the service has changed."""

_GROWTH = 1.11
_MAX_PAUSE_SECONDS = 30


class Stop(Struct, frozen=True):
    """Why a run stopped before its goal."""

    code: str
    message: str
    unanswered: PlannedRequest | None = None
    """A request that the service may have acted on, though no reply came."""


def run(bench: Workbench, arguments: RunInput) -> Ran:
    name, wanted, given = arguments.protocol, arguments.goal, arguments.inputs
    store, recorder = Store(bench, name), Recorder.of(bench)
    driver = store.driver()
    if driver is None:
        hint = near_names(name, driver_names(bench)) or " Record the task, then compile it."
        raise UsageError("workflow-not-compiled", f"'{name}' has no active driver.{hint}")
    machine = driver.machine
    conversation = Conversation(bench, arguments.environment)
    goal, stop_after = _resolve_goal(machine, wanted)
    if goal is None:
        message = f"No recording reached '{wanted}'. The goals are: {', '.join(machine.goals)}."
        return _result(driver, wanted, conversation, Stop("unseen-goal", message))
    for state in sorted(machine.leading_to(goal)):
        if action := machine.states[state].send:
            conversation.permit(action.target, action.operation)
    login = recorder.logins.get((name, arguments.environment), {})
    inputs = run_inputs.accepted(bench, name, machine, goal, given, login)
    interpreter = Interpreter(machine, goal, inputs)
    recording = None
    try:
        stop = drive(
            interpreter,
            conversation,
            enough=lambda planned, step: step.ok and planned.state in stop_after,
        )
        if stop is None and stop_after and interpreter.state not in stop_after:
            stop = Stop("no-path", f"The run ended without passing '{wanted}'.")
        if stop and conversation.answers and not bench.single_command:
            recording = recorder.hand_over(name, OpenRecording(conversation, goal, given))
    finally:
        if recording is None:
            conversation.close()
    result = _result(driver, wanted, conversation, stop)
    if stop:
        if stop.code in DRIFT:
            store.note("drift")
        known = _values(bench, interpreter)
        result = structs.replace(result, state=interpreter.state, values=known, recording=recording)
    return result


def _result(driver: Driver, goal: str, conversation: Conversation, stop: Stop | None) -> Ran:
    steps = [
        RunStep(
            step=index,
            command=answer.command,
            arguments=answer.shown_arguments,
            outcome=answer.step.outcome,
            ok=answer.step.ok,
            write=not answer.step.safe,
            response=answer.step.reply["body"] if stop else UNSET,
            history_id=answer.history_id,
        )
        for index, answer in enumerate(conversation.answers)
    ]
    if stop and (planned := stop.unanswered):
        steps.append(
            RunStep(
                step=len(steps),
                command=planned.action.ref,
                arguments=conversation.bench.masker().value(planned.arguments),
                outcome="unknown",
                ok=False,
                write=not planned.action.safe,
            )
        )
    return Ran(
        protocol=driver.name,
        version=driver.version,
        goal=goal,
        commands=[step.command for step in steps],
        model_calls_used=0,
        reached_goal=stop is None,
        wrong_actions=0,
        escalated=stop is not None,
        reason=Failure(code=stop.code, message=stop.message) if stop else None,
        result=conversation.answers[-1].step.reply["body"] if conversation.answers else UNSET,
        steps=steps,
        writes=[structs.replace(step, response=UNSET) for step in steps if step.write],
    )


def _values(bench: Workbench, interpreter: Interpreter) -> JsonObject:
    memory, masker = interpreter.memory, bench.masker()
    loops = {
        name: {
            "item": cursor.items[cursor.position],
            "remaining": cursor.items[cursor.position + 1 :],
        }
        for name, cursor in memory.cursors.items()
    }
    return {
        "inputs": masker.value(memory.inputs),
        "replies": {step: replies[-1] for step, replies in memory.replies.items()},
        "loops": masker.value(loops),
    }


def _resolve_goal(machine: Machine, wanted: str) -> tuple[str | None, set[str]]:
    """The recorded goal to run toward, and the states to stop after if `wanted` is on the way.

    The goal is None if `wanted` is unknown or ambiguous.
    """
    if wanted in machine.goals:
        return wanted, set()
    sending = {name: state.send for name, state in machine.states.items() if state.send}
    states = {wanted} & sending.keys() or {
        name for name, action in sending.items() if _is_past_tense(action.operation, wanted)
    }
    if len(machine.goals) == 1:
        (only,) = machine.goals
        submits = wanted == "submitted" and (states or only == DEFAULT_GOAL)
        if submits or wanted in (DEFAULT_GOAL, "terminal"):
            return only, set()
    goals = [goal for goal in machine.goals if states & machine.leading_to(goal)]
    is_clear = goals and len({sending[name].step for name in states}) == 1
    return goals[0] if is_clear else None, states


def _is_past_tense(operation: str, participle: str) -> bool:
    """Whether a word is an operation's past tense, as `validated` is of `POST /{id}/validate`."""
    words = names.words(operation.rpartition("/")[2])
    return any(participle in (f"{word}d", f"{word}ed", f"{word}{word[-1]}ed") for word in words)


def drive(
    interpreter: Interpreter,
    conversation: Conversation,
    *,
    before: Callable[[PlannedRequest], bool] = lambda planned: True,
    enough: Callable[[PlannedRequest, Step], bool] = lambda planned, step: False,
) -> Stop | None:
    """Send what a machine asks for. Returns None at its goal, or else why it stopped.

    `before` may decline a request, and `enough` may end the run after one. An error is raised if
    nothing can have been sent yet, and becomes a `Stop` after that.
    """
    planned = None
    try:
        while (planned := interpreter.next()) and before(planned):
            _refuse_masks(planned)
            if planned.repeat:
                _pause(interpreter, planned, conversation.answers[-1].step)
            action = planned.action
            command = Command(action.operation, planned.arguments)
            step = conversation.send(action.target, command).step
            interpreter.observe(planned, step.outcome, step.reply, ok=step.ok)
            if enough(planned, step):
                break
    except UnseenError as error:
        return Stop(error.code, error.message)
    except WirebenchError as error:
        delivered = isinstance(error, SendError) and error.delivered
        if not delivered and not conversation.answers:
            raise
        return Stop(error.code, error.message, planned if delivered else None)
    return None


def _refuse_masks(planned: PlannedRequest) -> None:
    text = jsontext.dump(planned.arguments)
    if MASK in text or CREDENTIAL.search(text):
        raise UnseenError(
            "missing-value", f"{planned.action.ref} needs a credential that is masked."
        )


def _pause(interpreter: Interpreter, planned: PlannedRequest, last: Step) -> None:
    asked = values.number_of(values.at(last.reply, "/headers/retry-after")) or 0
    if asked > _MAX_PAUSE_SECONDS:
        raise UnseenError("cap-reached", f"The service asks for a wait of {asked} seconds.")
    grown = interpreter.machine.caps.pause_ms / 1000 * _GROWTH ** min(planned.repeat - 1, 100)
    pause(max(float(asked), min(grown, _MAX_PAUSE_SECONDS)))
