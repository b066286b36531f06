"""`auth login` and the tokens that outlive a process, against Authlib's server."""

import hashlib
import os
import shutil
import ssl
import sys
from base64 import urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

from tests.plugins.auth.provider import Provider, stored
from tests.plugins.rest.apis import Api, Recorder
from tests.support import certificates
from tests.support.mcp import embed
from tests.support.secured import assert_hidden, write_api
from tests.support.servers import free_port


@pytest.fixture
def provider(cli, serve, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    monkeypatch.setattr("webbrowser.open", requests.get)
    provider = Provider(serve)
    write_api(cli, "/")
    cli.write({"apis/Shop/api.yaml": f"baseUrl: {provider.api}"})
    return provider


@pytest.fixture
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr("wirebench_auth.oauth2.login.pause", pauses.append)
    return pauses


def set_up(cli, provider, *options, grant="authorization-code"):
    common = (f"--issuer={provider.url}", "--client-id=cli", "--scope=read")
    cli.json("auth", "set", "Shop", "oauth2", f"--grant={grant}", *common, *options)


def log_in(cli, *options):
    return cli("auth", "login", "Shop", "--wait-seconds=20", *options)


def logins():
    return Path(os.environ["WIREBENCH_LOGIN_DIR"])


def test_a_login_serves_later_processes_until_the_logout(cli, provider):
    set_up(cli, provider)
    before = cli("send", "Shop/Get")
    assert (before.error_code, "wirebench auth login Shop" in before.err) == (
        "login-required",
        True,
    )
    ran = log_in(cli)
    assert (ran.code, "code_challenge_method=S256" in ran.err) == (0, True), ran.err
    sent = cli.process("send", "Shop/Get", "--json")
    assert (sent.json["status"], sent.json["body"][:5]) == (200, "read:")
    assert provider.grants == ["authorization_code"]
    for token in provider.issued:
        assert_hidden(cli, ran, sent, secret=token)
    assert cli.json("auth", "logout", "Shop")["wasSignedIn"]
    assert (cli("send", "Shop/Get").error_code, list(logins().glob("*.json"))) == (
        "login-required",
        [],
    )


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_only_the_owner_can_read_the_tokens(cli, provider):
    provider.lifetime = 0
    set_up(cli, provider)
    log_in(cli)
    cli.json("send", "Shop/Get")
    (file,) = logins().glob("*.json")
    assert provider.issued[-1] in file.read_text()
    assert [each.stat().st_mode & 0o777 for each in (logins(), file)] == [0o700, 0o600]


def test_tokens_are_not_kept_inside_the_project(cli, provider, monkeypatch):
    monkeypatch.setenv("WIREBENCH_LOGIN_DIR", "logins")
    set_up(cli, provider)
    assert (log_in(cli).error_code, provider.issued) == ("login-folder-unsafe", [])


def test_an_agent_uses_the_login_but_can_neither_see_nor_start_one(cli, provider):
    set_up(cli, provider)
    log_in(cli)
    (file,) = logins().glob("*.json")
    with embed(cli.project, "--allow-send", "--allow-write", "--files", logins()) as agent:
        sent = agent.call("send", item="Shop/Get")
        read = agent.refusal("query", file=str(file), expression="$")
        assert not [name for name in agent.tools() if "login" in name or "logout" in name]
    assert (sent["status"], "hidden" in read["message"]) == (200, True), read
    assert_hidden(cli, sent, read, secret=provider.issued[0])


def test_the_token_goes_only_where_the_person_said(cli, provider, serve):
    other = Recorder(serve)
    set_up(cli, provider)
    log_in(cli)
    cli.write({"apis/Shop/requests/Away.request.yaml": f"url: {other.url}"})
    assert (cli("send", "Shop/Away").error_code, other.seen) == ("login-origin", [])
    log_in(cli, "--origin", other.url)
    cli.json("send", "Shop/Away")
    assert other.last.headers["Authorization"] == f"Bearer {provider.issued[-2]}"


def test_a_project_with_another_token_url_does_not_get_the_refresh_token(cli, provider, serve):
    other, provider.lifetime = Recorder(serve), 0
    set_up(cli, provider)
    log_in(cli)
    set_up(cli, provider, f"--token-url={other.url}")
    assert (cli("send", "Shop/Get").error_code, other.seen) == ("login-required", [])


@pytest.mark.parametrize("grant", ["authorization-code", "refresh-token"])
def test_processes_take_turns_with_a_rotated_refresh_token(cli, provider, monkeypatch, grant):
    provider.lifetime = 0
    set_up(cli, provider, grant=grant)
    if grant == "refresh-token":
        provider.refresh["the-first-one"] = stored(scope="read")
        monkeypatch.setenv("WIREBENCH_SECRET_SHOP_REFRESH_TOKEN", "the-first-one")
    else:
        log_in(cli)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: cli.process("send", "Shop/Get", "--json"), range(3)))
    assert [each.json["status"] for each in runs] == [200] * 3
    assert provider.grants.count("refresh_token") == 3


def test_a_revoked_token_is_renewed_and_a_revoked_login_asks_for_the_person(cli, provider):
    set_up(cli, provider)
    log_in(cli)
    provider.access.clear()
    assert [cli("send", "Shop/Get", "--json").json["status"] for _ in range(2)] == [401, 200]
    provider.access.clear()
    provider.refresh.clear()
    cli("send", "Shop/Get")
    assert cli("send", "Shop/Get").error_code == "login-required"


@pytest.mark.parametrize("damage", [b"", b"{", b'{"origins": 1}', None])
def test_a_damaged_store_asks_for_a_new_login(cli, provider, damage):
    set_up(cli, provider)
    log_in(cli)
    (file,) = logins().glob("*.json")
    shutil.rmtree(logins()) if damage is None else file.write_bytes(damage)
    assert cli("send", "Shop/Get").error_code == "login-required"
    assert (log_in(cli).code, cli.json("send", "Shop/Get")["status"]) == (0, 200)


def test_an_answer_with_another_state_is_ignored(cli, provider, monkeypatch):
    uri = f"http://localhost:{free_port()}/back"
    statuses = []

    def browser(url):
        statuses.append(requests.get(f"{uri}?code=foreign&state=foreign").status_code)
        requests.get(url)

    monkeypatch.setattr("webbrowser.open", browser)
    set_up(cli, provider, f"--redirect-uri={uri}")
    assert (log_in(cli).code, statuses) == (0, [400])


def test_a_person_who_declines_or_never_comes_fails_the_login(cli, provider):
    provider.user = None
    set_up(cli, provider)
    declined, late = log_in(cli), log_in(cli, "--no-browser", "--wait-seconds=1")
    assert (declined.error_code, late.error_code) == ("login-failed", "login-failed")
    assert ("access_denied" in declined.err, "within 1 s" in late.err) == (True, True)


@pytest.mark.parametrize("key", ["issuer", "authorization_endpoint"])
def test_metadata_of_another_issuer_or_with_no_web_page_is_refused(cli, provider, key):
    provider.metadata[key] = "file:///elsewhere"
    set_up(cli, provider)
    assert log_in(cli).error_code == "auth-discovery-failed"


def test_the_device_code_waits_and_slows_down_as_asked(cli, provider, pauses):
    provider.polls = ["not yet", "too fast", "yes"]
    set_up(cli, provider, grant="device-code")
    ran = log_in(cli)
    assert f"{provider.url}/activate and enter the code {provider.device['user_code']}" in ran.err
    assert (pauses, cli.json("send", "Shop/Get")["body"][:5]) == ([1, 1, 6], "read:")
    assert_hidden(cli, ran, secret=provider.device["device_code"])


def test_a_declined_device_code_ends_the_wait(cli, provider, pauses):
    provider.polls = ["no"]
    set_up(cli, provider)
    ran = log_in(cli, "--device")
    assert (ran.error_code, "access_denied" in ran.err) == ("login-failed", True)


def test_a_contracts_openid_scheme_leads_to_a_login_with_its_scopes(cli, provider, serve):
    url = f"{provider.url}/.well-known/openid-configuration"
    imported = Api(cli, Recorder(serve)).load(
        "paths: {/: {get: {security: [sso: [read]]}, put: {security: [sso: [write]]}}}",
        servers=[{"url": provider.api}],
        components={"securitySchemes": {"sso": {"type": "openIdConnect", "openIdConnectUrl": url}}},
    )
    assert "auth choose API sso-login --client-id ID" in " ".join(imported["notes"])
    cli.json("auth", "choose", "Api", "sso-login", "--client-id=cli")
    cli.json("auth", "login", "Api", "--wait-seconds=20")
    assert cli.json("call", "Api/GET /")["body"].startswith("read write:")


def test_a_private_key_jwt_names_its_certificate(cli, provider):
    cli.write({"me.pem": certificates.pem("client")})
    set_up(cli, provider, "--keystore=me.pem", grant="client-credentials")
    assert cli.json("send", "Shop/Get")["status"] == 200
    content = ssl.PEM_cert_to_DER_cert(certificates.certificate("client").decode())
    for key, digest in (("x5t", hashlib.sha1), ("x5t#S256", hashlib.sha256)):
        expected = urlsafe_b64encode(digest(content).digest()).decode().rstrip("=")
        assert provider.assertion_header[key] == expected
