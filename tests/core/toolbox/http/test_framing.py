"""Where a response ends, and how its body is decoded."""

import gzip
import zlib

import brotlicffi
import pytest

from tests.support.raw_http import OK
from tests.support.secured import write_api
from wirebench_core.errors import SendError
from wirebench_core.toolbox.http import HttpRequest

HEAD = b"HTTP/1.1 200 OK\r\n"
ROWS = b"".join(b"%d,%x\n" % (row, row**5) for row in range(5000))
PACKED = {
    "gzip": gzip.compress(ROWS),
    "deflate": zlib.compress(ROWS),
    "br": brotlicffi.compress(ROWS, quality=1),
}


def coded(coding, body):
    fields = f"Content-Encoding: {coding}\r\nContent-Length: {len(body)}\r\n\r\n"
    return HEAD + fields.encode() + body


@pytest.mark.parametrize("cut", [b"", b"Content-Ty", b"Content-Length: 0\r\n"])
def test_a_head_that_is_cut_off_is_no_response(cli, raw, cut):
    write_api(cli, raw(lambda request: [HEAD + cut, None]).url)
    ran = cli("send", "Shop/Get")
    assert (ran.error_code, "in the middle" in ran.err) == ("connection-closed", True)


@pytest.mark.parametrize("coding", PACKED)
def test_a_compressed_body_is_whole_or_an_error(raw, send, coding):
    packed = PACKED[coding]
    assert send(raw(coded(coding, packed)).url).body == ROWS
    for length in (len(packed) // 2, len(packed) - 1):
        with pytest.raises(SendError, match=f"invalid-response.*'{coding}'"):
            send(raw(coded(coding, packed[:length])).url)


def test_a_second_gzip_member_is_not_dropped_in_silence(raw, send):
    with pytest.raises(SendError, match=r"invalid-response.*'gzip'"):
        send(raw(coded("gzip", gzip.compress(b"one") + gzip.compress(b"two"))).url)


@pytest.mark.parametrize(
    ("answer", "coding"),
    [
        (coded("compress", b"abc"), "compress"),
        (coded("gzip, made-up", b"abc"), "made-up"),
        (HEAD + b"Transfer-Encoding: made-up, chunked\r\n\r\n1\r\na\r\n0\r\n\r\n", "made-up"),
    ],
)
def test_a_coding_that_cannot_be_decoded_is_named(cli, raw, answer, coding):
    write_api(cli, raw(answer).url)
    ran = cli("send", "Shop/Get")
    assert (ran.error_code, coding in ran.err) == ("invalid-response", True)


def test_asking_for_no_coding_gives_the_bytes_as_they_came(raw, send):
    url = raw(coded("UTF-8", b"plain")).url
    response = send(HttpRequest("GET", url, [("Accept-Encoding", "identity")]))
    assert (response.body, "'UTF-8'" in response.notes[0]) == (b"plain", True)


def test_chunk_framing_and_trailers_stay_out_of_the_response(raw, send):
    chunks = b"1;x=y\r\no\r\n1\r\nk\r\n0\r\nX-Late: 1\r\n\r\n"
    response = send(raw(HEAD + b"Transfer-Encoding: identity, chunked\r\n\r\n" + chunks).url)
    assert response.body == b"ok"
    assert response.headers == [("Transfer-Encoding", "identity, chunked")]


@pytest.mark.parametrize("status", [101, 204, 304])
@pytest.mark.parametrize(
    "field", [b"Content-Length: 9", b"Transfer-Encoding: chunked", b"Content-Encoding: gzip"]
)
def test_a_status_without_a_body_has_none_whatever_its_head_says(raw, send, status, field):
    response = send(raw(b"HTTP/1.1 %d -\r\n%b\r\n\r\n" % (status, field)).url)
    assert (response.status, response.body) == (status, b"")


@pytest.mark.parametrize("body", [None, b"sent"])
def test_the_answer_to_head_has_no_body(raw, send, body):
    server = raw(lambda request: OK[:-2] if request.startswith(b"HEAD") else OK)
    assert send(HttpRequest("HEAD", server.url, body=body)).body == b""
    assert server.requests[0].endswith(b"\r\n\r\n" + (body or b""))
    assert send(server.url).body == b"ok"


def test_a_length_that_a_proxy_repeated_ends_the_body(raw, send):
    assert send(raw(HEAD + b"Content-Length: 2, 2\r\n\r\nok, more").url).body == b"ok"


def test_a_folded_header_is_one_value(raw, send):
    fields = b"X-Note: one\r\n\ttwo \nX-Empty:\r\nContent-Length: 2\r\n"
    response = send(raw(HEAD + fields + b"\r\nok").url)
    assert response.headers == [("X-Note", "one two"), ("X-Empty", ""), ("Content-Length", "2")]


def test_early_hints_are_not_the_response(raw, send):
    response = send(raw(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK).url)
    assert (response.status, response.headers) == (200, [("Content-Length", "2")])


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (HEAD + b"Content-Length: 10\r\n\r\nshort", "connection-closed"),
        (HEAD + b"Transfer-Encoding: chunked\r\n\r\n5\r\nab", "connection-closed"),
        (HEAD + b"Transfer-Encoding: chunked\r\n\r\nhunter2\r\n", "invalid-response"),
        (HEAD + b"Content-Encoding: gzip\r\n\r\nplain text", "invalid-response"),
        (HEAD + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", "invalid-response"),
        (HEAD + b"Content-Length: +2\r\n\r\nab", "invalid-response"),
        (HEAD + b"hunter2\r\nContent-Length: 0\r\n\r\n", "invalid-response"),
        pytest.param(HEAD + b"X: y\r\n" * 100_000 + b"\r\n", "invalid-response", id="many"),
        pytest.param(HEAD + b"X: " + b"y" * 500_000 + b"\r\n\r\n", "invalid-response", id="long"),
        (b"HTTP/1.1 100 Continue\r\n\r\n", "connection-closed"),
        (b"HTTP/1.1 2000 OK\r\n\r\n", "invalid-response"),
        (b"220 hunter2 is no command\r\n", "invalid-response"),
    ],
)
def test_a_broken_response_is_never_taken_for_a_whole_one(raw, send, answer, code):
    with pytest.raises(SendError) as raised:
        send(raw(lambda request: [answer, None]).url + "/?key=hunter2")
    assert (raised.value.code, raised.value.delivered) == (code, True)
    assert "hunter2" not in raised.value.message
