"""The keys of `api.yaml` and of a saved request, for the `websocket` kind."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from wirebench_core.model.base import Record
from wirebench_core.model.files import ContainerFile, RequestFile, Row, Transport
from wirebench_core.toolbox.jsontext import Json, JsonObject

if TYPE_CHECKING:
    from wirebench_core.model.send import Send

KIND = "websocket"


class Definition(Record, frozen=True, kw_only=True):
    """The document that the requests were made from. Sends do not read it."""

    kind: str = "asyncapi"
    source: str = ""
    cache: bool = True
    server: str | None = None
    auth: Json = None


class Dialect(Record, frozen=True, kw_only=True):
    """How a workflow talks to the API."""

    format: Literal["json", "text"] = "json"
    """With `text`, commands and replies are lines, named by their first word."""
    command_key: str = "type"
    """The key of a JSON message that names its command."""
    reply_key: str | None = None
    """The key that names the kind of a reply, if it is not `command_key`."""
    greeting: bool = False
    """The server speaks first."""
    ignore: tuple[str, ...] = ()
    """The kinds of message that answer no command, such as heartbeats."""
    subprotocols: tuple[str, ...] = ()


class WebSocketApiFile(ContainerFile, frozen=True, kw_only=True):
    url: str = ""
    definition: Definition | None = None
    workflow: Dialect = Dialect()

    def addresses(self, endpoint: str | None) -> list[str]:
        return [endpoint or self.url]


class SavedMessage(Record, frozen=True, kw_only=True):
    id: str = ""
    name: str = ""
    file: str
    format: Literal["text", "binary"] = "text"
    """A binary message's file holds base64."""
    contract: Json = None


class Settings(Transport, frozen=True, kw_only=True):
    handshake_timeout_ms: int | None = None
    """The deadline of the handshake."""
    max_message_bytes: int | None = None
    """The most to receive in one message."""
    replies: Annotated[int, Meta(ge=0)] | None = None
    """Gather this many messages in all, not just those up to the answer to the last one sent.

    With 0, wait for none.
    """


class WebSocketRequestFile(RequestFile, frozen=True, kw_only=True):
    url: str = ""
    query: tuple[Row, ...] = ()
    headers: tuple[Row, ...] = ()
    subprotocols: tuple[str, ...] = ()
    messages: tuple[SavedMessage, ...] = ()
    """Sent in order, after a wait of up to 100 ms for a greeting.

    Each but the last waits up to 500 ms for a reply.
    """
    contract: Json = None
    settings: Settings = Settings()

    @property
    def transport(self) -> Transport:
        return self.settings

    @property
    def listing(self) -> JsonObject:
        return {"url": self.url}

    def body_file(self, slug: str) -> str | None:
        is_one_text = [message.format for message in self.messages] == ["text"]
        return self.messages[0].file if is_one_text else None

    def consults(self, send: "Send[WebSocketRequestFile, WebSocketApiFile]") -> Iterable[object]:
        api = send.request.container.spec
        messages = [send.sibling(message.file) for message in self.messages]
        return (send.request.auth, send.endpoint or api.url, messages)
