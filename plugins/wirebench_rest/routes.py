"""Finds the operations whose path template fits a request's path."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias
from urllib.parse import parse_qsl, unquote

from wirebench_rest.wire import PATH_VARIABLE, variable_name

READINGS = 64
"""The most ways that are tried to part a path among its variables. One more shows the cut."""

_TAKES_THE_REST = re.compile(r"\{([+*][^{}]+|[^{}]+[+*]|[^{}]+=\*\*|[^{}]+:\.[+*])\}")


class Route(NamedTuple):
    key: str
    method: str
    variables: tuple[str, ...]
    fixed_query: frozenset[tuple[str, str]]
    """Some contracts tell operations apart by a query in the path, as in `/?Action=List`."""


Readings: TypeAlias = list[tuple[str, ...]]
"""Each way to read a path: the decoded value of each of its variables."""

Found: TypeAlias = tuple[list[Route], Readings]
"""The routes of a path, of every method."""


class _Mixed:
    """A segment with text beside its variables, such as `{name}.{format}`."""

    def __init__(self, texts: tuple[str, ...]) -> None:
        self.branch = _Branch()
        self._first, *self._middle, self._last = texts
        # Each variable but the last ends for good where the next text starts: no backtracking.
        inner = "".join(f"(?>(.+?){re.escape(text)})" for text in self._middle)
        self._pattern = re.compile(
            f"{re.escape(self._first)}{inner}(.+){re.escape(self._last)}", re.DOTALL
        )

    def readings(self, segment: str) -> Readings:
        """A value may hold the text that parts the variables, as `1.2` does in `1.2.json`."""
        decoded = unquote(segment)
        if not (match := self._pattern.fullmatch(decoded)):
            return []
        # Where a client has encoded that text, it is part of a value.
        plain = self._splits(segment) if all(self._middle) and segment != decoded else []
        found = [tuple(map(unquote, values)) for values in plain]
        return list(dict.fromkeys([*found, match.groups(), *self._splits(decoded)]))

    def _splits(self, segment: str) -> Readings:
        if not (segment.startswith(self._first) and segment.endswith(self._last)):
            return []
        splits: Readings = [(segment[len(self._first) : len(segment) - len(self._last)],)]
        for text in self._middle:
            longer = (
                (*done, rest[: at.start()], rest[at.start() + len(text) :])
                for *done, rest in splits
                for at in re.finditer(f"(?s)(?<=.)(?={re.escape(text)}.)", rest)
            )
            splits = list(islice(longer, READINGS + 1))
        return splits


class _Branch:
    """The routes that share the segments so far."""

    def __init__(self) -> None:
        self.routes: list[Route] = []
        self.literals: dict[str, _Branch] = {}
        self.mixed: dict[tuple[str, ...], _Mixed] = {}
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
            texts = tuple(map(unquote, PATH_VARIABLE.split(segment)[::2]))
            if texts not in self.mixed:
                self.mixed[texts] = _Mixed(texts)
                self.mixed = dict(sorted(self.mixed.items(), key=lambda it: -len("".join(it[0]))))
            return self.mixed[texts].branch
        return self.literals.setdefault(unquote(segment), _Branch())

    def find(self, segments: list[str], values: Readings) -> Iterator[Found]:
        """The most literal paths come first, as OpenAPI asks."""
        if not segments:
            yield from [(self.routes, values)] if self.routes else ()
            return
        segment, rest = unquote(segments[0]), segments[1:]
        if segment in self.literals:
            yield from self.literals[segment].find(rest, values)
        for mixed in self.mixed.values():
            if readings := mixed.readings(segments[0]):
                longer = (before + more for before in values for more in readings)
                yield from mixed.branch.find(rest, list(islice(longer, READINGS + 1)))
        if self.variable and segment:
            yield from self.variable.find(rest, [(*before, segment) for before in values])
        if self.rest and segment:
            yield self.rest.routes, [(*before, unquote("/".join(segments))) for before in values]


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
        return self._root.find(path[1:].split("/"), [()])


def _split(template: str) -> tuple[str, str]:
    """The path and the query. A `?` inside a variable starts no query."""
    mark = PATH_VARIABLE.sub(lambda found: "_" * len(found[0]), template).find("?")
    return (template, "") if mark < 0 else (template[:mark], template[mark + 1 :])
