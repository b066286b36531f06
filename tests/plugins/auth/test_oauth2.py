import json
import ssl
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import jwt
import pytest
from cryptography import x509
from werkzeug import Response

from tests.support import certificates
from tests.support.raw_http import OK, RawServer
from tests.support.secured import SECRET, assert_hidden, write_api
from wirebench_core.workbench import Workbench


class Provider:
    """A token endpoint that rotates refresh tokens, and an API that echoes the token it got."""

    def __init__(self, serve):
        self.asked = []
        self.valid = set()
        self.refresh = SECRET
        self.lifetime = 3600
        self.key = SECRET * 2
        self.url = serve.function(self.answer)
        self.token_url = f"{self.url}/{uuid.uuid4()}/token"

    def answer(self, request):
        if not request.path.endswith("/token"):
            token = request.authorization.token
            return Response(f"hello {token}", 200 if token in self.valid else 401)
        form, login = request.form.to_dict(), request.authorization
        self.asked.append(form)
        time.sleep(0.02)
        proof = form.get("password") or form.get("client_secret")
        proof = proof or (login and unquote(login.password))
        if "client_assertion" in form:
            algorithm = "HS256" if isinstance(self.key, str) else "RS256"
            jwt.decode(form["client_assertion"], self.key, [algorithm], audience=self.token_url)
        elif form.get("refresh_token", proof) != (
            self.refresh if "refresh_token" in form else SECRET
        ):
            return Response(json.dumps({"error": "invalid_grant", "error_description": proof}), 400)
        access, self.refresh = f"access-{uuid.uuid4()}", f"refresh-{uuid.uuid4()}"
        self.valid.add(access)
        issued = {
            "access_token": access,
            "expires_in": self.lifetime,
            "refresh_token": self.refresh,
        }
        return Response(json.dumps(issued), content_type="application/json")


@pytest.fixture
def provider(cli, serve, monkeypatch):
    provider = Provider(serve)
    write_api(cli, provider.url)
    for name in ("CLIENT_SECRET", "PASSWORD", "REFRESH_TOKEN"):
        monkeypatch.setenv(f"WIREBENCH_SECRET_SHOP_{name}", SECRET)
    return provider


def set_up(cli, provider, *options):
    cli.json(
        "auth",
        "set",
        "Shop",
        "oauth2",
        "--token-url",
        provider.token_url,
        "--client-id=ci",
        *options,
    )


@pytest.mark.parametrize(
    ("options", "form"),
    [
        (["--scope=a", "--scope=b"], {"grant_type": "client_credentials", "scope": "a b"}),
        (
            ["--client-auth=body"],
            {"grant_type": "client_credentials", "client_id": "ci", "client_secret": SECRET},
        ),
        (
            ["--grant=password", "--username=ada"],
            {"grant_type": "password", "client_id": "ci", "username": "ada", "password": SECRET},
        ),
        (
            ["--grant=refresh-token"],
            {"grant_type": "refresh_token", "client_id": "ci", "refresh_token": SECRET},
        ),
    ],
)
def test_each_grant_gets_a_token_that_stays_hidden(cli, provider, options, form):
    set_up(cli, provider, *options)
    results = [cli.json("send", "Shop/Get") for _ in range(2)]
    assert [each["body"] for each in results] == ["hello <redacted>"] * 2
    assert provider.asked == [form]
    for secret in (SECRET, *provider.valid):
        assert_hidden(cli, results, secret=secret)


def test_a_client_can_prove_itself_with_a_jwt(cli, provider, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_SHOP_CLIENT_SECRET", SECRET * 2)
    set_up(cli, provider, "--client-auth=client-secret-jwt")
    assert cli.json("send", "Shop/Get")["status"] == 200
    assert "client_assertion" in provider.asked[0]


def test_sends_at_once_share_one_token(cli, provider):
    set_up(cli, provider)
    with Workbench(cli.project) as bench, ThreadPoolExecutor(16) as threads:
        assert {each["status"] for each in threads.map(bench.send, ["Shop/Get"] * 16)} == {200}
    assert len(provider.asked) == 1


def test_a_token_that_is_due_is_renewed_with_the_newest_refresh_token(cli, provider):
    provider.lifetime = 0
    set_up(cli, provider, "--grant=refresh-token")
    assert [cli.json("send", "Shop/Get")["status"] for _ in range(3)] == [200] * 3
    assert len({form["refresh_token"] for form in provider.asked}) == len(provider.asked) == 3


def test_a_token_is_dropped_after_a_401(cli, provider):
    set_up(cli, provider)
    cli.json("send", "Shop/Get")
    provider.valid.clear()
    provider.refresh = "revoked"
    assert [cli("send", "Shop/Get", "--json").json["status"] for _ in range(2)] == [401, 200]
    grants = [form["grant_type"] for form in provider.asked]
    assert grants == ["client_credentials", "refresh_token", "client_credentials"]


def test_a_wrong_secret_gives_the_providers_reason(cli, provider, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_SHOP_CLIENT_SECRET", "a-wrong-one")
    set_up(cli, provider)
    ran = cli("send", "Shop/Get")
    assert (ran.code, ran.error_code) == (3, "auth-token-failed")
    assert "invalid_grant: <redacted>" in ran.err


def test_a_client_can_prove_itself_with_its_private_key(cli, provider):
    cli.write({"me.pem": certificates.pem("client")})
    provider.key = x509.load_pem_x509_certificate(certificates.certificate("client")).public_key()
    set_up(cli, provider, "--keystore=me.pem")
    sent = cli.json("send", "Shop/Get")
    (form,) = provider.asked
    claims = jwt.decode(form["client_assertion"], options={"verify_signature": False})
    assert (sent["status"], claims["iss"], claims["sub"]) == (200, "ci", "ci")
    assert_hidden(cli, sent, secret=form["client_assertion"])


def test_a_client_can_prove_itself_with_its_certificate(cli, serve):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.verify_mode = ssl.CERT_REQUIRED
    certificates.issued("server", "ours").configure_cert(context)
    certificates.authority("ours").configure_trust(context)
    token = b'HTTP/1.1 200 OK\r\nContent-Length: 27\r\n\r\n{"access_token":"for-a-ci"}'
    issuer, api = RawServer(serve, token, context), RawServer(serve, OK)
    write_api(cli, api.url, trustInvalid=True)
    cli.write({"me.pem": certificates.pem("client")})
    options = ["--client-id=ci", "--client-auth=tls-client-auth", "--keystore=me.pem"]
    cli.json("auth", "set", "Shop", "oauth2", "--token-url", issuer.url, *options)
    assert cli.json("send", "Shop/Get")["body"] == "ok"
    assert issuer.requests[0].endswith(b"\r\n\r\ngrant_type=client_credentials&client_id=ci")
    assert b"Bearer for-a-ci\r\n" in api.requests[0]
