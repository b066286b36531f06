"""What differs under TLS."""

import socket
import socketserver
import ssl
import sys

import pytest

from tests.support import certificates
from tests.support.raw_http import OK
from wirebench_core.errors import SendError
from wirebench_core.toolbox.http import HttpRequest
from wirebench_core.toolbox.http.tls import Tls

TRUSTING = Tls(authorities=certificates.authority("ours").cert_pem.bytes())


@pytest.fixture
def context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificates.issued("server", "ours").configure_cert(context)
    return context


def test_an_https_proxy_is_verified_and_forwards_to_a_plain_service(
    raw, send, context, monkeypatch
):
    proxy, service = raw(OK, context), raw(OK)
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:pw@"))
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(SendError, match="CERTIFICATE_VERIFY_FAILED"):
        send(service.url)
    assert send(service.url, tls=TRUSTING).body == b"ok"
    (forwarded,) = proxy.requests
    assert forwarded.startswith(f"GET {service.url}/ HTTP/1.1".encode())
    assert forwarded.count(b"Proxy-Authorization: Basic bWU6cHc=") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a reset may discard the answer.")
def test_a_refusal_in_the_middle_of_an_upload_is_the_response(serve, send, context):
    class Refuse(socketserver.BaseRequestHandler):
        def handle(self):
            with context.wrap_socket(self.request, server_side=True) as secure:
                secure.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                secure.recv(1)
                secure.sendall(b"HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")

    url = serve.run(socketserver.TCPServer(("127.0.0.1", 0), Refuse), is_tls=True)
    response = send(HttpRequest("POST", url, body=bytes(30 << 20)), tls=TRUSTING)
    assert (response.status, response.body) == (413, b"no")
