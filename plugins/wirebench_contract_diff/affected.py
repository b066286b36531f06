"""Find what in a project calls the operations that a change breaks."""

from wirebench_contract_diff.changes import Affected, ContractChange
from wirebench_core.errors import WirebenchError
from wirebench_core.model.request import Container
from wirebench_core.workbench import Workbench


def affected(
    bench: Workbench, containers: list[Container], changes: list[ContractChange]
) -> Affected:
    broken = {change.operation for change in changes if change.severity == "breaking"}
    if not broken:
        return Affected(requests=[], workflows=[])
    requests = []
    refs = set()
    for container in containers:
        spellings = set(broken)
        for listed in bench.catalog.operations(container):
            if listed.entry.key in broken:
                spellings.update(listed.entry.aliases)
        saved = bench.project.requests([container])
        requests += [request.path for request in saved if request.operation_key in spellings]
        refs |= {f"{name}/{key}" for name in (container.name, container.slug) for key in spellings}
    return Affected(requests=requests, workflows=_workflows(bench, refs))


def _workflows(bench: Workbench, refs: set[str]) -> list[str]:
    if bench.plugins.verb("workflow status") is None:
        return []
    try:
        workflows = bench.invoke("workflow status")["protocols"]
    except WirebenchError as error:
        bench.console.warn(f"The workflows were not checked. {error.message}")
        return []
    return [each["name"] for each in workflows if not refs.isdisjoint(each.get("operations", ()))]
