"""Finds the operations whose path template fits a request's path."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias
from urllib.parse import parse_qsl, unquote

from wirebench_rest.wire import PATH_VARIABLE, variable_name

_TAKES_THE_REST = re.compile(r"\{([+*][^{}]+|[^{}]+[+*]|[^{}]+=\*\*|[^{}]+:\.[+*])\}")


class Route(NamedTuple):
    key: str
    method: str
    variables: tuple[str, ...]
    fixed_query: frozenset[tuple[str, str]]
    """Some contracts tell operations apart by a query in the path, as in `/?Action=List`."""


Found: TypeAlias = tuple[list[Route], tuple[str, ...]]
"""The routes of a path, of every method, and the decoded value of each of its variables."""


class _Branch:
    """The routes that share the segments so far."""

    def __init__(self) -> None:
        self.routes: list[Route] = []
        self.literals: dict[str, _Branch] = {}
        self.mixed: dict[re.Pattern[str], _Branch] = {}
        self.variable: _Branch | None = None
        self.rest: _Branch | None = None

    def grow(self, segment: str, *, is_last: bool) -> "_Branch":
        if is_last and _TAKES_THE_REST.fullmatch(segment):
            self.rest = self.rest or _Branch()
            return self.rest
        if PATH_VARIABLE.fullmatch(segment):
            self.variable = self.variable or _Branch()
            return self.variable
        if PATH_VARIABLE.search(segment):
            return self.mixed.setdefault(_pattern(segment), _Branch())
        return self.literals.setdefault(unquote(segment), _Branch())

    def find(self, segments: list[str], values: tuple[str, ...] = ()) -> Iterator[Found]:
        """The most literal paths come first, as OpenAPI asks."""
        if not segments:
            yield from [(self.routes, values)] if self.routes else ()
            return
        segment, rest = segments[0], segments[1:]
        if segment in self.literals:
            yield from self.literals[segment].find(rest, values)
        for pattern, branch in self.mixed.items():
            if match := pattern.fullmatch(segment):
                yield from branch.find(rest, values + match.groups())
        if self.variable and segment:
            yield from self.variable.find(rest, (*values, segment))
        if self.rest and segment:
            yield self.rest.routes, (*values, "/".join(segments))


class Routes:
    def __init__(self, keys: Iterable[str]) -> None:
        """A key is `METHOD /path`, so no operation has to be read."""
        self._root = _Branch()
        for key in keys:
            method, _, template = key.partition(" ")
            path, query = _split(template.partition("#")[0])
            branch = self._root
            segments = path.removeprefix("/").split("/")
            for count, segment in enumerate(segments, 1):
                branch = branch.grow(segment, is_last=count == len(segments))
            fixed = (pair for pair in parse_qsl(query, True) if "{" not in pair[1])
            variables = tuple(map(variable_name, PATH_VARIABLE.findall(path)))
            branch.routes.append(Route(key, method, variables, frozenset(fixed)))
            branch.routes.sort(key=lambda route: -len(route.fixed_query))

    def find(self, path: str) -> Iterator[Found]:
        """The best first."""
        return self._root.find(list(map(unquote, path[1:].split("/"))))


def _split(template: str) -> tuple[str, str]:
    """The path and the query. A `?` inside a variable starts no query."""
    mark = PATH_VARIABLE.sub(lambda found: "_" * len(found[0]), template).find("?")
    return (template, "") if mark < 0 else (template[:mark], template[mark + 1 :])


def _pattern(segment: str) -> re.Pattern[str]:
    """Each variable but the last ends for good where the next text starts: no backtracking."""
    first, *middle, last = (re.escape(unquote(text)) for text in PATH_VARIABLE.split(segment)[::2])
    inner = "".join(f"(?>(.+?){text})" for text in middle)
    return re.compile(f"{first}{inner}(.+){last}", re.DOTALL)
