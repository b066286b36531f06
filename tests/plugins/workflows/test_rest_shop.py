import json

import pytest

from tests.plugins.workflows.shop import ORDERS, PASSWORD, Shop, order, record_order
from tests.support.mcp import connect, embed

NEW = order("zed", GONE7=9, L1=1, M2=2, GONE8=4, N3=3, P4=7, GONE9=2)


@pytest.fixture
def shop(cli, serve):
    shop = Shop()
    cli.json("import", f"{serve.asgi(shop.app)}/openapi.json")
    return shop


def learn(agent):
    for inputs in ORDERS:
        record_order(agent, inputs)
    return agent.call("wireframe_compile", protocol="order")


def test_an_order_is_learned_and_then_placed_with_new_inputs(cli, shop, tmp_path):
    with connect(cli.project, "--allow-send", "--allow-write") as agent:
        report = learn(agent)
        schema = agent.tools()["workflow_order"]["inputSchema"]
        ran = agent.call("workflow_order", NEW)
        probed = agent.call("wireframe_probe", protocol="order", sessionIndexes=[1])

    assert (report["passed"], report["coverage"], report["unsafeContinuationRate"]) == (True, 1, 0)
    assert schema["required"] == ["customer", "items"]
    assert schema["properties"]["items"]["items"]["properties"]["qty"]["type"] == "integer"
    assert (ran["reachedGoal"], ran["escalated"], ran["modelCallsUsed"]) == (True, False, 0)
    wanted = [(item["sku"].replace("GONE", "NEW"), item["qty"]) for item in NEW["items"]]
    assert shop.orders[6] == {"customer": "zed", "items": wanted, "polls": 8, "submits": 1}
    assert (probed["status"], shop.orders[7]["submits"]) == ("PASS", 1)

    kept = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for secret in (PASSWORD, *shop.tokens):
        assert not any(secret.encode() in each for each in (*kept, json.dumps(ran).encode()))

    with connect(cli.project, "--allow-send", "--read-only") as agent:
        refusal = agent.refusal("wireframe_run", protocol="order", inputs=NEW)
        assert refusal["code"] == "read-only"
        assert agent.refusal("wireframe_compile", protocol="order")["code"] == "write-not-allowed"
    assert len(shop.orders) == 7


def test_a_changed_service_is_noticed_and_learned_again(cli, shop, monkeypatch):
    with connect(cli.project, "--allow-send", "--allow-write") as agent:
        first = learn(agent)
        shop.id_key = "orderNumber"
        ran = agent.call("wireframe_run", protocol="order", goal="submitted", inputs=NEW)
        assert (ran["escalated"], ran["reason"]["code"]) == (True, "unseen-reply")
        assert [each["command"] for each in ran["writes"]] == [
            "Shop/POST /login",
            "Shop/POST /orders",
        ]
        assert ran["values"]["replies"]["Shop/POST /orders"]["body"]["orderNumber"] == 6
        assert shop.last["items"] == []

        probed = agent.call("wireframe_probe", protocol="order", sessionIndexes=[0, 3], maxSteps=5)
        assert (probed["status"], [each["step"] for each in probed["divergences"]]) == (
            "DRIFT",
            [1, 1],
        )

        record_order(agent, ORDERS[0])
        second = agent.call("wireframe_recompile", protocol="order")
    assert (second["accepted"], second["version"], second["parentHash"]) == (True, 2, first["hash"])

    inputs = {key: value for key, value in NEW.items() if key != "password"}
    assert cli("workflow", "run", "order", "--inputs", inputs).error_code == "secret-missing"
    monkeypatch.setenv("WIREBENCH_SECRET_WORKFLOW_ORDER_PASSWORD", PASSWORD)
    assert cli.json("workflow", "run", "order", "--inputs", inputs)["reachedGoal"]
    assert (len(shop.last["items"]), shop.last["submits"]) == (7, 1)

    shop.final_status = "on_hold"
    held = cli.json("workflow", "run", "order", "--inputs", inputs, code=1)
    assert "on_hold" in held["reason"]["message"]
    assert shop.last["submits"] == 0


def test_the_terminal_records_from_its_input_with_values_of_earlier_replies(cli, shop):
    session = {"x-session": "Bearer ${0/token}"}
    known = {"headers": session, "path": {"order_id": "${1/id}"}}
    for customer, sku in (("ann", "A1"), ("bob", "B2"), ("cyd", "C3")):
        steps = [
            ("POST /login", {"body": {"user": "clerk", "password": PASSWORD}}),
            ("POST /orders", {"headers": session, "body": {"customer": customer}}),
            ("POST /orders/{order_id}/items", {**known, "body": {"sku": sku, "qty": 12}}),
        ]
        lines = "".join(json.dumps({"command": c, "arguments": a}) + "\r\n" for c, a in steps)
        recorded = cli("workflow", "record", "cart", "--target", "Shop", stdin=f"\ufeff{lines}")
        assert recorded.code == 0, recorded.err

    report = cli.json("workflow", "compile", "cart")
    assert set(report["inputs"]["properties"]) == {"password", "customer", "sku"}
    inputs = {"password": PASSWORD, "customer": "zed", "sku": "Z9"}
    assert cli.json("workflow", "run", "cart", "--inputs", inputs)["reachedGoal"]
    assert (shop.last["customer"], shop.last["items"]) == ("zed", [("Z9", 12)])
    (row,) = cli.json("workflow", "status")["protocols"]
    assert row["operations"] == [f"Shop/{command}" for command, _ in steps]


@pytest.mark.parametrize("named", [False, True])
def test_only_a_password_that_nobody_named_is_kept_for_runs_of_the_same_process(shop, cli, named):
    user = {"user": "clerk"}
    login = {"body": {**user, "password": PASSWORD}}
    with embed(cli.project, "--allow-send", "--allow-write") as agent:
        for _ in range(2):
            agent.call("wireframe_step", protocol="in", command="Shop/POST /login", arguments=login)
            agent.call(
                "wireframe_record_done", protocol="in", inputs=login["body"] if named else {}
            )
        agent.call("wireframe_compile", protocol="in")
        if named:
            assert (
                agent.refusal("wireframe_run", protocol="in", inputs=user)["code"]
                == "secret-missing"
            )
        else:
            ran = agent.call("workflow_in")
            assert (ran["reachedGoal"], PASSWORD in json.dumps(ran)) == (True, False)

    assert cli("workflow", "run", "in").error_code == "secret-missing"
