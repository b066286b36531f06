"""A proxy that answers anything itself, in a network namespace that has only loopback."""

import fcntl
import json
import os
import re
import socket
import ssl
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

ANSWER = json.dumps(
    {"id": "a1", "access_token": "tok-5f3a9c1e7b", "name": "Ada", "items": [{"id": 1}], "total": 1}
).encode()
OWN_HEADERS = {"user-agent", "accept", "accept-encoding", "cache-control", "content-length"}
OWN_HEADERS |= {"connection", "proxy-connection", "postman-token", "request-start-time"}
"""Each tool has its own, so they are not compared."""

SET_FLAGS, IS_UP = 0x8914, 0x1


def isolate(module):
    """Start this program again in a namespace of its own. Linux only."""
    if "WIREBENCH_TEST_ISOLATED" not in os.environ:
        command = ["unshare", "-rn", sys.executable, "-m", module, *sys.argv[1:]]
        os.execvpe("unshare", command, {**os.environ, "WIREBENCH_TEST_ISOLATED": "1"})
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "The namespace has a network."
    with socket.socket() as control:
        fcntl.ioctl(control, SET_FLAGS, struct.pack("16sH22x", b"lo", IS_UP))


class Anything(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        if self.request.recv(1, socket.MSG_PEEK) == b"\x16":
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
            self.setup()
        self.close_connection = False

    def answer(self):
        body = self.body().decode(errors="replace")
        headers = [(k.lower(), v) for k, v in self.headers.items() if k.lower() not in OWN_HEADERS]
        target = re.sub(r"^https?://[^/]*", "", self.path)
        self.server.seen.append(f"{self.command} {target} {sorted(headers)} {body}")
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(ANSWER)}"
        self.wfile.write(f"{head}\r\n\r\n".encode() + ANSWER * (self.command != "HEAD"))

    def body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        del self.headers["transfer-encoding"]
        chunks = []
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            chunks.append(chunk)
        return b"".join(chunks)

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)


def start_proxy():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Anything)
    server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("any.test").configure_cert(server.tls)
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
