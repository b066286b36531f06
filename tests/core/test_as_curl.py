"""`--as-curl` prints a command that sends what Wirebench would, and shows no credential."""

import json
import os
import subprocess
from urllib.parse import unquote_plus

import pytest

from tests.support.imports import Recorder

SECRET = "s3cr3t+/='x $(y)"
NASTY = "it's $(touch made) `x` ${y} \\ !\"é\r\n::set-output::\x1b[2J"
BASIC = {"type": "basic", "username": "ann", "passwordEnv": "KEY"}


def saved(cli, url, request, files=None):
    cli.write(
        {
            "wirebench.yaml": "formatVersion: 3\nname: P\n",
            "apis/A/api.yaml": json.dumps({"kind": "rest", "name": "A", "baseUrl": url}),
            "apis/A/requests/R.request.yaml": json.dumps({"name": "R", "url": "/r", **request}),
            **{f"apis/A/requests/{name}": content for name, content in (files or {}).items()},
        }
    )


def test_secrets_are_variables_and_need_not_be_set(cli):
    request = {
        "method": "PUT",
        "query": [{"name": "a", "value": "b c"}, {"name": "sig", "value": "${secret:sig}"}],
        "headers": [{"name": "X-Api-Key", "value": "k3y-0123456789"}],
        "auth": {"type": "bearer", "tokenEnv": "KEY"},
        "body": {"kind": "raw", "file": "R.json"},
    }
    saved(cli, "http://127.0.0.1:1", request, {"R.json": '{"it\'s": 1}'})
    assert cli("send", "R", "--as-curl").out.splitlines() == [
        "curl -X PUT 'http://127.0.0.1:1/r?a=b%20c' \\",
        '  --url-query sig="$WIREBENCH_SECRET_SIG" \\',
        "  -H 'X-Api-Key: '\"$X_API_KEY\" \\",
        "  -H 'Content-Type: application/json' \\",
        "  -H 'Authorization: Bearer '\"$WIREBENCH_SECRET_KEY\" \\",
        "  --compressed \\",
        "  --location \\",
        "  --data-raw '{\"it'\\''s\": 1}'",
        "# Set WIREBENCH_SECRET_SIG, X_API_KEY, WIREBENCH_SECRET_KEY first.",
    ]


def test_a_token_is_not_fetched(cli, serve):
    server = Recorder(serve)
    auth = {"type": "oauth2", "tokenUrl": server.url, "clientId": "c", "clientSecretEnv": "KEY"}
    saved(cli, server.url, {"auth": auth})
    assert cli.json("send", "R", "--as-curl")["variables"] == ["TOKEN"]
    assert not server.seen


def test_a_call_and_its_history_entry(cli, serve):
    server = Recorder(serve)
    saved(cli, server.url, {})
    words = ("request", "A", "POST", "/login", "--body", {"user": "ann", "password": "hunter-22"})
    before = cli.json(*words, "--as-curl")
    assert not server.seen
    after = cli.json("history", "show", cli.json(*words)["historyId"], "--as-curl")
    for shown in (before, after):
        assert shown["variables"] == ["PASSWORD"]
        assert """'{"user":"ann","password":"'"$PASSWORD"'"}'""" in shown["command"].replace(
            " ", ""
        )


@pytest.mark.system
@pytest.mark.parametrize(
    ("request_", "content"),
    [
        ({"auth": BASIC, "url": "/a[1]?b=x"}, None),
        ({"auth": {"type": "api-key", "name": "k", "in": "query", "valueEnv": "KEY"}}, None),
        ({"method": "HEAD", "headers": [{"name": "X-A", "value": NASTY[:22]}]}, None),
        ({"method": "POST"}, None),
        ({"body": {"kind": "form", "fields": [{"name": "p", "value": "a ${secret:key}"}]}}, None),
        ({"body": {"kind": "raw", "language": "text", "file": "R.bin"}}, "@" + NASTY),
        ({"body": {"kind": "raw", "language": "text", "file": "R.bin"}}, "%s-" * 100_000),
        (
            {"body": {"kind": "binary", "source": {"kind": "path", "path": "R.bin"}}},
            bytes(range(256)),
        ),
    ],
    ids=range(8),
)
def test_curl_sends_the_same(cli, serve, monkeypatch, request_, content):
    server = Recorder(serve)
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", SECRET)
    if isinstance(content, str):
        content = content.replace("${", "$${").encode()
    saved(cli, server.url, request_, {"R.bin": content or b""})
    cli.write({"R.bin": content or b""})
    cli.json("send", "R")
    printed = cli("send", "R", "--as-curl").out
    assert "s3cr3t" not in printed
    subprocess.run(["bash"], input=printed.encode(), check=True, env=os.environ)

    def meaning(seen):
        kept = ("authorization", "content-type", "x-a")
        is_form = "form" in seen.headers.get("content-type", "")
        body = unquote_plus(seen.body.decode()) if is_form else seen.body
        return seen.method, unquote_plus(seen.target), [seen.headers.get(n) for n in kept], body

    ours, theirs = server.seen
    assert meaning(ours) == meaning(theirs)
    assert not (cli.project / "made").exists()
