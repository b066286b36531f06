import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from requests.auth import HTTPDigestAuth

from tests.support.raw_http import OK
from wirebench_core.errors import RefusedError, SendError
from wirebench_core.model.auth import Credentials
from wirebench_core.toolbox.http import HttpRequest, new_cookie_jar, origin


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("/a/%2e%2e/../b//c?x[]=%2f&y=|&z=100%", "/a/%2e%2e/../b//c?x[]=%2f&y=|&z=100%"),
        ("/caf\u00e9 au lait?q=a\r\nb#fragment", "/caf%C3%A9%20au%20lait?q=a%0D%0Ab"),
        ("?only=query", "/?only=query"),
    ],
)
def test_a_target_is_sent_as_given(raw, send, given, sent):
    server = raw(OK)
    assert send(server.url + given).url == server.url + sent
    assert server.requests[0].startswith(f"GET {sent} HTTP/1.1\r\n".encode())


def test_origins_compare_whatever_their_spelling():
    assert origin("HTTPS://user:p@ss@B\u00fccher.Example:443/x") == "https://xn--bcher-kva.example"
    assert origin("http://[::1]:8080") == "http://[::1]:8080"


@pytest.mark.parametrize(
    "url", ["/hunter2", "http://u:hunter2/x@host/", "http:///hunter2", "ftp://u:hunter2@127.0.0.1"]
)
def test_an_unusable_url_is_refused_without_being_quoted(send, url):
    with pytest.raises(RefusedError, match="invalid-url") as raised:
        send(url)
    assert "hunter2" not in raised.value.message


def test_what_is_reported_as_sent_is_what_was_sent(raw, send):
    server = raw(OK)
    headers = [("X-Tag", "a"), ("X-Tag", "b"), ("Content-Length", "1"), ("x-key", "typed")]
    request = HttpRequest("POST", server.url, headers, b"body", ("user-agent", "Accept-Encoding"))
    response = send(request, Credentials(headers=[("X-Key", "auth")]))
    lines = [
        ("Host", server.url.removeprefix("http://")),
        ("X-Tag", "a"),
        ("X-Tag", "b"),
        ("x-key", "typed"),
        ("Accept", "*/*"),
        ("Content-Length", "4"),
    ]
    assert list(response.sent_headers) == lines
    head = "".join(f"{name}: {value}\r\n" for name, value in lines)
    assert server.requests == [f"POST / HTTP/1.1\r\n{head}\r\nbody".encode()]


@pytest.mark.parametrize(
    "header", [("X", "a\r\nEvil: 1"), ("X", "a\r\n folded"), ("X", "a\0"), ("X: y", "z"), ("", "")]
)
def test_a_header_cannot_inject(raw, send, header):
    server = raw(OK)
    with pytest.raises(RefusedError, match="invalid-header"):
        send(HttpRequest("GET", server.url, [header]))
    assert server.requests == []


def test_an_auth_handler_cannot_inject_a_header(raw, send):
    challenge = b'WWW-Authenticate: Digest realm="r", nonce="n"\r\nContent-Length: 0\r\n\r\n'
    server = raw(b"HTTP/1.1 401 Unauthorized\r\n" + challenge)
    with pytest.raises(SendError, match="auth-challenge-invalid"):
        send(server.url, Credentials(handshake=HTTPDigestAuth("me\r\nEvil: 1", "secret")))
    assert len(server.requests) == 1


def test_header_values_beyond_latin_1_travel_as_utf_8(raw, send):
    reply = "HTTP/1.1 204 OK\r\nA: 東京\r\n".encode() + b"B: caf\xe9\r\nA: 2\r\n\r\n"
    server = raw(reply)
    response = send(HttpRequest("GET", server.url, [("A", "東京"), ("B", "café")]))
    assert "A: 東京\r\n".encode() + b"B: caf\xe9\r\n" in server.requests[0]
    assert response.headers == [("A", "東京"), ("B", "café"), ("A", "2")]


def test_netrc_is_never_read(raw, send, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server = raw(OK)
    send(server.url)
    send(server.url, Credentials(headers=[("Authorization", "Bearer t")]))
    assert b"Authorization" not in server.requests[0]
    assert b"Authorization: Bearer t\r\n" in server.requests[1]


def test_a_login_in_the_url_becomes_basic_auth(httpbin, send):
    response = send(httpbin.replace("//", "//ada:p%40ss@") + "/basic-auth/ada/p@ss")
    assert response.status == 200
    assert response.url == f"{httpbin.replace('//', '//ada:p%40ss@')}/basic-auth/ada/p@ss"


def test_cookies_are_kept_only_in_a_jar(httpbin, send):
    jar = new_cookie_jar()
    response = send(f"{httpbin}/cookies/set?a=1&b=2", cookies=jar, follow_redirects=False)
    assert len([name for name, _ in response.headers if name == "Set-Cookie"]) == 2
    typed = HttpRequest("GET", f"{httpbin}/cookies", [("Cookie", "a=typed")])
    assert dict(send(typed, cookies=jar).sent_headers)["Cookie"] == "a=typed; b=2"
    assert "Cookie" not in dict(send(f"{httpbin}/cookies").sent_headers)


def test_a_proxy_gets_the_whole_url_and_its_own_login(raw, send, monkeypatch):
    proxy, service, exempt = raw(OK), raw(OK), raw(OK)
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:pw@"))
    monkeypatch.setenv("no_proxy", exempt.url.removeprefix("http://"))
    send(f"{service.url}/a/../b")
    send(exempt.url)
    (forwarded,) = proxy.requests
    assert forwarded.startswith(f"GET {service.url}/a/../b HTTP/1.1".encode())
    assert b"Proxy-Authorization: Basic bWU6cHc=" in forwarded
    assert (len(service.requests), len(exempt.requests)) == (0, 1)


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


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has all of 127/8")
def test_the_local_address_can_be_chosen(raw, send):
    server = raw(OK)
    send(server.url, bind_address="127.0.0.2")
    assert server.clients[0][0] == "127.0.0.2"


def test_sixty_four_threads_keep_their_connections(raw, send):
    together = threading.Barrier(64, timeout=20)
    server = raw(lambda request: (together.wait(), OK)[1])
    with ThreadPoolExecutor(64) as threads:
        bodies = [each.body for each in threads.map(send, [server.url] * 128)]
    assert bodies == [b"ok"] * 128
    assert len(server.clients) == 64


def test_only_a_safe_request_is_repeated_when_a_kept_connection_closes(raw, send):
    answers = iter([OK, None, OK, None])
    server = raw(lambda request: next(answers))
    assert [send(server.url).body, send(server.url).body] == [b"ok", b"ok"]
    with pytest.raises(SendError, match="connection-closed") as raised:
        send(HttpRequest("POST", server.url))
    assert raised.value.delivered
    assert len(server.requests) == 4


def test_importing_the_transport_imports_no_requests():
    code = "import sys, wirebench_core.toolbox.http; sys.exit('requests' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
