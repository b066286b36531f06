"""Wirebench from Python: open a `Workbench` on a project, and call, send or invoke."""

from typing import TYPE_CHECKING

from wirebench_core.errors import (
    ProjectError,
    RefusedError,
    SendError,
    UsageError,
    WirebenchError,
)

if TYPE_CHECKING:
    from wirebench_core.workbench import Workbench

__all__ = ["ProjectError", "RefusedError", "SendError", "UsageError", "WirebenchError", "Workbench"]


def __getattr__(name: str) -> object:
    # Importing any module of the kernel runs this file, so it must stay light.
    if name == "Workbench":
        from wirebench_core.workbench import Workbench

        return Workbench
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
