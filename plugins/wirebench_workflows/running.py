"""Runs the active driver, and hands back all that its caller needs if it has to stop."""

from msgspec import UNSET, structs

from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.findings import Failure
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows import inputs as run_inputs
from wirebench_workflows.driving import DRIFT, Stop, drive
from wirebench_workflows.goals import aim_of
from wirebench_workflows.machine.driver import Driver
from wirebench_workflows.machine.walk import Walk
from wirebench_workflows.recorder import Draft, Recorder
from wirebench_workflows.results import Made, Ran
from wirebench_workflows.store import Store, driver_names
from wirebench_workflows.targets.conversation import Conversation


def run(bench: Workbench, name: str, goal: str, given: JsonObject, environment: str | None) -> Ran:
    store = Store(bench, name)
    driver = store.driver()
    if driver is None:
        hint = near_names(name, driver_names(bench)) or " Record the task, then compile it."
        raise UsageError("workflow-not-compiled", f"'{name}' has no active driver.{hint}")
    machine = driver.machine
    aim = aim_of(machine, goal)
    conversation = Conversation(bench, environment)
    if aim is None:
        message = f"No recording reached '{goal}'. The goals are: {', '.join(machine.goals)}."
        return _result(
            driver, goal, conversation, Stop(Failure(code="unseen-goal", message=message))
        )
    for state in sorted(machine.leading_to(aim.goal)):
        if action := machine.states[state].send:
            conversation.permit(action.target, action.operation)
    login = Recorder.of(bench).logins.get((name, environment), {})
    inputs = run_inputs.accepted(bench, name, machine, aim.goal, given, login)
    walk = Walk(machine, aim.goal, inputs)
    handed_over = None
    try:
        stop = drive(
            walk, conversation, enough=lambda move, step: step.ok and move.state in aim.stop_after
        )
        if stop is None and aim.stop_after and walk.state not in aim.stop_after:
            stop = Stop(Failure(code="no-path", message=f"The run ended without passing '{goal}'."))
        if stop and conversation.answers and bench.origin != "cli":
            handed_over = Recorder.of(bench).hand_over(name, Draft(conversation, aim.goal, given))
    finally:
        if handed_over is None:
            conversation.close()
    result = _result(driver, goal, conversation, stop)
    if stop:
        if stop.reason.code in DRIFT:
            store.note("drift")
        values = _values(bench, walk)
        result = structs.replace(result, state=walk.state, values=values, recording=handed_over)
    return _within(result, bench.gates.max_result)


def _result(driver: Driver, goal: str, conversation: Conversation, stop: Stop | None) -> Ran:
    steps = [
        Made(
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
    if stop and (move := stop.unanswered):
        arguments = conversation.bench.masker().value(move.arguments)
        write = not move.action.safe
        steps.append(
            Made(
                step=len(steps),
                command=move.action.ref,
                arguments=arguments,
                outcome="unknown",
                ok=False,
                write=write,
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
        reason=stop.reason if stop else None,
        result=conversation.answers[-1].step.reply["body"] if conversation.answers else UNSET,
        steps=steps,
        writes=[structs.replace(step, response=UNSET) for step in steps if step.write],
    )


def _values(bench: Workbench, walk: Walk) -> JsonObject:
    memory, masker = walk.memory, bench.masker()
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


def _within(result: Ran, limit: int) -> Ran:
    """Cut what History also holds, and the list of writes last of all."""
    cuts: list[JsonObject] = [
        {"steps": [structs.replace(step, response=UNSET) for step in result.steps]},
        {"steps": []},
        {"values": None, "result": UNSET},
        {"writes": [structs.replace(step, arguments=None) for step in result.writes]},
    ]
    for cut in cuts:
        if len(jsontext.encode(result)) <= limit:
            break
        result = structs.replace(result, **cut, truncated=True)
    return result
