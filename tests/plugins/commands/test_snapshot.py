import os
import shlex

import pytest

from tests.support.stubs import ITEM, Stub
from wirebench_core import limits

FILE = "apis/Shop/requests/Order.golden.yaml"


@pytest.fixture
def stub(cli, serve):
    return Stub(cli, serve)


def test_a_saved_response_is_the_baseline_of_later_sends(stub):
    assert stub.send("--baseline").json["baseline"] == {"status": "missing"}
    assert stub.keep('{"name":"tea","price":1.0}').out == f"created: {FILE}\n"
    assert len(stub.received) == 2

    stub.answer('{"price": 1, "name": "tea"}')
    assert stub.send("--baseline").json["baseline"]["status"] == "matched"
    stub.answer({"name": "x" * 300, "price": 1})
    ran = stub.send("--baseline")
    assert (ran.code, ran.json["assertions"][0]["type"]) == (1, "baseline")
    assert ran.json["baseline"]["changes"] == [
        {"kind": "changed", "path": "/name", "expected": '"tea"', "actual": '"' + "x" * 199 + "…"}
    ]


@pytest.mark.parametrize("offer", ["If these vary:", "If intended:"])
def test_the_commands_that_a_failure_prints_settle_it(stub, offer):
    stub.keep({"items": [{"at": 1}, {"at": 2}], "it's": 1})
    stub.answer({"items": [{"at": 3}, {"at": 4}], "it's": 2})
    printed = stub.cli("send", ITEM, "--baseline").out
    assert "changed  /items/1/at  2         4" in printed
    command = next(line for line in printed.splitlines() if line.startswith(offer))
    assert stub.cli(*shlex.split(command.removeprefix(offer))[1:]).code == 0
    assert stub.send("--baseline").code == 0


def test_update_keeps_rules_and_comments(stub):
    rules = "# The clock.\nignore: [/at]\ncompare: {unordered: [/ids], tolerance: {/sum: 0.5}}\n"
    stub.golden.write_text("body: '{}'\n" + rules)
    stub.answer({"at": 1, "ids": [1, 2], "sum": 3})
    stub.send()
    assert stub.cli.json("snapshot", "update", ITEM)["status"] == "updated"
    assert rules in stub.golden.read_text()
    assert stub.cli.json("snapshot", "update", ITEM)["status"] == "unchanged"

    stub.answer('{"at": 2, "ids": [2, 1], "sum": 3.5}')
    assert stub.send("--baseline").json["baseline"] == {
        "status": "matched",
        "format": "json",
        "ignored": 1,
    }


def test_rules_are_added_once_replaced_and_warned_of(stub):
    stub.keep({"a": 1, "b": 2})
    stub.cli("snapshot", "ignore", ITEM, "/a")
    added = stub.cli.json("snapshot", "ignore", ITEM, "/a", "/c")
    assert added["ignore"] == stub.saved["ignore"] == ["/a", "/c"]
    assert "'/c' matches nothing" in added["warnings"][0]
    assert "hides everything" in stub.cli("snapshot", "ignore", ITEM, "*", "--replace").out
    assert stub.cli.json("snapshot", "show", ITEM)["ignore"] == ["*"]
    stub.cli("snapshot", "ignore", ITEM, "--replace")
    assert (stub.saved["ignore"], stub.saved["body"]) == ([], '{"a":1,"b":2}')
    assert stub.cli("snapshot", "ignore", ITEM, "$.a").error_code == "invalid-input"


def test_an_earlier_entry_can_be_saved_and_compared(stub):
    stub.answer([1])
    first = stub.send().json["historyId"]
    stub.answer([2])
    stub.send()
    stub.cli("snapshot", "save", ITEM, "--from", first)
    assert stub.cli("snapshot", "compare", ITEM, "--from", first).out == "Matches the snapshot\n"
    assert stub.cli.json("snapshot", "compare", ITEM, code=1)["baseline"]["status"] == "differs"


def test_a_credential_is_saved_masked_and_then_matches_any_value(stub):
    saved = stub.keep({"accessToken": "first-token-value", "user": "ann"})
    assert "Saved as <redacted>: /accessToken" in saved.out
    assert "first-token-value" not in stub.golden.read_text()
    stub.answer({"accessToken": "second-token-value", "user": "ann"})
    assert stub.send("--baseline").json["baseline"]["ignored"] == 1
    stub.answer({"accessToken": "", "user": "ann"})
    assert stub.send("--baseline").code == 1


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (({"echo": "key is hunter2-planted"},), "golden-holds-secret"),
        (({"token": "hunter2-planted"},), "golden-holds-secret"),
        (({}, "application/json", 401), "response-failed"),
        (({}, "application/json", 503), "response-failed"),
    ],
)
def test_a_response_that_cannot_be_a_golden_is_refused(stub, monkeypatch, answer, code):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", "hunter2-planted")
    ran = stub.keep(*answer)
    assert (ran.code, ran.error_code, stub.golden.exists()) == (2, code, False)


def test_a_failure_is_saved_only_if_an_assertion_expects_it(stub):
    stub.request("assertions: [{type: status, equals: 200}]")
    assert stub.keep({}, status=503).error_code == "response-failed"
    stub.request("assertions: [{type: status, equals: 5xx}]")
    assert stub.keep({}, status=503).code == 0


@pytest.mark.parametrize("fault", ["broken", "no body", "negative", "folder", "link"])
def test_an_unusable_golden_errors_the_send_and_is_left_alone(stub, tmp_path, fault):
    texts = {"broken": "body: [", "no body": "ignore: []"}
    target = tmp_path / "outside.yaml" if fault == "link" else stub.golden
    if fault == "folder":
        target.mkdir()
    else:
        target.write_text(texts.get(fault, "body: x\ncompare: {tolerance: {/a: -1}}"))
    if fault == "link":
        stub.golden.symlink_to(target)
    before = target.stat()
    ran = stub.send("--baseline")
    assert (ran.code, ran.json["baseline"]["status"]) == (3, "unreadable")
    assert stub.cli("snapshot", "update", ITEM).error_code == "golden-unreadable"
    assert (stub.golden.stat().st_ino, target.stat().st_size) == (before.st_ino, before.st_size)


def test_a_failed_write_leaves_the_old_golden(stub, monkeypatch):
    stub.keep([1])
    stub.answer([2])
    stub.send()

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    assert stub.cli("snapshot", "update", ITEM).error_code == "write-failed"
    assert stub.saved["body"] == "[1]"
    assert len(list(stub.golden.parent.iterdir())) == 2


def test_a_body_too_large_to_compare_is_refused_and_the_old_golden_stays(stub, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 10)
    assert stub.keep([1]).code == 0
    assert (stub.keep(list(range(20))).error_code, stub.saved["body"]) == ("too-large", "[1]")
    ran = stub.send("--baseline")
    assert (ran.code, ran.json["baseline"]["status"]) == (3, "too-large")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_golden_saved_by_a_windows_editor_reads_the_same(stub, encoding):
    stub.golden.write_bytes("body: |\r\n  größe\r\n  2\r\n".encode(encoding))
    stub.answer("größe\r\n2\r\n", "text/plain")
    assert stub.send("--baseline").json["baseline"]["status"] == "matched"


def test_commands_name_what_is_missing(stub):
    assert stub.cli("snapshot", "save", ITEM).error_code == "history-entry-not-found"
    stub.keep([1])
    assert stub.cli("snapshot", "delete", ITEM).out == f"deleted: {FILE}\n"
    for command in (["show", ITEM], ["delete", ITEM], ["ignore", ITEM, "/a"]):
        assert stub.cli("snapshot", *command).error_code == "golden-not-found"


def test_history_diff_and_query_read_the_same_entries(stub):
    ids = []
    for price in ("1", "2"):
        stub.answer(f'<q xmlns="urn:q"><at>{price}</at><price>{price}</price></q>', "text/xml")
        ids.append(stub.send().json["historyId"])
    compared = stub.cli.json("history", "diff", *ids, "--ignore", "//at")
    assert ([each["path"] for each in compared["changes"]], compared["ignored"]) == (
        ["/q/price"],
        1,
    )
    assert stub.cli.json("query", "//*:price * 2", ids[1])["results"] == ["4"]
    assert "namespace urn:q" in stub.cli("query", "//price", ids[1]).out
    assert stub.cli("query", "//price[", ids[1]).code == 2
