"""An exchange after redaction: what results, reports and History hold."""

from typing import Literal, Self

from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.findings import Failure
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.masks import MASK as MASK
from wirebench_core.toolbox.masks import MASK_IN_XML as MASK_IN_XML

__all__ = [
    "MASK",
    "MASK_IN_XML",
    "Entry",
    "Mask",
    "Redirect",
    "ShownEntry",
    "ShownMessage",
    "Side",
    "Summary",
    "Unexpanded",
]


class Mask(Record, frozen=True, kw_only=True):
    """Where a value was masked, so that nothing takes the mask for a value."""

    path: str
    """A JSON Pointer, an XML path of local names with no indexes, `header:NAME` or `url`."""
    kind: Literal["name", "secret"]
    """`secret`: it held one of the user's own secrets. `name`: any other credential."""


class ShownMessage(Record, frozen=True, kw_only=True):
    headers: tuple[tuple[str, str], ...] = ()
    content_type: str = ""
    text: str | None = None
    binary: bytes = b""
    """The body, when it has no text."""
    masks: tuple[Mask, ...] = ()
    fingerprints: tuple[str, ...] = ()
    """Only in History, and never shown: one for each mask in a response's body, in their order."""

    def message(self) -> Message:
        if self.text is None:
            return Message(self.binary, self.headers, self.content_type)
        return Message.of_text(self.text, self.content_type, self.headers)

    def header_map(self) -> dict[str, str]:
        """Lower-case names, with the values of a repeated header joined."""
        joined: dict[str, str] = {}
        for name, value in self.headers:
            name = name.lower()
            joined[name] = f"{joined[name]}, {value}" if name in joined else value
        return joined


class Unexpanded(Record, frozen=True, kw_only=True):
    """The request before its placeholders and handles were filled, from which `save` works."""

    container: str
    """The container's slug; empty for an exchange that belongs to none."""
    operation_key: str | None = None
    arguments: JsonObject | None = None
    """Set for a call. The fields from `file` on are for any other request."""
    fingerprints: dict[str, str] = {}
    """Never shown: each masked argument by its pointer, with a fingerprint in its mask's place."""
    unchecked: bool = False
    """The arguments were sent as they are, whatever the contract says."""
    file: str | None = None
    """Relative to the project."""
    fields: JsonObject = {}
    files: dict[str, str] = {}
    body: str | None = None
    """What replaced the saved body."""


class Summary(Record, frozen=True, kw_only=True):
    """A row of `history list`."""

    id: str
    at: str
    item: str
    """The item path of a saved request, or the ref of a called operation."""
    kind: str
    method: str
    url: str
    status: int | None = None
    """None if no response came; `error` then says why."""
    error: Failure | None = None
    ok: bool
    duration_ms: float
    tags: tuple[str, ...]
    """The first is where the send came from: `cli`, `mcp`, `ui` or `python`."""


class Redirect(Record, frozen=True, kw_only=True):
    status: int
    url: str
    """Where it led."""


class Entry(Summary, frozen=True, kw_only=True):
    status_text: str = ""
    environment: str | None = None
    request: ShownMessage
    response: ShownMessage = ShownMessage()
    redirects: tuple[Redirect, ...] = ()
    timings: dict[str, float] = {}
    """The milliseconds that each phase took, such as `connectMs`."""
    broken: bool = False
    failure_key: str | None = None
    unexpanded: Unexpanded

    def answered(self) -> Self:
        """This entry, for a use that needs its response."""
        if self.error:
            raise UsageError(
                "no-response",
                f"{self.id} got no response ({self.error.code}). Send it again, or name another.",
            )
        return self

    def exchange(self) -> Exchange:
        """What was on the wire, with masks in place of credentials."""
        return Exchange(
            method=self.method,
            url=self.url,
            request=self.request.message(),
            response=self.answered().response.message(),
            status=self.status or 0,
            status_text=self.status_text,
            duration_ms=self.duration_ms,
            ok=self.ok,
            broken=self.broken,
            failure_key=self.failure_key,
        )


class Side(Record, frozen=True, kw_only=True):
    """A request or a response, as a reader gets it."""

    headers: dict[str, str]
    body: str
    binary_bytes: int | None = None
    masks: tuple[Mask, ...] = ()

    @classmethod
    def of(cls, message: ShownMessage) -> Self:
        return cls(
            headers=message.header_map(),
            body=message.text or "",
            binary_bytes=len(message.binary) or None,
            masks=message.masks,
        )


class ShownEntry(Summary, frozen=True, kw_only=True):
    """An entry as `history show` and the page give it, without what only Wirebench reads."""

    status_text: str
    environment: str | None = None
    request: Side
    redirects: tuple[Redirect, ...] = ()
    timings: dict[str, float] = {}
    response: Side

    @classmethod
    def of(cls, entry: Entry) -> Self:
        fields = {name: getattr(entry, name) for name in cls.__struct_fields__}
        fields.update(request=Side.of(entry.request), response=Side.of(entry.response))
        return cls(**fields)
