"""botocore signs each request as it arrived, and must reach the signature that came with it."""

import hashlib
import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from botocore import auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from werkzeug.utils import redirect

from tests.plugins.rest.apis import Recorder
from tests.support.secured import SECRET, assert_hidden, write_api

KEY_ID = "AKIDEXAMPLE"
TOKEN = "sess1on/t0ken+with=="
PATHS = ["", "/", "/a/b/", "/a%20b/%C3%BC", "/a//b", "/-._~", "/arn%3Aaws%3Ax%2Fy", "/a%2Bb%25"]
PATHS += ["/year=2026/a+b(1):c@d"]
QUERIES = [
    [],
    [("b", "2"), ("a", "z"), ("a", "B"), ("a-b", "1")],
    [("empty", ""), ("sp ace", "a b+c"), ("ü", "/:*'~=&%41")],
]


@pytest.fixture
def server(cli, serve, monkeypatch):
    secrets = {"ACCESS_KEY_ID": KEY_ID, "SECRET_ACCESS_KEY": SECRET, "SESSION_TOKEN": TOKEN}
    for name, value in secrets.items():
        monkeypatch.setenv(f"WIREBENCH_SECRET_SHOP_{name}", value)
    server = Recorder(serve)
    write_api(cli, server.url)
    return server


def set_up(cli, service, *options):
    cli.json(
        "auth", "set", "Shop", "aws-sigv4", "--region=eu-west-1", f"--service={service}", *options
    )


def send(cli, url, **keys):
    cli.write({"apis/Shop/requests/Get.request.yaml": json.dumps({"url": url, **keys})})
    return cli.json("send", "Shop/Get")


def rows(pairs):
    return [{"name": name, "value": value} for name, value in pairs]


def assert_signed(server, service, token=None):
    """Returns the names of the signed headers."""
    seen = server.last
    headers = {name.lower(): value for name, value in seen.headers.items()}
    path, _, query = seen.target.partition("?")
    fields = parse_qsl(query, keep_blank_values=True)
    proof = headers.get("authorization", "").removeprefix("AWS4-HMAC-SHA256 ")
    said = {name.removeprefix("X-Amz-"): value for name, value in fields}
    said |= dict(part.split("=") for part in proof.split(", ") if part)
    names = said["SignedHeaders"].split(";")
    request = AWSRequest(
        seen.method,
        server.url + path,
        {name: headers[name] for name in names},
        seen.body,
        [field for field in fields if field[0] != "X-Amz-Signature"],
    )
    request.context["timestamp"] = said.get("Date") or headers["x-amz-date"]
    for_s3 = auth.S3SigV4Auth if proof else auth.S3SigV4QueryAuth
    kind = for_s3 if service == "s3" else auth.SigV4Auth
    signer = kind(Credentials(KEY_ID, SECRET), service, "eu-west-1")
    text = signer.string_to_sign(request, signer.canonical_request(request))
    assert said["Signature"] == signer.signature(text, request)
    assert said["Credential"] == signer.scope(request)
    assert (said.get("Security-Token") or headers.get("x-amz-security-token")) == token
    assert {"host", *(name for name in headers if name.startswith("x-amz-"))} <= set(names)
    return names


@pytest.mark.parametrize("placement", ["header", "query"])
@pytest.mark.parametrize("service", ["execute-api", "s3"])
def test_each_path_and_query_is_signed_as_botocore_does(cli, server, service, placement):
    set_up(cli, service, f"--placement={placement}")
    for path in PATHS:
        for query in QUERIES:
            send(cli, server.url + path, query=rows(query))
            assert_signed(server, service)
    assert ("Authorization" in server.last.headers) == (placement == "header")


@pytest.mark.parametrize("placement", ["header", "query"])
@pytest.mark.parametrize("service", ["dynamodb", "s3"])
def test_a_body_headers_and_a_session_token_are_signed(cli, server, service, placement):
    set_up(cli, service, f"--placement={placement}", "--session-token-env=SHOP_SESSION_TOKEN")
    headers = rows([("X-Amz-Target", "Db.GetItem"), ("X-Amz-Meta-Note", "two   spaces")])
    body = {"kind": "form", "fields": rows([("name", "Zoë")])}
    sent = send(cli, server.url + "/items", method="POST", headers=headers, body=body)
    assert "content-type" in assert_signed(server, service, TOKEN)
    if (service, placement) == ("s3", "header"):
        digest = hashlib.sha256(server.last.body).hexdigest()
        assert server.last.headers["X-Amz-Content-Sha256"] == digest
    query = dict(parse_qsl(urlsplit(server.last.target).query))
    signature = query.get("X-Amz-Signature") or server.last.headers["Authorization"][-64:]
    for secret in (SECRET, TOKEN, signature):
        assert_hidden(cli, sent, secret=secret)


@pytest.mark.parametrize("placement", ["header", "query"])
def test_a_redirect_is_signed_again_but_not_for_another_origin(cli, server, serve, placement):
    set_up(cli, "execute-api", f"--placement={placement}", "--session-token-env=SHOP_SESSION_TOKEN")
    other = Recorder(serve)
    targets = {"/old": "/new", "/new": other.url}
    server.reply = lambda environ, start: redirect(targets[environ["PATH_INFO"]])(environ, start)
    send(cli, server.url + "/old", settings={"followRedirects": True})
    assert server.last.target.startswith("/new")
    assert_signed(server, "execute-api", TOKEN)
    assert not {"Authorization", "X-Amz-Security-Token"} & set(other.last.headers)
    assert other.last.target == "/"


def test_keys_come_only_from_the_variables_that_the_auth_names(cli, server, serve, monkeypatch):
    stand_in = Recorder(serve)
    set_up(cli, "s3")
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY"):
        monkeypatch.delenv(f"WIREBENCH_SECRET_SHOP_{name}")
        monkeypatch.setenv(f"AWS_{name}", "not-for-this-project")
    for name in ("AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_CONTAINER_CREDENTIALS_FULL_URI"):
        monkeypatch.setenv(name, stand_in.url)
    assert cli("send", "Shop/Get").error_code == "secret-missing"
    assert (server.seen, stand_in.seen) == ([], [])
