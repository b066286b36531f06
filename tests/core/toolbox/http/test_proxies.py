import socketserver
import ssl

import pytest

from tests.support import certificates
from tests.support.raw_http import OK
from wirebench_core.errors import RefusedError, SendError
from wirebench_core.toolbox.http import Tls


def test_a_proxy_gets_the_whole_url_and_its_own_login(raw, send, monkeypatch):
    proxy, service, exempt = raw(OK), raw(OK), raw(OK)
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//me:p%40w@"))
    monkeypatch.setenv("NO_PROXY", exempt.url.removeprefix("http://"))
    send(f"{service.url}/a/../b")
    send(exempt.url)
    (forwarded,) = proxy.requests
    assert forwarded.startswith(f"GET {service.url}/a/../b HTTP/1.1".encode())
    assert b"Proxy-Authorization: Basic bWU6cEB3" in forwarded
    assert (len(service.requests), len(exempt.requests)) == (0, 1)


@pytest.mark.parametrize(("exempt", "direct"), [("127.0.0.0/8", False), ("", True)])
def test_a_proxy_can_be_bypassed(raw, send, monkeypatch, exempt, direct):
    proxy, service = raw(OK), raw(OK)
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", exempt)
    send(service.url, direct=direct)
    assert (len(service.requests), proxy.requests) == (1, [])


def test_a_proxy_that_fails_is_named_without_its_password(raw, serve, send, monkeypatch):
    refusing = raw(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
    monkeypatch.setenv("https_proxy", refusing.url.replace("//", "//me:hunter2@"))
    monkeypatch.setenv("http_proxy", serve.closed().replace("//", "//me:hunter2@"))
    for url in (serve.closed(), serve.closed().replace("http", "https")):
        with pytest.raises(SendError, match="proxy-failed") as raised:
            send(url)
        assert "hunter2" not in raised.value.message
        assert not raised.value.delivered
    assert "407" in raised.value.message


@pytest.mark.parametrize("proxy", ["ftp://me:hunter2@127.0.0.1", "http://me:hunter2@127.0.0.1:x"])
def test_an_unusable_proxy_is_refused(serve, send, monkeypatch, proxy):
    monkeypatch.setenv("all_proxy", proxy)
    with pytest.raises(RefusedError, match="proxy-invalid") as raised:
        send(serve.closed())
    assert "hunter2" not in raised.value.message


def test_an_https_proxy_is_verified_and_forwards_to_a_plain_service(raw, send, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificates.issued("server", "ours").configure_cert(context)
    proxy, service = raw(OK, context), raw(OK)
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:pw@"))
    with pytest.raises(SendError, match=r"proxy-failed.*certificate"):
        send(service.url)
    trusting = Tls(authorities=certificates.authority("ours").cert_pem.bytes())
    assert send(service.url, tls=trusting).body == b"ok"
    (forwarded,) = proxy.requests
    assert forwarded.startswith(f"GET {service.url}/ HTTP/1.1".encode())
    assert forwarded.count(b"Proxy-Authorization: Basic bWU6cHc=") == 1


def test_a_socks_proxy_gets_a_login_and_looks_up_the_name(serve, send, monkeypatch):
    heard = []

    class Socks(socketserver.BaseRequestHandler):
        """Plays the proxy, and then the service behind it."""

        def handle(self):
            for answer in (b"\5\2", b"\1\0", b"\5\0\0\1" + bytes(6), OK):
                heard.append(self.request.recv(4096))
                self.request.sendall(answer)

    proxy = serve.run(socketserver.TCPServer(("127.0.0.1", 0), Socks))
    monkeypatch.setenv("ALL_PROXY", proxy.replace("http://", "socks5h://me:pw@"))
    assert send("http://localhost:81/a").body == b"ok"
    assert heard[1:3] == [b"\1\2me\2pw", b"\5\1\0\3\11localhost\0\x51"]
    assert heard[3].startswith(b"GET /a HTTP/1.1\r\n")


def test_a_socks_proxy_that_is_down_is_named(serve, send, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", serve.closed().replace("http", "socks5"))
    with pytest.raises(SendError, match="proxy-failed"):
        send(serve.closed())
