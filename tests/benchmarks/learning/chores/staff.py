"""A firm's people and machines on Django REST framework, and five chores."""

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


class Staff(Firm):
    def new_tables(self):
        day, number = models.DateField, models.IntegerField
        department = table("Department", name=text())
        employee = table(
            "Employee",
            email=models.EmailField(unique=True),
            name=text(),
            department=link(department),
        )
        return {
            "departments": department,
            "employees": employee,
            "laptops": table("Laptop", serial=text(), holder=link(employee, null=True)),
            "seats": table(
                "Seat", product=text(), employee=link(employee), last_used=day(null=True)
            ),
            "expenses": table(
                "Expense",
                purpose=text(),
                cents=number(),
                receipt=models.BooleanField(),
                status=text(),
            ),
            "absences": table(
                "Absence", employee=link(employee), first=day(), last=day(), status=text()
            ),
            "machines": table(
                "Machine",
                name=text(),
                size=text(),
                status=text(default="building"),
                address=text(null=True, editable=False),
            ),
            "records": table("Record", name=text(unique=True), type=text(), value=text()),
        }

    def new_views(self):
        return {
            "departments": filters(name="string"),
            "seats": filters(product="string"),
            "expenses": filters(status="string")
            | action("approve", "approved")
            | action("escalate", "escalated"),
            "absences": filters(status="string"),
            "machines": self.polled(),
        }

    def advanced(self, row):
        if row.status == "running":
            row.address = address_of(row.name)


def address_of(name):
    return f"192.0.2.{code_for(name) % 250 + 1}"


def new_employees(server, case, count):
    server.clear()
    departments = [server.add("departments", name=case.marked(name)) for name in case.names(3)]
    return [
        server.add(
            "employees",
            email=f"{name}@example.test",
            name=case.text(),
            department=case.choice(departments),
        )
        for name in case.names(count)
    ]


def a_hire(server, case):
    people = new_employees(server, case, case.size)
    free = case.when("no-laptop", [False] * case.size, case.spread(False, True))
    for serial, person, is_free in zip(case.names(), people, free, strict=True):
        server.add("laptops", serial=serial, holder=None if is_free else person)
    return {
        "email": f"{case.name()}@example.test",
        "name": case.marked(case.text()),
        "department": case.when("missing", "nosuch", case.choice(people).department.name),
        "products": case.names(case.randint(1, 4)),
    }


def hired(state, email, name, department, products):
    person, department = len(state["employees"]), place_of(state["departments"], name=department)
    state["employees"].append({"email": email, "name": name, "department": department})
    state["laptops"][place_of(state["laptops"], holder=None)]["holder"] = person
    state["seats"] += [{"product": p, "employee": person, "last_used": None} for p in products]


@chore("Staff", a_hire, hired, "missing", "no-laptop", "marks")
def hire(do, email, name, department, products):
    """Enter a new employee, and give them the first free laptop and a seat of each product."""
    (row,) = every(do, "departments", name=department)
    body = {"email": email, "name": name, "department": row["id"]}
    person = do("POST /employees/", body=body).body["id"]
    laptop = next(row for row in every(do, "laptops") if row["holder"] is None)
    do("PATCH /laptops/{id}/", path={"id": laptop["id"]}, body={"holder": person})
    for product in products:
        do("POST /seats/", body={"product": product, "employee": person})


def some_claims(server, case):
    server.clear()
    limit = 1000 * case.randint(8, 40)
    claims = case.spread((-1, True), (1, True), (-1, True), (-1, False))
    rows = [(*claim, "submitted") for claim in claims + case.when("exact", [(0, True)], [])]
    rows.insert(case.randint(0, len(rows)), (-1, True, case.choice(("draft", "rejected"))))
    for sign, receipt, status in rows:
        fields = {
            "cents": limit + sign * case.randint(1, 7000),
            "receipt": receipt,
            "status": status,
        }
        server.add("expenses", purpose=case.marked(case.text()), **fields)
    return {"limit": limit}


def reviewed(state, limit):
    for row in state["expenses"]:
        if row["status"] == "submitted":
            row["status"] = "approved" if row["receipt"] and row["cents"] <= limit else "escalated"


@chore("Staff", some_claims, reviewed, "empty", "exact", "marks")
def review_expenses(do, limit):
    """Approve each submitted claim that has a receipt and is within a limit; escalate the rest."""
    for row in every(do, "expenses", status="submitted"):
        verb = "approve" if row["receipt"] and row["cents"] <= limit else "escalate"
        do(f"POST /expenses/{{id}}/{verb}/", path={"id": row["id"]})


def some_seats(server, case):
    (product, other), since = case.names(2), any_day(case)
    rows = case.spread((product, -1), (product, 1), (product, -1), (other, -1))
    rows += {"that-day": [(product, 0)], "alike": [(f"{product}-pro", -1)]}.get(case.kind, [])
    for person, (name, sign) in zip(new_employees(server, case, len(rows)), rows, strict=True):
        used = since + timedelta(sign * case.randint(1, 80))
        server.add("seats", product=name, employee=person, last_used=used)
    return {"product": product, "since": since.isoformat()}


def reclaimed(state, product, since):
    for row in list(state["seats"]):
        if row["product"] == product and row["last_used"] < date.fromisoformat(since):
            state["seats"].remove(row)


@chore("Staff", some_seats, reclaimed, "empty", "that-day", "alike")
def reclaim_seats(do, product, since):
    """Delete each seat of a product that was last used before a day."""
    for row in every(do, "seats", product=product):
        if row["last_used"] < since:
            do("DELETE /seats/{id}/", path={"id": row["id"]})


def some_leave(server, case):
    day, spans = any_day(case), case.spread((-1, 1), (-9, -1), (-1, 1), (1, 9))
    spans += {"first-day": [(0, 1)], "last-day": [(-1, 0)]}.get(case.kind, [])
    rows = [(*span, "approved") for span in spans] + [(-1, 1, "rejected")]
    case.shuffle(rows)
    for person, (*span, status) in zip(new_employees(server, case, len(rows)), rows, strict=True):
        first, last = (day + timedelta(sign * case.randint(1, 8)) for sign in span)
        server.add("absences", employee=person, first=first, last=last, status=status)
    return {"day": day.isoformat()}


def absent_named(state, day):
    return [
        state["employees"][row["employee"]]["email"]
        for row in state["absences"]
        if row["status"] == "approved" and row["first"] <= date.fromisoformat(day) <= row["last"]
    ]


@chore("Staff", some_leave, absent_named, "empty", "first-day", "last-day")
def away_report(do, day):
    """Find who is on approved leave on a day."""
    for row in every(do, "absences", status="approved"):
        if row["first"] <= day <= row["last"]:
            do("GET /employees/{id}/", path={"id": row["employee"]})


def some_machines(server, case):
    server.clear()
    (name, *others), zone = case.names(case.size + 1), f"{case.name()}.example.test"
    for each in others:
        server.add("machines", name=each, size="small", status="running", address=address_of(each))
    for each in others + case.when("exists", [name], []):
        server.add("records", name=f"{each}.{zone}", type="A", value=address_of(f"{each} "))
    server.phases = ["building"] * case.when("slow", 12, case.randint(1, 3))
    server.phases.append(case.when("failed", "error", "running"))
    return {"name": name, "size": ("small", "large", "medium")[case.turn % 3], "zone": zone}


def provisioned(state, name, size, zone):
    if state["phases"][-1] != "running":
        raise LookupError(name)
    state["phases"], address, host = [], address_of(name), f"{name}.{zone}"
    state["machines"].append({"name": name, "size": size, "status": "running", "address": address})
    state["records"] = [row for row in state["records"] if row["name"] != host]
    state["records"].append({"name": host, "type": "A", "value": address})


@chore("Staff", some_machines, provisioned, "failed", "slow", "exists")
def provision_machine(do, name, size, zone):
    """Order a machine, wait until it runs, and point a DNS name at its address."""
    row = do("POST /machines/", body={"name": name, "size": size}).body
    while row["status"] == "building":
        row = do("GET /machines/{id}/", path={"id": row["id"]}).body
    do("POST /records/", body={"name": f"{name}.{zone}", "type": "A", "value": row["address"]})
