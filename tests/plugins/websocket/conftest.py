"""A websockets server whose path chooses its behaviour."""

import json
import threading
import time
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve as serve_sockets


def handle(socket):
    path = socket.request.path.partition("?")[0]
    with suppress(ConnectionClosed):
        if path == "/greet":
            socket.send('{"type": "welcome"}')
        elif path == "/handshake":
            headers = {name.lower(): value for name, value in socket.request.headers.raw_items()}
            socket.send(json.dumps({"path": socket.request.path, "got": list(headers.items())}))
        for message in socket:
            for reply in replies(socket, message):
                socket.send(reply)


def replies(socket, message):
    match message:
        case "quiet":
            pass
        case "slow":
            time.sleep(0.7)
            yield "slow"
        case "twice":
            yield "one"
            time.sleep(0.1)
            yield "two"
        case "crash":
            socket.close(1011, "oops")
        case str() if message.startswith('{"type":"'):
            yield '{"type": "tick"}'
            yield json.dumps(shop(json.loads(message)))
        case _:
            yield message


def shop(command):
    if command["type"] == "open":
        return {"type": "opened", "cart": f"cart-{time.monotonic_ns()}"}
    return {"type": "paid"} if "cart" in command else {"type": "error"}


def turn_away(socket, request):
    if request.path == "/private":
        return socket.respond(401, "Who are you?")
    if request.path == "/moved":
        response = socket.respond(302, "")
        response.headers["Location"] = "/"
        return response
    return None


@pytest.fixture
def listen(serve):
    def listen(context=None):
        options = {
            "process_request": turn_away,
            "select_subprotocol": lambda _, offered: next(reversed(offered), None),
        }
        server = serve.enter_context(serve_sockets(handle, "127.0.0.1", 0, ssl=context, **options))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"{'wss' if context else 'ws'}://127.0.0.1:{server.socket.getsockname()[1]}"

    return listen


@pytest.fixture
def url(listen):
    return listen()
