"""A firm's books as a SOAP service on spyne, and three chores."""

import spyne
from spyne import Integer, Unicode

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.depot import serve
from tests.benchmarks.learning.chores.memory import InMemory, items


class Article(spyne.ComplexModel):
    __namespace__ = "urn:ledger"
    sku = Unicode
    stock = Integer
    minimum = Integer
    lot = Integer


class Line(spyne.ComplexModel):
    __namespace__ = "urn:ledger"
    sku = Unicode
    quantity = Integer


class Customer(spyne.ComplexModel):
    __namespace__ = "urn:ledger"
    number = Unicode
    name = Unicode
    street = Unicode
    city = Unicode
    terms = Integer
    version = Integer


class Journal(spyne.ComplexModel):
    __namespace__ = "urn:ledger"
    number = Unicode
    status = Unicode


class Ledger(InMemory):
    def __init__(self, folder, stack):
        self.data = data = {}
        found = self.found

        class Service(spyne.ServiceBase):
            @spyne.rpc(Unicode, _returns=spyne.Array(Article))
            def listArticles(ctx, supplier):  # noqa: N802, N805
                return [Article(**row) for row in found("articles", supplier)]

            @spyne.rpc(Unicode, spyne.Array(Line), _returns=Unicode)
            def placeOrder(ctx, supplier, lines):  # noqa: N802, N805
                data["orders"].append((supplier, sorted((r.sku, r.quantity) for r in lines or [])))
                return "placed"

            @spyne.rpc(Unicode, _returns=Customer)
            def getCustomer(ctx, number):  # noqa: N802, N805
                row = found("customers", number)
                reply = Customer(**row)
                # Somebody else saves the customer just after this read.
                if data["rivals"]:
                    row |= {"terms": data["rivals"].pop(0), "version": row["version"] + 1}
                return reply

            @spyne.rpc(Customer, _returns=Unicode)
            def saveCustomer(ctx, customer):  # noqa: N802, N805
                row = found("customers", customer.number)
                if customer.version != row["version"]:
                    raise spyne.Fault("Client.Conflict", "The customer was changed meanwhile.")
                row |= {key: getattr(customer, key) for key in row}
                row["version"] += 1
                return "saved"

            @spyne.rpc(Unicode, _returns=spyne.Array(Journal))
            def listJournals(ctx, period):  # noqa: N802, N805
                return [Journal(number=n, status=s) for n, s in found("journals", period).items()]

            @spyne.rpc(Unicode, Unicode, _returns=Unicode)
            def postJournal(ctx, period, number):  # noqa: N802, N805
                if number in data["unbalanced"]:
                    raise spyne.Fault("Client.Unbalanced", f"{number} does not balance.")
                found("journals", period)[number] = "posted"
                return "posted"

            @spyne.rpc(Unicode, _returns=Unicode)
            def closePeriod(ctx, period):  # noqa: N802, N805
                if "draft" in found("journals", period).values():
                    raise spyne.Fault("Client.DraftsLeft", "The period has draft journals.")
                data["closed"].add(period)
                return "closed"

        self.source = [serve(stack, Service, "urn:ledger")]


def some_articles(server, case):
    supplier, rows = case.name(), []
    is_stocked = case.is_recorded and case.turn == 3
    signs = [1] * case.size if is_stocked else case.spread(-1, 1, -1)
    signs += case.when("exact", [0], [])
    for sku, sign in zip(case.names(len(signs)), signs, strict=True):
        minimum, lot = case.randint(20, 90), 12 * case.randint(2, 20)
        stock = minimum + sign * case.randint(1, 19)
        rows.append({"sku": case.marked(sku), "stock": stock, "minimum": minimum, "lot": lot})
    server.fill(articles={supplier: rows}, orders=[])
    return {"supplier": supplier}


def reordered(state, supplier):
    low = [row for row in state["articles"][supplier] if row["stock"] < row["minimum"]]
    if low:
        state["orders"].append((supplier, sorted((row["sku"], row["lot"]) for row in low)))


@chore("Ledger", some_articles, reordered, "empty", "exact", "marks")
def reorder(do, supplier):
    """Place one order for a lot of each article of a supplier that is below its minimum."""
    rows = items(do("listArticles", supplier=supplier), "listArticles", "Article")
    lines = [{"sku": r["sku"], "quantity": r["lot"]} for r in rows if r["stock"] < r["minimum"]]
    if lines:
        do("placeOrder", supplier=supplier, lines={"Line": lines})


def some_customers(server, case):
    customers = {
        number: {
            "number": number,
            "terms": case.choice((7, 14, 30)),
            "version": case.randint(1, 40),
        }
        | {key: case.marked(case.text()) for key in ("name", "street", "city")}
        for number in case.names()
    }
    rivals = case.sample((45, 60, 90), case.when("busy", 3, case.turn % 2))
    server.fill(customers=customers, rivals=rivals)
    number = case.when("missing", "nosuch", case.choice(list(customers)))
    return {"number": number, "street": case.marked(case.text()), "city": case.name()}


def moved(state, number, street, city):
    row = state["customers"][number]
    while state["rivals"]:
        row |= {"terms": state["rivals"].pop(0), "version": row["version"] + 1}
    row |= {"street": street, "city": city, "version": row["version"] + 1}


@chore("Ledger", some_customers, moved, "missing", "busy", "marks")
def change_address(do, number, street, city):
    """Save a customer with a new address, and read it again if somebody else saved it first."""
    while True:
        row = do("getCustomer", number=number).body["getCustomerResult"]
        if do("saveCustomer", customer=row | {"street": street, "city": city}).status == 200:
            break


def some_journals(server, case):
    period = f"{case.randint(2020, 2026)}-{case.randint(1, 12):02}"
    statuses = case.spread("draft", "posted", "draft") + case.when("voided", ["voided"], [])
    journals = dict(zip(case.names(len(statuses)), statuses, strict=True))
    drafts = [number for number, status in journals.items() if status == "draft"]
    unbalanced = case.when("unbalanced", drafts[-1:], [])
    server.fill(journals={period: journals}, unbalanced=unbalanced, closed=set())
    return {"period": period}


def closed(state, period):
    journals = state["journals"][period]
    journals |= {number: "posted" for number, status in journals.items() if status == "draft"}
    state["closed"].add(period)


@chore("Ledger", some_journals, closed, "empty", "voided", "unbalanced")
def close_month(do, period):
    """Post a period's draft journals, and close it."""
    for row in items(do("listJournals", period=period), "listJournals", "Journal"):
        if row["status"] == "draft":
            do("postJournal", period=period, number=row["number"])
    do("closePeriod", period=period)
