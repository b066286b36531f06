"""Lists the workflows of a project, and the targets that one can be recorded on."""

from msgspec import structs

from wirebench_core.errors import ProjectError, UsageError, near_names
from wirebench_core.model.findings import Failure
from wirebench_core.workbench import Workbench
from wirebench_workflows.mermaid import diagram
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.results import Status, TargetRow, WorkflowRow
from wirebench_workflows.store import Store, hash_of, workflow_names
from wirebench_workflows.targets.directory import all_targets
from wirebench_workflows.tools import tool_name


def status_of(bench: Workbench, wanted: str | None, *, mermaid: bool) -> Status:
    open_ids = Recorder.of(bench).open_ids()
    known = sorted({*workflow_names(bench), *(name for name, _ in open_ids)})
    if wanted and wanted not in known:
        hint = near_names(wanted, known) or " Record the task first."
        raise UsageError("workflow-not-found", f"There is no workflow '{wanted}'.{hint}")
    rows = [
        structs.replace(
            _row(Store(bench, name), mermaid),
            open_recordings=[recording for each, recording in open_ids if each == name],
        )
        for name in ([wanted] if wanted else known)
    ]
    own = all_targets(bench)
    targets = [
        TargetRow(name=each.name, description=each.description, commands=each.commands)
        for each in own.values()
    ]
    targets += [
        TargetRow(name=each.name, description="Its commands are the refs that `operations` lists.")
        for each in bench.project.containers
        if each.name not in own and bench.catalog.has_contract(each)
    ]
    return Status(protocols=rows, targets=targets)


def _row(store: Store, mermaid: bool) -> WorkflowRow:
    row = WorkflowRow(name=store.name, sessions=len(store.numbers()), compiled=False)
    try:
        driver = store.driver()
    except ProjectError as error:
        return structs.replace(row, error=Failure(code=error.code, message=error.message))
    if driver is None:
        return structs.replace(row, passed=False if store.noted("refused") else None)
    machine = driver.machine
    return structs.replace(
        row,
        compiled=True,
        passed=True,
        coverage=driver.evidence.coverage,
        version=driver.version,
        hash=hash_of(driver),
        tool=tool_name(store.name),
        goals=list(machine.goals),
        inputs=machine.inputs,
        operations=list(dict.fromkeys(action.ref for action in machine.actions())),
        states=list(machine.states),
        drifted=store.noted("drift"),
        mermaid=diagram(machine) if mermaid else None,
    )
