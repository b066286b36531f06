"""MIT's KDC issues the tickets, and its GSSAPI library accepts them for the service."""

import hashlib
import ssl
import threading
from base64 import b64decode, b64encode
from types import SimpleNamespace

import pytest
from websockets.sync.server import serve as serve_sockets
from werkzeug import Request, Response

from tests.plugins.grpc import grpc_depot
from tests.support import certificates
from tests.support.projects import openapi
from tests.support.realm import running
from tests.support.secured import assert_hidden, write_api

pytestmark = pytest.mark.system

ADA = "ada@SHOP.TEST"


@pytest.fixture(scope="module")
def kdc(tmp_path_factory):
    with running(tmp_path_factory.mktemp("realm")) as realm:
        yield realm


@pytest.fixture
def realm(kdc, monkeypatch, tmp_path_factory):
    cache = f"DIR:{tmp_path_factory.mktemp('tickets')}"
    for name, value in (kdc.variables | {"KRB5CCNAME": cache}).items():
        monkeypatch.setenv(name, value)
    kdc.kinit("ada")
    return kdc


def accept(header, bindings=None):
    import gssapi

    context = gssapi.SecurityContext(usage="accept", channel_bindings=bindings)
    proof = context.step(b64decode(header.removeprefix("Negotiate ")))
    assert context.complete
    return context, proof


@pytest.fixture
def service(cli, realm, serve):
    from gssapi.exceptions import GSSError

    service = SimpleNamespace(bindings=None, contexts=[], tokens=[], proof=None, body=None)

    @Request.application
    def app(request):
        body = request.get_data()
        challenge = Response("who?", 401, {"WWW-Authenticate": "Negotiate"})
        if not (header := request.headers.get("Authorization")):
            return challenge
        service.tokens.append(header.split()[1])
        try:
            context, proof = accept(header, service.bindings)
        except GSSError:
            return challenge
        service.contexts.append(context)
        reply = {"WWW-Authenticate": f"Negotiate {b64encode(service.proof or proof).decode()}"}
        return Response(service.body or body or str(context.initiator_name), 200, reply)

    service.app, service.url = app, serve.wsgi(app)
    write_api(cli, service.url, {"type": "kerberos"})
    return service


@pytest.mark.parametrize("spn", [None, "HTTP/shop.test", "HTTP@shop.test", "shop.test"])
def test_the_users_ticket_opens_the_service_and_is_not_delegated(cli, service, spn):
    cli.json("auth", "set", "Shop", "kerberos", *([f"--spn={spn}"] if spn else []))
    sent = cli.json("send", "Shop/Get")
    (context,) = service.contexts
    assert (sent["body"], context.delegated_creds) == (ADA, None)
    assert str(context.target_name) == f"HTTP/{'shop.test' if spn else '127.0.0.1'}@SHOP.TEST"
    assert_hidden(cli, sent, secret=service.tokens[0])


def test_a_body_is_sent_again_with_the_ticket(cli, service):
    post = (
        f"method: POST\nurl: {service.url}\nbody: {{kind: form, fields: [{{name: a, value: b}}]}}"
    )
    cli.write({"apis/Shop/requests/Post.request.yaml": post})
    assert cli.json("send", "Shop/Post")["body"] == "a=b"


def test_principal_picks_among_several_tickets(cli, service, realm):
    realm.kinit("bob")
    assert cli.json("send", "Shop/Get")["body"] == "bob@SHOP.TEST"
    cli.json("auth", "set", "Shop", "kerberos", f"--principal={ADA}")
    assert cli.json("send", "Shop/Get")["body"] == ADA


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"spn": "HTTP/nobody.test"}, "kerberos-unknown-spn"),
        ({"spn": "HTTP/other.test"}, "kerberos-rejected"),
        ({"principal": "bob@SHOP.TEST"}, "kerberos-no-credentials"),
    ],
)
def test_a_wrong_name_has_its_own_error(cli, service, keys, code):
    write_api(cli, service.url, {"type": "kerberos", **keys})
    ran = cli("send", "Shop/Get")
    assert (ran.code, ran.error_code, service.contexts) == (3, code, []), ran.err


def test_without_a_ticket_the_error_names_kinit(cli, service, realm):
    realm.run("kdestroy", "-A")
    ran = cli("send", "Shop/Get")
    assert (ran.error_code, "kinit" in ran.err) == ("kerberos-no-credentials", True), ran.err


def test_a_wrong_proof_from_the_service_fails_the_send(cli, service):
    service.proof = b"not from the holder of the key"
    ran = cli("send", "Shop/Get")
    assert (ran.code, ran.error_code, ran.out) == (3, "kerberos-mutual-auth-failed", "")


@pytest.mark.parametrize(("kind", "code"), [("closed", "kerberos-failed"), ("silent", "timeout")])
def test_a_kdc_that_is_down_ends_the_send(cli, service, realm, serve, monkeypatch, kind, code):
    cli.write({"krb5.conf": realm.settings(getattr(serve, kind)().rpartition(":")[2])})
    monkeypatch.setenv("KRB5_CONFIG", str(cli.project / "krb5.conf"))
    write_api(cli, service.url, {"type": "kerberos"}, timeoutMs=1000 if kind == "silent" else 20000)
    ran = cli.process("send", "Shop/Get")
    assert (ran.code, ran.error_code) == (3, code), ran.err


@pytest.mark.parametrize(("shown", "code"), [("server", None), ("other", "kerberos-rejected")])
def test_over_tls_the_ticket_is_bound_to_the_certificate(cli, service, serve, shown, code):
    from gssapi.raw import ChannelBindings

    own = ssl.PEM_cert_to_DER_cert(certificates.certificate("server").decode())
    data = b"tls-server-end-point:" + hashlib.sha256(own).digest()
    service.bindings = ChannelBindings(application_data=data)
    cli.write({"server.pem": certificates.pem(shown)})
    url = serve.wsgi(service.app, str(cli.project / "server.pem"))
    write_api(cli, url, {"type": "kerberos"}, trustInvalid=True)
    assert cli("send", "Shop/Get").error_code == code


def test_a_contract_behind_kerberos_is_imported(cli, service):
    service.body = openapi("Desk", ["tickets"])
    cli.json("import", service.url, "--auth", {"type": "kerberos"})
    assert [str(each.initiator_name) for each in service.contexts] == [ADA]


def test_grpc_sends_the_ticket_at_once(cli, realm, tmp_path):
    seen = []
    with grpc_depot.running(tmp_path, admits=lambda metadata: not seen.append(metadata)) as target:
        cli.json("import", f"grpc://{target}")
        cli.json("auth", "set", "Depot", "kerberos")
        cli.json("call", "depot_echo")
    assert str(accept(seen[-1]["authorization"])[0].initiator_name) == ADA


def test_a_websocket_sends_the_ticket_at_once(cli, realm):
    seen = []

    def note(_, request):
        seen.append(request.headers["Authorization"])

    with serve_sockets(list, "127.0.0.1", 0, process_request=note) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        cli.write(
            {
                "wirebench.yaml": "name: Live",
                "apis/Feed/api.yaml": f"kind: websocket\nurl: {url}\nauth: {{type: kerberos}}",
                "apis/Feed/requests/Open.request.yaml": "kind: websocket",
            }
        )
        cli.json("send", "Feed/Open")
    assert str(accept(seen[0])[0].initiator_name) == ADA
