"""The hook through which a plugin names the workflows that a contract's changes affect."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wirebench_core.hookspecs import hookspec

if TYPE_CHECKING:
    from wirebench_core.workbench import Workbench

__all__ = ["wirebench_affected_workflows"]


@hookspec
def wirebench_affected_workflows(bench: "Workbench", refs: set[str]) -> Iterable[str] | None:
    """Name the workflows that call one of `refs`, the operations that broke or were renamed."""
