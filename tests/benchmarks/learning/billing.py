"""A SOAP service on spyne, and its task."""

import copy

import spyne
from spyne.protocol.soap import Soap11
from spyne.server.wsgi import WsgiApplication

from tests.benchmarks.learning.tasks import task


class Invoice(spyne.ComplexModel):
    __namespace__ = "urn:billing"
    number = spyne.Unicode
    amount = spyne.Integer
    status = spyne.Unicode


class Billing:
    def __init__(self, servers):
        self.invoices = invoices = {}

        class Service(spyne.ServiceBase):
            @spyne.rpc(spyne.Unicode, _returns=spyne.Array(Invoice))
            def invoices(ctx, account):  # noqa: N805
                return [Invoice(number=n, **row) for n, row in invoices[account].items()]

            @spyne.rpc(spyne.Unicode, spyne.Unicode, spyne.Integer, _returns=spyne.Unicode)
            def pay(ctx, account, number, amount):  # noqa: N805
                row = invoices[account][number]
                row.update(amount=row["amount"] - amount, status="paid")
                return f"receipt-{number}"

        protocols = {"in_protocol": Soap11(validator="lxml"), "out_protocol": Soap11()}
        application = spyne.Application([Service], "urn:billing", **protocols)
        self.contract = f"{servers.wsgi(WsgiApplication(application))}/?wsdl"

    def state(self):
        return copy.deepcopy(self.invoices)


def some_invoices(server, case):
    statuses = case.spread("due", "paid", "due", "disputed" if case.is_odd else "draft")
    account = case.name()
    server.invoices.clear()
    server.invoices[account] = {
        number: {"amount": case.randint(10, 900), "status": status}
        for number, status in zip(case.names(), statuses, strict=True)
    }
    return {"account": account}


@task("Billing", some_invoices)
def pay_due(do, account):
    for row in do("invoices", account=account).body["invoicesResult"]["Invoice"]:
        if row["status"] == "due":
            do("pay", account=account, number=row["number"], amount=row["amount"])
