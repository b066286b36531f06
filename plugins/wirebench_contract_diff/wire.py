"""What a protocol says of a contract's messages as they are on the wire.

Values are JSON Schema, as everywhere. What JSON Schema cannot say, such as a field's number or the
order of elements, is a `Layout` on the schema. A protocol only describes one version; the rules for
comparing two are the same for all.
"""

from collections.abc import Mapping
from typing import Literal

import msgspec
from msgspec import Struct

from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.findings import Direction
from wirebench_core.toolbox.jsontext import JsonObject

__all__ = [
    "CONTENT",
    "KNOWN_VALUES",
    "Fact",
    "Field",
    "Layout",
    "Particle",
    "WireMessage",
    "WireOperation",
    "WireType",
    "WireView",
]

LAYOUT = "x-wire"
CONTENT = "x-content"
"""On a string that holds JSON, as the data of an event does: a reference to that JSON's schema."""
KNOWN_VALUES = "x-extensible-enum"
"""The values that are known so far. A reader must expect others, but a writer cannot send them."""


class Fact(Struct, frozen=True, omit_defaults=True):
    """Something that both ends must agree on. It is compared where both versions state it."""

    name: str
    """Fields whose facts named `type` differ are not compared any deeper."""
    value: str
    allows: tuple[str, ...] | Literal["all"] | None = None
    """The sorts of message that this value allows. Default: a sort of its own.

    To lose a sort breaks requests, and to gain one breaks responses. So a fact that always allows
    `()` breaks nothing. A sort that ends in `*` includes all that start like it.
    """
    kind: str = "encoding-changed"
    only: str = ""
    """The clients that depend on it, such as `JSON`, if not all do."""
    rank: float | None = None
    """For a limit: it allows all that one of a lower rank does. If both have it, it decides."""


class Field(Struct, frozen=True, omit_defaults=True):
    tag: str = ""
    """What stands for it on the wire, such as `number 3`. Default: its name."""
    facts: tuple[Fact, ...] = ()
    path: str | None = None
    """What leads to its value in a change's location. Default: `.name`."""


class Particle(Struct, frozen=True, omit_defaults=True):
    """A field, or a group of particles, and how often it comes."""

    kind: Literal["field", "sequence", "choice", "all"]
    name: str = ""
    members: "tuple[Particle, ...]" = ()
    least: int = 1
    most: int | None = 1
    """None is unbounded."""


class Layout(Struct, frozen=True, omit_defaults=True):
    """How the values of a schema are written."""

    facts: tuple[Fact, ...] = ()
    fields: dict[str, Field] = {}
    """By the names in `properties`. Two versions are paired by name, and then by tag."""
    order: Particle | None = None
    """The order of the fields and their counts, where those matter."""
    numbers: dict[str, int] = {}
    """For an enum that travels as a number: that of each name."""
    reserved_numbers: tuple[tuple[int, int], ...] = ()
    """The first and last of each range that earlier versions used."""
    extension_numbers: tuple[tuple[int, int], ...] = ()
    """The first and last of each range in which other contracts may add fields."""
    reserved_names: tuple[str, ...] = ()
    names_only: str = ""
    """The clients that depend on an enum's names and on reserved names, if not all do."""
    is_text: bool = False
    """Every scalar in it travels as text, so that `1` and `"1"` are the same bytes."""
    is_repeatable: bool = False
    """As text, a list of one value is written here as that value is, as in `?tag=x`."""

    def on(self, schema: Schema) -> Schema:
        return schema | {LAYOUT: msgspec.json.encode(self).decode()}


class WireMessage(Struct, frozen=True):
    direction: Direction
    """`request` if the client writes it, and `response` if it reads it, as it does a webhook."""
    schema: Schema | None = None
    bodies: dict[str, Schema] | None = None
    """In place of `schema`: one for each media type, the usual one first."""
    outcome: Literal["success", "failure"] | None = None
    """Set if the message is one of several results. A client counts on a success."""
    successor: str | None = None
    """If it is gone, a new message whose location starts like this is its next version."""
    covered_by: tuple[str, ...] = ()
    """The locations that stand for it in a version that lacks it, the most specific first."""


class WireOperation(Struct, frozen=True):
    messages: dict[str, WireMessage]
    """By location, such as `request` or `response.200.headers`."""
    traits: JsonObject = {}
    """As `Operation.traits`, which these replace."""
    address: str = ""
    """All that picks it on the wire. One that keeps this under a new key was only renamed."""

    @classmethod
    def of(cls, operation: Operation) -> "WireOperation":
        """An operation whose JSON is what travels."""
        messages = {"request": WireMessage("request", operation.input)}
        for index, (name, schema) in enumerate(operation.outputs.items()):
            headers = operation.output_headers.get(name, {"type": "object"})
            messages[f"response.{name}"] = WireMessage(
                "response", schema, outcome="failure" if index else "success"
            )
            messages[f"response.{name}.headers"] = WireMessage("response", headers)
        return cls(messages, operation.traits)


class WireType(Struct, frozen=True):
    """A named type, which may travel though no operation names it."""

    sort: str
    """Such as `message`. The location of a change starts with it."""
    schema: Schema
    directions: frozenset[Direction] = frozenset()
    """How it travels on its own. Empty if it is compared as a part of something else."""
    is_imported: bool = False
    """It is another contract's, so it may come and go with an import."""


class WireView(Struct, frozen=True):
    operations: Mapping[str, WireOperation]
    """By the contract's keys. Other keys are calls that the service makes, such as webhooks."""
    definitions: Mapping[str, Schema] = {}
    clients: str = ""
    """If clients are of several sorts: those that a change in a message breaks, as `binary`."""
    types: Mapping[str, WireType] = {}

    @classmethod
    def of(cls, contract: Contract) -> "WireView":
        """A contract whose JSON is what travels."""
        operations = {key: WireOperation.of(found) for key, found in contract.operations.items()}
        return cls(operations, contract.definitions)
