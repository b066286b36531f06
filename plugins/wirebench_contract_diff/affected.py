"""Compare two contracts as their protocol describes them, and find what the changes affect."""

from msgspec import structs

from wirebench_contract_diff.changes import RENAMED, Affected, ContractChange, ContractDiff
from wirebench_contract_diff.contracts import compare_contracts
from wirebench_contract_diff.hookspecs import (
    WireFormat,
    wirebench_affected_sequences,
    wirebench_affected_workflows,
    wirebench_wire_formats,
)
from wirebench_contract_diff.wire import WireView
from wirebench_core.model.contract import Contract
from wirebench_core.model.request import BrokenRequest, Container
from wirebench_core.workbench import Workbench


def wire_format(bench: Workbench, kind: str) -> WireFormat:
    own = (found for found in bench.plugins.collect(wirebench_wire_formats) if found.kind == kind)
    return next(own, WireFormat(kind, WireView.of))


def compare_in_project(
    bench: Workbench, containers: list[Container], old: Contract, new: Contract
) -> ContractDiff:
    """Compare two contracts, and name what the changes affect in the containers, if any."""
    wire = wire_format(bench, old.kind)
    diff = compare_contracts(old, new, wire.view)
    affected = _affected(bench, containers, diff.changes, wire, old) if containers else None
    return structs.replace(diff, affected=affected)


def _affected(
    bench: Workbench,
    containers: list[Container],
    changes: list[ContractChange],
    wire: WireFormat,
    old: Contract,
) -> Affected:
    broken = {change.operation for change in changes if change.severity == "breaking"}
    # A saved request follows a renamed operation, but a call names it as it was.
    renamed = {change.operation for change in changes if change.kind == RENAMED}
    if not broken and not renamed:
        return Affected(requests=[], sequences=[], workflows=[])
    requests: dict[str, None] = {}
    refs = set()
    # A hand-written request may be in a container that has no contract.
    loose = [
        other
        for other in bench.project.containers
        if wire.calls and other.kind == old.kind and not bench.catalog.has_contract(other)
    ]
    for container in containers:
        spellings = _spellings(bench, container, broken)
        for request in [
            *bench.project.requests([container]),
            *bench.project.listed_requests(loose),
        ]:
            is_tied = (
                request.container.slug == container.slug and request.operation_key in spellings
            )
            if is_tied or (
                wire.calls
                and not isinstance(request, BrokenRequest)
                and not broken.isdisjoint(wire.calls(container, old, request))
            ):
                requests[request.path] = None
        spellings |= _spellings(bench, container, renamed)
        refs |= {f"{name}/{key}" for name in (container.name, container.slug) for key in spellings}
    collect = bench.plugins.collect
    return Affected(
        requests=list(requests),
        sequences=collect(
            wirebench_affected_sequences, bench=bench, refs=refs, requests=set(requests)
        ),
        workflows=collect(wirebench_affected_workflows, bench=bench, refs=refs),
    )


def _spellings(bench: Workbench, container: Container, keys: set[str]) -> set[str]:
    entries = (listed.entry for listed in bench.catalog.operations(container))
    return keys.union(*(entry.aliases for entry in entries if entry.key in keys))
