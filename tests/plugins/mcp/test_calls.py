"""Operations as tools: their arguments, their results, and running them side by side."""

import json

import pytest

from tests.support.mcp import answer
from tests.support.vault import SOAP, Vault

AWKWARD = """<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:t"
    xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/" xmlns:xs="http://www.w3.org/2001/XMLSchema"
    targetNamespace="urn:t">
  <types><xs:schema targetNamespace="urn:t">
    <xs:element name="Deploy"><xs:complexType><xs:sequence>
      <xs:element name="environment" type="xs:string"/>
      <xs:element name="größe" type="xs:long"/>
      <xs:choice>
        <xs:element name="select" type="xs:string"/><xs:element name="all" type="xs:boolean"/>
      </xs:choice>
    </xs:sequence></xs:complexType></xs:element>
  </xs:schema></types>
  <message name="In"><part name="parameters" element="t:Deploy"/></message>
  <portType name="P"><operation name="Deploy"><input message="t:In"/></operation></portType>
  <binding name="B" type="t:P">
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="Deploy"><input><soap:body use="literal"/></input></operation>
  </binding>
  <service name="Ops"><port name="P" binding="t:B"><soap:address location="URL"/></port></service>
</definitions>"""


def test_a_call_returns_json_and_lands_in_history(agent, shop, cli):
    result = agent.call("shop_get_order", path={"id": 7})
    assert shop.received[0].path == "/orders/7"
    assert result | {"durationMs": 0, "headers": result["headers"]["content-type"]} == {
        "tool": "shop_get_order",
        "operation": "Shop/GET /orders/{id}",
        "kind": "rest",
        "url": f"{shop.url}/orders/7",
        "status": 200,
        "statusText": "OK",
        "ok": True,
        "durationMs": 0,
        "headers": "application/json",
        "result": {"item": "tea"},
        "notes": [],
        "historyId": result["historyId"],
    }
    (entry,) = cli.json("history", "list")["entries"]
    assert (entry["id"], entry["tags"]) == (result["historyId"], ["mcp"])


def test_a_soap_operation_is_called_in_json_and_its_fault_is_a_result(cli, serve, start):
    vault = Vault(cli, serve)
    agent = start("--allow-send")
    assert agent.call("vault_store", label="a<b")["result"] == {"label": "käpt"}
    assert vault.tree.findtext(".//{urn:vault}label") == "a<b"

    fault = "<s:Fault><faultcode>s:Client</faultcode><faultstring>Full</faultstring></s:Fault>"
    vault.reply = f'<s:Envelope xmlns:s="{SOAP}"><s:Body>{fault}</s:Body></s:Envelope>'
    result = agent.call("vault_store", label="x")
    assert (result["ok"], result["fault"]["reason"]) == (False, "Full")

    vault.received = None
    assert agent.refusal("vault_store", label="x", content="not base64!")["code"] == "invalid-input"
    assert start("--allow-send", "--read-only").refusal("vault_store", label="x")["code"] == (
        "read-only"
    )
    assert vault.received is None


def test_awkward_argument_names_are_mapped_back(cli, shop, start):
    cli.write({"ops.wsdl": AWKWARD.replace("URL", shop.url)})
    cli.json("import", "ops.wsdl")
    cli.json("env", "set", "local")
    agent = start("--allow-send")
    schema = agent.tools()["ops_deploy"]["inputSchema"]
    assert set(schema["properties"]) == {
        *("environment", "gr_e", "select", "all", "wirebench_environment", "wirebench_select"),
        *("fields", "pages", "saveTo", "overwrite", "unchecked", "verbose"),
    }
    given = {"environment": "blue", "gr_e": 3, "select": "web", "wirebench_environment": "local"}
    agent.call("ops_deploy", given)
    sent = "<environment>blue</environment><größe>3</größe><select>web</select>"
    assert sent in "".join(shop.received[0].get_data(as_text=True).split())
    assert agent.refusal("ops_deploy", given, all=True)["code"] == "invalid-input"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"body": {"itme": "tea"}}, ["itme", "Did you mean 'item'"]),
        ({"body": {"item": "tea", "counts": [1, "many"]}}, ["/body/counts/1", "integer"]),
        ({"bdy": {}}, ["bdy", "'body'"]),
    ],
)
def test_arguments_that_do_not_fit_are_refused_by_name(agent, shop, arguments, said):
    refusal = agent.refusal("shop_create_order", arguments)
    assert refusal["code"] == "invalid-input"
    assert all(words in refusal["message"] for words in said), refusal
    assert not shop.received


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("generate", {}, "The argument 'operation' is required. A ref or a tool name"),
        ("generate", {"operation": "x", "optional": "some"}, "Expected one of: required, all."),
        ("history_list", {"limit": 2.5}, "The value of 'limit' is wrong. Expected `int`"),
        ("history_list", {"limit": 1e300}, "The value of 'limit' is wrong. Expected `int`"),
    ],
)
def test_a_fixed_tool_says_what_it_expected(agent, tool, arguments, said):
    assert said in agent.refusal(tool, arguments)["message"]


def test_a_whole_number_may_be_written_with_a_fraction(agent):
    assert len(agent.call("operations", limit=2.0, offset=1.0)["operations"]) == 2


def test_json_text_is_read_only_where_no_string_is_allowed(agent, shop):
    body = {"item": "[1]", "id": "9007199254740993", "counts": "[1, 2]"}
    agent.call("shop_create_order", body=json.dumps(body))
    agent.call("call", operation="shop_create_order", arguments=json.dumps({"body": body}))
    expected = {"item": "[1]", "id": 9007199254740993, "counts": [1, 2]}
    assert [request.json for request in shop.received] == [expected] * 2
    assert len(agent.call("history_list", limit="1", item=None)["entries"]) == 1


def test_numbers_that_javascript_would_alter_come_back_as_strings(agent, shop):
    shop.answer('{"item": "a", "id": 9007199254740993, "price": 0.10000000000000000001}')
    result = agent.call("shop_get_order", path={"id": 1})["result"]
    assert (result["id"], result["price"]) == ("9007199254740993", "0.10000000000000000001")


def test_a_response_that_breaks_the_contract_is_returned_with_a_note(agent, shop):
    shop.answer({"item": 5})
    result = agent.call("shop_get_order", path={"id": 1})
    assert (result["ok"], result["result"]) == (True, {"item": 5})
    assert "/item" in " ".join(result["notes"])


def test_select_narrows_the_result_and_history_keeps_it_whole(agent, shop):
    shop.answer({"item": "tea", "counts": [4, 5]})
    result = agent.call("shop_get_order", path={"id": 1}, select="$.counts[*]")
    assert result["result"] == [4, 5]
    assert agent.call("query", expression="$.item", historyId=result["historyId"])["results"] == [
        "tea"
    ]
    assert agent.refusal("shop_who_am_i", select="$[")["code"] == "query-failed"
    assert len(shop.received) == 1


def test_calls_share_no_cookies(agent, shop):
    agent.call("shop_log_in")
    agent.call("shop_who_am_i")
    assert "Cookie" not in shop.received[1].headers


def test_hung_calls_hold_up_no_other(agent, shop):
    hung = [agent.start("shop_hang") for _ in range(45)]
    for _ in hung:
        assert shop.hanging.acquire(timeout=20)
    assert agent.call("shop_who_am_i")["ok"]
    assert not any(call.done() for call in hung)
    shop.release.set()
    assert all(answer(call.result(), is_error=False)["ok"] for call in hung)


def test_a_hung_call_ends_at_its_deadline_and_is_recorded_with_its_error(cli, shop, start):
    cli.write({"wirebench.yaml": "settings: {defaultTimeoutMs: 50}"})
    agent = start("--allow-send")
    assert agent.refusal("shop_hang")["code"] == "timeout"
    assert agent.call("history_list")["entries"][0]["error"]["code"] == "timeout"
