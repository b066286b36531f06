"""Contracts behind a login, a private CA or a client certificate."""

import ssl

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server
from werkzeug.utils import redirect

from tests.plugins.rest.apis import Recorder
from tests.support import certificates
from tests.support.mcp import embed
from tests.support.projects import openapi, snapshot
from tests.support.secured import SECRET, assert_hidden

BEARER = {"type": "bearer", "tokenEnv": "DESK_TOKEN"}
IN_QUERY = {"type": "api-key", "in": "query", "name": "k", "valueEnv": "DESK_TOKEN"}


class Desk:
    """A service that shows its contract to whoever has the token."""

    def __init__(self):
        self.operations, self.is_public, self.moved, self.url = ["tickets"], False, {}, None

    def __call__(self, request):
        token = request.args.get("k") or request.headers.get("Authorization", "")[7:]
        if token != SECRET and not self.is_public:
            return Response(status=401)
        if request.path in self.moved:
            return redirect(self.moved[request.path])
        return Response(openapi("Desk", self.operations, self.url))


@pytest.fixture
def desk(serve, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_DESK_TOKEN", SECRET)
    desk = Desk()
    desk.url = serve.function(desk)
    return desk


@pytest.fixture
def signed_in(cli, desk):
    cli.json("import", desk.url, "--auth", BEARER)
    cli.json("auth", "set", "Desk", "bearer")
    desk.operations.append("agents")
    return desk


def has_agents(cli):
    return cli("generate", "Desk/agents").code == 0


def test_without_credentials_the_error_names_the_options(cli, desk):
    ran = cli("import", desk.url)
    assert (ran.error_code, "--header" in ran.err) == ("fetch-failed", True)
    assert snapshot(cli.project) == {}


@pytest.mark.parametrize("path", ["/", "/old"])
@pytest.mark.parametrize(
    "options",
    [
        ["-H", "Authorization: Bearer ${secret:desk_token}"],
        ["-H", f"Authorization: Bearer {SECRET}"],
        ["--auth", BEARER],
        ["--auth", IN_QUERY],
    ],
)
def test_a_first_import_takes_credentials_and_stores_none(cli, desk, options, path):
    desk.moved = {"/old": "/"}
    imported = cli.json("import", desk.url + path, *options)
    assert cli("generate", "Desk/tickets").code == 0
    assert_hidden(cli, imported)


@pytest.mark.parametrize("scheme", ["basic", "digest"])
def test_httpbin_accepts_the_login_of_an_import(cli, httpbin, monkeypatch, scheme):
    url = f"{httpbin}/{scheme}-auth/{'auth/' * (scheme == 'digest')}ada/open-sesame"
    auth = {"type": scheme, "username": "ada", "passwordEnv": "P"}
    codes = []
    for password in ("a-wrong-one", "open-sesame"):
        monkeypatch.setenv("WIREBENCH_SECRET_P", password)
        codes.append(cli("import", url, "--auth", auth).error_code)
    assert codes == ["fetch-failed", "unknown-format"]


@pytest.mark.parametrize("options", [["--update"], ["--update", "--name=Desk"]])
def test_an_update_uses_the_containers_auth(cli, signed_in, options):
    assert_hidden(cli, cli.json("import", signed_in.url, *options))
    assert has_agents(cli)


def test_an_update_uses_the_auth_that_the_definition_names(cli, desk):
    cli.json("import", desk.url, "--auth", BEARER)
    file = cli.project / "apis/Desk/api.yaml"
    file.write_text(file.read_text().replace("definition:", f"definition:\n  auth: {IN_QUERY}"))
    desk.operations.append("agents")
    for _ in range(2):
        cli.json("import", desk.url, "--update", "--name=Desk")
    assert has_agents(cli)


def test_an_update_of_a_public_contract_needs_no_secret(cli, signed_in, monkeypatch):
    signed_in.is_public = True
    monkeypatch.delenv("WIREBENCH_SECRET_DESK_TOKEN")
    ran = cli("import", signed_in.url, "--update")
    assert (ran.code, "without auth" in ran.err, has_agents(cli)) == (0, True, True)


@pytest.mark.parametrize("way", ["named", "redirected", "redirected with options"])
def test_another_origin_gets_no_credentials(cli, signed_in, serve, way):
    other = Recorder(serve)
    other.answer(openapi("Desk", ["agents"]))
    signed_in.moved = {"/": other.url}
    options = ["-H", f"Authorization: Bearer {SECRET}", "-H", "X-Key: k"] * ("options" in way)
    source = other.url if way == "named" else signed_in.url
    cli.json("import", source, "--update", "--name=Desk", *options)
    assert not {"Authorization", "X-Key"} & set(other.last.headers)


def test_a_wsdl_from_another_origin_gets_no_credentials_for_its_schema(cli, serve, monkeypatch):
    other, own = Recorder(serve), Recorder(serve)
    xsd = 'xmlns="http://www.w3.org/2001/XMLSchema"'
    other.answer(f'<schema {xsd} targetNamespace="urn:b"/>', "text/xml")
    types = f'<schema {xsd}><import namespace="urn:b" schemaLocation="{other.url}/b.xsd"/></schema>'
    wsdl = f'<definitions xmlns="http://schemas.xmlsoap.org/wsdl/"><types>{types}</types>'
    own.answer(f"{wsdl}</definitions>", "text/xml")
    cli("import", own.url, "-H", "X-Key: k")
    assert ("X-Key" in own.last.headers, "X-Key" in other.last.headers) == (True, False)


@pytest.mark.parametrize("may_send", [True, False])
def test_an_agents_update_signs_in_only_if_it_may_send(cli, signed_in, may_send):
    with embed(cli.project, "--allow-write", *["--allow-send"] * may_send) as agent:
        assert not {"auth", "headers", "ca"} & set(
            agent.tools()["import"]["inputSchema"]["properties"]
        )
        result = agent.start("import", source=signed_in.url, update=True).result()
    assert (not result.is_error, has_agents(cli)) == (may_send, may_send)


def test_a_private_ca_and_a_client_certificate_serve_an_import_and_an_update(cli, serve, desk):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificates.issued("server", "ours").configure_cert(context)
    certificates.authority("ours").configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    server = make_server("127.0.0.1", 0, Request.application(desk), ssl_context=context)
    desk.url, desk.is_public = serve.run(server, is_tls=True), True
    authority = certificates.authority("ours").cert_pem.bytes()
    cli.write({"ca.pem": authority, "me.p12": certificates.p12("client", SECRET)})
    options = ["--ca=ca.pem", "--keystore=me.p12", "--keystore-password-env=DESK_TOKEN"]
    assert cli("import", desk.url).error_code == "tls-untrusted"
    assert cli("import", desk.url, options[0]).code == 3
    cli.json("import", desk.url, *options)
    cli.json("auth", "set", "Desk", "tls", *options)
    desk.operations.append("agents")
    cli.json("import", desk.url, "--update")
    assert has_agents(cli)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["-H", "no colon"], "--header"),
        (["--key=me.key"], "--keystore"),
        (["--auth", {"type": "baerer"}], "Did you mean 'bearer'"),
        (["--auth", {"type": "bearer", "tokenEnv": "UNSET"}], "WIREBENCH_SECRET_UNSET"),
        (["--ca=gone.pem"], "gone.pem"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(cli, serve, options, said):
    ran = cli("import", serve.closed().replace("http", "https"), *options)
    assert (ran.code, said in ran.err, snapshot(cli.project)) == (2, True, {}), ran.err
