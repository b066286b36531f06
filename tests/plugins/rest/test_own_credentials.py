"""A call that brings its own credential, as after a login."""

import json

import pytest

from tests.support.mcp import connect

SCHEMES = {
    "token": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-Pass"},
    "query": {"type": "apiKey", "in": "query", "name": "pass"},
    "cookie": {"type": "apiKey", "in": "cookie", "name": "sid"},
}


def load(api, *needed, parameters=()):
    operation = {"parameters": list(parameters), "security": [{name: [] for name in needed}]}
    paths = {"/x": {"post": operation}}
    api.load("", paths=paths, components={"securitySchemes": SCHEMES if needed else {}})


def arguments_of(api):
    return api.cli.json("call", "Api/POST /x", "--schema")["properties"]


def make_secrets_required(api):
    file = api.cli.project / "apis/Api/api.yaml"
    file.write_text(file.read_text().replace("optionalSecrets", "x-optionalSecrets"))


@pytest.mark.parametrize(
    ("scheme", "arguments", "on_the_wire"),
    [
        ("token", {"headers": {"authorization": "Bearer s3+c"}}, "'Authorization': 'Bearer s3+c'"),
        ("header", {"headers": {"X-PASS": "s3+c"}}, "'X-Pass': 's3+c'"),
        ("query", {"query": {"pass": "s3+c"}}, "'/x?pass=s3%2Bc'"),
        ("cookie", {"cookies": {"sid": "s3+c"}}, "'Cookie': 'sid=s3+c'"),
    ],
)
def test_it_replaces_the_auth_and_is_masked(api, scheme, arguments, on_the_wire):
    load(api, scheme)
    make_secrets_required(api)
    assert api.cli("call", "Api/POST /x").error_code == "secret-missing"
    called = api.call(**arguments)
    assert on_the_wire in repr(api.server.last)
    entry = api.cli.json("history", "show", called["historyId"])
    saved = api.cli.json("save", called["historyId"], "--name", "Kept")
    assert len(saved["secrets"]) == 1
    for shown in (called, entry, api.saved("Kept.request")):
        assert not any(form in json.dumps(shown) for form in ("s3+c", "s3%2Bc"))


def test_a_saved_call_needs_only_the_secret_that_it_was_given(api, monkeypatch):
    load(api, "token")
    make_secrets_required(api)
    called = api.call(headers={"Authorization": "Bearer first"})
    saved = api.cli.json("save", called["historyId"], "--name", "Kept")
    monkeypatch.setenv(saved["secrets"][0], "Bearer second")
    api.cli.json("send", saved["item"])
    assert api.server.last.headers["Authorization"] == "Bearer second"


def test_of_credentials_that_are_needed_together_it_replaces_one(api, monkeypatch):
    load(api, "token", "query")
    token, key = api.saved("api")["optionalSecrets"]
    monkeypatch.setenv(f"WIREBENCH_SECRET_{token}", "project-token")
    monkeypatch.setenv(f"WIREBENCH_SECRET_{key}", "project-key")
    seen = api.sent(headers={"Authorization": "Bearer mine"})
    assert (seen.headers["Authorization"], seen.target) == ("Bearer mine", "/x?pass=project-key")
    seen = api.sent(query={"pass": "mine"})
    assert (seen.headers["Authorization"], seen.target) == ("Bearer project-token", "/x?pass=mine")


def test_it_is_an_optional_argument_that_no_sample_holds(api):
    declared = {"name": "authorization", "in": "header", "required": True, "schema": {}}
    load(api, parameters=[declared])
    assert list(arguments_of(api)["headers"]["properties"]) == ["Authorization"]
    assert api.generated(optional="all")["headers"] == {}
    assert "headers" not in api.saved("*.request")
    assert "Authorization" not in api.sent().headers


def test_a_token_that_the_contract_does_not_ask_for_is_taken_but_not_listed(api):
    load(api)
    assert arguments_of(api) == {}
    api.server.answer({}, status=401)
    assert "headers.Authorization" in " ".join(api.call()["notes"])
    assert api.sent(headers={"authorization": "Bearer t"}).headers["Authorization"] == "Bearer t"
    assert "X-Other" in api.refusal(headers={"X-Other": "1"})
    assert "same argument" in api.refusal(headers={"Authorization": "a", "authorization": "b"})


def test_an_agent_passes_a_token_that_it_never_sees(api):
    load(api, "token")
    api.server.answer({"access_token": "the-real-token"})
    with connect(api.cli.project, "--allow-send") as agent:
        handle = agent.call("api_post_x")["handles"]["/access_token"]
        called = agent.call("api_post_x", headers={"Authorization": f"Bearer {handle}"})
    assert api.server.last.headers["Authorization"] == "Bearer the-real-token"
    assert "the-real-token" not in json.dumps(called)


def test_an_empty_one_sends_no_credential(api, monkeypatch):
    load(api, "token")
    (variable,) = api.saved("api")["optionalSecrets"]
    monkeypatch.setenv(f"WIREBENCH_SECRET_{variable}", "project-token")
    assert "Authorization" not in api.sent(headers={"Authorization": ""}).headers
