"""Finds saved requests by the paths that people type."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.request import Request
from wirebench_core.project import layout
from wirebench_core.project.project import Project


def select(project: Project, selectors: Sequence[str]) -> list[Request]:
    """The requests that any selector covers, in project order. Each must cover at least one."""
    requests = project.requests()
    chosen: set[int] = set()
    for selector in selectors:
        covered = _covered(project, requests, selector) or [find_item(project, selector)]
        chosen.update(map(id, covered))
    return [request for request in requests if not selectors or id(request) in chosen]


def is_named(project: Project, request: Request, selector: str) -> bool:
    """Whether a selector names this very request, and not a folder that holds it."""
    wanted = _normalised(selector)
    if wanted in (_composed(request.path), _composed(disk_path(project, request))):
        return True
    return request.name == selector and not _covered(project, project.requests(), selector)


def find_item(project: Project, item: str) -> Request:
    """One request: by its exact path, else by a selector that covers only it, else by its name."""
    matches = _at_path(project, item)
    if not matches:
        requests = project.requests()
        matches = _covered(project, requests, item)
        if len(matches) != 1:
            matches = [request for request in requests if request.name == item] or matches
        if not matches:
            raise _not_found(item, requests)
    if len(matches) > 1:
        listed = ", ".join(f"'{item_name(project, each, matches)}'" for each in matches[:5])
        raise UsageError(
            "item-ambiguous", f"'{item}' fits {len(matches)} requests. Name one, such as {listed}."
        )
    return matches[0]


def find_to_send(project: Project, item: str) -> Request:
    """Like `find_item`. Where operations share a name, a path means the one that its ref does.

    What writes a request's files guesses nothing, and uses `find_item`.
    """
    return _meant(_at_path(project, item)) or find_item(project, item)


def names_to_send(project: Project, requests: Sequence[Request]) -> list[str]:
    """For each, what `find_to_send` takes: its item path if that will do, else its path on disk."""
    namesakes = defaultdict(list)
    for request in requests:
        namesakes[request.path].append(request)
    meant = {path: _meant(sharing) for path, sharing in namesakes.items()}
    return [
        each.path if meant[each.path] is each else disk_path(project, each) for each in requests
    ]


def item_name(project: Project, request: Request, among: Sequence[Request]) -> str:
    """Its item path, or its path on disk where another request has the same item path."""
    shared = any(other.path == request.path and other is not request for other in among)
    return disk_path(project, request) if shared else request.path


def disk_path(project: Project, request: Request) -> str:
    relative = (request.file or project.root).parts[len(project.root.parts) :]
    return "/".join(relative).removesuffix(layout.REQUEST_SUFFIX)


def _at_path(project: Project, path: str) -> list[Request]:
    likely = [each for each in project.containers if path.startswith(f"{each.name}/")]
    return [request for request in project.requests(likely) if request.path == path]


def _meant(namesakes: list[Request]) -> Request | None:
    by_ref = [
        each for each in namesakes if each.group == f"{each.container.name}/{each.operation_key}"
    ]
    candidates = by_ref or namesakes
    return candidates[0] if len(candidates) == 1 else None


def _covered(project: Project, requests: Sequence[Request], selector: str) -> list[Request]:
    prefix = _normalised(selector)
    return [
        request
        for request in requests
        if _composed(request.path).startswith(prefix)
        or _composed(disk_path(project, request)).startswith(prefix)
    ]


def _normalised(selector: str) -> str:
    cleaned = selector.replace("\\", "/").removeprefix("./").removesuffix(layout.REQUEST_SUFFIX)
    return _composed(cleaned.rstrip("/"))


def _composed(path: str) -> str:
    """macOS may store an accented file name in another form than a keyboard types it."""
    return unicodedata.normalize("NFC", path) + "/"


def _not_found(item: str, requests: Sequence[Request]) -> UsageError:
    paths = {request.path for request in requests}
    hint = near_names(item, paths) or near_names(item, {request.name for request in requests})
    return UsageError(
        "item-not-found",
        f"No saved request matches '{item}'.{hint or ' `operations` lists them under items.'}",
    )
