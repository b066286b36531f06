"""The base URLs that a document, a path or an operation declares."""

from urllib.parse import urljoin, urlsplit

from wirebench_rest.files import Server
from wirebench_rest.openapi.documents import Documents, Node
from wirebench_rest.wire import PATH_VARIABLE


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


def _filled(documents: Documents, server: Node) -> str:
    url = server.text("url").strip()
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
