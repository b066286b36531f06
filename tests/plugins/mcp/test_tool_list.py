"""Which tools are listed, and how they are described."""

import re

import pytest
from jsonschema import Draft202012Validator

from tests.support.projects import openapi
from tests.support.tool_rules import violations

ALWAYS = {
    *("operations", "generate", "send", "validate", "query"),
    *("history_list", "history_diff", "import", "save"),
}
ORDERS = {"shop_get_order", "shop_get_rid_of_order", "shop_create_order"}


def load(cli, title, operations):
    cli.write({"contract.json": openapi(title, operations)})
    return cli.json("import", "contract.json")


def shop_tools(agent):
    return {name for name in agent.tools() if name.startswith("shop_")}


def test_every_tool_is_listed_with_no_flag(shop, start):
    tools = start().tools()
    assert set(tools) >= {*ALWAYS, "describe", "call", *ORDERS}
    assert tools["shop_get_order"]["description"] == "Get an order. (Shop/GET /orders/{id})"


def test_schemas_meet_the_rules_that_clients_set(agent):
    tools = agent.tools()
    assert {name: violations(tool["inputSchema"]) for name, tool in tools.items()} == {
        name: [] for name in tools
    }
    assert not any("outputSchema" in tool for tool in tools.values())


def test_a_recursive_schema_in_old_spellings_is_written_out_as_2020_12(agent):
    schema = agent.tools()["shop_create_order"]["inputSchema"]
    fields = schema["properties"]["body"]["properties"]
    assert fields["price"] == {"type": "number", "exclusiveMinimum": 0}
    assert fields["note"]["type"] == ["string", "null"]
    assert "describe" in fields["parent"]["description"]
    Draft202012Validator(schema).validate({"body": {"item": "a", "parent": {"item": "b"}}})


def test_what_a_tool_schema_leaves_out_is_still_checked(agent, shop):
    deep = {"item": "a", "parent": {"item": "b", "parent": {"item": "c", "price": 0}}}
    assert "/body/parent/parent/price" in agent.refusal("shop_create_order", body=deep)["message"]
    assert not shop.received


def test_terminal_fields_are_neither_listed_nor_taken(agent, shop):
    shop.save()
    assert set(agent.tools()["send"]["inputSchema"]["properties"]) == {
        *("item", "environment", "body", "baseline", "verbose")
    }
    for field in ("bodyFile", "body_file", "saveAttachments", "allowProtected"):
        refusal = agent.refusal("send", {"item": "Mine", field: str(shop.contract)})
        assert (refusal["code"], field in refusal["message"]) == ("invalid-input", True)
    assert not shop.received


def test_annotations_follow_the_method_and_never_the_name(agent):
    hints = {name: tool["annotations"] for name, tool in agent.tools().items()}

    def said(name):
        return {key.removesuffix("Hint") for key, value in hints[name].items() if value}

    assert said("shop_get_order") == {"readOnly", "idempotent", "openWorld"}
    assert said("shop_get_rid_of_order") == {"destructive", "idempotent", "openWorld"}
    assert said("shop_create_order") == said("send") == {"destructive", "openWorld"}
    assert said("query") == {"readOnly", "idempotent"}


def test_instructions_are_short_and_fit_the_flags(shop, start):
    closed, searching = start().client, start("--allow-send", "--on-demand").client
    assert "--allow-send" in closed.instructions
    assert "--allow-send" not in searching.instructions
    assert "{search}" in searching.instructions
    assert len(closed.instructions) < 700


def test_long_and_clashing_names_stay_legal_distinct_and_callable(cli, start):
    stem = "fetchTheQuarterlyConsolidatedRevenueStatementOfRegion"
    load(cli, "Ünï & Co", [f"{stem}North", f"{stem}South", "get-it", "get.it"])
    agent = start()
    rows = agent.call("operations")["operations"]
    assert len({row["tool"] for row in rows} & set(agent.tools())) == 4
    for row in rows:
        assert re.fullmatch(r"[a-z0-9_]{1,48}", row["tool"])
        assert agent.call("describe", operation=row["tool"])["operation"] == row["ref"]


def test_an_operation_cannot_take_a_fixed_tools_name(cli, start):
    load(cli, "History", ["list"])
    agent = start()
    assert agent.call("history_list") == {"entries": [], "total": 0}
    assert "history_list_2" in agent.tools()


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ("Shop/orders", ORDERS),
        ("shop_get_*", {"shop_get_order", "shop_get_rid_of_order"}),
        ("Shop/other, shop_log_in", {"shop_hang", "shop_log_in"}),
        ("Other", set()),
    ],
)
def test_tools_selects_on_every_route(cli, shop, start, selectors, expected):
    load(cli, "Other", ["ping"])
    agent = start("--allow-send", "--tools", selectors)
    assert shop_tools(agent) == expected
    assert ("other_ping" in agent.tools()) == (selectors == "Other")
    assert agent.refusal("shop_who_am_i")["code"] == "tool-not-found"
    for tool in ("call", "describe"):
        assert agent.refusal(tool, operation="Shop/GET /me")["code"] == "operation-not-allowed"
    assert not shop.received


def test_tools_none_leaves_only_the_fixed_tools(shop, start):
    agent = start("--allow-send", "--tools", "none")
    assert set(agent.tools()) >= ALWAYS
    assert not {"describe", "call", *ORDERS} & set(agent.tools())
    assert agent.refusal("call", operation="shop_who_am_i")["code"] == "tool-not-found"


def test_all_tools_count_toward_128_and_the_rest_are_served_on_demand(cli, project, start):
    load(cli, "Big", [f"op{number}" for number in range(128)])
    load(cli, "Small", ["ping"])
    agent = start()
    assert not any(name.startswith("big_") for name in agent.tools())
    assert "small_ping" in agent.tools()
    assert "128 operations do not fit" in agent.log
    assert "`operations {search}`" in agent.client.instructions

    room = 128 - len(agent.tools())
    load(cli, "Fits", [f"op{number}" for number in range(room)])
    assert len(start().tools()) == 128

    assert "small_ping" in start("--tools", "Small").tools()
    agent = start("--on-demand")
    assert not any(name.startswith(("big_", "small_")) for name in agent.tools())
    first = agent.call("operations")
    assert (len(first["operations"]), first["total"]) == (100, 129 + room)
    assert "offset 100" in first["notes"][0]
    assert len(agent.call("operations", offset=100, limit=999)["operations"]) == 29 + room


def test_on_demand_is_search_then_describe_then_call(shop, start):
    agent = start("--allow-send", "--on-demand")
    found = agent.call("operations", search="make a new order")["operations"][0]
    described = agent.call("describe", operation=found["ref"])
    assert described["inputSchema"]["required"] == ["body"]
    sample = agent.call("generate", operation=found["tool"])["arguments"]
    assert agent.call("call", operation=found["tool"], arguments=sample)["ok"]
    assert (shop.received[0].method, shop.received[0].json) == ("POST", sample["body"])


def test_an_unknown_tool_gets_near_names(agent):
    refusal = agent.refusal("shop_get_ordr")
    assert refusal["code"] == "tool-not-found"
    assert "Did you mean 'shop_get_order'" in refusal["message"]
