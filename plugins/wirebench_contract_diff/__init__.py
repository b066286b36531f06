"""Say what a new version of a contract breaks, for any protocol."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.contract import Contract
    from wirebench_core.model.request import Container
    from wirebench_core.model.verb import Result, Verb
    from wirebench_core.workbench import Workbench


@hookimpl
def wirebench_verbs() -> "Iterable[Verb[Any, Any]]":
    from wirebench_contract_diff.verb import diff_contract

    return [diff_contract]


@hookimpl
def wirebench_compare_contracts(
    bench: "Workbench", container: "Container", old: "Contract", new: "Contract"
) -> "Result":
    from wirebench_contract_diff.affected import compare_in_project

    return compare_in_project(bench, [container], old, new)
