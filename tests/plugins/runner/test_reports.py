import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest
from lxml import etree, html
from werkzeug import Response

from tests.support.cli import COMMAND
from tests.support.suites import reply

HOSTILE = "<script>alert(1)</script>]]>\x1b[2J\x01\ufffe\u202e\n::error::x"


@pytest.fixture
def mixed(shop, serve):
    """A request for each outcome, and a failure whose response is hostile."""
    shop.script("/bad", Response(HOSTILE, 500))
    shop.request("good")
    shop.request("orders/bad", name="<b>&bad")
    shop.request("orders/down", url=serve.closed())
    shop.sequence({"request": "good", "enabled": False}, "good")
    return lambda *more: shop.run("Shop", "--sequence", "Flow", *more)


def test_the_json_report_has_its_documented_shape(shop, project):
    shop.cli.write({"environments/ci.yaml": "name: CI"})
    shop.script("/bad", reply({"why": "no"}, 404))
    shop.request("good")
    shop.request("orders/bad")
    shop.run("-e", "ci", "--reporter", "json=out/deep/report.json")
    report = json.loads((project / "out/deep/report.json").read_bytes())
    good, bad = report.pop("requests")
    assert list(report) == ["formatVersion", "tool", "startedAt", "environment", "summary"]
    assert (report["formatVersion"], report["environment"]) == (1, "CI")
    assert report["summary"].pop("durationMs") > 0
    assert report["summary"] == {"total": 2, "passed": 1, "failed": 1, "errored": 0, "skipped": 0}
    assert good.pop("durationMs") >= 0
    assert good == {
        "path": "Shop/good",
        "group": "Shop",
        "name": "good",
        "protocol": "rest",
        "outcome": "passed",
        "status": 200,
        "unasserted": False,
        "assertions": [{"type": "status", "label": "status is 200", "outcome": "passed"}],
    }
    assert bad["exchange"]["request"]["url"] == f"{shop.url}/bad"
    assert bad["exchange"]["response"]["body"] == '{"why": "no"}'


def test_a_report_on_stdout_is_all_that_is_printed(mixed):
    report = mixed("--reporter", "json").json
    assert report["requests"][1]["exchange"]["response"]["body"] == HOSTILE


def test_junit_has_a_case_for_each_request_and_totals_that_add_up(mixed):
    root = etree.fromstring(mixed("--reporter", "junit").out.encode())
    assert [suite.get("name") for suite in root] == ["Shop", "Shop/orders", "Flow"]
    names = ["good", "<b>&bad", "down", "1. good", "2. good"]
    assert root.xpath("testsuite/testcase/@name") == names
    counted = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}
    for element in (root, *root):
        for total, child in counted.items():
            assert int(element.get(total)) == len(element.xpath(f".//testcase{child}"))
    assert [root.get(total) for total in counted] == ["5", "1", "1", "1"]
    assert root.xpath("//error/@type") == ["connection-refused"]
    assert "expected 200, actual 500" in root.findtext(".//failure")


@pytest.mark.parametrize("body", [bytes(range(256)), bytes(range(1, 128)), HOSTILE.encode()])
def test_junit_is_valid_whatever_a_response_holds(shop, body):
    shop.script("/a", Response(body, 500, {"X-Odd": "\x7f\x85"}))
    shop.request("a", name="bell\x07")
    root = etree.fromstring(shop.run("--reporter", "junit").out.encode())
    assert root.xpath("//testcase[failure]/@name") == ["bell\\x07"]


def test_junit_tells_apart_requests_of_one_name(shop):
    shop.request("a", name="same")
    shop.request("b", name="same")
    root = etree.fromstring(shop.run("--reporter", "junit").out.encode())
    assert root.xpath("//testcase/@name") == ["same", "same (2)"]


def test_the_html_report_stands_alone_and_keeps_text_as_text(mixed):
    page = html.fromstring(mixed("--reporter", "html").out.encode())
    assert not page.xpath("//script | //link | //*[@src or @href]")
    assert page.xpath("//details/@class") == ["passed", "failed", "errored", "skipped", "passed"]
    assert "<script>alert(1)</script>" in page.text_content()
    assert "<b>&bad" in page.text_content()


def test_a_pipe_gets_plain_text_that_a_server_cannot_steer(mixed):
    out = mixed("-v").out
    assert "\x1b" not in out
    assert "\r" not in out
    assert "\n        \\u003a:error::x" in out
    assert "5 requests: 2 passed, 1 failed, 1 errored, 1 skipped" in out


def test_quiet_prints_only_what_went_wrong(mixed):
    marks = [line.split()[0] for line in mixed("-q").out.splitlines() if line[0] != " "]
    assert marks == ["FAIL", "ERROR", "5"]


def test_a_long_body_is_cut(shop):
    shop.script("/a", Response("x" * 20_000, 500))
    shop.request("a")
    response = shop.rows(code=1)[0]["exchange"]["response"]
    assert (len(response["body"]), response["bodyTruncated"]) == (16_384, True)


def test_a_report_that_cannot_be_written_costs_no_other(shop, project):
    shop.script("/a", lambda request: (project / "taken").mkdir() or reply({}))
    shop.request("a")
    ran = shop.run("--reporter", "junit=taken", "--reporter", "json=report.json")
    assert (ran.code, ran.error_code) == (3, "write-failed")
    assert json.loads((project / "report.json").read_bytes())["summary"]["passed"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("flags", "coloured"), [([], True), (["--no-color"], False)])
def test_a_terminal_gets_progress_and_colour(shop, monkeypatch, flags, coloured):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    shop.request("a")
    screen, device = os.openpty()
    shown = b""
    with subprocess.Popen([*COMMAND, "run", ".", *flags], stdout=device), suppress(OSError):
        os.close(device)
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert b"0 of 1 done\r" in shown
    assert (b"\x1b[32m" in shown) == coloured
