"""`format-1` is a History folder as version 0.1 wrote it. Never write it again."""

import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.projects import request, typed_project
from wirebench_core import Workbench


@pytest.fixture
def ids(cli, httpbin, tmp_path):
    """Oldest first."""
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "_history")
    files = {"wirebench.yaml": "id: first-format\n", **request("Ping", "url: /get\n")}
    typed_project(cli, httpbin, files)
    return [entry["id"] for entry in reversed(cli.json("history", "list")["entries"])]


def test_every_entry_opens_whole(cli, ids):
    sent, called, binary, soap = (cli.json("history", "show", each) for each in ids)
    assert (sent["item"], sent["status"], sent["tags"]) == ("Shop/Mine", 200, ["cli"])
    assert sent["url"].endswith("/orders/1?key=<redacted>")
    assert sent["response"]["body"] == '{"item":"thé","price":1.10,"token":"<redacted>"}'
    assert sent["response"]["masks"] == [{"path": "/token", "kind": "name"}]
    assert called["request"]["headers"]["content-type"] == "application/json"
    assert binary["response"]["binaryBytes"] == 5
    assert soap["kind"] == "soap"
    assert cli.json("query", "string(//v:label)", ids[3])["results"] == ["käpt"]


def test_what_save_needs_is_there(cli, ids):
    with Workbench(cli.project) as bench:
        sent, called = (bench.history.get(each).unexpanded for each in ids[:2])
    assert sent.file == "apis/Shop/requests/Mine.request.yaml"
    assert sent.fields["url"] == "/orders/1?key=<redacted>"
    assert (called.container, called.operation_key) == ("Shop", "POST /orders")
    assert called.arguments == {"body": {"item": "tea", "price": Decimal("0.10")}}


def test_new_sends_join_the_old(cli, ids):
    added = cli.json("send", "Ping")["historyId"]
    assert [each["id"] for each in cli.json("history", "list")["entries"]] == [added, *ids[::-1]]
