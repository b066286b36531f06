"""Going past a contract: `unchecked` and `request`."""

import json

import pytest

from tests.support.shop import TOKEN


def ask(agent, method, path, outcome="call", **more):
    return getattr(agent, outcome)("request", container="Shop", method=method, path=path, **more)


def test_text_like_a_placeholder_goes_as_written_and_is_saved_so(shop, start, cli):
    agent = start("--allow-send", "--allow-write")
    body = {"item": "echo ${HOME} $${x} ${secret:key}"}
    first = agent.call("shop_create_order", body=body)
    second = ask(agent, "POST", "/free", body=body, query={"q": "${a}"})
    for name, called in (("One", first), ("Two", second)):
        agent.call("save", historyId=called["historyId"], name=name)
        cli("send", name)
    assert [json.loads(each.data) for each in shop.received] == [body] * 4
    assert shop.received[3].args["q"] == "${a}"


def test_unchecked_sends_all_that_the_contract_lacks(shop, start, cli):
    agent = start("--allow-send", "--allow-write")
    wrong = {"body": {"item": {"a": 1}}, "query": {"dry": True}, "headers": {"X-Mine": "1"}}
    assert "unchecked" in agent.refusal("shop_create_order", wrong)["message"]
    called = agent.call("shop_create_order", wrong, unchecked=True)
    agent.call("save", historyId=called["historyId"], name="Wrong")
    cli("send", "Wrong")
    seen = [(each.json, each.args["dry"], each.headers["X-Mine"]) for each in shop.received]
    assert seen == [(wrong["body"], "true", "1")] * 2
    agent.call("shop_log_in", body={"user": "ann"}, unchecked=True)
    assert shop.received[-1].json == {"user": "ann"}


@pytest.mark.parametrize(
    "arguments", [{"bdy": {}}, {"query": 7}, {"headers": {"Host": "a.test"}}, {"path": {"x": 1}}]
)
def test_unchecked_drops_nothing_and_takes_no_detour(agent, shop, arguments):
    assert agent.refusal("shop_log_in", arguments, unchecked=True)["code"] == "invalid-input"
    assert shop.received == []


def test_a_request_takes_a_path_a_query_and_each_kind_of_body(agent, shop):
    called = ask(agent, "put", "a b?x=1", query={"y": [1, "&"]}, body=[1.5])
    assert (called["result"], called["operation"]) == ({"item": "tea"}, "Shop/PUT /a b")
    ask(agent, "POST", f"{shop.url}/t", body="plain")
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    ask(agent, "POST", "/f", headers=form, body={"a": "1 2"})
    assert [(each.full_path, each.mimetype, each.data) for each in shop.received] == [
        ("/a b?x=1&y=1&y=%26", "application/json", b"[\n  1.5\n]"),
        ("/t?", "text/plain", b"plain"),
        ("/f?", form["Content-Type"], b"a=1+2"),
    ]


def test_a_request_stays_on_its_origin(agent, shop, serve):
    strays = []
    other = serve.function(strays.append)
    for path in (f"{other}/x", f"{shop.url}@{other.removeprefix('http://')}/x"):
        assert ask(agent, "GET", path, "refusal")["code"] == "invalid-url"
    ask(agent, "GET", other.removeprefix("http:"))
    assert (strays, len(shop.received)) == ([], 1)


def test_a_request_takes_and_gives_handles(agent, shop):
    login = ask(agent, "POST", "/login")
    handle = login["handles"]["/accessToken"]
    seen = ask(agent, "GET", "/me", headers={"X-Session": handle}, body={"t": handle})
    assert (shop.received[-1].headers["X-Session"], shop.received[-1].json) == (TOKEN, {"t": TOKEN})
    assert seen["result"] == {"seen": "<redacted>"}


def test_a_request_passes_every_gate(shop, start, cli):
    assert ask(start(), "GET", "/x", "refusal")["code"] == "send-not-allowed"
    reader = start("--allow-send", "--read-only")
    assert ask(reader, "POST", "/x", "refusal")["code"] == "read-only"
    ask(reader, "GET", "/x", "refusal", headers={"X-HTTP-Method-Override": "DELETE"})
    ask(reader, "GET", "/x?_method=DELETE", "refusal")
    assert "request" not in start("--allow-send", "--tools", "Shop/orders").tools()
    cli.json("import", shop.contract, "--name", "Other")
    narrowed = start("--allow-send", "--tools", "Other,Shop/orders")
    assert ask(narrowed, "GET", "/orders/1", "refusal")["code"] == "operation-not-allowed"
    cli.write({"environments/prod.yaml": "{name: prod, protected: true}"})
    refusal = ask(start("--allow-send"), "GET", "/x", "refusal", environment="prod")
    assert refusal["code"] == "environment-protected"
    assert shop.received == []


def test_the_terminal_has_request_too(shop, cli):
    called = cli.json("request", "Shop", "PUT", "/x", "--body", '{"a": 1}', "--fields", "item")
    assert (called["result"], shop.received[0].json) == ({"item": "tea"}, {"a": 1})
