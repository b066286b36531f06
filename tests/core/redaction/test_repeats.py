"""What is masked under another name than its own, and what must stay readable."""

import base64
import json
import random

import pytest

from tests.support.mcp import embed
from tests.support.projects import snapshot
from tests.support.shop import TOKEN, Shop

MASK = "<redacted>"


@pytest.fixture
def shop(cli, serve):
    return Shop(cli, serve)


@pytest.fixture
def agent(shop, project):
    with embed(project, "--allow-send") as connected:
        yield connected


def reply(shop, agent, body, **options):
    shop.answer(body, **options)
    return agent.call("shop_get_order", path={"id": 1})


@pytest.mark.parametrize(
    ("body", "cookie", "later"),
    [
        ({"token": "Ethereum"}, "a=b", "Ethereum"),
        ({"authorization": {"orderId": "ord_20300131"}}, "a=b", "ord_20300131"),
        ({"secret": {"name": "production-db"}}, "a=b", "production-db"),
        ({}, "lang=en-GB", "/home?lang=en-GB"),
        ({}, "cart=5f0c9a7e-0001", "5f0c9a7e-0001"),
    ],
)
def test_what_only_stands_near_a_credential_garbles_nothing(shop, agent, body, cookie, later):
    first = reply(shop, agent, {**body, "item": later}, headers={"Set-Cookie": cookie})
    assert first["result"]["item"] == later
    assert reply(shop, agent, {"item": later})["result"] == {"item": later}


def test_a_credential_that_its_reply_repeats_is_not_stored(cli, shop, tmp_path):
    shop.save()
    body = {"link": "/in/issued-0001;s=cookie-0002", "token": {"value": "issued-0001"}}
    shop.answer(body, headers={"Set-Cookie": "JSESSIONID=cookie-0002", "X-Seen": "issued-0001"})
    sent = cli.json("send", "Mine")
    assert json.loads(sent["body"])["link"] == f"/in/{MASK};s={MASK}"
    assert sent["headers"]["x-seen"] == MASK
    assert b"issued-0001" not in b"".join(snapshot(tmp_path / "_history").values())


def test_an_issued_token_is_masked_in_later_replies(shop, agent):
    agent.call("shop_log_in")
    later = reply(shop, agent, {"item": f"{TOKEN} c00kie-value-1"})
    assert later["result"] == {"item": f"{MASK} {MASK}"}


def test_a_token_that_is_issued_again_does_not_bar_a_golden(shop, project):
    with embed(project, "--allow-send", "--allow-write") as agent:
        agent.call("shop_log_in")
        again = agent.call("shop_log_in")["historyId"]
        agent.call("save", historyId=again, name="Again", snapshot=True)
    (golden,) = project.rglob("Again.golden.yaml")
    assert f'"accessToken":"{MASK}"' in golden.read_text("utf-8")


def test_a_word_under_the_parameter_key_is_not_masked_elsewhere(shop, agent):
    shop.save("url: /orders/1?key=customer")
    shop.answer({"customer_id": 1, "item": "customer"})
    assert json.loads(agent.call("send", item="Mine")["body"]) == {
        "customer_id": 1,
        "item": "customer",
    }


def test_a_short_secret_is_a_whole_word_outside_its_own_request(shop, agent, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_WORD", "t3st")
    shop.save("url: /orders/v${secret:word}")
    assert agent.call("send", item="Mine")["url"].endswith(f"/v{MASK}")
    later = reply(shop, agent, {"latest": "t3sting a t3st, a%20t3st"})
    assert later["result"] == {"latest": f"t3sting a {MASK}, a%20{MASK}"}


def test_a_tiny_value_behind_a_handle_is_masked_only_where_it_is_used(cli, shop, agent):
    handle = reply(shop, agent, {"password": "1"})["handles"]["/password"]
    used = agent.call("shop_who_am_i", headers={"X-Session": handle})
    assert shop.received[-1].headers["X-Session"] == "1"
    assert cli.json("history", "show", used["historyId"])["request"]["headers"]["x-session"] == MASK
    assert reply(shop, agent, {"item": "1", "id": 1})["result"] == {"item": "1", "id": 1}


def test_a_handle_in_the_body_of_a_send_is_escaped_for_it(cli, serve, shop, agent):
    shop.save("{method: POST, url: /orders}")
    shop.save(f"{{method: POST, url: '{serve.closed()}'}}", "Elsewhere")
    handle = reply(shop, agent, {"token": 'a"<b>-0001'})["handles"]["/token"]
    agent.call("send", item="Mine", body=json.dumps({"item": handle}))
    assert shop.received[-1].json == {"item": 'a"<b>-0001'}
    agent.call("send", item="Mine", body=f"<a>{handle}</a>")
    assert shop.received[-1].data == b"<a>a&quot;&lt;b&gt;-0001</a>"
    assert agent.refusal("send", item="Elsewhere", body=handle)["code"] == "handle-origin"


def test_a_secret_that_is_a_word_renames_no_tool_or_argument(shop, project, monkeypatch):
    with embed(project) as agent:
        before = agent.tools()
    monkeypatch.setenv("WIREBENCH_SECRET_A", "create_order")
    monkeypatch.setenv("WIREBENCH_SECRET_B", "expression")
    with embed(project) as agent:
        assert agent.tools()["query"]["inputSchema"] == before["query"]["inputSchema"]
        assert agent.tools().keys() == before.keys()


def test_the_last_of_many_credentials_is_sought_as_the_first_is(shop, agent):
    tokens = [random.Random(number).randbytes(16).hex() for number in range(5000)]
    encoded = base64.b64encode(f"ada:{tokens[-1]}".encode()).decode()
    reply(shop, agent, {"item": encoded, "rows": [{"token": each} for each in tokens]})
    later = reply(shop, agent, {"item": f"{tokens[0]} {tokens[-1]}", "blob": encoded})["result"]
    assert later["item"] == f"{MASK} {MASK}"
    assert encoded[12:36] not in later["blob"]


def test_the_last_of_many_credentials_is_sought_in_its_own_reply(cli, shop):
    tokens = [random.Random(number).randbytes(16).hex() for number in range(1100)]
    encoded = base64.b64encode(f"ada:{tokens[-1]}".encode()).decode()
    shop.save()
    shop.answer({"item": encoded, "rows": [{"token": each} for each in tokens]})
    assert encoded[12:36] not in json.loads(cli.json("send", "Mine")["body"])["item"]


@pytest.mark.parametrize("secret", ["dragon", "Zq7Kw9Xv3Yj5"])
def test_an_exempt_name_unmasks_no_known_secret(cli, shop, project, monkeypatch, secret):
    monkeypatch.setenv("WIREBENCH_SECRET_MINE", secret)
    with (project / "wirebench.yaml").open("a", encoding="utf-8") as file:
        file.write("credentialNames: {exempt: [authorization, password, token]}\n")
    shop.save("{url: /orders/1, auth: {type: bearer, tokenEnv: MINE}}")
    shop.answer({"password": secret, "token": "issued-0001"})
    sent = cli.json("send", "Mine")
    assert shop.received[-1].headers["Authorization"] == f"Bearer {secret}"
    assert json.loads(sent["body"]) == {"password": MASK, "token": "issued-0001"}
    assert secret not in cli("history", "show", sent["historyId"], "--json").out
