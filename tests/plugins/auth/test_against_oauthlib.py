"""oauthlib reads each token request, issues the tokens, and checks them at the API."""

import re
from types import SimpleNamespace
from urllib.parse import unquote_plus

import pytest
from oauthlib.oauth2 import RequestValidator, Server
from werkzeug import Response
from werkzeug.datastructures import Authorization

from tests.plugins.rest.apis import Api
from tests.support.secured import SECRET, assert_hidden, write_api

CLIENT = "shop:ci"
SCOPES = ["read", "write"]
SECRETS = {"CLIENT_SECRET": SECRET, "PASSWORD": "pä55 w+rd&=%41", "REFRESH_TOKEN": "f1rst+/token=="}
GRANTS = {
    "client_credentials": [],
    "password": ["--grant=password", "--username=ada@shop"],
    "refresh_token": ["--grant=refresh-token"],
}


class Accounts(RequestValidator):
    """The storage that oauthlib leaves to its host. A refresh token is good for one use."""

    def __init__(self):
        self.grants = []
        self.access = {}
        self.refresh = {SECRETS["REFRESH_TOKEN"]}
        self.lifetime = 3600

    def authenticate_client(self, request):
        login = (request.client_id, request.client_secret)
        if basic := Authorization.from_header(request.headers.get("Authorization")):
            login = (unquote_plus(basic.username), unquote_plus(basic.password))
        request.client = SimpleNamespace(client_id=login[0])
        return login == (CLIENT, SECRET)

    def validate_user(self, username, password, client, request):
        return (username, password) == ("ada@shop", SECRETS["PASSWORD"])

    def validate_refresh_token(self, refresh_token, client, request):
        return refresh_token in self.refresh

    def validate_grant_type(self, client_id, grant_type, client, request):
        return grant_type in GRANTS

    def validate_scopes(self, client_id, scopes, client, request):
        return set(scopes) <= set(SCOPES)

    def get_original_scopes(self, refresh_token, request):
        return SCOPES

    def save_bearer_token(self, token, request):
        self.grants.append(request.grant_type)
        self.access[token["access_token"]] = request.scopes
        if "refresh_token" in token:
            self.refresh = {token["refresh_token"]}

    def validate_bearer_token(self, token, scopes, request):
        return self.access.get(token) == scopes


@pytest.fixture
def accounts(cli, serve, monkeypatch, tmp_path):
    accounts = Accounts()
    server = Server(accounts, token_expires_in=lambda request: accounts.lifetime)

    def answer(request):
        message = (request.url, request.method, request.get_data(as_text=True), request.headers)
        if request.path.endswith("/token"):
            headers, body, status = server.create_token_response(*message)
            return Response(body, status, headers)
        is_valid, checked = server.verify_request(*message, scopes=SCOPES)
        return Response(f"hello {checked.headers['Authorization']}", 200 if is_valid else 401)

    url = serve.function(answer)
    # Tokens last as long as the process, and a later test may be given the same port.
    accounts.token_url = f"{url}/{tmp_path.name}/token"
    accounts.url = url
    write_api(cli, url)
    for name, value in SECRETS.items():
        monkeypatch.setenv(f"WIREBENCH_SECRET_SHOP_{name}", value)
    return accounts


def set_up(cli, accounts, grant, *options):
    cli.json(
        *("auth", "set", "Shop", "oauth2", "--token-url", accounts.token_url),
        *("--client-id", CLIENT, "--client-secret-env=SHOP_CLIENT_SECRET"),
        *(f"--scope={scope}" for scope in SCOPES),
        *GRANTS[grant],
        *options,
    )


@pytest.mark.parametrize("client_auth", ["basic", "body"])
@pytest.mark.parametrize("grant", GRANTS)
def test_each_grant_gets_one_token_that_opens_the_api(cli, accounts, grant, client_auth):
    set_up(cli, accounts, grant, f"--client-auth={client_auth}")
    results = [cli.json("send", "Shop/Get") for _ in range(2)]
    assert [each["status"] for each in results] == [200, 200]
    assert accounts.grants == [grant]
    for secret in (*SECRETS.values(), *accounts.access, *accounts.refresh):
        assert_hidden(cli, results, secret=secret)


@pytest.mark.parametrize(
    ("grant", "wrong", "reason"),
    [
        ("client_credentials", "CLIENT_SECRET", "invalid_client"),
        ("password", "CLIENT_SECRET", "invalid_client"),
        ("password", "PASSWORD", "invalid_grant"),
        ("refresh_token", "REFRESH_TOKEN", "invalid_grant"),
    ],
)
def test_a_wrong_credential_gets_no_token(cli, accounts, monkeypatch, grant, wrong, reason):
    monkeypatch.setenv(f"WIREBENCH_SECRET_SHOP_{wrong}", "a-wrong-one")
    set_up(cli, accounts, grant)
    ran = cli("send", "Shop/Get")
    assert (ran.code, ran.error_code, accounts.grants) == (3, "auth-token-failed", [])
    assert reason in ran.err
    assert_hidden(cli, ran, secret="a-wrong-one")


def test_a_scope_that_the_client_lacks_is_reported(cli, accounts):
    set_up(cli, accounts, "client_credentials", "--scope=admin")
    assert "invalid_scope" in cli("send", "Shop/Get").err


@pytest.mark.parametrize("grant", ["password", "refresh_token"])
def test_a_token_that_is_due_is_renewed_with_the_rotated_refresh_token(cli, accounts, grant):
    accounts.lifetime = 0
    set_up(cli, accounts, grant)
    assert [cli.json("send", "Shop/Get")["status"] for _ in range(3)] == [200] * 3
    assert accounts.grants == [grant, "refresh_token", "refresh_token"]


def test_a_revoked_token_is_replaced_after_its_401(cli, accounts):
    set_up(cli, accounts, "password")
    cli.json("send", "Shop/Get")
    accounts.access.clear()
    accounts.refresh.clear()
    assert [cli("send", "Shop/Get", "--json").json["status"] for _ in range(2)] == [401, 200]
    assert accounts.grants == ["password", "password"]


@pytest.mark.parametrize("version", ["2.0", "3.0.3"])
def test_an_imported_client_asks_for_the_scopes_of_its_operations(
    cli, accounts, monkeypatch, version
):
    flow = {"tokenUrl": accounts.token_url, "scopes": {"read": "", "write": "", "admin": ""}}
    schemes = {"m2m": {"type": "oauth2", "flows": {"clientCredentials": flow}}}
    keys = {"components": {"securitySchemes": schemes}}
    if version == "2.0":
        keys = {"securityDefinitions": {"m2m": {"type": "oauth2", "flow": "application", **flow}}}
    api = Api(cli, accounts)
    paths = "paths: {/x: {get: {security: [m2m: [read]]}, put: {security: [m2m: [write]]}}}"
    api.load(paths, version, **keys)
    file = cli.project / "apis/Api/api.yaml"
    file.write_text(re.sub("clientId: .*", f"clientId: '{CLIENT}'", file.read_text()))
    monkeypatch.setenv(f"WIREBENCH_SECRET_{api.saved('api')['auth']['clientSecretEnv']}", SECRET)
    assert (api.call("GET /x")["status"], list(accounts.access.values())) == (200, [SCOPES])
