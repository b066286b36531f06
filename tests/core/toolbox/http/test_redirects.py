import pytest

from tests.support.raw_http import OK, redirect
from wirebench_core.errors import SendError
from wirebench_core.toolbox.http import CookieJar, HttpAuth, HttpRequest, Redirect

CREDENTIALS = HttpAuth(headers=[("X-Api-Key", "hunter2")], query=[("key", "hunter2 q")])


def moving(status, headers=""):
    return lambda request: OK if b" /new" in request else redirect("/new", status, headers)


def test_within_the_origin_credentials_and_cookies_follow(raw, send):
    server = raw(moving(302, "Set-Cookie: session=1\r\n"))
    response = send(f"{server.url}/old", CREDENTIALS)
    assert response.final_url == f"{server.url}/new?key=hunter2%20q"
    assert b"X-Api-Key: hunter2\r\n" in server.requests[1]
    assert b"Cookie: session=1\r\n" in server.requests[1]


@pytest.mark.parametrize("settings", [{}, {"follow_redirects": True, "safe_only": True}])
def test_another_origin_is_not_followed_unless_asked(raw, send, settings):
    other = raw(OK)
    response = send(raw(redirect(other.url)).url, **settings)
    assert (response.status, other.requests) == (302, [])
    assert other.url in response.notes[0]


def test_no_credential_follows_to_another_origin(raw, send):
    other = raw(OK)
    location = f"{other.url}/?page=2&key=hunter2+q"
    first = raw(redirect(location, headers="Set-Cookie: session=hunter2\r\n"))
    headers = [("Authorization", "hunter2"), ("X-Mine", "hunter2"), ("Accept", "text/csv")]
    request = HttpRequest("GET", first.url.replace("//", "//me:hunter2@"), headers)
    assert send(request, CREDENTIALS, follow_redirects=True, cookies=CookieJar()).body == b"ok"
    assert other.requests[0].startswith(b"GET /?page=2 ")
    assert b"Accept: text/csv" in other.requests[0]
    assert b"hunter2" not in other.requests[0]
    assert b"Authorization" not in other.requests[0]


def test_each_hop_is_listed_and_only_the_first_origin_is_signed(raw, send):
    other = raw(OK)
    first = raw(lambda request: redirect(other.url if b" /new" in request else "/new", 307))
    response = send(first.url, follow_redirects=True, sign=lambda request: [("X-For", request.url)])
    assert response.redirects == (Redirect(307, f"{first.url}/new"), Redirect(307, f"{other.url}/"))
    assert f"X-For: {first.url}/new\r\n".encode() in first.requests[1]
    assert b"X-For" not in other.requests[0]


def test_a_body_never_follows_to_another_origin(raw, send):
    other = raw(OK)
    request = HttpRequest("POST", raw(redirect(other.url, 307)).url, body=b"password=hunter2")
    assert send(request, follow_redirects=True).status == 307
    assert other.requests == []


@pytest.mark.parametrize(
    ("status", "keep", "method"),
    [
        (302, None, "GET"),
        (301, True, "POST"),
        (302, True, "POST"),
        (303, True, "GET"),
        (308, None, "POST"),
    ],
)
def test_the_status_decides_whether_a_post_stays_one(raw, send, status, keep, method):
    server = raw(moving(status))
    request = HttpRequest("POST", server.url, [("Content-Type", "a/b")], b"body")
    send(request, keep_body_on_redirect=keep)
    second = server.requests[1].decode()
    assert second.startswith(f"{method} /new")
    assert second.endswith("body") is ("a/b" in second) is (method == "POST")


def test_safe_only_repeats_no_post(raw, send):
    server = raw(moving(307))
    assert send(HttpRequest("POST", server.url), safe_only=True).status == 307
    assert len(server.requests) == 1


def test_a_loop_ends(raw, send):
    server = raw(redirect("/"))
    with pytest.raises(SendError, match="too-many-redirects"):
        send(server.url, max_redirects=3)
    assert len(server.requests) == 4


@pytest.mark.parametrize("location", ["file:///x", "http://[bad", "mailto:a"])
def test_a_location_that_is_not_http_is_only_reported(raw, send, location):
    assert send(raw(redirect(location)).url, follow_redirects=True).status == 302


def test_a_failure_after_a_redirect_counts_as_delivered(raw, serve, send):
    with pytest.raises(SendError, match="connection-refused") as raised:
        send(raw(redirect(serve.closed())).url, follow_redirects=True)
    assert raised.value.delivered
