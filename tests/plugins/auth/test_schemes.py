import base64
import sys
from urllib.parse import quote

import jwt
import pytest
from cryptography import x509
from werkzeug import Response

from tests.support import certificates
from tests.support.raw_http import OK, RawServer
from tests.support.secured import SECRET, assert_hidden, write_api

PASSWORD = "pl4nted-password"


@pytest.mark.parametrize(
    ("scheme", "path"),
    [
        ("basic", "basic-auth/ada/{}"),
        ("digest", "digest-auth/auth/ada/{}/MD5"),
        ("digest", "digest-auth/auth-int/ada/{}/SHA-512"),
        ("digest", "digest-auth/auth/ada/{}/SHA-256"),
    ],
)
def test_a_password_signs_in_and_a_wrong_one_does_not(cli, httpbin, monkeypatch, scheme, path):
    write_api(cli, f"{httpbin}/" + path.format("${secret:expected}"))
    monkeypatch.setenv("WIREBENCH_SECRET_EXPECTED", PASSWORD)
    assert (
        "WIREBENCH_SECRET_SHOP_PASSWORD" in cli("auth", "set", "Shop", scheme, "--username=ada").out
    )
    assert cli("send", "Shop/Get").error_code == "secret-missing"
    monkeypatch.setenv("WIREBENCH_SECRET_SHOP_PASSWORD", "wrong")
    assert cli("send", "Shop/Get", "--json").json["status"] == 401
    monkeypatch.setenv("WIREBENCH_SECRET_SHOP_PASSWORD", PASSWORD)
    sent = cli.json("send", "Shop/Get")
    assert sent["status"] == 200
    assert_hidden(cli, sent, secret=PASSWORD)


def test_basic_can_wait_for_the_challenge(cli, serve, monkeypatch):
    challenge = b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic realm=x\r\nContent-Length: 0\r\n\r\n"
    server = RawServer(serve, lambda request: OK if b"Basic YWRhOnB3" in request else challenge)
    auth = {"type": "basic", "username": "ada", "passwordRef": "vault-7", "preemptive": False}
    write_api(cli, server.url, auth)
    monkeypatch.setenv("WIREBENCH_SECRET_VAULT_7", "pw")
    assert cli.json("send", "Shop/Get")["status"] == 200
    assert [b"Authorization" in request for request in server.requests] == [False, True]


@pytest.mark.parametrize(
    ("options", "variable", "expected"),
    [
        (["bearer"], "SHOP_TOKEN", f"Authorization: Bearer {SECRET}\r\n"),
        (["bearer", "--scheme=Token", "--token-env=T"], "T", f"Authorization: Token {SECRET}\r\n"),
        (["api-key", "--name=X-Shop"], "SHOP_API_KEY", f"X-Shop: {SECRET}\r\n"),
        (["api-key", "--name=k", "--in=query"], "SHOP_API_KEY", f"?k={quote(SECRET, safe='')} "),
        (["api-key", "--name=k", "--in=cookie"], "SHOP_API_KEY", f"Cookie: k={SECRET}\r\n"),
    ],
)
def test_a_key_is_sent_and_its_echo_is_masked(cli, serve, monkeypatch, options, variable, expected):
    server = RawServer(serve, lambda request: [b"HTTP/1.1 200 OK\r\n\r\n", request, None])
    write_api(cli, server.url)
    assert cli.json("auth", "set", "Shop", *options)["variables"] == [
        f"WIREBENCH_SECRET_{variable}"
    ]
    monkeypatch.setenv(f"WIREBENCH_SECRET_{variable}", SECRET)
    sent = cli.json("send", "Shop/Get")
    assert expected.encode() in server.requests[0]
    assert "<redacted>" in sent["body"]
    assert_hidden(cli, sent)


def test_a_password_in_the_url_is_masked_in_an_echo(cli, httpbin):
    write_api(cli, httpbin.replace("//", f"//ada:{quote(SECRET, safe='')}@") + "/headers")
    body = cli.json("send", "Shop/Get")["body"]
    assert "Authorization" in body
    assert base64.b64encode(f"ada:{SECRET}".encode()).decode() not in body


@pytest.mark.parametrize(
    ("scheme", "challenge"), [("ntlm", b"NTLM AAAA"), ("digest", b"Digest a=b")]
)
def test_a_malformed_challenge_is_named(cli, serve, scheme, challenge):
    answer = b"HTTP/1.1 401 No\r\nWWW-Authenticate: %b\r\nContent-Length: 0\r\n\r\n" % challenge
    write_api(cli, RawServer(serve, answer).url, {"type": scheme, "username": "ada"})
    assert "auth-challenge-invalid" in str(cli("send", "Shop/Get"))


def test_a_missing_extra_is_named_with_its_install_command(cli, serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "spnego", None)
    monkeypatch.delitem(sys.modules, "wirebench_auth.ntlm", raising=False)
    write_api(cli, serve.closed(), {"type": "ntlm", "username": "ada"})
    assert "wirebench-toolkit[ntlm]" in cli("send", "Shop/Get").err


@pytest.mark.parametrize("algorithm", ["HS256", "PS256"])
def test_a_jwt_is_signed_for_each_send(cli, serve, monkeypatch, algorithm):
    tokens = []
    url = serve.function(lambda request: Response(tokens.append(request.authorization.token)))
    write_api(cli, url)
    cli.write({"me.pem": certificates.pem("client")})
    monkeypatch.setenv("WIREBENCH_SECRET_SHOP_JWT_SECRET", SECRET * 2)
    options = ["--claims", {"sub": "ada"}, "--expires-in-seconds=60", f"--algorithm={algorithm}"]
    cli.json(
        "auth", "set", "Shop", "jwt", *options, *["--keystore=me.pem"] * (algorithm != "HS256")
    )
    sent = cli.json("send", "Shop/Get")
    public = x509.load_pem_x509_certificate(certificates.certificate("client")).public_key()
    claims = jwt.decode(tokens[0], SECRET * 2 if algorithm == "HS256" else public, [algorithm])
    assert (claims["sub"], claims["exp"] - claims["iat"]) == ("ada", 60)
    assert_hidden(cli, sent, secret=tokens[0])


@pytest.mark.parametrize(
    ("auth", "code"),
    [
        (
            {"type": "kerberos", "spn": "HTTP/x", "passwordRef": "p"},
            "kerberos-explicit-credentials-unsupported",
        ),
        ({"type": "aws-sigv4", "region": "r", "accessKeyIdRef": "a"}, "auth-invalid"),
        ({"type": "oauth2", "grant": "authorization-code", "pkce": True}, "login-required"),
        ({"type": "oauth2", "grant": "device-code"}, "login-required"),
        ({"type": "api-key", "name": "k", "value": SECRET}, "project-file-invalid"),
    ],
)
def test_what_cannot_be_used_stops_the_send(cli, serve, auth, code):
    server = RawServer(serve, OK)
    write_api(cli, server.url, auth)
    ran = cli("send", "Shop/Get")
    assert (ran.code, ran.error_code, server.requests) == (2, code, [])
    assert SECRET not in ran.err
