"""Plants secrets, uses every command that shows or stores a message, and searches all of it."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

from tests.support.mcp import embed
from tests.support.projects import request, snapshot, typed_project
from tests.support.shop import TOKEN, Shop

SECRET = 'pl@nted/s"cret+1&é'
CREDENTIAL = "typed-credential-77"

ECHO = """\
method: POST
url: /anything?q=${secret:planted}
auth: {type: basic, username: me, passwordEnv: PLANTED}
headers: [{name: X-API-Key, value: typed-credential-77}]
body: {kind: raw, language: json, file: Echo.body.json}
assertions:
  - {type: match, language: jsonpath, expression: $.json.note, equals: other}
  - {type: match, language: jsonpath, expression: $.json.password, equals: other}
  - {type: match, language: jsonpath, expression: $.headers, equals: other}
"""
BODY = '{"note": "${secret:planted}", "password": "typed-credential-77"}'


def forms(value):
    yield from (
        value,
        quote(value),
        quote(value, safe=""),
        quote_plus(value),
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        html.escape(value),
        html.escape(value, quote=False),
    )
    yield base64.b64encode(value.encode()).decode().rstrip("=")
    yield base64.b64encode(f"me:{value}".encode()).decode().rstrip("=")


def at_the_terminal(cli, folder):
    first, second = (cli.json("send", "Echo", code=1)["historyId"] for _ in range(2))
    reports = [f"--reporter={kind}={folder}/report.{kind}" for kind in ("json", "junit", "html")]
    commands = [
        ("send", "Echo", "--baseline"),
        ("send", "Down"),
        ("call", "shop_log_in"),
        ("call", "shop_get_order", "--args", {"path": {"id": SECRET}}),
        ("history", "list"),
        ("history", "show", first),
        ("history", "diff", first, second),
        ("query", "$..*", first),
        ("query", "$..*", first, "--direction", "request"),
        ("validate", first, "--operation", "shop_get_order"),
        ("save", first, "--name", "Kept"),
        ("snapshot", "update", "Echo"),
        ("snapshot", "show", "Echo"),
        ("secrets", "list", "."),
        ("run", ".", "Api", "--baseline", "-v", "--reporter=cli", *reports),
        ("run", ".", "Api", "--update-baseline"),
        ("workflow", "status", "visit", "--mermaid"),
    ]
    runs = [cli(*command, *flag) for command in commands for flag in ((), ("--json",))]
    assert not {"command-not-found", "internal-error"} & {ran.error_code for ran in runs}
    return [ran.out + ran.err for ran in runs]


def over_mcp(agent):
    sent = agent.call("send", item="Echo", baseline=True)
    entry = {"historyId": sent["historyId"]}
    login = agent.call("shop_log_in")
    session = {"X-Session": login["handles"]["/accessToken"]}
    used = agent.call("shop_who_am_i", headers=session)
    results = [
        agent.tools(),
        sent,
        login,
        used,
        agent.call("shop_get_order", path={"id": 1}, select="$..*"),
        agent.call("query", entry, expression="$..*"),
        agent.call("validate", entry, operation="shop_get_order"),
        agent.call("history_list"),
        agent.call("history_diff", {"from": used["historyId"], "to": sent["historyId"]}),
        agent.call("save", historyId=used["historyId"], name="Used"),
        agent.refusal("send", item="Down"),
        agent.refusal("shop_get_order", path={"id": session["X-Session"]}),
    ]
    results += learn_a_workflow(agent)
    return [*(json.dumps(each, ensure_ascii=False) for each in results), agent.log]


def learn_a_workflow(agent):
    def step(command, **arguments):
        return agent.call("wireframe_step", protocol="visit", command=command, arguments=arguments)

    for _ in range(3):
        login = step("shop_log_in")
        yield login
        yield step("shop_who_am_i", headers={"X-Session": login["handles"]["/accessToken"]})
        yield step("shop_get_order", path={"id": 1})
        yield agent.call("wireframe_record_done", protocol="visit")
    yield agent.call("wireframe_compile", protocol="visit")
    yield agent.call("wireframe_run", protocol="visit")
    yield agent.call("wireframe_probe", protocol="visit", sessionIndexes=[0])


def test_a_planted_secret_is_in_no_output_and_no_stored_file(
    cli, httpbin, serve, tmp_path, monkeypatch
):
    monkeypatch.setenv("WIREBENCH_SECRET_PLANTED", SECRET)
    files = {
        **request("Echo", ECHO),
        **request("Down", f"method: GET\nurl: {serve.closed()}/?q=${{secret:planted}}\n"),
        "apis/Api/requests/Echo.body.json": BODY,
        "apis/Api/requests/Echo.golden.yaml": "body: '{}'\nsavedAt: x\nignore: []\n",
    }
    typed_project(cli, httpbin, files)
    typed = snapshot(cli.project).values()
    shop = Shop(cli, serve)
    shop.answer({"item": SECRET, SECRET: list(forms(SECRET)), "password": CREDENTIAL})

    with embed(cli.project, "--allow-send", "--allow-write") as agent:
        outputs = over_mcp(agent)
    outputs += at_the_terminal(cli, tmp_path)

    assert TOKEN in [each.headers.get("X-Session") for each in shop.received]
    stored = {name: data for name, data in snapshot(tmp_path).items() if data not in typed}
    for kept in ("report.json", "report.junit", "report.html", ".sqlite3", "Used.request", "visit"):
        assert any(kept in name for name in stored)
    everything = {**stored, **{number: text.encode() for number, text in enumerate(outputs)}}
    leaks = [
        (name, form)
        for name, data in everything.items()
        for planted in (SECRET, CREDENTIAL, TOKEN, "c00kie-value-1")
        for form in forms(planted)
        if form.encode() in data
    ]
    assert leaks == []


def test_a_short_secret_does_not_garble_our_own_words(cli, httpbin, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_WORD", "pass")
    typed_project(cli, httpbin, request("Get", "method: GET\nurl: /get?q=${secret:word}\n"))
    sent = cli.json("send", "Get")
    assert (sent["outcome"], json.loads(sent["body"])["args"]) == ("passed", {"q": "<redacted>"})


def test_a_project_adds_and_exempts_names(cli, httpbin):
    files = {
        "wirebench.yaml": "credentialNames: {add: [pin], exempt: [token]}\n",
        **request("Get", "method: GET\nurl: /get?pin=1234&token=BTC\n"),
    }
    typed_project(cli, httpbin, files)
    assert json.loads(cli.json("send", "Get")["body"])["args"] == {
        "pin": "<redacted>",
        "token": "BTC",
    }
