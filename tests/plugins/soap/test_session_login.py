"""A session header that a login fills, against spyne."""

import pytest

from wirebench_core.errors import WirebenchError
from wirebench_core.model.gates import Gates
from wirebench_core.toolbox import yamltext
from wirebench_core.workbench import Workbench

spyne = pytest.importorskip("spyne")

AUTH = {
    "type": "login",
    "request": "Desk/enter",
    "token": "//*:enterResult",
    "in": "none",
    "expiredWhen": {"type": "match", "expression": "//faultcode", "contains": "Expired"},
}
HEADER = '<Visit xmlns="urn:desk"><ref>${#Login#token}</ref></Visit>'


@pytest.fixture
def visits(cli, serve):
    """The sessions that the service has opened. Only the last is valid."""
    from spyne.protocol.soap import Soap11
    from spyne.server.wsgi import WsgiApplication

    opened = []

    class Visit(spyne.ComplexModel):
        __namespace__ = "urn:desk"
        ref = spyne.Unicode

    class Desk(spyne.ServiceBase):
        @spyne.rpc(_returns=spyne.Unicode)
        def enter(ctx):  # noqa: N805
            opened.append(f"visit<&>{len(opened):04}")
            return opened[-1]

        @spyne.rpc(spyne.Unicode, _returns=spyne.Unicode, _in_header=(Visit,))
        def ask(ctx, text):  # noqa: N805
            if ctx.in_header is None or ctx.in_header.ref != opened[-1]:
                raise spyne.Fault("Client.Expired", "Enter again")
            return f"{text} for {ctx.in_header.ref}"

    protocols = {"in_protocol": Soap11(validator="lxml"), "out_protocol": Soap11()}
    url = serve.wsgi(WsgiApplication(spyne.Application([Desk], "urn:desk", **protocols)))
    cli.json("import", f"{url}/?wsdl", "--name", "Desk")
    return opened


def configure(cli, **keys):
    file = cli.project / "interfaces/Desk/interface.yaml"
    file.write_text(yamltext.dump(yamltext.load(file.read_text()) | keys))


def test_a_call_gets_the_header_and_a_new_session_after_the_fault(cli, visits):
    configure(cli, auth=AUTH, soapHeaders=[HEADER])
    gates = Gates(agent=True, tools=("*ask",))
    with Workbench(cli.project, gates=gates) as bench:
        assert "tea for <redacted>" in str(bench.call("Desk/ask", {"text": "tea"})["result"])
        visits.append("someone else")
        called = bench.call("Desk/ask", {"text": "milk"})
        assert ("milk for" in str(called["result"]), len(visits)) == (True, 3)
        assert "visit" not in str(called)
        with pytest.raises(WirebenchError, match="operation-not"):
            bench.call("Desk/enter")


def test_an_agent_can_place_it_in_a_header_only(cli, visits):
    configure(cli, auth=AUTH)
    arguments = {"text": "tea", "soap_headers": {"Visit": {"ref": "${#Login#token}"}}}
    with Workbench(cli.project, gates=Gates(agent=True)) as bench:
        assert "tea for" in str(bench.call("Desk/ask", arguments)["result"])
        with pytest.raises(WirebenchError, match="only into a header"):
            bench.call("Desk/ask", arguments | {"text": "${#Login#token}"})


def test_a_saved_envelope_takes_the_placeholder(cli, visits):
    configure(cli, auth=AUTH)
    (file,) = (cli.project / "interfaces/Desk/operations/ask").glob("*.xml")
    file.write_text(
        '<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/">'
        f'<Header>{HEADER}</Header><Body><ask xmlns="urn:desk"/></Body></Envelope>'
    )
    ran = cli("send", "Desk/ask")
    assert (ran.code, len(visits), "0000" in ran.out) == (0, 1, False)


def test_a_step_takes_the_placeholder_and_a_call_the_shared_headers(cli, visits):
    configure(cli, auth=AUTH, headers=[{"name": "X-Tenant", "value": "north"}])
    arguments = {"text": "tea", "soap_headers": {"Visit": {"ref": "${#Login#token}"}}}
    steps = [{"call": "Desk/ask", "arguments": arguments}]
    cli.write({"sequences/Ask.sequence.yaml": yamltext.dump({"steps": steps})})
    assert (cli("run", ".", "--sequence", "Ask").code, len(visits)) == (0, 1)
    called = cli.json("call", "Desk/ask", "--args", arguments)
    assert "north" in cli("history", "show", called["historyId"]).out
