"""How an operation's arguments and results travel over HTTP: the content of `Operation.wire`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import msgspec

from wirebench_core.model.base import Record
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import FORM, media_type
from wirebench_rest.files import Slot

BodyKind = Literal["json", "form", "multipart", "xml", "lines", "events", "text", "binary"]

GROUPS = {"path": "path", "query": "query", "header": "headers", "cookie": "cookies"}
"""The argument that holds the parameters of each location."""

PART_HEADERS = "partHeaders"
"""The argument that holds the headers of a multipart body's parts, by part."""

PATH_VARIABLE = re.compile(r"\{([^{}/]+)\}")
EVENT_STREAM = "text/event-stream"
OTHER_PARTS = "*"
"""In `Media.encodings`, the parts of a list that have no entry for their position."""

_JSON = re.compile(r".*[/+](x-)?json|application/x-amz-json-.*")
_LINES = re.compile(r".*[/+](x-)?(jsonl|ndjson|jsonlines|json-seq)")
_TEXT = re.compile(r"text/.*|.*[/+](x-)?(yaml|javascript|graphql|sql|jwt|toml|sparql-query)")


class Style(Record, frozen=True, kw_only=True):
    """How a parameter or a field of a form is written."""

    style: str = "form"
    explode: bool = True
    allow_reserved: bool = False
    content_type: str | None = None
    """If set, the value is written in this media type rather than in the style."""
    other_types: tuple[str, ...] = ()
    """The media types that a part may have besides."""
    allow_empty: bool = False


SIMPLE = Style(style="simple", explode=False)


class Parameter(Style, frozen=True, kw_only=True):
    name: str
    location: str
    """A key of `GROUPS`, or `querystring` for one value that is the whole query."""


class Media(Record, frozen=True, kw_only=True):
    """One form that a body may take."""

    content_type: str
    schema: Schema | None = None
    """The body as JSON, without its examples. A sequence of events or lines is an array."""
    encodings: dict[str, Style] = {}
    """For a form, the fields that are not written in the default way."""
    xml_name: str = "root"
    examples: tuple[Json, ...] = ()
    """Its own, where `Operation.outputs` cannot hold them. XML may be given as its text."""

    @property
    def kind(self) -> BodyKind:
        return kind_of(self.content_type)


class Wire(Record, frozen=True, kw_only=True):
    method: str
    path: str
    server: str | None = None
    """Set if the operation is not on the contract's first server."""
    security: JsonObject = {}
    """A request's `auth` and `extraKeys`, where it does not take those of the API as a whole."""
    parameters: tuple[Parameter, ...] = ()
    credentials: tuple[Slot, ...] = ()
    """Where a call may put a credential of its own."""
    bodies: tuple[Media, ...] = ()
    """The one that calls use comes first."""
    responses: dict[str, tuple[Media, ...]] = {}
    """By `200`, `2XX` or `default`."""
    header_styles: dict[str, dict[str, Style]] = {}
    """By the same keys, then by name: the response headers that are not written as `SIMPLE`."""

    def response_key(self, status: int) -> str | None:
        keys = (str(status), f"{status // 100}XX", "default")
        return next((key for key in keys if key in self.responses), None)


def wire_of(contract: Contract, operation: Operation) -> Wire:
    return contract.once(("wire", operation.key), lambda: msgspec.convert(operation.wire, Wire))


@lru_cache(maxsize=256)
def kind_of(content_type: str) -> BodyKind:
    media = media_type(content_type)
    if _JSON.fullmatch(media.name):
        return "json"
    if media.name == FORM:
        return "form"
    if media.name.startswith("multipart/"):
        return "multipart"
    if media.is_xml:
        return "xml"
    if media.name == EVENT_STREAM:
        return "events"
    if _LINES.fullmatch(media.name):
        return "lines"
    return "text" if _TEXT.fullmatch(media.name) else "binary"


def matching(declared: Sequence[Media], content_type: str) -> Media | None:
    """The declared form of a body: by name, then as any JSON or any XML, then by wildcard."""
    if declared and declared[0].content_type == content_type:
        return declared[0]
    name, kind = media_type(content_type).name, kind_of(content_type)
    by_name = {media_type(media.content_type).name: media for media in reversed(declared)}
    alike = (media for media in declared if media.kind == kind and kind in ("json", "xml", "lines"))
    in_range = by_name.get(name.partition("/")[0] + "/*") or by_name.get("*/*")
    return by_name.get(name) or next(alike, in_range)


def variable_name(variable: str) -> str:
    """The name in a path variable of some gateway's dialect: `{+name}`, `{proxy+}`, `{id:\\d+}`."""
    return variable.partition(":")[0].partition("=")[0].strip("+*?") or variable
