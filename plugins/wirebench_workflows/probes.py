"""Replays recordings against the live service, with the ids and tokens that it gives now."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache

from msgspec import UNSET, structs

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench
from wirebench_workflows.inputs import secret_input
from wirebench_workflows.learning.compiler import fit_all
from wirebench_workflows.learning.replay import interpreter_for, replay
from wirebench_workflows.machine.driver import Action, Machine
from wirebench_workflows.machine.memory import DataError
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.recording import CREDENTIAL, Recording
from wirebench_workflows.results import Divergence, Probed
from wirebench_workflows.runs import Ending, drive
from wirebench_workflows.store import Store
from wirebench_workflows.targets.conversation import Conversation
from wirebench_workflows.verbs import ProbeInput


def probe(bench: Workbench, arguments: ProbeInput) -> Probed:
    store, max_steps, plans = Store(bench, arguments.protocol), arguments.max_steps, []
    for number, machine, recording in _learned(store, arguments.session_indexes):
        conversation = Conversation(bench, arguments.environment or recording.environment)
        for step in recording.steps[:max_steps]:
            conversation.permit(step.target, step.operation)
        inputs = Recorder.of(bench).restored(recording.inputs) | arguments.inputs
        unknown = [key for key in inputs if CREDENTIAL.search(jsontext.dump(inputs[key]))]
        inputs |= {key: secret_input(bench, store.name, key) for key in unknown}
        plans.append((number, machine, structs.replace(recording, inputs=inputs), conversation))
    divergences = [found for plan in plans if (found := _divergence(*plan, max_steps))]
    if is_drift := any(found.cause == "service" for found in divergences):
        store.note("drift")
    return Probed(
        protocol=store.name,
        status="DRIFT" if is_drift else "DATA_CHANGED" if divergences else "PASS",
        sessions_probed=len(plans),
        steps_sent=sum(len(conversation.answers) for *_, conversation in plans),
        divergences=divergences,
    )


def _learned(store: Store, numbers: Sequence[int]) -> Iterator[tuple[int, Machine, Recording]]:
    """Each recording to probe, with a machine that rebuilds it.

    That is learned from the recordings of the same age if it can be, and else from the one alone.
    """
    driver = store.driver()
    recordings = store.recordings(outdated=driver.evidence.outdated if driver else ())
    eras = (driver.evidence.recordings, driver.evidence.retired) if driver else ()
    age = {number: [each.id in era for era in eras] for number, each in recordings.items()}
    fit = cache(lambda *chosen: fit_all({number: recordings[number] for number in chosen})[0])
    for number in dict.fromkeys(numbers):
        if number not in recordings:
            raise UsageError(
                "recording-not-found",
                f"'{store.name}' has no recording {number}. They go from 0 to {max(recordings)}.",
            )
        fitted = fit(*(other for other in recordings if age[other] == age[number]))
        if replay(fitted.learned.machine, fitted.interpretation.apply(recordings[number])):
            fitted = fit(number)
        yield number, fitted.learned.machine, fitted.interpretation.apply(recordings[number])


def _divergence(
    number: int, machine: Machine, recording: Recording, live: Conversation, max_steps: int | None
) -> Divergence | None:
    recorded, answers = {step.ref for step in recording.steps[:max_steps]}, live.answers

    def holds_back(action: Action) -> bool:
        ref, is_enough = action.ref, len(answers) == max_steps
        if not is_enough and all(step.ref != ref for step in recording.steps):
            raise DataError("other-branch", f"The replies now call for {ref}, which it never sent.")
        return is_enough or ref not in recorded

    with closing(live):
        ending = drive(interpreter_for(machine, recording), live, holds_back)
    unsent = recorded - {answer.step.ref for answer in answers}
    if not ending.reason and unsent and len(answers) != max_steps:
        message = f"The replies no longer call for {min(unsent)}."
        ending = Ending(DataError("other-branch", message), is_drift=False)
    if not ending.reason:
        return None
    last = answers[-1] if answers else None
    alike = (step.outcome for step in recording.steps if last and step.ref == last.step.ref)
    return Divergence(
        session_index=number,
        step=max(len(answers) - 1, 0),
        command=last.command if last else None,
        expected=" or ".join(dict.fromkeys(alike)) or None,
        actual=last.step.outcome if last else None,
        cause="data" if ending.is_drift is False else "service",
        code=ending.reason.code,
        message=ending.reason.message,
        response=last.step.reply["body"] if last else UNSET,
        history_id=last.history_id if last else None,
    )
