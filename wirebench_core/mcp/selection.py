"""Which operations get a tool of their own."""

from collections import Counter

from wirebench_core import limits
from wirebench_core.contracts.catalog import Listed
from wirebench_core.errors import RefusedError, UsageError, WirebenchError, near_names
from wirebench_core.workbench import Workbench


def selected(bench: Workbench) -> list[Listed]:
    """Those that `--tools` takes, in project order."""
    if bench.gates.tools == ():
        return []
    return [each for each in _every(bench) if each.tool and each.is_selected(bench.gates.tools)]


def check_flags(bench: Workbench) -> None:
    """Refuse an `-e` or a `--tools` that names what the project does not have."""
    project = bench.project
    for name in bench.gates.environments or ():
        project.environment(name)
    containers = {name for each in project.containers for name in (each.name, each.slug)}
    others = [selector for selector in bench.gates.tools or () if selector not in containers]
    operations = _every(bench) if others else []
    for selector in others:
        if not any(each.is_selected([selector]) for each in operations):
            tags = {
                f"{each.container.name}/{tag}" for each in operations for tag in each.entry.tags
            }
            hint = near_names(selector, containers | tags) or " See 'wirebench operations'."
            raise UsageError(
                "container-not-found",
                f"--tools '{selector}' matches no interface, API, tag or tool name.{hint}",
            )


def too_many(operations: list[Listed]) -> RefusedError | None:
    if len(operations) <= limits.TOOLS:
        return None
    counts = Counter(each.container.name for each in operations).most_common(8)
    return RefusedError(
        "too-many-tools",
        f"{len(operations):,} operations are more than the {limits.TOOLS} tools that a server "
        f"lists ({', '.join(f'{name}: {count:,}' for name, count in counts)}). Pass --on-demand "
        "to let the agent search and call them all, or choose some with --tools.",
    )


def that_fit(operations: list[Listed]) -> list[Listed]:
    """Whole containers, the earliest first, so that a large import takes no tool away."""
    kept: set[str] = set()
    room = limits.TOOLS
    for slug, count in Counter(each.container.slug for each in operations).items():
        if count <= room:
            kept.add(slug)
            room -= count
    return [each for each in operations if each.container.slug in kept]


def _every(bench: Workbench) -> list[Listed]:
    """A contract that cannot be read costs only its own tools."""
    operations: list[Listed] = []
    for container in bench.project.containers:
        try:
            operations += bench.catalog.operations(container)
        except WirebenchError as error:
            bench.console.warn(f"{container.name} has no tools. {error}")
    return operations
