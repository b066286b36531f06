"""Frames as results show them."""

import base64
from collections.abc import Iterable

from websockets.frames import Close

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_websocket.sockets import Frame, size_of

FRAMES = 200
"""The most frames that a result lists."""

PAYLOAD_BYTES = 64 * 1024
"""The most that the payloads of the listed frames hold in all."""


def body_of(frames: Iterable[Frame], direction: str) -> bytes:
    """The text messages of one direction as a JSON array, each parsed if it is JSON."""
    payloads = (frame.payload for frame in frames if frame.direction == direction)
    return jsontext.encode(
        [jsontext.parse_or_text(text) for text in payloads if isinstance(text, str)]
    )


def listed(frames: list[Frame]) -> JsonObject:
    """A payload is shown whole or not at all: a cut could split a secret before it is masked."""
    rows = []
    room = PAYLOAD_BYTES
    is_truncated = len(frames) > FRAMES
    for index, (direction, at, payload) in enumerate(frames[:FRAMES]):
        opcode, size, content = _described(payload)
        row = {
            "index": index,
            "direction": direction,
            "opcode": opcode,
            "at": round(at),
            "size": size,
        }
        if size <= room:
            room -= size
            row |= content
        else:
            is_truncated = True
        rows.append(row)
    return {"frames": rows, "framesTruncated": is_truncated}


def _described(payload: str | bytes | Close) -> tuple[str, int, JsonObject]:
    if isinstance(payload, Close):
        close = {"code": int(payload.code), "reason": payload.reason}
        return "close", 2 + size_of(payload.reason), {"close": close}
    if isinstance(payload, str):
        return "text", size_of(payload), {"text": payload}
    return "binary", len(payload), {"base64": base64.b64encode(payload).decode()}
