"""Finds the operations of a document."""

from collections.abc import Iterator
from typing import NamedTuple

from wirebench_core.toolbox.media import TOKEN
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.openapi.servers import absolute, declared_servers

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")


class PathOperation(NamedTuple):
    method: str
    path: str
    path_item: Node
    node: Node
    servers: list[str]
    """As the document writes them."""
    own_server: str | None
    """Where it is, if that is none of the servers of the whole API."""


def path_operations(documents: Documents, servers: list[str]) -> Iterator[PathOperation]:
    """Webhooks and callbacks are what the service sends, so they are not among them."""
    for given in documents.resolved(documents.root["paths"]).members():
        if given.key.startswith("x-"):
            continue
        referred = documents.resolved(given)
        shared = given if "parameters" in given or "servers" in given else referred
        operations = _operations(documents, referred) | _operations(documents, given)
        for method, node in operations.items():
            own = declared_servers(documents, node) or declared_servers(documents, shared)
            urls = [server.url for server in own] or servers
            is_apart = set(urls).isdisjoint(servers)
            base = absolute(documents, servers[0])
            own_server = absolute(documents, urls[0], base) if is_apart else None
            yield PathOperation(method, given.key, shared, node, urls, own_server)


def _operations(documents: Documents, path_item: Node) -> dict[str, Node]:
    given = [member for member in path_item.members() if member.key.lower() in METHODS]
    operations = {}
    for member in given + path_item["additionalOperations"].members():
        node = documents.resolved(member)
        if TOKEN.fullmatch(member.key) and isinstance(node.value, dict):
            operations[member.key.upper()] = node
        elif member.reference is None:
            message = "This is not an operation, so it is skipped."
            documents.report("invalid-operation", message, member)
    return operations
