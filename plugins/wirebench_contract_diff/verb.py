"""`diff-contract`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import structs

from wirebench_contract_diff.changes import ContractDiff, FailingDiff
from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract
from wirebench_core.model.request import Container
from wirebench_core.model.verb import Input, about, verb
from wirebench_core.toolbox import files
from wirebench_core.workbench import Workbench

_IN_PROJECT = "project:"


class DiffInput(Input, frozen=True, kw_only=True):
    old: Annotated[
        str, about("The earlier contract: a file, a URL or project:NAME.", positional=True)
    ]
    new: Annotated[
        str, about("The later contract: a file, a URL or project:NAME.", positional=True)
    ]
    fail_on: Annotated[
        Literal["breaking", "any", "none"],
        about("Which changes make the exit code 1. Default: breaking.", only="terminal"),
    ] = "breaking"
    reporter: Annotated[
        tuple[str, ...],
        about("Also write a report to a file.", metavar="markdown=FILE|json=FILE", only="terminal"),
    ] = ()


@verb(
    "diff-contract",
    tool="diff_contract",
    example="wirebench diff-contract project:Shop openapi.yaml",
)
def diff_contract(bench: Workbench, arguments: DiffInput) -> ContractDiff:
    """Compare two versions of a contract, and say what would break an existing client.

    With project:NAME, it also names the saved requests, sequences and workflows that a breaking
    change touches. Over MCP, a file or a URL needs --allow-write.
    """
    from wirebench_contract_diff.affected import compare_in_project

    reports = [_report(text) for text in arguments.reporter]
    sides = (arguments.old, arguments.new)
    if not all(side.startswith(_IN_PROJECT) for side in sides):
        bench.gates.require("write")
    containers = {
        side: bench.project.container(side.removeprefix(_IN_PROJECT))
        for side in sides
        if side.startswith(_IN_PROJECT)
    }
    old, new = (_read(bench, side, containers.get(side)) for side in sides)
    if old.kind != new.kind:
        raise UsageError(
            "invalid-input",
            f"The old contract is {old.kind} and the new one is {new.kind}. "
            "Name two versions of the same contract.",
        )
    if _is_empty(bench, old) and _is_empty(bench, new):
        raise UsageError(
            "invalid-contract",
            "Neither contract has an operation, so nothing was compared. Name the documents that "
            "have the paths or the bindings.",
        )
    diff = compare_in_project(bench, list(containers.values()), old, new)
    if {"breaking": diff.summary.breaking, "any": diff.changes, "none": 0}[arguments.fail_on]:
        diff = FailingDiff(**structs.asdict(diff))
    for write, path in reports:
        files.write_atomically(path, f"{write(bench.redactor.result(diff))}\n".encode())
    return diff


def _is_empty(bench: Workbench, contract: Contract) -> bool:
    from wirebench_contract_diff.affected import wire_format

    if contract.operations:
        return False
    view = wire_format(bench, contract.kind).view(contract)
    return not view.operations and not any(found.directions for found in view.types.values())


def _report(text: str) -> tuple[Callable[[ContractDiff], str], Path]:
    from wirebench_contract_diff.reports import REPORTERS

    name, _, path = text.partition("=")
    if name not in REPORTERS or not path:
        raise UsageError(
            "invalid-input", f"'{text}' is not a reporter. Use markdown=FILE or json=FILE."
        )
    return REPORTERS[name], files.typed_path(path)


def _read(bench: Workbench, side: str, container: Container | None) -> Contract:
    return bench.catalog.contract(container) if container else bench.read_contract(side)[1]
