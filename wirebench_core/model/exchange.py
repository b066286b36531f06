"""A request and its response, as they were on the wire. Nothing here is redacted."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Self, TypeAlias

from msgspec import UNSET, Struct

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.lazy import lazy

if TYPE_CHECKING:
    from wirebench_core.toolbox.xmltext import Element

__all__ = ["Attachment", "Exchange", "Headers", "Message"]

Headers: TypeAlias = Sequence[tuple[str, str]]
"""In wire order; a name may repeat."""


class Message:
    """Headers and a body. The body is decoded and parsed at most once, for all its readers."""

    def __init__(
        self, body: bytes = b"", headers: Headers = (), content_type: str | None = None
    ) -> None:
        self.body = body
        self.headers = headers
        self.content_type = (
            self.header("content-type") or "" if content_type is None else content_type
        )

    @classmethod
    def of_text(cls, text: str, content_type: str | None = None, headers: Headers = ()) -> Self:
        """A message whose text is already decoded, whatever encoding it declares."""
        message = cls(text.encode(errors="replace"), headers, content_type)
        message.text = text
        return message

    def header(self, name: str) -> str | None:
        """The first value of a header, in any case."""
        name = name.lower()
        for key, value in self.headers:
            if key.lower() == name:
                return value
        return None

    @lazy
    def text(self) -> str | None:
        """None if the body is binary."""
        return media.text_of(self.body, self.content_type)

    @lazy
    def json(self) -> Json:
        """The parsed body, which readers must not change. Raises `invalid-json`."""
        return jsontext.parse_received(self.body if self.text is None else self.text)

    @lazy
    def outline(self) -> Json:
        """`json`, in less memory: over 16 MiB, objects in long lists are read-only mappings."""
        if len(self.body) > limits.MESSAGE_BYTES and "json" not in vars(self):
            is_utf8 = media.encoding_of(self.body, self.content_type).lower() == "utf-8"
            with suppress(UsageError):  # `json` may still read it.
                return jsontext.outline(self.body if is_utf8 else self.text or "")
        return self.json

    @lazy
    def xml(self) -> "Element":
        """The parsed body, which readers must not change. Raises `invalid-xml`."""
        from wirebench_core.toolbox import xmltext

        return xmltext.parse(self.body if self.text is None else self.text)


class Attachment(Struct, frozen=True):
    name: str
    content_type: str
    content: bytes


class Exchange(Struct, frozen=True, kw_only=True):
    """The answer of `wirebench_send`."""

    method: str
    url: str
    request: Message
    response: Message
    """What assertions, goldens and History see: unpacked and decrypted, if it was either."""
    status: int
    status_text: str
    duration_ms: float
    ok: bool
    """The service reported success."""
    broken: bool = False
    """The response is a failure, which fails a request unless an assertion expects it."""
    crashed: bool = False
    """Its fault blames the service itself, and is none that the contract declares."""
    failure_key: str | None = None
    """Set if one key of the body reports that failure. Only a `match` that names it expects it."""
    wrapper_names: tuple[str, ...] = ()
    """Names that a failure has as a success does. A `match` of only these expects no failure."""
    fault: JsonObject | None = None
    """A failure that the protocol carries as data: `code`, `reason` and perhaps `detail`."""
    result: Json = UNSET
    """The response as JSON. Set only for a call of an operation, and only if it can be read."""
    notes: tuple[str, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    details: JsonObject = {}
    """The protocol's own fields in the result of `send` and `call`."""
