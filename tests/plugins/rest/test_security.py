import pytest

from tests.plugins.rest.apis import Recorder
from wirebench_core.toolbox import yamltext

SECURED = """
    security: [token: []]
    paths:
      /x: {post: {}, get: {security: []}, put: {security: [key: []]}}
    components:
      securitySchemes:
        token: {type: http, scheme: Bearer}
        key: {type: apiKey, in: query, name: k}
        app: {type: apiKey, in: header, name: X-App}
"""


def variables(api):
    return [f"WIREBENCH_SECRET_{name}" for name in api.saved("api")["optionalSecrets"]]


def test_a_first_call_needs_no_secret_and_a_rejection_names_it(api):
    imported = api.load(SECURED)
    token, _ = variables(api)
    assert token in " ".join(imported["notes"])
    assert "Authorization" not in api.sent().headers
    api.server.answer({}, status=401)
    assert token in " ".join(api.call()["notes"])


def test_each_operation_gets_the_auth_that_it_declares(api, monkeypatch):
    api.load(SECURED)
    for variable, value in zip(variables(api), ("the-token", "the-key"), strict=True):
        monkeypatch.setenv(variable, value)
    assert api.sent().headers["Authorization"] == "Bearer the-token"
    assert "Authorization" not in api.sent("GET /x").headers
    assert api.sent("PUT /x").target == "/x?k=the-key"


def test_schemes_that_are_needed_together_are_all_sent(api, monkeypatch):
    api.load(SECURED, security=[{"token": [], "app": [], "key": []}])
    for variable, value in zip(variables(api), ("the-token", "the-app", "the-key"), strict=True):
        monkeypatch.setenv(variable, value)
    seen = api.sent()
    assert (seen.headers["Authorization"], seen.headers["X-App"]) == ("Bearer the-token", "the-app")
    assert seen.target == "/x?k=the-key"


@pytest.mark.parametrize("names", [["token", "app"], ["app", "key"], ["key", "token", "app"]])
def test_one_operation_that_needs_several_schemes_gets_them_all(api, monkeypatch, names):
    paths = {"/x": {"post": {}, "get": {}, "put": {"security": [{name: [] for name in names}]}}}
    api.load(SECURED, paths=paths)
    for variable in variables(api):
        monkeypatch.setenv(variable, "the-secret")

    def carried(seen):
        places = {"token": "Authorization" in seen.headers, "app": "X-App" in seen.headers}
        return {
            name for name, is_sent in (places | {"key": "k=" in seen.target}).items() if is_sent
        }

    assert carried(api.sent("PUT /x")) == set(names)
    assert carried(api.sent()) == {"token"}
    (file,) = (
        each for each in api.cli.project.rglob("*.request.yaml") if "PUT" in each.read_text()
    )
    api.cli.json("send", "Api/x/PUT /x")
    assert carried(api.server.last) == set(names)
    file.write_text(yamltext.dump(yamltext.load(file.read_text()) | {"auth": {"type": "none"}}))
    api.cli.json("send", "Api/x/PUT /x")
    assert carried(api.server.last) == set()


def test_two_schemes_for_one_header_are_reported(api):
    schemes = {name: {"type": "http", "scheme": name} for name in ("basic", "bearer")}
    security = [{"basic": [], "bearer": []}]
    api.load(SECURED, security=security, components={"securitySchemes": schemes})
    assert ("invalid-security", "/security") in [(code, at[-9:]) for code, at in api.defects()]


def test_auth_that_the_user_wrote_needs_its_secret_and_serves_every_operation(api, monkeypatch):
    api.load(SECURED)
    file = api.cli.project / "apis/Api/api.yaml"
    name = api.saved("api")["auth"]["tokenEnv"]
    file.write_text(file.read_text().replace(f"tokenEnv: {name}", "tokenEnv: MINE"))
    assert api.cli("call", "Api/POST /x").error_code == "secret-missing"
    monkeypatch.setenv("WIREBENCH_SECRET_MINE", "my-token")
    assert api.sent("PUT /x").headers["Authorization"] == "Bearer my-token"


def test_a_contract_for_another_address_cannot_name_the_same_secret(api, serve):
    first = api.load(SECURED)["notes"]
    second = api.load(SECURED, servers=[{"url": serve.closed()}])["notes"]
    assert set(first).isdisjoint(second)


@pytest.mark.parametrize(
    ("scheme", "auth_type"),
    [
        ({"type": "http", "scheme": "basic"}, "basic"),
        ({"type": "http", "scheme": "digest"}, "digest"),
        ({"type": "apiKey", "in": "cookie", "name": "s"}, "api-key"),
        ({"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}}, "oauth2"),
        ({"type": "oauth2", "flows": {"implicit": {}}}, "bearer"),
    ],
)
def test_every_kind_of_scheme_imports_and_calls_without_its_secret(api, scheme, auth_type):
    api.load(SECURED, components={"securitySchemes": {"token": scheme}})
    assert api.saved("api")["auth"]["type"] == auth_type
    assert api.call()["ok"]
    assert len(api.server.seen) == 1


def test_a_server_that_an_update_brings_gets_nothing_until_it_is_confirmed(api, serve):
    other = Recorder(serve)
    api.load("paths: {/x: {get: {}}}")
    document = yamltext.load(api.file.read_text())
    for version in ("v1", "v2"):
        moved = {"servers": [{"url": f"{other.url}/{version}"}]}
        near = {"servers": [{"url": f"{api.server.url}/{version}"}]}
        document["paths"] = {
            "/x": {"get": moved},
            "/y": {"get": {"operationId": "added", **moved}},
            "/z": {"get": near},
        }
        api.file.write_text(yamltext.dump(document))
        assert api.cli("import", api.file, "--update").code == 0
        for ran in (api.cli("call", "Api/GET /x"), api.cli("send", "added")):
            assert (ran.error_code, "unconfirmedServers" in ran.err) == ("no-endpoint", True)
        assert api.sent("GET /z").target == f"/{version}/z"
    assert other.seen == []

    file = api.cli.project / "apis/Api/api.yaml"
    settings = yamltext.load(file.read_text())
    assert settings.pop("unconfirmedServers") == [other.url]
    file.write_text(yamltext.dump(settings))
    assert api.cli("import", api.file, "--update").code == 0
    api.call("GET /x")
    assert other.last.target == "/v2/x"
