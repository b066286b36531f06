"""Find what in a project calls the operations that a change breaks."""

from msgspec import structs

from wirebench_contract_diff.changes import RENAMED, Affected, ContractChange, ContractDiff
from wirebench_contract_diff.contracts import compare_contracts
from wirebench_contract_diff.hookspecs import wirebench_affected_workflows
from wirebench_core.model.contract import Contract
from wirebench_core.model.request import Container
from wirebench_core.workbench import Workbench


def compare_in_project(
    bench: Workbench, containers: list[Container], old: Contract, new: Contract
) -> ContractDiff:
    """Compare two contracts, and name what the changes affect in the containers, if any."""
    diff = compare_contracts(old, new)
    affected = _affected(bench, containers, diff.changes) if containers else None
    return structs.replace(diff, affected=affected)


def _affected(
    bench: Workbench, containers: list[Container], changes: list[ContractChange]
) -> Affected:
    broken = {change.operation for change in changes if change.severity == "breaking"}
    # A saved request follows a renamed operation, but a workflow calls it by its old names.
    renamed = {change.operation for change in changes if change.kind == RENAMED}
    if not broken and not renamed:
        return Affected(requests=[], workflows=[])
    requests = []
    refs = set()
    for container in containers:
        spellings = _spellings(bench, container, broken)
        saved = bench.project.requests([container])
        requests += [request.path for request in saved if request.operation_key in spellings]
        spellings |= _spellings(bench, container, renamed)
        refs |= {f"{name}/{key}" for name in (container.name, container.slug) for key in spellings}
    workflows = bench.plugins.collect(wirebench_affected_workflows, bench=bench, refs=refs)
    return Affected(requests=requests, workflows=workflows)


def _spellings(bench: Workbench, container: Container, keys: set[str]) -> set[str]:
    entries = (listed.entry for listed in bench.catalog.operations(container))
    return keys.union(*(entry.aliases for entry in entries if entry.key in keys))
