"""Runs the active driver. If it must stop, the result holds what its caller needs to go on."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import takewhile

from msgspec import UNSET, Struct, structs

from wirebench_core.errors import SendError, WirebenchError
from wirebench_core.model.findings import Failure
from wirebench_core.model.shown import MASK
from wirebench_core.model.targets import Command
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import pause
from wirebench_core.toolbox.http import retry_after
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.verbs.narrowing import Narrowing
from wirebench_core.workbench import Workbench
from wirebench_workflows import names, pages
from wirebench_workflows.inputs import accepted
from wirebench_workflows.machine.driver import Action, Driver, Machine, wording
from wirebench_workflows.machine.interpreter import Interpreter, PlannedRequest
from wirebench_workflows.machine.memory import DataError, UnseenError
from wirebench_workflows.machine.stored import StepReply
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.recording import CREDENTIAL, DEFAULT_GOAL, Step
from wirebench_workflows.results import Ran, RunStep
from wirebench_workflows.store import Store
from wirebench_workflows.targets.conversation import Answer, Conversation
from wirebench_workflows.verbs import RunInput

_EXISTS = frozenset({"already", "exists", "duplicate", "unique"})
_GROWTH = 1.11
_MAX_PAUSE_SECONDS = 30


class Ending(Struct, frozen=True):
    """How a machine came to rest. At its goal, no field is set."""

    reason: WirebenchError | None = None
    is_drift: bool | None = None
    """Whether the service seems to have changed, and not just its data. None if a send failed."""
    pending: PlannedRequest | None = None
    """With a reason, a request that got no reply. With none, the one that was held back."""


def run(bench: Workbench, arguments: RunInput) -> Ran:
    store, is_dry = Store(bench, arguments.protocol), arguments.dry_run
    driver, conversation = store.active(), Conversation(bench, arguments.environment)
    machine, narrowing = driver.machine, Narrowing(arguments.select, arguments.fields)
    report = partial(_result, driver, arguments.goal, conversation, narrowing)
    try:
        goal, ends = _resolve_goal(machine, arguments.goal)
    except UnseenError as error:
        return report(Ending(error))
    for state in sorted(machine.leading_to(goal)):
        if (action := machine.states[state].send) and (action.safe or not is_dry):
            conversation.permit(action.target, action.operation)
    interpreter = Interpreter(machine, goal, accepted(bench, arguments, machine, goal), ends=ends)
    conversation.goal, conversation.inputs, recording = goal, arguments.inputs, None

    def holds_back(action: Action) -> bool:
        return is_dry and not (action.safe and conversation.permit(action.target, action.operation))

    try:
        ending = drive(interpreter, conversation, holds_back)
        if ending.reason and conversation.answers and not (bench.single_command or is_dry):
            recording = Recorder.of(bench).hand_over(store.name, conversation)
    finally:
        if recording is None:
            conversation.close()
    if ending.is_drift:
        store.note("drift")
    result = report(ending)
    if ending.reason:
        known = _values(bench, interpreter)
        result = structs.replace(result, state=interpreter.state, values=known, recording=recording)
    return result if arguments.full else result.brief()


def _result(
    driver: Driver, goal: str, conversation: Conversation, narrowing: Narrowing, ending: Ending
) -> Ran:
    answers, reason, notes = conversation.answers, ending.reason, list[str]()
    steps = [
        RunStep(
            step=index,
            command=answer.command,
            arguments=answer.shown_arguments,
            outcome=answer.step.outcome,
            ok=answer.step.ok,
            write=not answer.step.safe,
            response=answer.step.reply["body"] if reason else UNSET,
            history_id=answer.history_id,
        )
        for index, answer in enumerate(answers)
    ]
    # Only the last write can have been refused as in no recording, since that ends a run.
    is_new = reason is not None and reason.code in ("unseen-outcome", "unseen-reply")
    wrong_actions = sum(is_new and step.write and not step.ok for step in steps[-1:])
    if pending := ending.pending:
        shown = RunStep(
            step=len(answers),
            command=pending.action.ref,
            arguments=conversation.bench.masker().value(pending.arguments),
            outcome="unknown" if reason else "not sent: this is a dry run",
            ok=False,
            write=not (reason and pending.action.safe),
        )
        steps += [shown] if reason else []
    gathered: dict[str, list[Json]] = {}
    for read in () if reason else _findings(driver.machine, answers):
        gathered.setdefault(read.command, []).append(read.response(narrowing, notes))
    return Ran(
        protocol=driver.name,
        version=driver.version,
        goal=goal,
        reached_goal=not (reason or pending),
        escalated=reason is not None,
        reason=Failure(code=reason.code, message=reason.message) if reason else None,
        model_calls_used=0,
        wrong_actions=wrong_actions,
        commands=[step.command for step in steps],
        result=answers[-1].response(narrowing, notes) if answers else UNSET,
        gathered=gathered or None,
        would_send=shown if pending and not reason else None,
        notes=list(dict.fromkeys(notes)),
        steps=steps,
        writes=[structs.replace(step, response=UNSET) for step in steps if step.write],
    )


def _findings(machine: Machine, answers: list[Answer]) -> list[Answer]:
    """What a run has read for its caller, if that is more than its last response.

    SOAP does not say what only reads, so differing responses that no step uses count there too.
    """
    reads = {*map(id, takewhile(lambda answer: pages.is_read(answer.step), reversed(answers)))}
    used = {source.step for source in machine.sources() if isinstance(source, StepReply)}
    said: dict[str, set[str]] = defaultdict(set)
    for answer in answers:
        if answer.xml and answer.step.ok and answer.step.ref not in used:
            said[answer.step.ref].add(repr(answer.step.reply["body"]))
    found = (each for each in answers if id(each) in reads or len(said[each.step.ref]) > 1)
    # Of a request that was polled, the last response counts.
    latest = {(each.command, repr(each.step.arguments)): each for each in found}
    return list(latest.values()) if len(latest) > 1 else []


def _values(bench: Workbench, interpreter: Interpreter) -> JsonObject:
    memory, masker = interpreter.memory, bench.masker()
    loops = {
        name: {"item": at.items[at.position], "remaining": at.items[at.position + 1 :]}
        for name, at in memory.cursors.items()
    }
    replies = {step: replies[-1] for step, replies in memory.replies.items()}
    return {"inputs": masker.value(memory.inputs), "replies": replies, "loops": masker.value(loops)}


def _resolve_goal(machine: Machine, wanted: str) -> tuple[str, set[str]]:
    """The recorded goal to run toward, and the states to stop after if `wanted` is on the way."""
    if wanted in machine.goals:
        return wanted, set()
    sending = {name: state.send for name, state in machine.states.items() if state.send}
    states = {wanted} & sending.keys() or {
        name for name, action in sending.items() if _is_past_tense(action.operation, wanted)
    }
    only, *others = machine.goals
    submits = wanted == "submitted" and (states or only == DEFAULT_GOAL)
    if not others and (submits or wanted in (DEFAULT_GOAL, "terminal")):
        return only, set()
    goals = [goal for goal in machine.goals if states & machine.leading_to(goal)]
    later = (name for state in states for name in machine.reachable(state))
    if not goals or len({sending[name].step for name in states}) > 1:
        cause = f"No recording reached '{wanted}'."
    elif any(machine.states[name].take and states & machine.reachable(name) for name in later):
        cause = f"'{wanted}' is a step of a loop, so stopping there would leave items undone."
    else:
        return goals[0], states
    raise UnseenError("unseen-goal", f"{cause} The goals are: {', '.join(machine.goals)}.")


def _is_past_tense(operation: str, participle: str) -> bool:
    """Whether a word is an operation's past tense, as `validated` is of `POST /{id}/validate`."""
    words = names.words(operation.rpartition("/")[2])
    return any(participle in (f"{word}d", f"{word}ed", f"{word}{word[-1]}ed") for word in words)


def drive(
    interpreter: Interpreter, conversation: Conversation, holds_back: Callable[[Action], bool]
) -> Ending:
    """Send what a machine asks for, up to its goal or the first request that is held back.

    An error is raised if nothing can have been sent yet, and becomes the `reason` after that.
    """
    machine, ends, answers = interpreter.machine, set(interpreter.ends), conversation.answers
    planned, rehearsed = None, set[str]()
    try:
        while planned := interpreter.next():
            action, state = planned.action, planned.state
            if ends and not ends & {state, *machine.reachable(state)}:
                break
            if state not in rehearsed and not (rehearsed and action.safe):
                rehearsed.add(state)
                interpreter.rehearse(planned)
            if MASK in (text := jsontext.dump(planned.arguments)) or CREDENTIAL.search(text):
                raise UnseenError("missing-value", f"{action.ref} needs a masked credential.")
            if holds_back(action):
                return Ending(pending=planned)
            if planned.repeat:
                _pause(machine, planned.repeat, answers[-1].step)
            command = Command(action.operation, planned.arguments)
            policy = partial(pages.policy, machine, state, action)
            step = conversation.send(
                action.target, command, policy, unchecked=action.unchecked
            ).step
            interpreter.observe(planned, step.outcome, step.reply, ok=step.ok)
            if step.ok and state in ends:
                return Ending()
        if ends:
            raise DataError("no-path", f"The task does not get past '{min(ends)}' this time.")
    except UnseenError as error:
        return Ending(error, _is_drift(error, [answer.step for answer in answers]))
    except WirebenchError as error:
        unanswered = planned if isinstance(error, SendError) and error.delivered else None
        if not (unanswered or answers):
            raise
        return Ending(error, pending=unanswered)
    return Ending()


def _is_drift(error: UnseenError, steps: list[Step]) -> bool:
    """Whether a stop shows a changed service. What exists, or no longer does, is only its data."""
    if isinstance(error, DataError) or not steps:
        return False
    last, has_written = steps[-1], any(step.ok and not step.safe for step in steps)
    if last.ok:
        return has_written or error.code != "unseen-branch"
    is_gone = last.outcome[:3] in ("404", "410") and isinstance(last.reply["body"], dict)
    return not (wording(last.reply) & _EXISTS or (is_gone and last.arguments and not has_written))


def _pause(machine: Machine, repeat: int, last: Step) -> None:
    asked = retry_after(str(last.reply["headers"].get("retry-after"))) or 0
    if asked > _MAX_PAUSE_SECONDS:
        raise UnseenError("cap-reached", f"The service asks for a wait of {asked:.0f} seconds.")
    grown = machine.caps.pause_ms / 1000 * _GROWTH ** min(repeat - 1, 100)
    pause(max(asked, min(grown, _MAX_PAUSE_SECONDS)))
