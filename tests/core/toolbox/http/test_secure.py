"""What differs under TLS."""

import socketserver
import ssl
from contextlib import suppress

import pytest
from msgspec.structs import replace

from tests.support import certificates
from tests.support.certificates import certificate, key
from tests.support.nginx import nginx
from tests.support.raw_http import OK
from wirebench_core.errors import SendError
from wirebench_core.toolbox.http import HttpRequest, Timings, Tls

TRUSTING = Tls(authorities=certificates.authority("ours").cert_pem.bytes())


@pytest.fixture
def context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificates.issued("server", "ours").configure_cert(context)
    return context


def test_a_refusal_in_the_middle_of_an_upload_is_the_response(serve, send, context):
    class Refuse(socketserver.BaseRequestHandler):
        def handle(self):
            with context.wrap_socket(self.request, server_side=True) as secure, suppress(OSError):
                secure.recv(1)
                secure.sendall(b"HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
                while secure.recv(65536):
                    pass

    url = serve.run(socketserver.TCPServer(("127.0.0.1", 0), Refuse), is_tls=True)
    response = send(HttpRequest("POST", url, body=bytes(30 << 20)), tls=TRUSTING)
    assert (response.status, response.body) == (413, b"no")


def test_a_connection_is_kept_only_for_the_same_settings(raw, send, context):
    certificates.authority("ours").configure_trust(context)
    context.verify_mode = ssl.CERT_OPTIONAL
    server = raw(OK, context)
    settings = [
        Tls(verify=False),
        TRUSTING,
        replace(TRUSTING, legacy_ciphers=True),
        *(
            replace(TRUSTING, certificate_chain=certificate(name), private_key=key(name))
            for name in ("ada", "bob")
        ),
    ]
    for tls in settings * 2:
        send(server.url, tls=tls)
    assert len(server.clients) == len(settings)
    with pytest.raises(SendError, match="tls-untrusted"):
        send(server.url)


def test_only_a_new_connection_takes_time_to_open(raw, send, context):
    url = raw(OK, context).url
    new, kept = (send(url, tls=TRUSTING).timings for _ in range(2))
    assert 0 not in (new.connect_ms, new.tls_ms, new.first_byte_ms, kept.first_byte_ms)
    assert kept == Timings(first_byte_ms=kept.first_byte_ms)
    assert send(raw(OK).url).timings.tls_ms == 0


@pytest.mark.system
def test_http2_carries_a_request_as_given(send, tmp_path):
    echo = "$server_protocol $request_method $request_uri $http_x_tag $content_length"
    with nginx(tmp_path, f'keepalive_requests 3; return 201 "{echo}";') as url:
        request = HttpRequest("PUT", f"{url}/a/../%2f?b=|", [("X-Tag", "t")], b"body")
        # nginx ends the connection at every third request, which must cost no write.
        for _ in range(20):
            response = send(request, tls=TRUSTING)
            assert response.body == b"HTTP/2.0 PUT /a/../%2f?b=| t 4"
        assert send(request, tls=replace(TRUSTING, http2=False)).version == "HTTP/1.1"
    assert (response.version, response.status, response.reason) == ("HTTP/2", 201, "Created")
