"""Learned workflows: record a task a few times, then run it as one call with no model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.targets import Target
    from wirebench_core.model.verb import Tool, Verb
    from wirebench_core.workbench import Workbench


@hookimpl
def wirebench_verbs() -> "Iterable[Verb[Any, Any]]":
    from wirebench_workflows.verbs import VERBS

    return VERBS


@hookimpl
def wirebench_tools(bench: "Workbench") -> "Iterable[Tool]":
    if not (bench.project.root / "workflows").is_dir():
        return []
    from wirebench_workflows.store import readable_drivers
    from wirebench_workflows.tools import tool_of

    return [tool_of(name, driver) for name, driver in readable_drivers(bench)]


@hookimpl
def wirebench_targets(bench: "Workbench") -> "Iterable[Target]":
    """The project's TCP targets, and `ops` unless the project has its own use for the name."""
    from wirebench_workflows.targets import ops, tcp

    paths = sorted(bench.project.root.glob("workflows/[!.]*.target.yaml"))
    found = [tcp.target_in(bench, path) for path in paths]
    return found if bench.project.find_container("ops") else [*found, ops.TARGET]


@hookimpl
def wirebench_affected_workflows(bench: "Workbench", refs: set[str]) -> list[str]:
    from wirebench_workflows.store import readable_drivers

    drivers = readable_drivers(bench)
    return [name for name, driver in drivers if not refs.isdisjoint(driver.machine.operations())]


@hookimpl
def wirebench_file_types() -> dict[str, type]:
    from wirebench_workflows.machine.driver import Driver
    from wirebench_workflows.targets.tcp import TcpFile

    return {"workflow": Driver, "target": TcpFile}
