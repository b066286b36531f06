"""Sends a saved request: opens the socket, sends each message, and gathers the replies."""

import base64
import time
from collections.abc import Sequence

from websockets.frames import CloseCode

from wirebench_core.errors import ProjectError, SendError
from wirebench_core.model.exchange import Attachment, Exchange, Message
from wirebench_core.model.send import Send, sibling_text
from wirebench_core.toolbox import media
from wirebench_core.toolbox.deadline import Deadline
from wirebench_websocket.files import SavedMessage, WebSocketApiFile, WebSocketRequestFile
from wirebench_websocket.frames import FRAMES, body_of, listed
from wirebench_websocket.handshake import Handshake, handshake_of
from wirebench_websocket.sockets import MESSAGES, RejectedError, Socket

PAUSE_SECONDS = 0.5
"""How long a message that is not the last waits for its reply."""

_JSON = "application/json"
_ORDERLY = (CloseCode.NORMAL_CLOSURE, CloseCode.GOING_AWAY, CloseCode.NO_STATUS_RCVD)


def send_request(send: Send[WebSocketRequestFile, WebSocketApiFile]) -> Exchange:
    spec = send.request.spec
    messages = (
        [_payload(send, saved) for saved in spec.messages] if send.body is None else [send.body]
    )
    handshake = handshake_of(send, map(send.expand, spec.subprotocols))
    started = time.perf_counter()
    try:
        socket = Socket(send, handshake)
    except RejectedError as rejected:
        return _turned_away(handshake, rejected, (time.perf_counter() - started) * 1000)
    try:
        is_complete = _converse(socket, messages, spec.settings.replies, send.deadline)
        duration_ms = socket.elapsed_ms
        hung_up = not is_complete and not socket.is_open
    finally:
        socket.close(send.deadline)
    _require_usable(socket, send)
    has_failed = hung_up and socket.close_code not in _ORDERLY
    shortfall = None if is_complete else _why_incomplete(socket, send.deadline, hung_up)
    headers = list(socket.response.headers.raw_items())
    return Exchange(
        method="GET",
        url=handshake.address.url,
        request=Message(body_of(socket.frames, "sent"), socket.sent_headers, _JSON),
        response=Message(body_of(socket.frames, "received"), headers, _JSON),
        status=socket.response.status_code,
        status_text=socket.response.reason_phrase,
        duration_ms=duration_ms,
        ok=not has_failed,
        broken=has_failed,
        fault={"code": socket.close_code, "reason": shortfall} if has_failed else None,
        notes=(shortfall,) if shortfall else (),
        attachments=tuple(
            Attachment(f"frame-{index}.bin", "application/octet-stream", frame.payload)
            for index, frame in enumerate(socket.frames[:FRAMES])
            if frame.direction == "received" and isinstance(frame.payload, bytes)
        ),
        details=listed(socket.frames),
    )


def _converse(
    socket: Socket, messages: Sequence[str | bytes], replies: int | None, deadline: Deadline
) -> bool:
    """Whether every message was sent, and all that was waited for came."""
    unanswered = 0
    if messages:
        socket.await_greeting(deadline)
    for number, message in enumerate(messages, 1):
        socket.drain(deadline)
        if deadline.over or not socket.write(message, deadline):
            socket.read(deadline)  # It finds that the socket is closed.
            return False
        if number < len(messages) and socket.read(deadline, PAUSE_SECONDS) is None:
            unanswered += 1
    if replies is not None:
        while socket.received < replies and socket.read(deadline) is not None:
            pass
        return socket.received >= replies
    if socket.read(deadline) is None:
        return False
    # That may have been the late reply to an earlier message.
    while unanswered and socket.read(deadline, 2 * PAUSE_SECONDS) is not None:
        unanswered -= 1
    return True


def _payload(send: Send, message: SavedMessage) -> str | bytes:
    text = sibling_text(send, message.file)
    if message.format == "text":
        return send.expand(text, media.format_of(text))
    try:
        return base64.b64decode("".join(send.expand(text).split()), validate=True)
    except ValueError:
        raise ProjectError(
            "project-file-invalid",
            f"{message.file} is a binary message. Write its bytes in the file as base64.",
        ) from None


def _require_usable(socket: Socket, send: Send) -> None:
    if send.deadline.cancelled:
        raise send.deadline.error()
    if socket.close_code == CloseCode.MESSAGE_TOO_BIG and not socket.server_closed_first:
        raise SendError(
            "response-too-large",
            "The server sent a message that is over the limit. Raise maxMessageBytes.",
        )


def _why_incomplete(socket: Socket, deadline: Deadline, hung_up: bool) -> str:
    if hung_up:
        return f"The connection ended with code {socket.close_code} before the awaited reply."
    if socket.is_full:
        return f"Gathering stopped at the limit of {MESSAGES:,} messages, or of maxSizeBytes."
    return f"The awaited reply did not come within {deadline.milliseconds} ms."


def _turned_away(handshake: Handshake, rejected: RejectedError, duration_ms: float) -> Exchange:
    response = rejected.response
    if response.status_code == 401 and handshake.credentials.rejected:
        handshake.credentials.rejected()
    return Exchange(
        method="GET",
        url=handshake.address.url,
        request=Message(b"[]", rejected.sent_headers, _JSON),
        response=Message(bytes(response.body), list(response.headers.raw_items())),
        status=response.status_code,
        status_text=response.reason_phrase,
        duration_ms=duration_ms,
        ok=False,
        broken=True,
        notes=("The server did not open the socket, so no message was sent.",),
        details=listed([]),
    )
