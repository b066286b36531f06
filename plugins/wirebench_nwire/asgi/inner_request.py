"""The request that a dispatch makes of the app, in this process, and what its reply means."""

from contextlib import suppress
from http.client import responses
from urllib.parse import quote

from starlette.requests import Request
from starlette.types import Message as Event
from starlette.types import Scope

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json
from wirebench_nwire.asgi.inputs import Inputs, RequestParts
from wirebench_nwire.serving.surface import DispatchError, code_of, internal, invalid

DISPATCHED = "nwire.dispatched"
"""Marks the scope of a dispatch's own request, which the middleware then lets pass."""

_INHERITED = ("type", "http_version", "scheme", "server", "client")
_NAMED_FIELDS = 8


class InnerRequest:
    def __init__(self, method: str, parts: RequestParts, outer: Request) -> None:
        root = outer.scope.get("root_path", "")
        headers = [("host", outer.headers["host"]), ("accept", "application/json, */*")]
        self.scope: Scope = {
            **{key: outer.scope[key] for key in _INHERITED},
            # Under this version of ASGI, a streaming response listens for its client to leave.
            "asgi": {"version": "3.0", "spec_version": "2.3"},
            "method": method,
            "root_path": root,
            "path": root + parts.path,
            "raw_path": quote(root + parts.path).encode(),
            "query_string": parts.query.encode(),
            "headers": [
                (name.encode("latin-1"), value.encode("latin-1"))
                for name, value in headers + parts.headers
            ],
            "state": dict(outer.scope.get("state", {})),
            DISPATCHED: True,
        }
        self.status = 500
        self._unread = [{"type": "http.request", "body": parts.body}]
        self._outer = outer
        self._content_type = ""
        self._body = bytearray()

    @property
    def overflowed(self) -> bool:
        return len(self._body) > limits.MESSAGE_BYTES

    async def receive(self) -> Event:
        """Give the body, and after it wait for the dispatching client to disconnect."""
        return self._unread.pop() if self._unread else await self._outer.receive()

    async def send(self, event: Event) -> None:
        if event["type"] == "http.response.start":
            self.status = event["status"]
            headers = dict(event.get("headers", ()))
            self._content_type = headers.get(b"content-type", b"").decode("latin-1")
        self._body += event.get("body", b"")
        if self.overflowed:
            raise BrokenPipeError  # In ASGI, this tells the app that its client has left.

    def result(self) -> Json:
        """The reply's body: JSON if it is JSON, else its text, else a word on what it is."""
        if self.overflowed:
            return f"<a reply of over {limits.MESSAGE_BYTES // limits.MIB} MiB>"
        message = Message(bytes(self._body), (), self._content_type)
        if message.text is None:
            return f"<{len(self._body):,} bytes of {self._content_type or 'no stated type'}>"
        if media.media_type(self._content_type).is_json:
            with suppress(UsageError):
                return message.json
        return message.text or None

    def failure(self, inputs: Inputs, *, expose_errors: bool) -> DispatchError | None:
        code = code_of(self.status)
        if code is None:
            return None
        result = self.result()
        detail = result.get("detail", result) if isinstance(result, dict) else result
        said = f"{self.status} {responses.get(self.status, '')}".strip()
        if detail and detail != responses.get(self.status):
            said += f": {detail if isinstance(detail, str) else jsontext.dump(detail)}"
        if code == "internal_error":
            return internal(said if expose_errors else None)
        if code == "validation_failed":
            return invalid(_wrong_fields(detail, inputs) or said)
        return DispatchError(self.status, code, said)


def _wrong_fields(detail: Json, inputs: Inputs) -> str:
    """FastAPI's findings, without the values that it quotes beside them."""
    named = [
        f"{inputs.field_at(finding['loc'])}: {finding.get('msg')}"
        for finding in (detail if isinstance(detail, list) else ())
        if isinstance(finding, dict) and isinstance(finding.get("loc"), list)
    ]
    more = len(named) - _NAMED_FIELDS
    return "; ".join(named[:_NAMED_FIELDS] + [f"and {more} more"] * (more > 0))
