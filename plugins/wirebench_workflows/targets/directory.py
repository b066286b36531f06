"""Finds the targets that are not operations of a contract, and applies the gates to them."""

from fnmatch import fnmatchcase

from wirebench_core.errors import RefusedError
from wirebench_core.model.targets import Target
from wirebench_core.workbench import Workbench
from wirebench_workflows.targets.ops import ops_target
from wirebench_workflows.targets.tcp_file import TcpFile

FOLDER = "workflows"
_SUFFIX = ".target.yaml"


def own_targets(bench: Workbench) -> list[Target]:
    """The project's TCP targets, and `ops` unless the project has its own use for the name."""
    found = []
    for path in sorted((bench.project.root / FOLDER).glob(f"[!.]*{_SUFFIX}")):
        from wirebench_workflows.targets.tcp import tcp_target

        spec = bench.project.reader.read(path, TcpFile)
        found.append(tcp_target(bench, path.name.removesuffix(_SUFFIX), spec))
    return found if bench.project.find_container("ops") else [*found, ops_target()]


def all_targets(bench: Workbench) -> dict[str, Target]:
    """The targets of all plugins, by name. Of two with one name, the first wins."""
    by_name: dict[str, Target] = {}
    for target in bench.plugins.targets(bench):
        by_name.setdefault(target.name, target)
    return by_name


def require_selected(bench: Workbench, target: Target) -> None:
    selectors = bench.gates.tools
    if selectors is None or target.sandbox:
        return
    if not any(fnmatchcase(target.name, selector) for selector in selectors):
        raise RefusedError(
            "operation-not-allowed",
            f"'{target.name}' is outside this server's --tools. Restart it with a wider list.",
        )
