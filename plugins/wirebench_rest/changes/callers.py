"""Finds the operations that a saved request calls, by its method and URL alone."""

import re
from typing import cast
from urllib.parse import parse_qsl

from wirebench_core.model.contract import Contract
from wirebench_core.model.request import Container, Request
from wirebench_rest.files import ApiFile, RestRequestFile
from wirebench_rest.routes import Routes

_ORIGIN = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*|\$\{[^}]*\}(?=/)")
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}")


def called_operations(container: Container, contract: Contract, request: Request) -> list[str]:
    spec, api = cast(RestRequestFile, request.spec), cast(ApiFile, container.spec)
    url, _, inline = spec.url.strip().partition("?")
    declared = [server["url"] for server in contract.settings.get("servers", ())]
    bases = [base.rstrip("/") for base in (api.base_url, *declared)]
    is_whole = _ORIGIN.match(url)
    if request.container.slug == container.slug:
        # The start of a whole URL may be another name for the same server.
        path = url[is_whole.end() :] if is_whole else "/" + url.lstrip("/")
        paths = [path, *_under(path, [_ORIGIN.sub("", base, 1) for base in bases])]
    else:
        own_base = cast(ApiFile, request.container.spec).base_url.rstrip("/")
        paths = _under(url if is_whole else f"{own_base}/{url.lstrip('/')}", bases)
    routes = contract.once(Routes, lambda: Routes(contract.operations))
    query = {
        *parse_qsl(inline, True),
        *((row.name, row.value) for row in spec.query if row.enabled),
    }
    for path in paths:
        for found, _ in routes.find(_PLACEHOLDER.sub("{}", path)):
            fitting = (route for route in found if route.method == spec.method.upper())
            if keys := [route.key for route in fitting if route.fixed_query <= query]:
                return keys
    return []


def _under(url: str, bases: list[str]) -> list[str]:
    return [url[len(base) :] for base in bases if base and url.startswith(base + "/")]
