import gzip
import itertools
import socket
import threading
import time

import pytest

from tests.support.raw_http import OK
from wirebench_core.errors import SendError
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.http import HttpRequest, bodies

EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


def dripping(start, drop):
    def answer(request):
        yield start
        while True:
            yield drop
            time.sleep(0.01)

    return answer


@pytest.mark.parametrize(
    ("start", "drop"),
    [
        (b"HTTP/1.1 200 OK\r\nX: ", b"x"),
        (b"HTTP/1.1 200 OK\r\n\r\n", b"x"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", b"1\r\nx\r\n"),
        (b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
    ],
)
def test_the_deadline_ends_a_dripping_response(raw, send, start, drop):
    send(raw(OK).url)
    with pytest.raises(SendError, match=r"timeout.*300 ms") as raised:
        send(raw(dripping(start, drop)).url, milliseconds=300)
    assert raised.value.delivered


@pytest.mark.parametrize(
    ("scheme", "size", "delivered"),
    [("http", 0, True), ("http", 30 << 20, True), ("https", 0, False)],
)
def test_cancelling_ends_a_wait_to_read_write_or_connect(serve, send, scheme, size, delivered):
    cancel = threading.Event()
    token = cancellation.set(cancel)
    threading.Timer(0.4, cancel.set).start()
    request = HttpRequest("POST", serve.silent().replace("http", scheme), body=bytes(size))
    with pytest.raises(SendError, match="cancelled") as raised:
        send(request, milliseconds=3_600_000)
    cancellation.reset(token)
    assert raised.value.delivered is delivered


def test_the_deadline_ends_a_name_lookup(serve, send, monkeypatch):
    url, released = serve.closed(), threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments: released.wait() and [])
    with pytest.raises(SendError, match="timeout") as raised:
        send(url, milliseconds=100)
    released.set()
    assert not raised.value.delivered


def test_the_size_limit_counts_decompressed_bytes(raw, send):
    packed = gzip.compress(bytes(1_000_000))
    head = f"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: {len(packed)}\r\n\r\n"
    server = raw(head.encode() + packed)
    with pytest.raises(SendError, match="response-too-large"):
        send(server.url, max_bytes=999_999)
    assert send(server.url, max_bytes=1_000_000).body == bytes(1_000_000)


def test_the_size_limit_holds_for_a_plain_body_of_declared_length(raw, send):
    server = raw(OK)
    with pytest.raises(SendError, match="response-too-large"):
        send(server.url, max_bytes=1)
    assert send(server.url, max_bytes=2).body == b"ok"


def test_a_length_that_a_proxy_repeated_ends_the_body(raw, send):
    assert send(raw(b"HTTP/1.1 200 OK\r\nContent-Length: 2, 2\r\n\r\nok, more").url).body == b"ok"


@pytest.mark.parametrize("length", [b"2, 02", b"0" * 20 + b"2", b"+2"])
def test_the_size_limit_holds_for_a_body_whose_length_is_malformed(raw, send, length):
    answer = b"HTTP/1.1 200 OK\r\nContent-Length: %s\r\n\r\n%s" % (length, bytes(1000))
    with pytest.raises(SendError, match="response-too-large"):
        send(raw(lambda request: [answer, None]).url, max_bytes=100)


def test_an_endless_event_stream_gives_what_arrived(raw, send, monkeypatch):
    monkeypatch.setattr(bodies, "EVENT_STREAM_MS", 200)
    response = send(raw(dripping(EVENTS + b"data: 1\n\ndata: cut", b".")).url)
    assert response.body == b"data: 1\n\n"
    assert "still open" in response.notes[0]


def test_a_fast_event_stream_stops_at_the_size_limit(raw, send):
    server = raw(lambda request: itertools.chain([EVENTS], itertools.repeat(b"data: 1\n\n")))
    assert send(server.url, max_bytes=20).body == b"data: 1\n\n" * 2


def test_headers_after_a_malformed_or_folded_line_are_kept(raw, send):
    head = b"no colon\r\nX-Note: one\r\n\ttwo \nX-Empty:\r\nContent-Length: 2\r\n"
    response = send(raw(b"HTTP/1.1 200 OK\r\n" + head + b"\r\nok and more").url)
    assert response.headers == [("X-Note", "one two"), ("X-Empty", ""), ("Content-Length", "2")]
    assert response.body == b"ok"


@pytest.mark.parametrize("status", [204, 304])
def test_a_status_without_a_body_has_none_whatever_its_length(raw, send, status):
    response = send(raw(b"HTTP/1.1 %d -\r\nContent-Length: 9\r\n\r\n" % status).url)
    assert (response.status, response.body) == (status, b"")


def test_early_hints_are_not_the_response(raw, send):
    response = send(raw(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK).url)
    assert (response.status, response.body) == (200, b"ok")


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nshort", "connection-closed"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nab", "connection-closed"),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nplain text", "invalid-response"),
        (
            b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
            "invalid-response",
        ),
        (b"220 hunter2 is no command\r\n", "invalid-response"),
    ],
)
def test_a_broken_response_is_never_taken_for_a_whole_one(raw, send, answer, code):
    with pytest.raises(SendError) as raised:
        send(raw(lambda request: [answer, None]).url + "/?key=hunter2")
    assert (raised.value.code, raised.value.delivered) == (code, True)
    assert "hunter2" not in raised.value.message


def test_a_refused_connection_delivered_nothing(serve, send):
    with pytest.raises(SendError, match="connection-refused") as raised:
        send(serve.closed().replace("//", "//me:hunter2@") + "/?key=hunter2")
    assert not raised.value.delivered
    assert "hunter2" not in raised.value.message
