"""A sales desk on Django REST framework, and five chores."""

from datetime import date, timedelta

from django.db import models

from tests.benchmarks.learning.chores.chore import chore
from tests.benchmarks.learning.chores.firm import (
    Firm,
    action,
    any_day,
    code_for,
    filters,
    link,
    place_of,
)
from tests.benchmarks.learning.chores.office import table, text
from tests.benchmarks.learning.chores.office_chores import every


class Sales(Firm):
    def new_tables(self):
        number, email = models.IntegerField, models.EmailField
        account = table("Account", name=text())
        product = table("Product", sku=text(), cents=number())
        quote = table("Quote", account=link(account), status=text(default="draft"))
        invoice = table("Invoice", status=text(), due=models.DateField(), reminded=number())
        return {
            "accounts": account,
            "contacts": table("Contact", email=email(), name=text(), account=link(account)),
            "leads": table("Lead", email=email(), name=text(), company=text(), status=text()),
            "products": product,
            "quotes": quote,
            "lines": table(
                "Line", quote=link(quote), product=link(product), quantity=number(), cents=number()
            ),
            "invoices": invoice,
            "reminders": table("Reminder", invoice=link(invoice), level=number()),
            "exports": table(
                "Export",
                report=text(),
                month=text(),
                status=text(default="queued"),
                url=text(null=True, editable=False),
            ),
            "mails": table("Mail", to=email(), subject=text(), body=text()),
        }

    def new_views(self):
        return {
            "accounts": filters(name="string"),
            "contacts": filters(account="integer"),
            "leads": filters(email="string"),
            "products": filters(sku="string"),
            "quotes": action("send", "sent"),
            "invoices": filters(status="string"),
            "exports": self.polled(),
        }

    def advanced(self, row):
        if row.status == "ready":
            row.url = download_of(row.report, row.month)


def download_of(report, month):
    return f"https://files.example.test/{code_for(report + month)}.csv"


def new_accounts(server, case):
    server.clear()
    return [server.add("accounts", name=case.marked(name)) for name in case.names(4)]


def two_accounts(server, case):
    keep, drop, other = case.sample(new_accounts(server, case), 3)
    for name, account in zip(case.names(), case.spread(drop, keep, drop, drop, other), strict=True):
        server.add("contacts", email=f"{name}@example.test", name=case.text(), account=account)
    return {"keep": case.when("missing", "nosuch", keep.name), "drop": drop.name}


def merged(state, keep, drop):
    keep, drop = (place_of(state["accounts"], name=name) for name in (keep, drop))
    del state["accounts"][drop]
    for row in state["contacts"]:
        place = keep if row["account"] == drop else row["account"]
        row["account"] = place - (place > drop)


@chore("Sales", two_accounts, merged, "empty", "missing", "marks")
def merge_accounts(do, keep, drop):
    """Move the contacts of a duplicate account to the one that stays, and delete the duplicate."""
    keep, drop = (every(do, "accounts", name=name)[0]["id"] for name in (keep, drop))
    for row in every(do, "contacts", account=drop):
        do("PATCH /contacts/{id}/", path={"id": row["id"]}, body={"account": keep})
    do("DELETE /accounts/{id}/", path={"id": drop})


def some_leads(server, case):
    known = case.choice(new_accounts(server, case)).name
    company = known if case.turn % 2 else case.marked(case.name())
    company = case.when("alike", known[:-1], company)
    emails = [f"{name}@example.test" for name in case.names()]
    email = case.choice(emails)
    for each in emails:
        firm = company if each == email else case.name()
        server.add("leads", email=each, name=case.marked(case.text()), company=firm, status="new")
    return {"email": case.when("missing", "nosuch@example.test", email)}


def converted(state, email):
    lead = state["leads"][place_of(state["leads"], email=email)]
    if {"name": lead["company"]} not in state["accounts"]:
        state["accounts"].append({"name": lead["company"]})
    account = place_of(state["accounts"], name=lead["company"])
    state["contacts"].append({"email": email, "name": lead["name"], "account": account})
    lead["status"] = "converted"


@chore("Sales", some_leads, converted, "missing", "alike", "marks")
def convert_lead(do, email):
    """Make a lead a contact of its company's account, which is created if there is none."""
    (lead,) = every(do, "leads", email=email)
    known = every(do, "accounts", name=lead["company"])
    account = known[0] if known else do("POST /accounts/", body={"name": lead["company"]}).body
    do("POST /contacts/", body={"email": email, "name": lead["name"], "account": account["id"]})
    do("PATCH /leads/{id}/", path={"id": lead["id"]}, body={"status": "converted"})


def a_request(server, case):
    account, skus = case.choice(new_accounts(server, case)), case.names(case.size + 2)
    for sku in skus:
        server.add("products", sku=case.marked(sku), cents=case.randint(200, 90000))
    skus = case.sample(skus, case.size)
    skus += {"missing": ["nosuch"], "twice": skus[:1]}.get(case.kind, [])
    wanted = [{"sku": case.marked(sku), "quantity": case.randint(1, 40)} for sku in skus]
    return {"customer": account.name, "wanted": wanted}


def quoted(state, customer, wanted):
    state["quotes"] = [{"account": place_of(state["accounts"], name=customer), "status": "sent"}]
    for row in wanted:
        place = place_of(state["products"], sku=row["sku"])
        line = {"quote": 0, "product": place, "quantity": row["quantity"]}
        state["lines"].append(line | {"cents": state["products"][place]["cents"]})


@chore("Sales", a_request, quoted, "missing", "twice", "marks")
def write_quote(do, customer, wanted):
    """Write a quote with a line for each wanted product at its list price, and send it."""
    (account,) = every(do, "accounts", name=customer)
    quote = do("POST /quotes/", body={"account": account["id"]}).body["id"]
    for row in wanted:
        (product,) = every(do, "products", sku=row["sku"])
        line = {"quote": quote, "product": product["id"], "quantity": row["quantity"]}
        do("POST /lines/", body=line | {"cents": product["cents"]})
    do("POST /quotes/{id}/send/", path={"id": quote})


def some_debts(server, case):
    server.clear()
    today, rows = any_day(case), case.spread(("open", -1), ("open", 1), ("open", -1), ("paid", -1))
    rows += {"due-today": [("open", 0)], "disputed": [("disputed", -1)]}.get(case.kind, [])
    for status, sign in rows:
        due, reminded = today + timedelta(sign * case.randint(1, 60)), case.randint(0, 3)
        server.add("invoices", status=status, due=due, reminded=reminded * (sign < 0))
    return {"today": today.isoformat()}


def dunned(state, today):
    for place, row in enumerate(state["invoices"]):
        if row["status"] == "open" and row["due"] < date.fromisoformat(today):
            row["reminded"] += 1
            state["reminders"].append({"invoice": place, "level": row["reminded"]})


@chore("Sales", some_debts, dunned, "empty", "due-today", "disputed")
def send_reminders(do, today):
    """Send the next level of reminder for each open, overdue invoice, and note that level."""
    for row in every(do, "invoices", status="open"):
        if row["due"] < today:
            level = row["reminded"] + 1
            do("POST /reminders/", body={"invoice": row["id"], "level": level})
            do("PATCH /invoices/{id}/", path={"id": row["id"]}, body={"reminded": level})


def some_readers(server, case):
    server.clear()
    server.phases = ["queued"] * case.randint(0, 1)
    server.phases += ["running"] * case.when("slow", 12, case.randint(1, 3))
    server.phases.append(case.when("failed", "failed", "ready"))
    return {
        "report": case.marked(case.name()),
        "month": any_day(case).isoformat()[:7],
        "readers": [f"{name}@example.test" for name in case.names()],
    }


def mailed(state, report, month, readers):
    if state["phases"][-1] != "ready":
        raise LookupError(report)
    state["phases"], url = [], download_of(report, month)
    state["exports"].append({"report": report, "month": month, "status": "ready", "url": url})
    mail = {"subject": f"{report} for {month}", "body": f"Download it at {url}"}
    state["mails"] += [mail | {"to": reader} for reader in readers]


@chore("Sales", some_readers, mailed, "failed", "slow", "marks")
def mail_export(do, report, month, readers):
    """Export a month's report, wait until it is ready, and mail its link to each reader."""
    row = do("POST /exports/", body={"report": report, "month": month}).body
    while row["status"] in ("queued", "running"):
        row = do("GET /exports/{id}/", path={"id": row["id"]}).body
    mail = {"subject": f"{report} for {month}", "body": f"Download it at {row['url']}"}
    for reader in readers:
        do("POST /mails/", body=mail | {"to": reader})
