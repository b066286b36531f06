"""Calls to a spyne server that checks each request against its own XSD."""

from decimal import Decimal

import pytest
import zeep

from tests.support.mcp import connect

spyne = pytest.importorskip("spyne")

ORDER = {
    "id": 7,
    "placed": "2030-01-31T09:30:00",
    "note": None,
    "lines": {"Line": [{"sku": "A&B", "price": 19.99, "gift": True}]},
}


def application(version):
    from spyne.protocol.soap import Soap11, Soap12
    from spyne.server.wsgi import WsgiApplication

    class Line(spyne.ComplexModel):
        __namespace__ = "urn:lines"
        sku = spyne.Unicode(max_len=8, min_occurs=1)
        price = spyne.Decimal(ge=0)
        gift = spyne.Boolean

    class Order(spyne.ComplexModel):
        __namespace__ = "urn:orders"
        id = spyne.Integer32
        placed = spyne.DateTime
        note = spyne.Unicode(min_occurs=1)
        lines = spyne.Array(Line)

    class Session(spyne.ComplexModel):
        __namespace__ = "urn:shop"
        user = spyne.Unicode

    class Shop(spyne.ServiceBase):
        __in_header__ = Session

        @spyne.rpc(Order, _returns=Order)
        def echo(ctx, order):  # noqa: N805
            return order

        @spyne.rpc(_returns=spyne.Unicode)
        def whoami(ctx):  # noqa: N805
            return ctx.in_header.user

        @spyne.rpc(spyne.Integer)
        def take(ctx, count):  # noqa: N805
            raise spyne.Fault("Client.NoStock", "None left", detail={"wanted": str(count)})

    protocol = Soap11 if version == "1.1" else Soap12
    return WsgiApplication(
        spyne.Application(
            [Shop], "urn:shop", in_protocol=protocol(validator="lxml"), out_protocol=protocol()
        )
    )


@pytest.fixture(params=["1.1", "1.2"])
def wsdl_url(request, cli, serve):
    url = serve.wsgi(application(request.param)) + "/?wsdl"
    assert cli.json("import", url)["problems"] == []
    assert cli.json("generate", "Shop/echo")["soapVersion"] == request.param
    return url


def test_results_are_typed_and_agree_with_zeeps(cli, wsdl_url):
    called = cli.json("call", "Shop/echo", "--args", {"order": ORDER})
    assert (called["result"], called["notes"]) == ({"echoResult": ORDER}, [])
    line = {**ORDER["lines"]["Line"][0], "price": Decimal("19.99")}
    theirs = zeep.Client(wsdl_url).service.echo({**ORDER, "lines": {"Line": [line]}})
    assert zeep.helpers.serialize_object(theirs.lines.Line[0], dict) == line


def test_headers_faults_and_saved_samples(cli, wsdl_url):
    headers = {"soap_headers": {"Session": {"user": "ann"}}}
    assert cli.json("call", "Shop/whoami", "--args", headers)["result"] == {"whoamiResult": "ann"}

    called = cli.json("call", "Shop/take", "--args", {"count": 3})
    assert (called["ok"], called["fault"]["reason"]) == (False, "None left")
    assert "NoStock" in str(called["fault"])
    assert called["fault"]["detail"] == {"wanted": "3"}

    fullest = cli.json("generate", "Shop/echo", "--optional", "all")["body"]
    sent = cli.json("send", "Shop/echo/Request 1", "--body", fullest)
    assert sent["status"] == 200
    assert cli.json("validate", sent["historyId"])["valid"]


def test_an_agent_calls_an_operation_as_a_tool(cli, serve):
    cli.json("import", serve.wsgi(application("1.1")) + "/?wsdl")
    with connect(cli.project, "--allow-send") as agent:
        assert agent.call("shop_echo", order=ORDER)["result"] == {"echoResult": ORDER}
        refusal = agent.refusal("shop_echo", order={**ORDER, "placed": "today"})
    assert refusal["code"] == "invalid-input"
    assert "placed" in refusal["message"]
