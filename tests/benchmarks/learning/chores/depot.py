"""A warehouse's SOAP service on spyne, and two chores."""

import copy

import spyne
from spyne.protocol.soap import Soap11
from spyne.server.wsgi import WsgiApplication

from tests.benchmarks.learning.chores.chore import chore

PAGE_SIZE = 5


def serve(stack, service, namespace):
    """The address of the WSDL."""
    protocols = {"in_protocol": Soap11(validator="lxml"), "out_protocol": Soap11()}
    application = spyne.Application([service], namespace, **protocols)
    return f"{stack.wsgi(WsgiApplication(application))}/?wsdl"


class Shipment(spyne.ComplexModel):
    __namespace__ = "urn:depot"
    reference = spyne.Unicode
    status = spyne.Unicode
    retryable = spyne.Boolean


class Shipments(spyne.ComplexModel):
    __namespace__ = "urn:depot"
    total = spyne.Integer
    shipment = Shipment.customize(max_occurs="unbounded")


class Depot:
    token = None

    def __init__(self, folder, stack):
        self.shipments, self.stock = shipments, stock = {}, {}

        class Service(spyne.ServiceBase):
            @spyne.rpc(spyne.Integer, _returns=Shipments)
            def listShipments(ctx, offset):  # noqa: N802, N805
                rows = [Shipment(reference=key, **row) for key, row in shipments.items()]
                return Shipments(total=len(rows), shipment=rows[offset or 0 :][:PAGE_SIZE])

            @spyne.rpc(spyne.Unicode, _returns=spyne.Unicode)
            def resend(ctx, reference):  # noqa: N805
                shipments[reference]["status"] = "queued"
                return "queued"

            @spyne.rpc(spyne.Unicode, _returns=spyne.Integer)
            def getStock(ctx, sku):  # noqa: N802, N805
                if sku not in stock:
                    raise spyne.Fault("Client.UnknownSku", f"No such SKU: {sku}")
                return stock[sku]

            @spyne.rpc(spyne.Unicode, spyne.Integer, _returns=spyne.Integer)
            def adjustStock(ctx, sku, change):  # noqa: N802, N805
                stock[sku] += change
                return stock[sku]

        self.source = [serve(stack, Service, "urn:depot")]

    def state(self):
        return copy.deepcopy({"shipments": self.shipments, "stock": self.stock})


def some_failures(server, case):
    rows = case.spread(("failed", True), ("sent", False), ("failed", True), ("failed", False))
    rows += case.when("held", [("held", True)], [])
    server.shipments.clear()
    for name, (status, retryable) in zip(case.names(len(rows)), rows, strict=True):
        server.shipments[case.marked(name)] = {"status": status, "retryable": retryable}
    return {}


def requeued(state):
    for row in state["shipments"].values():
        if row["status"] == "failed" and row["retryable"]:
            row["status"] = "queued"


@chore("Depot", some_failures, requeued, "empty", "held", "marks")
def retry_failed(do):
    """Send again the failed shipments that may be retried."""
    rows, total = [], 1
    while len(rows) < total:
        page = do("listShipments", offset=len(rows)).body["listShipmentsResult"]
        rows, total = rows + page["shipment"], page["total"]
    for row in rows:
        if row["status"] == "failed" and row["retryable"]:
            do("resend", reference=row["reference"])


def a_stocktake(server, case):
    server.stock.clear()
    counts = []
    for name, sign in zip(case.names(), case.spread(-1, 0, 1), strict=True):
        sku = case.marked(name)
        server.stock[sku] = case.randint(20, 200)
        counts.append({"sku": sku, "counted": server.stock[sku] + sign * case.randint(1, 15)})
    extra = {"missing": [{"sku": "nosuch", "counted": 4}], "twice": counts[:3]}
    return {"counts": counts + extra.get(case.kind, [])}


def reconciled(state, counts):
    state["stock"] |= {row["sku"]: row["counted"] for row in counts}


@chore("Depot", a_stocktake, reconciled, "missing", "twice", "marks")
def reconcile_stock(do, counts):
    """Book the difference wherever a count is not what the system holds."""
    for row in counts:
        held = do("getStock", sku=row["sku"]).body["getStockResult"]
        if held != row["counted"]:
            do("adjustStock", sku=row["sku"], change=row["counted"] - held)
