"""`check` against spyne, whose contracts make every field optional unless told otherwise."""

import pytest

spyne = pytest.importorskip("spyne")


def depot(stock, *, is_faulty=False, lost=None):
    from spyne.protocol.soap import Soap11
    from spyne.server.wsgi import WsgiApplication

    class Part(spyne.ComplexModel):
        __namespace__ = "urn:depot"
        id = spyne.Integer
        name = spyne.Unicode(max_len=12)
        count = spyne.Integer(ge=0, le=500, min_occurs=1, nillable=False)

    def found(number, verb):
        if number not in stock or verb == lost:
            raise spyne.Fault("Client.NoSuchPart")
        return stock[number]

    class Depot(spyne.ServiceBase):
        @spyne.rpc(_returns=spyne.Array(Part))
        def ListParts(ctx):  # noqa: N802, N805
            return list(stock.values())

        @spyne.rpc(Part, _returns=spyne.Integer)
        def AddPart(ctx, part):  # noqa: N802, N805
            if part is None:
                raise spyne.Fault("Client.NoPart")
            if is_faulty:
                _ = 1 / part.count
            part.id = max(stock) + 1
            stock[part.id] = part
            return part.id

        @spyne.rpc(spyne.Integer, _returns=Part)
        def GetPart(ctx, id):  # noqa: A002, N802, N805
            if is_faulty and id == 41:
                return Part(id=id, name="x" * 13, count=1)
            return found(id, "Get") if lost != "Other" else stock[41]

        @spyne.rpc(spyne.Integer)
        def DeletePart(ctx, id):  # noqa: A002, N802, N805
            del stock[found(id, "Delete").id]

        @spyne.rpc()
        def ClearParts(ctx):  # noqa: N802, N805
            stock.clear()

    stock.update({number: Part(id=number, name="bolt", count=3) for number in (1, 41)})
    protocols = {"in_protocol": Soap11(validator="lxml"), "out_protocol": Soap11()}
    return WsgiApplication(spyne.Application([Depot], "urn:depot", name="Depot", **protocols))


@pytest.mark.parametrize(
    ("is_faulty", "expected"),
    [(False, []), (True, [("crash", "AddPart"), ("departure", "GetPart")])],
)
def test_it_finds_the_faults_and_keeps_the_stock(cli, serve, is_faulty, expected):
    stock = {}
    cli.json("import", f"{serve.wsgi(depot(stock, is_faulty=is_faulty))}/?wsdl")
    assert "--writes" in cli("check").err
    checked = cli.json("check", "--writes", code=int(is_faulty))
    found = [(each["kind"], each["operation"].rpartition("/")[2]) for each in checked["findings"]]
    assert (found, sorted(stock)) == (expected, [1, 41])
    assert [ref.rpartition("/")[2] for ref in checked["neverSucceeded"]] == ["ClearParts"]


@pytest.mark.parametrize(
    ("lost", "expected"),
    [
        ("Get", ("not-found", "GetPart")),
        ("Delete", ("not-found", "DeletePart")),
        ("Other", ("wrong-record", "GetPart")),
    ],
)
def test_a_lost_record_is_red_until_the_repair(cli, serve, monkeypatch, lost, expected):
    monkeypatch.setattr("wirebench_check.probe.SETTLING_SECONDS", (0,))
    stock = {}
    cli.json("import", f"{serve.wsgi(depot(stock, lost=lost))}/?wsdl")
    (finding,) = cli.json("check", "--writes", code=1)["findings"]
    assert (finding["kind"], finding["operation"].rpartition("/")[2]) == expected
    cli.json("save", finding["historyId"], "--name", "Found")
    assert cli("run", ".", "Found").code == 1
    cli.json("env", "set", "repaired", "--endpoint", f"Depot={serve.wsgi(depot(stock))}")
    assert cli("run", ".", "Found", "-e", "repaired").code == 0
