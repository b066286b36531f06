"""A contract, compiled: what every protocol turns its own documents into.

Schemas are JSON Schema 2020-12. Their only references are `{"$ref": "#/$defs/NAME"}`, where NAME
is a key of `Contract.definitions` made of `A-Za-z0-9_.-`. Bytes are strings with
`contentEncoding: base64`. A union whose branch is named by a property keeps its `anyOf` or
`oneOf`, and says so beside it:

    "x-subtypes": {"property": "_type", "base": "#/$defs/Pet", "mapping": {"Cat": "#/$defs/Cat"}}

`base` is the branch that applies without the property; an abstract type has none.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from msgspec import Struct, field

from wirebench_core.model.findings import Defect
from wirebench_core.toolbox.jsontext import Json, JsonObject

if TYPE_CHECKING:
    from wirebench_core.model.auth import Credentials
    from wirebench_core.toolbox.http import Tls

__all__ = ["Contract", "Document", "Operation", "OperationEntry", "Route", "Schema", "Source"]

Schema: TypeAlias = JsonObject

_Made = TypeVar("_Made")


class Document(Struct, frozen=True):
    """One file of a contract, byte for byte."""

    location: str
    """An absolute URL; `file:` for a local file."""
    content: bytes


class Source(Protocol):
    """Where `wirebench_import` reads a contract: the user's files, or the project's copy of them.

    Every document that is read is copied into the project, so the same reads work offline later.
    """

    @property
    def location(self) -> str:
        """The root's absolute URL. Its scheme may be one that only a plugin can fetch."""

    @property
    def root(self) -> Document | None:
        """The first document; None if the kernel cannot fetch `location`, or it is a folder."""

    @property
    def folder(self) -> Path | None:
        """The container's `definition` folder, when the contract is read from the project."""

    @property
    def manifest(self) -> JsonObject:
        """That folder's manifest; empty at import."""

    def read(self, reference: str, referrer: Document) -> Document:
        """Read what `referrer` refers to; raises a `WirebenchError` if it is missing or barred."""

    def access(self, url: str) -> "tuple[Credentials, Tls]":
        """The credentials and the trust for an address that the plugin fetches from itself."""

    def keep(self, document: Document, **manifest_keys: Json) -> None:
        """Store a document that the plugin fetched itself, or add keys to one's manifest row.

        The key `file` chooses its path in the `definition` folder.
        """

    def discard(self, document: Document) -> None:
        """Leave out of the project a document that proved not to be part of the contract."""


class OperationEntry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What lists and searches know of an operation. It is read without the operation's schemas."""

    key: str
    """Unique in the contract; the operation's ref is `CONTAINER/key`."""
    name: str
    """What its tool is named after."""
    summary: str = ""
    description: str = ""
    aliases: tuple[str, ...] = ()
    """Other spellings of `key` that a ref may use."""
    tags: tuple[str, ...] = ()
    safe: bool = False
    """The protocol itself says that it changes nothing. Never guessed from a name."""
    idempotent: bool = False
    has_tool: bool = True
    listing: JsonObject = {}
    """The protocol's own fields in the operation's row of `operations`."""


class Route(Struct, frozen=True):
    """How a message picks an operation whose key names some of its arguments."""

    pattern: str
    """The key without those names."""
    argument: str
    """The property of `input` that holds them."""
    names: tuple[str, ...]
    """In the order in which their values travel."""


class Operation(OperationEntry, frozen=True, kw_only=True):
    input: Schema
    """The arguments: `type: object`, with its `properties` written out rather than referred to."""
    outputs: dict[str, Schema] = {}
    """The results by outcome, such as `200` or `fault:NoStock`. The usual success comes first."""
    output_headers: dict[str, Schema] = {}
    """By outcome, an object of the named values that come beside the result, if it has any."""
    route: Route | None = None
    """Set if `key` holds names that no message carries, so that they may change."""
    secured: bool = False
    """The contract says that a call with no auth is refused."""
    traits: JsonObject = {}
    """Named facts besides the schemas that a client depends on, such as endpoints or security."""
    folder: tuple[str, ...] = ()
    """Where `import` saves the operation's request. In an interface, the operation's name."""
    request_name: str = ""
    """That request's name. Default: the operation's, or `Request 1` in an interface."""
    wire: Json = None
    """Whatever else the protocol's codec needs."""

    def input_beside(self, headers: Iterable[str]) -> Schema:
        """The arguments of a call that gets these headers anyway, and need not give them."""
        from wirebench_core.schemas.keywords import ANY_CASE

        group = self.input.get("properties", {}).get("headers")
        if not (isinstance(group, dict) and group.get(ANY_CASE) and group.get("required")):
            return self.input
        supplied = {name.lower() for name in headers}
        left = [name for name in group["required"] if name.lower() not in supplied]
        return self.input | {
            "properties": self.input["properties"] | {"headers": group | {"required": left}},
            "required": [each for each in self.input["required"] if left or each != "headers"],
        }


class Contract(Struct, frozen=True, kw_only=True):
    """The answer of `wirebench_import`, and what later hooks get back from the cache.

    All of it must be JSON. From the cache, the three mappings read each value at first use, so
    look keys up and avoid walking them.
    """

    kind: str
    format: str
    name: str
    operations: Mapping[str, Operation]
    """By key, in the document's order."""
    definitions: Mapping[str, Schema] = {}
    parts: Mapping[str, Json] = {}
    """Records of the protocol's own that operations share."""
    settings: JsonObject = {}
    """The protocol's keys in a new container's file."""
    manifest: JsonObject = {}
    """The protocol's keys in the definition's manifest."""
    problems: tuple[Defect, ...] = ()
    notes: tuple[str, ...] = ()
    """What the user should know after the import, such as which secret to set."""
    may_mark_passwords: bool = True
    """The cache sets this to false if no schema has `format: password`, to save the search."""
    derived: dict[Hashable, Any] = field(default_factory=dict)

    def renamed_in(self, new: "Contract") -> dict[str, str]:
        """The new keys of the operations that keep their route in a later version, by old key."""
        gone, added = self._only_here(new), new._only_here(self)
        return {
            keys[0]: added[pattern][0]
            for pattern, keys in gone.items()
            if len(keys) == 1 == len(added.get(pattern, ()))
        }

    def _only_here(self, other: "Contract") -> dict[str, list[str]]:
        """The keys that the other contract lacks, by the pattern of their route."""
        keys: dict[str, list[str]] = {}
        for key in self.operations:
            if key not in other.operations and (route := self.operations[key].route):
                keys.setdefault(route.pattern, []).append(key)
        return keys

    def once(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """Keep something that is costly to derive, such as a validator, beside the contract."""
        if key not in self.derived:
            self.derived[key] = make()
        made: _Made = self.derived[key]
        return made
