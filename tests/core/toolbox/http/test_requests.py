import socketserver
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from requests.auth import HTTPDigestAuth

from tests.support.raw_http import OK
from wirebench_core.errors import RefusedError, SendError
from wirebench_core.toolbox.http import CookieJar, HttpAuth, HttpRequest, address_of, origin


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
    assert origin("http://stra\u00dfe.test") == "http://xn--strae-oqa.test"
    assert origin("http://my_api.\u4f8b\u3002test") == "http://my_api.xn--fsq.test"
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
    response = send(request, HttpAuth(headers=[("X-Key", "auth")]))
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
        send(server.url, HttpAuth(handshake=HTTPDigestAuth("me\r\nEvil: 1", "secret")))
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
    send(server.url, HttpAuth(headers=[("Authorization", "Bearer t")]))
    assert b"Authorization" not in server.requests[0]
    assert b"Authorization: Bearer t\r\n" in server.requests[1]


def test_a_login_in_the_url_becomes_basic_auth(httpbin, send):
    response = send(httpbin.replace("//", "//ada:p%40ss@") + "/basic-auth/ada/p@ss")
    assert response.status == 200
    assert response.url == f"{httpbin.replace('//', '//ada:p%40ss@')}/basic-auth/ada/p@ss"


def test_cookies_are_kept_only_in_a_jar(httpbin, send):
    jar = CookieJar()
    response = send(f"{httpbin}/cookies/set?a=1&b=2", cookies=jar, follow_redirects=False)
    assert len([name for name, _ in response.headers if name == "Set-Cookie"]) == 2
    typed = HttpRequest("GET", f"{httpbin}/cookies", [("Cookie", "a=typed")])
    assert dict(send(typed, cookies=jar).sent_headers)["Cookie"] == "a=typed; b=2"
    assert "Cookie" not in dict(send(f"{httpbin}/cookies").sent_headers)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has all of 127/8")
def test_the_local_address_can_be_chosen(raw, send):
    server = raw(OK)
    send(server.url, bind_address="127.0.0.2")
    assert server.clients[0][0] == "127.0.0.2"
    with pytest.raises(SendError, match="bindAddress"):
        send(server.url, bind_address="::1")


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


@pytest.mark.parametrize(
    ("method", "body"), [("POST", b"once"), ("PUT", b""), ("DELETE", None), ("PATCH", b"x" * 99)]
)
def test_no_write_is_sent_twice(raw, send, method, body):
    answers = iter([OK, None, OK])
    server = raw(lambda request: next(answers))
    send(server.url)
    with pytest.raises(SendError, match="connection-closed") as raised:
        send(HttpRequest(method, server.url, body=body))
    assert (raised.value.delivered, len(server.requests)) == (True, 2)


def test_a_write_counts_as_delivered_though_the_server_is_gone_after_it(raw, send):
    def answer(request):
        if request.startswith(b"GET"):
            return OK
        server.shutdown()
        return server.socket.close()

    server = raw(answer)
    send(server.url)
    with pytest.raises(SendError, match="connection-closed") as raised:
        send(HttpRequest("POST", server.url, body=b"once"))
    assert raised.value.delivered


def test_a_write_takes_a_new_connection_if_the_kept_one_has_closed(raw, send):
    closed = threading.Event()
    server = raw(lambda request: [OK, None])
    server.close_request = lambda connection: closed.set() or connection.close()
    send(server.url)
    closed.wait()
    assert send(HttpRequest("POST", server.url, body=b"once")).body == b"ok"


def test_a_refused_expectation_is_the_response(serve, send):
    heard = []

    class Refuse(socketserver.BaseRequestHandler):
        def handle(self):
            heard.append(self.request.recv(4096))
            self.request.sendall(b"HTTP/1.1 417 No\r\nContent-Length: 0\r\n\r\n")

    url = serve.run(socketserver.TCPServer(("127.0.0.1", 0), Refuse))
    assert send(HttpRequest("POST", url, [("Expect", "100-continue")], b"once")).status == 417
    assert b"".join(heard).count(b"POST") == 1


def test_a_request_inherits_nothing_from_the_one_before(raw, send):
    server = raw(OK)
    omitted = ("User-Agent", "Accept", "Accept-Encoding")
    large = bytes(2 << 20)
    send(HttpRequest("PUT", server.url, [("X-Empty", "")], large, omitted))
    send(HttpRequest("GET", server.url, (), None, omitted))
    start = f" / HTTP/1.1\r\nHost: {server.url.removeprefix('http://')}\r\n"
    assert server.requests == [
        f"PUT{start}X-Empty:\r\nContent-Length: {len(large)}\r\n\r\n".encode() + large,
        f"GET{start}\r\n".encode(),
    ]
    assert len(server.clients) == 1


def test_a_signer_sees_the_final_request_and_adds_to_it(raw, send):
    server, seen, jar = raw(OK), [], CookieJar()
    jar.store(address_of(server.url), ["id=1"])

    def sign(request):
        seen.append(request)
        return [("X-Signature", "s"), ("x-key", "signed"), ("Content-Length", "1")]

    auth = HttpAuth(headers=[("X-Key", "k")], query=[("key", "q")])
    send(server.url)
    response = send(HttpRequest("POST", server.url, body=b"body"), auth, sign=sign, cookies=jar)
    (request,) = seen
    assert (request.method, request.url, request.body) == ("POST", f"{server.url}/?key=q", b"body")
    assert {("X-Key", "k"), ("Cookie", "id=1"), ("Content-Length", "4")} < set(request.headers)
    assert response.sent_headers[-2:] == [("X-Signature", "s"), ("x-key", "signed")]
    assert server.requests[1].endswith(b"X-Signature: s\r\nx-key: signed\r\n\r\nbody")
    assert b"X-Key" not in server.requests[1]
    assert len(server.clients) == 1
    with pytest.raises(RefusedError, match="invalid-header"):
        send(server.url, sign=lambda request: [("X", "a\r\nEvil: 1")])


def test_an_auth_class_of_requests_works_as_a_handshake(httpbin, send):
    auth = HttpAuth(handshake=HTTPDigestAuth("ada", "pw"))
    assert send(f"{httpbin}/digest-auth/auth/ada/pw", auth).status == 200


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere urllib reads the proxy settings.")
def test_a_plain_send_imports_neither_requests_nor_the_layers_above(raw):
    code = f"""
import sys
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import *
assert "pycurl" not in sys.modules
Client().send(HttpRequest("GET", "{raw(OK).url}"), HttpAuth(), Options(Deadline(20_000)))
assert not {{"requests", "urllib3", "ssl", "wirebench_core.model"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
