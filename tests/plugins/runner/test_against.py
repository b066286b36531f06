import json
from xml.etree import ElementTree

import pytest
from werkzeug import Response

from tests.support.suites import Shop, contents, reply
from wirebench_core.errors import WirebenchError
from wirebench_core.model.gates import Gates
from wirebench_core.workbench import Workbench

BOTH = ("-e", "new", "--against", "old")


@pytest.fixture
def old(shop, cli, serve, monkeypatch):
    """`shop` is the environment `new`."""
    old = Shop(cli, serve)
    for name, server in (("new", shop), ("old", old)):
        monkeypatch.setenv(f"WIREBENCH_SECRET_{name.upper()}", f"the-key-of-{name}")
        settings = {"endpoints": {"Shop": server.url}, "properties": {"key": f"${{secret:{name}}}"}}
        cli.write({f"environments/{name}.yaml": json.dumps(settings)})
        server.script("/a", reply({"n": 1}))
    return old


def statuses(rows):
    return [row["against"]["status"] for row in rows]


def test_only_safe_requests_go_to_the_second_environment_and_nothing_is_stored(shop, old):
    shop.request("a", url="/a?id=${$guid}", headers=[{"name": "X-K", "value": "${key}"}])
    shop.request("write", method="PUT", repeatable=True)
    shop.request("counts", repeatable=False)
    before = contents(shop.cli.project)
    report = shop.cli.json("run", ".", *BOTH)
    assert statuses(report["requests"]) == ["matched", "not-compared", "not-compared"]
    assert report["against"] == {"environment": "old", "matched": 1, "differs": 0, "notCompared": 2}
    assert "keptSend" not in json.dumps(report)
    assert (shop.paths, old.paths) == (["/a", "/write", "/counts"], ["/a"])
    assert shop.seen[0]["query"] == old.seen[0]["query"]
    keys = [each.seen[0]["headers"]["x-k"] for each in (shop, old)]
    assert keys == ["the-key-of-new", "the-key-of-old"]
    assert contents(shop.cli.project) == before
    assert "not compared: It may change data." in shop.run(*BOTH).out


def test_a_difference_fails_unless_a_rule_hides_it(shop, old):
    shop.request("a")
    old.script("/a", reply({"n": 2, "at": 1, "token": "abcdef0123456789"}))
    shop.script("/a", reply({"n": 1, "at": 2, "token": "9876543210fedcba"}))
    ran = shop.run(*BOTH, "-v")
    assert ran.code == 1
    assert "--ignore /n --ignore /at" in ran.out
    assert "abcdef" not in ran.out
    assert "fedcba" not in ran.out
    shop.cli.write({"apis/Shop/requests/a.golden.yaml": "body: '{}'\nignore: [/at]"})
    assert shop.rows(*BOTH, code=1)[0]["against"]["changes"] == [
        {"kind": "changed", "path": "/n", "expected": "2", "actual": "1"}
    ]
    (row,) = shop.rows(*BOTH, "--ignore", "/n", "--ignore", "//elsewhere")
    assert (row["against"]["status"], row["against"].get("warnings")) == ("matched", None)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (reply({"n": 1}), reply({"n": 1}, 500)),
        (Response(b"\xff\x00\x01", mimetype="image/png"), Response(b"\xff", mimetype="image/png")),
        (Response("a", mimetype="text/plain"), Response("a", mimetype="text/html")),
    ],
)
def test_status_type_and_bytes_are_compared(shop, old, first, second):
    shop.request("a")
    shop.script("/a", first)
    old.script("/a", second)
    assert statuses(shop.rows(*BOTH, code=1)) == ["differs"]


@pytest.mark.parametrize(
    ("tail", "status"), [("/b?page=2", "matched"), ("/c", "differs"), ("0/b?page=2", "differs")]
)
def test_the_two_origins_are_no_difference(shop, old, tail, status):
    def links(origin, tail):
        escaped = json.dumps(origin + tail).replace("/", r"\/")
        text = f'["See {origin}.", {escaped}, "{old.url}/fixed"]'
        return Response(text, mimetype="application/json")

    shop.request("a")
    shop.script("/a", links(shop.url, "/b?page=2"))
    old.script("/a", links(old.url, tail))
    assert statuses(shop.rows(*BOTH, code=int(status == "differs"))) == [status]


def test_no_reply_from_the_second_environment_is_an_error(shop, old, monkeypatch):
    shop.request("a", url="/a?k=${key}")
    monkeypatch.delenv("WIREBENCH_SECRET_OLD")
    (row,) = shop.rows(*BOTH, code=3)
    assert (row["outcome"], row["against"]["status"]) == ("errored", "not-compared")
    assert "WIREBENCH_SECRET_OLD" in row["error"]["message"]


def test_a_service_is_not_compared_with_itself(shop, old):
    shop.request("a", url=f"{shop.url}/a")
    ran = shop.run(*BOTH, "--reporter", "junit=r.xml")
    assert ran.code == 3
    assert "Nothing was compared" in ran.out
    assert ElementTree.parse(shop.cli.project / "r.xml").getroot().get("errors") == "1"


def test_a_post_is_compared_only_once_it_is_declared_safe(shop, old):
    shop.request("a", method="POST", tags=["reads"])
    assert (shop.run(*BOTH).code, shop.seen, old.seen) == (2, [], [])
    assert statuses(shop.rows(*BOTH, "--safe-tag", "reads")) == ["matched"]


@pytest.mark.parametrize("name", ["new", "", "none"])
def test_it_takes_another_environment(shop, old, name):
    shop.request("a")
    assert (shop.run("-e", "new", "--against", name).code, shop.seen) == (2, [])


def test_a_sequence_keeps_each_environments_values_and_cookies_apart(shop, old):
    for name, server in (("new", shop), ("old", old)):
        server.script("/a", reply({"id": name}, headers=[("Set-Cookie", f"sid={name}")]))
        server.script("/b", reply({}))
    shop.request("a")
    shop.request("b", url="/b?id=${#Sequence#id}")
    shop.request("write", method="DELETE")
    take = {"request": "a", "transfers": [{"name": "id", "from": "body", "expression": "$.id"}]}
    shop.sequence(take, "b")
    shop.sequence("a", "write", name="Writes")
    rows = shop.rows(*BOTH, "--sequence", "*", "--ignore", "/id")
    assert statuses(rows) == ["matched", "matched", "not-compared", "not-compared"]
    assert old.paths == ["/a", "/b"]
    assert (old.seen[1]["query"], old.seen[1]["headers"]["cookie"]) == ({"id": "old"}, "sid=old")


@pytest.mark.parametrize(
    ("gates", "code"),
    [
        (Gates(agent=True), "environment-protected"),
        (Gates(agent=True, environments=("new",)), "environment-not-allowed"),
    ],
)
def test_the_second_environment_passes_the_same_gates(shop, old, gates, code):
    shop.request("a")
    shop.cli.write({"environments/old.yaml": f"protected: true\nendpoints: {{Shop: '{old.url}'}}"})
    with Workbench(shop.cli.project, gates=gates) as bench, pytest.raises(WirebenchError) as raised:
        bench.invoke("run", {"environment": "new", "against": "old"})
    assert (raised.value.code, shop.seen, old.seen) == (code, [], [])


def test_an_environments_own_secret_goes_nowhere_else(shop, old, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_T__NEW", "only-for-new")
    shop.request("a", url="/a?k=${secret:t}", auth={"type": "bearer", "tokenEnv": "T"})
    assert "WIREBENCH_SECRET_T__NEW  set" in shop.cli("secrets", "list", "-e", "new").out
    assert (shop.run(*BOTH).code, old.seen) == (3, [])
    monkeypatch.setenv("WIREBENCH_SECRET_T", "for-the-rest")
    assert shop.run(*BOTH).code == 0
    for server, secret in ((shop, "only-for-new"), (old, "for-the-rest")):
        assert server.seen[-1]["headers"]["authorization"] == f"Bearer {secret}"
        assert server.seen[-1]["query"] == {"k": secret}


@pytest.mark.parametrize(("own", "other", "code"), [(2, 2, 0), (1, 2, 1), (2, 1, 3)])
def test_a_page_that_one_environment_lacks_does_not_pass(shop, old, own, other, code):
    def pages(count):
        def answer(request):
            page = int(request.args.get("at", 1))
            link = [("Link", f'</a?at={page + 1}>; rel="next"')] * (page < count)
            return reply([page], headers=link)

        return answer

    shop.script("/a", pages(own))
    old.script("/a", pages(other))
    shop.request("a")
    shop.sequence({"request": "a", "pages": True})
    first, second = shop.rows(*BOTH, "--sequence", "Flow", code=code)
    assert first["against"]["status"] == "matched"
    assert (second["outcome"] == "passed") == (code == 0)


def test_each_environment_has_its_own_login(shop, old):
    for name, server in (("new", shop), ("old", old)):
        server.script("/login", reply({"access": f"token-from-{name}"}))
    auth = {"type": "login", "request": "Shop/login", "token": "$.access"}
    shop.request("login", method="POST")
    shop.request("a", auth=auth)
    assert statuses(shop.rows("a", *BOTH)) == ["matched"]
    sent = [each.seen[-1]["headers"]["authorization"] for each in (shop, old)]
    assert sent == ["Bearer token-from-new", "Bearer token-from-old"]
