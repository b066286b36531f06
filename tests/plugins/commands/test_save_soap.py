"""`save` and goldens against a SOAP server that checks each request with its own XSD."""

import pytest

from tests.support.mcp import embed

spyne = pytest.importorskip("spyne")


@pytest.fixture
def desk(cli, serve):
    from spyne.protocol.soap import Soap11
    from spyne.server.wsgi import WsgiApplication

    class Desk(spyne.ServiceBase):
        @spyne.rpc(spyne.Unicode, spyne.Unicode(pattern="[a-z&]+"), _returns=spyne.Unicode)
        def greet(self, user, password):
            if password != "open&sesame":
                raise spyne.Fault("Client.Denied", "Wrong password")
            return f"Hello, {user}"

    protocols = {"in_protocol": Soap11(validator="lxml"), "out_protocol": Soap11()}
    url = serve.wsgi(WsgiApplication(spyne.Application([Desk], "urn:desk", **protocols)))
    cli.json("import", f"{url}/?wsdl")


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize(("password", "fault"), [("open&sesame", "none"), ("guessing", "present")])
def test_a_saved_call_passes_with_its_secret_and_its_golden(cli, monkeypatch, password, fault):
    called = cli.json("call", "desk_greet", "--args", {"user": "A<b", "password": password})
    saved = cli.json("save", called["historyId"], "--name", "Greet", "--snapshot")
    checks = {each["type"]: each for each in saved["assertions"]}
    assert (saved["item"], checks["soap-fault"].get("expect", "none")) == (
        "Desk/greet/Greet",
        fault,
    )
    envelope = (cli.project / saved["file"]).with_name("Greet.xml").read_text()
    assert ">${secret:desk_password}<" in envelope

    monkeypatch.setenv("WIREBENCH_SECRET_DESK_PASSWORD", password)
    assert cli.json("send", "Greet", "--baseline")["baseline"]["status"] == "matched"
    assert cli.json("snapshot", "update", "Greet")["status"] == "unchanged"

    other = "guessing" if fault == "none" else "open&sesame"
    monkeypatch.setenv("WIREBENCH_SECRET_DESK_PASSWORD", other)
    assert cli.json("send", "Greet", "--baseline", code=1)["baseline"]["status"] == "differs"


def test_saved_calls_take_a_new_session_and_id_from_xml(cli, serve):
    from spyne.protocol.soap import Soap11
    from spyne.server.wsgi import WsgiApplication

    opened = []

    class Till(spyne.ServiceBase):
        @spyne.rpc(
            _returns=[spyne.Unicode, spyne.Integer], _out_variable_names=["sessionToken", "orderId"]
        )
        def start(self):
            opened.append((f"session-{len(opened)}-of-the-till", len(opened) + 1))
            return opened[-1]

        @spyne.rpc(spyne.Unicode, spyne.Integer)
        def pay(self, token, order):
            if (token, order) != opened[-1]:
                raise spyne.Fault("Client.Stale", "That is over")

    protocols = {"in_protocol": Soap11(validator="lxml"), "out_protocol": Soap11()}
    url = serve.wsgi(WsgiApplication(spyne.Application([Till], "urn:till", **protocols)))
    cli.json("import", f"{url}/?wsdl")
    with embed(cli.project, "--allow-send", "--allow-write") as agent:
        started = agent.call("till_start")
        paid = agent.call("till_pay", token=started["handles"]["/sessionToken"], order=1)
        agent.call("save", historyIds=[started["historyId"], paid["historyId"]], name="Buy")
        assert agent.call("run", items=["sequences/Buy"])["totals"] == {"passed": 2}
    assert len(opened) == 2


@pytest.mark.parametrize(
    ("code", "detail", "kept"),
    [
        ("Client.NotFound", None, {"code": "Client.NotFound"}),
        ("Server", {"NoStock": "0"}, {"code": "Server", "detail": "NoStock"}),
        ("Server", None, {"code": "Server", "reason": "No such order"}),
    ],
)
def test_a_saved_fault_is_not_met_by_a_crash(cli, serve, code, detail, kept):
    from spyne.protocol.soap import Soap11
    from spyne.server.wsgi import WsgiApplication

    errors = [spyne.Fault(code, "No such order", detail=detail)]

    class Shop(spyne.ServiceBase):
        @spyne.rpc(_returns=spyne.Unicode)
        def order(self):
            raise errors[-1]

    protocols = {"in_protocol": Soap11(validator="lxml"), "out_protocol": Soap11()}
    url = serve.wsgi(WsgiApplication(spyne.Application([Shop], "urn:shop", **protocols)))
    cli.json("import", f"{url}/?wsdl")
    saved = cli.json("save", cli.json("call", "shop_order")["historyId"], "--name", "Missing")
    assert {"type": "soap-fault", "expect": "present", **kept} in saved["assertions"]
    assert cli("run", ".", "Missing").code == 0

    errors.append(ZeroDivisionError())
    crashed = cli("run", ".", "Missing")
    assert crashed.code == 1
    assert "It is another fault: Server: Internal Error" in crashed.out
