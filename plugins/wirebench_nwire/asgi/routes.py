"""An app's routes as actions, each with a name of its own."""

import inspect
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from re import Pattern
from typing import Any

from msgspec import Struct
from starlette.routing import compile_path

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


class Endpoint(Struct, frozen=True, kw_only=True):
    """One method of one route."""

    handler: str
    module: str
    description: str
    method: str
    path: str
    """With the paths of the mounts above it, and `{name}` for each parameter."""
    pattern: Pattern[str]
    listed: bool
    owner: Any
    """The app or mounted app that declares it."""
    own_path: str
    """Its path in the owner's OpenAPI document."""


class Routes:
    def __init__(self, app: object) -> None:
        endpoints = list(_endpoints(app, getattr(app, "routes", ()), ""))
        uses = Counter(each.handler for each in endpoints if each.listed)
        self.actions: dict[str, Endpoint] = {}
        self._in_order: list[tuple[Endpoint, str | None]] = []
        for each in endpoints:
            name = each.handler if uses[each.handler] == 1 else f"{each.method} {each.path}"
            self._in_order.append((each, name if each.listed else None))
            if each.listed:
                self.actions.setdefault(name, each)

    def action_at(self, method: str, path: str) -> str | None:
        """The action that a request reaches: as in the router, the first that matches."""
        for endpoint, name in self._in_order:
            if endpoint.method == method and endpoint.pattern.match(path):
                return name
        return None


def _endpoints(owner: object, routes: Any, above: str) -> Iterator[Endpoint]:
    # Newer versions of FastAPI keep an included router whole, and have a function to open it.
    flattened = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for route in flattened(routes):
        path = getattr(route, "path", None)
        if path is None:
            continue
        if hasattr(route, "routes"):
            yield from _endpoints(route.app, route.routes, above + path)
        elif hasattr(route, "include_in_schema"):
            yield from _of_route(owner, route, above + path)


def _of_route(owner: object, route: Any, whole_path: str) -> Iterator[Endpoint]:
    try:
        pattern, path, _ = compile_path(whole_path)
    except ValueError:
        return  # A mount and its route name the same parameter, so no input could tell them apart.
    handler = route.endpoint
    while isinstance(handler, partial):
        handler = handler.func
    methods = route.methods or [each for each in _METHODS if hasattr(handler, each.lower())]
    tags = [str(getattr(tag, "value", tag)) for tag in getattr(route, "tags", ())]
    summary = getattr(route, "summary", None) or inspect.cleandoc(handler.__doc__ or "")
    for method in sorted(set(methods) - {"HEAD", "OPTIONS"}):
        yield Endpoint(
            handler=getattr(route, "operation_id", None) or route.name,
            module=tags[0] if tags else handler.__module__,
            description=" ".join(summary.partition("\n\n")[0].split()),
            method=method,
            path=path,
            pattern=pattern,
            listed=route.include_in_schema,
            owner=owner,
            own_path=route.path_format,
        )
