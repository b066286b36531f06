"""A Postman collection in one form, whichever format it was saved in. `{{names}}` are unfilled."""

from collections.abc import Iterator
from typing import Literal

from wirebench_core.model.base import Record
from wirebench_core.toolbox.jsontext import Json, JsonObject


class Variable(Record, frozen=True, kw_only=True):
    key: str
    value: Json
    type: str = ""
    """Such as `string`, `number` or `secret`."""
    disabled: bool = False


class Pair(Record, frozen=True, kw_only=True):
    """A header, a query parameter or a path variable."""

    key: str
    value: str | None
    """None is a query parameter without `=`."""
    disabled: bool = False


class Field(Pair, frozen=True, kw_only=True):
    """A field of a form."""

    files: tuple[str, ...] | None = None
    """The paths of a file field, relative to the working folder. None for a text field."""
    content_type: str = ""
    file_name: str | None = None


class Url(Record, frozen=True, kw_only=True):
    base: str
    """All that comes before the query. A segment such as `:id` is a path variable."""
    query: tuple[Pair, ...] = ()
    variables: tuple[Pair, ...] = ()


class Body(Record, frozen=True, kw_only=True):
    mode: Literal["raw", "urlencoded", "formdata", "file", "graphql"]
    text: str = ""
    """The raw text, the GraphQL query, or the path of the file."""
    language: str = ""
    """Of a raw body: `json`, `xml`, `html`, `javascript` or `text`."""
    fields: tuple[Field, ...] = ()
    variables: str = ""
    """Of a GraphQL query, as JSON text."""
    operation_name: str = ""
    disabled: bool = False


class Auth(Record, frozen=True, kw_only=True):
    type: str
    """Postman's word, such as `noauth`, `basic`, `bearer`, `apikey` or `oauth2`."""
    parameters: JsonObject = {}


class Request(Record, frozen=True, kw_only=True):
    method: str
    url: Url
    headers: tuple[Pair, ...] = ()
    body: Body | None = None


class Node(Record, frozen=True, kw_only=True):
    """What a collection, a folder and a request have in common."""

    name: str
    id: str = ""
    description: str = ""
    auth: Auth | None = None
    """None inherits."""
    pre_request: tuple[str, ...] = ()
    """The source of each script that is enabled and not blank."""
    tests: tuple[str, ...] = ()
    variables: tuple[Variable, ...] = ()
    """Postman reads only those of the collection itself."""
    settings: JsonObject = {}
    """Its `protocolProfileBehavior`, which is laid over that of its parents."""


class Item(Node, frozen=True, kw_only=True):
    request: Request
    examples: tuple[JsonObject, ...] = ()
    """Its saved responses, as the file has them."""


class Folder(Node, frozen=True, kw_only=True):
    children: "tuple[Folder | Item, ...]" = ()

    def walk(self) -> "Iterator[tuple[tuple[Folder, ...], Item]]":
        """Each request in order, after its parents from this one down."""
        for child in self.children:
            if isinstance(child, Item):
                yield (self,), child
            else:
                yield from (((self, *parents), item) for parents, item in child.walk())


class Collection(Folder, frozen=True, kw_only=True):
    format: Literal["1", "2.0", "2.1"]


class Environment(Record, frozen=True, kw_only=True):
    """An environment, or the globals."""

    name: str
    variables: tuple[Variable, ...]
    is_globals: bool = False
