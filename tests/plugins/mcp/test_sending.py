"""`send`, its golden, and History."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest


@pytest.fixture
def golden(cli, shop):
    shop.save("{method: POST, url: /orders, body: {kind: raw, language: json, file: Mine.json}}")
    cli.write({"apis/Shop/requests/Mine.json": '{"item": "${#System#WANTED}"}'})

    def write(text):
        cli.write({"apis/Shop/requests/Mine.golden.yaml": text})

    return write


@pytest.fixture(autouse=True)
def wanted(monkeypatch):
    monkeypatch.setenv("WANTED", "tea")
    monkeypatch.setenv("WIREBENCH_ALLOW_ENV", "WANTED")


def test_operations_names_the_items_that_send_takes(agent, shop):
    rows = agent.call("operations", container="Shop")["operations"]
    row = next(each for each in rows if each["ref"] == "Shop/GET /me")
    assert (row["method"], row["path"], row["tool"]) == ("GET", "/me", "shop_who_am_i")
    sent = agent.call("send", item=row["items"][0])
    assert (sent["outcome"], sent["unasserted"], sent["bodyTruncated"]) == ("passed", True, False)
    assert agent.refusal("operations", container="Shp")["code"] == "container-not-found"
    assert agent.refusal("send", item="Nothing")["code"] == "item-not-found"


def test_generate_gives_the_path_template(agent):
    assert agent.call("generate", operation="shop_get_order")["path"] == "/orders/{id}"


def test_a_body_replaces_the_saved_one_once_and_is_sent_as_written(agent, shop, golden):
    agent.call("send", item="Mine", body='{ "item" : 1.10 }')
    assert agent.refusal("send", item="Mine", body="${#System#HOME}")["code"] == "invalid-input"
    agent.call("send", item="Mine")
    assert [each.data for each in shop.received] == [b'{ "item" : 1.10 }', b'{"item": "tea"}']


def test_baseline_has_a_status_for_each_case(agent, shop, golden):
    def judged(**more):
        sent = agent.call("send", item="Mine", baseline=True, **more)
        return sent["outcome"], sent["baseline"]

    assert judged() == ("passed", {"status": "missing"})
    golden("""{body: '{"item": "tea", "at": 1}', ignore: [/at], savedAt: now}""")
    assert judged(body="{}") == ("passed", {"status": "matched", "format": "json", "ignored": 1})
    shop.answer({"item": "milk", "at": 1})
    change = {"kind": "changed", "path": "/item", "expected": '"tea"', "actual": '"milk"'}
    differs = {"status": "differs", "format": "json", "ignored": 0, "changes": [change]}
    assert judged() == ("failed", differs)
    shop.answer({f"key{number}": 1 for number in range(101)})
    _, baseline = judged()
    assert (len(baseline["changes"]), baseline["truncated"]) == (100, True)
    golden("body: [")
    outcome, baseline = judged()
    assert (outcome, baseline["status"]) == ("errored", "unreadable")


def test_a_body_over_16_mib_is_too_large_for_a_baseline(agent, shop, golden):
    golden("{body: a, savedAt: now}")
    shop.answer(b"a" * (16 * 1024 * 1024 + 1), "text/plain")
    sent = agent.call("send", item="Mine", baseline=True)
    assert (sent["outcome"], sent["baseline"]["status"]) == ("errored", "too-large")


def test_a_kind_with_no_plugin_is_refused(cli, shop, start):
    cli.write(
        {
            "apis/Rpc/api.yaml": "{kind: grpc, target: '127.0.0.1:1'}",
            "apis/Rpc/requests/Ping.request.yaml": "{kind: grpc, service: a.B, method: Ping}",
        }
    )
    agent = start("--allow-send", without="grpc")
    assert agent.refusal("send", item="Rpc/Ping")["code"] == "unsupported-kind"


def test_history_is_shared_with_the_terminal_and_diffed_by_meaning(agent, shop, cli):
    shop.save()
    shop.answer('{"at": 1, "item": "tea"}')
    earlier = cli.json("send", "Mine")["historyId"]
    shop.answer('{"item": "milk", "at": 2}')
    later = agent.call("send", item="Mine")["historyId"]
    listed = agent.call("history_list", item="mINE")["entries"]
    assert [(each["id"], each["tags"]) for each in listed] == [(later, ["mcp"]), (earlier, ["cli"])]
    diff = agent.call("history_diff", {"from": earlier, "to": later, "ignore": '["/at"]'})
    assert ([each["path"] for each in diff["changes"]], diff["ignored"]) == (["/item"], 1)


def test_history_dir_keeps_an_agents_sends_apart(cli, shop, start, tmp_path):
    start("--allow-send", "--history-dir", tmp_path / "apart").call("shop_who_am_i")
    assert cli.json("history", "list")["total"] == 0
    assert cli.json("history", "list", "--history-dir", tmp_path / "apart")["total"] == 1


def test_a_busy_history_costs_only_the_history_id(agent, shop, monkeypatch):
    monkeypatch.setattr("wirebench_core.history.store._BUSY_SECONDS", 0.05)
    agent.call("shop_who_am_i")
    (file,) = Path(os.environ["WIREBENCH_HISTORY_DIR"]).glob("*.sqlite3")
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        result = agent.call("shop_get_order", path={"id": 1})
    assert (result["result"], "historyId" in result) == ({"item": "tea"}, False)
    assert "not in History" in result["notes"][0]
    assert "warning" in agent.log


def test_save_makes_a_request_that_send_then_takes(shop, start):
    agent = start("--allow-send", "--allow-write")
    called = agent.call("shop_get_order", path={"id": 7})
    agent.call("save", historyId=called["historyId"], name="Seven", snapshot=True)
    sent = agent.call("send", item="Seven", baseline=True)
    assert (sent["url"], sent["baseline"]["status"]) == (called["url"], "matched")
