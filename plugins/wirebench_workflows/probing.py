"""Replays recordings against the live service, with the ids and tokens that it gives now."""

from collections.abc import Sequence

from msgspec import structs

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows import inputs as run_inputs
from wirebench_workflows.changes import dated
from wirebench_workflows.driving import drive
from wirebench_workflows.learning.compiler import fit_all
from wirebench_workflows.learning.replay import replay, walk_of
from wirebench_workflows.machine.driver import Machine
from wirebench_workflows.machine.memory import UnseenError
from wirebench_workflows.machine.walk import Move, Walk
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.recording import CREDENTIAL, Recording
from wirebench_workflows.results import Divergence, Probed
from wirebench_workflows.store import Store
from wirebench_workflows.targets.conversation import Conversation


def probe(
    bench: Workbench,
    name: str,
    numbers: Sequence[int],
    most_steps: int | None,
    secrets: JsonObject,
    environment: str | None,
) -> Probed:
    store = Store(bench, name)
    recordings = store.recordings()
    if unknown := [number for number in numbers if number not in recordings]:
        raise UsageError(
            "recording-not-found",
            f"'{name}' has no recording {unknown[0]}. They go from 0 to {max(recordings)}.",
        )
    plans = []
    for number, (machine, recording) in _machines(store, recordings, numbers).items():
        conversation = Conversation(bench, environment or recording.environment)
        for step in recording.steps[:most_steps]:
            conversation.permit(step.target, step.operation)
        inputs = _live_inputs(bench, name, recording.inputs, secrets)
        walk = walk_of(machine, structs.replace(recording, inputs=inputs))
        plans.append((number, recording, walk, conversation))
    divergences = [each for plan in plans if (each := _replay(*plan, most_steps))]
    if divergences:
        store.note("drift")
    return Probed(
        protocol=name,
        status="DRIFT" if divergences else "PASS",
        sessions_probed=len(plans),
        steps_sent=sum(len(conversation.answers) for *_, conversation in plans),
        divergences=divergences,
    )


def _machines(
    store: Store, recordings: dict[int, Recording], numbers: Sequence[int]
) -> dict[int, tuple[Machine, Recording]]:
    """Each recording's data flow, learned from as many of its own time as agree with it."""
    driver = store.driver()
    eras = [driver.evidence.recordings, driver.evidence.retired] if driver else []
    recordings = dated(recordings, driver.evidence) if driver else recordings
    groups: dict[tuple[bool, ...], dict[int, Recording]] = {}
    for number, recording in recordings.items():
        groups.setdefault(tuple(recording.id in era for era in eras), {})[number] = recording
    found = {}
    for group in groups.values():
        wanted = [number for number in numbers if number in group]
        shared = fit_all(group)[0] if wanted else None
        for number in wanted:
            fitted = shared
            if not fitted or replay(fitted.learned.machine, fitted.reading.of(group[number])):
                fitted = fit_all({number: group[number]})[0]
            found[number] = (fitted.learned.machine, fitted.reading.of(group[number]))
    return {number: found[number] for number in numbers}


def _live_inputs(
    bench: Workbench, name: str, recorded: JsonObject, given: JsonObject
) -> JsonObject:
    """A recording holds no credential, so each comes from the call, this process or a variable."""
    inputs = {**Recorder.of(bench).restored(recorded), **given}
    for key, value in inputs.items():
        if CREDENTIAL.search(jsontext.dump(value)):
            inputs[key] = run_inputs.secret_input(bench, name, key)
    return inputs


def _replay(
    number: int, recording: Recording, walk: Walk, conversation: Conversation, most: int | None
) -> Divergence | None:
    recorded = {step.ref for step in recording.steps[:most]}

    def before(move: Move) -> bool:
        if move.action.ref in {step.ref for step in recording.steps} - recorded:
            return False
        if move.action.ref not in recorded:
            raise UnseenError(
                "other-branch", f"The replies now call for {move.action.ref}, which it never sent."
            )
        return True

    try:
        stop = drive(
            walk, conversation, before=before, enough=lambda *_: len(conversation.answers) == most
        )
    finally:
        conversation.close()
    if stop is None:
        return None
    last = conversation.answers[-1] if conversation.answers else None
    alike = (each.outcome for each in recording.steps if last and each.ref == last.step.ref)
    return Divergence(
        session_index=number,
        step=max(len(conversation.answers) - 1, 0),
        command=last.command if last else None,
        expected=" or ".join(dict.fromkeys(alike)) or None,
        actual=last.step.outcome if last else None,
        code=stop.reason.code,
        message=stop.reason.message,
    )
