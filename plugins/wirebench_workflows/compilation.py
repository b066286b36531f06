"""Compiles a workflow's recordings, and activates the driver only if every gate passes."""

from collections.abc import Collection, Iterator
from decimal import Decimal

from msgspec import structs

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench
from wirebench_workflows import changes
from wirebench_workflows.inputs import secret_inputs, secret_variable
from wirebench_workflows.learning.compiler import Compiled, compile_recordings
from wirebench_workflows.learning.current_machine import current_machine
from wirebench_workflows.machine.driver import Evidence, Machine
from wirebench_workflows.outline import Outline
from wirebench_workflows.pages import is_read
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.recording import Recording, Step
from wirebench_workflows.results import Report
from wirebench_workflows.store import Store, hash_of
from wirebench_workflows.targets import all_targets
from wirebench_workflows.verbs import CompileInput


def compile_workflow(bench: Workbench, arguments: CompileInput, *, again: bool) -> Report:
    """Compile a workflow. With `again`, new recordings may retire those from before a change."""
    store, gate = Store(bench, arguments.protocol), Decimal(str(arguments.coverage_gate))
    driver, former = store.driver(), store.active() if again else None
    every = store.recordings(former.evidence.outdated if former else ())
    retired, exclude = former.evidence.retired if former else (), set(arguments.exclude)
    used = {n: each for n, each in every.items() if n not in exclude and each.id not in retired}
    if not used or exclude - every.keys():
        raise UsageError(
            "invalid-input", f"`exclude` takes some of 0 to {max(every)}, and must leave some."
        )
    if former:
        compiled, used = changes.recompiled(former, used, gate, drifted=store.noted("drift"))
    else:
        compiled = compile_recordings(used, gate)
    if last := _refused_ending(compiled.fit.recordings.values()):
        advice = f"{last.ref} ends the task with '{last.outcome}', and never succeeded."
        compiled = changes.failing(compiled, "unsafe", f"{advice} Record the task as it goes well.")
    machine, verdict = _with_defaults(bench, compiled), compiled.verdict
    left_out = sorted(every.keys() - used.keys())
    if compiled.passed:
        evidence = Evidence(
            coverage=verdict.coverage,
            recordings=tuple(recording.id for recording in used.values()),
            outdated=tuple(recording.id for recording in used.values() if recording.outdated),
            retired=tuple(every[number].id for number in left_out),
        )
        if again or not driver or (driver.machine, driver.evidence) != (machine, evidence):
            driver = store.activate(machine, evidence)
        secrets = compiled.inferred_inputs.keys() & secret_inputs(machine)
        Recorder.of(bench).keep_login(store.name, compiled.fit.recordings.values(), secrets)
    else:
        store.note("refused")
    by_hand = f"Or save `draft` as sequences/{store.name}.sequence.yaml, and fill in each TODO."
    return Report(
        protocol=store.name,
        accepted=compiled.passed if again else None,
        passed=compiled.passed,
        sessions=len(used),
        states=len(machine.states),
        transitions=len(machine.rules()),
        coverage=verdict.coverage,
        unsafe_continuation_rate=verdict.unsafe_rate,
        requires_finer_abstraction=verdict.ambiguous,
        failed_gates=verdict.failed,
        outline=Outline(machine).lines(),
        advice=verdict.advice + [by_hand] * (not compiled.passed),
        draft=None if compiled.passed else _draft(compiled, machine),
        seen_once=verdict.seen_once,
        notes=list(_notes(store.name, compiled, machine)),
        left_out=left_out,
        goals=list(machine.goals),
        inputs=machine.inputs,
        version=driver.version if driver else None,
        hash=hash_of(driver) if driver else None,
        parent_hash=driver.parent_hash if driver else None,
        drift=changes.differences(former.machine, machine) if former else None,
    )


def _refused_ending(recordings: Collection[Recording]) -> Step | None:
    """A write that ends a recording and succeeds in none. A run would take its refusal for done."""
    made = {step.ref for recording in recordings for step in recording.steps if step.ok}
    endings = (step for recording in recordings for step in recording.steps[-1:])
    return next((step for step in endings if not (step.ref in made or is_read(step))), None)


def _with_defaults(bench: Workbench, compiled: Compiled) -> Machine:
    """The current machine. On sandbox targets, a number of rounds defaults to the most recorded."""
    machine = current_machine(compiled.fit.learned)
    counts = [name for name, new in compiled.inferred_inputs.items() if new.shape == "count"]
    sandboxes = {name for name, target in all_targets(bench).items() if target.sandbox}
    if not counts or any(action.target not in sandboxes for action in machine.actions()):
        return machine
    schema, recordings = jsontext.plain(machine.inputs), compiled.fit.recordings.values()
    for name in counts:
        recorded = (recording.inputs[name] for recording in recordings)
        schema["properties"][name]["default"] = max(recorded)
    schema["required"] = [key for key in schema["required"] if key not in counts]
    return structs.replace(machine, inputs=schema)


def _notes(name: str, compiled: Compiled, machine: Machine) -> Iterator[str]:
    secrets = secret_inputs(machine)
    for added in compiled.inferred_inputs.values():
        if added.name not in secrets:
            yield f"{added.label} varies with no source, so '{added.name}' is an input."
    for label, outcome in sorted(compiled.fit.interpretation.detours):
        yield f"{label} ({outcome}) is left out as a detour."
    for key in secrets:
        yield f"'{key}' is a credential. Pass it to each run, or set {secret_variable(name, key)}."
    for key, schema in machine.inputs["properties"].items():
        if '"enum"' in jsontext.dump(schema):
            yield f"Nothing uses '{key}', or a part of it, so it is pinned to the recorded values."


def _draft(compiled: Compiled, machine: Machine) -> str:
    learned, unexplained = compiled.fit.learned, dict[str, list[str]]()
    for argument in learned.unexplained_arguments:
        unexplained.setdefault(learned.states[argument.visits[0]], []).append(argument.path)
    return Outline(machine).draft(unexplained)
