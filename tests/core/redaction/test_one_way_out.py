"""Plants secrets, uses every command that shows or stores a message, and searches all of it."""

import base64
import json
from urllib.parse import quote, quote_plus

from tests.support.projects import request, snapshot, typed_project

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
    )
    yield base64.b64encode(value.encode()).decode().rstrip("=")
    yield base64.b64encode(f"me:{value}".encode()).decode().rstrip("=")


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
    typed = snapshot(cli.project)
    first, second = (cli.json("send", "Echo", code=1)["historyId"] for _ in range(2))
    reports = [f"--reporter={kind}={tmp_path}/report.{kind}" for kind in ("json", "junit", "html")]
    commands = [
        ("send", "Echo", "--baseline"),
        ("send", "Down"),
        ("history", "show", first),
        ("history", "diff", first, second),
        ("query", "$..*", first),
        ("query", "$..*", first, "--direction", "request"),
        ("save", first, "--name", "Kept"),
        ("snapshot", "update", "Echo"),
        ("secrets", "list", "."),
        ("run", ".", "--baseline", "-v", "--reporter=cli", *reports),
        ("run", ".", "--update-baseline"),
    ]
    runs = [cli(*command, *flag) for command in commands for flag in ((), ("--json",))]
    assert not [
        ran.err for ran in runs if ran.error_code in ("command-not-found", "internal-error")
    ]
    stored = {name: data for name, data in snapshot(tmp_path).items() if data not in typed.values()}
    assert {"report.json", "report.junit", "report.html"} <= stored.keys()
    outputs = {f"output {n}": (ran.out + ran.err).encode() for n, ran in enumerate(runs)}
    assert b"<redacted>" in outputs["output 0"]
    leaks = [
        (name, form)
        for name, data in {**stored, **outputs}.items()
        for form in (*forms(SECRET), *forms(CREDENTIAL))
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
