"""What a workflow talks to: the operations of the project, lines over TCP, and plugins."""

from wirebench_core.model.targets import Target
from wirebench_core.workbench import Workbench


def all_targets(bench: Workbench) -> dict[str, Target]:
    """The targets of all plugins, by name. Of two with one name, the first wins."""
    by_name: dict[str, Target] = {}
    for target in bench.plugins.targets(bench):
        by_name.setdefault(target.name, target)
    return by_name
