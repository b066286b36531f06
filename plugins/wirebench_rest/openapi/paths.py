"""Finds the operations of a document, and the base URLs that it declares for them."""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from wirebench_core.toolbox.media import TOKEN
from wirebench_rest.files import Server
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.wire import PATH_VARIABLE

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
OUTGOING = "outgoing"
"""The part of a contract that holds the calls that the service makes, as operations."""
_MOST_URLS = 256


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


def outgoing_operations(
    documents: Documents, incoming: list[PathOperation]
) -> Iterator[tuple[str, PathOperation]]:
    """The webhooks, and the callbacks of some operations, each with a name for it."""
    holders = [
        (f"webhook {item.key}", item)
        for item in documents.resolved(documents.root["webhooks"]).members()
    ]
    for caller in incoming:
        for callback in documents.resolved(caller.node["callbacks"]).members():
            # A callback's name is in no message, and neither are those of the path's variables.
            owner = f"{caller.method} {PATH_VARIABLE.sub('{}', caller.path)}"
            items = documents.resolved(callback).members()
            holders += [
                (f"callback of {owner} to {item.key}", item)
                for item in items
                if not item.key.startswith("x-")
            ]
    for name, given in holders:
        item = documents.resolved(given)
        for method, node in _operations(documents, item).items():
            yield f"{method} {name}", PathOperation(method, "", item, node, [], None)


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


def declared_servers(documents: Documents, holder: Node) -> list[Server]:
    """As they are written, with each variable's default filled in. They may be relative."""
    if documents.is_swagger:
        return _swagger_servers(holder) if holder is documents.root else []
    listed = map(documents.resolved, documents.resolved(holder["servers"]).items())
    return [
        Server(url=_filled(documents, server), description=server.text("description") or None)
        for server in listed
        if server.text("url")
    ]


def endpoints(documents: Documents, operation: PathOperation) -> list[str]:
    """Its base URLs, with each value that a server's variables list."""
    holders = (operation.node, operation.path_item, documents.root)
    declared = (documents.resolved(holder["servers"]).items() for holder in holders)
    urls = set(operation.servers)
    for server in map(documents.resolved, next(filter(None, declared), ())):
        variables = server["variables"].members()
        listed = {one.key: values for one in variables if (values := one.texts("enum"))}
        for chosen in islice(product(*listed.values()), _MOST_URLS if listed else 0):
            urls.add(_filled(documents, server, dict(zip(listed, chosen, strict=True))))
    return sorted({url.rstrip("/") or "/" for url in urls})


def absolute(documents: Documents, url: str, base: str = "") -> str:
    """Resolve a URL against `base`, or against the document's address if it was downloaded."""
    location = documents.root.file.document.location
    base = base or (location if location.startswith("http") else "")
    if url.startswith("//") and "://" not in base:
        return "https:" + url.rstrip("/")
    try:
        return urljoin(base, url).rstrip("/") if urlsplit(base).netloc else url.rstrip("/")
    except ValueError:
        return url


def _filled(documents: Documents, server: Node, chosen: dict[str, str] | None = None) -> str:
    url = server.text("url").strip()
    for name, value in (chosen or {}).items():
        url = url.replace(f"{{{name}}}", value)
    for name in PATH_VARIABLE.findall(url):
        variable = server["variables"][name]
        if variable.get("default") is not None or variable.texts("enum"):
            choices = [variable.text("default")] * ("default" in variable) + variable.texts("enum")
            url = url.replace(f"{{{name}}}", choices[0])
        else:
            message = f"The variable '{name}' has no default. Put its value in the base URL."
            documents.report("invalid-server", message, server)
    first = url.partition("/")[0]
    # Authors write a bare host, which as a relative URL would name a folder beside the document.
    return f"https://{url}" if "." in first.strip(".") and "://" not in url else url


def _swagger_servers(root: Node) -> list[Server]:
    path = "/" + root.text("basePath").strip("/")
    host = root.text("host").rpartition("://")[2].strip("/")
    schemes = [name for name in ("https", "http") if name in root.texts("schemes")]
    if not host:
        return [Server(url=path)]
    prefixes = [f"{scheme}:" for scheme in schemes] or [""]
    return [Server(url=f"{prefix}//{host}{path}".rstrip("/")) for prefix in prefixes]
