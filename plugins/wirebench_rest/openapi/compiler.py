"""Compiles a whole document."""

import re

from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation, Source
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_rest.files import Server
from wirebench_rest.openapi.composition import schema_name
from wirebench_rest.openapi.documents import Documents, file_name, parse
from wirebench_rest.openapi.operations import Operations
from wirebench_rest.openapi.paths import (
    OUTGOING,
    PathOperation,
    absolute,
    declared_servers,
    outgoing_operations,
    path_operations,
)
from wirebench_rest.openapi.schemas import Converter, Definitions
from wirebench_rest.openapi.security import Security
from wirebench_rest.updating import OWN_SERVERS, SECRET_VARIABLES

_DECLARATION = re.compile(r"""\b(openapi|swagger)["']?\s*:\s*["']?\d""")
_VERSIONS = re.compile(r"2(\.0.*)?|3(\.\d.*)?")


def open_documents(source: Source) -> Documents | None:
    """None if the source is not OpenAPI. One that claims to be, and cannot be read, is refused."""
    if source.root is None:
        return None
    content = source.root.content
    if media.format_of(content[:1024].decode(errors="ignore").lstrip("\ufeff")) == "xml":
        return None
    name = file_name(source.location) or source.location
    try:
        value = parse(source.root)
    except UsageError as error:
        if not _DECLARATION.search(media.text_of(content) or content.decode(errors="replace")):
            return None
        raise UsageError(error.code, f"Cannot read {name}: {error.message}") from None
    documents = Documents(source, source.root, value)
    if not documents.version:
        return None
    if not _VERSIONS.fullmatch(documents.version):
        raise UsageError(
            "unsupported-version",
            f"{name} declares version {documents.version}. Convert it to Swagger 2.0 or OpenAPI 3.",
        )
    return documents


class Compiler:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self.definitions = Definitions(documents)
        self.converters = (
            Converter(documents, self.definitions, "request"),
            Converter(documents, self.definitions, "response"),
        )

    def compile(self) -> Contract:
        documents = self._documents
        servers = declared_servers(documents, documents.root) or [Server(url="/")]
        found = list(path_operations(documents, [server.url for server in servers]))
        servers = [replace(server, url=absolute(documents, server.url)) for server in servers]
        own_servers = {declared.own_server for declared in found if declared.own_server}
        urls = [*(server.url for server in servers), *own_servers]
        security = Security(documents, [declared.node for declared in found], urls)
        operations = self._operations(found, security)
        # The service writes these requests, so they hide what its responses hide.
        sender = Operations(documents, Security(documents, [], urls), *reversed(self.converters))
        outgoing = {
            key: sender.compile(call) for key, call in outgoing_operations(documents, found)
        }
        self._finish_schemas()
        title = " ".join(documents.resolved(documents.root["info"]).text("title").split())
        documents.discard_unused()
        return Contract(
            kind="rest",
            format="openapi",
            name=title or schema_name(documents.root) or "API",
            operations=operations,
            definitions=self.definitions.schemas,
            settings=self._settings(servers) | security.settings(),
            parts={
                SECRET_VARIABLES: security.variables,
                OWN_SERVERS: sorted(own_servers),
                OUTGOING: jsontext.plain(
                    {key: replace(call, traits={}) for key, call in outgoing.items()}
                ),
            },
            manifest={"declaredVersion": documents.version},
            problems=tuple(documents.defects),
            notes=(*_server_notes(servers[0].url), *security.notes()),
        )

    def _operations(self, found: list[PathOperation], security: Security) -> dict[str, Operation]:
        compiler = Operations(self._documents, security, *self.converters)
        operations = {}
        owners: dict[str, str] = {}
        for declared in found:
            operation = compiler.compile(declared)
            identifier = declared.node.text("operationId").strip()
            if identifier and owners.setdefault(identifier, operation.key) != operation.key:
                message = f"{owners[identifier]} has the operationId '{identifier}' too."
                self._documents.report("duplicate-operation-id", message, declared.node)
                operation = replace(operation, aliases=operation.aliases[1:])
            operations[operation.key] = operation
        return operations

    def _finish_schemas(self) -> None:
        requests, responses = self.converters
        requests.finish()
        responses.finish()
        for schema in self._documents.schemas():
            responses.define(schema, unless_in=requests)
        responses.finish()
        self.definitions.break_loops()
        requests.attach_examples()
        responses.attach_examples()

    def _settings(self, servers: list[Server]) -> JsonObject:
        location = self._documents.root.file.document.location
        return {
            "baseUrl": servers[0].url,
            "servers": jsontext.plain([server for server in servers if server.url]),
            "definition": {"source": location, "cache": True, "version": self._documents.version},
        }


def _server_notes(base_url: str) -> list[str]:
    if "://" in base_url and "{" not in base_url:
        return []
    path = base_url if base_url.startswith("/") else ""
    return [
        "The contract gives no whole address. "
        f"Set one with: wirebench env set NAME --endpoint CONTAINER=https://HOST{path}"
    ]
