"""An app's routes as named actions, and what each takes according to FastAPI's OpenAPI document."""

import inspect
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from re import Pattern
from typing import Any

from msgspec import Struct
from starlette.routing import compile_path

from wirebench_core.model.contract import Schema
from wirebench_core.redaction import Names
from wirebench_core.schemas.keywords import PREFIX
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_nwire.serving.surface import log

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PATH_PARAMETER = re.compile(r"\{(\w+)\}")


class RouteMethod(Struct, frozen=True, kw_only=True):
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
        uses = Counter(route.handler for route in endpoints if route.listed)
        self.actions: dict[str, RouteMethod] = {}
        self._in_order: list[tuple[RouteMethod, str | None]] = []
        for route in endpoints:
            name = route.handler if uses[route.handler] == 1 else f"{route.method} {route.path}"
            self._in_order.append((route, name if route.listed else None))
            if route.listed:
                self.actions.setdefault(name, route)

    def action_at(self, method: str, path: str) -> str | None:
        """The action that a request reaches: as in the router, the first that matches."""
        for endpoint, name in self._in_order:
            if endpoint.method == method and endpoint.pattern.match(path):
                return name
        return None


def _endpoints(owner: object, routes: Any, above: str) -> Iterator[RouteMethod]:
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


def _of_route(owner: object, route: Any, whole_path: str) -> Iterator[RouteMethod]:
    try:
        pattern, path, _ = compile_path(whole_path)
    except ValueError:
        return  # A mount and its route name the same parameter, so no input could tell them apart.
    handler = route.endpoint
    while isinstance(handler, partial):
        handler = handler.func
    methods = route.methods or [name for name in _METHODS if hasattr(handler, name.lower())]
    tags = [str(getattr(tag, "value", tag)) for tag in getattr(route, "tags", ())]
    summary = getattr(route, "summary", None) or inspect.cleandoc(handler.__doc__ or "")
    for method in sorted(set(methods) - {"HEAD", "OPTIONS"}):
        yield RouteMethod(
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


class Parameter(Struct, frozen=True):
    key: str
    """Its name in the input, unless that is taken."""
    place: str
    name: str
    schema: Schema
    required: bool = False


def openapi_of(app: object) -> JsonObject:
    """A FastAPI app's document, with references as `bundle` reads them. Other apps have none."""
    try:
        text = jsontext.dump(getattr(app, "openapi", dict)())
    except Exception:
        log.exception("The app cannot describe itself, so its actions have no schemas.")
        return {}
    document: JsonObject = jsontext.parse(text.replace('"#/components/schemas/', f'"{PREFIX}'))
    return document


def parameters_of(
    endpoint: RouteMethod, operation: JsonObject, schemes: JsonObject
) -> list[Parameter]:
    """An operation's parameters and credentials. Those of the path come first."""
    parameters = [*_parameters(endpoint, operation), *_credentials(operation, schemes)]
    return list({(found.place, found.name): found for found in parameters}.values())


def _parameters(endpoint: RouteMethod, operation: JsonObject) -> Iterator[Parameter]:
    """A route's parameters, with those of its mount's path, which the document does not list."""
    for name in PATH_PARAMETER.findall(endpoint.path):
        yield Parameter(name, "path", name, {"type": "string"}, required=True)
    for declared in operation.get("parameters", ()):
        name, place, schema = declared["name"], declared["in"], declared.get("schema", {})
        if place == "query" and Names().is_query(name):
            schema = {**schema, "format": "password"}  # It tells a client not to record the value.
        yield Parameter(name, place, name, schema, declared.get("required", False))


def _credentials(operation: JsonObject, schemes: JsonObject) -> Iterator[Parameter]:
    """A parameter for each credential, under a name that redaction knows to mask."""
    for requirement in operation.get("security", ()):
        for scheme in (schemes.get(name, {}) for name in requirement):
            if scheme.get("type") == "apiKey":
                yield Parameter("apiKey", scheme["in"], scheme["name"], {"type": "string"})
            else:
                schema = {"type": "string", "description": "The Authorization header."}
                yield Parameter("authorization", "header", "authorization", schema)
