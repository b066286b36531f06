"""Transfers by a regex, a link and a redirect's cookie, and any assertion as a branch."""

from werkzeug import Response

from tests.support.suites import reply

FLOW = ("--sequence", "Flow")


def test_a_regex_a_link_and_the_cookie_of_a_redirect_reach_the_next_step(shop):
    shop.script("/a", Response("", 302, {"Location": "/list/", "Set-Cookie": "sid=early; Path=/"}))
    headers = {"Link": '<?page=1>; rel="prev", <?page=3>; rel="Next last"', "X-At": "/orders/42"}
    page = '<form><input name="csrf" value="f00"><p>Order 17'
    shop.script("/list/", Response(page, 200, headers, mimetype="text/html"))
    transfers = [
        {"name": "order", "from": "body", "regex": r"Order (\d+)"},
        {"name": "field", "from": "body", "language": "html", "expression": "//input/@value"},
        {"name": "id", "from": "header", "header": "X-At", "regex": r"\d+$"},
        {"name": "sid", "from": "cookie", "cookie": "sid"},
        {"name": "next", "from": "link", "rel": "next"},
    ]
    shop.request("a")
    taken = " ".join(f"${{#Sequence#{each['name']}}}" for each in transfers[:4])
    shop.request("b", taken, "text", url="${#Sequence#next}")
    shop.sequence({"request": "a", "transfers": transfers}, "b")
    assert shop.run(*FLOW).code == 0
    assert (shop.seen[-1]["target"], shop.seen[-1]["body"]) == ("/list/?page=3", "17 f00 42 early")


def test_a_regex_that_finds_nothing_fails_with_its_line(shop):
    shop.request("a")
    shop.sequence({"request": "a", "transfers": [{"name": "x", "from": "body", "regex": "^no"}]})
    failed = shop.rows(*FLOW, code=1)[0]["assertions"][-1]
    assert (failed["file"], failed["line"]) == ("sequences/Flow.sequence.yaml", 6)


def test_any_assertion_can_be_a_branch(shop):
    shop.request("a")
    shop.script("/a", reply({"n": 1}), reply({"n": 2}), reply({"n": 3, "done": True}))
    when = {"type": "schema", "schema": {"required": ["done"]}, "not": True}
    shop.sequence({"request": "a", "branches": [{"when": when, "then": "repeat", "max": 5}]})
    assert (shop.run(*FLOW).code, len(shop.seen)) == (0, 3)
