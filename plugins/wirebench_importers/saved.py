"""HTTP requests as another tool saved them. Each reader gives these, and `conversion` takes them.

Text is as the tool wrote it, with its own `{{variables}}` and with its credentials.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from wirebench_core.errors import UsageError
from wirebench_core.model.findings import Defect

Phase = Literal["pre", "post", "tests"]


class Row(Struct, frozen=True):
    name: str
    value: str = ""
    enabled: bool = True
    description: str | None = None


class Variable(Row, frozen=True, kw_only=True):
    type: str = "string"
    """What a script gets: `string`, `number`, `boolean` or `object`. `value` spells it."""
    secret: bool = False


class Part(Row, frozen=True, kw_only=True):
    is_file: bool = False
    """`value` is then a path, relative to the collection."""
    content_type: str | None = None
    file_name: str | None = None


class Body(Struct, frozen=True, kw_only=True):
    kind: Literal["raw", "form", "multipart", "file", "graphql"]
    text: str = ""
    """The raw text, the file's path or the query."""
    content_type: str | None = None
    """What is sent unless a header names another."""
    parts: Sequence[Part] = ()
    """The fields of a form, or the parts."""
    variables: str = ""
    """Those of a GraphQL query, as JSON."""
    operation_name: str = ""


class Auth(Struct, frozen=True):
    type: str
    """`none`, `basic`, `bearer`, `apikey`, `digest`, `ntlm`, `oauth2`, `awsv4`, or another."""
    values: Mapping[str, str] = {}
    """By the tool's own keys."""


class Script(Struct, frozen=True):
    phase: Phase
    code: str


class Settings(Struct, frozen=True, kw_only=True):
    """None is the tool's default."""

    timeout_ms: int | None = None
    follow_redirects: bool | None = None
    max_redirects: int | None = None
    encode_url: bool | None = None
    trust_invalid: bool | None = None
    omit_headers: tuple[str, ...] = ()


class Level(Struct, frozen=True, kw_only=True):
    """What a collection, a folder and a request all have."""

    name: str
    description: str | None = None
    headers: Sequence[Row] = ()
    auth: Auth | None = None
    """None inherits."""
    scripts: Sequence[Script] = ()
    variables: Sequence[Variable] = ()
    captures: Sequence[Row] = ()
    """Variables that are set after the response. Each value is a JavaScript expression."""
    file: str = ""
    """Where it was read, relative to a collection that is a folder."""


class Request(Level, frozen=True, kw_only=True):
    method: str = "GET"
    url: str
    """With the query that is sent."""
    query: Sequence[Row] = ()
    """The tool's table of that query, which also has the rows that are off."""
    path_params: Sequence[Row] = ()
    """For each `:name` in the path."""
    body: Body | None = None
    asserts: Sequence[Row] = ()
    """Bruno's: an expression such as `res.status`, and a value such as `eq 200`."""
    settings: Settings = Settings()
    tags: Sequence[str] = ()


class Folder(Level, frozen=True, kw_only=True):
    items: Sequence["Request | Folder"] = ()
    """In the order in which they run."""

    def levels(self) -> Iterator[Level]:
        """Itself, and all that it holds."""
        yield self
        for item in self.items:
            yield from item.levels() if isinstance(item, Folder) else [item]

    def requests(self) -> Iterator[Request]:
        return (level for level in self.levels() if isinstance(level, Request))


class Environment(Struct, frozen=True):
    name: str
    variables: Sequence[Variable]


class Suite(Struct, frozen=True, kw_only=True):
    format: str
    root: Folder
    environments: Sequence[Environment] = ()
    losses: Sequence[Defect] = ()
    """What the reader met and left out."""
    script_api: str = ""
    """The `api` of its scripts."""
    inner_first: bool = False
    """After a response, a request's script runs before those of its folders."""
    is_traffic: bool = False
    """It was recorded or pasted, and is nobody's test. Its text has `${name}`, not `{{name}}`."""


def loss(message: str, where: str) -> Defect:
    return Defect(code="not-imported", message=message, where=where)


def broken(place: object, problem: str) -> UsageError:
    """The error for a file that cannot be read. `place` is the file, with the line or the key."""
    return UsageError(
        "invalid-input", f"{place}: {problem.rstrip('.')}. Correct it, and try again."
    )


def with_newlines(text: str) -> str:
    """A lone CR ends a line only in a text that has no LF. Elsewhere it is part of a value."""
    return text.replace("\r\n", "\n") if "\n" in text.rstrip("\n") else text.replace("\r", "\n")
