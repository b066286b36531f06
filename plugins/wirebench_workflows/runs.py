"""Runs the active driver. If it must stop, the result holds what its caller needs to go on."""

from collections.abc import Callable
from functools import partial
from itertools import takewhile

from msgspec import UNSET, Struct, structs

from wirebench_core.errors import SendError, UsageError, WirebenchError, near_names
from wirebench_core.model.findings import Failure
from wirebench_core.model.shown import MASK
from wirebench_core.model.targets import Command
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import pause
from wirebench_core.toolbox.http import retry_after
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.verbs.narrowing import Narrowing
from wirebench_core.workbench import Workbench
from wirebench_workflows import inputs as run_inputs
from wirebench_workflows import names, pages
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Driver, Machine, wording
from wirebench_workflows.machine.interpreter import Interpreter, PlannedRequest
from wirebench_workflows.machine.memory import DataError, UnseenError
from wirebench_workflows.recorder import OpenRecording, Recorder
from wirebench_workflows.recording import CREDENTIAL, DEFAULT_GOAL, Step
from wirebench_workflows.results import Ran, RunStep
from wirebench_workflows.store import Store, driver_names
from wirebench_workflows.targets.conversation import Answer, Conversation
from wirebench_workflows.verbs import RunInput

_EXISTS = frozenset({"already", "exists", "duplicate", "unique"})
_SHORT_RESULT = 6000
_GROWTH = 1.11
_MAX_PAUSE_SECONDS = 30


class Stop(Struct, frozen=True):
    """Why a run stopped before its goal."""

    code: str
    message: str
    is_drift: bool | None = None
    """Whether the service seems to have changed, and not just its data. None if a send failed."""
    unanswered: PlannedRequest | None = None
    """A request that the service may have acted on, though no reply came."""


def run(bench: Workbench, arguments: RunInput) -> Ran:
    name, wanted, given = arguments.protocol, arguments.goal, arguments.inputs
    store, recorder = Store(bench, name), Recorder.of(bench)
    driver, narrowing = store.driver(), Narrowing(arguments.select, arguments.fields)
    if driver is None:
        hint = near_names(name, driver_names(bench)) or " Record the task, then compile it."
        raise UsageError("workflow-not-compiled", f"'{name}' has no active driver.{hint}")
    machine = driver.machine
    conversation = Conversation(bench, arguments.environment)
    goal, stop_after = _resolve_goal(machine, wanted)
    if goal is None:
        message = f"No recording reached '{wanted}'. The goals are: {', '.join(machine.goals)}."
        return _result(driver, wanted, conversation, Stop("unseen-goal", message), narrowing)
    for state in sorted(machine.leading_to(goal)):
        if (action := machine.states[state].send) and (action.safe or not arguments.dry_run):
            conversation.permit(action.target, action.operation)
    login = recorder.logins.get((name, arguments.environment), {})
    inputs = run_inputs.accepted(bench, name, machine, goal, given, login)
    interpreter = Interpreter(machine, goal, inputs, ends=stop_after)
    recording, held = None, list[PlannedRequest]()

    def may_send(planned: PlannedRequest) -> bool:
        held.extend([planned] if arguments.dry_run and not planned.action.safe else [])
        return not held

    try:
        stop = drive(interpreter, conversation, may_send)
        if not (stop or held) and stop_after and interpreter.state not in stop_after:
            stop = Stop("no-path", f"The run ended without passing '{wanted}'.")
        if stop and conversation.answers and not (bench.single_command or arguments.dry_run):
            recording = recorder.hand_over(name, OpenRecording(conversation, goal, given))
    finally:
        if recording is None:
            conversation.close()
    result = _result(driver, wanted, conversation, stop, narrowing)
    if held:
        unsent = _unanswered(conversation, held[0], "not sent: this is a dry run")
        result = structs.replace(result, reached_goal=False, would_send=unsent)
    if stop:
        if stop.is_drift:
            store.note("drift")
        known = _values(bench, interpreter)
        result = structs.replace(result, state=interpreter.state, values=known, recording=recording)
    own = len(jsontext.dump([result.result or None, result.gathered]))
    if arguments.full:
        return result
    if own > _SHORT_RESULT and not result.reached_goal:
        result, own = structs.replace(result, result=UNSET, gathered=None, truncated=True), 0
    return result.shortened(_SHORT_RESULT + own)


def _result(
    driver: Driver, goal: str, conversation: Conversation, stop: Stop | None, narrowing: Narrowing
) -> Ran:
    answers, notes = conversation.answers, list[str]()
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
        for index, answer in enumerate(answers)
    ]
    # Only the last write can have been refused as in no recording, since that ends a run.
    is_wrong = stop and stop.code in ("unseen-outcome", "unseen-reply")
    wrong_actions = sum(bool(is_wrong) and step.write and not step.ok for step in steps[-1:])
    if stop and stop.unanswered:
        steps.append(_unanswered(conversation, stop.unanswered, "unknown"))

    def response(answer: Answer) -> Json:
        step = answer.step
        return narrowing.apply(step.reply["body"], notes, ok=step.ok, response=answer.xml)

    # Of a request that was polled, the last response counts.
    reads = list(takewhile(lambda answer: pages.is_read(answer.step), reversed(answers)))
    latest = {(read.command, repr(read.step.arguments)): read for read in reversed(reads)}
    gathered: dict[str, list[Json]] = {}
    for read in latest.values() if len(latest) > 1 and not stop else ():
        gathered.setdefault(read.command, []).append(response(read))
    return Ran(
        protocol=driver.name,
        version=driver.version,
        goal=goal,
        commands=[step.command for step in steps],
        model_calls_used=0,
        reached_goal=stop is None,
        wrong_actions=wrong_actions,
        escalated=stop is not None,
        reason=Failure(code=stop.code, message=stop.message) if stop else None,
        result=response(answers[-1]) if answers else UNSET,
        gathered=gathered or None,
        notes=list(dict.fromkeys(notes)),
        steps=steps,
        writes=[structs.replace(step, response=UNSET) for step in steps if step.write],
    )


def _unanswered(conversation: Conversation, planned: PlannedRequest, outcome: str) -> RunStep:
    return RunStep(
        step=len(conversation.answers),
        command=planned.action.ref,
        arguments=conversation.bench.masker().value(planned.arguments),
        outcome=outcome,
        ok=False,
        write=not planned.action.safe,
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
    interpreter: Interpreter, conversation: Conversation, may_send: Callable[[PlannedRequest], bool]
) -> Stop | None:
    """Send what a machine asks for. Returns None at its goal or if `may_send` declines a request.

    An error is raised if nothing can have been sent yet, and becomes a `Stop` after that.
    """
    planned, rehearsed = None, set[str]()
    try:
        while planned := interpreter.next():
            action = planned.action
            if planned.state not in rehearsed and not (rehearsed and action.safe):
                rehearsed.add(planned.state)
                interpreter.rehearse(planned)
            if not may_send(planned):
                break
            _refuse_masks(planned)
            if planned.repeat:
                _pause(interpreter, planned, conversation.answers[-1].step)
            policy = partial(pages.policy, interpreter.machine, planned.state, action)
            command = Command(action.operation, planned.arguments)
            step = conversation.send(action.target, command, policy).step
            interpreter.observe(planned, step.outcome, step.reply, ok=step.ok)
            if step.ok and planned.state in interpreter.ends:
                break
    except UnseenError as error:
        steps = [answer.step for answer in conversation.answers]
        return Stop(error.code, error.message, _is_drift(error, steps))
    except WirebenchError as error:
        delivered = isinstance(error, SendError) and error.delivered
        if not delivered and not conversation.answers:
            raise
        return Stop(error.code, error.message, None, planned if delivered else None)
    return None


def _is_drift(error: UnseenError, steps: list[Step]) -> bool:
    """Whether a stop shows a changed service. What exists, or no longer does, is only its data."""
    if isinstance(error, DataError) or not steps:
        return False
    last, has_written = steps[-1], any(step.ok and not step.safe for step in steps)
    if not last.ok:
        is_gone = last.outcome[:3] in ("404", "410") and isinstance(last.reply["body"], dict)
        return not (
            wording(last.reply) & _EXISTS or (is_gone and last.arguments and not has_written)
        )
    return has_written or error.code != "unseen-branch"


def _refuse_masks(planned: PlannedRequest) -> None:
    text = jsontext.dump(planned.arguments)
    if MASK in text or CREDENTIAL.search(text):
        raise UnseenError(
            "missing-value", f"{planned.action.ref} needs a credential that is masked."
        )


def _pause(interpreter: Interpreter, planned: PlannedRequest, last: Step) -> None:
    asked = retry_after(str(values.at(last.reply, "/headers/retry-after"))) or 0
    if asked > _MAX_PAUSE_SECONDS:
        raise UnseenError("cap-reached", f"The service asks for a wait of {asked:.0f} seconds.")
    grown = interpreter.machine.caps.pause_ms / 1000 * _GROWTH ** min(planned.repeat - 1, 100)
    pause(max(asked, min(grown, _MAX_PAUSE_SECONDS)))
