"""Looks up a container's requests, in a time that does not grow with their number."""

import unicodedata
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from wirebench_core.model.request import BrokenRequest, Request
from wirebench_core.project import layout
from wirebench_core.toolbox.slugs import slug


class RequestIndex:
    """Each answer is in project order."""

    def __init__(self, root: Path, requests: list[Request]) -> None:
        self._root = root
        self._requests = requests
        self._broken: list[int] = []
        self._by_name: defaultdict[str, list[int]] = defaultdict(list)
        self._by_path: defaultdict[str, list[int]] = defaultdict(list)
        for position, request in enumerate(requests):
            if isinstance(request, BrokenRequest):
                self._broken.append(position)
            else:
                self._by_name[request.name].append(position)
                self._by_path[request.path].append(position)

    def called(self, name: str) -> list[Request]:
        return [each for each in self._with_broken(self._by_name, name) if _is_called(each, name)]

    def at(self, path: str) -> list[Request]:
        return [
            each
            for each in self._with_broken(self._by_path, path)
            if path.startswith(group := f"{each.group}/")
            and _is_called(each, path.removeprefix(group))
        ]

    def under(self, prefix: str) -> list[Request]:
        """Those whose item path, or path on disk, is or is below a `composed` path."""
        past = prefix[:-1] + chr(ord("/") + 1)
        start, end = (bisect_left(self._paths, (bound, 0)) for bound in (prefix, past))
        return [self._requests[at] for at in sorted({at for _, at in self._paths[start:end]})]

    def _with_broken(self, positions: dict[str, list[int]], key: str) -> list[Request]:
        return [self._requests[at] for at in sorted([*positions.get(key, ()), *self._broken])]

    @cached_property
    def _paths(self) -> list[tuple[str, int]]:
        return sorted(
            (composed(path), position)
            for position, request in enumerate(self._requests)
            for path in (request.path, path_on_disk(self._root, request))
        )


def path_on_disk(root: Path, request: Request) -> str:
    relative = (request.file or root).parts[len(root.parts) :]
    return "/".join(relative).removesuffix(layout.REQUEST_SUFFIX)


def composed(path: str) -> str:
    """macOS may store an accented file name in another form than a keyboard types it."""
    return unicodedata.normalize("NFC", path) + "/"


def _is_called(request: Request, name: str) -> bool:
    """A broken request answers to each name that it may have, so that no other takes its place."""
    if isinstance(request, BrokenRequest):
        return name in request.possible_names or slug(name) == request.slug
    return request.name == name
