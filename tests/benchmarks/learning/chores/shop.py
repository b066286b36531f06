"""A web shop on Django REST framework, and five chores."""

from django.db import models

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.firm import Firm, action, code_for, filters, link, place_of
from tests.benchmarks.learning.chores.office import table, text
from tests.benchmarks.learning.chores.office_chores import every


class Shop(Firm):
    def new_tables(self):
        number = models.IntegerField
        order = table(
            "Order", number=text(), status=text(), address=text(), tracking=text(null=True)
        )
        payment = table("Payment", order=link(order), cents=number(), status=text())
        contact = table(
            "Contact",
            email=models.EmailField(unique=True),
            name=text(),
            subscribed=models.BooleanField(default=True),
        )
        campaign = table("Campaign", subject=text(), status=text(default="draft"))
        return {
            "products": table("Product", name=text(), category=text(), cents=number()),
            "orders": order,
            "shipments": table(
                "Shipment",
                order=link(order),
                carrier=text(),
                address=text(),
                tracking=text(editable=False),
            ),
            "payments": payment,
            "refunds": table("Refund", payment=link(payment), cents=number(), reason=text()),
            "contacts": contact,
            "campaigns": campaign,
            "recipients": table("Recipient", campaign=link(campaign), contact=link(contact)),
        }

    def new_views(self):
        def ship(view, form):
            form.save(tracking=tracking_of(form.validated_data["order"].number))

        return {
            "products": filters(category="string"),
            "orders": filters(number="string", status="string"),
            "shipments": {"perform_create": ship},
            "payments": filters(order="integer"),
            "contacts": filters(email="string"),
            "campaigns": action("send", "sending") | self.polled(),
        }


def tracking_of(number):
    return f"TR{code_for(number)}"


def new_orders(server, case, statuses):
    server.clear()
    return [
        server.add("orders", number=number, status=status, address=case.marked(case.text()))
        for number, status in zip(case.names(len(statuses)), statuses, strict=True)
    ]


def some_orders(server, case):
    statuses = case.spread("paid", "pending", "paid", "shipped", "paid")
    new_orders(server, case, statuses + case.when("held", ["held"], []))
    return {"carrier": case.name()}


def fulfilled(state, carrier):
    for place, row in enumerate(state["orders"]):
        if row["status"] == "paid":
            row |= {"status": "shipped", "tracking": tracking_of(row["number"])}
            parcel = {key: row[key] for key in ("address", "tracking")}
            state["shipments"].append(parcel | {"order": place, "carrier": carrier})


@chore("Shop", some_orders, fulfilled, "empty", "held", "marks")
def fulfil_orders(do, carrier):
    """Book a shipment for each paid order, and mark the order shipped with its tracking number."""
    for row in every(do, "orders", status="paid"):
        body = {"order": row["id"], "carrier": carrier, "address": row["address"]}
        body = {"status": "shipped", "tracking": do("POST /shipments/", body=body).body["tracking"]}
        do("PATCH /orders/{id}/", path={"id": row["id"]}, body=body)


def some_payments(server, case):
    orders = new_orders(server, case, ["paid"] * case.size)
    ours = case.choice(orders)
    rows = [(order, "captured") for order in orders]
    more = ["failed", "captured", *case.when("voided", ["voided"], ["failed"])]
    rows += [(ours, status) for status in more[: case.when("voided", 3, case.turn % 4)]]
    for order, status in case.sample(rows, len(rows)):
        server.add("payments", order=order, status=status, cents=case.randint(500, 20000))
    return {
        "number": case.when("missing", "nosuch", ours.number),
        "reason": case.marked(case.text()),
    }


def refunded(state, number, reason):
    order = place_of(state["orders"], number=number)
    state["orders"][order]["status"] = "refunded"
    for place, row in enumerate(state["payments"]):
        if (row["order"], row["status"]) == (order, "captured"):
            state["refunds"].append({"payment": place, "cents": row["cents"], "reason": reason})


@chore("Shop", some_payments, refunded, "missing", "voided", "marks")
def refund_order(do, number, reason):
    """Refund each captured payment of an order, and mark the order refunded."""
    (order,) = every(do, "orders", number=number)
    for row in every(do, "payments", order=order["id"]):
        if row["status"] == "captured":
            do(
                "POST /refunds/",
                body={"payment": row["id"], "cents": row["cents"], "reason": reason},
            )
    do("PATCH /orders/{id}/", path={"id": order["id"]}, body={"status": "refunded"})


def some_prices(server, case):
    server.clear()
    category, other = map(case.marked, case.names(2))
    for name, group in zip(case.names(), case.spread(category, other, category), strict=True):
        cents = 100 * case.randint(3, 200) - case.when("odd-cents", 1, 0)
        server.add("products", name=name, category=group, cents=cents)
    return {"category": category, "percent": (10, 25, 15, 30, 20)[case.turn]}


def reduced(cents, percent):
    return cents * (100 - percent) // 100


def discounted(state, category, percent):
    for row in state["products"]:
        if row["category"] == category:
            row["cents"] = reduced(row["cents"], percent)


@chore("Shop", some_prices, discounted, "empty", "odd-cents", "marks")
def start_sale(do, category, percent):
    """Take a percentage off each price in a category, rounding the price down to a cent."""
    for row in every(do, "products", category=category):
        body = {"cents": reduced(row["cents"], percent)}
        do("PATCH /products/{id}/", path={"id": row["id"]}, body=body)


def new_contact(server, case, name, **fields):
    return server.add("contacts", email=f"{name}@example.test", name=case.text(), **fields)


def some_signups(server, case):
    server.clear()
    (other, *names), people = case.names(case.size + 1), []
    new_contact(server, case, other)
    for name, is_known in zip(names, case.spread(True, False), strict=True):
        if is_known:
            new_contact(server, case, name, subscribed=case.random() < 0.7)
        people.append({"email": f"{name}@example.test", "name": case.marked(case.text())})
    extra = {
        "twice": [row | {"name": case.text()} for row in people],
        "invalid": [{"email": "no address", "name": case.text()}],
    }
    return {"people": people + extra.get(case.kind, [])}


def imported(state, people):
    for person in people:
        if all(row["email"] != person["email"] for row in state["contacts"]):
            state["contacts"].append(person | {"subscribed": True})
        state["contacts"][place_of(state["contacts"], email=person["email"])] |= person


@chore("Shop", some_signups, imported, "twice", "invalid", "marks")
def import_contacts(do, people):
    """Create each contact, or update its name if the address is refused as known."""
    for person in people:
        if do("POST /contacts/", body=person).status == 400:
            (row,) = every(do, "contacts", email=person["email"])
            do("PATCH /contacts/{id}/", path={"id": row["id"]}, body={"name": person["name"]})


def some_readers(server, case):
    server.clear()
    for name, subscribed in zip(case.names(), case.spread(True, False, True), strict=True):
        new_contact(server, case, name, subscribed=subscribed)
    server.phases = ["sending"] * case.when("slow", 12, case.randint(1, 3))
    server.phases.append(case.when("failed", "failed", "sent"))
    return {"subject": case.marked(case.text())}


def mailed(state, subject):
    if state["phases"][-1] != "sent":
        raise LookupError(subject)
    state |= {"phases": [], "campaigns": [{"subject": subject, "status": "sent"}]}
    for place, row in enumerate(state["contacts"]):
        if row["subscribed"]:
            state["recipients"].append({"campaign": 0, "contact": place})


@chore("Shop", some_readers, mailed, "failed", "slow", "marks")
def send_newsletter(do, subject):
    """Address a campaign to the subscribed contacts, send it, and wait until it is sent."""
    path = {"id": do("POST /campaigns/", body={"subject": subject}).body["id"]}
    for row in every(do, "contacts"):
        if row["subscribed"]:
            do("POST /recipients/", body={"campaign": path["id"], "contact": row["id"]})
    status = do("POST /campaigns/{id}/send/", path=path).body["status"]
    while status == "sending":
        status = do("GET /campaigns/{id}/", path=path).body["status"]
