"""Replays recordings against the live service, with the ids and tokens that it gives now."""

from collections.abc import Sequence
from contextlib import closing

from msgspec import UNSET, structs

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows import inputs as run_inputs
from wirebench_workflows.changes import dated
from wirebench_workflows.learning.compiler import fit_all
from wirebench_workflows.learning.replay import interpreter_for, replay
from wirebench_workflows.learning.traces import grouped
from wirebench_workflows.machine.driver import Machine
from wirebench_workflows.machine.interpreter import Interpreter, PlannedRequest
from wirebench_workflows.machine.memory import DataError
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.recording import CREDENTIAL, Recording
from wirebench_workflows.results import Divergence, Probed
from wirebench_workflows.runs import Stop, drive
from wirebench_workflows.store import Store
from wirebench_workflows.targets.conversation import Conversation
from wirebench_workflows.verbs import ProbeInput


def probe(bench: Workbench, arguments: ProbeInput) -> Probed:
    name, numbers, max_steps = arguments.protocol, arguments.session_indexes, arguments.max_steps
    store = Store(bench, name)
    recordings = store.recordings()
    if unknown := [number for number in numbers if number not in recordings]:
        raise UsageError(
            "recording-not-found",
            f"'{name}' has no recording {unknown[0]}. They go from 0 to {max(recordings)}.",
        )
    plans = []
    for number, (machine, recording) in _machines(store, recordings, numbers).items():
        conversation = Conversation(bench, arguments.environment or recording.environment)
        for step in recording.steps[:max_steps]:
            conversation.permit(step.target, step.operation)
        inputs = _live_inputs(bench, name, recording.inputs, arguments.inputs)
        interpreter = interpreter_for(machine, structs.replace(recording, inputs=inputs))
        plans.append((number, recording, interpreter, conversation))
    divergences = [found for plan in plans if (found := _replay(*plan, max_steps))]
    is_drift = any(found.cause == "service" for found in divergences)
    if is_drift:
        store.note("drift")
    return Probed(
        protocol=name,
        status="DRIFT" if is_drift else "DATA_CHANGED" if divergences else "PASS",
        sessions_probed=len(plans),
        steps_sent=sum(len(conversation.answers) for *_, conversation in plans),
        divergences=divergences,
    )


def _machines(
    store: Store, recordings: dict[int, Recording], numbers: Sequence[int]
) -> dict[int, tuple[Machine, Recording]]:
    """A machine for each recording to probe.

    It is learned from the recordings of the same age if that rebuilds the recording, and else from
    the recording alone.
    """
    driver = store.driver()
    ages = [driver.evidence.recordings, driver.evidence.retired] if driver else []
    recordings = dated(recordings, driver.evidence) if driver else recordings
    groups = grouped(recordings.items(), lambda pair: tuple(pair[1].id in age for age in ages))
    found = {}
    for group in map(dict, groups.values()):
        wanted = [number for number in numbers if number in group]
        if not wanted:
            continue
        shared = fit_all(group)[0]
        for number in wanted:
            fitted = shared
            if replay(fitted.learned.machine, fitted.interpretation.apply(group[number])):
                fitted = fit_all({number: group[number]})[0]
            found[number] = (fitted.learned.machine, fitted.interpretation.apply(group[number]))
    return {number: found[number] for number in numbers}


def _live_inputs(
    bench: Workbench, name: str, recorded: JsonObject, given: JsonObject
) -> JsonObject:
    """A recording's inputs, with each credential from the call, this process or a variable."""
    inputs = {**Recorder.of(bench).restored(recorded), **given}
    for key, value in inputs.items():
        if CREDENTIAL.search(jsontext.dump(value)):
            inputs[key] = run_inputs.secret_input(bench, name, key)
    return inputs


def _replay(
    number: int,
    recording: Recording,
    interpreter: Interpreter,
    conversation: Conversation,
    max_steps: int | None,
) -> Divergence | None:
    recorded = {step.ref for step in recording.steps[:max_steps]}

    def may_send(planned: PlannedRequest) -> bool:
        is_later = planned.action.ref in {step.ref for step in recording.steps} - recorded
        if is_later or len(conversation.answers) == max_steps:
            return False
        if planned.action.ref not in recorded:
            raise DataError(
                "other-branch",
                f"The replies now call for {planned.action.ref}, which it never sent.",
            )
        return True

    with closing(conversation):
        stop = drive(interpreter, conversation, may_send)
    unsent = recorded - {answer.step.ref for answer in conversation.answers}
    if stop is None and unsent and len(conversation.answers) != max_steps:
        stop = Stop("other-branch", f"The replies no longer call for {min(unsent)}.", False)
    if stop is None:
        return None
    last = conversation.answers[-1] if conversation.answers else None
    alike = (step.outcome for step in recording.steps if last and step.ref == last.step.ref)
    return Divergence(
        session_index=number,
        step=max(len(conversation.answers) - 1, 0),
        command=last.command if last else None,
        expected=" or ".join(dict.fromkeys(alike)) or None,
        actual=last.step.outcome if last else None,
        cause="data" if stop.is_drift is False else "service",
        code=stop.code,
        message=stop.message,
        response=last.step.reply["body"] if last else UNSET,
        history_id=last.history_id if last else None,
    )
