"""Say what a new version of a contract breaks, for any protocol."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_verbs() -> "Iterable[Verb[Any, Any]]":
    from wirebench_contract_diff.verb import diff_contract

    return [diff_contract]
