"""A short password that a form asks for twice, or that a reply quotes."""

import json

import pytest

from tests.support.mcp import embed
from tests.support.shop import Shop
from wirebench_core.redaction import MASK

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
XML = {"Content-Type": "text/xml"}


@pytest.fixture
def shop(cli, serve):
    return Shop(cli, serve)


@pytest.fixture
def agent(shop, project):
    with embed(project, "--allow-send", "--allow-write") as connected:
        yield connected


def post(agent, **arguments):
    return agent.call("request", container="Shop", method="POST", path="/users", **arguments)


def recorded(agent, got):
    found = agent.call("query", historyId=got["historyId"], direction="request", expression="$")
    return json.loads(found["results"][0])


@pytest.mark.parametrize("name", ["retype", "confirm", "repeatNew", "re-enter"])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_password_that_is_typed_again_is_masked(shop, agent, name, order):
    shop.answer({})
    body = dict(order([("password", "sunny"), (name, "sunny"), ("weather", "sunny")]))
    shown = recorded(agent, post(agent, body=body))
    assert shown == {"password": MASK, name: MASK, "weather": "sunny"}
    assert shop.received[0].json == body


@pytest.mark.parametrize(
    "arguments",
    [
        {"headers": FORM, "body": {"retype": "sunny", "password": "sunny"}},
        {"headers": XML, "body": "<a><retype>sunny</retype><password>sunny</password></a>"},
        {"query": {"retype": "sunny", "password": "sunny"}},
    ],
)
def test_it_reaches_neither_history_nor_a_saved_request(shop, agent, cli, project, arguments):
    shop.answer({})
    entry = post(agent, **arguments)["historyId"]
    agent.call("save", historyId=entry, name="Join")
    saved = "".join(file.read_text() for file in project.rglob("Join.*"))
    for text in (saved, cli("history", "show", entry, "--json").out):
        assert "retype" in text
        assert "sunny" not in text


def test_another_value_under_such_a_name_stays(shop, agent):
    shop.answer({})
    body = {"confirm": "yes", "password": "sunny", "repeat": 3}
    assert recorded(agent, post(agent, body=body)) == body | {"password": MASK}


def test_a_reply_that_quotes_a_short_password_is_masked(shop, agent):
    shop.answer({"error": "t3st9x is too short", "build": "at3st9x"})
    got = post(agent, body={"password": "t3st9x"})
    assert got["result"] == {"error": f"{MASK} is too short", "build": "at3st9x"}


def test_a_short_id_under_a_tokens_name_stays_readable_elsewhere(shop, agent):
    shop.answer({"id": "s1x23"})
    assert post(agent, body={"sessionId": "s1x23"})["result"] == {"id": "s1x23"}
