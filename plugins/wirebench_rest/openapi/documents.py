"""The files of a contract, places in them, and the references between those places."""

from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote, urldefrag, urljoin

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.contract import Document, Source
from wirebench_core.model.findings import Defect
from wirebench_core.schemas.keywords import TYPES
from wirebench_core.toolbox import files, jsontext, media, yamltext
from wirebench_core.toolbox.jsontext import Json

_REFERENCE_HOPS = 64
_SIGNS = frozenset(
    {
        *("$ref", "$schema", "additionalProperties", "allOf", "anyOf", "const", "enum", "format"),
        *("items", "not", "nullable", "oneOf", "pattern", "properties", "required", "example"),
        *("maximum", "maxItems", "maxLength", "minimum", "minItems", "minLength", "discriminator"),
        *("content", "examples", "externalValue", "flows", "in", "responses", "schema", "scheme"),
        *("delete", "get", "head", "options", "patch", "post", "put", "operationId", "parameters"),
    }
)
_COMMON_WORDS = {
    *("description", "summary", "title"),
    *("contact", "dataValue", "default", "deprecated", "headers", "license", "links", "readOnly"),
    *("serializedValue", "termsOfService", "url", "value", "variables", "version", "writeOnly"),
}


def parse(document: Document) -> Json:
    """Read JSON or YAML, whatever the file is called."""
    text = files.decode(document.content, file_name(document.location))
    if media.format_of(text) != "json":
        return yamltext.load(text)
    try:
        return jsontext.parse(text)
    except UsageError as not_json:
        try:
            return yamltext.load(text)  # YAML in flow style starts with a brace too.
        except UsageError:
            raise not_json from None


def file_name(location: str) -> str:
    return unquote(location.partition("?")[0].rpartition("/")[2])


class Node:
    """A value and its place. Reading a member that is absent or of the wrong type never fails."""

    __slots__ = ("file", "key", "parent", "value")

    def __init__(self, value: Json, file: "File", parent: "Node | None", key: str) -> None:
        self.value = value
        self.file = file
        self.parent = parent
        self.key = key

    def __getitem__(self, key: str) -> "Node":
        return Node(self.get(key), self.file, self, key)

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def get(self, key: str) -> Json:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def text(self, key: str) -> str:
        """A member as text. YAML makes numbers of some names and versions."""
        value = self.get(key)
        return "" if value is None or isinstance(value, dict | list) else str(value)

    def texts(self, key: str) -> list[str]:
        """A member that is a list of texts, or one text in place of the list."""
        value = self.get(key)
        listed = value if isinstance(value, list) else [value]
        return [str(item) for item in listed if item and not isinstance(item, dict | list)]

    def members(self) -> "list[Node]":
        pairs = self.value.items() if isinstance(self.value, dict) else ()
        return [Node(value, self.file, self, key) for key, value in pairs]

    def items(self) -> "list[Node]":
        values = self.value if isinstance(self.value, list) else ()
        return [Node(value, self.file, self, str(at)) for at, value in enumerate(values)]

    def lineage(self) -> "Iterator[Node]":
        """This node, then each that holds it."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent

    @property
    def reference(self) -> str | None:
        """A `$ref` that holds anything but text is a property of that name."""
        reference = self.get("$ref")
        return reference if isinstance(reference, str) else None


class File:
    def __init__(self, document: Document, value: Json) -> None:
        self.document = document
        self.root = Node(value, self, None, "")

    @cached_property
    def named(self) -> dict[str, Node]:
        """The schemas that name themselves, by `$id` and by `#` and their anchor."""
        named: dict[str, Node] = {}
        content = self.document.content
        pending = [self.root] if b"$id" in content or b"nchor" in content else []
        for node in pending:
            if identifier := node.text("$id"):
                named.setdefault(identifier.rstrip("#"), node)
            if anchor := node.text("$anchor") or node.text("$dynamicAnchor"):
                named.setdefault(f"#{anchor}", node)
            inner = node.members() or node.items()
            pending += [child for child in inner if isinstance(child.value, dict | list)]
        return named


class Documents:
    """Reads each file when a reference first leads to it, and collects what is wrong in them."""

    def __init__(self, source: Source, document: Document, value: Json) -> None:
        self.root = File(document, value).root
        self.version = self.root.text("openapi") or self.root.text("swagger")
        self.is_swagger = "openapi" not in self.root
        self.is_json_schema = not self.is_swagger and self.version >= "3.1"
        self.defects: dict[Defect, None] = {}
        self.manifest = source.manifest
        self._source = source
        self._files: dict[str, File | str] = {document.location: self.root.file}
        self._read: dict[str, Document] = {}
        self._used = {self.root.file}
        self._targets: dict[tuple[File, str], Node] = {}
        self._seeking: set[tuple[File, str]] = set()

    def report(self, code: str, message: str, node: Node) -> None:
        self.defects[Defect(code=code, message=message, where=self.where(node))] = None

    def where(self, node: Node) -> str:
        """The file, from the folder of the first one, and a JSON Pointer into it."""
        folder = self.root.file.document.location.partition("?")[0].rpartition("/")[0]
        location = node.file.document.location.partition("?")[0]
        steps = [holder.key for holder in node.lineage()][-2::-1]
        return f"{unquote(location.removeprefix(folder + '/'))}#{jsontext.pointer(steps)}"

    def discard_unused(self) -> None:
        """Keep out of the project each file that proved to be no part of the contract."""
        used = {file.document.location for file in self._used}
        for location in self._read.keys() - used:
            self._source.discard(self._read[location])

    def components(self, section: str) -> Node:
        return self.resolved(self.resolved(self.root["components"])[section])

    def schemas(self) -> list[Node]:
        """The schemas that the first file declares by name."""
        declared = self.components("schemas").members()
        return declared or self.resolved(self.root["definitions"]).members()

    def resolved(self, node: Node) -> Node:
        """The end of a chain of references; a node with no value if the chain is broken."""
        current = node
        for _ in range(_REFERENCE_HOPS):
            if (reference := current.reference) is None:
                return current
            target = self.target(current, reference)
            if target is None:
                break
            current = target
        else:
            self.report("reference-loop", "This reference leads back to itself.", node)
        return Node(None, node.file, node.parent, node.key)

    def target(self, node: Node, reference: str) -> Node | None:
        """Where one reference leads. If it leads nowhere, that is reported."""
        key = (node.file, reference)
        if key in self._targets:
            return self._targets[key]
        found: Node | str = "it leads back to itself"
        if key not in self._seeking:
            self._seeking.add(key)
            found = self._find(node, reference)
            self._seeking.remove(key)
        if isinstance(found, Node):
            self._targets[key] = found
            return found
        if nearby := self._nearby(node, reference):
            return nearby
        self.report("unresolved-reference", f"Cannot follow '{reference}': {found}", node)
        return None

    def _find(self, node: Node, reference: str) -> Node | str:
        address, _, fragment = reference.partition("#")
        start = self._start(node, address) if address else node.file.root
        if isinstance(start, str):
            return start
        found = start.file.named.get(f"#{fragment}") if fragment[:1] not in "/" else None
        found = found or self._walk(start, fragment)
        if found is None:
            return "there is nothing at that place. Correct it, or add what it names."
        if found.file not in self._used and not is_plausible(found.value):
            return "what it names is not part of an OpenAPI document."
        self._used.add(found.file)
        return found

    def _start(self, node: Node, address: str) -> Node | str:
        """The file, or the schema with an `$id`, that an address names."""
        try:
            own = self.root.text("$self")
            if own and urljoin(own, address) == own:
                return self.root
            if own and node.file is self.root.file:
                # What lies beside the address that a document gives itself lies beside it.
                address = address.removeprefix(urljoin(own, "."))
            location = urljoin(node.file.document.location, address)
            if self.is_json_schema:
                base = next(
                    (holder.text("$id") for holder in node.lineage() if "$id" in holder), ""
                )
                identifier = urldefrag(urljoin(base, address)).url
                for file in (node.file, self.root.file):
                    if identifier in file.named:
                        return file.named[identifier]
        except ValueError:
            return "it is not a URL."
        if location not in self._files:
            try:
                document = self._source.read(address, node.file.document)
                self._read[document.location] = document
                known = self._files.get(document.location)
                self._files[location] = known or File(document, parse(document))
                self._files[document.location] = self._files[location]
            except WirebenchError as error:
                self._files[location] = error.message
        file_or_cause = self._files[location]
        return file_or_cause.root if isinstance(file_or_cause, File) else file_or_cause

    def _nearby(self, node: Node, reference: str) -> Node | None:
        """A schema that was pasted in, or split off, keeps pointers from its former root."""
        if not reference.startswith("#/"):
            return None
        starts = [
            holder for holder in node.lineage() if "$defs" in holder or "definitions" in holder
        ]
        found = (self._walk(start, reference[1:]) for start in (*starts, self.root))
        return next(filter(None, found), None)

    def _walk(self, node: Node, pointer: str) -> Node | None:
        for escaped in pointer.removeprefix("/").split("/") if pointer.strip("/") else ():
            step = jsontext.unescape_key(escaped if escaped in node else unquote(escaped))
            if step not in node:
                node = self.resolved(node)
            if step in node:
                node = node[step]
            elif item := next((entry for entry in node.items() if entry.key == step), None):
                node = item
            else:
                return None
        return node


def is_plausible(value: Json) -> bool:
    """Whether it is an object of the specification, or a map or a list of such objects."""
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return _is_object(value) or any(map(_is_object, members))


def _is_object(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    declared = value.get("type")
    return (
        not _SIGNS.isdisjoint(value)
        or isinstance(declared, list)
        or declared in (*TYPES, "file", "basic", "mutualTLS", "openIdConnect")
        or all(key in _COMMON_WORDS or key.startswith("x-") for key in value)
    )
