"""Tells which operation a response's link to its next page would call."""

import re
from urllib.parse import parse_qsl, unquote

from wirebench_core.model.contract import Contract
from wirebench_core.toolbox.http import address_of
from wirebench_rest.routes import Route, Routes

_CLIMBS = re.compile(r"[/\\]\.\.(?:[/\\;]|$)")
_PAGE_SEGMENT = re.compile(r"(?:/pages?/\d+)?/?$")


def operation_at(url: str, contract: Contract, own_key: str, own_url: str) -> str | None:
    """`own_url` was answered for the operation `own_key`, which shows where the base URL ends."""
    routes = contract.once(Routes, lambda: Routes(contract.operations))
    here, there, method = address_of(own_url), address_of(url), own_key.partition(" ")[0]

    def at(path: str) -> list[Route]:
        """The best first. A server may decode a slash before it routes, and ignore a last one."""
        bare = path.removesuffix("/")
        return [
            route
            for spelling in (unquote(path), path, bare, f"{bare}/")
            for found, _ in routes.find(spelling or "/")
            for route in found
            if route.method == method
        ]

    if _CLIMBS.search(unquote(there.path)):
        return None
    ends = (slash.start() for slash in re.finditer("/|$", here.path))
    end = next((end for end in ends if any(it.key == own_key for it in at(here.path[end:]))), 0)
    is_under_base = f"{there.path}/".startswith(f"{here.path[:end]}/")
    if is_under_base and (found := at(there.path[end:])):
        return _chosen(found, there.target.partition("?")[2], own_key)
    # A contract seldom lists `/orders/page/2` beside `/orders`.
    is_same_list = _PAGE_SEGMENT.sub("", there.path) == _PAGE_SEGMENT.sub("", here.path)
    return own_key if is_same_list else None


def _chosen(routes: list[Route], query: str, own_key: str) -> str | None:
    """Of the routes of a path, the one that its query picks."""
    pairs = set(parse_qsl(query, keep_blank_values=True))
    fitting = [route for route in routes if route.fixed_query <= pairs]
    if not fitting or any(not route.fixed_query <= fitting[0].fixed_query for route in fitting):
        return None
    # Keys that differ only after a `#` are told apart by headers, and a link changes none.
    is_own = fitting[0].key.partition("#")[0] == own_key.partition("#")[0]
    return own_key if is_own else fitting[0].key
