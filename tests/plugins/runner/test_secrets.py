"""No reporter shows a secret, and `secrets list` names those that a run needs."""

import base64
import html
import json
from urllib.parse import quote

import pytest
from werkzeug import Response

from tests.support.suites import reply

SECRET = 'Zq7"Kw9/Xv3 <Yj5>&Hb8'
PIECES = ("Zq7", "Kw9", "Xv3", "Yj5", "Hb8")
FAILS = [{"type": "status", "equals": 418}]


@pytest.fixture(params=["cli", "json", "junit", "html"])
def report(request, shop, project):
    """All that one reporter writes of a run that does not pass."""

    def run(*arguments):
        reporter = "cli" if request.param == "cli" else f"{request.param}=report"
        ran = shop.run("-v", "--reporter", reporter, *arguments)
        assert ran.code in (1, 3), ran.err
        text = ran.out if request.param == "cli" else (project / "report").read_text("utf-8")
        assert "redact" in text
        return text + ran.err

    return run


def leaks(text, pieces=PIECES):
    return [piece for piece in pieces if piece in text]


def test_every_encoded_form_is_masked(shop, report, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", SECRET)
    basic = base64.b64encode(f"ada:{SECRET}".encode()).decode()
    forms = [SECRET, quote(SECRET, safe=""), json.dumps(SECRET), html.escape(SECRET), basic]
    shop.script("/text", Response("\n".join(forms)))
    auth = {"type": "basic", "username": "ada", "passwordEnv": "KEY"}
    shop.request("text", auth=auth, assertions=FAILS)
    shop.request("json", '{"v": "${secret:key}"}', url="/j/${secret:key}", assertions=FAILS)
    shop.request("xml", "<v>${secret:key}</v>", "xml", assertions=FAILS)
    assert leaks(report(), [*PIECES, basic[8:20]]) == []


def test_secrets_that_overlap_leave_no_fragment(shop, report, monkeypatch):
    for name, value in {"A": "Zq7Kw9Xv3", "B": "Xv3Yj5Hb8", "C": "act"}.items():
        monkeypatch.setenv(f"WIREBENCH_SECRET_{name}", value)
    shop.script("/a", Response("[Zq7Kw9Xv3Yj5Hb8]"))
    shop.request("a", "${secret:c}", "text", assertions=FAILS)
    text = report()
    assert leaks(text) == []
    assert "[<redacted>]" in html.unescape(text)


@pytest.mark.parametrize("cut", [200, 1000, 16_384])
def test_a_secret_is_masked_before_text_is_cut(shop, report, cut):
    fresh = "Zq7Kw9Xv3Yj5Hb8" * 2
    shop.script("/a", reply({"long": "x" * (cut - 16) + fresh, "fresh": fresh}))
    shop.request("a", assertions=[{"type": "match", "expression": "$.long", "equals": "y"}])
    shown = {"name": "long", "from": "body", "expression": "$.long"}
    secret = {"name": "fresh", "from": "body", "expression": "$.fresh", "secret": True}
    shop.sequence({"request": "a", "transfers": [shown, secret]})
    assert leaks(report("--sequence", "Flow")) == []


def test_a_credential_from_the_command_line_or_a_data_file_is_masked(shop, report, serve):
    shop.cli.write({"rows.csv": "api_key\nYj5Hb8Yj5Hb8\n"})
    shop.request("a", url="/a/${password}/${api_key}", assertions=FAILS)
    shop.request("down", url=serve.closed() + "/${password}?token=${api_key}")
    assert leaks(report("--var", "password=Zq7Kw9Xv3", "--data", "rows.csv", "--baseline")) == []


def test_a_golden_difference_is_masked(shop, report, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", SECRET)
    shop.script("/a", reply({"note": SECRET, SECRET: 1}))
    shop.request("a")
    shop.cli.write({"apis/Shop/requests/a.golden.yaml": """body: '{"note": "x"}'"""})
    assert leaks(report("--baseline")) == []


def test_what_the_server_issued_stays_masked_wherever_a_later_step_puts_it(shop, report):
    shop.script("/a", reply({"Access_Token": "Zq7Kw9Xv3"}, headers=[("set-cookie", "s=Yj5Hb8Yj5")]))
    shop.request("a", assertions=FAILS)
    shop.request("b", url="/b/${#Sequence#one}/${#Sequence#two}", assertions=FAILS)
    transfers = [
        {"name": "one", "from": "body", "expression": "$.Access_Token"},
        {"name": "two", "from": "cookie", "cookie": "s"},
    ]
    shop.sequence({"request": "a", "transfers": transfers}, "b", settings={"stopOnFailure": False})
    assert leaks(report("--sequence", "Flow")) == []
    assert shop.paths[1] == "/b/Zq7Kw9Xv3/Yj5Hb8Yj5"


def test_a_golden_never_holds_a_token_that_the_server_issued(shop, project):
    shop.script("/a", reply({"TOKEN": "Zq7Kw9Xv3", "id": 1}))
    shop.request("a")
    assert "saved as <redacted>: /TOKEN" in shop.run("--update-baseline").out
    assert leaks((project / "apis/Shop/requests/a.golden.yaml").read_text()) == []


def test_secrets_list_follows_properties_bodies_and_inherited_auth(shop, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_IN_BODY", SECRET)
    monkeypatch.setenv("WIREBENCH_SECRET_NEST", "")
    shop.cli.write(
        {
            "wirebench.yaml": "properties: {a: '${b}${a}', b: '${secret:nest}', c: '${secret:c}'}",
            "apis/Shop/requests/f/folder.yaml": "auth: {type: bearer, tokenRef: v-7, tokenEnv: T}",
        }
    )
    off = {"name": "X", "value": "${secret:off}", "enabled": False}
    shop.request("f/a", "${secret:in_body} $${secret:literal}", url="/${a}", headers=[off])
    shop.request("f/open", auth={"type": "none", "passwordRef": "stale"})
    ran = shop.cli("secrets", "list", ".")
    assert (ran.code, leaks(ran.out), shop.seen) == (3, [], [])
    assert [" ".join(line.split()) for line in ran.out.splitlines()[1:]] == [
        "WIREBENCH_SECRET_IN_BODY set Shop/f/a",
        "WIREBENCH_SECRET_NEST missing Shop/f/a",
        "WIREBENCH_SECRET_T or WIREBENCH_SECRET_V_7 missing Shop/f/a",
    ]
    assert shop.cli.json("secrets", "list", ".", "Shop/f/open") == {"secrets": []}


def test_secrets_list_knows_keystores_sequences_and_optional_secrets(shop):
    shop.cli.write(
        {
            "apis/Shop/api.yaml": """
                auth: {type: bearer, tokenEnv: MAYBE}
                optionalSecrets: [MAYBE]
                tls: {keystoreRef: client}
            """,
            "wss/keystores.yaml": "keystores: [{id: client, path: c.p12, passwordEnv: STORE}]",
        }
    )
    shop.request("a")
    check = {"type": "header", "header": "x", "equals": "${secret:expected}"}
    shop.sequence({"request": "a", "assertions": [check]})
    found = shop.cli.json("secrets", "list", ".", "--sequence", "Flow", code=3)["secrets"]
    assert {each["name"]: each["status"] for each in found} == {
        "expected": "missing",
        "MAYBE": "optional",
        "STORE": "missing",
    }
