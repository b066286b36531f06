"""What History keeps of each send, how an entry is found again, and how much room it takes."""

import pytest

from tests.support.shop import Shop
from wirebench_core import Workbench


@pytest.fixture
def shop(cli, serve):
    return Shop(cli, serve)


def test_a_send_with_no_response_is_recorded_with_its_error(cli, shop, serve):
    cli.write({"apis/Shop/requests/Pay.json": '{"password": "hunter2-planted", "sum": 5}'})
    shop.save(
        f"{{method: POST, url: '{serve.silent()}/pay', settings: {{timeoutMs: 100}}, "
        "body: {kind: raw, file: Pay.json}}"
    )
    ran = cli("send", "Mine")
    (listed,) = cli.json("history", "list", "--failed")["entries"]
    assert (listed["error"]["code"], "status" in listed) == ("timeout", False)
    assert listed["id"] in ran.err
    entry = cli.json("history", "show", listed["id"])
    assert (entry["method"], entry["url"][-4:]) == ("POST", "/pay")
    assert entry["request"]["body"].replace(" ", "") == '{"password":"<redacted>","sum":5}'
    for command in (
        ("snapshot", "save", "Mine"),
        ("query", "$", listed["id"]),
        ("save", listed["id"], "--name", "x"),
    ):
        assert cli(*command).error_code == "no-response"


@pytest.mark.parametrize(
    ("options", "statuses"),
    [
        (("--status", "404"), [404]),
        (("--status", "2XX"), [200, 200]),
        (("--failed",), [404]),
        (("--origin", "python"), [200]),
        (("--tool", "shop_get_order"), [404, 200]),
        (("--url", "/ORDERS/2"), [404]),
        (("--tool", "shop_get_order", "--status", "200"), [200]),
    ],
)
def test_the_list_can_be_filtered(cli, shop, options, statuses):
    cli.json("call", "shop_get_order", "--args", {"path": {"id": 1}})
    shop.answer({}, status=404)
    cli.json("call", "shop_get_order", "--args", {"path": {"id": 2}})
    with Workbench(cli.project) as bench:
        bench.call("shop_who_am_i")
    assert [row["status"] for row in cli.json("history", "list", *options)["entries"]] == statuses


def test_the_list_pages_through_everything(cli, shop):
    with Workbench(cli.project) as bench:
        sent = [bench.call("shop_who_am_i")["historyId"] for _ in range(205)]
    first, rest = (cli.json("history", "list", "--limit", 200, "--offset", at) for at in (0, 200))
    assert [row["id"] for row in first["entries"] + rest["entries"]] == sent[::-1]
    assert (first["notes"], "notes" in rest) == (["5 more: go on from offset 200."], False)


def test_equal_bodies_are_stored_once_and_outlive_a_prune(cli, shop):
    rows = [{"id": number, "name": f"item {number**5}"} for number in range(5000)]
    shop.answer(rows)
    shop.save()
    with Workbench(cli.project) as bench:
        ids = [bench.send("Mine")["historyId"] for _ in range(20)]
        file = bench.history.file
    body = cli.json("history", "show", ids[0])["response"]["body"]
    assert file.stat().st_size < len(body)
    cli.json("history", "prune", "--keep", 1)
    assert cli.json("history", "show", ids[-1])["response"]["body"] == body
    cli.json("history", "prune", "--keep", 0)
    assert file.stat().st_size < len(body) / 5


def test_a_large_history_says_so(cli, shop, monkeypatch):
    assert cli("call", "shop_who_am_i").err == ""
    monkeypatch.setattr("wirebench_core.history.store.LARGE_BYTES", 1000)
    assert "history prune" in cli("call", "shop_who_am_i").err
    assert "history prune" in cli.json("history", "list")["notes"][0]
