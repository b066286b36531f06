import gzip
import itertools
import threading
import time

import pytest

from tests.support.raw_http import OK
from wirebench_core.errors import SendError
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.http import HttpRequest, transfer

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


def test_an_endless_event_stream_gives_what_arrived(raw, send, monkeypatch):
    monkeypatch.setattr(transfer, "EVENT_STREAM_MS", 200)
    response = send(raw(dripping(EVENTS + b"data: 1\n\ndata: cut", b".")).url)
    assert response.body == b"data: 1\n\n"
    assert "still open" in response.notes[0]


def test_a_fast_event_stream_stops_at_the_size_limit(raw, send):
    server = raw(lambda request: itertools.chain([EVENTS], itertools.repeat(b"data: 1\n\n")))
    assert send(server.url, max_bytes=20).body == b"data: 1\n\n" * 2


def test_an_event_stream_that_ends_is_whole(raw, send):
    response = send(raw(lambda request: [EVENTS + b"data: 1", None]).url)
    assert (response.body, response.notes) == (b"data: 1", ())


def test_a_send_that_was_cut_short_leaves_nothing_for_the_next(raw, send):
    endless = dripping(EVENTS, b"data: 1\n\n")
    server = raw(lambda request: endless(request) if b"/events" in request else OK)
    assert "still open" in send(f"{server.url}/events", listen_ms=50).notes[0]
    assert send(server.url).body == b"ok"


def test_a_refused_connection_delivered_nothing(serve, send):
    with pytest.raises(SendError, match="connection-refused") as raised:
        send(serve.closed().replace("//", "//me:hunter2@") + "/?key=hunter2")
    assert not raised.value.delivered
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize(("lines", "length"), [(1, 150_000), (8, 50_000)])
def test_headers_past_the_limit_are_named(raw, send, lines, length):
    server = raw(b"HTTP/1.1 204 OK\r\n" + b"X: %s\r\n" % (b"a" * length) * lines + b"\r\n")
    with pytest.raises(SendError, match="over 300 KiB"):
        send(server.url)
