"""The contract's documents, with the mock as their only server."""

from pathlib import PurePosixPath
from urllib.parse import quote, urlsplit

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Document, Source
from wirebench_core.model.mocking import Links, Reply
from wirebench_core.toolbox import jsontext, yamltext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.openapi.documents import file_name, parse
from wirebench_rest.openapi.paths import METHODS

ROOTS = ("/openapi.json", "/openapi.yaml", "/swagger.json")
PARTS = "/_contract/"


class Published:
    def __init__(self, source: Source, base_url: str) -> None:
        self._base_url = base_url
        self._links = Links(source)
        self._by_path: dict[str, Json] = {}
        for number, document in enumerate(self._links.documents):
            try:
                value = self._relinked(parse(document), document)
            except UsageError:
                continue
            self._by_path[self._path(number)] = self._addressed(value) if number == 0 else value

    def reply(self, path: str) -> Reply | None:
        value = self._by_path.get(ROOTS[0] if path in ROOTS else path)
        if value is None:
            return None
        syntax = "yaml" if path.endswith(".yaml") else "json"
        text = yamltext.dump(value, sort_keys=False) if syntax == "yaml" else jsontext.pretty(value)
        return Reply(200, (("Content-Type", f"application/{syntax}"),), text.encode())

    def _path(self, number: int) -> str:
        """A file keeps its name, as tools name its schema after it."""
        stem = PurePosixPath(file_name(self._links.documents[number].location)).stem
        return f"{PARTS}{number}/{quote(stem)}.json" if number else ROOTS[0]

    def _addressed(self, root: JsonObject) -> JsonObject:
        if "openapi" in root:
            root.pop("$self", None)
            return root | {"servers": [{"url": self._base_url}]}
        url = urlsplit(self._base_url)
        return root | {"host": url.netloc, "basePath": url.path or "/", "schemes": ["http"]}

    def _relinked(self, value: Json, document: Document, key: str = "") -> Json:
        if isinstance(value, list):
            return [self._relinked(item, document) for item in value]
        if isinstance(value, str):
            return self._link(value, document) if key == "$ref" else value
        if not isinstance(value, dict):
            return value
        return {
            name: self._relinked(member, document, "$ref" if key == "mapping" else name)
            for name, member in value.items()
            if name != "servers" or not _overrides_servers(value, key)
        }

    def _link(self, reference: str, document: Document) -> str:
        address, mark, fragment = reference.partition("#")
        number = self._links.number(address, document) if address else None
        if number is None:
            return reference
        return self._base_url + self._path(number) + mark + fragment


def _overrides_servers(holder: JsonObject, key: str) -> bool:
    """Whether this is a path or an operation, rather than data with a member of that name."""
    is_operation = key in METHODS or "responses" in holder
    is_path = any(isinstance(holder.get(method), dict) for method in METHODS)
    return isinstance(holder["servers"], list) and (is_operation or is_path)
