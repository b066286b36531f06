"""Which operations get a tool of their own."""

from collections import Counter

from wirebench_core.contracts.catalog import Listed
from wirebench_core.errors import UsageError, WirebenchError, near_names
from wirebench_core.workbench import Workbench


def selected(bench: Workbench) -> list[Listed]:
    """Those that `--tools` takes, in project order."""
    if bench.gates.tools == ():
        return []
    return [
        listed
        for listed in _all_operations(bench)
        if listed.tool and listed.is_selected(bench.gates.tools)
    ]


def check_flags(bench: Workbench) -> None:
    """Refuse an `-e` or a `--tools` that names what the project does not have."""
    project = bench.project
    for name in bench.gates.environments or ():
        project.environment(name)
    containers = {
        name for container in project.containers for name in (container.name, container.slug)
    }
    names = containers | {verb.tool for verb in bench.plugins.verbs() if verb.gate == "send"}
    others = [selector for selector in bench.gates.tools or () if selector not in names]
    operations = _all_operations(bench) if others else []
    for selector in others:
        if not any(listed.is_selected([selector]) for listed in operations):
            tags = {
                f"{listed.container.name}/{tag}"
                for listed in operations
                for tag in listed.entry.tags
            }
            hint = near_names(selector, containers | tags) or " See 'wirebench operations'."
            raise UsageError(
                "container-not-found",
                f"--tools '{selector}' matches no interface, API, tag or tool name.{hint}",
            )


def that_fit(operations: list[Listed], room: int) -> list[Listed]:
    """Whole containers, the earliest first, so that a large import takes no tool away."""
    kept: set[str] = set()
    for slug, count in Counter(listed.container.slug for listed in operations).items():
        if count <= room:
            kept.add(slug)
            room -= count
    return [listed for listed in operations if listed.container.slug in kept]


def _all_operations(bench: Workbench) -> list[Listed]:
    """A contract that cannot be read costs only its own tools."""
    operations: list[Listed] = []
    for container in bench.project.containers:
        try:
            operations += bench.catalog.operations(container)
        except WirebenchError as error:
            bench.console.warn(f"{container.name} has no tools. {error}")
    return operations
