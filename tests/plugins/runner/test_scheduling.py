import json
import signal
import subprocess
import sys
import threading
from xml.etree import ElementTree

import pytest
from werkzeug import Response

from tests.support.cli import COMMAND
from tests.support.raw_http import RawServer
from tests.support.secured import write_api
from tests.support.suites import reply
from wirebench_runner.sender import RetryingSender

WITH_COOKIES = {"sendCookies": True}


def test_jobs_send_side_by_side_and_report_in_project_order(shop):
    last_arrived = threading.Event()
    shop.script("/a", lambda request: reply({}, 200 if last_arrived.wait(20) else 504))
    shop.script("/d", lambda request: last_arrived.set() or reply({}))
    for name in "abcd":
        shop.request(name)
    lines = shop.run("--jobs", "2").out.splitlines()
    assert [line.split()[:2] for line in lines[:4]] == [["PASS", f"Shop/{n}"] for n in "abcd"]


def test_shards_cover_each_request_once(shop):
    for name in "abcde":
        shop.request(name)
    parts = [[row["name"] for row in shop.rows("--shard", f"{n}/2")] for n in (1, 2)]
    assert parts == [["a", "c", "e"], ["b", "d"]]


def test_a_spare_shard_passes_and_says_so(shop):
    shop.request("a")
    ran = shop.run("--shard", "2/2")
    assert (ran.code, shop.seen) == (0, [])
    assert "Shard 2/2 is empty" in ran.err


def test_requests_share_cookies_only_if_they_ask_and_then_stay_together(shop):
    shop.script("/login", reply({}, headers=[("Set-Cookie", "visit=1")]))
    shop.request("login", settings=WITH_COOKIES)
    shop.request("plain")
    shop.request("mine", settings=WITH_COOKIES)
    assert len(shop.rows("--jobs", "8", "--shard", "1/2", "--iterations", "2")) == 6
    assert [(each["path"], each["headers"].get("cookie")) for each in shop.seen] == [
        ("/login", None),
        ("/plain", None),
        ("/mine", "visit=1"),
    ] * 2


@pytest.mark.parametrize(
    ("keys", "sends"),
    [
        ({"method": "GET"}, 2),
        ({"method": "GET", "repeatable": False}, 1),
        ({"method": "POST"}, 1),
        ({"method": "DELETE"}, 1),
        ({"method": "POST", "repeatable": True}, 2),
    ],
)
def test_retry_repeats_only_what_can_have_no_effect(shop, keys, sends):
    shop.script("/a", Response(status=503, headers={"Retry-After": "0"}), reply({}))
    shop.request("a", **keys)
    (row,) = shop.rows("--retry", "3", code=0 if sends == 2 else 1)
    assert (len(shop.seen), row.get("attempts", 1)) == (sends, sends)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 7),
        ("Sunday, 06-Nov-94 08:49:37 GMT", 7),
        ("Sun Nov  6 08:49:37 1994", 7),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0),
        ("Mon, 07 Nov 1994 08:49:37 GMT", 60),
        ("soon", 0.1),
    ],
)
def test_retry_after_counts_from_the_servers_own_date(cli, serve, monkeypatch, value, seconds):
    busy = (
        "HTTP/1.1 503 Busy\r\nDate: Sun, 06 Nov 1994 08:49:30 GMT\r\n"
        f"Retry-After: {value}\r\nContent-Length: 0\r\n\r\n"
    )
    write_api(cli, RawServer(serve, busy.encode()).url)
    pauses, attempt = [], RetryingSender.attempt
    monkeypatch.setattr(
        RetryingSender,
        "attempt",
        lambda self, send, pause: pauses.append(pause) or attempt(self, send, 0),
    )
    cli("run", ".", "--retry", "1")
    assert pauses == [0, seconds]


def test_retry_repeats_a_post_only_if_it_never_arrived(shop, serve):
    shop.request("refused", method="POST", url=serve.closed())
    shop.request("unanswered", method="POST", url=serve.silent())
    shop.request("unsendable", url="/${nope}")
    rows = shop.rows("--retry", "1", "--timeout", "300", code=3)
    assert [(row["error"]["code"], row.get("attempts", 1)) for row in rows] == [
        ("connection-refused", 2),
        ("timeout", 1),
        ("placeholder-unresolved", 1),
    ]


def test_delay_waits_between_sends_but_not_before_the_first(shop, monkeypatch):
    waits = []
    wait = threading.Event.wait

    def recorded(event, seconds=None):
        return waits.append(seconds) if seconds == 70 else wait(event, seconds)

    monkeypatch.setattr(threading.Event, "wait", recorded)
    for name in "abc":
        shop.request(name)
    assert (shop.run("--delay", "70000").code, waits) == (0, [70, 70])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_still_writes_its_reports(shop, project, number):
    arrived, released = threading.Event(), threading.Event()
    shop.script("/b", lambda request: (arrived.set(), released.wait(60)) and reply({}))
    for name in "abc":
        shop.request(name)
    reporters = [f"--reporter={kind}=out/{kind}" for kind in ("json", "junit", "html")]
    with subprocess.Popen(
        [*COMMAND, "run", ".", *reporters],
        stdout=subprocess.PIPE,
        text=True,
        # A shell starts a background job with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        arrived.wait(60)
        process.send_signal(number)
        out, _ = process.communicate()
    released.set()
    report = json.loads((project / "out/json").read_bytes())
    assert (process.returncode, report["interrupted"], shop.paths) == (130, True, ["/a", "/b"])
    assert [row["outcome"] for row in report["requests"]] == ["passed", "skipped", "skipped"]
    assert ElementTree.parse(project / "out/junit").getroot().get("skipped") == "2"
    assert "Interrupted. 3 requests" in out
    assert "Interrupted. 3 requests" in (project / "out/html").read_text("utf-8")
