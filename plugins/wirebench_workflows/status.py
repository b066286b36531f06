"""Lists a project's workflows, with a diagram of each driver, and the targets to record on."""

from functools import partial

from wirebench_core.errors import ProjectError, UsageError, near_names
from wirebench_core.model.findings import Failure
from wirebench_core.workbench import Workbench
from wirebench_workflows.outline import Outline, diagram
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.results import Status, TargetRow, WorkflowRow
from wirebench_workflows.store import Store, hash_of, workflow_names
from wirebench_workflows.targets import all_targets
from wirebench_workflows.tools import tool_name


def status_of(bench: Workbench, wanted: str | None, *, mermaid: bool) -> Status:
    open_ids = Recorder.of(bench).open_ids()
    known = sorted({*workflow_names(bench), *(name for name, _ in open_ids)})
    if wanted and wanted not in known:
        hint = near_names(wanted, known) or " Record the task first."
        raise UsageError("workflow-not-found", f"There is no workflow '{wanted}'.{hint}")
    shown = [wanted] if wanted else known
    rows = [_row(Store(bench, name), open_ids, mermaid, len(shown) == 1) for name in shown]
    own = all_targets(bench)
    targets = [
        TargetRow(name=target.name, description=target.description, commands=target.commands)
        for target in own.values()
    ]
    targets += [
        TargetRow(name=api.name, description="Its commands are the refs that `operations` lists.")
        for api in bench.project.containers
        if api.name not in own and bench.catalog.has_contract(api)
    ]
    return Status(protocols=rows, targets=targets)


def _row(
    store: Store, open_ids: list[tuple[str, str]], mermaid: bool, is_wanted: bool
) -> WorkflowRow:
    opened = [recording for workflow, recording in open_ids if workflow == store.name]
    row = partial(
        WorkflowRow, name=store.name, sessions=len(store.numbers()), open_recordings=opened
    )
    try:
        driver = store.driver()
    except ProjectError as error:
        return row(compiled=False, error=Failure(code=error.code, message=error.message))
    if driver is None:
        return row(compiled=False, passed=False if store.noted("refused") else None)
    machine = driver.machine
    return row(
        compiled=True,
        passed=True,
        coverage=driver.evidence.coverage,
        version=driver.version,
        hash=hash_of(driver),
        tool=tool_name(store.name),
        goals=list(machine.goals),
        inputs=machine.inputs,
        operations=machine.operations(),
        states=list(machine.states),
        drifted=store.noted("drift"),
        outline=Outline(machine).lines() if is_wanted else None,
        mermaid=diagram(machine) if mermaid else None,
    )
