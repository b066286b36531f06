"""A wholesaler's order desk as a SOAP service on spyne, and three chores."""

import secrets

import spyne
from spyne import Integer, Unicode

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.depot import serve
from tests.benchmarks.learning.chores.memory import InMemory, items


class Position(spyne.ComplexModel):
    __namespace__ = "urn:wholesale"
    sku = Unicode
    quantity = Integer


class Delivery(spyne.ComplexModel):
    __namespace__ = "urn:wholesale"
    number = Unicode
    status = Unicode


class Wholesale(InMemory):
    def __init__(self, folder, stack):
        self.data = data = {}
        found = self.found

        class Service(spyne.ServiceBase):
            @spyne.rpc(Unicode, _returns=Unicode)
            def checkOutPriceList(ctx, name):  # noqa: N802, N805
                handle = secrets.token_hex(6)
                data["edits"][handle] = (name, dict(found("prices", name)))
                return handle

            @spyne.rpc(Unicode, Unicode, Integer, _returns=Unicode)
            def setPrice(ctx, handle, sku, cents):  # noqa: N802, N805
                found("edits", handle)[1][sku] = cents
                return "set"

            @spyne.rpc(Unicode, _returns=Unicode)
            def checkInPriceList(ctx, handle):  # noqa: N802, N805
                name, prices = found("edits", handle)
                data["prices"][name] = prices
                del data["edits"][handle]
                return "live"

            @spyne.rpc(Unicode, _returns=spyne.Array(Position))
            def listPositions(ctx, order):  # noqa: N802, N805
                return [Position(sku=s, quantity=q) for s, q in found("orders", order).items()]

            @spyne.rpc(Unicode, Unicode, Integer, _returns=Unicode)
            def reserve(ctx, order, sku, quantity):  # noqa: N805
                if found("stock", sku) < quantity:
                    raise spyne.Fault("Client.OutOfStock", "There is not enough in stock.")
                data["stock"][sku] -= quantity
                data["booked"].append(("reserved", order, sku, quantity))
                return "reserved"

            @spyne.rpc(Unicode, Unicode, Integer, _returns=Unicode)
            def backorder(ctx, order, sku, quantity):  # noqa: N805
                data["booked"].append(("backordered", order, sku, quantity))
                return "backordered"

            @spyne.rpc(Unicode, _returns=Unicode)
            def confirmOrder(ctx, order):  # noqa: N802, N805
                data["confirmed"].add(order)
                return "confirmed"

            @spyne.rpc(Unicode, _returns=spyne.Array(Delivery))
            def listDeliveries(ctx, customer):  # noqa: N802, N805
                rows = found("deliveries", customer).items()
                return [Delivery(number=number, status=status) for number, status in rows]

            @spyne.rpc(Unicode, _returns=Unicode)
            def locateDelivery(ctx, number):  # noqa: N802, N805
                return found("places", number)

        self.source = [serve(stack, Service, "urn:wholesale")]


def some_prices(server, case):
    (name, other), skus = case.names(2), case.names(case.size + 2)
    prices = {each: {sku: case.randint(100, 9000) for sku in skus[1:]} for each in (name, other)}
    server.fill(prices=prices, edits={})
    skus = skus[: case.size] + case.when("twice", skus[:2], [])
    changes = [{"sku": sku, "cents": case.randint(100, 9000)} for sku in skus]
    return {"name": case.when("missing", "nosuch", name), "changes": changes}


def repriced(state, name, changes):
    state["prices"][name] |= {row["sku"]: row["cents"] for row in changes}


@chore("Wholesale", some_prices, repriced, "empty", "twice", "missing")
def load_prices(do, name, changes):
    """Check a price list out, set the new prices, and check it in."""
    handle = do("checkOutPriceList", name=name).body["checkOutPriceListResult"]
    for row in changes:
        do("setPrice", handle=handle, **row)
    do("checkInPriceList", handle=handle)


def an_order(server, case):
    order, wanted, stock = case.name(), {}, {}
    for sku, sign in zip(map(case.marked, case.names()), case.spread(1, -1, 1), strict=True):
        wanted[sku] = case.randint(10, 60)
        stock[sku] = wanted[sku] + sign * case.randint(1, 10)
    if case.kind == "discontinued":
        del stock[case.choice(list(stock))]
    server.fill(orders={order: wanted}, stock=stock, booked=[], confirmed=set())
    return {"order": case.when("missing", "nosuch", order)}


def allocated(state, order):
    for sku, quantity in state["orders"][order].items():
        is_there = state["stock"][sku] >= quantity
        state["stock"][sku] -= quantity * is_there
        state["booked"].append(("reserved" if is_there else "backordered", order, sku, quantity))
    state["confirmed"].add(order)


@chore("Wholesale", an_order, allocated, "discontinued", "missing", "marks")
def allocate_order(do, order):
    """Reserve each position, or backorder it if it is refused as out of stock. Then confirm."""
    for row in items(do("listPositions", order=order), "listPositions", "Position"):
        if do("reserve", order=order, **row).status != 200:
            do("backorder", order=order, **row)
    do("confirmOrder", order=order)


def some_deliveries(server, case):
    customer, statuses = case.name(), case.spread("packed", "delivered", "underway")
    statuses += case.when("held", ["held"], [])
    rows = dict(zip(case.names(len(statuses)), statuses, strict=True))
    places = {number: f"{case.name()} hub" for number in rows}
    server.fill(deliveries={customer: rows}, places=places)
    return {"customer": case.when("missing", "nosuch", customer)}


def located(state, customer):
    rows = state["deliveries"][customer].items()
    return [state["places"][number] for number, status in rows if status != "delivered"]


@chore("Wholesale", some_deliveries, located, "empty", "held", "missing")
def trace_deliveries(do, customer):
    """Find where each delivery of a customer is that has not been delivered."""
    for row in items(do("listDeliveries", customer=customer), "listDeliveries", "Delivery"):
        if row["status"] != "delivered":
            do("locateDelivery", number=row["number"])
