"""`--tools` limits every way in which a request can leave."""

import pytest
from werkzeug import Response

from tests.plugins.soap.contracts import go, schema, wsdl
from tests.support.projects import openapi
from wirebench_core import Workbench
from wirebench_core.model.gates import Gates

DELETE = "Shop/orders/getRidOfOrder"
GET = "Shop/orders/Get an order"
LINK = "contract: {method: get, path: '/orders/{id}'}"


def refused(agent, item, **arguments):
    return agent.refusal("send", item=item, **arguments)["code"] == "operation-not-allowed"


@pytest.mark.parametrize("tools", ["none", "shop_get_order", "Shop/users"])
def test_the_saved_request_of_an_excluded_operation_is_not_sent(shop, start, tools):
    assert refused(start("--allow-send", "--tools", tools), DELETE)
    assert not shop.received


@pytest.mark.parametrize("tools", ["shop_get_order", "Shop/orders", "shop_get_*", "Shop", "*"])
def test_the_saved_request_of_a_selected_operation_is_sent(shop, start, tools):
    shop.save(f"{{url: '/orders/7?full=1', {LINK}}}")
    agent = start("--allow-send", "--tools", tools)
    assert [agent.call("send", item=item)["status"] for item in (GET, "Mine")] == [200, 200]


@pytest.mark.parametrize(
    "request_file",
    [
        "url: /orders/1",
        "{url: /orders/1, contract: {method: get, path: /gone}}",
        f"{{method: DELETE, url: /orders/1, {LINK}}}",
        f"{{url: /orders/1/cancel, {LINK}}}",
    ],
)
def test_a_request_that_follows_no_operation_needs_its_whole_container(shop, start, request_file):
    shop.save(request_file)
    assert refused(start("--allow-send", "--tools", "Shop/orders,shop_*"), "Mine")
    assert not shop.received
    assert start("--allow-send", "--tools", "Shop").call("send", item="Mine")["status"] == 200


def test_an_imported_request_follows_its_operation_if_its_path_has_a_fragment(cli, shop, start):
    cli.write({"api.json": openapi("Odd", ["ping#one"], shop.url)})
    cli.json("import", "api.json")
    assert start("--allow-send", "--tools", "odd_*").call("send", item="ping#one")["status"] == 200


def test_a_replaced_envelope_needs_its_whole_container(cli, serve, start):
    received = []
    url = serve.function(lambda request: received.append(request.get_data()) or Response())
    cli.write({"shop.wsdl": wsdl(schema(go("")), url)})
    cli.json("import", "shop.wsdl", "--name", "Soap")
    agent = start("--allow-send", "--tools", "soap_go")
    assert refused(agent, "Request 1", body="<DropAll/>")
    assert not received
    agent.call("send", item="Request 1")
    start("--allow-send", "--tools", "Soap").call("send", item="Request 1", body="<DropAll/>")
    assert [b"DropAll" in body for body in received] == [False, True]


@pytest.mark.parametrize("chosen", [{"selectors": [GET, DELETE]}, {"sequence": ["Tidy"]}])
def test_a_run_and_a_sequence_send_only_what_is_selected(cli, shop, project, chosen):
    steps = f"[{{request: '{GET}'}}, {{request: '{DELETE}'}}]"
    cli.write({"sequences/Tidy.sequence.yaml": f"{{name: Tidy, steps: {steps}}}"})
    with Workbench(project, gates=Gates(agent=True, tools=("shop_get_order",))) as bench:
        rows = bench.invoke("run", chosen)["requests"]
    assert [row.get("error", {}).get("code") for row in rows] == [None, "operation-not-allowed"]
    assert [request.method for request in shop.received] == ["GET"]


def test_a_workflow_sends_only_what_is_selected(shop, start):
    agent = start("--allow-send", "--tools", "shop_get_order")
    step = {"protocol": "tidy", "arguments": {"path": {"id": 1}}}
    assert agent.call("wireframe_step", step, command="shop_get_order")["ok"]
    refusal = agent.refusal("wireframe_step", step, command="shop_get_rid_of_order")
    assert refusal["code"] == "operation-not-allowed"
    assert [request.method for request in shop.received] == ["GET"]
