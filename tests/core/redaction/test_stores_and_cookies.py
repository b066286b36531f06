"""What the path of a request, the kind of a cookie and an earlier reply tell about a value."""

import json

import pytest

from tests.support.mcp import embed
from tests.support.shop import Shop

MASK = "<redacted>"
HEX = "b0e1c0efb31f97c5ed23e19a6c711332596cdf7b"
UUID = "760b4e88-28ad-4966-b22d-b7eb8c47d414"


@pytest.fixture
def shop(cli, serve):
    return Shop(cli, serve)


@pytest.mark.parametrize(
    ("url", "name", "value", "is_masked"),
    [
        ("/api/keys/", "key", HEX, True),
        ("/api/keys/7?full=1", "key", HEX, True),
        ("/api/keys/", "key", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIdHldYMY94", False),
        ("/api/keys/", "key", f"{UUID}/logo.png", False),
        ("/api/keys/", "key", "PROJ-12345", False),
        ("/objects", "key", HEX, False),
        ("/secrets/db", "value", "sunflower", True),
        ("/settings/db", "value", "sunflower", False),
        ("/apis", "apiKey", "oa_citations", False),
        ("/apis", "apiKey", "special-key", True),
        ("/apis", "apiKey", "blue-harbour-lantern", True),
        ("/apis", "secretKey", "blue-harbour", True),
        ("/signin", "apiKey", "blue-harbour", True),
        ("/instances", "clientToken", UUID, False),
        ("/instances", "clientToken", HEX, True),
        ("/instances", "client_token", UUID, True),
        ("/signin", "clientToken", UUID, True),
        ("/rates", "Authorization", "A1", False),
        ("/rates", "in0", "DEDEpfv5Wy", True),
        ("/rates", "in0", UUID, False),
    ],
)
def test_a_value_is_judged_with_its_path(cli, shop, url, name, value, is_masked):
    shop.save(f"url: {url}")
    shop.answer({"results": [{name: value}]})
    shown = json.loads(cli.json("send", "Mine")["body"])
    assert shown == {"results": [{name: MASK if is_masked else value}]}


@pytest.mark.parametrize("body", [HEX, json.dumps({"data": HEX})])
def test_what_is_put_into_a_secret_is_not_stored(cli, shop, body):
    shop.save("{method: PUT, url: /secrets/DEPLOY}")
    sent = cli.json("send", "Mine", "--body", body)
    assert shop.received[-1].data == body.encode()
    entry = cli.json("history", "show", sent["historyId"])
    assert MASK in entry["request"]["body"]
    assert HEX not in json.dumps(entry)


def test_only_the_private_part_of_a_web_key_is_masked(cli, shop):
    key = {"kty": "RSA", "n": HEX[::-1], "x5c": [HEX[::-1]], "d": HEX}
    shop.save("url: /oauth/keys")
    shop.answer({"keys": [key]})
    assert json.loads(cli.json("send", "Mine")["body"]) == {"keys": [{**key, "d": MASK}]}


@pytest.mark.parametrize(
    ("cookie", "is_masked"),
    [
        ("lang=en-US; Path=/; HttpOnly; SameSite=Lax", False),
        ("sid=; Expires=Thu, 01 Jan 1970 00:00:00 GMT; Max-Age=0", False),
        ("user=admin", True),
        (f"lang={HEX}", True),
        (f"{HEX}=", True),
        ("lang=en; Path=/, sid=c00kie", True),
    ],
)
def test_a_cookie_is_readable_if_it_is_empty_or_a_preference(cli, shop, cookie, is_masked):
    shop.save()
    shop.answer({}, headers={"Set-Cookie": cookie})
    assert cli.json("send", "Mine")["headers"]["set-cookie"] == (MASK if is_masked else cookie)


def test_the_handle_of_a_session_cookie_holds_the_preferences_too(shop, project):
    shop.answer({}, headers=[("Set-Cookie", "lang=en"), ("Set-Cookie", f"sid={HEX}")])
    with embed(project, "--allow-send") as agent:
        handle = agent.call("shop_get_order", path={"id": 1})["handles"]["header:set-cookie"]
        agent.call("shop_who_am_i", headers={"X-Session": handle})
    assert shop.received[-1].headers["X-Session"] == f"lang=en; sid={HEX}"


def test_a_run_masks_the_token_that_an_earlier_request_received(cli, shop):
    shop.save("{method: POST, url: /login, assertions: [{type: status, equals: 200}]}", "A")
    check = "{type: match, expression: $.item, equals: tea}"
    shop.save(f"{{url: /orders/1, assertions: [{check}]}}", "B")
    shop.answer({"item": "c00kie-value-1"})
    ran = cli("run", cli.project, "Shop/A", "Shop/B")
    assert MASK in ran.out, ran.err
    assert "c00kie-value-1" not in ran.out
