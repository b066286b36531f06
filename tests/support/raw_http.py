"""A server that answers with exactly the bytes that a test gives it."""

import socketserver
from contextlib import suppress

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


class RawServer(socketserver.ThreadingTCPServer):
    """`answer(request_bytes)` gives bytes, or yields them. None closes the connection."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, servers, answer, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer if callable(answer) else lambda request: answer
        self.requests = []
        self.clients = []
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.url = servers.run(self, is_tls=bool(tls))


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.clients.append(self.client_address)
        with suppress(OSError):
            while request := self._request():
                self.server.requests.append(request)
                answer = self.server.answer(request)
                for piece in [answer] if answer is None or isinstance(answer, bytes) else answer:
                    if piece is None:
                        return
                    self.wfile.write(piece)

    def _request(self):
        head, length = b"", 0
        while (line := self.rfile.readline()) not in (b"\r\n", b""):
            head += line
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
        return head and head + line + self.rfile.read(length)


def redirect(location, status=302, headers=""):
    return (
        f"HTTP/1.1 {status} Moved\r\nLocation: {location}\r\n{headers}Content-Length: 0\r\n\r\n"
    ).encode()
