"""An agent sets auth up."""

import json

import pytest
from werkzeug import Response

from tests.support.mcp import embed

SECRET = "planted-4f9a1c77e2"
SCHEMES = {
    "Basic": {"type": "http", "scheme": "basic"},
    "Header": {"type": "apiKey", "in": "header", "name": "Authorization", "description": "Ours."},
    "Key": {"type": "apiKey", "in": "query", "name": "key"},
}


@pytest.fixture
def received():
    return []


@pytest.fixture
def contract(cli, serve, received):
    def respond(request):
        received.append((request.path, request.headers.get("Authorization"), request.get_data()))
        return Response('{"access": "issued-7d1e0b55aa"}', content_type="application/json")

    url = serve.function(respond)

    def write(**schemes):
        body = {"content": {"application/json": {"schema": {"type": "object"}}}}
        paths = {"/me": {"get": {}}, "/login": {"post": {"requestBody": body}}}
        document = {"openapi": "3.1.0", "servers": [{"url": url}], "paths": paths}
        document |= {"security": [{"Basic": []}]}
        document |= {"components": {"securitySchemes": SCHEMES | schemes}}
        cli.write({"shop.json": json.dumps(document)})
        return str(cli.project / "shop.json")

    return write


@pytest.fixture
def agent(cli, contract, project):
    for name in ("Shop", "Other"):
        cli.json("import", contract(), "--name", name)
    with embed(project, "--allow-send", "--allow-write") as client:
        yield client


def test_a_scheme_is_chosen_and_a_person_sets_its_variable(agent, received, monkeypatch):
    rows = agent.call("set_auth", container="Shop")["schemes"]
    assert rows[0] == {"scheme": "Basic", "type": "basic", "needs": ["username"]}
    assert rows[1]["about"] == "Ours."
    chosen = agent.call("set_auth", container="Shop", scheme="Header", prefix="token")
    (variable,) = chosen["variables"]
    assert f"A person must set {variable} to the token" in chosen["notes"][0]
    assert variable in agent.refusal("call", operation="Shop/GET /me")["message"]
    monkeypatch.setenv(variable, SECRET)
    assert SECRET not in json.dumps(agent.call("call", operation="Shop/GET /me"))
    assert received[-1][1] == f"token {SECRET}"
    assert agent.refusal("set_auth", container="Shop", scheme="Key")["code"] == "item-exists"
    assert agent.call("set_auth", container="Shop", scheme="Key", replace=True)["type"] == "api-key"


def test_naming_the_user_keeps_the_imports_variable(agent, cli):
    (variable,) = agent.call("set_auth", container="Shop", scheme="Basic", username="a")[
        "variables"
    ]
    assert [variable] == cli.json("secrets", "list", ".", "Other")["secrets"][0]["variables"]


def test_a_variable_serves_one_container_and_one_destination(agent, contract):
    def variable(container, scheme, **more):
        return agent.call("set_auth", container=container, scheme=scheme, **more)["variables"][0]

    variables = [variable("Shop", "bearer"), variable("Other", "bearer"), variable("Shop", "Key")]
    for port in (1, 2):
        flows = {"clientCredentials": {"tokenUrl": f"http://127.0.0.1:{port}/t", "scopes": {}}}
        source = contract(OAuth={"type": "oauth2", "flows": flows})
        agent.call("import", source=source, name="Shop", update=True)
        variables.append(variable("Shop", "OAuth", clientId="ci"))
    assert len(set(variables)) == 5
    assert variable("Shop", "bearer") == variables[0]


def test_a_saved_call_becomes_the_login(agent, received, monkeypatch, project, cli):
    body = {"user": "ann", "password": "made-up-value"}
    called = agent.call("call", operation="Shop/POST /login", arguments={"body": body})
    item = agent.call("save", historyId=called["historyId"], name="Log in")["item"]
    login = {"container": "Shop", "scheme": "login", "request": item, "token": "$.access"}
    for flags, code in (
        (["--read-only"], "read-only"),
        (["--tools", "Other"], "operation-not-allowed"),
    ):
        with embed(project, "--allow-send", "--allow-write", *flags) as narrow:
            assert narrow.refusal("set_auth", **login)["code"] == code
    other = agent.refusal("set_auth", **login | {"container": "Other"})
    assert "must stay with its own service" in other["message"]

    agent.call("set_assertions", item=item, assertions=[{"type": "status", "equals": 401}])
    assert "`set_assertions`" in agent.refusal("set_auth", **login)["message"]
    agent.call("set_assertions", item=item, replace=True)

    cli.json("env", "set", "local")
    (variable,) = agent.call("set_auth", **login)["variables"]
    monkeypatch.setenv(variable, SECRET)
    agent.call("call", operation="Shop/GET /me", environment="local")
    assert json.loads(received[-2][2]) == {"user": "ann", "password": SECRET}
    assert received[-1][:2] == ("/me", "Bearer issued-7d1e0b55aa")


@pytest.mark.parametrize(
    "arguments",
    [
        {"scheme": "Basic"},
        {"scheme": "Basik", "username": "a"},
        {"scheme": "Basic", "username": "${secret:other}"},
        {"scheme": "bearer", "prefix": "${secret:other}"},
        {"scheme": "bearer", "tokenEnv": "OTHER"},
        {"scheme": "bearer", "token": SECRET},
    ],
)
def test_a_wrong_choice_changes_nothing(agent, project, arguments):
    before = (project / "apis/Shop/api.yaml").read_bytes()
    assert agent.refusal("set_auth", container="Shop", **arguments)["code"] == "invalid-input"
    assert (project / "apis/Shop/api.yaml").read_bytes() == before
