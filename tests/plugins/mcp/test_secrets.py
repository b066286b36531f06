"""What an agent never sees, and how it logs in all the same."""

import base64
import html
import json
import os
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.shop import TOKEN, Shop

MASK = "<redacted>"
SECRET = 'pl@nted/<s3cret> "ü"&more'
FORMS = [
    SECRET,
    quote(SECRET, safe=""),
    json.dumps(SECRET)[1:-1],
    html.escape(SECRET),
    base64.b64encode(SECRET.encode()).decode(),
]


def stored():
    files = Path(os.environ["WIREBENCH_HISTORY_DIR"]).iterdir()
    return "".join(file.read_bytes().decode(errors="replace") for file in files)


def test_a_planted_secret_is_in_no_result_log_or_history_file(cli, shop, start, serve, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", SECRET)
    monkeypatch.setenv("WIREBENCH_MCP_TOKEN", "the-mcp-s3cret-of-this-server")
    shop.save(
        """
        url: /orders/1?q=${secret:key}
        assertions: [{type: match, language: jsonpath, expression: '$.item', equals: x}]
        """
    )
    shop.save(f"url: {serve.closed()}/${{secret:key}}", "Down")
    cli.write({"apis/Shop/requests/Mine.golden.yaml": "{body: '{}', savedAt: now}"})
    shop.answer({"item": SECRET, "counts": [*FORMS, "the-mcp-s3cret-of-this-server"]})
    agent = start("--allow-send")

    sent = agent.call("send", item="Mine", baseline=True)
    assert shop.received[0].args["q"] == SECRET
    entry = {"historyId": sent["historyId"]}
    other = agent.call("shop_who_am_i")["historyId"]
    results = [
        sent,
        agent.call("shop_get_order", path={"id": 1}),
        agent.call("query", entry, expression="$..*"),
        agent.call("query", text=json.dumps(FORMS), expression="$[*]"),
        agent.call("validate", entry, operation="shop_get_order"),
        agent.call("history_diff", {"from": other, "to": sent["historyId"]}),
        agent.refusal("send", item="Down"),
        agent.refusal("send", item=SECRET),
        agent.refusal(SECRET),
        agent.refusal("shop_get_order", path={"id": SECRET}),
    ]
    for text in (*map(json.dumps, results), agent.log, stored()):
        assert "s3cret" not in text
        assert FORMS[-1] not in text
    assert json.loads(sent["body"]) == {"item": MASK, "counts": [MASK] * 6}


def test_a_secret_is_masked_before_the_cut(shop, start, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", "s3cret-across-the-cut")
    shop.save()
    shop.answer("s3cret-across-the-cut" * 500, "text/plain")
    for cap in range(1000, 1010):
        body = start("--allow-send", "--max-result", cap).call("send", item="Mine")["body"]
        assert (MASK * 500).startswith(body)
        assert 100 < len(body) < cap


def test_a_short_secret_is_masked_once_a_request_has_used_it(shop, start, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_PIN", "4x7q")
    shop.save("{url: /me, headers: [{name: X-Session, value: '${secret:pin}'}]}")
    assert json.loads(start("--allow-send").call("send", item="Mine")["body"]) == {"seen": MASK}


def test_credentials_are_masked_by_name(agent, shop):
    shop.save(
        f"""
        url: {shop.url.replace("//", "//ann:url-pass@")}/orders/1?signature=sig-1&page=2
        assertions:
          - {{type: header, header: X-API-Key, equals: other}}
          - {{type: match, language: jsonpath, expression: '$.password', equals: other}}
        """
    )
    headers = {"X-API-Key": "key-1", "Set-Cookie": "a=cookie-1", "X-Trace": "trace-1"}
    shop.answer({"password": "pass-1", "tokenType": "readable"}, headers=headers)
    sent = agent.call("send", item="Mine")
    assert sent["url"].endswith(f"/orders/1?signature={MASK}&page=2")
    assert f"//ann:{MASK}@" in sent["url"]
    assert [sent["headers"][name.lower()] for name in headers] == [MASK, MASK, "trace-1"]
    assert json.loads(sent["body"]) == {"password": MASK, "tokenType": "readable"}
    assert [each["actual"] for each in sent["assertions"]] == [MASK, MASK]


@pytest.mark.parametrize("content_type", ["application/json", "application/octet-stream"])
def test_a_body_that_comes_back_in_base64_is_masked_by_name_too(agent, shop, content_type):
    shop.answer(b'{"item": "th\xe9", "token": "latin-token-1"}', content_type)
    result = agent.call("shop_get_order", path={"id": 1})["result"]
    assert base64.b64decode(result["base64"]) == b'{"item": "th\xe9", "token": "<redacted>"}'


def test_a_key_in_the_place_of_a_urls_user_is_not_shown(agent, shop):
    shop.save(f"url: {shop.url.replace('//', '//key-as-user:@')}/me")
    assert agent.call("send", item="Mine")["url"] == f"{shop.url}/me"


def test_a_query_runs_on_the_masked_message(agent):
    xml = '<a xmlns:w="urn:w"><w:Password>hunter2</w:Password></a>'
    assert agent.call("query", text=xml, expression="string(//w:Password)")["results"] == [MASK]
    guess = agent.call("query", text='[{"token": "a-1"}]', expression="$[?@.token == 'a-1']")
    assert guess["results"] == []
    refusal = agent.call("validate", operation="shop_get_order", text='{"password": "hunter2"}')
    assert "hunter2" not in json.dumps(refusal)


def test_a_handle_stands_in_for_a_token_that_the_agent_never_sees(agent, shop):
    login = agent.call("shop_log_in")
    assert login["result"] == {"user": "ann", "accessToken": MASK}
    assert set(login["handles"]) == {"/accessToken", "header:set-cookie"}
    handle = login["handles"]["/accessToken"]
    me = agent.call("shop_who_am_i", headers={"X-Session": f"Bearer {handle}"})
    assert shop.received[-1].headers["X-Session"] == f"Bearer {TOKEN}"
    assert me["result"] == {"seen": f"Bearer {MASK}"}
    assert TOKEN not in json.dumps([login, me]) + stored() + agent.log


def test_a_handle_works_only_toward_its_own_origin_and_process(cli, serve, agent, start):
    other = Shop(cli, serve, "Other")
    agent.tools()
    headers = {"X-Session": agent.call("shop_log_in")["handles"]["/accessToken"]}
    assert agent.refusal("other_who_am_i", headers=headers)["code"] == "handle-origin"
    assert not other.received
    stranger = start("--allow-send")
    assert stranger.refusal("shop_who_am_i", headers=headers)["code"] == "handle-expired"
    assert stranger.call("shop_log_in")["handles"]["/accessToken"] != headers["X-Session"]


def test_a_handle_does_not_follow_a_redirect_to_another_origin(cli, serve, agent, shop):
    other = Shop(cli, serve, "Other")
    handle = agent.call("shop_log_in")["handles"]["/accessToken"]
    shop.answer("", status=307, headers={"Location": f"{other.url}/orders"})
    agent.start("shop_create_order", body={"item": handle}).result()
    assert shop.received[-1].json == {"item": TOKEN}
    assert not other.received


@pytest.mark.parametrize(("limit", "value"), [("SECONDS", -1), ("KEPT", 1)])
def test_handles_expire_and_are_bounded(agent, shop, monkeypatch, limit, value):
    monkeypatch.setattr(f"wirebench_core.redaction.handles.{limit}", value)
    headers = {"X-Session": agent.call("shop_log_in")["handles"]["/accessToken"]}
    shop.answer({"token": "another-t0ken"})
    agent.call("shop_get_order", path={"id": 1})
    assert agent.refusal("shop_who_am_i", headers=headers)["code"] == "handle-expired"
