"""What a caller's own document cannot do."""

import json

import pytest
from werkzeug import Response

TOKEN = "k3j4h5g6f7d8s9a0"
SDL = "type Query { me(n: Int = 1): User }  type User { name(a: String): String, apiToken: String }"


@pytest.fixture
def service(cli, serve):
    reply = json.dumps({"data": {"me": {"x": TOKEN, "y": "Ada"}}})
    url = serve.function(lambda request: Response(reply, content_type="application/json"))
    cli.write({"../s.graphql": SDL})
    cli.json("import", "../s.graphql", "--name", "S")
    cli.write({"apis/R/api.yaml": f"baseUrl: {url}"})
    cli.json("env", "set", "e", "--endpoint", f"S={url}")


@pytest.mark.parametrize("fields", ["x: apiToken y: name", 'y: name(a: "#(") x # c\n :, apiToken'])
def test_a_credential_is_masked_under_an_alias(cli, service, fields):
    body = {"kind": "raw", "file": "a.json"}
    cli.write({"apis/R/requests/A.request.yaml": json.dumps({"url": "/", "body": body})})
    cli.write({"apis/R/requests/a.json": json.dumps({"query": f"{{ me {{ {fields} }} }}"})})
    for command in (("call", "S/me", "--args", {"fields": fields}), ("send", "A")):
        shown = cli(*command, "-e", "e").out
        assert (TOKEN in shown, "Ada" in shown) == (False, True)


def test_a_selection_cannot_call_its_field_again(cli, service):
    ran = cli("call", "S/me", "--args", {"fields": "name } b: me { name"}, "-e", "e")
    assert ran.error_code == "invalid-input"


def test_a_variable_that_is_not_declared_is_refused(cli, service):
    request = {"document": "t.graphql", "variables": '{"N": 2}'}
    cli.write({"apis/S/requests/T.request.yaml": json.dumps(request)})
    cli.write({"apis/S/requests/t.graphql": "query($n: Int = 1) { me(n: $n) { name } }"})
    assert "'N' is given, but not declared" in cli("send", "T", "-e", "e").err


@pytest.mark.parametrize(
    ("selection", "outcome"),
    [
        ("title author { name }", "passed"),
        ("title author { called: name }", "errored"),
    ],
)
def test_a_schema_assertion_does_not_pass_what_an_alias_hides(imported, selection, outcome):
    request = {"operation": "query.search", "document": "t.graphql"}
    request["assertions"] = [{"type": "schema"}]
    document = f'{{ search(text: "a") {{ ... on Book {{ {selection} }} }} }}'
    imported.write({"apis/Library/requests/T.request.yaml": json.dumps(request)})
    imported.write({"apis/Library/requests/t.graphql": document})
    assert imported("send", "T", "--json").json["outcome"] == outcome
